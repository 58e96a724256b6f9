// Products with many rows of inputs, on tensor cores. A team has a tile of the result, and each
// sub-group a quarter of that. While they multiply one stage of halves, the next is on its way.
//
// A tile takes `width` rows of weights. With gates, the second half of those are rows of the gates.

enum {
  DEPTH = MATRIX_DEPTH,
  PITCH = HALF_PITCH(DEPTH),
  SUMS_PITCH = FLOAT_PITCH(WIDE_TILE_ROWS),
  HEIGHT = MATRIX_TILE_HEIGHT,
  DOWN = HEIGHT / 2 / 16, // matrices in a quarter
  INPUT_LANES = DEPTH / 8, // share a row, and each moves 16 bytes of it
  WEIGHT_LANES = DEPTH / RUN_LENGTH,
  OWN_INPUTS = HEIGHT * INPUT_LANES / LANES,
};
_Static_assert(HEIGHT == LANES && MATRIX_STAGE_BYTES(0) == HEIGHT * PITCH * sizeof(half), "");

#define ACROSS(width) ((width) / 2 / 16)
#define OWN_RUNS(width) ((width) / (LANES / WEIGHT_LANES))

struct gates {
  global const uchar *matrix; // or NULL
  int formula;
};

INLINE uint padded(uint length) {
  return (length + DEPTH - 1) / DEPTH * DEPTH;
}

// An input may be too large or too small for a half, so a row is first scaled by a power of two
// that puts its largest just under 2^15. The float that undoes this follows the row.
TEAM_KERNEL halve_inputs(OUTPUT(halves), INPUT(inputs)) {
  local float room[LANES];
  uint3 place = own_place(&inputs);
  uint length = inputs.size[0];
  global half *to = (global half *)ROW(halves, place);
  floats sizes = 0, pieces[BATCH] = {0};
  FOR_BATCHES (first, length) {
    read_batch(pieces, &inputs, ROW(inputs, place), first, length);
    UNROLL for (uint n = 0; n < BATCH; n++) {
      sizes = fmax(sizes, fabs(pieces[n]));
    }
  }
  int exponent = clamp(ilogb(team_max(piece_max(sizes), room)), -100, 127) - 14;
  FOR_BATCHES (first, padded(length)) {
    read_batch(pieces, &inputs, ROW(inputs, place), first, length);
    UNROLL for (uint n = 0; n < BATCH; n++) {
      uint i = IN_BATCH(first, n);
      floats piece = pieces[n] * ldexp(1.0f, -exponent);
      if (i < padded(length)) *(global half4 *)(to + i) = convert_half4(piece);
    }
  }
  if (LANE == 0) *(global float *)(to + padded(length)) = ldexp(1.0f, exponent);
}

// ---- Stages, which have the inputs and then the weights

INLINE half16 sixteen_weights(int format, global const uchar *row, uint i) {
  if (format != F16) return convert_half16(read_sixteen(format, row, i));
  global const half8 *halves = (global const half8 *)((global const half *)row + i);
  return (half16)(halves[0], halves[1]);
}

// A row past the end stands for the last.
INLINE global const uchar *weights_row(const struct tile *tile, uint width, struct gates gates,
                                       uint row) {
  bool is_gate = gates.matrix && row >= width / 2;
  uint number = min(tile->left + row - (is_gate ? width / 2 : 0), tile->weights->size[1] - 1);
  return (is_gate ? gates.matrix : tile->matrix) + number * tile->weights->stride[1];
}

// A lane's share of a stage, and the rows that it comes from.
struct share {
  global const uchar *weight_rows[OWN_RUNS(WIDE_TILE_ROWS)];
  uint input_rows[OWN_INPUTS]; // counted in vectors, to save registers
  half16 weights[OWN_RUNS(WIDE_TILE_ROWS)];
  half8 inputs[OWN_INPUTS];
};

INLINE void read_weights(struct share *share, const struct tile *tile, int format, uint width,
                         uint first) {
  uint at = min(first + LANE % WEIGHT_LANES * RUN_LENGTH, tile->weights->size[0] - RUN_LENGTH);
  UNROLL for (uint i = 0; i < OWN_RUNS(width); i++) {
    share->weights[i] = sixteen_weights(format, share->weight_rows[i], at);
  }
}

