// Simulation, finance and geometry: grids, structs and the maths built-ins.
#include <math.h>

#include "corpus.h"

static void check_stencil(struct fixture *fixture) {
  enum { WIDTH = 24, HEIGHT = 16 };
  float *in = random_floats(fixture, WIDTH * HEIGHT, 0, 1);
  float *out = new_zeros(fixture, WIDTH * HEIGHT * sizeof *out);
  RUN(fixture, load_kernel(fixture, "stencil", "-cl-opt-disable"), GROUPS_2D(WIDTH, HEIGHT, 8, 8),
      PTR(in), PTR(out), FLOAT(0.5F), FLOAT(0.125F));
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    double around = 0;
    for (int step = -1; step <= 1; step += 2) {
      around += in[i / WIDTH * WIDTH + clamped(i % WIDTH + step, 0, WIDTH - 1)];
      around += in[clamped(i / WIDTH + step, 0, HEIGHT - 1) * WIDTH + i % WIDTH];
    }
    EXPECT_NEAR(out, i, in[i] / 2 + around / 8, 1e-6);
  }
}

static void check_heat3d(struct fixture *fixture) {
  enum { X = 7, Y = 5, Z = 6, CELLS = X * Y * Z };
  static const int sizes[3] = {X, Y, Z};
  static const int strides[3] = {1, X, X * Y};
  const anydev_range ranges[] = {anydev_range_3d(X, Y, Z), {3, {X, Y, Z}, {1, Y, Z / 2}}};
  anydev_kernel *kernel = load_kernel(fixture, "heat3d", "-cl-single-precision-constant");
  for (size_t range = 0; range < COUNT_OF(ranges); range++) {
    float *in = random_floats(fixture, CELLS, 0, 1);
    float *out = new_zeros(fixture, CELLS * sizeof *out);
    RUN(fixture, kernel, ranges[range], PTR(in), PTR(out));
    for (int i = 0; i < CELLS; i++) {
      double sum = 0;
      for (int axis = 0; axis < 3; axis++) {
        int at = i / strides[axis] % sizes[axis];
        sum += in[i + ((at + 1) % sizes[axis] - at) * strides[axis]];
        sum += in[i + ((at + sizes[axis] - 1) % sizes[axis] - at) * strides[axis]];
      }
      EXPECT_NEAR(out, i, 0.75 * in[i] + sum / 24, 1e-5);
    }
  }
}

static double squared_distance(const float *a, const float *b, int dimensions) {
  double sum = 0;
  for (int i = 0; i < dimensions; i++) {
    sum += pow((double)a[i] - b[i], 2);
  }
  return sum;
}

static void check_nbody(struct fixture *fixture) {
  enum { BODIES = 64, GROUP = 16 };
  float *bodies = random_floats(fixture, 4 * BODIES, 0, 2);
  float *accelerations = new_zeros(fixture, 3 * BODIES * sizeof *accelerations);
  RUN(fixture, load_kernel(fixture, "nbody", "-cl-fast-relaxed-math"), GROUPS(BODIES, GROUP),
      PTR(bodies), PTR(accelerations), ANYDEV_LOCAL(GROUP * sizeof(float[4])), FLOAT(0.25F));
  for (int i = 0; i < 3 * BODIES; i++) {
    const float *me = bodies + i / 3 * 4;
    double sum = 0;
    for (const float *other = bodies; other < bodies + 4 * BODIES; other += 4) {
      sum +=
          (other[i % 3] - me[i % 3]) * other[3] / pow(squared_distance(me, other, 3) + 0.25, 1.5);
    }
    EXPECT_NEAR(accelerations, i, sum, 5e-3);
  }
}

