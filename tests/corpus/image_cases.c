// Image and signal filters: constant data, narrow vectors and conversions.
#include <math.h>
#include <stdlib.h>

#include "corpus.h"

static void check_convolution(struct fixture *fixture) {
  enum { WIDTH = 13, HEIGHT = 11, TAPS = 5 };
  static const int binomial[TAPS] = {1, 4, 6, 4, 1};
  float *in = random_floats(fixture, WIDTH * HEIGHT, 0, 1);
  float *gains = random_floats(fixture, HEIGHT, 1, 2);
  float *out = new_zeros(fixture, WIDTH * HEIGHT * sizeof *out);
  RUN(fixture, load_kernel(fixture, "convolution", "-cl-finite-math-only"),
      anydev_range_2d(WIDTH, HEIGHT), PTR(in), PTR(out), PTR(gains), INT(WIDTH), INT(HEIGHT));
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    double sum = 0;
    for (int tap = 0; tap < TAPS * TAPS; tap++) {
      int x = i % WIDTH + tap % TAPS - TAPS / 2;
      int y = i / WIDTH + tap / TAPS - TAPS / 2;
      if (x < 0 || x >= WIDTH || y < 0 || y >= HEIGHT) continue;
      int weight = binomial[tap % TAPS] * binomial[tap / TAPS];
      sum += (double)in[y * WIDTH + x] * weight;
    }
    int row = i / WIDTH;
    EXPECT_NEAR(out, i, sum / 256 * gains[row], 1e-5);
  }
}

static void check_sepia(struct fixture *fixture) {
  enum { PIXELS = 300 };
  static const int sixty_fourths[4][4] = {{25, 49, 12}, {22, 44, 11}, {17, 34, 8}, {0, 0, 0, 64}};
  uint8_t *in = random_bytes(fixture, 4 * PIXELS);
  uint8_t *out = new_zeros(fixture, 4 * PIXELS);
  RUN(fixture, load_kernel(fixture, "sepia", ""), anydev_range_1d(PIXELS), PTR(in), PTR(out));
  for (int i = 0; i < 4 * PIXELS; i++) {
    int sum = 0;
    for (int channel = 0; channel < 4; channel++) {
      sum += in[i - i % 4 + channel] * sixty_fourths[i % 4][channel];
    }
    EXPECT_AT(out, i, fmin(rint(sum / 64.0), 255));
  }
}

static void check_sobel(struct fixture *fixture) {
  enum { WIDTH = 24, HEIGHT = 9, PITCH = WIDTH + 3 };
  uint8_t *in = random_bytes(fixture, PITCH * (HEIGHT + 2));
  uint8_t *out = new_zeros(fixture, WIDTH * HEIGHT);
  RUN(fixture, load_kernel(fixture, "sobel", ""), anydev_range_2d(WIDTH / 8, HEIGHT), PTR(in),
      PTR(out), INT(PITCH));
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    const uint8_t *corner = in + i / WIDTH * PITCH + i % WIDTH;
    int across = 0;
    int down = 0;
    for (int tap = 0; tap < 3; tap++) {
      across += (1 + tap % 2) * (corner[tap * PITCH + 2] - corner[tap * PITCH]);
      down += (1 + tap % 2) * (corner[2 * PITCH + tap] - corner[tap]);
    }
    EXPECT_AT(out, i, clamped((abs(across) + abs(down)) / 2, 0, 255));
  }
}

static void check_sharpen(struct fixture *fixture) {
  enum { PIXELS = 16 * 20 };
  const uint8_t floor_level = 40;
  uint8_t *frames = random_bytes(fixture, 3 * PIXELS);
  uint8_t *out = new_zeros(fixture, PIXELS);
  RUN(fixture, load_kernel(fixture, "sharpen", ""), anydev_range_1d(PIXELS / 16), PTR(frames),
      PTR(out), ANYDEV_VALUE(floor_level));
  for (int i = 0; i < PIXELS; i++) {
    int first = frames[i];
    int last = frames[2 * PIXELS + i];
    int high = larger(first, last);
    int median = clamped(frames[PIXELS + i], first + last - high, high);
    int sharp = clamped(2 * median - (first + last + 1) / 2, 0, 255);
    EXPECT_AT(out, i, sharp < floor_level ? 255 - sharp : sharp);
  }
}

static void check_quantize(struct fixture *fixture) {
  enum { COUNT = 200, RESULTS = 8 };
  float *in = new_zeros(fixture, COUNT * sizeof *in);
  int *out = new_zeros(fixture, COUNT * RESULTS * sizeof *out);
  for (int i = 0; i < COUNT; i++) {
    in[i] = (float)i * 2.25F - 220;
  }
  RUN(fixture, load_kernel(fixture, "quantize", ""), anydev_range_1d(COUNT), PTR(in), PTR(out));
  for (int i = 0; i < COUNT; i++) {
    double x = in[i];
    const double expected[RESULTS] = {rint(x),
                                      trunc(x),
                                      ceil(x),
                                      floor(x),
                                      clamped((int)floor(x), INT8_MIN, INT8_MAX),
                                      clamped((int)floor(-x), INT8_MIN, INT8_MAX),
                                      fmin(fmax(x * 0x1p24, INT32_MIN), INT32_MAX),
                                      clamped((int)x * 400, 0, UINT16_MAX)};
    for (int j = 0; j < RESULTS; j++) {
      EXPECT_AT(out, i * RESULTS + j, expected[j]);
    }
  }
}

const struct behaviour image_cases[] = {CASE(convolution), CASE(sepia),    CASE(sobel),
                                        CASE(sharpen),     CASE(quantize), {NULL, NULL}};
