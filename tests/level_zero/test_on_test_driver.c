// What is particular to the Level Zero plugin, on our test driver under the real loader.
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conformance/spirv_iota.h"
#include "level_zero/driver/control.h"
#include "support/harness.h"

static anydev_device *device;
static anydev_queue *queue;
static struct driver_control *driver;

static void configure(int api_minor, const char *keys) {
  setenv("ZE_TEST_API", format("%d", api_minor), 1);
  setenv("ZE_TEST_DEVICES", "2", 0);
  use_config(format("[plugin level_zero]\nenabled = yes\n%s", keys));
  driver = dlsym(dlopen(TEST_DRIVER, RTLD_NOW), "driver_control");
  if (!driver) abort();
}

static void start(int api_minor, const char *keys) {
  configure(api_minor, keys);
  device = device_named("level_zero:0");
  queue = anydev_default_queue(device);
}

static bool has_new_loader(void) {
  return dlsym(dlopen("libze_loader.so.1", RTLD_NOW), "zeInitDrivers") != NULL;
}

static anydev_program *load(anydev_device *target, anydev_format kind, const void *data,
                            size_t size) {
  anydev_program *program;
  ASSERT_OK(anydev_program_create(target, kind, data, size, NULL, &program));
  return program;
}

static anydev_status launch_iota(anydev_queue *target, anydev_program *program, anydev_range range,
                                 void *out) {
  anydev_kernel *kernel;
  uint32_t first = 5;
  ASSERT_OK(anydev_kernel_get(program, "iota", &kernel));
  return anydev_launch(target, kernel, &range, (anydev_arg[]){ANYDEV_PTR(out), ANYDEV_VALUE(first)},
                       2);
}

static uint32_t read_word(anydev_queue *target, const void *word) {
  uint32_t value;
  ASSERT_OK(anydev_copy(target, &value, word, sizeof value));
  return value;
}

static const int api_versions[] = {0, 1, 2, 3, 15};

START_TEST(every_device_is_described_in_every_api_version) {
  configure(api_versions[_i], "");
  ck_assert_str_eq(listed_ids(), "level_zero:0 level_zero:1 cpu:0");
  const anydev_device_info *first = anydev_device_get_info(device_named("level_zero:0"));
  const anydev_device_info *second = anydev_device_get_info(device_named("level_zero:1"));
  ck_assert(first->type == ANYDEV_DEVICE_GPU && first->memory_bytes == DRIVER_MEMORY_BYTES);
  ck_assert(first->has_fp64 && first->has_native_shared && !second->has_fp64 &&
            !second->has_native_shared);
  ck_assert(first->compute_units == 16 && first->max_group_size == 256 &&
            second->duplicate_of == -1);
  ck_assert_str_eq(first->driver_version, format("1.2.3 (API 1.%d)", api_versions[_i]));
  ck_assert_str_eq(second->pci_address, api_versions[_i] >= 3 ? "0000:4e:00.0" : "");
  ck_assert_str_eq(selected_ids("uuid=7e570000-0000-0000-0000-000000000001", 0), "level_zero:1");
  ck_assert_int_eq(driver->violations, 0);
}
END_TEST

START_TEST(newer_calls_are_used_only_when_the_driver_has_them) {
  // The old loader's parameter check refuses the in-order flag.
  bool is_checked = _i != 2;
  if (!is_checked) unsetenv("ZE_ENABLE_PARAMETER_VALIDATION");
  bool is_new = _i != 0;
  start(is_new ? 15 : 3, "");
  ASSERT_OK(anydev_fill(queue, allocate(device, ANYDEV_MEMORY_DEVICE, 4), "", 1, 4));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_int_eq(driver->barriers == 0, is_new && (has_new_loader() || !is_checked));
  ck_assert_int_eq(driver->list_syncs > 0, is_new && has_new_loader());
  ck_assert_int_eq(driver->new_inits > 0, is_new && has_new_loader());
}
END_TEST

