// Quantised weights times rounded inputs, on a GPU. A lane takes a run at a time.

typedef struct {
  uint8 codes;
  float2 sums; // of what each half of the codes stands for
  float scale;
} run;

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

INLINE float2 dot_halves(uint8 codes, uint8 inputs) {
  return (float2)(dot_words(codes.lo, inputs.lo), dot_words(codes.hi, inputs.hi));
}

INLINE void store_rounded(global uchar *to, global const float *input, uint runs) {
  FOR_OWN (number, runs) {
    rounded_run own = round_run(input + (size_t)number * 32);
    ((global run *)to)[number] =
        (run){own.codes, dot_halves(0x01010101, own.codes) * own.scale, own.scale};
  }
}

INLINE float2 add_run(float2 sum, int format, global const uchar *block, uint at,
                      global const run *input) {
  uint8 codes = (uint8)(codes_of(format, block, at), codes_of(format, block, at + 16));
  float2 products = dot_halves(codes, input->codes) * input->scale;
  if (code_for_zero(format)) products -= code_for_zero(format) * input->sums;
  uint second = format == Q2_K || format == Q3_K || format == Q6_K ? at + 16 : at;
  sum += products * (float2)(scale_of(format, block, at), scale_of(format, block, second));
  if (has_offsets(format))
    sum += input->sums * (float2)(offset_of(format, block, at), offset_of(format, block, second));
  return sum;
}

INLINE float4 dot_codes(int format, global const uchar **rows, uint length,
                        global const uchar *runs) {
  float2 sums[MATVEC_ROWS] = {0};
  uint runs_in_block = block_length(format) / 32;
  FOR_OWN (number, length / 32) {
    UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
      global const uchar *block = rows[r] + (size_t)(number / runs_in_block) * block_bytes(format);
      sums[r] = add_run(sums[r], format, block, number % runs_in_block * 32,
                        (global const run *)runs + number);
    }
  }
  float8 all = (float8)(sums[0], sums[1], sums[2], sums[3]);
  return all.even + all.odd;
}
