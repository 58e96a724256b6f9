// Products with many rows of rounded inputs, for a processor that multiplies bytes. As in
// matmul.cl, a team decodes a panel of the weights for its tile, but here the codes stay bytes.

enum { MOST_IN_STRIP = 8 }; // rows of inputs whose sums are in registers. It divides MOST_ROWS

typedef short shorts __attribute__((ext_vector_type(32)));
typedef int twice_ints __attribute__((ext_vector_type(32)));

// A span of sixteen rows of weights. A vector has one word or factor from each row.
typedef struct {
  floats words[SPAN_LENGTH / 4];
  floats scales[16], offsets[16];
} byte_panel;

INLINE void decode_span(local byte_panel *panel, uint row, int format, weight_span weights) {
  UNROLL for (uint at = 0; at < SPAN_LENGTH; at += STEP_LENGTH) {
    panel->words[at / 4 + row] = as_floats(step_codes(format, weights, at));
  }
  floats scales = read_factors(format, weights, false);
  panel->scales[row] = scales;
  panel->offsets[row] =
      has_offsets(format) ? read_factors(format, weights, true) : scales * -code_for_zero(format);
}

static void decode_byte_panel(local byte_panel *panel, const layout *weights,
                              global const uchar *matrix, uint first_row, uint first) {
  for (uint row = 0; row < PIECE; row++) {
    global const uchar *start =
        matrix + min(first_row + row, weights->size[1] - 1) * weights->stride[1];
    uint length = min((uint)SPAN_LENGTH, weights->size[0] - first);
#define DECODE_CASE(format)                                                             \
  case format:                                                                          \
    decode_span(panel, row, format,                                                     \
                (weight_span){start + (size_t)first / SPAN_LENGTH * span_bytes(format), \
                              max(length, block_length(format))});                      \
    break;
    switch (weights->format) { EACH_UNSIGNED_QUANT(DECODE_CASE) }
  }
  ROLLED for (uint at = 0; at < sizeof *panel / sizeof(floats); at += PIECE) {
    floats square[PIECE];
    UNROLL for (uint i = 0; i < PIECE; i++) {
      square[i] = ((local floats *)panel)[at + i];
    }
    transpose(square);
    UNROLL for (uint i = 0; i < PIECE; i++) {
      ((local floats *)panel)[at + i] = square[i];
    }
  }
}

// The products of some words that share their scales. A short can sum them over eight words if the
// codes are small, with four bits, and otherwise over two.
INLINE floats dot_panel_words(local const floats *words, global const uint *inputs,
                              bool are_small) {
  ints total = 0;
  shorts pairs = 0;
  UNROLL for (uint i = 0; i < (are_small ? 8 : 4); i++) {
    pairs += SUM_BYTE_PAIRS(__builtin_astype(words[i], shorts),
                            __builtin_astype((uint16)inputs[i], shorts));
    if (are_small ? i < 7 : i % 2 == 0) continue;
    twice_ints wide = __builtin_convertvector(pairs, twice_ints);
    total += wide.even + wide.odd;
    pairs = 0;
  }
  return to_floats(total);
}

INLINE void add_byte_products(floats *sums, uint height, local const byte_panel *panel,
                              global const uchar *inputs, local const ulong *rows, uint length,
                              bool are_small) {
  global const span *strip[MOST_IN_STRIP];
  floats held[MOST_IN_STRIP];
  UNROLL for (uint r = 0; r < height; r++) {
    strip[r] = (global const span *)(inputs + rows[r]);
    held[r] = sums[r * PANEL_PIECES];
  }
  ROLLED for (size_t at = 0; at < length / 16; at += are_small ? 2 : 1) {
    UNROLL for (uint r = 0; r < height; r++) {
      global const uint *words = (global const uint *)strip[r]->codes + at * 4;
      global const float *scale = (global const float *)&strip[r]->scales + at;
      global const float *sum = (global const float *)&strip[r]->sums + at;
      held[r] +=
          dot_panel_words(panel->words + at * 4, words, are_small) * *scale * panel->scales[at];
      held[r] += (are_small ? sum[0] + sum[1] : sum[0]) * panel->offsets[at];
    }
  }
  UNROLL for (uint r = 0; r < height; r++) {
    sums[r * PANEL_PIECES] = held[r];
  }
}

// `height` is that of a strip.
INLINE void multiply_byte_tile(const struct tile *tile, uint height, local byte_panel *panels,
                               local ulong *rows) {
  const layout *weights = tile->weights;
  bool are_small = weights->format == Q4_0 || weights->format == Q4_1 || weights->format == Q4_K;
  floats sums[MOST_ROWS * PANEL_PIECES];
  for (uint r = 0; r < (tile->height + height - 1) / height * height; r++) {
    rows[r] = tile_input_offset(tile, r);
    UNROLL for (uint i = 0; i < PANEL_PIECES; i++) {
      sums[r * PANEL_PIECES + i] = 0;
    }
  }
  for (uint first = 0; first < weights->size[0]; first += SPAN_LENGTH) {
    uint length = min((uint)SPAN_LENGTH, weights->size[0] - first);
    global const uchar *inputs = tile->inputs_data + first / SPAN_LENGTH * sizeof(span);
    ROLLED for (uint i = 0; i < PANEL_PIECES; i++) {
      decode_byte_panel(panels + i, weights, tile->matrix, tile->left + i * PIECE, first);
    }
    for (uint r = 0; r < tile->height; r += height) {
      ROLLED for (uint i = 0; i < PANEL_PIECES; i++) {
        floats *own = sums + r * PANEL_PIECES + i;
        if (are_small)
          add_byte_products(own, height, panels + i, inputs, rows + r, length, true);
        else
          add_byte_products(own, height, panels + i, inputs, rows + r, length, false);
      }
    }
  }
  for (uint r = 0; r < tile->height; r++) {
    write_tile_pieces(tile, r, 0, sums + r * PANEL_PIECES, PANEL_PIECES);
  }
}

#define BYTE_MATMUL(name, height)                    \
  TEAM_KERNEL name(TILE_PARAMETERS) {                \
    local byte_panel panels[PANEL_PIECES];           \
    local ulong rows[MOST_ROWS];                     \
    FIND_OWN_TILE(tile, own_tile().x *TILE_ROWS);    \
    multiply_byte_tile(&tile, height, panels, rows); \
  }

BYTE_MATMUL(byte_matmul, 3)
BYTE_MATMUL(wide_byte_matmul, MOST_IN_STRIP)
