// From a distribution's parameters, which are valid, to the mapping that the formulas take.
#pragma once

#include <string.h>

#include "core/rng/formulas.h"

// The next number down from a finite one.
static inline float below_f32(float value) {
  int32_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits = value > 0 ? bits - 1 : (bits | INT32_MIN) + 1;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

static inline double below_f64(double value) {
  int64_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits = value > 0 ? bits - 1 : (bits | INT64_MIN) + 1;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

static inline enum output uniform_output_f32(float low, float high) {
  return low == 0 && high == 1 ? UNIT_F32 : UNIFORM_F32;
}

static inline struct mapping uniform_mapping_f32(enum engine engine, float low, float high) {
  return (struct mapping){.scale = (double)high - low,
                          .offset = low,
                          .scale_f32 = high - low,
                          .offset_f32 = engine == PHILOX ? low / 2 + high / 2 : low,
                          .least_f32 = low,
                          .most_f32 = below_f32(high)};
}

static inline struct mapping uniform_mapping_f64(enum engine engine, double low, double high) {
  return (struct mapping){.scale = high - low,
                          .offset = engine == PHILOX ? low / 2 + high / 2 : low,
                          .least = low,
                          .most = below_f64(high)};
}