START_TEST(time_is_right_across_the_counters_wrap) {
  start(api_versions[_i], "");
  ASSERT_OK(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &queue));
  anydev_event *before = record(queue);
  ASSERT_OK(anydev_queue_sync(queue));
  usleep(20000);
  uint64_t elapsed;
  ASSERT_OK(anydev_event_elapsed(before, record(queue), &elapsed));
  ck_assert(driver->timestamps[0] >> 32 == 0 && driver->timestamps[1] >> 32 == 1);
  uint64_t ticks = driver->timestamps[1] - driver->timestamps[0];
  uint64_t expected =
      api_versions[_i] == 0 ? ticks * 83 : ticks * 1000000000 / DRIVER_TICKS_PER_SECOND;
  ck_assert(elapsed + 1 >= expected && elapsed <= expected + 1);
}
END_TEST

START_TEST(an_earlier_event_on_another_queue_is_not_taken_for_a_wrap) {
  start(3, "");
  anydev_queue *other;
  ASSERT_OK(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &queue));
  ASSERT_OK(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &other));
  anydev_event *late = record(queue);
  anydev_event *early = record(other);
  ASSERT_OK(anydev_queue_sync(other));
  usleep(2000);
  ASSERT_ERROR(anydev_event_elapsed(late, early, &(uint64_t){0}), INVALID_ARGUMENT, "before");
}
END_TEST

// With 22 bits, the counter wraps every 350 ms.
static void start_with_short_timer(void) {
  setenv("ZE_TEST_TIMER_BITS", "22", 1);
  start(3, "");
  ASSERT_OK(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &queue));
}

static void see_finish(anydev_event *event, bool by_sync) {
  ASSERT_OK(by_sync ? anydev_queue_sync(queue) : anydev_event_wait(event, ANYDEV_FOREVER));
}

START_TEST(time_is_right_over_several_wraps_and_long_afterwards) {
  start_with_short_timer();
  anydev_event *before = record(queue);
  see_finish(before, _i);
  usleep(800000);
  anydev_event *after = record(queue);
  see_finish(after, _i);
  usleep(800000);
  uint64_t elapsed;
  ASSERT_OK(anydev_event_elapsed(before, after, &elapsed));
  uint64_t expected =
      (driver->timestamps[1] - driver->timestamps[0]) * 1000000000 / DRIVER_TICKS_PER_SECOND;
  ck_assert(elapsed + 2 >= expected && elapsed <= expected + 2);
}
END_TEST

// As with a long kernel between them, the second event happens long after it was recorded.
START_TEST(a_time_whose_wraps_are_not_known_is_refused) {
  start_with_short_timer();
  anydev_event *before = record(queue);
  anydev_event *after = record(queue);
  see_finish(before, false);
  usleep(500000);
  ASSERT_ERROR(anydev_event_elapsed(before, after, &(uint64_t){0}), UNSUPPORTED,
               "wraps every 0.35");
}
END_TEST

START_TEST(events_are_recycled_and_pools_added_as_needed) {
  start(3, "");
  anydev_event *events[200];
  for (int round = 0; round < 10; round++) {
    driver->is_held = true;
    for (size_t i = 0; i < COUNT_OF(events); i++) {
      ASSERT_OK(anydev_event_record(queue, &events[i]));
      ASSERT_ERROR(anydev_event_wait(events[i], 0), TIMEOUT, "");
    }
    ASSERT_OK(anydev_queue_sync(queue));
    for (size_t i = 0; i < COUNT_OF(events); i++) {
      ASSERT_OK(anydev_event_destroy(events[i]));
    }
  }
  ck_assert(driver->events_created <= 201 && driver->violations == 0);
}
END_TEST

