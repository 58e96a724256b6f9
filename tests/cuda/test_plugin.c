// The CUDA plugin's particulars, on the fake driver and with no compilers.
#include <unistd.h>

#include "on_fake.h"

#define MIB ((size_t)1 << 20)

static const char ptx[] =
    "// .entry in_a_comment() {}\n"
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".file 1 \".entry in_a_string() {}\"\n"
    ".extern .entry elsewhere(.param .u32 x);\n"
    ".visible .entry plain() { ret; }\n"
    ".visible .entry mixed(.param .u64 .ptr.global.align 16 out, /* .param .u8 no, */\n"
    "  .param .u8 tag, .param .align 8 .b8 record[24]) .pragma \"nounroll\"; { ret; }\n"
    ".visible .entry fixed() .reqntid 8, 4 { ret; }\n"
    ".visible .entry _Z5scalePf(.param .u64 p) { ret; }\n"
    ".visible .entry _ZN4blas4axpyEv() { ret; }\n"
    ".visible .entry _Z5twicei(.param .u32 x) { ret; }\n"
    ".visible .entry _Z5twiced(.param .f64 x) { ret; }\n";

static void start(void) {
  setenv("ANYDEV_COMPILER", "none", 1);
  use_fake_driver("compiler = none");
}

static anydev_device *card(int ordinal) {
  return device_named(format("cuda:%d", ordinal));
}

static anydev_queue *queue_of(int ordinal) {
  return anydev_default_queue(card(ordinal));
}

static anydev_program *load_ptx(void) {
  return build(card(0), ANYDEV_FORMAT_NATIVE, ptx, sizeof ptx - 1, NULL);
}

static anydev_status launch_plain(anydev_queue *queue, const anydev_range *range) {
  return anydev_launch(queue, kernel_of(load_ptx(), "plain"), range, NULL, 0);
}

static void fail_next(const char *call, cu_result result) {
  driver->failing_call = call;
  driver->failure = result;
}

static uint32_t read_word(anydev_queue *queue, const void *address) {
  uint32_t word = 0;
  ASSERT_OK(anydev_copy(queue, &word, address, sizeof word));
  return word;
}

// ---- Listing

TEST(listing_describes_the_devices_and_opens_none) {
  ck_assert_str_eq(listed_ids(), "cuda:0 cuda:1 cpu:0");
  const anydev_device_info *info = anydev_device_get_info(card(1));
  ck_assert_str_eq(info->name, "Fake CUDA device 1");
  ck_assert_str_eq(info->pci_address, "0001:a1:02.0");
  ck_assert_str_eq(info->driver_version, "13.0");
  ck_assert(info->has_uuid && info->uuid[15] == 0xc1 && info->type == ANYDEV_DEVICE_GPU);
  ck_assert(info->local_memory_bytes == FAKE_SHARED_BYTES && info->max_group_dims[2] == 64);
  ck_assert_uint_eq(info->formats, ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE) |
                                       ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_BUNDLE));
  ck_assert_int_eq(driver->retains, 0);
}

TEST(with_no_driver_the_plugin_is_skipped) {
  use_fake_driver("loader = libno-such-driver.so");
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("cuda")->reason, "no NVIDIA driver");
}

TEST(a_driver_that_does_not_start_is_skipped) {
  setenv("ANYDEV_PROBE", "inline", 1); // where the fake driver has been told to fail
  fail_next("cuInit", CUDA_ERROR_NO_DEVICE);
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("cuda")->reason, "cuInit failed with CUDA_ERROR_NO_DEVICE (100)");
}

TEST(a_bad_value_of_shared_is_a_config_error) {
  use_fake_driver("shared = unified");
  int count;
  ASSERT_ERROR(anydev_device_count(&count), CONFIG, "managed or pinned");
}

TEST(a_child_does_not_enter_a_driver_that_its_parent_started) {
  anydev_device *device = card(0);
  ck_assert_int_eq(status_of_alloc_in_child(device), ANYDEV_OK);
  native_of(card(1));
  ck_assert_int_eq(status_of_alloc_in_child(device), ANYDEV_ERROR_FORKED);
}

