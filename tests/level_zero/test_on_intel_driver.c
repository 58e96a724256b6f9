// The Level Zero plugin on Intel's own driver, in its mode without hardware. That mode records
// commands and runs none, so these tests check that calls succeed, and not what they compute.
#include <anydev/image.h>
#include <unistd.h>

#include "conformance/spirv_iota.h"
#include "support/harness.h"

static const struct model {
  const char *family, *shape;
  bool has_fp64, is_integrated;
} models[] = {{"tgllp", NULL, false, true},
              {"dg2", "2x4x16", false, false},
              {"skl", NULL, true, true},
              {"pvc", "2x4x16", true, false}};

static const char source[] =
    "typedef struct { char tag; float3 scale; } record;\n"
    "kernel void test(global float *out, float x, record r, local float *scratch) {\n"
    "  scratch[get_local_id(0)] = x * r.scale.y;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[get_global_id(0)] = scratch[0] + OFFSET;\n"
    "}\n";

static anydev_device *device;

static void configure(const struct model *model) {
  ck_assert(chdir(scratch_path("")) == 0); // it writes its recording here
  setenv("ProductFamilyOverride", model->family, 1);
  if (model->shape) setenv("HardwareInfoOverride", model->shape, 1);
  use_config("[plugin level_zero]\nenabled = yes\n");
}

static void start(const struct model *model) {
  configure(model);
  device = device_named("level_zero:0");
}

static anydev_status build(const char *text, const char *options, anydev_program **program) {
  return anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, text, 0, options, program);
}

static anydev_status launch(anydev_queue *queue, anydev_program *program, size_t count,
                            size_t record_size) {
  anydev_kernel *kernel;
  float x = 1;
  char record_bytes[64] = {0};
  void *out = allocate(anydev_queue_device(queue), ANYDEV_MEMORY_DEVICE, count * sizeof x);
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_range range = anydev_range_1d(count);
  anydev_arg args[] = {ANYDEV_PTR(out),
                       ANYDEV_VALUE(x),
                       {ANYDEV_ARG_VALUE, record_size, record_bytes},
                       ANYDEV_LOCAL(4096)};
  anydev_status status = anydev_launch(queue, kernel, &range, args, COUNT_OF(args));
  ASSERT_OK(anydev_free(out));
  return status;
}

TABLE_TEST(the_device_is_described, models) {
  start(&models[_i]);
  const anydev_device_info *info = anydev_device_get_info(device);
  ck_assert(device == anydev_default_device() && info->type == ANYDEV_DEVICE_GPU && info->has_uuid);
  ck_assert_str_eq(info->vendor, "Intel");
  ck_assert_int_eq(info->has_fp64, models[_i].has_fp64);
  ck_assert(info->compute_units >= 24 && info->max_group_size >= 256 &&
            info->local_memory_bytes >= 65536);
  ck_assert_int_eq(info->has_native_shared, models[_i].is_integrated);
  ck_assert_int_eq(info->has_native_host, models[_i].is_integrated);
  ck_assert(info->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C));
  uint64_t bytes;
  ASSERT_OK(anydev_device_available_memory(device, &bytes));
  ck_assert(bytes == ANYDEV_UNKNOWN_BYTES);
}

TABLE_TEST(allocations_reach_beyond_4_gib_and_stop_at_the_limit, models) {
  start(&models[_i]);
  size_t size = (4ULL << 30) + 4096;
  char *large = allocate(device, ANYDEV_MEMORY_DEVICE, size);
  anydev_pointer_info info;
  ASSERT_OK(anydev_pointer_query(large + size - 1, &info));
  ck_assert(info.base == large && info.flags == ANYDEV_POINTER_NATIVE);
  ASSERT_OK(anydev_free(large));
  ASSERT_OK(anydev_pool_trim(device));
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_DEVICE,
                            anydev_device_get_info(device)->max_alloc_bytes + 1, &info.base),
               TOO_LARGE, "limit");
}

TABLE_TEST(source_builds_reloads_and_launches_without_a_hang, models) {
  start(&models[_i]);
  anydev_program *built;
  anydev_program *reloaded;
  const void *binary;
  size_t size;
  write_text("my headers/offset.h", "#define OFFSET BASE\n");
  ASSERT_OK(build(format("#include \"offset.h\"\n%s", source), "-I \"my headers\" -DBASE=\"1 + 1\"",
                  &built));
  ASSERT_OK(anydev_program_get_binary(built, &binary, &size));
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_NATIVE, binary, size, NULL, &reloaded));
  anydev_queue *queues[] = {create_queue(device), create_queue(device)};
  ASSERT_OK(launch(queues[0], built, 1024, 32));
  ASSERT_OK(anydev_queue_wait_event(queues[1], record(queues[0])));
  ASSERT_OK(launch(queues[1], reloaded, 10007, 32));
  ASSERT_ERROR(launch(queues[1], reloaded, 1, 16), INVALID_ARGUMENT,
               "16 bytes, the kernel takes 32 (record)");
  ASSERT_OK(anydev_event_wait(record(queues[1]), 60000000000));
  ASSERT_OK(anydev_program_destroy(built));
  ASSERT_OK(anydev_program_destroy(reloaded));
  ASSERT_OK(anydev_queue_destroy(queues[0]));
  ASSERT_OK(anydev_queue_destroy(queues[1]));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_uint_eq(stats_of(device).reserved_bytes, 0);
}

