// The blocks of the quantised formats.
//
// A weight is its code times a scale, plus an offset. Both hold for at least 16 weights in a run,
// whose codes come from 16 bytes in a run. `at` counts weights from the start of the block.

INLINE bool is_quantised(int format) {
  return format >= Q4_0 && format <= Q6_K;
}
INLINE uint block_length(int format) {
  return format >= Q2_K ? 256 : 32;
}

INLINE uint block_bytes(int format) {
  switch (format) {
    case Q4_0:
      return 18;
    case Q4_1:
      return 20;
    case Q5_0:
      return 22;
    case Q5_1:
      return 24;
    case Q8_0:
      return 34;
    case Q2_K:
      return 84;
    case Q3_K:
      return 110;
    case Q4_K:
      return 144;
    case Q5_K:
      return 176;
    default:
      return 210;
  }
}

INLINE float half_at(global const uchar *bytes) {
  return vload_half(0, (global const half *)bytes);
}

// A GPU's time goes with the number of reads, and each must be aligned. So this takes the aligned
// vectors that hold the bytes, and shifts them into place.
INLINE uint4 sixteen_skewed_bytes(global const uchar *bytes) {
  uint skew = (size_t)bytes % 8;
  global const uint2 *pairs = (global const uint2 *)(bytes - skew);
  uint4 first = (uint4)(pairs[0], pairs[1]);
  uint2 last = pairs[skew ? 2 : 1];
  uint4 low = skew & 4 ? (uint4)(first.yzw, last.x) : first;
  uint4 high = (uint4)(low.yzw, skew & 4 ? last.y : last.x);
  return convert_uint4(upsample(high, low) >> (ulong)(skew % 4 * 8));
}

// A block is as aligned as its size.
INLINE uint4 sixteen_bytes(int format, global const uchar *bytes) {
  if (block_bytes(format) % 16 == 0) return *(global const uint4 *)bytes;
  if (block_bytes(format) % 4 == 0) return vload4(0, (global const uint *)bytes);
  if (!FOR_PROCESSORS) return sixteen_skewed_bytes(bytes);
  return as_uint4(vload8(0, (global const ushort *)bytes));
}

// Some bits of sixteen codes: a field in each of sixteen bytes. Fields are numbered from the
// lowest.
typedef struct {
  uint start, width, number;
} field;

INLINE field two_bit_field(uint start, uint at) {
  return (field){start + at / 128 * 32 + at % 32, 2, at / 32 % 4};
}

INLINE field low_field(int format, uint at) {
  switch (format) {
    case Q8_0:
      return (field){2 + at, 8, 0};
    case Q2_K:
    case Q3_K:
      return two_bit_field(format == Q2_K ? 16 : 32, at);
    case Q4_K:
    case Q5_K:
      return (field){block_bytes(format) - 128 + at / 64 * 32 + at % 32, 4, at / 32 % 2};
    case Q6_K:
      return (field){at / 128 * 64 + at % 64, 4, at / 64 % 2};
    default:
      return (field){block_bytes(format) - 16, 4, at / 16};
  }
}

INLINE bool has_high_field(int format) {
  return format == Q3_K || format == Q5_K || format == Q6_K;
}

INLINE field high_field(int format, uint at) {
  if (format == Q6_K) return two_bit_field(128, at);
  return (field){(format == Q5_K ? 16 : 0) + at % 32, 1, at / 32};
}

INLINE uint field_mask(field bits) {
  return ((1u << bits.width) - 1) * 0x01010101;
}

INLINE uint4 read_field(int format, global const uchar *block, field bits) {
  return sixteen_bytes(format, block + bits.start) >> (bits.width * bits.number) & field_mask(bits);
}

// Q5_0 and Q5_1 keep these packed, before the rest.
INLINE global const ushort *fifth_bits(int format, global const uchar *block) {
  return (global const ushort *)(block + block_bytes(format) - 20);
}

// The multiplication sends each of the lowest four bits to the fifth place of its own byte.
#define SPREAD_FIFTH_BITS(bits) (((bits)&15) * 0x02040810 & 0x10101010)

// Sixteen signed bytes, from a multiple of 16 on.
INLINE uint4 codes_of(int format, global const uchar *block, uint at) {
  field low = low_field(format, at);
  uint4 codes = read_field(format, block, low);
  if (has_high_field(format))
    codes |= read_field(format, block, high_field(format, at)) << low.width;
  if (format == Q5_0 || format == Q5_1)
    codes |= SPREAD_FIFTH_BITS((uint4)fifth_bits(format, block)[at / 16] >> (uint4)(0, 4, 8, 12));
  return codes;
}

// Twelve bytes hold eight scales and eight minima, of six bits each. The last four of each borrow
// the top bits of the first four.
INLINE uint4 six_bit_pairs(global const uchar *block) {
  uint3 packed =
      FOR_PROCESSORS ? vload3(0, (global const uint *)block + 1) : sixteen_bytes(Q4_K, block).yzw;
  uint2 first = packed.xy & 0x3f3f3f3f;
  uint2 last = (packed.zz >> (uint2)(0, 4) & 0x0f0f0f0f) | (packed.xy >> 2 & 0x30303030);
  return (uint4)(first.x, last.x, first.y, last.y);
}

