// The multiply-add that the other functions use.
#include "compiler/builtins/maths/maths.h"

// A constant, from the target's folder.
bool __anydev_has_fma(void);

OVERLOAD T __anydev_fused(T a, T b, T c) {
  if (__anydev_has_fma()) return __builtin_elementwise_fma(a, b, c);
#if BITS == 32
  return (float)((double)a * b + c);
#else
  T a_high = from_bits(bits_of(a) >> 27 << 27), a_low = a - a_high;
  T b_high = from_bits(bits_of(b) >> 27 << 27), b_low = b - b_high;
  return a_high * b_high + c + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}
