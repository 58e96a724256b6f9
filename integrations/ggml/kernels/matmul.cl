// Products with many rows of inputs, as in reading a prompt. A team has a tile of the result. It
// decodes a panel of the weights into floats, which all rows of the tile then use.

#if FOR_PROCESSORS
#define DEPTH 128 // of a panel, along the rows of the weights
#define MOST_ROWS PROCESSOR_TILE_HEIGHT
#define STRIP 6 // rows of inputs that are held in registers at once
#else
#define DEPTH 32
#define MOST_ROWS GPU_TILE_HEIGHT
#define STRIP 8
#endif
#define PANEL_PIECES (TILE_ROWS / PIECE)

// ---- Panels, in which a piece has one weight from each of several rows

// Taking the even elements of each pair of pieces, and then the odd ones, turns their indices by
// one bit.
INLINE void transpose(floats *square) {
  UNROLL for (uint round = 1; round < PIECE; round *= 2) {
    floats turned[PIECE];
    UNROLL for (uint i = 0; i < PIECE / 2; i++) {
      turned[i] = (floats)(square[2 * i].even, square[2 * i + 1].even);
      turned[PIECE / 2 + i] = (floats)(square[2 * i].odd, square[2 * i + 1].odd);
    }
    UNROLL for (uint i = 0; i < PIECE; i++) {
      square[i] = turned[i];
    }
  }
}

INLINE void decode_panel(local floats *panel, const layout *weights, global const uchar *matrix,
                         uint first_row, uint first, uint depth) {
  uint squares_across = (depth + PIECE - 1) / PIECE;
  for (uint down = LANE % PANEL_PIECES; down < PANEL_PIECES; down += min(LANES, PANEL_PIECES)) {
    for (uint across = LANE / PANEL_PIECES; across < squares_across;
         across += max(LANES / PANEL_PIECES, 1)) {
      floats square[PIECE];
      ROLLED for (uint i = 0; i < PIECE; i++) {
        uint row = min(first_row + down * PIECE + i, weights->size[1] - 1);
        square[i] = read_any(weights, matrix + row * weights->stride[1], first + across * PIECE);
      }
      transpose(square);
      UNROLL for (uint i = 0; i < PIECE; i++) {
        panel[(across * PIECE + i) * PANEL_PIECES + down] = square[i];
      }
    }
  }
}

// `sums` has `width` pieces for each row of the strip.
INLINE void add_products(floats *sums, uint width, local const floats *panel,
                         global const uchar *inputs, local const ulong *rows, uint depth,
                         bool is_first) {
  global const float *strip[STRIP];
  floats held[STRIP * PANEL_PIECES];
  UNROLL for (uint r = 0; r < STRIP; r++) {
    strip[r] = (global const float *)(inputs + rows[r]);
    UNROLL for (uint i = 0; i < width; i++) {
      held[r * width + i] = is_first ? 0 : sums[r * width + i];
    }
  }
  for (size_t k = 0; k < depth; k++) {
    UNROLL for (uint r = 0; r < STRIP; r++) {
      UNROLL for (uint i = 0; i < width; i++) {
        held[r * width + i] += panel[k * PANEL_PIECES + i] * strip[r][k];
      }
    }
  }
  UNROLL for (uint i = 0; i < STRIP * width; i++) {
    sums[i] = held[i];
  }
}

// ---- Mixtures of experts

// An expert's route is a count, and then the numbers of the result's rows that name the expert.
TEAM_KERNEL find_routes(OUTPUT(routes), INPUT(experts)) {
  local uint count;
  uint expert = get_group_id(1);
  global uint *route = (global uint *)ROW(routes, (uint3)(expert, 0, 0));
  if (LANE == 0) count = 0;
  MEET();
  for (uint token = LANE; token < experts.size[1]; token += LANES) {
    for (uint slot = 0; slot < experts.size[0]; slot++) {
      if (index_at(&experts, experts_data, (uint3)(slot, token, 0)) != expert) continue;
      route[1 + atomic_inc(&count)] = token * experts.size[0] + slot;
    }
  }
  MEET();
  if (LANE == 0) route[0] = count;
}

