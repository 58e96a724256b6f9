// Kernels whose work-groups use local memory and barriers.
#include <stdlib.h>

#include "cli/bench/give_up.h"
#include "cli/bench/inputs.h"
#include "cli/bench/job.h"
#include "cli/bench/tested_device.h"

enum { GROUP = 256, TILE = 16 };

static bool runs_groups_of(size_t size) {
  return needs_kernels() &&
         needs(tested.info->max_group_size >= size, "its work-groups are too small");
}

// ---- Reduction

static const struct source reduce = {
    "reduce",
    .cuda_c =
        "extern \"C\" __global__ void reduce(float *sums, const float *in, unsigned n) {\n"
        "  __shared__ float part[256];\n"
        "  unsigned me = threadIdx.x;\n"
        "  size_t i = (size_t)blockIdx.x * blockDim.x + me;\n"
        "  part[me] = i < n ? in[i] : 0;\n"
        "  __syncthreads();\n"
        "  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {\n"
        "    if (me < step) part[me] += part[me + step];\n"
        "    __syncthreads();\n"
        "  }\n"
        "  if (me == 0) sums[blockIdx.x] = part[0];\n"
        "}\n",
};

static float sum_at(size_t group) {
  float sum = 0;
  for (size_t i = 0; i < GROUP; i++) {
    sum += input_at(0, group * GROUP + i);
  }
  return sum;
}

static void measure_reduction(void) {
  if (!runs_groups_of(GROUP)) return;
  uint32_t count = tested.is_quick ? 4 * GROUP : 16 << 20;
  race_recipe((struct recipe){.output_count = count / GROUP,
                              .input_count = count,
                              .inputs = 1,
                              .source = &reduce,
                              .range = {1, {count}, {GROUP}},
                              .value = count,
                              .amount = count,
                              .unit = "values",
                              .step = job_launch,
                              .expected = sum_at});
}

// ---- Matrix product

static const struct source gemm = {
    "gemm",
    .cuda_c =
        "extern \"C\" __global__ void gemm(float *c, const float *a, const float *b, unsigned n) "
        "{\n"
        "  __shared__ float a_tile[16][16], b_tile[16][16];\n"
        "  unsigned x = threadIdx.x, y = threadIdx.y;\n"
        "  unsigned column = blockIdx.x * blockDim.x + x, row = blockIdx.y * blockDim.y + y;\n"
        "  float sum = 0;\n"
        "  for (unsigned start = 0; start < n; start += 16) {\n"
        "    a_tile[y][x] = a[row * n + start + x];\n"
        "    b_tile[y][x] = b[(start + y) * n + column];\n"
        "    __syncthreads();\n"
        "    for (unsigned k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];\n"
        "    __syncthreads();\n"
        "  }\n"
        "  c[row * n + column] = sum;\n"
        "}\n",
};

// Freivalds' check, which takes n^2 steps: C times a vector w must equal A times (B times w). All
// of it is exact. It gives the start of the first wrong row.
static size_t find_wrong_product(const struct recipe *recipe, const float *product) {
  size_t n = recipe->value;
  double *b_times_w = must_malloc(n * sizeof(double));
  for (size_t row = 0; row < n; row++) {
    b_times_w[row] = 0;
    for (size_t i = 0; i < n; i++) {
      b_times_w[row] += input_at(1, row * n + i) * (double)(i + 1);
    }
  }
  size_t row = 0;
  for (; row < n; row++) {
    double difference = 0;
    for (size_t i = 0; i < n; i++) {
      difference +=
          product[row * n + i] * (double)(i + 1) - input_at(0, row * n + i) * b_times_w[i];
    }
    if (difference != 0) break;
  }
  free(b_times_w);
  return row * n;
}

static void measure_gemm(void) {
  if (!runs_groups_of(TILE * TILE)) return;
  uint32_t n = tested.info->type == ANYDEV_DEVICE_GPU ? 2048 : 512;
  if (tested.is_quick) n = 2 * TILE;
  race_recipe((struct recipe){.output_count = n * n,
                              .input_count = n * n,
                              .inputs = 2,
                              .source = &gemm,
                              .range = {2, {n, n}, {TILE, TILE}},
                              .value = n,
                              .amount = 2.0 * n * n * n,
                              .unit = "flop",
                              .step = job_launch,
                              .find_wrong = find_wrong_product});
}

const struct work barrier_works[] = {
    {"barrier-reduce", "tree reduction in groups of 256", measure_reduction},
    {"barrier-gemm", "matrix product in 16x16 tiles", measure_gemm},
    {0},
};
