// Products with many rows of inputs, on tensor cores. A team has a tile of the result, and each
// sub-group a quarter of that. While they multiply one stage of halves, the team fills the other.

enum {
  DEPTH = MATRIX_DEPTH,
  PITCH = HALF_PITCH(DEPTH),
  STAGE = (TILE_ROWS + MATRIX_TILE_HEIGHT) * PITCH, // the weights, and then the inputs
  SUMS_PITCH = FLOAT_PITCH(TILE_ROWS),
  DOWN = MATRIX_TILE_HEIGHT / 2 / 16, // matrices in a quarter
  ACROSS = TILE_ROWS / 2 / 16,
  LANES_IN_ROW = DEPTH / 8, // of the inputs, which they move 16 bytes at a time
  OWN_INPUTS = MATRIX_TILE_HEIGHT * LANES_IN_ROW / LANES,
};

// An input may be too large or too small for a half, so a row is first scaled by a power of two
// that puts its largest just under 2^15. The float that undoes this follows the row.
TEAM_KERNEL halve_inputs(OUTPUT(halves), INPUT(inputs)) {
  local float room[LANES];
  uint3 place = own_place(&inputs);
  global half *to = (global half *)ROW(halves, place);
  floats sizes = 0;
  FOR_OWN_PIECES (i, 0, inputs.size[0]) {
    sizes = fmax(sizes, fabs(read_plain(&inputs, ROW(inputs, place), i)));
  }
  int exponent = clamp(ilogb(team_max(piece_max(sizes), room)), -100, 127) - 14;
  FOR_OWN_PIECES (i, 0, inputs.size[0]) {
    floats piece = read_plain(&inputs, ROW(inputs, place), i) * ldexp(1.0f, -exponent);
    *(global half4 *)(to + i) = convert_half4(piece);
  }
  if (LANE == 0) *(global float *)(to + inputs.size[0]) = ldexp(1.0f, exponent);
}

INLINE global const half *input_row(const struct tile *tile, uint row) {
  return (global const half *)(tile->inputs_data + tile_input_offset(tile, row));
}

INLINE half16 sixteen_weights(int format, global const uchar *row, uint i) {
  if (format != F16) return convert_half16(read_sixteen(format, row, i));
  global const half8 *halves = (global const half8 *)((global const half *)row + i);
  return (half16)(halves[0], halves[1]);
}

// A lane's share of a stage. Two lanes have a row of the weights.
struct share {
  half16 weights;
  half8 inputs[OWN_INPUTS];
};

INLINE void read_share(struct share *share, int format, global const uchar *weights,
                       global const half **inputs, uint step) {
  UNROLL for (uint i = 0; i < OWN_INPUTS; i++) {
    share->inputs[i] = ((global const half8 *)(inputs[i] + step * DEPTH))[LANE % LANES_IN_ROW];
  }
  share->weights = sixteen_weights(format, weights, step * DEPTH + LANE % 2 * 16);
}

INLINE void write_share(local half *stage, const struct share *share) {
  local half8 *weights = (local half8 *)(stage + LANE / 2 * PITCH + LANE % 2 * 16);
  weights[0] = share->weights.lo;
  weights[1] = share->weights.hi;
  UNROLL for (uint i = 0; i < OWN_INPUTS; i++) {
    uint row = TILE_ROWS + (i * LANES + LANE) / LANES_IN_ROW;
    ((local half8 *)(stage + row * PITCH))[LANE % LANES_IN_ROW] = share->inputs[i];
  }
}

// Where the sub-group's matrices start, among the tile's inputs and among its weights.
#define OWN_TOP(number) ((CREW / 2 * DOWN + (number)) * 16)
#define OWN_LEFT(number) ((CREW % 2 * ACROSS + (number)) * 16)

INLINE void multiply_stage(anydev_matrix_c *sums, local const half *stage) {
  UNROLL for (uint k = 0; k < DEPTH; k += 16) {
    anydev_matrix_bt weights[ACROSS];
    UNROLL for (uint j = 0; j < ACROSS; j++) {
      weights[j] = anydev_matrix_load_bt(stage + OWN_LEFT(j) * PITCH + k, PITCH);
    }
    UNROLL for (uint i = 0; i < DOWN; i++) {
      anydev_matrix_a inputs =
          anydev_matrix_load_a(stage + (TILE_ROWS + OWN_TOP(i)) * PITCH + k, PITCH);
      UNROLL for (uint j = 0; j < ACROSS; j++) {
        sums[i * ACROSS + j] = anydev_matrix_mad(inputs, weights[j], sums[i * ACROSS + j]);
      }
    }
  }
}

INLINE void write_tile(const struct tile *tile, const anydev_matrix_c *sums, local float *room) {
  UNROLL for (uint i = 0; i < DOWN * ACROSS; i++) {
    local float *to = room + OWN_TOP(i / ACROSS) * SUMS_PITCH + OWN_LEFT(i % ACROSS);
    if (MULTIPLIES) anydev_matrix_store(sums[i], to, SUMS_PITCH);
  }
  MEET();
  FOR_OWN_PIECES (i, 0, tile->height * TILE_ROWS) {
    uint row = i / TILE_ROWS, column = i % TILE_ROWS;
    float scale = *(global const float *)(input_row(tile, row) + tile->weights->size[0]);
    floats piece = *(local floats *)(room + row * SUMS_PITCH + column) * scale;
    write_tile_pieces(tile, row, column, &piece, 1);
  }
}

// `room` has the two stages, and at the end the sums.
INLINE void multiply_tile(const struct tile *tile, int format, local float *room) {
  local half *stages = (local half *)room;
  global const uchar *weights =
      tile->matrix +
      min(tile->left + LANE / 2, tile->weights->size[1] - 1) * tile->weights->stride[1];
  global const half *inputs[OWN_INPUTS];
  UNROLL for (uint i = 0; i < OWN_INPUTS; i++) {
    inputs[i] = input_row(tile, (i * LANES + LANE) / LANES_IN_ROW);
  }
  anydev_matrix_c sums[DOWN * ACROSS];
  UNROLL for (uint i = 0; i < DOWN * ACROSS; i++) {
    sums[i] = anydev_matrix_fill(0);
  }
  uint steps = tile->weights->size[0] / DEPTH;
  struct share next;
  read_share(&next, format, weights, inputs, 0);
  write_share(stages, &next);
  MEET();
  // The last step reads a share that is not used, since a branch would hold up the products.
  ROLLED for (uint step = 0; step < steps; step++) {
    read_share(&next, format, weights, inputs, min(step + 1, steps - 1));
    if (MULTIPLIES) multiply_stage(sums, stages + step % 2 * STAGE);
    write_share(stages + (step + 1) % 2 * STAGE, &next);
    MEET();
  }
  write_tile(tile, sums, room);
}

#define MATRIX_MATMUL(format)                                       \
  TEAM_KERNEL matmul_##format(TILE_PARAMETERS) {                    \
    local float room[MATRIX_TILE_HEIGHT * SUMS_PITCH] FOR_MATRICES; \
    _Static_assert(sizeof room >= 2 * STAGE * sizeof(half), "");    \
    FIND_OWN_TILE(tile);                                            \
    multiply_tile(&tile, format, room);                             \
  }
EACH_MATRIX_FORMAT(MATRIX_MATMUL)
