// Attention that never holds all its scores. A team has one query of one head. It takes the keys a
// batch at a time, and rescales what it has summed whenever the highest score rises.

#define KEY_BATCH (FOR_PROCESSORS ? 64 : LANES * PIECE)
#define HEAD_PIECES (MAX_HEAD_SIZE / PIECE)

// Caches are mostly of halves, whose loops are then free of tests.
INLINE floats read_cached(bool has_halves, const layout *cache, global const uchar *row, uint i) {
  return has_halves ? read_packed(F16, row, i) : read_any(cache, row, i);
}

// A batch's scores start as its masks. A masked key is not read, since it may hold anything.
INLINE void score_keys(bool has_halves, local float *products, local const float *masks, uint count,
                       local const floats *query, const layout *keys,
                       global const uchar *first_key) {
  FOR_OWN (j, count) {
    floats sum = 0;
    for (uint i = 0; masks[j] != -INFINITY && i < keys->size[0]; i += PIECE) {
      sum += read_cached(has_halves, keys, first_key + j * keys->stride[1], i) * query[i / PIECE];
    }
    products[j] = piece_sum(sum);
  }
}

INLINE void add_values(bool has_halves, local floats *sums, float fading, local const float *shares,
                       uint count, const layout *values, global const uchar *first_value) {
  FOR_OWN_PIECES (i, 0, values->size[0]) {
    floats sum = sums[i / PIECE] * fading;
    for (uint j = 0; j < count; j++) {
      if (shares[j] != 0)
        sum += shares[j] * read_cached(has_halves, values, first_value + j * values->stride[1], i);
    }
    sums[i / PIECE] = sum;
  }
}

TEAM_KERNEL attend(OUTPUT(result), INPUT(queries), INPUT(keys), INPUT(values), INPUT(mask),
                   INPUT(sinks), const scoring rule) {
  local floats query[HEAD_PIECES], sums[HEAD_PIECES];
  local float masks[KEY_BATCH], shares[KEY_BATCH], room[LANES];
  uint3 place = own_place(&queries);
  global const uchar *key_rows = ROW(keys, weights_place(&keys, &queries, place));
  global const uchar *value_rows = ROW(values, weights_place(&values, &queries, place));
  ulong mask_row = row_offset(&mask, repeated(&mask, place));
  bool has_halves =
      keys.format == F16 && values.format == F16 && (keys.size[0] | values.size[0]) % PIECE == 0;
  float slope = slope_of(&rule, place.y, queries.size[2]);
  FOR_OWN_PIECES (i, 0, keys.size[0]) {
    query[i / PIECE] = read_plain(&queries, ROW(queries, place), i) * rule.scale;
  }
  FOR_OWN_PIECES (i, 0, values.size[0]) {
    sums[i / PIECE] = 0;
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
    if (team_max(piece_max(highest), room) == -INFINITY) continue;
    global const uchar *first_key = key_rows + first * keys.stride[1];
    if (has_halves)
      score_keys(true, shares, masks, count, query, &keys, first_key);
    else
      score_keys(false, shares, masks, count, query, &keys, first_key);
    MEET();
    highest = top;
    FOR_OWN_PIECES (j, 0, count) {
      floats scores = up_to(count, j, load_piece(0, shares + j), 0);
      if (rule.cap != 0) scores = rule.cap * tanh(scores / rule.cap);
      scores += load_piece(0, masks + j);
      highest = max(highest, scores);
      store_piece(scores, 0, shares + j);
    }
    float new_top = team_max(piece_max(highest), room);
    floats added = 0;
    FOR_OWN_PIECES (j, 0, count) {
      floats share = exp(load_piece(0, shares + j) - new_top);
      added += share;
      store_piece(share, 0, shares + j);
    }
    float fading = exp(top - new_top);
    total = total * fading + team_sum(piece_sum(added), room);
    top = new_top;
    global const uchar *first_value = value_rows + first * values.stride[1];
    if (has_halves)
      add_values(true, sums, fading, shares, count, &values, first_value);
    else
      add_values(false, sums, fading, shares, count, &values, first_value);
    MEET();
  }
  FOR_OWN_PIECES (i, 0, values.size[0]) {
    write_plain(&result, ROW(result, place.yxz), i, total != 0 ? sums[i / PIECE] / total : 0);
  }
}