static void check_black_scholes(struct fixture *fixture) {
  enum { COUNT = 100 };
  const struct { float rate, volatility; } market = {0.03F, 0.3F};
  float *spot = random_floats(fixture, COUNT, 5, 30);
  float *strike = random_floats(fixture, COUNT, 5, 30);
  float *years = random_floats(fixture, COUNT, 0.25F, 10);
  float *call = new_zeros(fixture, COUNT * sizeof *call);
  RUN(fixture, load_kernel(fixture, "black_scholes", "-cl-no-signed-zeros -w"),
      anydev_range_1d(COUNT / 4), PTR(spot), PTR(strike), PTR(years), ANYDEV_VALUE(market),
      PTR(call));
  for (int i = 0; i < COUNT; i++) {
    double time = years[i];
    double discounted = strike[i] * exp(-market.rate * time);
    double spread = market.volatility * sqrt(time);
    double d1 = log(spot[i] / discounted) / spread + spread / 2;
    double twice = spot[i] * erfc(-d1 / M_SQRT2) - discounted * erfc((spread - d1) / M_SQRT2);
    EXPECT_NEAR(call, i, twice / 2, 1e-4);
  }
}

static int escape_count(int re, int im, int limit) {
  int count = 0;
  for (int x = re, y = im; count < limit && x * x + y * y <= 4 << 24; count++) {
    int next_x = ((x * x - y * y) >> 12) + re;
    y = (x * y >> 11) + im;
    x = next_x;
  }
  return count;
}

static void check_mandelbrot(struct fixture *fixture) {
  enum { WIDTH = 24, HEIGHT = 17, STEP = 500 };
  const int corner[2] = {-8000, -4000};
  uint16_t *counts = new_zeros(fixture, WIDTH * HEIGHT * sizeof *counts);
  RUN(fixture, load_kernel(fixture, "mandelbrot", "-DLIMIT=(4*10)"),
      anydev_range_2d(WIDTH / 4, HEIGHT), PTR(counts), ANYDEV_VALUE(corner), INT(STEP));
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    EXPECT_AT(counts, i,
              escape_count(corner[0] + i % WIDTH * STEP, corner[1] + i / WIDTH * STEP, 40));
  }
}

static void check_kmeans(struct fixture *fixture) {
  enum { POINTS = 150, CENTRES = 5 };
  float *points = random_floats(fixture, 4 * POINTS, -1, 1);
  float *centres = random_floats(fixture, 4 * CENTRES, -1, 1);
  int expected_sizes[CENTRES] = {0};
  int *membership = new_zeros(fixture, POINTS * sizeof *membership);
  int *sizes = new_zeros(fixture, sizeof expected_sizes);
  RUN(fixture, load_kernel(fixture, "kmeans", ""), anydev_range_1d(POINTS), PTR(points),
      PTR(centres), INT(CENTRES), PTR(membership), PTR(sizes));
  for (int i = 0; i < POINTS; i++) {
    int nearest = 0;
    for (int centre = 1; centre < CENTRES; centre++) {
      double best = squared_distance(points + 4 * i, centres + 4 * nearest, 4);
      if (squared_distance(points + 4 * i, centres + 4 * centre, 4) < best) nearest = centre;
    }
    EXPECT_AT(membership, i, nearest);
    expected_sizes[nearest]++;
  }
  for (int i = 0; i < CENTRES; i++) {
    EXPECT_AT(sizes, i, expected_sizes[i]);
  }
}

// Along the ray t * (x, y, 1).
static double shade(double x, double y) {
  static const struct sphere {
    double x, y, z, radius, albedo;
  } scene[2] = {{-1, 0, 5, 1.5, 0.9}, {0.75, 0.5, 4, 1, 0.5}};
  double nearest = INFINITY;
  double result = 0;
  for (const struct sphere *ball = scene; ball < scene + COUNT_OF(scene); ball++) {
    double a = x * x + y * y + 1;
    double b = x * ball->x + y * ball->y + ball->z;
    double c = pow(ball->x, 2) + pow(ball->y, 2) + pow(ball->z, 2) - pow(ball->radius, 2);
    if (b * b <= a * c) continue;
    double t = (b - sqrt(b * b - a * c)) / a;
    if (t > nearest) continue;
    nearest = t;
    double facing = fmax(0, (ball->z - t) / ball->radius);
    result = ball->albedo * facing * facing * (3 - 2 * facing);
  }
  return result;
}

static void check_raycast(struct fixture *fixture) {
  enum { SIDE = 16 };
  float *image = new_zeros(fixture, SIDE * SIDE * sizeof *image);
  RUN(fixture, load_kernel(fixture, "raycast", ""), anydev_range_2d(SIDE, SIDE), PTR(image));
  for (int y = 0; y < SIDE; y++) {
    for (int x = 0; x < SIDE; x++) {
      EXPECT_NEAR(image, y * SIDE + x, shade(x / 16.0 - 0.5, y / 16.0 - 0.5), 1e-3);
    }
  }
}

