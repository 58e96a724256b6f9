// Runs the behaviour suite on one device: test_behaviour SELECTOR [MEMORY_MODEL]
#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conformance/capabilities.h"
#include "support/runner.h"

static anydev_device *device;

START_TEST(behaves) {
  runner_check(behaviour_get((size_t)_i), device);
}
END_TEST

int main(int argc, char **argv) {
  device = runner_device(argc, argv);
  const anydev_device_info *info = anydev_device_get_info(device);
  printf("%s: %s, %s, memory model \"%s\"\n", info->id, info->name, info->driver,
         info->memory_model);
  if (argc > 2 && strcmp(argv[2], info->memory_model) != 0) {
    fprintf(stderr, "the memory model should be \"%s\"\n", argv[2]);
    return EXIT_FAILURE;
  }
  // For a fake driver that loads code and runs none. The cases that need a kernel then skip.
  if (getenv("RUNS_NO_KERNELS")) {
    ((anydev_device_info *)info)->formats &= ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE);
  }
  Suite *suite = suite_create("behaviour");
  for (int i = 0; behaviour_get((size_t)i); i++) {
    runner_add(suite, behaviour_get((size_t)i)->name, behaves, i);
  }
  return runner_run(suite);
}
