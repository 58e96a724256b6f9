// Runs the cases for OpenCL's native handles on one device: test_interop SELECTOR
// They share a process, so that CLBlast builds its kernels once.
#include <check.h>
#include <stdio.h>
#include <stdlib.h>

#include "client.h"

static anydev_device *device;

static void run_case(const struct behaviour *behaviour) {
  const char *reason;
  enum verdict verdict = behaviour_run(behaviour, device, &reason);
  if (verdict == SKIPPED) printf("skipped %s: %s\n", behaviour->name, reason);
  ck_assert_msg(verdict != FAILED, "%s", reason);
}

START_TEST(exports) {
  run_case(&export_cases[_i]);
}
END_TEST

START_TEST(imports) {
  run_case(&import_cases[_i]);
}
END_TEST

static void add_cases(Suite *suite, const TTest *runner, const struct behaviour *cases) {
  for (int i = 0; cases[i].name; i++) {
    TCase *test = tcase_create(cases[i].name);
    tcase_add_loop_test(test, runner, i, i + 1);
    suite_add_tcase(suite, test);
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
  SRunner *runner = srunner_create(suite);
  srunner_set_fork_status(runner, CK_NOFORK);
  srunner_run_all(runner, CK_ENV);
  bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
  srunner_free(runner);
  CLBlastClearCache();
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