TEST(local_memory_is_checked_with_its_padding) {
  start(&models[0]);
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(
      build("kernel void test(global long *x, local char *a, local long16 *b) {\n"
            "  local int own[32];\n"
            "  own[get_local_id(0)] = a[1] + b[1].x;\n"
            "  barrier(CLK_LOCAL_MEM_FENCE);\n"
            "  *x = own[3];\n"
            "}\n",
            NULL, &program));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_queue *queue = anydev_default_queue(device);
  anydev_range range = anydev_range_1d(32);
  anydev_arg args[] = {ANYDEV_PTR(NULL), ANYDEV_LOCAL(1), ANYDEV_LOCAL(63 * 1024 - 128)};
  ASSERT_OK(anydev_launch(queue, kernel, &range, args, COUNT_OF(args)));
  args[2].size++;
  ASSERT_ERROR(anydev_launch(queue, kernel, &range, args, COUNT_OF(args)), TOO_LARGE, "padding");
}

LOOP_TEST(a_constant_work_dim_builds_unless_the_program_has_state, 2) {
  start(&models[2]);
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(
      build(format("%s int n = 1; kernel void test(global int *x) { *x = %s + get_work_dim(); }",
                   _i ? "global" : "constant", _i ? "n++" : "n"),
            "-cl-std=CL2.0", &program));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_range range = anydev_range_2d(8, 1);
  ck_assert_int_eq(anydev_launch(anydev_default_queue(device), kernel, &range,
                                 (anydev_arg[]){ANYDEV_PTR(NULL)}, 1),
                   _i ? ANYDEV_ERROR_UNSUPPORTED : ANYDEV_OK);
}

LOOP_TEST(copies_and_fills_are_accepted_for_every_kind, 2) {
  start(&models[_i]);
  anydev_queue *queue = anydev_default_queue(device);
  char plain[1024] = {0};
  for (anydev_memory_kind kind = ANYDEV_MEMORY_DEVICE; kind <= ANYDEV_MEMORY_SHARED; kind++) {
    char *memory = allocate(device, kind, sizeof plain);
    for (size_t width = 1; width <= 128; width *= 2) {
      ASSERT_OK(anydev_fill(queue, memory + width, plain, width, 3 * width));
    }
    ASSERT_OK(anydev_copy(queue, memory + 1, plain, 100));
    ASSERT_OK(anydev_copy(queue, memory + 512, memory + 3, 100));
    ASSERT_OK(anydev_copy(queue, plain, memory, sizeof plain));
  }
}

LOOP_TEST(build_errors_come_with_intels_log, 3) {
  start(&models[_i]);
  anydev_program *program;
  ASSERT_ERROR(build(source, NULL, &program), BUILD, "undeclared identifier 'OFFSET'");
  ASSERT_CONTAINS(anydev_last_error(), ":5:");
  ASSERT_ERROR(
      build("int absent(void); kernel void test(global int *x) { *x = absent(); }", NULL, &program),
      BUILD, "absent");
  anydev_status status = build("kernel void test(global double *x) { *x *= 3; }", NULL, &program);
  if (models[_i].has_fp64) {
    ASSERT_OK(status);
  } else {
    ASSERT_ERROR(status, BUILD, "ouble");
  }
}

LOOP_TEST(two_devices_work_side_by_side, 2) {
  setenv("CreateMultipleRootDevices", "2", 1);
  start(&models[_i]);
  ck_assert_str_eq(selected_ids("gpu", ANYDEV_SELECT_DISTINCT), "level_zero:0 level_zero:1");
  anydev_device *second = device_named("level_zero:1");
  anydev_program *program;
  ASSERT_OK(anydev_program_create(second, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota, NULL,
                                  &program));
  ASSERT_OK(
      anydev_queue_wait_event(anydev_default_queue(second), record(anydev_default_queue(device))));
  ASSERT_OK(anydev_copy(anydev_default_queue(second), allocate(second, ANYDEV_MEMORY_DEVICE, 4096),
                        allocate(device, ANYDEV_MEMORY_DEVICE, 4096), 4096));
  ASSERT_OK(anydev_device_sync(second));
}

TEST(a_card_with_two_tiles_is_one_device) {
  setenv("CreateMultipleSubDevices", "2", 1);
  start(&models[3]);
  ck_assert_str_eq(listed_ids(), "level_zero:0 cpu:0");
}