START_TEST(an_allocation_above_the_usual_limit_works_in_kernels) {
  start(3, "");
  size_t size = DRIVER_MAX_ALLOC_BYTES + 4096;
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  for (anydev_memory_kind kind = ANYDEV_MEMORY_DEVICE; kind <= ANYDEV_MEMORY_SHARED; kind++) {
    char *last = (char *)allocate(device, kind, size) + size - 4;
    ASSERT_OK(launch_iota(queue, program, anydev_range_1d(1), last));
    ck_assert_uint_eq(read_word(queue, last), 5);
  }
}
END_TEST

START_TEST(large_allocations_can_be_switched_off) {
  start(3, "large_allocations = No");
  ASSERT_ERROR(
      anydev_alloc(device, ANYDEV_MEMORY_DEVICE, DRIVER_MAX_ALLOC_BYTES + 1, &(void *){NULL}),
      TOO_LARGE, "limit");
  allocate(device, ANYDEV_MEMORY_DEVICE, DRIVER_MAX_ALLOC_BYTES);
}
END_TEST

START_TEST(a_binary_reloads_natively_or_else_from_its_spirv) {
  start(3, "");
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(
      load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota), &binary, &size));
  for (int i = 0; i < 2; i++) {
    anydev_device *target = device_named(format("level_zero:%d", i));
    anydev_program *program = load(target, ANYDEV_FORMAT_NATIVE, binary, size);
    ck_assert_int_eq(driver->spirv_builds, 1 + i);
    uint32_t *out = allocate(target, ANYDEV_MEMORY_SHARED, 8);
    ASSERT_OK(launch_iota(anydev_default_queue(target), program, anydev_range_1d(2), out));
    ASSERT_OK(anydev_device_sync(target));
    ck_assert_uint_eq(out[1], 6);
  }
  ASSERT_ERROR(anydev_program_create(device, ANYDEV_FORMAT_NATIVE, "\177ELF of no GPU at all", 21,
                                     NULL, &(anydev_program *){NULL}),
               BUILD, "INVALID_NATIVE_BINARY");
}
END_TEST

static long spirv_builds_for_source(const char *selector) {
  static const char source[] = "kernel void nothing(global int *out) {}";
  long before = driver->spirv_builds;
  ASSERT_OK(
      anydev_program_destroy(load(device_named(selector), ANYDEV_FORMAT_OPENCL_C, source, 0)));
  return driver->spirv_builds - before;
}

START_TEST(the_cache_tells_models_and_addressing_modes_apart) {
  start(3, "[plugin narrow]\npath = " LEVEL_ZERO_PLUGIN "\nlarge_allocations = no");
  static const char *const selectors[] = {"level_zero:0", "level_zero:1", "narrow:0"};
  for (size_t i = 0; i < COUNT_OF(selectors); i++) {
    ck_assert_int_eq(spirv_builds_for_source(selectors[i]), 1);
    ck_assert_int_eq(spirv_builds_for_source(selectors[i]), 0);
  }
}
END_TEST

START_TEST(too_many_groups_are_refused) {
  start(3, "");
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  ASSERT_ERROR(launch_iota(queue, program, anydev_range_2d(1, 65536), NULL), TOO_LARGE,
               "65536 work-groups");
  ASSERT_ERROR(launch_iota(queue, program, anydev_range_1d((1ULL << 32) + 1), NULL), TOO_LARGE,
               "4294967297 work-items");
  ASSERT_ERROR(launch_iota(queue, program, (anydev_range){1, {1ULL << 32}, {256}}, NULL), TOO_LARGE,
               "4294967296 work-items");
}
END_TEST

static anydev_kernel *build_kernel(const char *source, const char *options, const char *name) {
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, options, &program));
  ASSERT_OK(anydev_kernel_get(program, name, &kernel));
  return kernel;
}

// Runs a kernel that takes one pointer, and returns the word that it leaves there.
static uint32_t result_of(anydev_kernel *kernel, anydev_range range) {
  void *out = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  ASSERT_OK(anydev_launch(queue, kernel, &range, (anydev_arg[]){ANYDEV_PTR(out)}, 1));
  return read_word(queue, out);
}

