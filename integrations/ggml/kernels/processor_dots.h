// Weights times a row of inputs, on a processor.

enum { AHEAD_BYTES = 2048 }; // how far ahead it fetches the weights

INLINE float4 dot_floats(int format, global const uchar **rows, const layout *weights,
                         const layout *inputs, global const uchar *input, crew own) {
  floats sums[MATVEC_ROWS] = {0};
  uint whole = weights->size[0] / PIECE * PIECE;
  for (uint i = 0; i < whole; i += PIECE) {
    UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
      prefetch(rows[r] + i * element_bytes(format) + AHEAD_BYTES, 1);
      sums[r] += read_piece(format, rows[r], i) * read_piece(F32, input, i);
    }
  }
  return (float4)(piece_sum(sums[0]), piece_sum(sums[1]), piece_sum(sums[2]), piece_sum(sums[3])) +
         dot_singly(format, rows, whole, weights->size[0], (global const float *)input, own);
}

// ---- Rounded inputs
// The widest vector holds the codes of a step, or a scale for each sixteen of a span.

enum { STEP_LENGTH = 64, RUNS_IN_SPAN = SPAN_LENGTH / 32 };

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

// The last of a row is filled up with zeros.
typedef struct {
  uint8 codes[RUNS_IN_SPAN];
  float16 scales;
  float16 sums; // of what the codes stand for
} span;

TEAM_KERNEL round_inputs(OUTPUT(rounded), INPUT(inputs)) {
  global uchar *to = ROW(rounded, own_place(&inputs));
  global const float *input = (global const float *)ROW(inputs, own_place(&inputs));
  uint runs = inputs.size[0] / 32;
  for (size_t number = 0; number < (runs + RUNS_IN_SPAN - 1) / RUNS_IN_SPAN * RUNS_IN_SPAN;
       number++) {
    rounded_run own = number < runs ? round_run(input + number * 32) : (rounded_run){0};
    global span *all = (global span *)to + number / RUNS_IN_SPAN;
    uint at = number % RUNS_IN_SPAN;
    float2 sums = (float2)(piece_sum(convert_float16(as_char16(own.codes.lo))),
                           piece_sum(convert_float16(as_char16(own.codes.hi))));
    all->codes[at] = own.codes;
    ((global float2 *)&all->scales)[at] = own.scale;
    ((global float2 *)&all->sums)[at] = sums * own.scale;
  }
}

// ---- Products of codes, summed for each word

// Compilers know this for one instruction.
INLINE int8 sum_pairs(short16 left, short16 right) {
  int16 products = convert_int16(left) * convert_int16(right);
  return products.even + products.odd;
}

// anydev's compiler knows this for another. It takes vectors of shorts, and codes under 128.
#define SUM_BYTE_PAIRS(codes, inputs) \
  (((codes) & (short)0x7f) * ((inputs) << 8 >> 8) + ((codes) >> 8 & (short)0x7f) * ((inputs) >> 8))

INLINE int8 dot_words(int format, uint8 codes, uint8 inputs) {
  short16 left = as_short16(codes), right = as_short16(inputs);
  if (format != Q8_0) return sum_pairs(SUM_BYTE_PAIRS(left, right), 1);
  return sum_pairs(left << 8 >> 8, right << 8 >> 8) + sum_pairs(left >> 8, right >> 8);
}

// ---- A span of weights

// It is one long block or several short ones. If it has too few, its last stands in for the rest.
typedef struct {
  global const uchar *start;
  uint length;
} weight_span;

INLINE uint span_bytes(int format) {
  return SPAN_LENGTH / block_length(format) * block_bytes(format);
}

INLINE global const uchar *block_at(int format, weight_span weights, uint at) {
  return weights.start + min(at, weights.length - 1) / block_length(format) * block_bytes(format);
}

