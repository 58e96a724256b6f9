// Checks the results of the built-in functions on one device: test_builtins SELECTOR [TARGET]
//
// With ANYDEV_TEST_ROUNDS=N it tries N times as many inputs, and more of the vector widths, and
// prints the worst error of each function.
#include <check.h>
#include <stdio.h>
#include <stdlib.h>

#include "checks.h"
#include "support/runner.h"

static const struct behaviour *cases[32];
static anydev_device *device;

START_TEST(gives_what_the_specification_says) {
  runner_check(cases[_i], device);
}
END_TEST

// CK_INCLUDE_TAGS can name the tag, as CK_RUN_CASE can a case.
static void add_cases(Suite *suite, const struct behaviour *entry, const char *tag) {
  static int count;
  for (; entry->name; entry++, count++) {
    cases[count] = entry;
    tcase_set_tags(runner_add(suite, entry->name, gives_what_the_specification_says, count), tag);
  }
}

int main(int argc, char **argv) {
  const char *rounds = getenv("ANYDEV_TEST_ROUNDS");
  if (rounds) round_count = strtoul(rounds, NULL, 10);
  if (argc < 2 || argc > 3 || round_count == 0) {
    fprintf(stderr, "usage: [ANYDEV_TEST_ROUNDS=N] test_builtins SELECTOR [TARGET]\n");
    return EXIT_FAILURE;
  }
  if (anydev_device_find(argv[1], &device) != ANYDEV_OK) {
    fprintf(stderr, "no device to test: %s\n", anydev_last_error());
    return EXIT_FAILURE;
  }
  chosen_target = argv[2];
  Suite *suite = suite_create("builtins");
  add_cases(suite, maths_cases, "maths");
  add_cases(suite, exact_cases, "exact");
  add_cases(suite, memory_cases, "memory");
  return runner_run(suite);
}
