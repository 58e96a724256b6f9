// Angles, from their sines, cosines and tangents.
#include "compiler/builtins/maths/maths.h"

// asin(a) up to a = 1/2. Past that it is acos(a) / 2, which is the arcsine of a small number too.
HELPER T folded_asin(T a) {
  T z = a > 0.5 ? 0.5 - 0.5 * a : a * a;
  T root = sqrt(z);
  T s = a > 0.5 ? root : a;
  return s * z * POLYNOMIAL(asin, z) + s;
}

OVERLOAD T asin(T x) {
  T folded = folded_asin(fabs(x));
  return copysign(fabs(x) > 0.5 ? M_PI_2 - 2 * folded + half_pi_parts[1] : folded, x);
}

OVERLOAD T acos(T x) {
  T folded = copysign(folded_asin(fabs(x)), x);
  return fabs(x) > 0.5 ? 2 * folded + (x < 0 ? M_PI : 0) : M_PI_2 - folded;
}

// The arctangent of a `ratio` from 0 to 1, or of its inverse.
HELPER T first_quadrant(T ratio, bool is_inverted) {
  T z = ratio * ratio;
  T result = ratio * z * POLYNOMIAL(atan, z) + ratio;
  result = ratio == 1 ? M_PI_4 : result;
  return is_inverted ? M_PI_2 - result : result;
}

OVERLOAD T atan(T x) {
  T a = fabs(x);
  T inverse = __anydev_reciprocal(a);
  return copysign(first_quadrant(a > 1 ? inverse : a, a > 1), x);
}

OVERLOAD T atan2(T y, T x) {
  T across = fabs(x), up = fabs(y);
  bool is_steep = up > across;
  T ratio = (is_steep ? across : up) / (is_steep ? up : across);
  ratio = up == across ? (T)(up != 0) : ratio; // two zeros, or two infinities
  T result = first_quadrant(ratio, is_steep);
  return copysign(bits_of(x) & SIGN_BIT ? M_PI - result : result, y);
}

// Dividing keeps the quarter turns exact.
OVERLOAD T asinpi(T x) {
  return asin(x) / M_PI;
}

OVERLOAD T acospi(T x) {
  return acos(x) / M_PI;
}

OVERLOAD T atanpi(T x) {
  return atan(x) / M_PI;
}

OVERLOAD T atan2pi(T y, T x) {
  return atan2(y, x) / M_PI;
}
