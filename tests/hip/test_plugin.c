// The HIP plugin's particulars, on the fake runtime. What it shares with CUDA's is in tests/cuda.
#include <dlfcn.h>
#include <stdio.h>

#include "cuda/driver/control.h"
#include "cuda/support.h"
#include "formats/amd_geometry.h"
#include "formats/prints.h"
#include "plugins/hip/api.h"

static struct fake_cuda_control *driver;
static struct hip_api hip;

static void start(void) {
  use_config("[plugin hip]\nenabled = yes\nloader = " FAKE_RUNTIME "\n");
  void *library = dlopen(FAKE_RUNTIME, RTLD_NOW);
  driver = dlsym(library, "fake_cuda_control");
#define LOAD(result, name, parameters) load_function(library, #name, &hip.name);
  HIP_FUNCTIONS(LOAD)
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
}

static anydev_device *card(int ordinal) {
  return device_named(format("hip:%d", ordinal));
}

static anydev_kernel *kernel_from(const char *source) {
  return kernel_of(build(card(0), ANYDEV_FORMAT_OPENCL_C, source, 0, NULL), "k");
}

// ---- Listing

TEST(listing_describes_the_devices) {
  ck_assert_str_eq(listed_ids(), "hip:0 hip:1 cpu:0");
  const anydev_device_info *info = anydev_device_get_info(card(1));
  ck_assert_str_eq(info->name, "Fake HIP device 1");
  ck_assert_str_eq(info->pci_address, "0000:c1:00.0");
  ck_assert_str_eq(info->driver_version, "6.4");
  ck_assert(info->memory_bytes == FAKE_MEMORY_BYTES && info->compute_units == 4);
  ck_assert(info->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C));
  ck_assert_ptr_eq(anydev_default_device(), card(0));
}

TEST(oneapis_selector_finds_them) {
  setenv("ONEAPI_DEVICE_SELECTOR", "hip:*", 1);
  ck_assert_str_eq(listed_ids(), "hip:0 hip:1");
}

static const char *list_in_a_child(void) {
  const char *path = scratch_path("listed");
  ck_assert_int_eq(system(format(COMMAND " ls > %s", path)), 0); // NOLINT(cert-env33-c)
  return read_file(path, NULL);
}

TEST(a_cached_list_follows_hip_visible_devices) {
  ASSERT_CONTAINS(list_in_a_child(), "Fake HIP device 0");
  setenv("HIP_VISIBLE_DEVICES", "1", 1);
  ck_assert_str_eq(listed_ids(), "hip:0 cpu:0");
  ck_assert_str_eq(anydev_device_get_info(card(0))->name, "Fake HIP device 1");
  assert_copy_crosses(card(0), device_named("cpu:0"), 100);
  setenv("HIP_VISIBLE_DEVICES", "-1", 1);
  ck_assert(!strstr(list_in_a_child(), "Fake HIP"));
}

TEST(a_processor_with_no_target_is_left_out) {
  setenv("FAKE_HIP_PROCESSOR", "gfx803", 1);
  ck_assert_str_eq(listed_ids(), "hip:0 cpu:0");
}

// ---- Programs

static const struct {
  const char *version, *target;
  anydev_status status;
} loads[] = {{"60443483", "gfx11-generic", ANYDEV_OK},
             {"60342134", "gfx11-generic", ANYDEV_ERROR_BUILD},
             {"50221153", "gfx1100", ANYDEV_OK},
             {"60443483", "gfx1101", ANYDEV_ERROR_BUILD}};

TABLE_TEST(a_familys_code_needs_rocm_6_4, loads) {
  setenv("FAKE_HIP_VERSION", loads[_i].version, 1);
  anydev_bundle *bundle;
  anydev_compile_options options = {sizeof options, .targets = loads[_i].target};
  ASSERT_OK(anydev_compile("kernel void k(void) {}", 0, &options, &bundle));
  anydev_program *program = NULL;
  ck_assert_int_eq(anydev_program_create(card(1), ANYDEV_FORMAT_BUNDLE, bundle->data, bundle->size,
                                         NULL, &program),
                   loads[_i].status);
  if (!program) ASSERT_CONTAINS(anydev_last_error(), "gfx1100");
  ASSERT_OK(anydev_program_destroy(program));
  ASSERT_OK(anydev_bundle_destroy(bundle));
  ck_assert_int_eq(driver->live_modules, 0);
}

