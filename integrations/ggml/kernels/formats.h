// Reading and writing rows of each format, as floats.
#include "blocks.h"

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

// A GPU moves a whole piece at once only if the piece is aligned.
#if FOR_PROCESSORS
#define PIECE_AT(Type, row, i) load_piece(0, (global const Type *)(row) + (i))
#define PUT_PIECE(Type, row, i, piece) store_piece(piece, 0, (global Type *)(row) + (i))
#else
#define PIECE_AT(Type, row, i) (*(global const Type##4 *)((global const Type *)(row) + (i)))
#define PUT_PIECE(Type, row, i, piece) (*(global Type##4 *)((global Type *)(row) + (i)) = (piece))
#endif

// Whether `count` elements from `i` on can be moved as pieces.
INLINE bool are_pieces(const layout *tensor, global const uchar *row, uint i, uint count) {
  uint bytes = element_bytes(tensor->format);
  return i + count <= tensor->size[0] && tensor->stride[0] == bytes &&
         (FOR_PROCESSORS || (((size_t)row + i * bytes) & (PIECE * bytes - 1)) == 0);
}

INLINE floats read_piece(int format, global const uchar *row, uint i) {
  if (format == F32) return PIECE_AT(float, row, i);
  if (format == I32) return to_floats(PIECE_AT(int, row, i));
  ushorts bits = PIECE_AT(ushort, row, i);
  return format == F16 ? load_halves(0, (const half *)&bits) : as_floats(to_ints(bits) << 16);
}

#if !FOR_PROCESSORS
// Two pieces, which are aligned together. Halves then take just one read. The bits are converted
// only in dot_eight, since that waits for the read.
INLINE uint8 read_eight(int format, global const uchar *row, uint i) {
  global const uint4 *vectors = (global const uint4 *)(row + (size_t)i * element_bytes(format));
  return (uint8)(vectors[0], format == F32 ? vectors[1] : 0);
}

INLINE float dot_eight(int format, uint8 bits, uint8 float_bits) {
  ushort8 halves = as_ushort8(bits.lo);
  float8 left = format == F32   ? as_float8(bits)
                : format == F16 ? vload_half8(0, (const half *)&halves)
                                : as_float8(convert_uint8(halves) << 16);
  return dot(left.lo, as_float4(float_bits.lo)) + dot(left.hi, as_float4(float_bits.hi));
}
#endif

// From a row that is not quantised. It repeats up to `length`, and is 0 from there on.
INLINE floats read_repeated(const layout *tensor, global const uchar *row, uint i, uint length) {
  if (are_pieces(tensor, row, i, PIECE)) return read_piece(tensor->format, row, i);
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

// A batch is some of a lane's pieces. A GPU waits once for all of them, if the row is ordinary.
#define BATCH (FOR_PROCESSORS ? 1 : 8)
#define FOR_BATCHES(first, length) \
  for (uint first = 0; first < (length); first += BATCH * LANES * PIECE)
#define IN_BATCH(first, number) ((first) + ((number)*LANES + LANE) * PIECE)

INLINE bool is_ordinary(const layout *tensor, global const uchar *row, uint length) {
  return BATCH > 1 && tensor->format == F32 && length % PIECE == 0 &&
         are_pieces(tensor, row, 0, length);
}

// With this, a loop that is not unrolled can leave the batch in registers.
INLINE void shift_batch(floats *pieces, floats last) {
  UNROLL for (uint n = 1; n < BATCH; n++) {
    pieces[n - 1] = pieces[n];
  }
  pieces[BATCH - 1] = last;
}

INLINE void read_batch(floats *pieces, const layout *tensor, global const uchar *row, uint first,
                       uint length) {
  if (is_ordinary(tensor, row, length)) {
    UNROLL for (uint n = 0; n < BATCH; n++) {
      pieces[n] = IN_BATCH(first, n) < length ? read_piece(F32, row, IN_BATCH(first, n)) : 0;
    }
    return;
  }
  ROLLED for (uint n = 0; n < BATCH; n++) {
    shift_batch(pieces, read_repeated(tensor, row, IN_BATCH(first, n), length));
  }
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

static floats read_any_quantised(int format, global const uchar *row, uint i) {
#define READ_CASE(format) \
  case format:            \
    return read_quantised(format, row, i);
  switch (format) {
    EACH_SIMPLE_QUANT(READ_CASE)
    EACH_K_QUANT(READ_CASE)
  }
  return 0;
}

INLINE floats read_any(const layout *tensor, global const uchar *row, uint i) {
  if (is_quantised(tensor->format)) return read_any_quantised(tensor->format, row, i);
  return read_plain(tensor, row, i);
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

INLINE void write_piece(int format, global uchar *row, uint i, floats piece) {
  ushorts bits;
  switch (format) {
    case F32:
      PUT_PIECE(float, row, i, piece);
      break;
    case F16:
      store_halves(piece, 0, (half *)&bits);
      PUT_PIECE(ushort, row, i, bits);
      break;
    case BF16:
      PUT_PIECE(ushort, row, i, to_ushorts(BFLOAT_BITS(as_ints(piece))));
      break;
    default:
      PUT_PIECE(int, row, i, to_ints(piece));
  }
}

// To a row that is not quantised. What lies past its end is left out.
INLINE void write_plain(const layout *tensor, global uchar *row, uint i, floats piece) {
  if (are_pieces(tensor, row, i, PIECE)) {
    write_piece(tensor->format, row, i, piece);
    return;
  }
  ROLLED for (uint j = i; j < min(i + PIECE, tensor->size[0]); j++) {
    write_one(tensor->format, row + j * tensor->stride[0], piece.s0);
    piece = shuffle(piece, as_uints(STEPS + 1) % PIECE);
  }
}

// It may change the pieces.
INLINE void write_batch(const layout *tensor, global uchar *row, uint first, floats *pieces) {
  uint length = tensor->size[0];
  if (is_ordinary(tensor, row, length)) {
    UNROLL for (uint n = 0; n < BATCH; n++) {
      if (IN_BATCH(first, n) < length) write_piece(F32, row, IN_BATCH(first, n), pieces[n]);
    }
    return;
  }
  ROLLED for (uint n = 0; n < BATCH; n++) {
    write_plain(tensor, row, IN_BATCH(first, n), pieces[0]);
    shift_batch(pieces, 0);
  }
}
