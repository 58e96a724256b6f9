// Runs the kernel corpus on one device: test_corpus SELECTOR [KERNEL_FOLDER]
#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "corpus.h"
#include "support/runner.h"

static const struct behaviour *const groups[] = {primitive_cases, matrix_cases, science_cases,
                                                 image_cases, bit_cases};
static anydev_device *device;

// NULL after the last.
static const struct behaviour *case_at(int index) {
  for (size_t i = 0; i < COUNT_OF(groups); i++) {
    for (const struct behaviour *entry = groups[i]; entry->name; entry++) {
      if (index-- == 0) return entry;
    }
  }
  return NULL;
}

// Faults of the simulators, in cases that the real drivers pass. Those cases run all the same.
static const char *known_fault(const char *name, const char *failure) {
  static const struct {
    const char *device, *name, *symptom, *cause;
  } faults[] = {
      {"Oclgrind Simulator", "quantize", "out[10] is -218", "Oclgrind ignores _rtp in conversions"},
      {"Test driver on PoCL", "hash_table", "could not build", "PoCL has no mem_fence for SPIR"},
      {"Test driver on PoCL", "tabulate", "could not build", "PoCL has no half_sqrt for SPIR"},
  };
  for (size_t i = 0; i < COUNT_OF(faults); i++) {
    if (strcmp(faults[i].device, anydev_device_get_info(device)->name) != 0) continue;
    if (!strcmp(faults[i].name, name) && strstr(failure, faults[i].symptom)) return faults[i].cause;
  }
  return NULL;
}

START_TEST(agrees_with_plain_c) {
  const char *reason;
  restart_random_numbers();
  enum verdict verdict = behaviour_run(case_at(_i), device, &reason);
  const char *excuse = verdict == SKIPPED ? reason : known_fault(case_at(_i)->name, reason);
  if (excuse) printf("skipped %s: %s\n", case_at(_i)->name, excuse);
  ck_assert_msg(verdict == PASSED || excuse, "%s", reason);
}
END_TEST

int main(int argc, char **argv) {
  if (argc < 2 || argc > 3) {
    fprintf(stderr, "usage: test_corpus SELECTOR [KERNEL_FOLDER]\n");
    return EXIT_FAILURE;
  }
  if (anydev_device_find(argv[1], &device) != ANYDEV_OK) {
    fprintf(stderr, "no device to test: %s\n", anydev_last_error());
    return EXIT_FAILURE;
  }
  kernel_folder = argc > 2 ? argv[2] : KERNEL_FOLDER;
  const anydev_device_info *info = anydev_device_get_info(device);
  printf("%s: %s, %s\n", info->id, info->name, info->driver);
  if (!(info->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C))) {
    fprintf(stderr, "the device does not take OpenCL C\n");
    return EXIT_FAILURE;
  }
  Suite *suite = suite_create("corpus");
  for (int i = 0; case_at(i); i++) {
    runner_add(suite, case_at(i)->name, agrees_with_plain_c, i);
  }
  return runner_run(suite);
}
