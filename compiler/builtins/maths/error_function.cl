// erf and erfc.
#include "compiler/builtins/maths/maths.h"

// For |x| up to 1.
HELPER T small_erf(T x) {
  return x * POLYNOMIAL(small_erf, x * x);
}

OVERLOAD T erf(T x) {
  T past_one = at_most(fabs(x), BY_TYPE(4.0, 6.0)) - 1;
  T large = copysign(1 - exp2(POLYNOMIAL(large_erf, past_one)), x);
  T small = small_erf(x);
  return fabs(x) < 1 ? small : large;
}

OVERLOAD T erfc(T x) {
  T a = at_most(fabs(x), BY_TYPE(10.25, 27.5));
  T inverse = __anydev_reciprocal(a + 3);
  T factor = POLYNOMIAL(erfc, (a - 3) * inverse) * inverse;
  pair exponent = product(-a, a);
  T tail = (factor * exponent.low + factor) * exp(exponent.high);
  T middle = 1 - small_erf(x);
  return a < 0.5 ? middle : x < 0 ? 2 - tail : tail;
}