START_TEST(a_kernel_has_its_own_group_limit) {
  start(_i ? 15 : 3, "");
  anydev_kernel *kernel = build_kernel(
      "kernel void heavy(global uint *out) { *out = get_local_size(0); }", "", "heavy");
  anydev_kernel_info info = {.struct_size = sizeof info};
  ASSERT_OK(anydev_kernel_get_info(kernel, &info));
  ck_assert_uint_eq(info.max_group_size, DRIVER_HEAVY_GROUP_SIZE);
  ASSERT_ERROR(anydev_launch(queue, kernel, &(anydev_range){1, {64}, {32}},
                             (anydev_arg[]){ANYDEV_PTR(NULL)}, 1),
               INVALID_ARGUMENT, "it allows 24");
  ck_assert_uint_eq(result_of(kernel, anydev_range_1d(64)), 16); // the driver suggests 32
  ck_assert_int_eq(driver->violations, 0);
}
END_TEST

START_TEST(too_many_bytes_of_arguments_are_refused) {
  start(3, "");
  anydev_kernel *kernel = build_kernel(
      "typedef struct { char bytes[1017]; } big;\n"
      "kernel void k(global char *x, big b) { *x = b.bytes[9]; }",
      "", "k");
  char big[DRIVER_MAX_ARG_BYTES - 7] = "";
  ASSERT_ERROR(anydev_launch(queue, kernel, &(anydev_range){1, {1}, {0}},
                             (anydev_arg[]){ANYDEV_PTR(NULL), ANYDEV_VALUE(big)}, 2),
               TOO_LARGE, "1025 bytes of arguments");
}
END_TEST

START_TEST(get_work_dim_counts_dimensions_of_size_1) {
  static const char source[] =
      "uint dims(void) { return get_work_dim(); }\n"
      "kernel void other(global uint *out) { *out = 99; }\n"
      "kernel void k(global uint *x) { *x = dims() * 10 + get_work_dim(); }";
  static const anydev_range ranges[] = {{2, {2, 1}, {0}},    {3, {2, 1, 1}, {0}}, {1, {1}, {0}},
                                        {3, {1, 2, 1}, {0}}, {2, {1, 2}, {0}},    {2, {1, 1}, {0}}};
  start(3, "");
  for (int is_cached = 0; is_cached < 2; is_cached++) {
    anydev_kernel *kernel = build_kernel(source, "", "k");
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
      ck_assert_uint_eq(result_of(kernel, ranges[i]), 11 * ranges[i].dims);
    }
  }
  ck_assert_int_eq(driver->spirv_builds, 1 + 2 * 2);
}
END_TEST

// ---- Memory

START_TEST(memory_that_would_be_unsafe_in_the_pool_is_emulated) {
  if (_i) setenv("ZE_TEST_INTEGRATED", "1", 1);
  start(3, "");
  anydev_device *second = device_named("level_zero:1");
  const anydev_device_info *info = anydev_device_get_info(second);
  ck_assert(info->has_native_shared == _i && !info->has_native_host);
  allocate(second, ANYDEV_MEMORY_SHARED, 4);
  ck_assert_int_eq(driver->violations, 0);
}
END_TEST

START_TEST(idle_memory_is_freed_at_once_while_a_launch_is_queued) {
  start(3, "");
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  uint32_t *out = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  long needed = driver->live_bytes;
  for (anydev_memory_kind kind = ANYDEV_MEMORY_DEVICE; kind <= ANYDEV_MEMORY_SHARED; kind++) {
    ASSERT_OK(anydev_free(allocate(device, kind, 8 << 20)));
  }
  // Otherwise, a kernel could not follow a pointer to it.
  ck_assert(driver->resident_bytes == driver->live_bytes && driver->live_bytes > needed);
  driver->is_held = true;
  ASSERT_OK(launch_iota(queue, program, anydev_range_1d(1), out));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert(driver->violations == 0 && driver->live_bytes == needed);
  ck_assert_uint_eq(read_word(queue, out), 5);
}
END_TEST

