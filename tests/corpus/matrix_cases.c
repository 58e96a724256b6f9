// Linear algebra, transforms and the layers of a neural network.
#include <math.h>

#include "corpus.h"

static void check_axpy(struct fixture *fixture) {
  enum { VECTORS = 37, COUNT = 8 * VECTORS };
  float *x = random_floats(fixture, COUNT, -1, 1);
  float *before = random_floats(fixture, COUNT, -1, 1);
  float *y = new_copy(fixture, before, COUNT * sizeof *y);
  RUN(fixture, load_kernel(fixture, "axpy", "-DWIDTH=8 -cl-denorms-are-zero"),
      anydev_range_1d(VECTORS), FLOAT(2.5F), PTR(x), PTR(y));
  for (int i = 0; i < COUNT; i++) {
    EXPECT_NEAR(y, i, before[i] + 2.5 * x[i], 1e-6);
  }
}

static double dot(const float *a, const float *b, int b_stride, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    sum += (double)a[i] * b[i * b_stride];
  }
  return sum;
}

static void check_gemm(struct fixture *fixture) {
  enum { M = 32, N = 16, K = 48, TILE = 16, WORK = 4 };
  float *a = random_floats(fixture, M * K, -1, 1);
  float *b = random_floats(fixture, K * N, -1, 1);
  float *before = random_floats(fixture, M * N, -1, 1);
  float *c = new_copy(fixture, before, M * N * sizeof *c);
  RUN(fixture, load_kernel(fixture, "gemm", "-DTILE=16 -DWORK=4 -cl-mad-enable"),
      GROUPS_2D(N, M / WORK, TILE, TILE / WORK), INT(N), INT(K), FLOAT(1.5F), FLOAT(-2), PTR(a),
      PTR(b), PTR(c));
  for (int i = 0; i < M * N; i++) {
    EXPECT_NEAR(c, i, 1.5 * dot(a + i / N * K, b + i % N, N, K) - 2 * before[i], 1e-4);
  }
}

static void check_transpose(struct fixture *fixture) {
  enum { WIDTH = 21, HEIGHT = 13, BLOCK = 8 };
  float *in = random_floats(fixture, WIDTH * HEIGHT, -1, 1);
  float *out = new_zeros(fixture, WIDTH * HEIGHT * sizeof *out);
  RUN(fixture, load_kernel(fixture, "transpose", ""), GROUPS_2D(24, 16, BLOCK, BLOCK), PTR(out),
      PTR(in), INT(WIDTH), INT(HEIGHT), ANYDEV_LOCAL(sizeof(float[BLOCK][BLOCK + 1])));
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    EXPECT_NEAR(out, i, in[i % HEIGHT * WIDTH + i / HEIGHT], 0);
  }
}

static void check_spmv(struct fixture *fixture) {
  enum { ROWS = 48, LANES = 4, LONGEST_ROW = 11 };
  float *values = random_floats(fixture, ROWS * LONGEST_ROW, -1, 1);
  uint32_t *columns = random_words(fixture, ROWS * LONGEST_ROW, ROWS);
  uint32_t *starts = new_zeros(fixture, (ROWS + 1) * sizeof *starts);
  for (int row = 0; row < ROWS; row++) {
    starts[row + 1] = starts[row] + random_word() % (LONGEST_ROW + 1);
  }
  float *x = random_floats(fixture, ROWS, -1, 1);
  float *y = random_floats(fixture, ROWS, 8, 9);
  RUN(fixture, load_kernel(fixture, "spmv", ""), GROUPS(ROWS * LANES, 64), PTR(values),
      PTR(columns), PTR(starts), PTR(x), PTR(y));
  for (int row = 0; row < ROWS; row++) {
    double sum = 0;
    for (uint32_t i = starts[row]; i < starts[row + 1]; i++) {
      sum += values[i] * x[columns[i]];
    }
    EXPECT_NEAR(y, row, sum, 1e-5);
  }
}

static void check_gemv(struct fixture *fixture) {
  enum { ROWS = 19, WIDTH = 48 };
  float *matrix = random_floats(fixture, ROWS * WIDTH, -1, 1);
  float *x = random_floats(fixture, WIDTH, -1, 1);
  float *y = new_zeros(fixture, ROWS * sizeof *y);
  RUN(fixture, load_kernel(fixture, "gemv", ""), anydev_range_1d(ROWS), PTR(matrix), PTR(x), PTR(y),
      UINT(WIDTH));
  for (int row = 0; row < ROWS; row++) {
    EXPECT_NEAR(y, row, dot(matrix + row * WIDTH, x, 1, WIDTH), 1e-5);
  }
}

