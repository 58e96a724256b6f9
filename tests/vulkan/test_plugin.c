// The Vulkan plugin's particulars, on lavapipe and on a faulty copy of it.
#include <anydev/rng.h>
#include <dlfcn.h>
#include <sched.h>
#include <vulkan/vulkan_core.h>

#include "base/os/environment.h"
#include "cuda/support.h"

static void start(const char *drivers, const char *config) {
  setenv("VK_DRIVER_FILES", drivers, 1);
  use_config(format("[plugin vulkan]\nenabled = yes\n%s", config));
}

static const char *driver_with(const char *fault) {
  setenv("VK_FAULT", fault, 1);
  return FAULTY_MANIFEST;
}

static anydev_device *open_device(const char *driver) {
  start(driver, "");
  return device_named("vulkan:0");
}

static anydev_kernel *kernel_from(anydev_device *device, const char *source) {
  return kernel_of(build(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL), "k");
}

static anydev_status run_once(anydev_kernel *kernel, anydev_queue *queue, void *memory,
                              uint32_t number) {
  return anydev_launch(queue, kernel, &(anydev_range){1, {1}, {0}},
                       (anydev_arg[]){ANYDEV_PTR(memory), ANYDEV_VALUE(number)}, 2);
}

#define STORES "kernel void k(global uint *x, uint n) { *x = n; }"

// ---- Listing

TEST(a_software_device_is_a_duplicate_of_the_processor_and_listing_loads_no_driver) {
  start(LAVAPIPE, "");
  ck_assert_str_eq(listed_ids(), "vulkan:0 cpu:0");
  ck_assert_int_eq(anydev_device_get_info(device_named("vulkan:0"))->duplicate_of, 1);
  ck_assert(!dlopen("libvulkan.so.1", RTLD_NOW | RTLD_NOLOAD));
}

TEST(a_card_is_a_duplicate_of_its_vendors_route) {
  start(driver_with("card"),
        "[plugin cuda]\nenabled = yes\ncompiler = none\nloader = " FAKE_DRIVER);
  ck_assert_str_eq(listed_ids(), "cuda:0 cuda:1 vulkan:0 cpu:0");
  ck_assert_int_eq(anydev_device_get_info(device_named("vulkan:0"))->duplicate_of, 1);
}

static const struct {
  const char *fault, *reason;
} unusable[] = {{"crash", "SIGABRT"},
                {"old", "has Vulkan 1.1, and anydev needs 1.2"},
                {"no addresses", "lacks buffer device addresses"}};

TABLE_TEST(an_unusable_driver_is_skipped_with_the_reason_and_the_next_works, unusable) {
  start(format("%s:%s", driver_with(unusable[_i].fault), LAVAPIPE), "");
  ck_assert_str_eq(listed_ids(), "vulkan:0 cpu:0");
  ASSERT_CONTAINS(skipped_named("vulkan")->reason, unusable[_i].reason);
  ASSERT_CONTAINS(skipped_named("vulkan")->reason, "faulty.json");
  assert_copy_crosses(device_named("vulkan:*"), device_named("cpu:0"), 1000);
  ck_assert(!dlopen(FAULTY_DRIVER, RTLD_NOW | RTLD_NOLOAD));
}

TEST(drivers_are_found_where_the_loader_looks_and_each_is_listed_once) {
  start("", "");
  write_text("data/vulkan/icd.d/one.json", read_file(LAVAPIPE, NULL));
  write_text("data/vulkan/icd.d/broken.json", "{");
  setenv("XDG_DATA_HOME", scratch_path("data"), 1);
  setenv("XDG_DATA_DIRS", scratch_path("data/../data"), 1);
  ck_assert_str_eq(listed_ids(), "vulkan:0 cpu:0");
  ASSERT_CONTAINS(skipped_named("vulkan")->reason, "broken.json");
}

TEST(a_missing_loader_is_named) {
  start(LAVAPIPE, "loader = libnothing.so");
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("vulkan")->reason, "no Vulkan loader");
}

TEST(the_applications_variables_come_back_even_if_it_adds_one_meanwhile) {
  setenv("MASKED", "own", 1);
  for (int adds = 0; adds < 2; adds++) {
    ck_assert(os_mask_variables((const char *[]){"MASKED", "UNSET"}, 2, "ours"));
    ck_assert_str_eq(getenv("MASKED"), "ours");
    if (adds) setenv("ADDED", "new", 1);
    os_unmask_variables();
    ck_assert_str_eq(getenv("MASKED"), "own");
    ck_assert(!getenv("UNSET") && !getenv("ADDED") == !adds);
  }
}

// ---- What a device lacks

static const struct {
  const char *statement, *lack;
} lacks[] = {
    {"*(global double *)x *= n", "double precision"},
    {"((global char *)x)[n] = 1", "8-bit loads and stores"},
    {"atom_inc((global long *)x)", "64-bit atomics"},
    {"*x = sub_group_reduce_add(x[get_local_id(0)])", "sub-groups"},
    {"local long sum; *x = atom_inc(&sum)", "64-bit atomic operations on local memory"},
};

