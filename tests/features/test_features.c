// A device has the language features that it claims. The variable BACKEND names it, and CLAIMS
// lists what it must claim. With BUILD_ONLY, its driver runs nothing.
#include <stdio.h>
#include <unistd.h>

#include "support/harness.h"

enum { GROUP_SIZE = 16 };

static anydev_device *open_device(void) {
  const char *backend = getenv("BACKEND");
  ck_assert(chdir(scratch_path("")) == 0); // Intel's driver writes its recording here
  use_config(format("[plugin %s]\nenabled = yes\n", backend));
  return device_named(format("%s:0", backend));
}

// Each name has a blank before it.
static const char *claims_of(anydev_device *device) {
  const anydev_device_info *info = anydev_device_get_info(device);
  const char *names = format("%s%s", info->has_fp16 ? " fp16" : "", info->has_fp64 ? " fp64" : "");
  for (int bit = 0; bit < 64; bit++) {
    uint64_t feature = info->features & (uint64_t)1 << bit;
    if (feature) names = format("%s %s", names, anydev_feature_name(feature));
  }
  return names;
}

static void run(anydev_device *device, anydev_program *program, const char *name) {
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, "check", &kernel));
  int *shared = allocate(device, ANYDEV_MEMORY_SHARED, GROUP_SIZE * sizeof(int));
  int *is_right = allocate(device, ANYDEV_MEMORY_SHARED, GROUP_SIZE * sizeof(int));
  memset(shared, 0, GROUP_SIZE * sizeof(int));
  memset(is_right, 0, GROUP_SIZE * sizeof(int));
  anydev_queue *queue = anydev_default_queue(device);
  ASSERT_OK(anydev_launch(queue, kernel, &(anydev_range){1, {GROUP_SIZE}, {GROUP_SIZE}},
                          (anydev_arg[]){ANYDEV_PTR(shared), ANYDEV_PTR(is_right)}, 2));
  ASSERT_OK(anydev_queue_sync(queue));
  for (int i = 0; i < GROUP_SIZE; i++) {
    ck_assert_msg(is_right[i], "%s gives a wrong result in work-item %d", name, i);
  }
}

static void check_claim(anydev_device *device, const char *name) {
  uint64_t features = anydev_device_get_info(device)->features;
  const char *version = features & ANYDEV_FEATURE_GENERIC_ADDRESS_SPACE ? "2.0" : "1.2";
  if (features & ANYDEV_FEATURE_OPENCL_C_3) version = "3.0";
  anydev_program *program;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C,
                                  read_file(SOURCE_FOLDER "/tests/features/features.cl", NULL), 0,
                                  format("-cl-std=CL%s -Dcheck_%s", version, name), &program));
  if (!getenv("BUILD_ONLY")) run(device, program, name);
  ASSERT_OK(anydev_program_destroy(program));
}

TEST(every_claim_builds_and_gives_the_right_result) {
  anydev_device *device = open_device();
  const char *claims = claims_of(device);
  if (getenv("CLAIMS")) ck_assert_str_eq(claims, format(" %s", getenv("CLAIMS")));
  ck_assert_str_ne(claims, "");
  ck_assert(freopen(scratch_path("output"), "w", stdout));
  char *rest;
  for (char *name = strtok_r((char *)claims, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
    check_claim(device, name);
  }
  fflush(stdout);
  bool prints = anydev_device_get_info(device)->features & ANYDEV_FEATURE_PRINTF;
  if (prints && !getenv("BUILD_ONLY")) {
    ck_assert_str_eq(read_file(scratch_path("output"), NULL), "printed by 0\n");
  }
}
