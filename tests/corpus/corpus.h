// What the corpus's cases share. Each runs kernels/NAME.cl and compares it with plain C.
#pragma once

#include "conformance/suite.h"

#define CASE(name) \
  { #name, check_##name }

// Each ends with a NULL name.
extern const struct behaviour primitive_cases[], matrix_cases[], science_cases[], image_cases[],
    bit_cases[];

extern const char *kernel_folder;

// ---- Kernels

anydev_program *load_program(const struct fixture *fixture, const char *name, const char *options);
anydev_kernel *kernel_of(anydev_program *program, const char *name);

// The kernel that is named like its file.
anydev_kernel *load_kernel(const struct fixture *fixture, const char *name, const char *options);

void require_fp64(const struct fixture *fixture);

// Launches and waits. Skips the case if the device has no groups of that size.
void run_kernel(const struct fixture *fixture, anydev_kernel *kernel, anydev_range range,
                const anydev_arg *args, size_t arg_count);

#define RUN(fixture, kernel, range, ...) run_kernel(fixture, kernel, range, ARGS(__VA_ARGS__))
#define GROUPS(global, local) ((anydev_range){1, {global}, {local}})
#define GROUPS_2D(x, y, local_x, local_y) ((anydev_range){2, {x, y}, {local_x, local_y}})
#define PTR(pointer) ANYDEV_PTR(pointer)
#define INT(value) UINT(value)
#define FLOAT(value) anydev_arg_make(ANYDEV_ARG_VALUE, sizeof(float), &(float){value})

// ---- Data, in shared memory that lasts until the end of the case

// So that a case sees the same data when it runs alone.
void restart_random_numbers(void);
uint32_t random_word(void);

void *new_zeros(const struct fixture *fixture, size_t size);
void *new_copy(const struct fixture *fixture, const void *data, size_t size);
void *random_bytes(const struct fixture *fixture, size_t size);
uint32_t *random_words(const struct fixture *fixture, size_t count, uint32_t limit);
float *random_floats(const struct fixture *fixture, size_t count, float low, float high);

// ---- Results

// The tolerance is relative above 1 and absolute below.
void expect_near(double actual, double expected, double tolerance, const char *what, size_t index);
void expect_exact(int64_t actual, int64_t expected, const char *what, size_t index);

#define EXPECT_NEAR(array, index, expected, tolerance) \
  expect_near((array)[index], expected, tolerance, #array, (size_t)(index))
#define EXPECT_AT(array, index, expected) \
  expect_exact((int64_t)(array)[index], (int64_t)(expected), #array, (size_t)(index))

static inline int clamped(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

static inline int larger(int a, int b) {
  return a > b ? a : b;
}