INLINE void read_inputs(struct share *share, const struct tile *tile, uint first) {
  global const half8 *inputs =
      (global const half8 *)tile->inputs_data + first / 8 + LANE % INPUT_LANES;
  UNROLL for (uint i = 0; i < OWN_INPUTS; i++) {
    share->inputs[i] = inputs[share->input_rows[i]];
  }
}

INLINE void write_share(local half *stage, uint width, const struct share *share) {
  UNROLL for (uint i = 0; i < OWN_RUNS(width); i++) {
    local half8 *row =
        (local half8 *)(stage + (HEIGHT + (i * LANES + LANE) / WEIGHT_LANES) * PITCH);
    row[LANE % WEIGHT_LANES * 2] = share->weights[i].lo;
    row[LANE % WEIGHT_LANES * 2 + 1] = share->weights[i].hi;
  }
  UNROLL for (uint i = 0; i < OWN_INPUTS; i++) {
    local half8 *row = (local half8 *)(stage + (i * LANES + LANE) / INPUT_LANES * PITCH);
    row[LANE % INPUT_LANES] = share->inputs[i];
  }
}

// Where the sub-group's matrices start, among the tile's inputs and among its weights.
#define OWN_TOP(number) ((2 * (number) + CREW / 2) * 16)
#define OWN_LEFT(number) ((2 * (number) + CREW % 2) * 16)

INLINE void multiply_stage(anydev_matrix_c *sums, uint width, local const half *stage) {
  UNROLL for (uint k = 0; k < DEPTH; k += 16) {
    anydev_matrix_bt weights[ACROSS(WIDE_TILE_ROWS)];
    UNROLL for (uint j = 0; j < ACROSS(width); j++) {
      weights[j] = anydev_matrix_load_bt(stage + (HEIGHT + OWN_LEFT(j)) * PITCH + k, PITCH);
    }
    UNROLL for (uint i = 0; i < DOWN; i++) {
      anydev_matrix_a inputs = anydev_matrix_load_a(stage + OWN_TOP(i) * PITCH + k, PITCH);
      UNROLL for (uint j = 0; j < ACROSS(width); j++) {
        anydev_matrix_c *sum = &sums[i * ACROSS(width) + j];
        *sum = anydev_matrix_mad(inputs, weights[j], *sum);
      }
    }
  }
}

// ---- Results

// What each row of a tile needs. A row past the end stands for the last.
struct row_facts {
  ulong result, bias; // offsets
  float scale;
  uint inputs;
};

INLINE struct row_facts facts_of(const struct tile *tile, uint row) {
  uint3 place = tile_place(tile, min(row, tile->height - 1));
  ulong inputs = tile_input_offset(tile, row);
  global const half *end =
      (global const half *)(tile->inputs_data + inputs) + padded(tile->weights->size[0]);
  return (struct row_facts){row_offset(tile->result, place), row_offset(tile->bias, place),
                            *(global const float *)end, inputs / sizeof(half8)};
}

// Of 32 rows. A lane has a column, and reads all its biases before it writes.
INLINE void write_strip(const struct tile *tile, uint width, uint top, local const float *sums,
                        local const struct row_facts *facts) {
  uint own_rows = 32 * width / LANES;
  uint column = tile->left + LANE % width, first = top + LANE / width * own_rows;
  if (column >= tile->result->size[0] || first >= tile->height) return;
  float biases[32] = {0};
  if (tile->bias_data) {
    UNROLL for (uint i = 0; i < own_rows; i++) {
      uint row = first + i < tile->height ? first + i : first;
      biases[i] = ((global const float *)(tile->bias_data + facts[row].bias))[column];
    }
  }
  UNROLL for (uint i = 0; i < own_rows; i++) {
    uint row = first + i;
    float sum = sums[(row - top) * SUMS_PITCH + LANE % width] * facts[row].scale + biases[i];
    if (row < tile->height) ((global float *)(tile->result_data + facts[row].result))[column] = sum;
  }
}

INLINE void write_gated_strip(const struct tile *tile, uint columns, int formula, uint top,
                              local const float *sums, local const struct row_facts *facts) {
  uint column = tile->left + LANE % columns;
  if (column >= tile->result->size[0]) return;
  UNROLL for (uint i = 0; i < 32; i += LANES / columns) {
    uint row = top + i + LANE / columns;
    local const float *own = sums + (row - top) * SUMS_PITCH + LANE % columns;
    float scale = facts[row].scale;
    float sum = own[0] * scale * gate_factor(formula, own[columns] * scale);
    if (row < tile->height) ((global float *)(tile->result_data + facts[row].result))[column] = sum;
  }
}

