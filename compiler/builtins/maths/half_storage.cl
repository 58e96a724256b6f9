// vload_half, vstore_half, and their aligned and rounding forms.
#include "compiler/builtins/types.h"

// An aligned vector of three has the room of four, but its fourth element is not touched.
#if BITS == 32
#define LOAD_VECTOR(n, space)                                                          \
  OVERLOAD float##n vload_half##n(size_t offset, const space half *p) {                \
    return convert_float##n(vload##n(offset, p));                                      \
  }                                                                                    \
  OVERLOAD float##n vloada_half##n(size_t offset, const space half *p) {               \
    const space half##n *place = (const space half##n *)p + offset;                    \
    return convert_float##n(n == 3 ? vload##n(0, (const space half *)place) : *place); \
  }
#define LOADS(space)                                                                  \
  OVERLOAD float vload_half(size_t offset, const space half *p) { return p[offset]; } \
  FOR_VECTOR_WIDTHS(LOAD_VECTOR, space)
FOR_SPACES(LOADS)
#endif

// `mode` ends the function's name, and `rounding` that of the conversion.
#define STORE_VECTOR(n, space, mode, rounding)                                        \
  OVERLOAD void vstore_half##n##mode(VECTOR(n) data, size_t offset, space half *p) {  \
    vstore##n(convert_half##n##rounding(data), offset, p);                            \
  }                                                                                   \
  OVERLOAD void vstorea_half##n##mode(VECTOR(n) data, size_t offset, space half *p) { \
    space half##n *place = (space half##n *)p + offset;                               \
    if (n == 3) vstore_half##n##mode(data, 0, (space half *)place);                   \
    if (n != 3) *place = convert_half##n##rounding(data);                             \
  }
#define STORES(space, mode, rounding)                                     \
  OVERLOAD void vstore_half##mode(T data, size_t offset, space half *p) { \
    p[offset] = convert_half##rounding(data);                             \
  }                                                                       \
  FOR_VECTOR_WIDTHS(STORE_VECTOR, space, mode, rounding)
FOR_WRITABLE_SPACES(STORES, , )
FOR_WRITABLE_SPACES(STORES, _rte, )
FOR_WRITABLE_SPACES(STORES, _rtp, _rtp)
FOR_WRITABLE_SPACES(STORES, _rtn, _rtn)
FOR_WRITABLE_SPACES(STORES, _rtz, _rtz)
