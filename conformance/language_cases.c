// What kernels in OpenCL C can count on. They are in kernels/, and need no compiler.
#include <string.h>

#include "conformance/suite.h"
#include "doubles_kernels.h"
#include "language_kernels.h"

static anydev_kernel *kernel_from(const struct fixture *f, const char *data, size_t size,
                                  const char *name) {
  require_format(f, OWN_KERNELS_FORMAT);
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(new_program(f->device, OWN_KERNELS_FORMAT, data, size, NULL), name,
                              &kernel));
  return kernel;
}

static anydev_kernel *kernel_named(const struct fixture *f, const char *name) {
  return kernel_from(f, language_kernels, language_kernels_size, name);
}

static void work_items_know_their_place_in_three_dimensions(struct fixture *f) {
  anydev_kernel *kernel = kernel_named(f, "places");
  static const anydev_range ranges[] = {{3, {12, 10, 6}, {3, 5, 2}},
                                        {3, {12, 10, 6}, {0}},
                                        {2, {24, 30, 0}, {3, 2, 7}},
                                        {1, {720}, {0}}};
  static const uint32_t shapes[] = {352, 0, 321, 0};
  for (size_t i = 0; i < COUNT_OF(ranges); i++) {
    void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[720]));
    void *shape = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
    EXPECT_OK(
        anydev_launch(f->queue, kernel, &ranges[i], ARGS(ANYDEV_PTR(out), ANYDEV_PTR(shape))));
    expect_sequence(f->queue, out, 720, ranges[i].dims);
    if (shapes[i]) expect_sequence(f->queue, shape, 1, shapes[i]);
  }
}

static void values_of_every_width_and_null_pointers_arrive(struct fixture *f) {
  anydev_kernel *kernel = kernel_named(f, "values");
  int64_t *out = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof(int64_t[6]));
  int8_t a = -3;
  int16_t b = -300;
  int64_t c = -5000000000;
  float d = 2.25F;
  struct {
    int8_t tag;
    int64_t big;
    float scale[4];
  } e = {1, 20, {0, 0, 300}};
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(out), ANYDEV_VALUE(a), ANYDEV_VALUE(b),
                   ANYDEV_VALUE(c), ANYDEV_VALUE(d), ANYDEV_VALUE(e), ANYDEV_PTR(NULL)));
  memset(&e, 0, sizeof e);
  EXPECT_OK(anydev_queue_sync(f->queue));
  static const int64_t expected[] = {-3, -300, -5000000000, 9, 321, 1};
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    EXPECT_EQUAL(out[i], expected[i]);
  }
}

static void local_memory_comes_as_an_argument(struct fixture *f) {
  anydev_kernel *kernel = kernel_named(f, "locals");
  anydev_arg out = ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 2048));
  anydev_range range = {1, {512}, {16}};
  EXPECT_OK(anydev_launch(f->queue, kernel, &range, ARGS(out, ANYDEV_LOCAL(64), ANYDEV_LOCAL(64))));
  expect_sequence(f->queue, out.data, 512, 10);
  EXPECT_ERROR(
      anydev_launch(f->queue, kernel, &range,
                    ARGS(out, ANYDEV_LOCAL(64), ANYDEV_LOCAL(f->info->local_memory_bytes))),
      TOO_LARGE, "local memory");
}

static void a_required_group_size_is_used_and_enforced(struct fixture *f) {
  anydev_kernel *kernel = kernel_named(f, "in_eights");
  anydev_kernel_info info = {.struct_size = sizeof info};
  EXPECT_OK(anydev_kernel_get_info(kernel, &info));
  EXPECT(info.required_group[0] == 8 && info.param_count == 1 && !strcmp(info.name, "in_eights"));
  EXPECT(!info.max_group_size || info.max_group_size >= 8);
  anydev_arg out = ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 256));
  EXPECT_OK(LAUNCH(f->queue, kernel, 64, out));
  expect_sequence(f->queue, out.data, 64, 8);
  EXPECT_ERROR(anydev_launch(f->queue, kernel, &(anydev_range){1, {64}, {16}}, &out, 1),
               INVALID_ARGUMENT, "requires");
}

static void a_kernel_can_follow_a_native_pointer_stored_in_memory(struct fixture *f) {
  void *target = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
  anydev_pointer_info info;
  EXPECT_OK(anydev_pointer_query(target, &info));
  if (!(info.flags & ANYDEV_POINTER_NATIVE)) end_case(SKIPPED, "its pointers are stand-ins");
  anydev_kernel *kernel = kernel_named(f, "follow");
  uint64_t *link = new_memory(f->device, ANYDEV_MEMORY_SHARED, 8);
  *link = (uintptr_t)target;
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(link)));
  expect_sequence(f->queue, target, 1, 42);
}

static void scalar_opencl_c_means_what_the_specification_says(struct fixture *f) {
  uint32_t *failed_line = new_memory(f->device, ANYDEV_MEMORY_SHARED, 4);
  *failed_line = 0;
  EXPECT_OK(LAUNCH(f->queue, kernel_named(f, "scalars"), 1, ANYDEV_PTR(failed_line), UINT(1)));
  EXPECT_OK(anydev_queue_sync(f->queue));
  EXPECT_EQUAL(*failed_line, 0);
}

static void atomics_lose_no_update(struct fixture *f) {
  anydev_kernel *kernel = kernel_named(f, "atomics");
  void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 8);
  EXPECT_OK(anydev_fill(f->queue, out, "", 1, 8));
  EXPECT_OK(LAUNCH(f->queue, kernel, 20480, ANYDEV_PTR(out)));
  expect_sequence(f->queue, out, 2, 20480);
}

static void doubles_keep_their_precision(struct fixture *f) {
  if (!f->info->has_fp64) end_case(SKIPPED, "the device has no fp64");
  anydev_kernel *kernel = kernel_from(f, doubles_kernels, doubles_kernels_size, "add_one");
  double *out = new_memory(f->device, ANYDEV_MEMORY_SHARED, 8);
  double tiny = 0x1p-50;
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(out), ANYDEV_VALUE(tiny)));
  EXPECT_OK(anydev_queue_sync(f->queue));
  EXPECT(*out == 1 + 0x1p-50);
}

const struct behaviour language_behaviours[] = {
    BEHAVIOUR(work_items_know_their_place_in_three_dimensions),
    BEHAVIOUR(values_of_every_width_and_null_pointers_arrive),
    BEHAVIOUR(local_memory_comes_as_an_argument),
    BEHAVIOUR(a_required_group_size_is_used_and_enforced),
    BEHAVIOUR(a_kernel_can_follow_a_native_pointer_stored_in_memory),
    BEHAVIOUR(scalar_opencl_c_means_what_the_specification_says),
    BEHAVIOUR(atomics_lose_no_update),
    BEHAVIOUR(doubles_keep_their_precision),
    {NULL, NULL},
};