START_TEST(memory_that_cannot_be_resident_is_not_handed_out) {
  start(3, "");
  driver->refuses_residency = true;
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 4, &(void *){NULL}), OUT_OF_MEMORY, "");
  ck_assert_int_eq(driver->live_bytes, 0);
}
END_TEST

// ---- The compiler

START_TEST(ocloc_is_never_loaded_into_the_application) {
  setenv("ANYDEV_PROBE", _i ? "inline" : "fresh", 1);
  start(3, "");
  build_kernel("kernel void k() {}", "", "k");
  ck_assert(!dlopen("libocloc.so", RTLD_LAZY | RTLD_NOLOAD));
}
END_TEST

START_TEST(a_crash_of_the_compiler_is_a_build_error) {
  start(3, "compiler = " CRASHING_OCLOC);
  if (_i) signal(SIGCHLD, SIG_IGN);
  ASSERT_ERROR(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, "kernel void k() {}", 0, NULL,
                                     &(anydev_program *){NULL}),
               BUILD, _i ? "anydev-ocloc" : "signal 9");
}
END_TEST

static const char *const quoted_options[] = {"-I \"%s\" -DB=\"1 + 2\"", "-I\"%s\" -D \"B=1 + 2\"",
                                             "\"-I%s\"\n\"-DB=1 + 2\"",
                                             "\"-I\" \"%s\" -DB=\"sizeof \\\"a \\\"\""};

START_TEST(options_are_quoted_as_on_the_cpu) {
  start(3, "");
  write_text("my headers/a.h", "#define A 40\n");
  anydev_kernel *kernel =
      build_kernel("#include \"a.h\"\nkernel void k(global uint *out) { *out = A + B + __LINE__; }",
                   format(quoted_options[_i], scratch_path("my headers")), "k");
  ck_assert_uint_eq(result_of(kernel, anydev_range_1d(1)), 45);
}
END_TEST

START_TEST(without_ocloc_source_is_unsupported_and_spirv_works) {
  start(3, "compiler = libocloc.so.999");
  ck_assert(!(anydev_device_get_info(device)->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C)));
  ASSERT_ERROR(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, "kernel void k() {}", 0, NULL,
                                     &(anydev_program *){NULL}),
               UNSUPPORTED, "give SPIR-V, or install libocloc");
  load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
}
END_TEST

// ---- The driver's state

static const struct {
  int api_minor;
  const char *variable;
} memory_queries[] = {
    {3, "UNUSED"}, {3, "ZES_ENABLE_SYSMAN"}, {15, "ZE_TEST_USABLE_MEMORY"}, {15, "UNUSED"}};

START_TEST(free_memory_comes_from_whichever_query_there_is) {
  // The new loader's lifetime check does not know the handles of memory modules.
  unsetenv("ZE_ENABLE_HANDLE_LIFETIME");
  setenv(memory_queries[_i].variable, "1", 1);
  start(memory_queries[_i].api_minor, "");
  allocate(device, ANYDEV_MEMORY_DEVICE, 8 << 20);
  uint64_t bytes;
  ASSERT_OK(anydev_device_available_memory(device, &bytes));
  bool is_known = _i == 1 || _i == 2 || (_i == 3 && has_new_loader());
  ck_assert_uint_eq(bytes, is_known ? DRIVER_MEMORY_BYTES - (8 << 20) : ANYDEV_UNKNOWN_BYTES);
  ck_assert_int_eq(driver->violations, 0);
}
END_TEST

