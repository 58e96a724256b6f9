// cl_anydev_matrix, as docs/language.md describes it. Every program is given these declarations.
//
// A type has a work-item's share of a matrix. A program is parsed once for all targets, so it has
// room for the largest share that any needs. Each target defines the functions in its matrix.cl.
#define cl_anydev_matrix 1

typedef struct {
  uint8 __parts[2];
} anydev_matrix_a;

typedef struct {
  uint8 __parts[16];
} anydev_matrix_b;

typedef struct {
  uint8 __parts[16];
} anydev_matrix_bt;

typedef struct {
  float8 __parts[4];
} anydev_matrix_c;

#define __OVERLOAD __attribute__((overloadable))

#define __ACCESSES(space)                                                      \
  __OVERLOAD anydev_matrix_a anydev_matrix_load_a(const space half *, uint);   \
  __OVERLOAD anydev_matrix_b anydev_matrix_load_b(const space half *, uint);   \
  __OVERLOAD anydev_matrix_bt anydev_matrix_load_bt(const space half *, uint); \
  __OVERLOAD anydev_matrix_c anydev_matrix_load_c(const space float *, uint);  \
  __OVERLOAD void anydev_matrix_store(anydev_matrix_c, space float *, uint);
__ACCESSES(__global)
__ACCESSES(__local)

__OVERLOAD anydev_matrix_c anydev_matrix_fill(float);
__OVERLOAD anydev_matrix_c anydev_matrix_mad(anydev_matrix_a, anydev_matrix_b, anydev_matrix_c);
__OVERLOAD anydev_matrix_c anydev_matrix_mad(anydev_matrix_a, anydev_matrix_bt, anydev_matrix_c);

#undef __ACCESSES
#undef __OVERLOAD
