// Reading and writing rows of each format, as floats.

// ---- Quantised blocks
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

// A block is as aligned as its size, and a GPU's widest read needs all of that.
INLINE uint4 sixteen_bytes(int format, global const uchar *bytes) {
  if (block_bytes(format) % 16 == 0) return *(global const uint4 *)bytes;
  if (block_bytes(format) % 4 == 0) return vload4(0, (global const uint *)bytes);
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
INLINE uint4 six_bit_pairs(global const uchar *bytes) {
  uint3 packed = vload3(0, (global const uint *)bytes);
  uint2 first = packed.xy & 0x3f3f3f3f;
  uint2 last = (packed.zz >> (uint2)(0, 4) & 0x0f0f0f0f) | (packed.xy >> 2 & 0x30303030);
  return (uint4)(first.x, last.x, first.y, last.y);
}

// Here they hold sixteen scales: all the low four bits, and then all the high two.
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
      return scaled_byte(half_at(block), six_bit_pairs(block + 4), at / 32);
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
      return scaled_byte(-half_at(block + 2), six_bit_pairs(block + 4), 8 + at / 32);
    default:
      return half_at(block + 2);
  }
}

// ---- Reading

INLINE uint element_bytes(int format) {
  return format == F16 || format == BF16 ? 2 : 4;
}

INLINE float read_one(int format, global const uchar *element) {
  switch (format) {
    case F32:
      return *(global const float *)element;
    case F16:
      return half_at(element);
    case BF16:
      return as_float((uint) * (global const ushort *)element << 16);
    default:
      return *(global const int *)element;
  }
}

INLINE floats read_packed(int format, global const uchar *row, uint i) {
  switch (format) {
    case F32:
      return load_piece(0, (global const float *)row + i);
    case F16:
      return load_halves(0, (global const half *)row + i);
    case BF16:
      return as_floats(to_ints(load_piece(0, (global const ushort *)row + i)) << 16);
    default:
      return to_floats(load_piece(0, (global const int *)row + i));
  }
}

// A GPU reads a whole piece at once only if it knows that the piece is aligned.
INLINE bool has_aligned_pieces(const layout *tensor) {
  ulong bits = tensor->offset | tensor->stride[1] | tensor->stride[2] | tensor->stride[3];
  return FOR_PROCESSORS || (bits & (PIECE * element_bytes(tensor->format) - 1)) == 0;
}

INLINE floats read_aligned(int format, global const uchar *row, uint i) {
#if !FOR_PROCESSORS
  if (format == F32) return *(global const floats *)((global const float *)row + i);
  ushort4 bits = *(global const ushort4 *)((global const ushort *)row + i);
  return format == F16 ? vload_half4(0, (const half *)&bits) : as_floats(to_ints(bits) << 16);
#else
  return read_packed(format, row, i);
#endif
}

// From a row that is not quantised. It repeats up to `length`, and is 0 from there on.
INLINE floats read_repeated(const layout *tensor, global const uchar *row, uint i, uint length) {
  if (i + PIECE <= tensor->size[0] && tensor->stride[0] == element_bytes(tensor->format)) {
    return read_packed(tensor->format, row, i);
  }
  if (tensor->size[0] == 1 && i + PIECE <= length) return read_one(tensor->format, row);
  floats piece = 0;
  ROLLED for (uint j = i; j < min(i + PIECE, length); j++) {
    float value = read_one(tensor->format, row + wrapped(j, tensor->size[0]) * tensor->stride[0]);
    piece = STEPS == (int)(j - i) ? value : piece;
  }
  return piece;
}

INLINE floats read_plain(const layout *tensor, global const uchar *row, uint i) {
  return read_repeated(tensor, row, i, tensor->size[0]);
}

// Its code is short only if the format is a constant.
INLINE float16 read_sixteen(int format, global const uchar *row, uint i) {
  global const uchar *block = row + i / block_length(format) * block_bytes(format);
  uint at = i % block_length(format);
  float16 codes = convert_float16(as_char16(codes_of(format, block, at)));
  if (has_offsets(format))
    return codes * scale_of(format, block, at) + offset_of(format, block, at);
  return (codes - code_for_zero(format)) * scale_of(format, block, at);
}

INLINE floats read_quantised(int format, global const uchar *row, uint i) {
#if PIECE == 16
  return read_sixteen(format, row, i);
#else
  float16 all = read_sixteen(format, row, i / 16 * 16);
  float8 eight = i & 8 ? all.hi : all.lo;
  return i & 4 ? eight.hi : eight.lo;
#endif
}

static floats read_any(const layout *tensor, global const uchar *row, uint i) {
#define READ_CASE(format) \
  case format:            \
    return read_quantised(format, row, i);
  switch (tensor->format) {
    EACH_SIMPLE_QUANT(READ_CASE)
    EACH_K_QUANT(READ_CASE)
    default:
      return read_plain(tensor, row, i);
  }
}

// ---- Writing

// Rounds to the nearest, and keeps a NaN one.
#define BFLOAT_BITS(bits)                               \
  (((bits)&0x7fffffff) > 0x7f800000 ? (bits) >> 16 | 64 \
                                    : ((bits) + 0x7fff + ((bits) >> 16 & 1)) >> 16)

INLINE void write_one(int format, global uchar *element, float value) {
  switch (format) {
    case F32:
      *(global float *)element = value;
      break;
    case F16:
      vstore_half(value, 0, (global half *)element);
      break;
    case BF16:
      *(global ushort *)element = BFLOAT_BITS(as_int(value));
      break;
    default:
      *(global int *)element = value;
  }
}

INLINE void write_packed(int format, global uchar *row, uint i, floats piece) {
  switch (format) {
    case F32:
      store_piece(piece, 0, (global float *)row + i);
      break;
    case F16:
      store_halves(piece, 0, (global half *)row + i);
      break;
    case BF16:
      store_piece(to_ushorts(BFLOAT_BITS(as_ints(piece))), 0, (global ushort *)row + i);
      break;
    default:
      store_piece(to_ints(piece), 0, (global int *)row + i);
  }
}

// To a row that is not quantised. What lies past its end is left out.
INLINE void write_plain(const layout *tensor, global uchar *row, uint i, floats piece) {
  if (i + PIECE <= tensor->size[0] && tensor->stride[0] == element_bytes(tensor->format)) {
    write_packed(tensor->format, row, i, piece);
    return;
  }
  float values[PIECE];
  store_piece(piece, 0, values);
  ROLLED for (uint j = i; j < min(i + PIECE, tensor->size[0]); j++) {
    write_one(tensor->format, row + j * tensor->stride[0], values[j - i]);
  }
}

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
