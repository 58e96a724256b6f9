// Holds a device's image functions to a model of OpenCL's specification: test_sampling SELECTOR
//
// Running it on drivers too vouches for the model.
#include "sampling.h"
#include "support/runner.h"

static anydev_device *device;

#define FOR_TYPES(F) F(1D) F(2D) F(3D) F(1D_ARRAY) F(2D_ARRAY) F(1D_BUFFER)
#define DEFINE(TYPE)                                                         \
  static void reads_of_##TYPE##_follow_the_model(struct fixture *fixture) {  \
    check_reads(fixture, ANYDEV_IMAGE_##TYPE);                               \
  }                                                                          \
  static void writes_of_##TYPE##_follow_the_model(struct fixture *fixture) { \
    check_writes(fixture, ANYDEV_IMAGE_##TYPE);                              \
  }
#define LIST(TYPE) \
  BEHAVIOUR(reads_of_##TYPE##_follow_the_model), BEHAVIOUR(writes_of_##TYPE##_follow_the_model),

FOR_TYPES(DEFINE)
static const struct behaviour format_cases[] = {FOR_TYPES(LIST)};

static const struct behaviour *case_at(int index) {
  int count = COUNT_OF(format_cases);
  return index < count ? &format_cases[index] : &use_cases[index - count];
}

START_TEST(behaves) {
  restart_random_numbers();
  runner_check(case_at(_i), device);
}
END_TEST

int main(int argc, char **argv) {
  device = runner_device(argc, argv);
  kernel_folder = KERNEL_FOLDER;
  Suite *suite = suite_create("sampling");
  for (int i = 0; case_at(i)->name; i++) {
    runner_add(suite, case_at(i)->name, behaves, i);
  }
  return runner_run(suite);
}
