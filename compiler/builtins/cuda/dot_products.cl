// Four products of bytes in one instruction.
#include "compiler/builtins/cuda/nvvm.h"
#include "compiler/builtins/types.h"

#define DOT(Result, A, B, signs)                                      \
  int nvvm_dot_##A##_##B(int a, int b, int sum) NVVM("idp4a." signs); \
  OVERLOAD Result dot(A a, B b) {                                     \
    return nvvm_dot_##A##_##B(as_int(a), as_int(b), 0);               \
  }

DOT(uint, uchar4, uchar4, "u.u")
DOT(int, char4, char4, "s.s")
DOT(int, uchar4, char4, "u.s")
DOT(int, char4, uchar4, "s.u")
