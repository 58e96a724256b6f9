// Products with few rows of inputs, as in generating a token. Reading the weights takes the time.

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
// A run of 32 has its products summed in parts. Each half of the parts is of one half of the run.

#if FOR_PROCESSORS
typedef float8 parts;

// Compilers know this for one instruction.
INLINE int8 sum_pairs(short16 left, short16 right) {
  int16 products = convert_int16(left) * convert_int16(right);
  return products.even + products.odd;
}

INLINE parts dot_parts(uint8 codes, uint8 inputs, bool is_signed) {
  short16 left = as_short16(codes), right = as_short16(inputs);
  short16 even = is_signed ? left << 8 >> 8 : left & (short)0xff;
  short16 odd = is_signed ? left >> 8 : as_short16(as_ushort16(left) >> 8);
  return convert_float8(sum_pairs(even, right << 8 >> 8) + sum_pairs(odd, right >> 8));
}

#define sum_of_parts(x) piece_sum((floats)(x, (parts)0))
#define parts_of(low, high) ((parts)((float4)(low), (float4)(high)))
#else
typedef float2 parts;

INLINE int dot_word(uint codes, uint inputs) {
#ifdef __opencl_c_integer_dot_product_input_4x8bit_packed
  return dot_4x8packed_ss_int(codes, inputs);
#else
  int4 products = convert_int4(as_char4(codes)) * convert_int4(as_char4(inputs));
  return products.x + products.y + products.z + products.w;
#endif
}

INLINE int dot_words(uint4 codes, uint4 inputs) {
  return dot_word(codes.x, inputs.x) + dot_word(codes.y, inputs.y) + dot_word(codes.z, inputs.z) +
         dot_word(codes.w, inputs.w);
}

INLINE parts dot_parts(uint8 codes, uint8 inputs, bool is_signed) {
  return (parts)(dot_words(codes.lo, inputs.lo), dot_words(codes.hi, inputs.hi));
}

#define sum_of_parts(x) ((x).lo + (x).hi)
#define parts_of(low, high) ((parts)(low, high))
#endif

// It takes RUN_BYTES.
typedef struct {
  uint8 codes;
  parts sums; // of what the codes stand for
  float scale;
} run;

TEAM_KERNEL round_inputs(OUTPUT(runs), INPUT(inputs)) {
  uint3 place = own_place(&inputs);
  global const float *input = (global const float *)ROW(inputs, place);
  FOR_OWN (number, inputs.size[0] / 32) {
    float16 low = vload16(2 * number, input), high = vload16(2 * number + 1, input);
    float16 sizes = max(fabs(low), fabs(high));
    float8 eight = max(sizes.lo, sizes.hi);
    float4 four = max(eight.lo, eight.hi);
    float largest = max(max(four.x, four.y), max(four.z, four.w));
    float inverse = largest > 0x1p-120f ? 127 / largest : 0;
    uint8 codes = (uint8)(as_uint4(convert_char16(convert_int16(rint(low * inverse)))),
                          as_uint4(convert_char16(convert_int16(rint(high * inverse)))));
    global run *rounded = (global run *)(ROW(runs, place) + number * RUN_BYTES);
    *rounded = (run){codes, dot_parts(0x01010101, codes, false) * (largest / 127), largest / 127};
  }
}

INLINE parts add_run(parts sum, int format, global const uchar *block, uint at,
                     global const run *input) {
  uint8 codes = (uint8)(codes_of(format, block, at), codes_of(format, block, at + 16));
  parts products = dot_parts(codes, input->codes, format == Q8_0) * input->scale;
  if (code_for_zero(format)) products -= code_for_zero(format) * input->sums;
  uint second = format == Q2_K || format == Q3_K || format == Q6_K ? at + 16 : at;
  sum += products * parts_of(scale_of(format, block, at), scale_of(format, block, second));
  if (has_offsets(format))
    sum += input->sums * parts_of(offset_of(format, block, at), offset_of(format, block, second));
  return sum;
}

// A processor takes a whole block at a time, so that it decodes the scales once.
INLINE float4 dot_codes(int format, global const uchar **rows, uint length,
                        global const uchar *runs) {
  parts sums[MATVEC_ROWS] = {0};
  uint runs_in_block = block_length(format) / 32;
  uint batch = FOR_PROCESSORS ? runs_in_block : 1;
  FOR_OWN (number, length / 32 / batch) {
    UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
      global const uchar *block =
          rows[r] + (size_t)(number / (runs_in_block / batch)) * block_bytes(format);
      UNROLL for (uint i = 0; i < batch; i++) {
        uint at = (number * batch + i) % runs_in_block * 32;
        sums[r] = add_run(sums[r], format, block, at,
                          (global const run *)(runs + ((size_t)number * batch + i) * RUN_BYTES));
      }
    }
  }
  return (float4)(sum_of_parts(sums[0]), sum_of_parts(sums[1]), sum_of_parts(sums[2]),
                  sum_of_parts(sums[3]));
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