TEST(a_child_is_told_that_another_client_started_the_driver) {
  anydev_device *device = card(0);
  ASSERT_CUDA(raw.cuInit(0));
  ck_assert_int_eq(status_of_alloc_in_child(device), ANYDEV_ERROR_FORKED);
  allocate(device, ANYDEV_MEMORY_DEVICE, 4);
}

LOOP_TEST(a_child_that_lists_devices_itself_is_told_too, 2) {
  setenv("ANYDEV_PROBE", _i ? "inline" : "fresh", 1);
  driver->starter = getppid();
  if (_i) {
    ASSERT_CONTAINS(skipped_named("cuda")->reason, "before this process was forked");
    return;
  }
  for (int attempt = 0; attempt < 2; attempt++) {
    ASSERT_ERROR(anydev_alloc(card(attempt), ANYDEV_MEMORY_DEVICE, 4, &(void *){NULL}), FORKED,
                 "NVRTC");
  }
}

// ---- Contexts

// With none current, with the device's own, with another's, and on a driver that insists on one.
LOOP_TEST(the_callers_context_is_left_as_it_was, 4) {
  cu_context before = _i == 1 || _i == 2 ? native_of(card(_i - 1)).context : NULL;
  if (before) ASSERT_CUDA(raw.cuCtxPushCurrent_v2(before));
  driver->launches_need_a_context = _i == 3;
  anydev_queue *queue = create_queue(card(0));
  void *memory = allocate(card(0), ANYDEV_MEMORY_DEVICE, 4);
  ASSERT_OK(anydev_fill(queue, memory, "a", 1, 4));
  ASSERT_OK(launch_plain(queue, RANGE(1, 0)));
  ck_assert_str_eq(last_launch.symbol, "plain");
  ASSERT_OK(anydev_event_wait(record(queue), ANYDEV_FOREVER));
  fail_next("cuMemsetD8Async", CUDA_ERROR_INVALID_VALUE);
  ASSERT_ERROR(anydev_fill(queue, memory, "a", 1, 4), INVALID_ARGUMENT, "cuMemsetD8Async");
  ck_assert(current_context() == before);
  if (before) ASSERT_CUDA(raw.cuCtxPopCurrent_v2(&before));
  ck_assert(current_context() == NULL);
}

TEST(what_is_destroyed_goes_back_to_the_driver) {
  anydev_queue *queue;
  ASSERT_OK(anydev_queue_create(card(0), 0, &queue));
  int streams = driver->live_streams;
  anydev_program *program = load_ptx();
  ASSERT_OK(anydev_launch(queue, kernel_of(program, "plain"), RANGE(1, 0), NULL, 0));
  for (anydev_memory_kind kind = 0; kind <= ANYDEV_MEMORY_SHARED; kind++) {
    void *memory = allocate(card(0), kind, 8 * MIB);
    ASSERT_OK(anydev_fill(queue, memory, "", 1, MIB));
    ASSERT_OK(anydev_free(memory));
  }
  ASSERT_OK(anydev_program_destroy(program));
  ASSERT_OK(anydev_queue_destroy(queue));
  ASSERT_OK(anydev_device_sync(card(0)));
  ASSERT_OK(anydev_pool_trim(card(0)));
  ck_assert(driver->live_allocations == 0 && driver->live_modules == 0);
  ck_assert(driver->live_streams == streams - 1 && driver->retains == 1);
}

// ---- Memory

static const struct {
  const char *keys;
  bool lacks_concurrent_access;
  const char *model;
} sharing[] = {{"", false, "managed"},
               {"shared = Managed", false, "managed"},
               {"shared = pinned", false, "pinned"},
               {"shared = managed", true, "pinned"}};

TABLE_TEST(shared_memory_is_managed_where_that_is_wanted_and_safe, sharing) {
  use_fake_driver(format("compiler = none\nprobe = inline\n%s", sharing[_i].keys));
  driver->lacks_concurrent_managed_access = sharing[_i].lacks_concurrent_access;
  ck_assert_str_eq(anydev_device_get_info(card(0))->memory_model, sharing[_i].model);
  allocate(card(0), ANYDEV_MEMORY_SHARED, 4);
  ck_assert_int_eq(driver->managed_requests, strcmp(sharing[_i].model, "managed") == 0);
}

