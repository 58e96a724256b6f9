// The arithmetic of every engine and distribution. This file is both C and OpenCL C, so the host
// and the devices share one definition of each value. No multiply and add may be fused,
// but by MULTIPLY_ADD.
#ifndef ANYDEV_CORE_RNG_FORMULAS_H
#define ANYDEV_CORE_RNG_FORMULAS_H

#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define TABLE constant
#define LESSER fmin
#define GREATER fmax
#define UNROLLED _Pragma("unroll")
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#if HAS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#else
#include <stdint.h>
#define HAS_FP64 1
#define TABLE static const
#define LESSER(left, right) ((left) < (right) ? (left) : (right))
#define GREATER(left, right) ((left) > (right) ? (left) : (right))
#define UNROLLED _Pragma("GCC unroll 64")
#endif

enum engine { MT19937, MCG59, PHILOX, ENGINE_COUNT }; // as in anydev_rng_engine
enum output {
  BITS,
  UNIT_F32 /* on [0, 1) */,
  UNIFORM_F32,
  UNIFORM_F64,
  NORMAL_F32,
  NORMAL_F64,
  OUTPUT_COUNT
};

#if HAS_FP64
typedef double wide;
#else
typedef uint64_t wide; // the bits of a double
#endif

// A value is `unit * scale + offset`, and a uniform one is then kept from `least` to `most`.
struct mapping {
  wide scale, offset, least, most;
  float scale_f32, offset_f32, least_f32, most_f32;
};

// A place in the stream of a counter-based engine.
struct counter {
  uint64_t low, high; // for MCG59, its next state and nothing
  uint32_t key[2];
};

// What a kernel is to write: `count` values from element `first` of its pointer.
struct job {
  uint64_t first, count;
  struct counter counter;
  uint32_t discard; // words that come before the first value
  uint32_t turns;   // quads that each work-item makes, or which of MT19937's two states to read
  struct mapping mapping;
};

enum { WIDEST_GROUP = 256 }; // of the kernels for counter-based engines

// ---- MT19937. Its state is always the last 624 words before tempering, so it has no index.

enum {
  TWISTER_WORDS = 624,
  TWISTER_TAP = 397,
  TWISTER_DEGREE = 19937,
  TWISTER_LAG = TWISTER_WORDS - TWISTER_TAP, // so many words depend only on earlier ones
  TWISTER_SEGMENT = 1 << 20,                 // values for each work-group
};

// Word n + 624, from words n, n + 1 and n + 397.
static inline uint32_t twist(uint32_t oldest, uint32_t second, uint32_t tap) {
  uint32_t joined = oldest ^ ((oldest ^ second) & 0x7fffffffU);
  return tap ^ (joined >> 1) ^ ((second & 1) * 0x9908b0dfU);
}

static inline uint32_t temper(uint32_t word) {
  word ^= word >> 11;
  word ^= (word << 7) & 0x9d2c5680U;
  word ^= (word << 15) & 0xefc60000U;
  return word ^ (word >> 18);
}

// ---- MCG59. A state is kept in the top 59 bits of 64, where multiplying wraps by itself.

#define MCG_MULTIPLIER 302875106592253UL // 13^13

static inline uint64_t mcg_power(uint64_t exponent) {
  uint64_t power = 1;
  for (uint64_t square = MCG_MULTIPLIER; exponent; exponent >>= 1, square *= square) {
    if (exponent & 1) power *= square;
  }
  return power;
}

// ---- Philox4x32-10

// One of the ten turns, on words that are scalars or the low halves of vector lanes. `multiply`
// gives a 64-bit `product` of two words.
#define PHILOX_TURN(product, multiply, a, b, c, d, key, turn) \
  do {                                                        \
    product of_a = multiply(a, 0xd2511f53U);                  \
    product of_c = multiply(c, 0xcd9e8d57U);                  \
    (a) = of_c >> 32 ^ (b) ^ ((key)[0] + (turn)*0x9e3779b9U); \
    (c) = of_a >> 32 ^ (d) ^ ((key)[1] + (turn)*0xbb67ae85U); \
    (b) = of_c;                                               \
    (d) = of_a;                                               \
  } while (0)

// ---- Uniform values. Philox's unit is centred on 0, and its offset is the middle of the range.

static inline float twister_unit_f32(uint32_t word) {
  return (float)word * 0x1p-32F;
}

static inline float mcg_unit_f32(uint64_t state) {
  return (float)(int64_t)(state >> 1) * 0x1p-63F;
}

static inline float philox_unit_f32(uint32_t word) {
  return (float)(int32_t)word * 0x1p-32F;
}

static inline float at_most_f32(float value, float most) {
  return LESSER(value, most);
}

#define BELOW_ONE 0x1.fffffep-1F

static inline float uniform_f32(float unit, const struct mapping *mapping) {
  float value = unit * mapping->scale_f32 + mapping->offset_f32;
  return at_most_f32(GREATER(value, mapping->least_f32), mapping->most_f32);
}

