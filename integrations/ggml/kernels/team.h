// A kernel is written for a team: a work-group whose lanes share a row, a piece at a time. On a
// processor a team is one work-item, and a piece fills its vectors. On a GPU there are many lanes
// with small pieces, so that neighbours read neighbouring bytes.
#include "shared.h"

#if FOR_PROCESSORS
#define LANES 1
#define PIECE 16
#define LANE 0u
#define STEPS ((ints)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define MEET()
#else
#define LANES 128
#define PIECE 4
#define LANE ((uint)get_local_id(0))
#define STEPS ((ints)(0, 1, 2, 3))
#define MEET() barrier(CLK_LOCAL_MEM_FENCE)
#endif

#define JOIN_NOW(left, right) left##right
#define JOIN(left, right) JOIN_NOW(left, right)
#define floats JOIN(float, PIECE)
#define ints JOIN(int, PIECE)
#define ushorts JOIN(ushort, PIECE)
#define as_uints JOIN(as_uint, PIECE)
#define as_floats JOIN(as_float, PIECE)
#define as_ints JOIN(as_int, PIECE)
#define to_floats JOIN(convert_float, PIECE)
#define to_ints JOIN(convert_int, PIECE)
#define to_ushorts JOIN(convert_ushort, PIECE)
#define load_piece JOIN(vload, PIECE)
#define load_halves JOIN(vload_half, PIECE)
#define store_piece JOIN(vstore, PIECE)
#define store_halves JOIN(vstore_half, PIECE)

// PoCL 3.1 has given wrong results when a function that takes local memory was not inlined.
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("nounroll")
#define TEAM_KERNEL kernel __attribute__((reqd_work_group_size(LANES, 1, 1))) void

#define FOR_OWN(i, count) for (uint i = LANE; i < (count); i += LANES)
#define FOR_OWN_PIECES(i, first, end) \
  for (uint i = (first) + LANE * PIECE; i < (end); i += LANES * PIECE)

// ---- Tensors

// Two parameters of a kernel. The data is NULL if there is no such tensor.
#define INPUT(name) global const uchar *name##_data, const layout name
#define OUTPUT(name) global uchar *name##_data, const layout name

// A row's place is its indices in dimensions 1 to 3.
#define ROW(name, place) (name##_data + row_offset(&name, place))
#define REPEATED_ROW(name, place) ROW(name, repeated(&name, place))

INLINE ulong row_offset(const layout *tensor, uint3 place) {
  return tensor->offset + place.x * tensor->stride[1] + place.y * tensor->stride[2] +
         place.z * tensor->stride[3];
}

INLINE uint wrapped(uint index, uint size) {
  return index < size ? index : size == 1 ? 0 : index % size;
}

INLINE uint3 repeated(const layout *tensor, uint3 place) {
  return (uint3)(wrapped(place.x, tensor->size[1]), wrapped(place.y, tensor->size[2]),
                 wrapped(place.z, tensor->size[3]));
}

// Dimension 1 of a range has the rows of a tensor, and dimension 2 all its matrices.
INLINE uint3 own_place(const layout *tensor) {
  uint matrix = get_group_id(2);
  uint batch = matrix < tensor->size[2] ? 0 : matrix / tensor->size[2];
  return (uint3)((uint)get_group_id(1), matrix - batch * tensor->size[2], batch);
}

// ---- Squares of pieces

// Taking the even elements of each pair of pieces, and then the odd ones, turns their indices by
// one bit.
INLINE void transpose(floats *square) {
  UNROLL for (uint round = 1; round < PIECE; round *= 2) {
    floats turned[PIECE];
    UNROLL for (uint i = 0; i < PIECE / 2; i++) {
      turned[i] = (floats)(square[2 * i].even, square[2 * i + 1].even);
      turned[PIECE / 2 + i] = (floats)(square[2 * i].odd, square[2 * i + 1].odd);
    }
    UNROLL for (uint i = 0; i < PIECE; i++) {
      square[i] = turned[i];
    }
  }
}

// ---- Reductions

#if PIECE == 16
INLINE float4 quarter_sums(floats x) {
  return (x.lo + x.hi).lo + (x.lo + x.hi).hi;
}
INLINE float4 quarter_maxima(floats x) {
  return max(max(x.lo, x.hi).lo, max(x.lo, x.hi).hi);
}
#else
#define quarter_sums(x) (x)
#define quarter_maxima(x) (x)
#endif

INLINE float piece_sum(floats x) {
  float2 halves = quarter_sums(x).lo + quarter_sums(x).hi;
  return halves.x + halves.y;
}

INLINE float piece_max(floats x) {
  float2 halves = max(quarter_maxima(x).lo, quarter_maxima(x).hi);
  return max(halves.x, halves.y);
}

#define PLUS(left, right) ((left) + (right))

// Every lane gets the result. `room` has a place for each.
#define TEAM_REDUCTION(name, combine)               \
  INLINE float name(float own, local float *room) { \
    if (LANES == 1) return own;                     \
    room[LANE] = own;                               \
    MEET();                                         \
    if (LANE < 8) {                                 \
      for (uint i = 8; i < LANES; i += 8) {         \
        own = combine(own, room[LANE + i]);         \
      }                                             \
      room[LANE] = own;                             \
    }                                               \
    MEET();                                         \
    float all = room[0];                            \
    for (uint i = 1; i < 8; i++) {                  \
      all = combine(all, room[i]);                  \
    }                                               \
    MEET();                                         \
    return all;                                     \
  }
TEAM_REDUCTION(team_sum, PLUS)
TEAM_REDUCTION(team_max, max)
