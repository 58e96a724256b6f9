// What all of these cards have an instruction for.
#include "compiler/builtins/amd/primitives.h"
#include "compiler/builtins/types.h"

bool __anydev_has_fma(void) {
  return true;
}

uint amdgcn_dot_unsigned(uint a, uint b, uint sum, bool saturates) AMDGCN("udot4");
int amdgcn_dot_signed(int a, int b, int sum, bool saturates) AMDGCN("sdot4");

OVERLOAD uint dot(uchar4 a, uchar4 b) {
  return amdgcn_dot_unsigned(as_uint(a), as_uint(b), 0, false);
}
OVERLOAD int dot(char4 a, char4 b) {
  return amdgcn_dot_signed(as_int(a), as_int(b), 0, false);
}
