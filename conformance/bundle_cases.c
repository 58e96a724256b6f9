// Loading bundles, and what they tell of their kernels.
#include <string.h>

#include "conformance/suite.h"
#include "language_kernels.h"

static void require_bundles(const struct fixture *f) {
  if (!OWN_KERNELS_ARE_BUNDLES) {
    end_case(SKIPPED, "anydev was built without its compiler, so the suite has no bundle");
  }
  require_format(f, ANYDEV_FORMAT_BUNDLE);
}

static char *copy_bundle(const struct fixture *f) {
  require_bundles(f);
  char *unaligned = (char *)new_plain_memory(language_kernels_size + 1) + 1;
  return memcpy(unaligned, language_kernels, language_kernels_size);
}

static void expect_to_run(struct fixture *f, anydev_program *program) {
  anydev_kernel *kernel;
  void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 256);
  EXPECT_OK(anydev_kernel_get(program, "in_eights", &kernel));
  EXPECT_OK(LAUNCH(f->queue, kernel, 64, ANYDEV_PTR(out)));
  expect_sequence(f->queue, out, 64, 8);
}

static void a_bundle_runs_from_any_address_and_is_not_kept(struct fixture *f) {
  char *bundle = copy_bundle(f);
  anydev_program *program =
      new_program(f->device, ANYDEV_FORMAT_BUNDLE, bundle, language_kernels_size, NULL);
  memset(bundle, 0, language_kernels_size);
  expect_to_run(f, program);
}

static void expect_param(const anydev_kernel *kernel, size_t index, const char *name,
                         const char *type, size_t size, size_t alignment) {
  anydev_param_info info = {.struct_size = sizeof info};
  EXPECT_OK(anydev_kernel_get_param_info(kernel, index, &info));
  EXPECT(strcmp(info.name, name) == 0);
  EXPECT(strstr(info.resolved_type, type) == info.resolved_type);
  EXPECT_EQUAL(info.element_size, size);
  EXPECT_EQUAL(info.alignment, alignment);
}

static void expect_description(anydev_program *program) {
  size_t count;
  EXPECT_OK(anydev_program_get_kernels(program, NULL, 0, &count));
  EXPECT_EQUAL(count, 7);
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(program, "values", &kernel));
  expect_param(kernel, 0, "out", "long*", 8, 8);
  expect_param(kernel, 2, "b", "short", 2, 2);
  expect_param(kernel, 5, "e", "struct", 32, 8);
}

static void a_bundle_describes_its_kernels(struct fixture *f) {
  expect_description(
      new_program(f->device, ANYDEV_FORMAT_BUNDLE, copy_bundle(f), language_kernels_size, NULL));
}

static void a_program_from_a_bundle_can_be_saved(struct fixture *f) {
  require_format(f, ANYDEV_FORMAT_NATIVE);
  anydev_program *program =
      new_program(f->device, ANYDEV_FORMAT_BUNDLE, copy_bundle(f), language_kernels_size, NULL);
  const void *binary;
  size_t size;
  EXPECT_OK(skip_if_unsupported(anydev_program_get_binary(program, &binary, &size)));
  program = new_program(f->device, ANYDEV_FORMAT_NATIVE, binary, size, NULL);
  expect_description(program);
  expect_to_run(f, program);
}

static void a_damaged_bundle_is_refused(struct fixture *f) {
  expect_damage_to_be_refused(f, ANYDEV_FORMAT_BUNDLE, copy_bundle(f), language_kernels_size);
}

const struct behaviour bundle_behaviours[] = {
    BEHAVIOUR(a_bundle_runs_from_any_address_and_is_not_kept),
    BEHAVIOUR(a_bundle_describes_its_kernels),
    BEHAVIOUR(a_program_from_a_bundle_can_be_saved),
    BEHAVIOUR(a_damaged_bundle_is_refused),
    {NULL, NULL},
};