// The test driver presents an API newer than Intel's here, so no one way to start finds both.
TEST(two_drivers_are_both_listed_and_share_saved_programs) {
  setenv("ZE_ENABLE_ALT_DRIVERS", TEST_DRIVER ",libze_intel_gpu.so.1", 1);
  setenv("ZE_TEST_API", "15", 1);
  start(&models[0]);
  ck_assert_str_eq(selected_ids("gpu", ANYDEV_SELECT_DISTINCT), "level_zero:0 level_zero:1");
  anydev_program *program;
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota, NULL,
                                  &program));
  ASSERT_OK(anydev_program_get_binary(program, &binary, &size));
  ASSERT_OK(anydev_program_create(device_named("level_zero:1"), ANYDEV_FORMAT_NATIVE, binary, size,
                                  NULL, &program));
}

LOOP_TEST(with_no_gpu_or_all_masked_the_plugin_is_skipped, 2) {
  configure(&models[0]);
  setenv("ZE_AFFINITY_MASK", "99", 1);
  if (_i) unsetenv("NEOReadDebugKeys");
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("level_zero")->reason, "found no GPU; ZE_AFFINITY_MASK is 99");
}

TEST(images_of_every_type_and_order_are_accepted) {
  start(&models[0]);
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(
      build("kernel void test(write_only image2d_t to, image2d_t from, sampler_t sampler) {\n"
            "  write_imagef(to, (int2)0, read_imagef(from, sampler, (float2)0.5f));\n"
            "}\n",
            NULL, &program));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_queue *queue = anydev_default_queue(device);
  void *pixels = allocate(device, ANYDEV_MEMORY_DEVICE, 4096);
  static const anydev_image_desc descs[] = {
      {sizeof *descs, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_HALF, 8, 4, 1},
      {sizeof *descs, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_BGRA, ANYDEV_CHANNEL_UNORM8, 8, 4, 1},
      {sizeof *descs, ANYDEV_IMAGE_3D, ANYDEV_CHANNELS_R, ANYDEV_CHANNEL_FLOAT, 8, 4, 2},
      {sizeof *descs, ANYDEV_IMAGE_1D_ARRAY, ANYDEV_CHANNELS_RG, ANYDEV_CHANNEL_INT16, 8, 4, 1},
      {sizeof *descs, ANYDEV_IMAGE_2D_ARRAY, ANYDEV_CHANNELS_R, ANYDEV_CHANNEL_SNORM8, 8, 4, 2},
      {sizeof *descs, ANYDEV_IMAGE_1D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_UINT32, 8, 1, 1}};
  anydev_image *images[COUNT_OF(descs)];
  for (size_t i = 0; i < COUNT_OF(descs); i++) {
    ASSERT_OK(anydev_image_create(device, &descs[i], &images[i]));
    ASSERT_OK(anydev_image_write(queue, images[i], NULL, pixels, 0, 0));
    ASSERT_OK(anydev_image_read(queue, images[i], NULL, pixels, 256, 0));
  }
  anydev_range range = anydev_range_1d(1);
  anydev_arg args[] = {ANYDEV_IMAGE(images[0]), ANYDEV_IMAGE(images[1]),
                       ANYDEV_SAMPLER(ANYDEV_SAMPLER_LINEAR | ANYDEV_SAMPLER_CLAMP)};
  ASSERT_OK(anydev_launch(queue, kernel, &range, args, COUNT_OF(args)));
  args[0] = args[1];
  ASSERT_ERROR(anydev_launch(queue, kernel, &range, args, COUNT_OF(args)), UNSUPPORTED,
               "argument 0 is an image2d_t of BGRA UNORM8, which cannot be write_only");
  for (size_t i = 0; i < COUNT_OF(descs); i++) {
    ASSERT_OK(anydev_image_destroy(images[i]));
  }
  ASSERT_OK(anydev_queue_sync(queue));
  ASSERT_OK(anydev_program_destroy(program));
}

static int count_call(void *calls) {
  ++*(atomic_int *)calls;
  return 0;
}

TABLE_TEST(rows_offsets_prime_sizes_and_calls_are_taken, models) {
  start(&models[_i]);
  anydev_queue *queue = anydev_default_queue(device);
  char *memory = allocate(device, ANYDEV_MEMORY_DEVICE, 1 << 20);
  ASSERT_OK(anydev_copy_2d(queue, memory + 33, 100, memory + 50001, 70, 51, 300));
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota, NULL,
                                  &program));
  ASSERT_OK(anydev_kernel_get(program, "iota", &kernel));
  anydev_range range = anydev_range_1d(8209);
  uint32_t first = 5;
  anydev_arg args[] = {ANYDEV_PTR(memory), ANYDEV_VALUE(first)};
  ASSERT_OK(anydev_launch_offset(queue, kernel, &range, (size_t[]){7}, args, 2));
  ASSERT_ERROR(anydev_launch_offset(queue, kernel, &range, (size_t[]){UINT32_MAX}, args, 2),
               TOO_LARGE, "ids up to");
  // With no hardware, the sync does not wait for the gate.
  static atomic_int calls;
  ASSERT_OK(anydev_queue_call(queue, count_call, &calls));
  while (!calls) {
    usleep(1000);
  }
  ASSERT_OK(anydev_queue_sync(queue));
}