START_TEST(a_lost_device_stays_lost_and_spares_its_neighbour) {
  start(_i ? 15 : 3, "");
  void *word = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  ASSERT_OK(anydev_fill(queue, word, "", 1, 4));
  driver->is_lost = true;
  ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST, "ZE_RESULT_ERROR_DEVICE_LOST");
  ASSERT_ERROR(anydev_fill(queue, word, "", 1, 4), DEVICE_LOST, "level_zero:0");
  ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST, "level_zero:0");
  ASSERT_OK(anydev_free(word));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_int_eq(driver->live_bytes, 0);
  anydev_queue *healthy = anydev_default_queue(device_named("level_zero:1"));
  word = allocate(anydev_queue_device(healthy), ANYDEV_MEMORY_DEVICE, 4);
  ASSERT_OK(anydev_fill(healthy, word, &(uint32_t){3}, 4, 4));
  ck_assert_uint_eq(read_word(healthy, word), 3);
}
END_TEST

static const struct {
  const char *variable, *value, *keys, *reason;
} absences[] = {
    {"UNUSED", "", "loader = libze_loader.so.999", "no Level Zero loader (Debian's is libze1)"},
    {"ZE_ENABLE_ALT_DRIVERS", "/nonexistent.so", "", "found no driver"},
    {"ZE_TEST_DEVICES", "0", "", "found no GPU"},
};

START_TEST(with_no_loader_driver_or_gpu_the_plugin_is_skipped) {
  setenv(absences[_i].variable, absences[_i].value, 1);
  configure(3, absences[_i].keys);
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("level_zero")->reason, absences[_i].reason);
}
END_TEST

// ---- Native handles, with the test itself as the driver's other client

static anydev_native_device native_device(void) {
  anydev_native_device native = {.struct_size = sizeof native};
  ASSERT_OK(anydev_device_get_native(device, &native));
  ck_assert_str_eq(native.api, "level_zero");
  return native;
}

static int copy_first_word_to_second(void *list, void *words) {
  return (int)zeCommandListAppendMemoryCopy(list, (uint32_t *)words + 1, words, 4, NULL, 0, NULL);
}

START_TEST(a_native_call_is_ordered_like_a_launch) {
  start(3, "");
  allocate(device, ANYDEV_MEMORY_DEVICE, 12);
  uint32_t *words = allocate(device, ANYDEV_MEMORY_DEVICE, 12);
  void *handle;
  void *base;
  size_t offset;
  size_t size;
  ASSERT_OK(anydev_pointer_get_native(words + 1, &handle, &offset));
  ck_assert(!zeMemGetAddressRange(native_device().context, words, &base, &size));
  ck_assert(handle == base && (char *)handle + offset == (char *)(words + 1));
  ASSERT_OK(anydev_fill(queue, words, &(uint32_t){7}, 4, 4));
  ASSERT_OK(
      anydev_queue_run_native(queue, copy_first_word_to_second, words, (const void *[]){words}, 1));
  ASSERT_OK(anydev_copy(queue, words + 2, words + 1, 4));
  ck_assert_uint_eq(read_word(queue, words + 2), 7);
}
END_TEST

static void free_foreign_memory(void *pointer) {
  ck_assert(!zeMemFree(native_device().context, pointer));
}

