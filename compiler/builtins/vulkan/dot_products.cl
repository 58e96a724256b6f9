// Four products of bytes in one instruction.
#include "compiler/builtins/types.h"
#include "compiler/builtins/vulkan/primitives.h"

OVERLOAD uint dot(uchar4 a, uchar4 b) {
  return __anydev_dot_uu(as_uint(a), as_uint(b));
}
OVERLOAD int dot(char4 a, char4 b) {
  return __anydev_dot_ss(as_uint(a), as_uint(b));
}
OVERLOAD int dot(char4 a, uchar4 b) {
  return __anydev_dot_su(as_uint(a), as_uint(b));
}
OVERLOAD int dot(uchar4 a, char4 b) {
  return __anydev_dot_su(as_uint(b), as_uint(a));
}