// The factor with a positive diagonal is unique, so the product of a known one must give it back.
static void check_cholesky(struct fixture *fixture) {
  enum { N = 16 };
  require_fp64(fixture);
  float *factor = random_floats(fixture, N * N, -1, 1);
  double *a = new_zeros(fixture, N * N * sizeof *a);
  for (int row = 0; row < N; row++) {
    factor[row * N + row] += 4;
    for (int column = 0; column <= row; column++) {
      a[row * N + column] = dot(factor + row * N, factor + column * N, 1, column + 1);
    }
  }
  RUN(fixture, load_kernel(fixture, "cholesky", ""), GROUPS(N, N), PTR(a), INT(N));
  for (int i = 0; i < N * N; i++) {
    EXPECT_NEAR(a, i, i % N <= i / N ? factor[i] : 0, 1e-12);
  }
}

// The inputs would overflow if the largest were not subtracted first.
static void check_softmax(struct fixture *fixture) {
  enum { ROWS = 3, WIDTH = 100, GROUP = 32 };
  float *in = random_floats(fixture, ROWS * WIDTH, 95, 105);
  float *rows = new_copy(fixture, in, ROWS * WIDTH * sizeof *in);
  RUN(fixture, load_kernel(fixture, "softmax", ""), GROUPS(ROWS * GROUP, GROUP), PTR(rows),
      INT(WIDTH), ANYDEV_LOCAL(GROUP * sizeof *in));
  double sums[ROWS] = {0};
  for (int i = 0; i < ROWS * WIDTH; i++) {
    sums[i / WIDTH] += exp((double)in[i]);
  }
  for (int i = 0; i < ROWS * WIDTH; i++) {
    EXPECT_NEAR(rows, i, exp((double)in[i]) / sums[i / WIDTH], 1e-6);
  }
}

static void check_activation(struct fixture *fixture) {
  enum { COUNT = 64, FUNCTIONS = 4 };
  uint16_t *halves = random_bytes(fixture, COUNT * sizeof *halves);
  float *out = new_zeros(fixture, FUNCTIONS * COUNT * sizeof *out);
  for (int i = 0; i < COUNT; i++) {
    halves[i] = (uint16_t)((halves[i] & 0x83ff) | (12 + i % 6) << 10);
  }
  RUN(fixture, load_kernel(fixture, "activation", ""), anydev_range_2d(COUNT / 4, FUNCTIONS),
      PTR(halves), PTR(out));
  for (int i = 0; i < COUNT; i++) {
    double x = ldexp(1024 + (halves[i] & 1023), i % 6 - 13) * (halves[i] >> 15 ? -1 : 1);
    EXPECT_NEAR(out, i, x > 0 ? x : x / 8, 0);
    EXPECT_NEAR(out, COUNT + i, x * erfc(-x / sqrt(2)) / 2, 1e-5);
    EXPECT_NEAR(out, 2 * COUNT + i, log(1 + exp(x)), 1e-5);
    EXPECT_NEAR(out, 3 * COUNT + i, 1 / (1 + exp(-x)), 1e-5);
  }
}

static void check_fft(struct fixture *fixture) {
  enum { POINTS = 64, COUNT = 2 * POINTS };
  float *in = random_floats(fixture, 2 * COUNT, -1, 1);
  float *signal = new_copy(fixture, in, 2 * COUNT * sizeof *in);
  RUN(fixture, load_kernel(fixture, "fft", ""), GROUPS(COUNT / 2, POINTS / 2), PTR(signal));
  for (int k = 0; k < COUNT; k++) {
    const float *point = in + 2 * (k - k % POINTS);
    double re = 0;
    double im = 0;
    for (int i = 0; i < POINTS; i++, point += 2) {
      double angle = -2 * M_PI * i * k / POINTS;
      re += point[0] * cos(angle) - point[1] * sin(angle);
      im += point[0] * sin(angle) + point[1] * cos(angle);
    }
    EXPECT_NEAR(signal, 2 * k, re, 1e-4);
    EXPECT_NEAR(signal, 2 * k + 1, im, 1e-4);
  }
}

const struct behaviour matrix_cases[] = {
    CASE(axpy),     CASE(gemm),    CASE(transpose),  CASE(spmv), CASE(gemv),
    CASE(cholesky), CASE(softmax), CASE(activation), CASE(fft),  {NULL, NULL}};