// `room` has the stages, and then strips of sums. With two, a team meets half as often.
INLINE void multiply_tile(const struct tile *tile, int format, uint width, struct gates gates,
                          local half *room, uint stage_count, local struct row_facts *facts) {
  uint length = tile->weights->size[0];
  facts[LANE] = facts_of(tile, LANE);
  MEET();
  struct share next;
  UNROLL for (uint i = 0; i < OWN_RUNS(width); i++) {
    next.weight_rows[i] = weights_row(tile, width, gates, (i * LANES + LANE) / WEIGHT_LANES);
  }
  UNROLL for (uint i = 0; i < OWN_INPUTS; i++) {
    next.input_rows[i] = facts[(i * LANES + LANE) / INPUT_LANES].inputs;
  }
  anydev_matrix_c sums[DOWN * ACROSS(WIDE_TILE_ROWS)];
  UNROLL for (uint i = 0; i < DOWN * ACROSS(width); i++) {
    sums[i] = anydev_matrix_fill(0);
  }
  read_weights(&next, tile, format, width, 0);
  read_inputs(&next, tile, 0);
  // The last step reads a share that is not used, since a branch would hold up the products.
  ROLLED for (uint first = 0; first < length; first += DEPTH) {
    uint later = first + DEPTH < length ? first + DEPTH : first;
    local half *stage = room + (first / DEPTH & (stage_count - 1)) * (HEIGHT + width) * PITCH;
    write_share(stage, width, &next);
    // After the barrier, a compiler would put these reads off until the products are done.
    read_inputs(&next, tile, later);
    if (format == F16) read_weights(&next, tile, format, width, later);
    MEET();
    if (format != F16) read_weights(&next, tile, format, width, later);
    if (MULTIPLIES) multiply_stage(sums, width, stage);
    if (stage_count == 1) MEET();
  }
  MEET();
  UNROLL for (uint i = 0; i < DOWN; i++) {
    UNROLL for (uint j = 0; j < ACROSS(width); j++) {
      local float *to = (local float *)room + OWN_TOP(0) * SUMS_PITCH + OWN_LEFT(j);
      if (MULTIPLIES) anydev_matrix_store(sums[i * ACROSS(width) + j], to, SUMS_PITCH);
    }
    MEET();
    if (gates.matrix)
      write_gated_strip(tile, width / 2, gates.formula, 32 * i, (local float *)room, facts);
    else
      write_strip(tile, width, 32 * i, (local float *)room, facts);
    MEET();
  }
}

#define MATRIX_PARAMETERS \
  TILE_PARAMETERS, INPUT(gates), int formula, local half *room, uint stage_count

INLINE void multiply_own_tile(int format, uint width, MATRIX_PARAMETERS, uint team,
                              local struct row_facts *facts) {
  FIND_OWN_TILE(tile, team * (gates_data ? width / 2 : width));
  struct gates own = {gates_data ? ROW(gates, matrix) : 0, formula};
  multiply_tile(&tile, format, width, own, room, stage_count, facts);
}

#define MATRIX_MATMUL(name, format, width)                                                      \
  TEAM_KERNEL name(MATRIX_PARAMETERS, const siblings all) {                                     \
    local struct row_facts facts[HEIGHT];                                                       \
    uint team = own_tile().x;                                                                   \
    layout own_result = result, own_weights = weights, own_bias = bias;                         \
    turn_to_sibling(&all, &team, &own_result, &own_weights, &own_bias);                         \
    multiply_own_tile(format, width, result_data, own_result, weights_data, own_weights,        \
                      inputs_data, inputs, bias_data, own_bias, routes_data, routes,            \
                      tile_height, gates_data, gates, formula, room, stage_count, team, facts); \
  }
#define USUAL_MATMUL(format) MATRIX_MATMUL(matmul_##format, format, TILE_ROWS)
EACH_MATRIX_FORMAT(USUAL_MATMUL)
MATRIX_MATMUL(matmul_wide, F16, WIDE_TILE_ROWS)
