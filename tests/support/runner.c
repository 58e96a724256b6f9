#include "support/runner.h"

#include <stdio.h>
#include <stdlib.h>

anydev_device *runner_device(int argc, char **argv) {
  anydev_device *device;
  if (argc > 1 && anydev_device_find(argv[1], &device) == ANYDEV_OK) return device;
  fprintf(stderr, "no device to test: %s\n", argc > 1 ? anydev_last_error() : "give a selector");
  exit(EXIT_FAILURE);
}

TCase *runner_add(Suite *suite, const char *name, const TTest *test, int index) {
  TCase *one = tcase_create(name);
  tcase_add_loop_test(one, test, index, index + 1);
  suite_add_tcase(suite, one);
  return one;
}

void runner_check(const struct behaviour *behaviour, anydev_device *device) {
  const char *reason;
  enum verdict verdict = behaviour_run(behaviour, device, &reason);
  if (verdict == SKIPPED) printf("skipped %s: %s\n", behaviour->name, reason);
  ck_assert_msg(verdict != FAILED, "%s", reason);
}

int runner_run(Suite *suite) {
  SRunner *runner = srunner_create(suite);
  srunner_set_fork_status(runner, CK_NOFORK);
  srunner_run_all(runner, CK_ENV);
  bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
  srunner_free(runner);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
