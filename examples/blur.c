// Blurs a PGM image on all of the machine's distinct devices at once, a band of rows on each.
//
//   blur INPUT.pgm OUTPUT.pgm [RADIUS]
//
// Each pixel becomes the rounded mean of the square around it, with the edges repeated. The sums
// are integers, so the result does not depend on which devices there are.
#include <anydev/anydev.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pgm.h"

enum { MAX_BANDS = 256, DEFAULT_RADIUS = 3, MAX_RADIUS = 100 };

static const char source[] =
    "kernel void sum_across(global const ushort *in, global uint *sums, int radius) {\n"
    "  int x = get_global_id(0), width = get_global_size(0);\n"
    "  size_t row = get_global_id(1) * width;\n"
    "  uint sum = 0;\n"
    "  for (int i = x - radius; i <= x + radius; i++) sum += in[row + clamp(i, 0, width - 1)];\n"
    "  sums[row + x] = sum;\n"
    "}\n"
    "kernel void mean_down(global const uint *sums, global ushort *out, int radius) {\n"
    "  size_t width = get_global_size(0), at = get_global_id(1) * width + get_global_id(0);\n"
    "  uint side = 2 * radius + 1, sum = 0;\n"
    "  for (uint i = 0; i < side; i++) sum += sums[at + i * width];\n"
    "  out[at] = (sum + side * side / 2) / (side * side);\n"
    "}\n";

struct band {
  anydev_device *device;
  int top, rows;
  anydev_program *program;
  void *input; // has `radius` more rows above and below
  void *sums;
  void *output;
};

static anydev_status run_pass(const struct band *band, const char *name, anydev_range range,
                              const void *from, void *to, int radius) {
  anydev_kernel *kernel;
  anydev_status status = anydev_kernel_get(band->program, name, &kernel);
  if (status != ANYDEV_OK) return status;
  anydev_arg args[] = {ANYDEV_PTR(from), ANYDEV_PTR(to), ANYDEV_VALUE(radius)};
  return anydev_launch(anydev_default_queue(band->device), kernel, &range, args, 3);
}

// Only submits the work, so that the devices run side by side.
static bool start_band(struct band *band, const struct image *image, int radius) {
  size_t width = (size_t)image->width;
  size_t rows = (size_t)band->rows;
  size_t padded_rows = rows + 2 * (size_t)radius;
  size_t row_bytes = width * sizeof *image->pixels;
  anydev_device *device = band->device;
  if (anydev_alloc(device, ANYDEV_MEMORY_SHARED, padded_rows * row_bytes, &band->input) ||
      anydev_alloc(device, ANYDEV_MEMORY_DEVICE, padded_rows * width * 4, &band->sums) ||
      anydev_alloc(device, ANYDEV_MEMORY_DEVICE, rows * row_bytes, &band->output)) {
    return false;
  }
  for (size_t i = 0; i < padded_rows; i++) {
    int row = band->top - radius + (int)i;
    if (row >= image->height) row = image->height - 1;
    if (row < 0) row = 0;
    memcpy((char *)band->input + i * row_bytes, image->pixels + (size_t)row * width, row_bytes);
  }
  return !run_pass(band, "sum_across", anydev_range_2d(width, padded_rows), band->input, band->sums,
                   radius) &&
         !run_pass(band, "mean_down", anydev_range_2d(width, rows), band->sums, band->output,
                   radius);
}

static bool finish_band(const struct band *band, struct image *image) {
  size_t width = (size_t)image->width;
  printf("%s: rows %d to %d\n", anydev_device_get_info(band->device)->id, band->top,
         band->top + band->rows - 1);
  return !anydev_copy(anydev_default_queue(band->device), image->pixels + (size_t)band->top * width,
                      band->output, (size_t)band->rows * width * sizeof *image->pixels);
}

// Gives an equal band to each device that can build the kernels, and returns their number.
static int plan_bands(struct band *bands, int height) {
  anydev_device *devices[MAX_BANDS];
  int device_count = 0;
  if (anydev_default_device()) {
    anydev_device_select("*", ANYDEV_SELECT_DISTINCT, devices, MAX_BANDS, &device_count);
  }
  int count = 0;
  for (int i = 0; i < device_count && i < MAX_BANDS && count < height; i++) {
    struct band *band = &bands[count];
    band->device = devices[i];
    if (anydev_program_create(devices[i], ANYDEV_FORMAT_OPENCL_C, source, 0, NULL,
                              &band->program)) {
      fprintf(stderr, "blur: leaving out %s\n", anydev_last_error());
    } else {
      count++;
    }
  }
  for (int i = 0; i < count; i++) {
    bands[i].top = height * i / count;
    bands[i].rows = height * (i + 1) / count - bands[i].top;
  }
  return count;
}

static bool blur(struct image *image, int radius) {
  struct band bands[MAX_BANDS] = {{0}};
  int count = plan_bands(bands, image->height);
  bool is_going_well = count > 0;
  for (int i = 0; is_going_well && i < count; i++) {
    is_going_well = start_band(&bands[i], image, radius);
  }
  for (int i = 0; i < count; i++) {
    is_going_well = is_going_well && finish_band(&bands[i], image);
    anydev_free(bands[i].input);
    anydev_free(bands[i].sums);
    anydev_free(bands[i].output);
    anydev_program_destroy(bands[i].program);
  }
  if (!is_going_well) fprintf(stderr, "blur: %s\n", anydev_last_error());
  return is_going_well;
}

static bool succeeded(const char *path, const char *problem) {
  if (problem) fprintf(stderr, "blur: %s: %s\n", path, problem);
  return !problem;
}

int main(int argc, char **argv) {
  char *end = "";
  long radius = argc == 4 ? strtol(argv[3], &end, 10) : DEFAULT_RADIUS;
  if (argc < 3 || argc > 4 || *end || radius < 1 || radius > MAX_RADIUS) {
    fprintf(stderr, "usage: blur INPUT.pgm OUTPUT.pgm [RADIUS from 1 to %d]\n", MAX_RADIUS);
    return 2;
  }
  struct image image = {0};
  bool is_done = succeeded(argv[1], pgm_read(argv[1], &image)) && blur(&image, (int)radius) &&
                 succeeded(argv[2], pgm_write(argv[2], &image));
  free(image.pixels);
  return is_done ? 0 : 1;
}