// The place in the result of one of the rows that the team's matrix of weights makes.
INLINE uint3 served_place(const layout *result, global const uint *route, uint number) {
  if (!route) return (uint3)(number, own_place(result).yz);
  return (uint3)(route[1 + number] % result->size[1], route[1 + number] / result->size[1], 0);
}

// ---- Tiles

struct tile {
  const layout *result, *weights, *inputs, *bias;
  global uchar *result_data;
  global const uchar *matrix, *inputs_data, *bias_data;
  global const uint *route; // or NULL
  uint top, height, left;
};

// A patch is `width` pieces of each row of a strip. Lanes take the patches of a tile in turn.
#define FOR_OWN_PATCHES(own, patch, patches) \
  for (uint own = 0, patch = LANE; patch < (patches); own += STRIP * width, patch += LANES)

INLINE void write_patch(const struct tile *tile, const floats *sums, uint width, uint first_row,
                        uint first_piece) {
  for (uint r = 0; r < min((uint)STRIP, tile->height - first_row); r++) {
    uint3 place = served_place(tile->result, tile->route, tile->top + first_row + r);
    global uchar *to = tile->result_data + row_offset(tile->result, place);
    ulong biases = row_offset(tile->bias, repeated(tile->bias, place));
    for (uint i = 0; i < width; i++) {
      uint at = tile->left + (first_piece + i) * PIECE;
      floats sum = sums[r * width + i];
      if (tile->bias_data) sum += read_plain(tile->bias, tile->bias_data + biases, at);
      write_plain(tile->result, to, at, sum);
    }
  }
}

INLINE void multiply_tile(const struct tile *tile, uint width, local floats *panel,
                          local ulong *rows) {
  uint across = PANEL_PIECES / width;
  uint strips = (tile->height + STRIP - 1) / STRIP;
  FOR_OWN (r, strips * STRIP) {
    uint3 place = served_place(tile->result, tile->route, tile->top + min(r, tile->height - 1));
    rows[r] = row_offset(tile->inputs, repeated(tile->inputs, place));
  }
  floats sums[MOST_ROWS * PANEL_PIECES / LANES];
  for (uint first = 0; first < tile->weights->size[0]; first += DEPTH) {
    uint depth = min((uint)DEPTH, tile->weights->size[0] - first);
    decode_panel(panel, tile->weights, tile->matrix, tile->left, first, depth);
    MEET();
    FOR_OWN_PATCHES (own, patch, strips * across) {
      add_products(sums + own, width, panel + patch % across * width,
                   tile->inputs_data + first * sizeof(float), rows + patch / across * STRIP, depth,
                   first == 0);
    }
    MEET();
  }
  FOR_OWN_PATCHES (own, patch, strips * across) {
    write_patch(tile, sums + own, width, patch / across * STRIP, patch % across * width);
  }
}

#define MATMUL(name, width)                                                                    \
  TEAM_KERNEL name(OUTPUT(result), INPUT(weights), INPUT(inputs), INPUT(bias), INPUT(routes),  \
                   uint tile_height) {                                                         \
    local floats panel[DEPTH * PANEL_PIECES];                                                  \
    local ulong rows[MOST_ROWS];                                                               \
    uint3 matrix = routes_data ? (uint3)(0, (uint)get_group_id(2), 0)                          \
                               : weights_place(&weights, &result, own_place(&result));         \
    global const uint *route = routes_data ? (global const uint *)ROW(routes, matrix.yxz) : 0; \
    uint top = get_group_id(1) * tile_height;                                                  \
    uint served = route ? route[0] : result.size[1];                                           \
    if (top >= served) return;                                                                 \
    struct tile tile = {&result,                                                               \
                        &weights,                                                              \
                        &inputs,                                                               \
                        &bias,                                                                 \
                        result_data,                                                           \
                        ROW(weights, matrix),                                                  \
                        inputs_data,                                                           \
                        bias_data,                                                             \
                        route,                                                                 \
                        top,                                                                   \
                        min(tile_height, served - top),                                        \
                        get_group_id(0) * TILE_ROWS};                                          \
    multiply_tile(&tile, width, panel, rows);                                                  \
  }

MATMUL(matmul, 1)
#if FOR_PROCESSORS
MATMUL(wide_matmul, 4) // for a processor with 32 registers of a whole piece each
#endif
