// Weights times a row of inputs, on a GPU.

INLINE bool has_aligned_rows(const layout *tensor) {
  return (tensor->offset | tensor->stride[1] | tensor->stride[2] | tensor->stride[3]) % 16 == 0;
}

// Eight from each row, and then from the inputs.
INLINE void read_eights(uint8 *eights, int format, global const uchar **rows,
                        global const uchar *input, uint i) {
  UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
    eights[r] = read_eight(format, rows[r], i);
  }
  eights[MATVEC_ROWS] = read_eight(F32, input, i);
}

INLINE float4 dot_floats(int format, global const uchar **rows, const layout *weights,
                         const layout *inputs, global const uchar *input, crew own) {
  float sums[MATVEC_ROWS] = {0};
  uint whole = has_aligned_rows(weights) && has_aligned_rows(inputs) ? weights->size[0] / 8 * 8 : 0;
  uint step = own.size * 8, i = own.lane * 8;
  uint8 eights[MATVEC_ROWS + 1];
  if (i < whole) read_eights(eights, format, rows, input, i);
  // Each turn reads for the next. Otherwise a compiler would save registers, and read row by row.
  ROLLED while (i < whole) {
    i += step;
    UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
      sums[r] += dot_eight(format, eights[r], eights[MATVEC_ROWS]);
    }
    if (i < whole) read_eights(eights, format, rows, input, i);
  }
  return (float4)(sums[0], sums[1], sums[2], sums[3]) +
         dot_singly(format, rows, whole, weights->size[0], (global const float *)input, own);
}

// ---- Codes, which are taken in runs of sixteen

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

INLINE float16 read_run(global const uchar *row, uint number) {
  global const float4 *pieces = (global const float4 *)row + 4 * number;
  return (float16)(pieces[0], pieces[1], pieces[2], pieces[3]);
}

// A rounded row has the codes of all its runs. Then each has its scale, and the sum of what its
// codes stand for. A lane rounds a run.
TEAM_KERNEL round_inputs(OUTPUT(rounded), INPUT(inputs)) {
  uint number = get_global_id(0), runs = inputs.size[0] / 16;
  global uint4 *to = (global uint4 *)ROW(rounded, own_place(&inputs));
  global const uchar *from = ROW(inputs, own_place(&inputs));
  if (number >= runs) return;
  float16 values = read_run(from, number);
  // As bits, a NaN is the largest of all, and so reaches the result through the scale.
  int8 eight = max(as_int8(fabs(values.lo)), as_int8(fabs(values.hi)));
  int4 four = max(eight.lo, eight.hi);
  float largest = as_float(max(max(four.x, four.y), max(four.z, four.w)));
  float inverse = largest > 0x1p-120f ? 127 / largest : 0, scale = largest * (1.0f / 127);
  uint4 codes = as_uint4(convert_char16(convert_int16(rint(values * inverse))));
  to[number] = codes;
  ((global float2 *)(to + runs))[number] = (float2)(scale, dot_words(codes, 0x01010101) * scale);
}

INLINE float run_sum(float16 values) {
  return piece_sum((values.lo + values.hi).lo + (values.lo + values.hi).hi);
}

// With rounded inputs, a lane takes a portion at a time: runs whose codes share their bytes. Those
// of some formats are not neighbours, and two or four portions then share eight runs.
INLINE uint runs_apart(int format) {
  return format == Q6_K ? 4 : format == Q2_K || format == Q3_K ? 2 : 1;
}

INLINE uint first_in_portion(int format, uint portion, uint runs) {
  uint apart = runs_apart(format);
  return portion / apart * apart * runs + portion % apart;
}

INLINE float4 dot_runs(int format, global const uchar **rows, uint length,
                       global const uchar *input, bool is_rounded, crew own) {
  float sums[MATVEC_ROWS] = {0};
  uint runs = is_rounded ? PORTION_LENGTH(format) / 16 : 1;
  uint runs_in_block = block_length(format) / 16;
  global const uint4 *input_codes = (global const uint4 *)input;
  ROLLED for (uint portion = own.lane; portion < length / 16 / runs; portion += own.size) {
    uint first = first_in_portion(format, portion, runs);
    size_t offset = (size_t)(first / runs_in_block) * block_bytes(format);
    UNROLL for (uint n = 0; n < runs; n++) {
      uint number = first + n * runs_apart(format);
      uint at = first % runs_in_block * 16 | n * runs_apart(format) * 16;
      float16 values = is_rounded ? 0 : read_run(input, number);
      float2 factors = is_rounded ? ((global const float2 *)(input_codes + length / 16))[number]
                                  : (float2)(1, run_sum(values));
      UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
        global const uchar *block = rows[r] + offset;
        uint4 codes = codes_of(format, block, at);
        float product = is_rounded ? dot_words(codes, input_codes[number]) * factors.x
                                   : run_sum(convert_float16(as_char16(codes)) * values);
        if (code_for_zero(format)) product -= code_for_zero(format) * factors.y;
        sums[r] += product * scale_of(format, block, at);
        if (has_offsets(format)) sums[r] += factors.y * offset_of(format, block, at);
      }
    }
  }
  return (float4)(sums[0], sums[1], sums[2], sums[3]);
}

INLINE float4 dot_codes(int format, global const uchar **rows, uint length,
                        global const uchar *input, bool is_rounded, crew own) {
  return is_rounded ? dot_runs(format, rows, length, input, true, own)
                    : dot_runs(format, rows, length, input, false, own);
}
