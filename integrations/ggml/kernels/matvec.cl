// Products with few rows of inputs, as in generating a token. Reading the weights takes the time.

enum { AHEAD_BYTES = 2048 }; // how far ahead a processor fetches the weights

// ---- Weights that are floats

INLINE float4 dot_floats(int format, global const uchar **rows, uint length,
                         global const float *input, bool is_aligned) {
  floats sums[MATVEC_ROWS] = {0};
  uint whole = is_aligned ? length / PIECE * PIECE : 0;
  // With a known count, compilers unroll it, so that a lane has many reads under way.
  uint turns = (whole / PIECE + LANES - 1 - LANE) / LANES;
  for (uint turn = 0; turn < turns; turn++) {
    uint i = (turn * LANES + LANE) * PIECE;
    UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
      if (FOR_PROCESSORS) prefetch(rows[r] + i * element_bytes(format) + AHEAD_BYTES, 1);
      sums[r] +=
          read_aligned(format, rows[r], i) * read_aligned(F32, (global const uchar *)input, i);
    }
  }
  float totals[MATVEC_ROWS];
  UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
    totals[r] = piece_sum(sums[r]);
    ROLLED for (uint i = whole + LANE; i < length; i += LANES) {
      totals[r] += read_one(format, rows[r] + i * element_bytes(format)) * input[i];
    }
  }
  return (float4)(totals[0], totals[1], totals[2], totals[3]);
}

// ---- Quantised weights, which meet inputs that have been rounded to bytes

// A run of 32 inputs has one scale.
typedef struct {
  uint8 codes;
  float scale;
} rounded_run;

INLINE rounded_run round_run(global const float *input) {
  float16 low = vload16(0, input), high = vload16(1, input);
  // As bits, a NaN is the largest of all, and so reaches the result through the scale.
  int16 sizes = max(as_int16(fabs(low)), as_int16(fabs(high)));
  int8 eight = max(sizes.lo, sizes.hi);
  int4 four = max(eight.lo, eight.hi);
  float largest = as_float(max(max(four.x, four.y), max(four.z, four.w)));
  float inverse = largest > 0x1p-120f ? 127 / largest : 0;
  return (rounded_run){(uint8)(as_uint4(convert_char16(convert_int16(rint(low * inverse)))),
                               as_uint4(convert_char16(convert_int16(rint(high * inverse))))),
                       largest / 127};
}

// Each has store_rounded and dot_codes, which agree on how the runs are laid out.
#if FOR_PROCESSORS
#include "processor_dots.h"
#else
#include "gpu_dots.h"
#endif

TEAM_KERNEL round_inputs(OUTPUT(runs), INPUT(inputs)) {
  uint3 place = own_place(&inputs);
  store_rounded(ROW(runs, place), (global const float *)ROW(inputs, place), inputs.size[0] / 32);
}

// ---- Either

// A team's rows are far apart, and those of the next team follow each. So the weights are read in a
// few long streams, which a processor can fetch ahead.
INLINE uint own_row(uint number) {
  return get_group_id(0) + number * get_num_groups(0);
}

INLINE float4 dot_four_rows(int format, const layout *weights, global const uchar *matrix,
                            const layout *inputs, global const uchar *input) {
  global const uchar *rows[MATVEC_ROWS];
  UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
    rows[r] = matrix + min(own_row(r), weights->size[1] - 1) * weights->stride[1];
  }
  if (is_quantised(format)) return dot_codes(format, rows, weights->size[0], input);
  return dot_floats(format, rows, weights->size[0], (global const float *)input,
                    has_aligned_pieces(weights) && has_aligned_pieces(inputs));
}

INLINE void write_sums(global float *result, uint length, float4 sums, global const float *bias) {
  FOR_OWN (r, MATVEC_ROWS) {
    float sum = r == 0 ? sums.x : r == 1 ? sums.y : r == 2 ? sums.z : sums.w;
    if (own_row(r) < length) result[own_row(r)] = bias ? sum + bias[own_row(r)] : sum;
  }
}

// With `experts`, each row of the result names its matrix of weights, and is 0 if there is none.
#define MATVEC(format)                                                                         \
  TEAM_KERNEL matvec_##format(OUTPUT(result), INPUT(weights), INPUT(inputs), INPUT(bias),      \
                              INPUT(experts)) {                                                \
    local float4 room[LANES];                                                                  \
    uint3 place = own_place(&result);                                                          \
    uint3 matrix = experts_data ? (uint3)(0, (uint)index_at(&experts, experts_data, place), 0) \
                                : weights_place(&weights, &result, place);                     \
    float4 sums = 0;                                                                           \
    if (matrix.y < weights.size[2]) {                                                          \
      sums = dot_four_rows(format, &weights, ROW(weights, matrix), &inputs,                    \
                           REPEATED_ROW(inputs, place));                                       \
    }                                                                                          \
    sums = team_sum4(sums, room);                                                              \
    write_sums((global float *)ROW(result, place), result.size[0], sums,                       \
               bias_data ? (global const float *)REPEATED_ROW(bias, place) : 0);               \
  }
EACH_WEIGHT_FORMAT(MATVEC)
