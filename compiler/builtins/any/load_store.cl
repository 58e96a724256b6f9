// vloadn and vstoren, whose pointers need only the alignment of an element.
#include "compiler/builtins/types.h"

#define LOAD(space, n)                                           \
  OVERLOAD VECTOR(n) vload##n(size_t offset, const space T *p) { \
    return *(const space unaligned##n *)(p + n * offset);        \
  }
#define STORE(space, n)                                                \
  OVERLOAD void vstore##n(VECTOR(n) data, size_t offset, space T *p) { \
    *(space unaligned##n *)(p + n * offset) = data;                    \
  }
#define DEFINE(n)                                                     \
  typedef VECTOR(n) __attribute__((aligned(sizeof(T)))) unaligned##n; \
  FOR_SPACES(LOAD, n)                                                 \
  FOR_WRITABLE_SPACES(STORE, n)
DEFINE(2)
DEFINE(4)
DEFINE(8)
DEFINE(16)

// As a whole, a vector of three would be moved with a fourth element.
#define LOAD_THREE(space)                                      \
  OVERLOAD VECTOR(3) vload3(size_t offset, const space T *p) { \
    p += 3 * offset;                                           \
    return (VECTOR(3))(p[0], p[1], p[2]);                      \
  }
#define STORE_THREE(space)                                           \
  OVERLOAD void vstore3(VECTOR(3) data, size_t offset, space T *p) { \
    p += 3 * offset;                                                 \
    p[0] = data.x;                                                   \
    p[1] = data.y;                                                   \
    p[2] = data.z;                                                   \
  }
FOR_SPACES(LOAD_THREE)
FOR_WRITABLE_SPACES(STORE_THREE)