TEST(managed_memory_beyond_what_is_free_never_reaches_the_driver) {
  void *memory;
  uint64_t available;
  driver->bytes_used_by_others = 900 * MIB;
  ASSERT_OK(anydev_device_available_memory(card(0), &available));
  ck_assert_uint_eq(available, 124 * MIB);
  ASSERT_ERROR(anydev_alloc(card(0), ANYDEV_MEMORY_SHARED, 200 * MIB, &memory), OUT_OF_MEMORY,
               "shared = pinned");
  ck_assert_int_eq(driver->managed_requests, 0);

  // Each of these fits in what the driver calls free, but not both.
  driver->bytes_used_by_others = 0;
  void *first = allocate(card(0), ANYDEV_MEMORY_SHARED, 600 * MIB);
  ASSERT_ERROR(anydev_alloc(card(0), ANYDEV_MEMORY_SHARED, 700 * MIB, &memory), OUT_OF_MEMORY, "");
  ASSERT_OK(anydev_free(first));
  allocate(card(0), ANYDEV_MEMORY_SHARED, 700 * MIB);
}

TEST(a_full_card_is_out_of_memory_and_recovers) {
  void *first = allocate(card(0), ANYDEV_MEMORY_DEVICE, 600 * MIB);
  void *second;
  ASSERT_ERROR(anydev_alloc(card(0), ANYDEV_MEMORY_DEVICE, 700 * MIB, &second), OUT_OF_MEMORY,
               "cuda:0");
  ASSERT_OK(anydev_free(first));
  allocate(card(0), ANYDEV_MEMORY_DEVICE, 700 * MIB);
}

// ---- Queues

TEST(wide_fills_and_pinned_copies_do_not_wait_for_the_stream) {
  enum { COUNT = 32 * 7, SIZE = 4 * COUNT };
  uint32_t pattern[32];
  for (uint32_t i = 0; i < COUNT_OF(pattern); i++) {
    pattern[i] = i + 1;
  }
  uint32_t *on_card = allocate(card(0), ANYDEV_MEMORY_DEVICE, SIZE);
  uint32_t *first = allocate(card(0), ANYDEV_MEMORY_HOST, SIZE);
  uint32_t *second = allocate(card(0), ANYDEV_MEMORY_HOST, SIZE);
  first[0] = 0;
  ASSERT_OK(anydev_fill(queue_of(0), on_card, pattern, sizeof pattern, SIZE));
  ASSERT_OK(anydev_copy(queue_of(0), first, on_card, SIZE));
  ASSERT_OK(anydev_copy(queue_of(0), second, first, SIZE));
  ck_assert_uint_eq(first[0], 0);
  ASSERT_OK(anydev_queue_sync(queue_of(0)));
  for (uint32_t i = 0; i < COUNT; i++) {
    ck_assert_uint_eq(second[i], i % 32 + 1);
  }
}

TEST(peers_copy_and_wait_without_the_host) {
  void *source = allocate(card(0), ANYDEV_MEMORY_DEVICE, 4);
  void *target = allocate(card(1), ANYDEV_MEMORY_DEVICE, 4);
  uint32_t *sentinel = allocate(card(0), ANYDEV_MEMORY_HOST, 4);
  *sentinel = 0;
  int allocations = driver->live_allocations;
  for (int i = 0; i < 8; i++) { // more than the core's polls get through
    ASSERT_OK(anydev_fill(queue_of(0), source, "", 1, 4));
    ASSERT_OK(anydev_fill(queue_of(1), target, "", 1, 4));
  }
  ASSERT_OK(anydev_fill(queue_of(0), sentinel, "w", 1, 4));
  ASSERT_OK(anydev_fill(queue_of(0), source, &(uint32_t){77}, 4, 4));
  ASSERT_OK(anydev_queue_wait_event(queue_of(1), record(queue_of(0))));
  ASSERT_OK(anydev_copy(queue_of(1), target, source, 4));
  ck_assert(*sentinel == 0 && driver->live_allocations == allocations);
  ck_assert_uint_eq(read_word(queue_of(1), target), 77);
  ck_assert(*sentinel != 0 && driver->peers_enabled == 1);
}

