// Attention for many queries, on a processor. A team has a strip of one head's queries, and a piece
// has one number for each of those. So nothing is summed across a piece.

enum { HELD = 8 }; // sums, which stay in registers

// Column `i` of the strip's rows, for a piece's worth of `i` from `first` on.
INLINE void read_columns(floats *columns, const layout *tensor, global const uchar *data,
                         uint3 place, uint rows, uint first) {
  ROLLED for (uint r = 0; r < PIECE; r++) {
    uint3 own = (uint3)(place.x + min(r, rows - 1), place.yz);
    columns[r] = read_plain(tensor, data + row_offset(tensor, repeated(tensor, own)), first);
  }
  transpose(columns);
}

// A batch of keys or values, as floats. Returns whether all are finite.
INLINE bool decode_batch(local float *batch, const layout *cache, global const uchar *rows,
                         uint first) {
  bool has_halves = has_whole_halves(cache);
  uint pieces = pieces_in_head(cache);
  floats zeros = 0;
  for (uint j = 0; j < PIECE; j++) {
    global const uchar *row = rows + min(first + j, cache->size[1] - 1) * cache->stride[1];
    floats sum = 0;
    for (uint i = 0; i < pieces; i++) {
      floats piece = read_cached(has_halves, cache, row, i * PIECE);
      store_piece(piece, j * pieces + i, batch);
      sum += piece;
    }
    zeros += sum * 0;
  }
  return piece_sum(zeros) == 0;
}

INLINE void score_batch(floats *scores, local const floats *strip, local const float *keys,
                        size_t size) {
  ROLLED for (size_t first = 0; first < PIECE; first += HELD) {
    floats held[HELD] = {0};
    for (size_t i = 0; i < size; i++) {
      UNROLL for (size_t j = 0; j < HELD; j++) {
        held[j] += strip[i] * keys[(first + j) * size + i];
      }
    }
    UNROLL for (uint j = 0; j < HELD; j++) {
      scores[first + j] = held[j];
    }
  }
}

// A masked value may be anything, and 0 times that is 0 only if it is finite.
INLINE void add_batch(bool are_finite, local floats *sums, floats fading, const floats *shares,
                      local const float *values, size_t size) {
  for (size_t first = 0; first < size; first += HELD) {
    floats held[HELD];
    UNROLL for (size_t i = 0; i < HELD; i++) {
      held[i] = sums[first + i] * fading;
    }
    ROLLED for (size_t j = 0; j < PIECE; j++) {
      UNROLL for (size_t i = 0; i < HELD; i++) {
        floats value = values[j * size + first + i];
        held[i] += shares[j] * (are_finite ? value : shares[j] != 0 ? value : 0);
      }
    }
    UNROLL for (size_t i = 0; i < HELD; i++) {
      sums[first + i] = held[i];
    }
  }
}

TEAM_KERNEL attend_strips(OUTPUT(result), INPUT(queries), INPUT(keys), INPUT(values), INPUT(mask),
                          INPUT(sinks), const scoring rule) {
  local floats strip[MAX_HEAD_SIZE], sums[MAX_HEAD_SIZE];
  local float batch[PIECE * MAX_HEAD_SIZE];
  uint3 place = own_place(&queries) * (uint3)(PIECE, 1, 1);
  uint rows = min((uint)PIECE, queries.size[1] - place.x);
  global const uchar *key_rows = ROW(keys, weights_place(&keys, &queries, place));
  global const uchar *value_rows = ROW(values, weights_place(&values, &queries, place));
  uint key_size = pieces_in_head(&keys) * PIECE, value_size = pieces_in_head(&values) * PIECE;
  floats square[PIECE];
  for (uint first = 0; first < key_size; first += PIECE) {
    read_columns(square, &queries, queries_data, place, rows, first);
    for (uint i = 0; i < PIECE; i++) {
      strip[first + i] = square[i] * rule.scale;
    }
  }
  for (uint i = 0; i < value_size; i++) {
    sums[i] = 0;
  }
  float slope = slope_of(&rule, place.y, queries.size[2]);
  floats top = SINK(sinks, place.y);
  floats total = top.x != -INFINITY;
  for (uint first = 0; first < keys.size[1]; first += PIECE) {
    if (mask_data) read_columns(square, &mask, mask_data, place, rows, first);
    floats highest = -INFINITY;
    for (uint j = 0; j < PIECE; j++) {
      square[j] = first + j >= keys.size[1] ? -INFINITY : mask_data ? slope * square[j] : 0;
      highest = max(highest, square[j]);
    }
    if (piece_max(highest) == -INFINITY) continue;
    floats shares[PIECE];
    decode_batch(batch, &keys, key_rows, first);
    score_batch(shares, strip, batch, key_size);
    highest = top;
    ROLLED for (uint j = 0; j < PIECE; j++) {
      if (rule.cap != 0) shares[j] = rule.cap * tanh(shares[j] / rule.cap);
      shares[j] = square[j] != -INFINITY ? shares[j] + square[j] : -INFINITY;
      highest = max(highest, shares[j]);
    }
    floats base = highest != -INFINITY ? highest : 0;
    floats fading = exp(top - base);
    top = highest;
    total *= fading;
    ROLLED for (uint j = 0; j < PIECE; j++) {
      shares[j] = exp(shares[j] - base);
      total += shares[j];
    }
    if (decode_batch(batch, &values, value_rows, first))
      add_batch(true, sums, fading, shares, batch, value_size);
    else
      add_batch(false, sums, fading, shares, batch, value_size);
  }
  for (uint first = 0; first < value_size; first += PIECE) {
    for (uint i = 0; i < PIECE; i++) {
      square[i] = total != 0 ? sums[first + i] / total : 0;
    }
    transpose(square);
    ROLLED for (uint r = 0; r < rows; r++) {
      write_plain(&result, ROW(result, (uint3)(place.y, place.x + r, place.z)), first, square[r]);
    }
  }
}