START_TEST(foreign_memory_and_a_foreign_list_can_be_imported) {
  start(3, "");
  anydev_native_device native = native_device();
  ze_device_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ze_command_queue_desc_t how = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                 .ordinal = 1,
                                 .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_list_handle_t list;
  void *theirs;
  void *ours;
  ck_assert(!zeMemAllocDevice(native.context, &memory, 12, 0, native.device, &theirs));
  ck_assert(!zeCommandListCreateImmediate(native.context, native.device, &how, &list));
  ck_assert(!zeCommandListReset(list));
  anydev_foreign_memory foreign = {sizeof foreign, ANYDEV_MEMORY_HOST, theirs, NULL, 13, NULL,
                                   theirs};
  ASSERT_ERROR(anydev_memory_import(device, &foreign, &ours), INVALID_ARGUMENT, "is device memory");
  foreign.kind = ANYDEV_MEMORY_DEVICE;
  ASSERT_ERROR(anydev_memory_import(device, &foreign, &ours), INVALID_ARGUMENT, "only 12 bytes");
  foreign.size = 12;
  ASSERT_ERROR(anydev_memory_import(device_named("level_zero:1"), &foreign, &ours),
               INVALID_ARGUMENT, "context");
  ASSERT_OK(anydev_memory_import(device, &foreign, &ours));
  ck_assert_int_eq(driver->resident_bytes, 12);
  ASSERT_OK(anydev_queue_import(device, list, 0, &queue));

  ASSERT_OK(anydev_fill(queue, ours, &(uint32_t){7}, 4, 4));
  ck_assert(!copy_first_word_to_second(list, theirs));
  ASSERT_OK(anydev_copy(queue, (uint32_t *)ours + 2, (uint32_t *)ours + 1, 4));
  ck_assert_uint_eq(read_word(queue, (uint32_t *)ours + 2), 7);
  ASSERT_OK(anydev_free(ours));
  ASSERT_OK(anydev_queue_destroy(queue));
  free_foreign_memory(theirs);
  ck_assert(!zeCommandListDestroy(list) && driver->violations == 0);
}
END_TEST

static void count_release(void *count) {
  ++*(int *)count;
}

static char *import_host_memory(char *address, size_t size, int *releases) {
  anydev_foreign_memory foreign = {sizeof foreign, ANYDEV_MEMORY_HOST, address, NULL,
                                   size,           count_release,      releases};
  void *pointer;
  ASSERT_OK(anydev_memory_import(device, &foreign, &pointer));
  return pointer;
}

START_TEST(imports_may_overlap_and_are_released_after_their_work) {
  start(3, "");
  ze_host_mem_alloc_desc_t how = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory;
  ck_assert(!zeMemAllocHost(native_device().context, &how, 100, 0, &memory));
  int releases[3] = {0, 0, 0};
  char *head = import_host_memory(memory, 10, &releases[0]);
  char *whole = import_host_memory(memory, 100, &releases[1]);
  char *middle = import_host_memory(whole + 20, 10, &releases[2]);
  driver->is_held = true;
  ASSERT_OK(anydev_fill(queue, middle, "x", 1, 80));
  ASSERT_OK(anydev_free(head));
  ASSERT_OK(anydev_fill(queue, whole, "y", 1, 20));
  ASSERT_ERROR(anydev_free(whole + 1), INVALID_ARGUMENT, "inside");
  ASSERT_OK(anydev_free(whole));
  ASSERT_ERROR(anydev_fill(queue, middle, "z", 1, 11), INVALID_ARGUMENT, "out of bounds");
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert(releases[0] == 0 && releases[1] == 0);
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(releases[0] == 1 && releases[1] == 1 && releases[2] == 0 && whole[99] == 'x');
  ASSERT_OK(anydev_free(middle));
  ASSERT_ERROR(anydev_free(middle), INVALID_ARGUMENT, "did not allocate");
  ck_assert_int_eq(releases[2], 1);

  anydev_foreign_memory own = {
      sizeof own, ANYDEV_MEMORY_HOST, allocate(device, ANYDEV_MEMORY_HOST, 8), NULL, 8, NULL, NULL};
  ASSERT_ERROR(anydev_memory_import(device, &own, &memory), INVALID_ARGUMENT,
               "anydev allocated it");
}
END_TEST

START_TEST(an_import_that_has_ended_may_be_freed_while_a_launch_is_queued) {
  start(3, "");
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  ze_host_mem_alloc_desc_t how = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory;
  int releases = 0;
  ck_assert(!zeMemAllocHost(native_device().context, &how, 100, 0, &memory));
  ASSERT_OK(anydev_free(import_host_memory(memory, 100, &releases)));
  ASSERT_OK(
      launch_iota(queue, program, anydev_range_1d(1), allocate(device, ANYDEV_MEMORY_DEVICE, 4)));
  ck_assert_int_eq(releases, 1);
  free_foreign_memory(memory);
}
END_TEST