TABLE_TEST(what_a_device_lacks_is_a_build_error_that_names_it, lacks) {
  anydev_device *device = open_device(driver_with("plain"));
  const anydev_device_info *info = anydev_device_get_info(device);
  ck_assert(!info->has_fp64 && !(info->features & ANYDEV_FEATURE_SUB_GROUPS));
  anydev_program *program;
  const char *source = format("kernel void k(global uint *x, uint n) { %s; }", lacks[_i].statement);
  ASSERT_ERROR(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program),
               BUILD, format("kernel \"k\" needs %s", lacks[_i].lack));
}

TEST(random_numbers_need_no_doubles) {
  anydev_device *device = open_device(driver_with("plain"));
  float *numbers[2];
  for (int i = 0; i < 2; i++) {
    anydev_device *each = i ? device : device_named("cpu:0");
    numbers[i] = allocate(each, ANYDEV_MEMORY_SHARED, 100 * sizeof(float));
    ASSERT_OK(anydev_rng_uniform_f32(anydev_default_queue(each),
                                     anydev_default_rng(each, ANYDEV_RNG_MT19937), numbers[i], 100,
                                     2, 5));
    ASSERT_OK(anydev_queue_sync(anydev_default_queue(each)));
  }
  ck_assert_mem_eq(numbers[0], numbers[1], 100 * sizeof(float));
}

TEST(a_loop_that_the_driver_cuts_short_is_an_error) {
  anydev_device *device = open_device(LAVAPIPE);
  anydev_queue *queue = anydev_default_queue(device);
  anydev_kernel *kernel = kernel_from(
      device, "kernel void k(volatile global uint *x, uint n) { for (*x = 0; *x < n;) ++*x; }");
  uint32_t *count = allocate(device, ANYDEV_MEMORY_SHARED, sizeof *count);
  ASSERT_OK(run_once(kernel, queue, count, 60000));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_uint_eq(*count, 60000);
  ASSERT_OK(run_once(kernel, queue, count, 1000000));
  ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST, "65,535 turns");
}

// ---- Queues

TEST(gathered_commands_start_without_a_sync) {
  anydev_device *device = open_device(LAVAPIPE);
  anydev_kernel *kernel = kernel_from(device, STORES);
  uint32_t *last = allocate(device, ANYDEV_MEMORY_HOST, sizeof *last);
  *last = 0;
  for (uint32_t i = 1; i <= 10; i++) {
    ASSERT_OK(run_once(kernel, anydev_default_queue(device), last, i));
  }
  while (*(volatile uint32_t *)last != 10) {
    sched_yield();
  }
}

static const char *const losses[] = {"refuses", "lost"};

TABLE_TEST(a_lost_device_says_so_from_then_on_and_can_be_freed, losses) {
  unsetenv("VK_INSTANCE_LAYERS"); // they do not know that a loss ends all work
  anydev_device *device = open_device(driver_with("none"));
  anydev_kernel *kernel = kernel_from(device, STORES);
  anydev_queue *queue = create_queue(device);
  anydev_queue *other = anydev_default_queue(device);
  void *memory = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  setenv("VK_FAULT", losses[_i], 1);
  anydev_status status = run_once(kernel, queue, memory, 1);
  ck_assert_int_eq(status ? status : anydev_queue_sync(queue), ANYDEV_ERROR_DEVICE_LOST);
  ASSERT_ERROR(run_once(kernel, other, memory, 1), DEVICE_LOST, "vulkan:0");
  ASSERT_OK(anydev_free(memory));
  anydev_queue_destroy(queue);
}

// ---- Native handles

struct job {
  VkBuffer buffer;
  size_t offset;
  PFN_vkCmdFillBuffer fill;
};

static int fill_natively(void *commands, void *user_data) {
  const struct job *job = user_data;
  job->fill(commands, job->buffer, job->offset, 4, 77);
  return 0;
}

TEST(an_applications_commands_run_in_order_and_its_buffer_can_be_imported) {
  anydev_device *device = open_device(LAVAPIPE);
  anydev_queue *queue = anydev_default_queue(device);
  anydev_native_device native = {.struct_size = sizeof native};
  ASSERT_OK(anydev_device_get_native(device, &native));
  ck_assert_str_eq(native.api, "vulkan");
  uint32_t *words = allocate(device, ANYDEV_MEMORY_DEVICE, 2 * sizeof *words);
  struct job job;
  load_function(dlopen("libvulkan.so.1", RTLD_NOW), "vkCmdFillBuffer", &job.fill);
  ASSERT_OK(anydev_pointer_get_native(words + 1, (void **)&job.buffer, &job.offset));
  ASSERT_OK(anydev_fill(queue, words, "\1", 1, 2 * sizeof *words));
  ASSERT_OK(anydev_queue_run_native(queue, fill_natively, &job, (const void *[]){words}, 1));

  char *imported;
  anydev_foreign_memory foreign = {sizeof foreign, .kind = ANYDEV_MEMORY_DEVICE,
                                   .buffer = job.buffer, .size = job.offset + 4};
  ASSERT_OK(anydev_memory_import(device, &foreign, (void **)&imported));
  ASSERT_OK(run_once(kernel_from(device, "kernel void k(global uint *x, uint n) { *x += n; }"),
                     queue, imported + job.offset, 3));
  uint32_t seen[2];
  ASSERT_OK(anydev_copy(queue, seen, words, sizeof seen));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(seen[0] == 0x01010101 && seen[1] == 80);
}
