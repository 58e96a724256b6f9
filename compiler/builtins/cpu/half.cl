// What the code generator calls where an x86-64 has no instruction to convert a half.
#include "compiler/builtins/types.h"

float __extendhfsf2(half value) {
  uint bits = AS(ushort, value);
  uint moved = (bits & 0x7fff) << 13;
  float size = moved >= 0x7c00 << 13 ? AS(float, moved | 0x7f800000) : AS(float, moved) * 0x1p112f;
  return AS(float, AS(uint, size) | (bits & 0x8000) << 16);
}

// Adding a number whose last place is the half's leaves the rounded digits at the end of the sum.
half __truncdfhf2(double value) {
  double size = __builtin_fabs(value);
  ulong exponent = AS(ulong, size < 0x1p-14 ? 0x1p-14 : size) >> 52;
  ulong anchor = (exponent + 42) << 52;
  ulong bits = AS(ulong, size + AS(double, anchor)) - anchor + ((exponent - (1023 - 14)) << 10);
  if (!(size < 0x1p16)) bits = size == size ? 0x7c00 : 0x7e00;
  return AS(half, (ushort)(bits | AS(ulong, value) >> 63 << 15));
}

half __truncsfhf2(float value) {
  return __truncdfhf2(value);
}
