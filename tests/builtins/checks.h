// Comparing expressions on a device with references on the host.
#pragma once

#include <float.h>

#include "conformance/suite.h"
#include "inputs.h"

// What a reference is asked.
struct question {
  struct inputs inputs;
  const struct type *type, *result;
  int width, variant;
  number magnitude; // it may set this, to have the error measured in the ulps of a larger number
};

// A reference's answer where OpenCL allows any.
#define ANYTHING LDBL_MAX

struct check {
  // Of a, b, c and n, which have N elements of the type E. It may use BITS_OF, and for outputs t,
  // which is like a, and k, which is like n.
  const char *expression;
  const struct type *result;
  number (*reference)(struct question *question);
  double ulps; // 0 if it must be the very number
  int variant; // for the reference
};

// Defines a reference by an expression of a, b, c, n, `type` and `question`.
#define REFERENCE(name, ...)                                                       \
  static number expect_##name(struct question *question) {                         \
    __attribute__((unused)) const struct type *type = question->type;              \
    __attribute__((unused)) number a = question->inputs.a, b = question->inputs.b, \
                                   c = question->inputs.c, n = question->inputs.n; \
    return (number)(__VA_ARGS__);                                                  \
  }

// Programs are compiled for this target, or else for the device's best.
extern const char *chosen_target;

// How many times to run each check, with new inputs. After several, the worst errors are printed.
extern unsigned long round_count;

anydev_kernel *build_for_target(const struct fixture *fixture, const char *source,
                                const char *options);

// Runs them all as one kernel, on `count` inputs a round, and ends the case if any is wrong.
void run_checks_with(const char *options, const struct fixture *fixture, const struct type *type,
                     int width, size_t count, const struct check *checks, size_t check_count);
#define run_checks(...) run_checks_with("-cl-std=CL3.0", __VA_ARGS__)

extern const struct behaviour maths_cases[], exact_cases[], memory_cases[];
