#include "corpus.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SOURCE_BYTES = 16 << 10 };

const char *kernel_folder;
static uint64_t random_state;

// ---- Kernels

anydev_program *load_program(const struct fixture *fixture, const char *name, const char *options) {
  char *source = new_plain_memory(MAX_SOURCE_BYTES);
  char text[2 * PATH_MAX];
  snprintf(text, sizeof text, "%s/%s.cl", kernel_folder, name);
  FILE *file = fopen(text, "r");
  if (!file) end_case(FAILED, "cannot open %s", text);
  size_t size = fread(source, 1, MAX_SOURCE_BYTES, file);
  fclose(file);
  EXPECT(size > 0 && size < MAX_SOURCE_BYTES);
  snprintf(text, sizeof text, "-I %s %s", kernel_folder, options);
  return new_program(fixture->device, ANYDEV_FORMAT_OPENCL_C, source, size, text);
}

anydev_kernel *kernel_of(anydev_program *program, const char *name) {
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(program, name, &kernel));
  return kernel;
}

anydev_kernel *load_kernel(const struct fixture *fixture, const char *name, const char *options) {
  return kernel_of(load_program(fixture, name, options), name);
}

void require_fp64(const struct fixture *fixture) {
  if (!fixture->info->has_fp64) end_case(SKIPPED, "the device has no double precision");
}

void run_kernel(const struct fixture *fixture, anydev_kernel *kernel, anydev_range range,
                const anydev_arg *args, size_t arg_count) {
  size_t items = 1;
  for (unsigned i = 0; i < range.dims; i++) {
    items *= range.local[i];
  }
  if (items > fixture->info->max_group_size) {
    end_case(SKIPPED, "the device has no groups of %zu work-items", items);
  }
  EXPECT_OK(anydev_launch(fixture->queue, kernel, &range, args, arg_count));
  EXPECT_OK(anydev_queue_sync(fixture->queue));
}

// ---- Data

void restart_random_numbers(void) {
  random_state = 1;
}

uint32_t random_word(void) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(random_state >> 32);
}

void *new_zeros(const struct fixture *fixture, size_t size) {
  return memset(new_memory(fixture->device, ANYDEV_MEMORY_SHARED, size), 0, size);
}

void *new_copy(const struct fixture *fixture, const void *data, size_t size) {
  return memcpy(new_zeros(fixture, size), data, size);
}

void *random_bytes(const struct fixture *fixture, size_t size) {
  uint8_t *bytes = new_zeros(fixture, size);
  for (size_t i = 0; i < size; i++) {
    bytes[i] = (uint8_t)random_word();
  }
  return bytes;
}

uint32_t *random_words(const struct fixture *fixture, size_t count, uint32_t limit) {
  uint32_t *words = new_zeros(fixture, count * sizeof *words);
  for (size_t i = 0; i < count; i++) {
    words[i] = random_word() % limit;
  }
  return words;
}

float *random_floats(const struct fixture *fixture, size_t count, float low, float high) {
  float *floats = new_zeros(fixture, count * sizeof *floats);
  for (size_t i = 0; i < count; i++) {
    floats[i] = low + (high - low) * (float)(random_word() >> 8) * 0x1p-24F;
  }
  return floats;
}

// ---- Results

void expect_near(double actual, double expected, double tolerance, const char *what, size_t index) {
  if (fabs(actual - expected) <= tolerance * fmax(1, fabs(expected))) return;
  end_case(FAILED, "%s[%zu] is %.17g, not %.17g", what, index, actual, expected);
}

void expect_exact(int64_t actual, int64_t expected, const char *what, size_t index) {
  if (actual == expected) return;
  end_case(FAILED, "%s[%zu] is %" PRId64 ", not %" PRId64, what, index, actual, expected);
}