// ---- The test driver's own teeth

START_TEST(the_test_driver_refuses_what_a_gpu_might) {
  start(3, "");
  capture_stderr();
  ze_device_compute_properties_t untyped = {0};
  ck_assert(zeDeviceGetComputeProperties(native_device().device, &untyped) != ZE_RESULT_SUCCESS);
  volatile char *memory = allocate(device, ANYDEV_MEMORY_DEVICE, 1);
  pid_t child = fork();
  if (child == 0) {
    signal(SIGSEGV, SIG_DFL);
    _exit(*memory);
  }
  int ending;
  ck_assert(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending) &&
            WTERMSIG(ending) == SIGSEGV);
}
END_TEST

void add_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, every_device_is_described_in_every_api_version, api_versions);
  tcase_add_loop_test(tests, newer_calls_are_used_only_when_the_driver_has_them, 0, 3);
  ADD_TABLE_TEST(tests, time_is_right_across_the_counters_wrap, api_versions);
  tcase_add_test(tests, an_earlier_event_on_another_queue_is_not_taken_for_a_wrap);
  tcase_add_loop_test(tests, time_is_right_over_several_wraps_and_long_afterwards, 0, 2);
  tcase_add_test(tests, a_time_whose_wraps_are_not_known_is_refused);
  tcase_add_test(tests, events_are_recycled_and_pools_added_as_needed);
  tcase_add_test(tests, an_allocation_above_the_usual_limit_works_in_kernels);
  tcase_add_test(tests, large_allocations_can_be_switched_off);
  tcase_add_test(tests, a_binary_reloads_natively_or_else_from_its_spirv);
  tcase_add_test(tests, the_cache_tells_models_and_addressing_modes_apart);
  tcase_add_test(tests, too_many_groups_are_refused);
  tcase_add_loop_test(tests, a_kernel_has_its_own_group_limit, 0, 2);
  tcase_add_test(tests, too_many_bytes_of_arguments_are_refused);
  tcase_add_test(tests, get_work_dim_counts_dimensions_of_size_1);
  tcase_add_loop_test(tests, memory_that_would_be_unsafe_in_the_pool_is_emulated, 0, 2);
  tcase_add_test(tests, idle_memory_is_freed_at_once_while_a_launch_is_queued);
  tcase_add_test(tests, memory_that_cannot_be_resident_is_not_handed_out);
  tcase_add_loop_test(tests, ocloc_is_never_loaded_into_the_application, 0, 2);
  tcase_add_loop_test(tests, a_crash_of_the_compiler_is_a_build_error, 0, 2);
  ADD_TABLE_TEST(tests, options_are_quoted_as_on_the_cpu, quoted_options);
  tcase_add_test(tests, without_ocloc_source_is_unsupported_and_spirv_works);
  ADD_TABLE_TEST(tests, free_memory_comes_from_whichever_query_there_is, memory_queries);
  tcase_add_loop_test(tests, a_lost_device_stays_lost_and_spares_its_neighbour, 0, 2);
  ADD_TABLE_TEST(tests, with_no_loader_driver_or_gpu_the_plugin_is_skipped, absences);
  tcase_add_test(tests, a_native_call_is_ordered_like_a_launch);
  tcase_add_test(tests, foreign_memory_and_a_foreign_list_can_be_imported);
  tcase_add_test(tests, imports_may_overlap_and_are_released_after_their_work);
  tcase_add_test(tests, an_import_that_has_ended_may_be_freed_while_a_launch_is_queued);
  tcase_add_test(tests, the_test_driver_refuses_what_a_gpu_might);
}