TEST(a_saved_program_loads_only_on_its_own_processor) {
  anydev_program *program =
      build(card(0), ANYDEV_FORMAT_OPENCL_C, "kernel void k(void) {}", 0, NULL);
  const void *saved;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(program, &saved, &size));
  kernel_of(build(card(0), ANYDEV_FORMAT_NATIVE, saved, size, NULL), "k");
  ASSERT_ERROR(anydev_program_create(card(1), ANYDEV_FORMAT_NATIVE, saved, size, NULL, &program),
               BUILD, "gfx90a");
}

// ---- Launches

static void check_arguments(const struct fake_launch *launch) {
  const struct amd_geometry *geometry = launch->params[3];
  ck_assert_str_eq(launch->symbol, "opencl_k");
  ck_assert(launch->grid[0] == 3 && launch->block[0] == 32 && launch->shared_bytes == 128 + 8);
  ck_assert(*(uint32_t *)launch->params[0] == 0 && *(uint32_t *)launch->params[2] == 128);
  ck_assert(*(uint32_t *)launch->params[1] == 7 && geometry->grid.global_size[0] == 96);
  driver->on_launch = NULL;
}

TEST(arguments_arrive_as_the_entry_takes_them) {
  anydev_kernel *kernel =
      kernel_from("kernel void k(local int *a, int n, local int *b) { *a = *b = n; }");
  anydev_queue *queue = anydev_default_queue(card(0));
  driver->on_launch = check_arguments;
  ASSERT_OK(
      anydev_launch(queue, kernel, RANGE(96, 32), ARGS(ANYDEV_LOCAL(4), UINT(7), ANYDEV_LOCAL(8))));
  ck_assert(!driver->on_launch);
  ASSERT_ERROR(anydev_launch(queue, kernel, RANGE(96, 32),
                             ARGS(ANYDEV_LOCAL(4), UINT(7), ANYDEV_LOCAL(49000))),
               TOO_LARGE, "local memory");
}

static uint64_t covered;

static void count_threads(const struct fake_launch *launch) {
  ck_assert_uint_eq(((const struct amd_geometry *)launch->params[0])->grid.first_id[0], covered);
  covered += (uint64_t)launch->grid[0] * launch->block[0];
}

TEST(a_range_of_over_32_bits_takes_several_grids) {
  driver->on_launch = count_threads;
  ASSERT_OK(anydev_launch(anydev_default_queue(card(0)), kernel_from("kernel void k(void) {}"),
                          RANGE((size_t)3 << 32, 512), NULL, 0));
  ck_assert_uint_eq(covered, (uint64_t)3 << 32);
}

// As the kernel would, with its code object at some address of the card's.
static void leave_a_print(const struct fake_launch *launch) {
  enum { START = 0x70000 };
  uint64_t *words = pointer_to(((const struct amd_geometry *)launch->params[1])->prints);
  const char *text = memmem(driver->last_image, 1 << 12, "n is %d", 7);
  ck_assert(text && words[0] == 0 && words[1] == 0);
  const uint64_t call[] = {3, 3, START + (uint64_t)(text - driver->last_image),
                           *(uint32_t *)launch->params[0]};
  memcpy(words, call, sizeof call);
  words[PRINT_WORDS] = START;
}

