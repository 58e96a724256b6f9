// Runs the cases for OpenCL's native handles on one device: test_interop SELECTOR
// They share a process, so that CLBlast builds its kernels once.
#include <check.h>
#include <stdio.h>
#include <stdlib.h>

#include "client.h"
#include "support/runner.h"

static anydev_device *device;

START_TEST(exports) {
  runner_check(&export_cases[_i], device);
}
END_TEST

START_TEST(imports) {
  runner_check(&import_cases[_i], device);
}
END_TEST

static void add_cases(Suite *suite, const TTest *runner, const struct behaviour *cases) {
  for (int i = 0; cases[i].name; i++) {
    runner_add(suite, cases[i].name, runner, i);
  }
}

int main(int argc, char **argv) {
  if (argc != 2 || anydev_device_find(argv[1], &device) != ANYDEV_OK) {
    fprintf(stderr, "no device to test: %s\n", anydev_last_error());
    return EXIT_FAILURE;
  }
  const anydev_device_info *info = anydev_device_get_info(device);
  printf("%s: %s, memory model \"%s\"\n", info->id, info->name, info->memory_model);
  Suite *suite = suite_create("interop");
  add_cases(suite, exports, export_cases);
  add_cases(suite, imports, import_cases);
  int status = runner_run(suite);
  CLBlastClearCache();
  return status;
}
