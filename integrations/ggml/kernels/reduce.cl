// Operations that need a whole row. A team has one, and may write over it.

INLINE float row_sum(const layout *tensor, global const uchar *row, local float *room) {
  floats sum = 0;
  FOR_OWN_PIECES (i, 0, tensor->size[0]) {
    sum += read_plain(tensor, row, i);
  }
  return team_sum(piece_sum(sum), room);
}

INLINE floats up_to(uint length, uint i, floats piece, float otherwise) {
  return STEPS < (int)(length - i) ? piece : otherwise;
}

TEAM_KERNEL sum_rows(OUTPUT(result), INPUT(source), float divisor) {
  local float room[LANES];
  uint3 place = own_place(&source);
  float sum = row_sum(&source, ROW(source, place), room);
  if (LANE == 0) write_one(result.format, ROW(result, place), sum / divisor);
}

// The gain and the bias are optional.
TEAM_KERNEL normalise(OUTPUT(result), INPUT(source), INPUT(gain), INPUT(bias), int norm,
                      float epsilon) {
  local float room[LANES];
  uint3 place = own_place(&source);
  global const uchar *from = ROW(source, place);
  uint length = source.size[0];
  ulong gain_row = row_offset(&gain, repeated(&gain, place));
  ulong bias_row = row_offset(&bias, repeated(&bias, place));
  float mean = norm == STANDARD_NORM ? row_sum(&source, from, room) / length : 0;
  floats squares = 0, pieces[BATCH] = {0}, others[BATCH] = {0};
  FOR_BATCHES (first, length) {
    read_batch(pieces, &source, from, first, length);
    UNROLL for (uint n = 0; n < BATCH; n++) {
      floats x = up_to(length, IN_BATCH(first, n), pieces[n] - mean, 0);
      squares += x * x;
    }
  }
  float sum = team_sum(piece_sum(squares), room);
  float scale = 1 / (norm == L2_NORM ? fmax(sqrt(sum), epsilon) : sqrt(sum / length + epsilon));
  FOR_BATCHES (first, length) {
    read_batch(pieces, &source, from, first, length);
    if (gain_data) read_batch(others, &gain, gain_data + gain_row, first, length);
    UNROLL for (uint n = 0; n < BATCH; n++) {
      pieces[n] = (pieces[n] - mean) * scale * (gain_data ? others[n] : 1);
    }
    if (bias_data) read_batch(others, &bias, bias_data + bias_row, first, length);
    UNROLL for (uint n = 0; n < BATCH; n++) {
      if (bias_data) pieces[n] += others[n];
    }
    write_batch(&result, ROW(result, place), first, pieces);
  }
}

TEAM_KERNEL softmax(OUTPUT(result), INPUT(source), INPUT(mask), INPUT(sinks), const scoring rule) {
  local float room[LANES];
  uint3 place = own_place(&source);
  global uchar *to = ROW(result, place);
  uint length = source.size[0];
  float slope = slope_of(&rule, place.y, source.size[2]);
  float sink = SINK(sinks, place.y);
  ulong masks = row_offset(&mask, repeated(&mask, place));
  floats highest = sink;
  FOR_OWN_PIECES (i, 0, length) {
    floats x = read_plain(&source, ROW(source, place), i) * rule.scale;
    if (mask_data) x += slope * read_plain(&mask, mask_data + masks, i);
    highest = max(highest, up_to(length, i, x, -INFINITY));
    write_plain(&result, to, i, x);
  }
  float top = team_max(piece_max(highest), room);
  floats shares = 0;
  FOR_OWN_PIECES (i, 0, length) {
    floats x = up_to(length, i, exp(read_plain(&result, to, i) - top), 0);
    shares += x;
    write_plain(&result, to, i, x);
  }
  float scale = 1 / (team_sum(piece_sum(shares), room) + exp(sink - top));
  FOR_OWN_PIECES (i, 0, length) {
    write_plain(&result, to, i, read_plain(&result, to, i) * scale);
  }
}

// Orders all floats, NaNs too, so that every rank is given once.
INLINE int sort_key(float value, int is_descending) {
  int bits = as_int(value);
  return (bits < 0 ? bits ^ INT_MAX : bits) ^ -is_descending;
}

// An element's rank is the number of those that go before it, which suits short rows.
TEAM_KERNEL sort_indices(OUTPUT(result), INPUT(source), int is_descending) {
  uint3 place = own_place(&source);
  global const float *values = (global const float *)ROW(source, place);
  FOR_OWN (i, source.size[0]) {
    int own = sort_key(values[i], is_descending);
    uint rank = 0;
    for (uint j = 0; j < source.size[0]; j++) {
      int other = sort_key(values[j], is_descending);
      rank += j < i ? other <= own : other < own;
    }
    if (rank < result.size[0]) ((global int *)ROW(result, place))[rank] = i;
  }
}
