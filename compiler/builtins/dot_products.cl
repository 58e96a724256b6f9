// cl_khr_integer_dot_product, over four products of bytes that a target may have an instruction
// for.
#include "compiler/builtins/types.h"

#define DOT(Result, A, B, signs)                                                         \
  OVERLOAD Result dot(A a, B b) {                                                        \
    return (int)a.x * b.x + (int)a.y * b.y + (int)a.z * b.z + (int)a.w * b.w;            \
  }                                                                                      \
  OVERLOAD Result dot_acc_sat(A a, B b, Result sum) {                                    \
    return add_sat(dot(a, b), sum);                                                      \
  }                                                                                      \
  OVERLOAD Result dot_4x8packed_##signs##_##Result(uint a, uint b) {                     \
    return dot(as_##A(a), as_##B(b));                                                    \
  }                                                                                      \
  OVERLOAD Result dot_acc_sat_4x8packed_##signs##_##Result(uint a, uint b, Result sum) { \
    return dot_acc_sat(as_##A(a), as_##B(b), sum);                                       \
  }

DOT(uint, uchar4, uchar4, uu)
DOT(int, char4, char4, ss)
DOT(int, uchar4, char4, us)
DOT(int, char4, uchar4, su)