#if HAS_FP64
static inline double twister_unit_f64(uint32_t word) {
  return (double)(int32_t)(word ^ 0x80000000U) * 0x1p-32 + 0.5;
}

static inline double mcg_unit_f64(uint64_t state) {
  return twister_unit_f64((uint32_t)(state >> 32)) + twister_unit_f64((uint32_t)state) * 0x1p-32;
}

static inline double philox_unit_f64(uint32_t word) {
  return (double)(int32_t)word * 0x1p-32;
}

static inline double uniform_f64(double unit, const struct mapping *mapping) {
  double value = unit * mapping->scale + mapping->offset;
  value = GREATER(value, mapping->least);
  return LESSER(value, mapping->most);
}

// MKL makes MT19937's floats by way of doubles, which matters only outside [0, 1).
static inline float twister_ranged_f32(uint32_t word, const struct mapping *mapping) {
  double value = twister_unit_f64(word) * mapping->scale + mapping->offset;
  return at_most_f32((float)value, mapping->most_f32);
}
#endif

// ---- Normal values, by inverting the distribution at p = (word + 1/2) / 2^32. A method that
// takes words in pairs, or rejects some, would make the stream depend on how calls are cut, and
// skipping impossible.
//
// With t = 2p - 1, the value is t times a smooth function of r = sqrt(4 - log(1 - t^2)), so one
// polynomial in r serves from the centre to the tails with no branch. The coefficients are
// Chebyshev fits, good to 5e-7 and 4e-14. The caller takes the logarithm and the root.

#define NORMAL_MOST 6.34

// Fusing would change the bits that the other devices give.
#if defined(IS_PTX) && IS_PTX
#define MULTIPLY_ADD fma
#else
#define MULTIPLY_ADD(left, right, addend) ((left) * (right) + (addend))
#endif

static inline float centred_f32(uint32_t word) {
  return MULTIPLY_ADD((float)(int32_t)(word ^ 0x80000000U), 0x1p-31F, 0x1p-32F);
}

// 1 - t^2, from the distance to the nearer end, which keeps the tails' precision.
static inline float tail_f32(uint32_t word) {
  float distance = MULTIPLY_ADD((float)(int32_t)(word ^ -(word >> 31)), 0x1p-31F, 0x1p-32F);
  return distance * (2 - distance);
}

TABLE float normal_fit_f32[16] = {
    2.06210379e-05F,  -5.78700767e-05F, -0.000122996861F, 0.000552313543F,
    -0.000154270229F, -0.00167785633F,  0.00283866443F,   -0.000725845428F,
    -0.00509769513F,  0.012879478F,     -0.0174360972F,   0.0104207703F,
    0.0181487982F,    -0.0918992323F,   1.72127519F,      3.82575284F};

static inline float normal_f32(uint32_t word, float root, const struct mapping *mapping) {
  float x = root - 3.5F;
  float sum = normal_fit_f32[0];
  UNROLLED
  for (int i = 1; i < 16; i++) {
    sum = MULTIPLY_ADD(sum, x, normal_fit_f32[i]);
  }
  return MULTIPLY_ADD(centred_f32(word) * sum, mapping->scale_f32, mapping->offset_f32);
}

#if HAS_FP64
static inline double centred_f64(uint32_t word) {
  return ((double)(int32_t)(word ^ 0x80000000U) + 0.5) * 0x1p-31;
}

static inline double tail_f64(uint32_t word) {
  return (1 - centred_f64(word)) * (1 + centred_f64(word));
}

TABLE double normal_fit_f64[34] = {
    2.877136862329849e-10,   -6.724787426361753e-10, -5.1388836401088e-09,
    1.3880955598921369e-08,  3.741900499298092e-08,  -1.2690857895143068e-07,
    -1.2274699613171843e-07, 6.544467158641392e-07,  4.760831002079411e-09,
    -1.934610214298325e-06,  1.389176349268888e-06,  2.4756233669388296e-06,
    -4.005809868039931e-06,  2.2839352313749208e-06, -1.5331386677810935e-06,
    -5.041014066569424e-06,  2.6081701107823704e-05, -4.217178713221318e-05,
    6.058898971756751e-06,   0.00011873841389243077, -0.00028429295897046305,
    0.00026484669235459185,  0.0002969776137392818,  -0.0014630970006828214,
    0.002302018773005348,    -0.000769376340037293,  -0.004777309835799398,
    0.01284892173200583,     -0.01752626667109966,   0.01043679306139876,
    0.018157977734066306,    -0.0919011330320236,    1.7212750808183537,
    3.8257528717143914};

static inline double normal_f64(uint32_t word, double root, const struct mapping *mapping) {
  double x = root - 3.5;
  double sum = normal_fit_f64[0];
  UNROLLED
  for (int i = 1; i < 34; i++) {
    sum = sum * x + normal_fit_f64[i];
  }
  return centred_f64(word) * sum * mapping->scale + mapping->offset;
}
#endif

#endif