static void check_great_circle(struct fixture *fixture) {
  enum { PLACES = 50 };
  require_fp64(fixture);
  const double home[2] = {51.4779, -0.0015};
  const double degree = M_PI / 180;
  double *places = new_zeros(fixture, PLACES * sizeof home);
  double *routes = new_zeros(fixture, PLACES * sizeof home);
  for (int i = 0; i < 2 * PLACES; i++) {
    places[i] = random_word() * 0x1p-32 * 160 - 80;
  }
  RUN(fixture, load_kernel(fixture, "great_circle", ""), anydev_range_1d(PLACES), PTR(places),
      ANYDEV_VALUE(home), PTR(routes));
  for (int i = 0; i < 2 * PLACES; i += 2) {
    double from = home[0] * degree;
    double to = places[i] * degree;
    double apart = (places[i + 1] - home[1]) * degree;
    double angle = acos(sin(from) * sin(to) + cos(from) * cos(to) * cos(apart));
    double bearing = atan2(sin(apart), cos(from) * tan(to) - sin(from) * cos(apart));
    EXPECT_NEAR(routes, i, 6371.0088 * angle, 1e-11);
    EXPECT_NEAR(routes, i + 1, bearing / degree, 1e-11);
  }
}

enum { ACCURATE_COLUMNS = 16, COLUMNS = 18 };

static void expect_table_row(const float *table, int row, double x) {
  double wide = 9 * x - 4;
  int exponent;
  double mantissa = frexp(wide, &exponent);
  const double expected[COLUMNS] = {
      tan(x) + acos(x) + atan(wide),
      sinh(wide) + cosh(wide) + asinh(wide) + acosh(1 + x) + atanh(x),
      sin(M_PI * x) + 2 * cos(M_PI * x) + atan(wide) / M_PI,
      exp2(wide) + pow(10, x) + expm1(x),
      log2(x) + log10(x) + logb(x) + ilogb(wide),
      pow(x, wide) + pow(x, 1.5) + cbrt(x) + cbrt(wide) + hypot(x, wide),
      tgamma(x) + lgamma(1 + x),
      floor(wide) + 10 * ceil(wide) + 100 * trunc(wide) + 1000 * round(wide) + rint(wide),
      fmod(wide, 0.75) + 10 * remainder(wide, 2),
      fdim(wide, x) + copysign(x, wide) + fmin(x, wide) + 10 * (x > fabs(wide) ? x : wide),
      copysign(1, wide) + 10 * (x >= 0.5) + fmin(fmax(wide, -1), 2),
      wide - floor(wide),
      floor(wide),
      wide - trunc(wide),
      mantissa,
      ldexp(trunc(wide), exponent),
      sin(x) + exp(x) + x / 3 + 1 / (1 + x),
      sqrt(x) + log(x) + hypot(x, wide),
  };
  for (int i = 0; i < COLUMNS; i++) {
    EXPECT_NEAR(table, row * COLUMNS + i, expected[i], i < ACCURATE_COLUMNS ? 2e-5 : 1e-2);
  }
}

static void check_tabulate(struct fixture *fixture) {
  enum { ROWS = 31 };
  float *points = new_zeros(fixture, ROWS * sizeof *points);
  float *table = new_zeros(fixture, ROWS * COLUMNS * sizeof *table);
  for (int i = 0; i < ROWS; i++) {
    points[i] = (float)(i + 1) / (ROWS + 1); // exact, so that both sides round alike
  }
  RUN(fixture, load_kernel(fixture, "tabulate", ""), anydev_range_1d(ROWS), PTR(points), PTR(table),
      INT(COLUMNS));
  for (int i = 0; i < ROWS; i++) {
    expect_table_row(table, i, points[i]);
  }
}

const struct behaviour science_cases[] = {
    CASE(stencil), CASE(heat3d),  CASE(nbody),        CASE(black_scholes), CASE(mandelbrot),
    CASE(kmeans),  CASE(raycast), CASE(great_circle), CASE(tabulate),      {NULL, NULL}};
