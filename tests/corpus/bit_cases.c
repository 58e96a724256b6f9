// Hashes, ciphers and bit patterns, and printf.
#include <math.h>
#include <string.h>

#include "corpus.h"
#include "support/printed.h"

static void check_classify(struct fixture *fixture) {
  enum { COUNT = 128 };
  static const float samples[] = {0, -0.0F, 1.5F, -3e38F, INFINITY, -INFINITY, NAN};
  float *in = new_zeros(fixture, COUNT * sizeof *in);
  float *cleaned = new_zeros(fixture, COUNT * sizeof *cleaned);
  int *classes = new_zeros(fixture, COUNT * sizeof *classes);
  for (int i = 0; i < COUNT; i++) {
    in[i] = samples[random_word() % COUNT_OF(samples)];
  }
  RUN(fixture, load_kernel(fixture, "classify", ""), anydev_range_1d(COUNT / 4), PTR(in),
      PTR(classes), PTR(cleaned));
  for (int i = 0; i < COUNT; i++) {
    const float *vector = in + i - i % 4;
    const bool tests[] = {isnan(in[i]),
                          isinf(in[i]),
                          isnormal(in[i]),
                          signbit(in[i]),
                          in[i] != vector[3 - i % 4],
                          isfinite(vector[0]),
                          isunordered(vector[1], vector[2])};
    int expected = 0;
    for (size_t bit = 0; bit < COUNT_OF(tests); bit++) {
      expected |= tests[bit] << bit;
    }
    EXPECT_AT(classes, i, expected);
    EXPECT_NEAR(cleaned, i, isfinite(in[i]) ? fabsf(in[i]) : -1, 0);
  }
}

static void chacha_step(uint32_t *sum, uint32_t addend, uint32_t *mixed, int bits) {
  *sum += addend;
  *mixed ^= *sum;
  *mixed = *mixed << bits | *mixed >> (32 - bits);
}

static void chacha_rounds(uint32_t state[16]) {
  for (int quarter = 0; quarter < 80; quarter++) {
    int slant = quarter / 4 % 2;
    uint32_t *a = &state[quarter % 4];
    uint32_t *b = &state[4 + (quarter + slant) % 4];
    uint32_t *c = &state[8 + (quarter + 2 * slant) % 4];
    uint32_t *d = &state[12 + (quarter + 3 * slant) % 4];
    chacha_step(a, *b, d, 16);
    chacha_step(c, *d, b, 12);
    chacha_step(a, *b, d, 8);
    chacha_step(c, *d, b, 7);
  }
}

static void check_chacha(struct fixture *fixture) {
  enum { BLOCKS = 10 };
  uint32_t state[16];
  uint32_t *key = random_bytes(fixture, sizeof state);
  uint32_t *blocks = new_zeros(fixture, BLOCKS * sizeof state);
  RUN(fixture, load_kernel(fixture, "chacha", ""), anydev_range_1d(BLOCKS), PTR(key), PTR(blocks));
  for (uint32_t block = 0; block < BLOCKS; block++) {
    key[12] = block;
    memcpy(state, key, sizeof state);
    chacha_rounds(state);
    for (uint32_t i = 0; i < 16; i++) {
      EXPECT_AT(blocks, 16 * block + i, state[i] + key[i]);
    }
  }
}

static uint64_t hashed(uint32_t x, uint32_t y, uint32_t count, uint64_t seed) {
  __extension__ typedef unsigned __int128 product;
  uint64_t h = ((uint64_t)y << 32 | x) ^ seed;
  h ^= h >> count % 64;
  h = h * 0x9e3779b97f4a7c15U + (uint64_t)((product)h * seed >> 64);
  uint32_t high = (uint32_t)(h >> 32) ^ y << (count + 7) % 32;
  uint32_t low = ((uint32_t)h ^ x << count % 32) << (count + 1) % 32;
  low += (uint32_t)((uint64_t)x * y >> 32) + (x >> count % 32) + (uint32_t)((int)y >> count % 32);
  uint64_t joined = (uint64_t)high << 32 | low;
  int zeros = y >> count % 32 ? __builtin_clz(y >> count % 32) : 32;
  return (joined << count % 64 | joined >> -count % 64) + (x % 256 << 9) +
         (uint64_t)(__builtin_popcountll(h) + 100 * zeros);
}

static void check_hash(struct fixture *fixture) {
  enum { COUNT = 150 };
  const uint64_t seed = 0xfedcba9876543211U;
  uint32_t(*in)[2] = random_bytes(fixture, COUNT * sizeof *in);
  uint64_t *out = new_zeros(fixture, COUNT * sizeof *out);
  RUN(fixture, load_kernel(fixture, "hash", ""), anydev_range_1d(COUNT), PTR(in), PTR(out),
      ANYDEV_VALUE(seed));
  for (uint32_t i = 0; i < COUNT; i++) {
    EXPECT_AT(out, i, hashed(in[i][0], in[i][1], i, seed));
  }
}

static uint32_t crc32c(uint32_t crc, const void *data, size_t size) {
  for (size_t bit = 0; bit < 8 * size; bit++) {
    if (bit % 8 == 0) crc ^= ((const uint8_t *)data)[bit / 8];
    crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
  }
  return crc;
}

static void check_crc(struct fixture *fixture) {
  enum { PACKETS = 64 };
  struct __attribute__((packed)) {
    uint8_t length;
    uint32_t checksum;
    uint8_t payload[10];
  } *packets = random_bytes(fixture, PACKETS * sizeof *packets);
  for (int i = 0; i < PACKETS; i++) {
    packets[i].length %= 11;
  }
  RUN(fixture, load_kernel(fixture, "crc", "-DPOLYNOMIAL=0x82f63b78"), GROUPS(PACKETS, 32),
      PTR(packets));
  uint32_t salted = crc32c(UINT32_MAX, "0x82f63b78", 10);
  for (int i = 0; i < PACKETS; i++) {
    EXPECT_EQUAL(packets[i].checksum, ~crc32c(salted, packets[i].payload, packets[i].length));
  }
}

static void check_report(struct fixture *fixture) {
  expect_printed(fixture, load_kernel(fixture, "report", ""), 4, ARGS(INT(-7), FLOAT(2.5F)),
                 "count = -7\nratio =   2.50\ncorpus k 0xff 1099511627776%\n-7,-14,-21,-28\n");
}

const struct behaviour bit_cases[] = {CASE(classify), CASE(chacha), CASE(hash),
                                      CASE(crc),      CASE(report), {NULL, NULL}};
