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

// ---- Tiles

// A patch is `width` pieces of each row of a strip. Lanes take the patches of a tile in turn.
#define FOR_OWN_PATCHES(own, patch, patches) \
  for (uint own = 0, patch = LANE; patch < (patches); own += STRIP * width, patch += LANES)

INLINE void multiply_tile(const struct tile *tile, uint width, local floats *panel,
                          local ulong *rows) {
  uint across = PANEL_PIECES / width;
  uint strips = (tile->height + STRIP - 1) / STRIP;
  FOR_OWN (r, strips * STRIP) {
    rows[r] = tile_input_offset(tile, r);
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
    uint first_row = patch / across * STRIP;
    for (uint r = 0; r < min((uint)STRIP, tile->height - first_row); r++) {
      write_tile_pieces(tile, first_row + r, patch % across * width * PIECE, sums + own + r * width,
                        width);
    }
  }
}

#define MATMUL(name, width)                       \
  TEAM_KERNEL name(TILE_PARAMETERS) {             \
    local floats panel[DEPTH * PANEL_PIECES];     \
    local ulong rows[MOST_ROWS];                  \
    FIND_OWN_TILE(tile, own_tile().x *TILE_ROWS); \
    multiply_tile(&tile, width, panel, rows);     \
  }

MATMUL(matmul, 1)
#if FOR_PROCESSORS
MATMUL(wide_matmul, 4) // for a processor with 32 registers of a whole piece each
#endif