TEST(what_a_kernel_leaves_for_printf_is_printed) {
  anydev_kernel *kernel = kernel_from("kernel void k(int n) { printf(\"n is %d\\n\", n); }");
  anydev_queue *queue = create_queue(card(0));
  ck_assert(freopen(scratch_path("output"), "w", stdout));
  driver->on_launch = leave_a_print;
  for (int n = 4; n < 6; n++) {
    ASSERT_OK(anydev_launch(queue, kernel, RANGE(1, 1), ARGS(UINT(n))));
    ASSERT_OK(anydev_queue_sync(queue));
  }
  ck_assert_str_eq(read_file(scratch_path("output"), NULL), "n is 4\nn is 5\n");
  ASSERT_OK(anydev_queue_destroy(queue));
  ck_assert_int_eq(driver->live_allocations, 0);
}

// ---- Beside an application that uses HIP

static int note_device(void *stream, void *device) {
  return hip.hipGetDevice(device) != hipSuccess || hip.hipGetStreamDeviceId(stream) != 0;
}

TEST(the_callers_device_and_last_error_are_left_as_they_were) {
  anydev_queue *queue = anydev_default_queue(card(0));
  hip.hipSetDevice(1);
  int device = -1;
  ASSERT_OK(anydev_queue_run_native(queue, note_device, &device, NULL, 0));
  ck_assert_int_eq(device, 0);
  driver->bytes_used_by_others = FAKE_MEMORY_BYTES;
  void *memory;
  ASSERT_ERROR(anydev_alloc(card(0), ANYDEV_MEMORY_DEVICE, 1 << 20, &memory), OUT_OF_MEMORY, "");
  hip.hipGetDevice(&device);
  ck_assert(device == 1 && hip.hipGetLastError() == hipSuccess);
}

static anydev_status import(int ordinal, anydev_memory_kind kind, void *address, size_t size) {
  anydev_foreign_memory foreign = {sizeof foreign, kind, address, .size = size};
  anydev_status status = anydev_memory_import(card(ordinal), &foreign, &address);
  return status ? status : anydev_free(address);
}

LOOP_TEST(foreign_memory_and_streams_are_checked, 2) {
  setenv("FAKE_HIP_VERSION", _i ? "50221153" : "60443483", 1);
  ck_assert_str_eq(native_of(card(0)).api, "hip");
  void *on_card;
  void *pinned;
  hip_stream stream;
  ck_assert(!hip.hipMalloc(&on_card, 4096) &&
            !hip.hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  ck_assert(!hip.hipHostMalloc(
      &pinned, 4096, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent));
  ASSERT_OK(import(0, ANYDEV_MEMORY_DEVICE, on_card, 4096));
  ASSERT_OK(import(1, ANYDEV_MEMORY_HOST, pinned, 4096));
  ASSERT_ERROR(import(0, ANYDEV_MEMORY_DEVICE, on_card, 4097), INVALID_ARGUMENT, "only 4096");
  ASSERT_ERROR(import(0, ANYDEV_MEMORY_HOST, on_card, 8), INVALID_ARGUMENT, "is device memory");
  ASSERT_ERROR(import(1, ANYDEV_MEMORY_DEVICE, on_card, 8), INVALID_ARGUMENT, "HIP device 0");
  ASSERT_ERROR(import(0, ANYDEV_MEMORY_HOST, &stream, 8), INVALID_ARGUMENT, "not memory that HIP");

  anydev_queue *queue;
  ASSERT_ERROR(anydev_queue_import(card(1), stream, 0, &queue), INVALID_ARGUMENT,
               "not this device's");
  for (int is_default = 0; is_default < 2; is_default++) {
    ASSERT_OK(anydev_queue_import(card(0), is_default ? NULL : stream, 0, &queue));
    ASSERT_OK(anydev_queue_destroy(queue));
  }
  ck_assert(!hip.hipStreamDestroy(stream));
}

TEST(a_fault_loses_the_device) {
  anydev_queue *queue = anydev_default_queue(card(0));
  driver->next_fault = hipErrorIllegalAddress;
  ASSERT_OK(anydev_launch(queue, kernel_from("kernel void k(void) {}"), RANGE(1, 1), NULL, 0));
  ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST,
               "hipStreamSynchronize failed with hipErrorIllegalAddress");
}
