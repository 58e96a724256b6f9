// Attention on a processor, for few queries. A team has one query of one head. It takes the keys a
// batch at a time, and rescales what it has summed whenever the highest score rises.

enum { KEY_BATCH = 64, HEAD_PIECES = MAX_HEAD_SIZE / PIECE };

INLINE uint pieces_in_head(const layout *cache) {
  return (cache->size[0] + PIECE - 1) / PIECE;
}

// Caches are mostly of halves, whose loops are then free of tests.
INLINE bool has_whole_halves(const layout *cache) {
  return cache->format == F16 && cache->size[0] % PIECE == 0;
}

INLINE floats read_cached(bool has_halves, const layout *cache, global const uchar *row, uint i) {
  return has_halves ? read_piece(F16, row, i) : read_any(cache, row, i);
}

// A masked key is not used, since it may hold anything.
INLINE void score_keys(bool has_halves, local float *products, local const float *masks, uint count,
                       local const floats *query, const layout *keys,
                       global const uchar *first_key) {
  for (uint j = 0; j < count; j++) {
    floats sum = 0;
    uint pieces = masks[j] != -INFINITY ? pieces_in_head(keys) : 0;
    for (uint i = 0; i < pieces; i++) {
      sum += read_cached(has_halves, keys, first_key + j * keys->stride[1], i * PIECE) * query[i];
    }
    products[j] = piece_sum(sum);
  }
}

INLINE void add_values(bool has_halves, local floats *sums, float fading, local const float *shares,
                       uint count, const layout *values, global const uchar *first_value) {
  for (uint i = 0; i < pieces_in_head(values); i++) {
    floats sum = sums[i] * fading;
    for (uint j = 0; j < count; j++) {
      if (shares[j] == 0) continue;
      sum += shares[j] *
             read_cached(has_halves, values, first_value + j * values->stride[1], i * PIECE);
    }
    sums[i] = sum;
  }
}

TEAM_KERNEL attend(OUTPUT(result), INPUT(queries), INPUT(keys), INPUT(values), INPUT(mask),
                   INPUT(sinks), const scoring rule) {
  local floats query[HEAD_PIECES], sums[HEAD_PIECES];
  local float masks[KEY_BATCH], shares[KEY_BATCH];
  uint3 place = own_place(&queries);
  global const uchar *key_rows = ROW(keys, weights_place(&keys, &queries, place));
  global const uchar *value_rows = ROW(values, weights_place(&values, &queries, place));
  ulong mask_row = row_offset(&mask, repeated(&mask, place));
  bool has_halves = has_whole_halves(&keys) && has_whole_halves(&values);
  float slope = slope_of(&rule, place.y, queries.size[2]);
  FOR_OWN_PIECES (i, 0, keys.size[0]) {
    query[i / PIECE] = read_plain(&queries, ROW(queries, place), i) * rule.scale;
  }
  FOR_OWN (i, pieces_in_head(&values)) {
    sums[i] = 0;
  }
  float top = SINK(sinks, place.y);
  float total = top != -INFINITY;
  for (uint first = 0; first < keys.size[1]; first += KEY_BATCH) {
    uint count = min((uint)KEY_BATCH, keys.size[1] - first);
    floats highest = -INFINITY;
    FOR_OWN_PIECES (j, 0, count) {
      floats bias = mask_data ? slope * read_plain(&mask, mask_data + mask_row, first + j) : 0;
      bias = up_to(count, j, bias, -INFINITY);
      highest = max(highest, bias);
      store_piece(bias, 0, masks + j);
    }
    if (piece_max(highest) == -INFINITY) continue;
    global const uchar *first_key = key_rows + first * keys.stride[1];
    if (has_halves)
      score_keys(true, shares, masks, count, query, &keys, first_key);
    else
      score_keys(false, shares, masks, count, query, &keys, first_key);
    highest = top;
    FOR_OWN_PIECES (j, 0, count) {
      floats scores = up_to(count, j, load_piece(0, shares + j), 0);
      if (rule.cap != 0) scores = rule.cap * tanh(scores / rule.cap);
      scores += load_piece(0, masks + j);
      highest = max(highest, scores);
      store_piece(scores, 0, shares + j);
    }
    float new_top = piece_max(highest);
    floats added = 0;
    FOR_OWN_PIECES (j, 0, count) {
      floats share = exp(load_piece(0, shares + j) - new_top);
      added += share;
      store_piece(share, 0, shares + j);
    }
    float fading = exp(top - new_top);
    total = total * fading + piece_sum(added);
    top = new_top;
    global const uchar *first_value = value_rows + first * values.stride[1];
    if (has_halves)
      add_values(true, sums, fading, shares, count, &values, first_value);
    else
      add_values(false, sums, fading, shares, count, &values, first_value);
  }
  FOR_OWN (i, pieces_in_head(&values)) {
    write_plain(&result, ROW(result, place.yxz), i * PIECE, total != 0 ? sums[i] / total : 0);
  }
}