TEST(events_are_recycled_and_keep_their_kind) {
  anydev_queue *timed;
  ASSERT_OK(anydev_queue_create(card(0), ANYDEV_QUEUE_PROFILING, &timed));
  for (int i = 0; i < 50; i++) {
    anydev_event *events[3];
    uint64_t nanoseconds;
    ASSERT_OK(anydev_event_record(queue_of(0), &events[0]));
    ASSERT_OK(anydev_event_record(timed, &events[1]));
    ASSERT_OK(anydev_event_record(timed, &events[2]));
    ASSERT_OK(anydev_event_elapsed(events[1], events[2], &nanoseconds));
    ck_assert_uint_eq(nanoseconds, 1000000);
    ASSERT_OK(anydev_event_wait(events[0], ANYDEV_FOREVER));
    for (int j = 0; j < 3; j++) {
      ASSERT_OK(anydev_event_destroy(events[j]));
    }
  }
  ck_assert_int_le(driver->events_created, 6);
  ASSERT_OK(anydev_queue_destroy(timed));
}

static const cu_result faults[] = {CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_ASSERT,
                                   CUDA_ERROR_LAUNCH_TIMEOUT, CUDA_ERROR_ECC_UNCORRECTABLE};

TABLE_TEST(a_sticky_error_loses_the_device, faults) {
  void *memory = allocate(card(0), ANYDEV_MEMORY_DEVICE, 4);
  driver->next_fault = faults[_i];
  ASSERT_OK(launch_plain(queue_of(0), RANGE(1, 0)));
  ASSERT_ERROR(anydev_queue_sync(queue_of(0)), DEVICE_LOST, format("(%u)", faults[_i]));
  ASSERT_ERROR(anydev_fill(queue_of(0), memory, "", 1, 4), DEVICE_LOST, "cuda:0");
  ASSERT_OK(anydev_free(memory));
  allocate(device_named("cpu:0"), ANYDEV_MEMORY_DEVICE, 4);
}

// The driver takes the failure that is set for a call only if that call is made.
static bool sync_enters_the_driver(anydev_queue *queue) {
  fail_next("cuStreamSynchronize", CUDA_ERROR_INVALID_VALUE);
  anydev_status status = anydev_queue_sync(queue);
  fail_next(NULL, CUDA_SUCCESS);
  return status != ANYDEV_OK;
}

static void wait_for_an_event(anydev_queue *queue) {
  anydev_event *event = record(queue);
  ASSERT_OK(anydev_event_wait(event, ANYDEV_FOREVER));
  anydev_event_destroy(event);
}

TEST(a_sync_spares_the_driver_only_if_an_event_has_seen_all_the_work_end) {
  anydev_queue *imported;
  ASSERT_OK(anydev_queue_import(card(0), NULL, 0, &imported));
  wait_for_an_event(imported);
  ck_assert(sync_enters_the_driver(imported));
  wait_for_an_event(queue_of(0));
  ck_assert(!sync_enters_the_driver(queue_of(0)));
  ASSERT_OK(launch_plain(queue_of(0), RANGE(1, 0)));
  ck_assert(sync_enters_the_driver(queue_of(0)));
  ASSERT_OK(anydev_queue_destroy(imported));
}

TEST(no_sync_spares_the_driver_once_a_program_may_print) {
  const char *printing =
      format("%s\n.extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);", ptx);
  build(card(0), ANYDEV_FORMAT_NATIVE, printing, strlen(printing), NULL);
  wait_for_an_event(queue_of(0));
  ck_assert(sync_enters_the_driver(queue_of(0)));
}

