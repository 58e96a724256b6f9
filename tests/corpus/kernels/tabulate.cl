// A table of the maths built-ins at points between 0 and 1, in the order of the host's table.
#define COLUMN(expression) *out++ = (expression)

__kernel void tabulate(__global const float *points, __global float *out, int columns) {
  const float x = points[get_global_id(0)], wide = 9 * x - 4;
  out += get_global_id(0) * columns;
  float whole;
  int exponent;
  COLUMN(tan(x) + acos(x) + atan(wide));
  COLUMN(sinh(wide) + cosh(wide) + asinh(wide) + acosh(1 + x) + atanh(x));
  COLUMN(sinpi(x) + 2 * cospi(x) + atanpi(wide));
  COLUMN(exp2(wide) + exp10(x) + expm1(x));
  COLUMN(log2(x) + log10(x) + logb(x) + ilogb(wide));
  COLUMN(pow(x, wide) + powr(x, 1.5f) + rootn(x, 3) + cbrt(wide) + hypot(x, wide));
  COLUMN(tgamma(x) + lgamma(1 + x));
  COLUMN(floor(wide) + 10 * ceil(wide) + 100 * trunc(wide) + 1000 * round(wide) + rint(wide));
  COLUMN(fmod(wide, 0.75f) + 10 * remainder(wide, 2.0f));
  COLUMN(fdim(wide, x) + copysign(x, wide) + fmin(x, wide) + 10 * maxmag(x, wide));
  COLUMN(sign(wide) + 10 * step(0.5f, x) + clamp(wide, -1.0f, 2.0f));
  COLUMN(fract(wide, &whole));
  COLUMN(whole);
  COLUMN(modf(wide, &whole));
  COLUMN(frexp(wide, &exponent));
  COLUMN(ldexp(whole, exponent));
  COLUMN(native_sin(x) + native_exp(x) + native_divide(x, 3.0f) + native_recip(1 + x));
  COLUMN(half_sqrt(x) + native_log(x) + fast_length((float2)(x, wide)));
}
