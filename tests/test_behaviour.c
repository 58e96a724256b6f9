// Runs the behaviour suite on one device: test_behaviour SELECTOR [MEMORY_MODEL]
// The cases share a process, since starting a real driver is slow.
#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "behaviour/suite.h"

static anydev_device *device;

START_TEST(behaves) {
  const struct behaviour *behaviour = behaviour_get((size_t)_i);
  const char *reason;
  enum verdict verdict = behaviour_run(behaviour, device, &reason);
  if (verdict == SKIPPED) printf("skipped %s: %s\n", behaviour->name, reason);
  ck_assert_msg(verdict != FAILED, "%s", reason);
}
END_TEST

int main(int argc, char **argv) {
  if (argc < 2 || anydev_device_find(argv[1], &device) != ANYDEV_OK) {
    fprintf(stderr, "no device to test: %s\n", anydev_last_error());
    return EXIT_FAILURE;
  }
  const anydev_device_info *info = anydev_device_get_info(device);
  printf("%s: %s, %s, memory model \"%s\"\n", info->id, info->name, info->driver,
         info->memory_model);
  if (argc > 2 && strcmp(argv[2], info->memory_model) != 0) {
    fprintf(stderr, "the memory model should be \"%s\"\n", argv[2]);
    return EXIT_FAILURE;
  }
  Suite *suite = suite_create("behaviour");
  for (int i = 0; i < (int)behaviour_count(); i++) {
    TCase *test = tcase_create(behaviour_get((size_t)i)->name);
    tcase_add_loop_test(test, behaves, i, i + 1);
    suite_add_tcase(suite, test);
  }
  SRunner *runner = srunner_create(suite);
  srunner_set_fork_status(runner, CK_NOFORK);
  srunner_run_all(runner, CK_ENV);
  bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
  srunner_free(runner);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