INLINE uint16 read_fields(int format, weight_span weights, uint first, bool are_high) {
  uint4 bytes[4], shifts[4];
  field bits;
  UNROLL for (uint i = 0; i < 4; i++) {
    uint at = (first + i * 16) % block_length(format);
    bits = are_high ? high_field(format, at) : low_field(format, at);
    bytes[i] = sixteen_bytes(format, block_at(format, weights, first + i / 2 * 32) + bits.start);
    shifts[i] = bits.width * bits.number;
  }
  return (uint16)(bytes[0], bytes[1], bytes[2], bytes[3]) >>
             (uint16)(shifts[0], shifts[1], shifts[2], shifts[3]) &
         field_mask(bits);
}

INLINE uint8 fifth_bits_at(int format, weight_span weights, uint at) {
  return as_uint(vload2(0, fifth_bits(format, block_at(format, weights, at))));
}

INLINE uint16 step_codes(int format, weight_span weights, uint first) {
  uint16 codes = read_fields(format, weights, first, false);
  if (has_high_field(format))
    codes |= read_fields(format, weights, first, true) << low_field(format, 0).width;
  if (format == Q5_0 || format == Q5_1) {
    uint16 bits =
        (uint16)(fifth_bits_at(format, weights, first), fifth_bits_at(format, weights, first + 32));
    codes |= SPREAD_FIFTH_BITS(bits >> (as_uint16(STEPS) % 8 * 4));
  }
  return codes;
}

// The scales, or else the stored offsets. Short blocks start with the two.
INLINE float16 read_factors(int format, weight_span weights, bool are_offsets) {
  if (block_length(format) == SPAN_LENGTH) {
    float16 factors;
    UNROLL for (int i = 0; i < 16; i++) {
      float factor = are_offsets ? offset_of(format, weights.start, i * 16)
                                 : scale_of(format, weights.start, i * 16);
      factors = STEPS == i ? factor : factors;
    }
    return factors;
  }
  ushort8 halves;
  UNROLL for (uint i = 0; i < RUNS_IN_SPAN; i++) {
    ushort bits = ((global const ushort *)block_at(format, weights, i * 32))[are_offsets];
    halves = convert_short8(STEPS.lo) == (short)i ? bits : halves;
  }
  return vload_half8(0, (const half *)&halves).s0011223344556677;
}

INLINE float16 add_span(float16 sum, int format, weight_span weights, global const span *inputs) {
  prefetch(weights.start + AHEAD_BYTES, span_bytes(format));
  float16 scales = read_factors(format, weights, false);
  if (code_for_zero(format)) sum += scales * (inputs->sums * -code_for_zero(format));
  if (has_offsets(format)) sum += read_factors(format, weights, true) * inputs->sums;
  scales *= inputs->scales;
  UNROLL for (uint at = 0; at < SPAN_LENGTH; at += STEP_LENGTH) {
    if (at >= weights.length) break;
    uint16 codes = step_codes(format, weights, at);
    uint16 rounded = *(global const uint16 *)(inputs->codes + at / 32);
    int16 products =
        (int16)(dot_words(format, codes.lo, rounded.lo), dot_words(format, codes.hi, rounded.hi));
    sum += convert_float16(products) * shuffle(scales, as_uint16(STEPS) / 4 + at / 16);
  }
  return sum;
}

// On a processor, the inputs are always rounded.
INLINE float4 dot_codes(int format, global const uchar **rows, uint length,
                        global const uchar *rounded, bool is_rounded, crew own) {
  float16 sums[MATVEC_ROWS] = {0};
  global const span *inputs = (global const span *)rounded;
  size_t offset = 0;
  for (; length >= SPAN_LENGTH; length -= SPAN_LENGTH, inputs++) {
    UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
      sums[r] = add_span(sums[r], format, (weight_span){rows[r] + offset, SPAN_LENGTH}, inputs);
    }
    offset += span_bytes(format);
  }
  if (block_length(format) < SPAN_LENGTH && length) {
    UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
      sums[r] = add_span(sums[r], format, (weight_span){rows[r] + offset, length}, inputs);
    }
  }
  return (float4)(piece_sum(sums[0]), piece_sum(sums[1]), piece_sum(sums[2]), piece_sum(sums[3]));
}