// Two halves come before those bytes, and a GPU has them from the same read.
INLINE float half_before_pairs(global const uchar *block, uint number) {
  if (FOR_PROCESSORS) return half_at(block + 2 * number);
  ushort bits = sixteen_bytes(Q4_K, block).x >> 16 * number;
  return vload_half(0, (const half *)&bits);
}

// Here twelve bytes hold sixteen scales: all the low four bits, and then all the high two.
INLINE uint4 six_bit_scales(global const uchar *bytes) {
  uint2 low = as_uint2(vload4(0, (global const ushort *)bytes));
  uint high = as_uint(vload2(2, (global const ushort *)bytes));
  return ((uint4)(low, low >> 4) & 0x0f0f0f0f) | ((uint4)high >> (uint4)(0, 2, 4, 6) & 0x03030303)
                                                     << 4;
}

// A processor converts all sixteen at once, and an unrolled loop then finds them ready.
INLINE float scaled_byte(float scale, uint4 bytes, uint number) {
#if FOR_PROCESSORS
  return shuffle(scale * convert_float16(as_char16(bytes)), (uint2)number).x;
#else
  uint2 half_of = number < 8 ? bytes.lo : bytes.hi;
  return scale * (char)((number & 4 ? half_of.y : half_of.x) >> (number % 4 * 8));
#endif
}

INLINE float scale_of(int format, global const uchar *block, uint at) {
  switch (format) {
    case Q2_K:
      return scaled_byte(half_at(block + 80), sixteen_bytes(format, block) & 0x0f0f0f0f, at / 16);
    case Q3_K:
      return scaled_byte(half_at(block + 108),
                         as_uint4(as_char16(six_bit_scales(block + 96)) - (char)32), at / 16);
    case Q4_K:
    case Q5_K:
      return scaled_byte(half_before_pairs(block, 0), six_bit_pairs(block), at / 32);
    case Q6_K:
      if (!FOR_PROCESSORS) return half_at(block + 208) * (char)block[192 + at / 16];
      return scaled_byte(half_at(block + 208), sixteen_bytes(format, block + 192), at / 16);
    default:
      return half_at(block);
  }
}

// A format either stores its offsets, or has one code that stands for 0.
INLINE bool has_offsets(int format) {
  return format == Q4_1 || format == Q5_1 || format == Q2_K || format == Q4_K || format == Q5_K;
}

INLINE int code_for_zero(int format) {
  return format == Q3_K ? 4 : format == Q4_0 ? 8 : format == Q5_0 ? 16 : format == Q6_K ? 32 : 0;
}

INLINE float offset_of(int format, global const uchar *block, uint at) {
  switch (format) {
    case Q2_K:
      return scaled_byte(-half_at(block + 82), sixteen_bytes(format, block) >> 4 & 0x0f0f0f0f,
                         at / 16);
    case Q4_K:
    case Q5_K:
      return scaled_byte(-half_before_pairs(block, 1), six_bit_pairs(block), 8 + at / 32);
    default:
      return half_at(block + 2);
  }
}

// ---- Writing

// The codes of a block of 32, chosen by ggml's rules.
// Returns the scale and the offset.
INLINE float2 choose_codes(int format, const float *values, int *codes) {
#pragma OPENCL FP_CONTRACT OFF
  float least = values[0], most = values[0], farthest = 0;
  for (uint i = 0; i < 32; i++) {
    least = min(least, values[i]);
    most = max(most, values[i]);
    if (fabs(values[i]) > fabs(farthest)) farthest = values[i];
  }
  int levels = format <= Q4_1 ? 16 : 32;
  bool has_offset = has_offsets(format);
  float scale = format == Q8_0 ? fabs(farthest) / 127
                : has_offset   ? (most - least) / (levels - 1)
                               : farthest / (-levels / 2);
  float inverse = scale != 0 ? 1 / scale : 0;
  float rounding = has_offset ? 0.5f : levels / 2 + 0.5f;
  for (uint i = 0; i < 32; i++) {
    float exact = (values[i] - (has_offset ? least : 0)) * inverse;
    codes[i] = format == Q8_0 ? (int)round(exact) : min((int)(exact + rounding), levels - 1);
  }
  return (float2)(scale, least);
}

INLINE void write_block(int format, global uchar *block, const float *values) {
  int codes[32];
  float2 scaling = choose_codes(format, values, codes);
  global ushort *header = (global ushort *)block;
  vstore_half(scaling.x, 0, (global half *)header++);
  if (has_offsets(format)) vstore_half(scaling.y, 0, (global half *)header++);
  for (uint first = 0; first < 32 && (format == Q5_0 || format == Q5_1); first += 16) {
    int high_bits = 0;
    for (uint i = 0; i < 16; i++) {
      high_bits |= codes[first + i] >> 4 << i;
    }
    *header++ = high_bits;
  }
  for (uint i = 0; i < (format == Q8_0 ? 32 : 16); i++) {
    ((global uchar *)header)[i] = format == Q8_0 ? codes[i] : (codes[i] & 15) | codes[i + 16] << 4;
  }
}
