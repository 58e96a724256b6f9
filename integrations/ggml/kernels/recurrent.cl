// The layers that carry a state from token to token, as in Qwen3-Next.

// A row of the source is one channel through time, and a row of the result one token's channels.
TEAM_KERNEL convolve_channels(OUTPUT(result), INPUT(source), INPUT(taps)) {
  uint3 place = own_place(&result);
  uint first = get_group_id(0) * MAP_CHUNK;
  FOR_OWN (i, min((uint)MAP_CHUNK, result.size[0] - first)) {
    global const float *past = (global const float *)ROW(source, (uint3)(first + i, place.y, 0));
    global const float *weights = (global const float *)ROW(taps, (uint3)(first + i, 0, 0));
    float sum = 0;
    for (uint j = 0; j < taps.size[0]; j++) {
      sum += past[place.x + j] * weights[j];
    }
    ((global float *)ROW(result, place))[first + i] = sum;
  }
}

// The bound is constant so that the row stays in registers.
#define FOR_STATE_PIECES(i, size) \
  UNROLL for (uint i = 0; i < MAX_STATE_SIZE / PIECE; i++) if (i * PIECE < (size))

// Several heads may share their queries and keys, in turn, and so may a run of sequences.
INLINE global const float *shared_row(const layout *tensor, global const uchar *data,
                                      const layout *values, uint3 place) {
  place.x = wrapped(place.x, tensor->size[1]);
  place.z /= values->size[3] / tensor->size[3];
  return (global const float *)(data + row_offset(tensor, place));
}

// The gated delta rule. A head's state is a square that maps keys to values. Each token fades it,
// moves it toward its own value for its own key, and asks it a query. A lane has one row
// throughout, since rows never meet.
TEAM_KERNEL delta_rule(OUTPUT(result), OUTPUT(after), INPUT(before), INPUT(queries), INPUT(keys),
                       INPUT(values), INPUT(gates), INPUT(rates)) {
  uint size = values.size[0], own = get_group_id(0) * LANES + LANE;
  uint head = get_group_id(1), sequence = get_group_id(2);
  if (own >= size) return;
  floats state[MAX_STATE_SIZE / PIECE];
  FOR_STATE_PIECES (i, size) {
    state[i] = load_piece(i, (global const float *)ROW(before, (uint3)(own, head, sequence)));
  }
  for (uint token = 0; token < values.size[2]; token++) {
    uint3 place = (uint3)(head, token, sequence);
    global const float *key = shared_row(&keys, keys_data, &values, place);
    global const float *query = shared_row(&queries, queries_data, &values, place);
    global const float *gate = (global const float *)ROW(gates, place);
    float fading = exp(gate[0]);
    floats recalled = 0, answer = 0;
    FOR_STATE_PIECES (i, size) {
      state[i] *= gates.size[0] == 1 ? fading : exp(load_piece(i, gate));
      recalled += state[i] * load_piece(i, key);
    }
    float miss = ((global const float *)ROW(values, place))[own] - piece_sum(recalled);
    float step = miss * *(global const float *)ROW(rates, place);
    FOR_STATE_PIECES (i, size) {
      state[i] += step * load_piece(i, key);
      answer += state[i] * load_piece(i, query);
    }
    ((global float *)ROW(result, place))[own] = piece_sum(answer) / sqrt((float)size);
  }
  FOR_STATE_PIECES (i, size) {
    store_piece(state[i], i, (global float *)ROW(after, (uint3)(own, head, sequence)));
  }
}