TEST(any_other_error_leaves_the_device_usable) {
  anydev_queue *queue;
  ASSERT_OK(launch_plain(queue_of(0), RANGE(1, 0)));
  fail_next("cuLaunchKernel", CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  ASSERT_ERROR(launch_plain(queue_of(0), RANGE(1, 0)), TOO_LARGE, "OUT_OF_RESOURCES");
  fail_next("cuStreamCreate", 12345);
  ASSERT_ERROR(anydev_queue_create(card(0), 0, &queue), BACKEND, "12345");
  ASSERT_OK(launch_plain(queue_of(0), RANGE(1, 0)));
  ASSERT_OK(anydev_queue_sync(queue_of(0)));
}

// ---- PTX

TEST(kernels_go_by_their_symbols_and_by_unambiguous_plain_names) {
  static const char *const present[] = {"scale", "_Z5scalePf", "blas::axpy", "_Z5twicei"};
  static const char *const absent[] = {"in_a_comment", "in_a_string", "elsewhere", "twice"};
  anydev_program *program = load_ptx();
  anydev_kernel *kernel;
  for (size_t i = 0; i < COUNT_OF(present); i++) {
    ASSERT_OK(anydev_kernel_get(program, present[i], &kernel));
    ASSERT_ERROR(anydev_kernel_get(program, absent[i], &kernel), INVALID_ARGUMENT, "no kernel");
  }
  ASSERT_OK(anydev_launch(queue_of(0), kernel_of(program, "blas::axpy"), RANGE(1, 0), NULL, 0));
  ck_assert_str_eq(last_launch.symbol, "_ZN4blas4axpyEv");
}

static struct mixed {
  void *out;
  char tag;
  char record[24];
} received;

static void receive_mixed(const struct fake_launch *launch) {
  last_launch = *launch;
  memcpy(&received.out, launch->params[0], sizeof received.out);
  memcpy(&received.tag, launch->params[1], sizeof received.tag);
  memcpy(received.record, launch->params[2], sizeof received.record);
}

TEST(arguments_are_checked_against_the_ptx_and_arrive) {
  anydev_kernel *kernel = kernel_of(load_ptx(), "mixed");
  anydev_queue *queue = queue_of(0);
  struct mixed sent = {(char *)allocate(card(0), ANYDEV_MEMORY_DEVICE, 64) + 16, 't', "record"};
  anydev_arg out = ANYDEV_PTR(sent.out);
  anydev_arg tag = ANYDEV_VALUE(sent.tag);
  anydev_arg record = ANYDEV_VALUE(sent.record);
  ASSERT_ERROR(anydev_launch(queue, kernel, RANGE(1, 0), ARGS(out, tag)), INVALID_ARGUMENT,
               "cuda:0: kernel \"mixed\" takes 3 arguments, not 2");
  ASSERT_ERROR(anydev_launch(queue, kernel, RANGE(1, 0), ARGS(out, tag, out)), INVALID_ARGUMENT,
               "argument 2 is 8 bytes, the kernel takes 24");
  ASSERT_ERROR(anydev_launch(queue, kernel, RANGE(1, 0), ARGS(ANYDEV_LOCAL(8), tag, record)),
               INVALID_ARGUMENT, "argument 0 is local memory");
  driver->on_launch = receive_mixed;
  ASSERT_OK(anydev_launch(queue, kernel, RANGE(1, 0), ARGS(out, tag, record, ANYDEV_LOCAL(90000))));
  ck_assert(received.out == sent.out && received.tag == 't' && last_launch.shared_bytes == 90000);
  ck_assert_str_eq(received.record, "record");
}

static const struct {
  anydev_range range;
  unsigned block[3];
} shapes[] = {
    {{1, {1 << 20}, {0}}, {256, 1, 1}},     {{1, {1000000}, {0}}, {160, 1, 1}},
    {{1, {1000}, {0}}, {250, 1, 1}},        {{1, {10007}, {0}}, {1, 1, 1}},
    {{2, {16, 4096}, {0}}, {16, 16, 1}},    {{3, {1, 1, 4096}, {0}}, {1, 1, 64}},
    {{2, {64, 64}, {32, 16}}, {32, 16, 1}},
};

TABLE_TEST(blocks_cover_the_range_exactly, shapes) {
  const anydev_range *range = &shapes[_i].range;
  ASSERT_OK(launch_plain(queue_of(0), range));
  for (unsigned i = 0; i < 3; i++) {
    ck_assert_uint_eq(last_launch.block[i], shapes[_i].block[i]);
    ck_assert_uint_eq((size_t)last_launch.block[i] * last_launch.grid[i],
                      i < range->dims ? range->global[i] : 1);
  }
}

TEST(a_kernel_that_is_not_opencl_c_has_no_offset) {
  anydev_kernel *kernel = kernel_of(load_ptx(), "plain");
  ASSERT_OK(anydev_launch_offset(queue_of(0), kernel, RANGE(4, 0), (size_t[]){0}, NULL, 0));
  ASSERT_ERROR(anydev_launch_offset(queue_of(0), kernel, RANGE(4, 0), (size_t[]){1}, NULL, 0),
               UNSUPPORTED, "it is not OpenCL C");
}

TEST(a_kernels_own_limits_hold) {
  anydev_range square = anydev_range_2d(16, 16);
  ASSERT_OK(anydev_launch(queue_of(0), kernel_of(load_ptx(), "fixed"), &square, NULL, 0));
  ck_assert(last_launch.block[0] == 8 && last_launch.block[1] == 4);
  ASSERT_ERROR(launch_plain(queue_of(0), RANGE(1024, 1024)), INVALID_ARGUMENT, "allows 512");
  ASSERT_ERROR(launch_plain(queue_of(0), &(anydev_range){2, {1, 65536}, {1, 1}}), TOO_LARGE,
               "a grid holds 65535");
}

static const struct {
  const char *data, *mention;
} bad_binaries[] = {
    {".version 8.0 oops", "cannot parse oops"},
    {"plain words", "not PTX, a cubin or a saved program"},
    {"\177ELF and no more", "truncated"},
    {"ADVCUDA", "truncated"},
};

TABLE_TEST(bad_binaries_are_build_errors, bad_binaries) {
  const char *data = bad_binaries[_i].data;
  anydev_program *program;
  ASSERT_ERROR(
      anydev_program_create(card(0), ANYDEV_FORMAT_NATIVE, data, strlen(data) + 1, NULL, &program),
      BUILD, bad_binaries[_i].mention);
  ck_assert_int_eq(driver->live_modules, 0);
}

TEST(source_without_a_compiler_says_what_to_install) {
  anydev_program *program;
  ASSERT_ERROR(anydev_program_create(card(0), ANYDEV_FORMAT_CUDA_C, "int x;", 0, NULL, &program),
               UNSUPPORTED, "NVRTC");
}

// ---- Native handles

static int fill_natively(void *stream, void *address) {
  return (int)raw.cuMemsetD32Async(address_of(address), 5, 1, stream);
}

TEST(native_work_runs_in_the_context_and_in_order) {
  anydev_native_device native = native_of(card(1));
  cu_context primary;
  ASSERT_CUDA(raw.cuDevicePrimaryCtxRetain(&primary, 1));
  ck_assert_str_eq(native.api, "cuda");
  ck_assert(native.context == primary && native.device == pointer_to(1) && native.ordinal == 1);
  void *word = allocate(card(1), ANYDEV_MEMORY_DEVICE, 4);
  ASSERT_OK(anydev_fill(queue_of(1), word, "", 1, 4));
  ASSERT_OK(anydev_queue_run_native(queue_of(1), fill_natively, word, NULL, 0));
  ck_assert(current_context() == NULL);
  ck_assert_uint_eq(read_word(queue_of(1), word), 5);
}

LOOP_TEST(a_stream_is_imported_and_left_alive, 3) {
  cu_stream stream = _i == 1 ? pointer_to(CU_STREAM_LEGACY) : NULL;
  void *word = allocate(card(0), ANYDEV_MEMORY_DEVICE, 4);
  anydev_kernel *kernel = kernel_of(load_ptx(), "plain");
  cu_context context = native_of(card(0)).context;
  ASSERT_CUDA(raw.cuCtxPushCurrent_v2(context));
  if (_i == 2) ASSERT_CUDA(raw.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  ck_assert_int_eq(fill_natively(stream, word), 0);
  ASSERT_CUDA(raw.cuCtxPopCurrent_v2(&context));
  int streams = driver->live_streams;
  anydev_queue *queue;
  ASSERT_OK(anydev_queue_import(card(0), stream, 0, &queue));
  ASSERT_OK(anydev_launch(queue, kernel, RANGE(1, 0), NULL, 0));
  ck_assert_uint_eq(read_word(queue, word), 5);
  ASSERT_OK(anydev_queue_destroy(queue));
  ck_assert_int_eq(driver->live_streams, streams);
}

TEST(unsuitable_streams_are_refused) {
  cu_stream stream;
  anydev_queue *queue;
  ASSERT_CUDA(raw.cuCtxPushCurrent_v2(native_of(card(1)).context));
  ASSERT_CUDA(raw.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  ASSERT_ERROR(anydev_queue_import(card(0), stream, 0, &queue), INVALID_ARGUMENT, "context");
  ASSERT_ERROR(anydev_queue_import(card(0), pointer_to(CU_STREAM_PER_THREAD), 0, &queue),
               INVALID_ARGUMENT, "per-thread");
}

static anydev_status import(int ordinal, anydev_memory_kind kind, cu_address address, size_t size) {
  anydev_foreign_memory memory = {sizeof memory, kind, pointer_to(address), NULL, size, NULL, NULL};
  void *pointer;
  return anydev_memory_import(card(ordinal), &memory, &pointer);
}

TEST(foreign_memory_is_checked_and_stays_its_owners) {
  cu_address on_card;
  cu_address managed;
  ASSERT_CUDA(raw.cuCtxPushCurrent_v2(native_of(card(0)).context));
  ASSERT_CUDA(raw.cuMemAlloc_v2(&on_card, 4096));
  ASSERT_CUDA(raw.cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
  ASSERT_ERROR(import(0, ANYDEV_MEMORY_HOST, address_of(&managed), 4), INVALID_ARGUMENT,
               "not memory that CUDA allocated");
  ASSERT_ERROR(import(1, ANYDEV_MEMORY_DEVICE, on_card, 4), INVALID_ARGUMENT, "of CUDA device 0");
  ASSERT_ERROR(import(0, ANYDEV_MEMORY_SHARED, on_card, 4), INVALID_ARGUMENT, "is device memory");
  ASSERT_ERROR(import(0, ANYDEV_MEMORY_DEVICE, on_card + 96, 4001), INVALID_ARGUMENT, "only 4000");
  ASSERT_OK(import(0, ANYDEV_MEMORY_DEVICE, on_card + 96, 4000));
  ASSERT_OK(import(0, ANYDEV_MEMORY_SHARED, managed, 4096));
  ASSERT_OK(anydev_fill(queue_of(0), pointer_to(on_card + 96), &(uint32_t){9}, 4, 4000));
  ASSERT_OK(anydev_copy(queue_of(0), pointer_to(managed), pointer_to(on_card + 96), 4000));
  ASSERT_OK(anydev_free(pointer_to(on_card + 96)));
  ASSERT_OK(anydev_free(pointer_to(managed)));
  ASSERT_OK(anydev_device_sync(card(0)));
  ck_assert(((uint32_t *)pointer_to(managed))[999] == 9 && driver->live_allocations == 2);
}

LOOP_TEST(a_copy_to_another_backend_registers_a_buffer_if_both_can, 2) {
  use_fake_driver(FAKE("acme") "adopts = yes");
  driver->failing_call = _i ? "cuMemHostRegister_v2" : NULL;
  driver->failure = CUDA_ERROR_OUT_OF_MEMORY;
  assert_copy_crosses(device_named("acme"), card(0), 3 << 20);
  ck_assert_int_eq(fake()->live_pins, _i ? 0 : 1);
  assert_copy_crosses(card(0), device_named("acme"), 3 << 20);
  ck_assert_int_eq(driver->live_registrations, _i ? 1 : 2);
}

TEST(a_buffer_that_the_other_backend_refuses_is_unregistered) {
  use_fake_driver(FAKE("acme") "adopts = yes");
  ck_assert(anydev_default_queue(device_named("acme")));
  fake()->pins_until_failure = 1;
  assert_copy_crosses(card(0), device_named("acme"), 100);
  ck_assert(fake()->pins_until_failure == 0 && driver->live_registrations == 0);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
}
