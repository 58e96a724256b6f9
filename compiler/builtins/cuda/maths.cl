// The float functions that NVIDIA's special function unit makes shorter. Its 2^x and reciprocal
// root are within 2 ulp, and its reciprocal within 1. The `ftz` forms take denormals for zero, and
// are one instruction each.
#define T float
#include "compiler/builtins/maths/maths.h"

float cos_approx(float x) __asm("llvm.nvvm.cos.approx.ftz.f");
float div_approx(float x, float y) __asm("llvm.nvvm.div.approx.ftz.f");
float ex2_approx(float x) __asm("llvm.nvvm.ex2.approx.f32");
float ex2_approx_ftz(float x) __asm("llvm.nvvm.ex2.approx.ftz.f32");
float lg2_approx_ftz(float x) __asm("llvm.nvvm.lg2.approx.ftz.f");
float rcp_approx_ftz(float x) __asm("llvm.nvvm.rcp.approx.ftz.f");
float rsqrt_approx(float x) __asm("llvm.nvvm.rsqrt.approx.f");
float rsqrt_approx_ftz(float x) __asm("llvm.nvvm.rsqrt.approx.ftz.f");
float sin_approx(float x) __asm("llvm.nvvm.sin.approx.ftz.f");
float sqrt_approx_ftz(float x) __asm("llvm.nvvm.sqrt.approx.ftz.f");

bool __anydev_has_fma(void) { return true; }

OVERLOAD float __anydev_reciprocal(float x) { return rcp_approx_ftz(x); }

// The factor keeps a negative denormal from counting as zero.
OVERLOAD float __anydev_finish_log(float x, float result) {
  return is_positive_and_finite(x) ? result : lg2_approx_ftz(x * 0x1p60f);
}

OVERLOAD float rsqrt(float x) { return rsqrt_approx(x); }
OVERLOAD float exp2(float x) { return ex2_approx(x); }

// 2^(x factor), where both parts of the factor are positive. A power of two that is out of range
// leaves its excess in the rest, which then makes the result overflow or underflow.
HELPER float exp2_of_product(float x, constant float *factor) {
  float rounder = (float)ROUNDER + BIAS;
  float rounded = clamp(fma(x, factor[0], rounder), rounder - 126, rounder + 127);
  float rest = fma(x, factor[1], fma(x, factor[0], rounder - rounded));
  return ex2_approx_ftz(rest) * from_bits(bits_of(rounded) << FRACTION_BITS);
}

OVERLOAD float exp(float x) { return exp2_of_product(x, log2_e_parts); }
OVERLOAD float exp10(float x) { return exp2_of_product(x, log2_10_parts); }

OVERLOAD float tanh(float x) {
  float a = fabs(x), z = x * x;
  float small = a * z * POLYNOMIAL(tanh, z) + a;
  float large = 1 - 2 * rcp_approx_ftz(1 + ex2_approx_ftz(2 * M_LOG2E_F * a));
  return copysign(a < 0.6f ? small : large, x);
}

// fmin turns a NaN into 4, but then `small` is chosen.
OVERLOAD float erf(float x) {
  float small = x * POLYNOMIAL(small_erf, x * x);
  float large = 1 - ex2_approx_ftz(POLYNOMIAL(large_erf, fmin(fabs(x), 4.0f) - 1));
  return fabs(x) >= 1 ? copysign(large, x) : small;
}

OVERLOAD float native_cos(float x) { return cos_approx(x); }
OVERLOAD float native_divide(float x, float y) { return div_approx(x, y); }
OVERLOAD float native_exp(float x) { return ex2_approx_ftz(x * M_LOG2E_F); }
OVERLOAD float native_exp2(float x) { return ex2_approx_ftz(x); }
OVERLOAD float native_exp10(float x) { return ex2_approx_ftz(x * log2_10_parts[0]); }
OVERLOAD float native_log(float x) { return lg2_approx_ftz(x) * M_LN2_F; }
OVERLOAD float native_log2(float x) { return lg2_approx_ftz(x); }
OVERLOAD float native_log10(float x) { return lg2_approx_ftz(x) * (float)(M_LN2 / M_LN10); }
OVERLOAD float native_powr(float x, float y) { return ex2_approx_ftz(y * lg2_approx_ftz(x)); }
OVERLOAD float native_recip(float x) { return rcp_approx_ftz(x); }
OVERLOAD float native_rsqrt(float x) { return rsqrt_approx_ftz(x); }
OVERLOAD float native_sin(float x) { return sin_approx(x); }
OVERLOAD float native_sqrt(float x) { return sqrt_approx_ftz(x); }
OVERLOAD float native_tan(float x) { return div_approx(sin_approx(x), cos_approx(x)); }
