// What the matrix products share. Each element of a result is the dot product of a row of
// the weights and a row of the inputs, and a bias may be added. Where inputs or a bias repeat,
// their stride is 0.

// Several matrices of inputs in a run may share one of weights.
INLINE uint3 weights_place(const layout *weights, const layout *result, uint3 place) {
  if (weights->size[2] * weights->size[3] == 1) return 0;
  return (uint3)(0, place.y / (result->size[2] / weights->size[2]),
                 place.z / (result->size[3] / weights->size[3]));
}

// A launch has the teams of each product in turn. This changes a team's number and the first
// product's tensors to those of its own product, and returns how many teams that has.
INLINE uint turn_to_sibling(const siblings *all, uint *team, layout *result, layout *weights,
                            layout *bias) {
  sibling own = all->each[0];
  UNROLL for (uint n = 1; n < 3; n++) {
    if (*team < own.team_count) break;
    *team -= own.team_count;
    own = all->each[n];
  }
  result->offset = own.result;
  result->stride[1] = own.result_stride;
  result->size[0] = weights->size[1] = own.rows;
  weights->offset = own.weights;
  bias->offset = own.bias;
  return own.team_count;
}

// ---- A team's tile of a result

struct tile {
  const layout *result, *weights, *inputs, *bias;
  global uchar *result_data;
  global const uchar *matrix, *inputs_data, *bias_data;
  global const uint *route; // see find_routes; NULL if there are no experts
  uint top, height, left;
};

#define TILE_PARAMETERS \
  OUTPUT(result), INPUT(weights), INPUT(inputs), INPUT(bias), INPUT(routes), uint tile_height

// Across and down. Neighbouring teams of a GPU have the same weights, which are then read just
// once.
INLINE uint2 own_tile(void) {
  if (FOR_PROCESSORS) return (uint2)((uint)get_group_id(0), (uint)get_group_id(1));
  ulong number = get_group_id(1) * get_num_groups(0) + get_group_id(0);
  return convert_uint2((ulong2)(number / get_num_groups(1), number % get_num_groups(1)));
}

// It ends the kernel if the team's expert has too few rows to reach this tile.
#define FIND_OWN_TILE(tile, left)                                                            \
  uint3 matrix = routes_data ? (uint3)(0, (uint)get_group_id(2), 0)                          \
                             : weights_place(&weights, &result, own_place(&result));         \
  global const uint *route = routes_data ? (global const uint *)ROW(routes, matrix.yxz) : 0; \
  uint top = own_tile().y * tile_height;                                                     \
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
                      left}

// The place in the result of a row of the tile.
INLINE uint3 tile_place(const struct tile *tile, uint row) {
  if (!tile->route) return (uint3)(tile->top + row, own_place(tile->result).yz);
  uint number = tile->route[1 + tile->top + row];
  return (uint3)(number % tile->result->size[1], number / tile->result->size[1], 0);
}

// A row past the end stands for the last.
INLINE ulong tile_input_offset(const struct tile *tile, uint row) {
  uint3 place = tile_place(tile, min(row, tile->height - 1));
  return row_offset(tile->inputs, place);
}

INLINE void write_tile_pieces(const struct tile *tile, uint row, uint column, const floats *sums,
                              uint count) {
  uint3 place = tile_place(tile, row);
  global uchar *to = tile->result_data + row_offset(tile->result, place);
  ulong biases = row_offset(tile->bias, place);
  for (uint i = 0; i < count; i++) {
    uint at = tile->left + column + i * PIECE;
    floats sum = sums[i];
    if (tile->bias_data) sum += read_plain(tile->bias, tile->bias_data + biases, at);
    write_plain(tile->result, to, at, sum);
  }
}
