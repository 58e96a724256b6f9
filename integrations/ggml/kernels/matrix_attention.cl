// Attention for many queries, on tensor cores. A team has a tile of one head's queries, and some
// columns of their results. A matrix of sums cannot be rescaled by rows, so it goes through the
// keys twice: for each query's highest score, and then for the shares.
//
// A sub-group multiplies for 16 queries. Between products, two lanes share a query's batch of keys.

enum {
  QUERY_PITCH = HALF_PITCH(MAX_MATRIX_HEAD_SIZE),
  SCORES_PITCH = FLOAT_PITCH(MATRIX_KEYS),
  SHARES_PITCH = HALF_PITCH(MATRIX_KEYS),
  RESULTS_PITCH = FLOAT_PITCH(MATRIX_COLUMNS),
};

#define OWN_QUERY (LANE / 2)
#define OWN_KEYS (LANE % 2 * 16)

struct attention {
  const layout *keys, *values;
  global const uchar *key_rows, *value_rows;
  global const half *mask; // the row of the lane's query, or NULL
  const scoring *rule;
  float slope;
  local const half *queries;
  local float *products;
};

INLINE float16 own_masks(const struct attention *work, uint first) {
  if (!work->mask) return 0;
  global const half8 *masks = (global const half8 *)(work->mask + first + OWN_KEYS);
  return convert_float16((half16)(masks[0], masks[1]));
}

// The batches that are masked for the whole tile, at either end, are left out.
INLINE uint2 find_open_keys(const struct attention *work, local float *room) {
  uint batches = work->keys->size[1] / MATRIX_KEYS;
  float first = batches, end = 0;
  for (uint batch = 0; batch < batches; batch++) {
    if (all(own_masks(work, batch * MATRIX_KEYS) == -INFINITY)) continue;
    first = min(first, (float)batch);
    end = batch + 1;
  }
  return (uint2)((uint)-team_max(-first, room), (uint)team_max(end, room)) * MATRIX_KEYS;
}

INLINE global const half *cached_row(const layout *cache, global const uchar *rows, uint row) {
  return (global const half *)(rows + row * cache->stride[1]);
}

// The team must meet between one call and the next.
INLINE float16 own_scores(const struct attention *work, uint first) {
  if (MULTIPLIES) {
    anydev_matrix_c sums[2] = {anydev_matrix_fill(0), anydev_matrix_fill(0)};
    for (uint k = 0; k < work->keys->size[0]; k += 16) {
      anydev_matrix_a queries =
          anydev_matrix_load_a(work->queries + CREW * 16 * QUERY_PITCH + k, QUERY_PITCH);
      UNROLL for (uint i = 0; i < 2; i++) {
        global const half *keys = cached_row(work->keys, work->key_rows, first + 16 * i) + k;
        sums[i] = anydev_matrix_mad(queries, anydev_matrix_load_bt(keys, work->keys->stride[1] / 2),
                                    sums[i]);
      }
    }
    UNROLL for (uint i = 0; i < 2; i++) {
      anydev_matrix_store(sums[i], work->products + (CREW * SCORES_PITCH + i) * 16, SCORES_PITCH);
    }
  }
  MEET();
  local float4 *own = (local float4 *)(work->products + OWN_QUERY * SCORES_PITCH + OWN_KEYS);
  float16 scores = (float16)(own[0], own[1], own[2], own[3]) * work->rule->scale;
  if (work->rule->cap != 0) scores = work->rule->cap * tanh(scores / work->rule->cap);
  float16 masks = own_masks(work, first);
  return masks == -INFINITY ? masks : scores + work->slope * masks;
}

INLINE float from_partner(float own, local float *room) {
  room[LANE] = own;
  MEET();
  float other = room[LANE ^ 1];
  MEET();
  return other;
}

INLINE float find_highest(const struct attention *work, uint2 open, float sink, local float *room) {
  float16 highest = sink;
  for (uint first = open.x; first < open.y; first += MATRIX_KEYS) {
    highest = max(highest, own_scores(work, first));
    MEET();
  }
  float8 eight = max(highest.lo, highest.hi);
  float own = piece_max(max(eight.lo, eight.hi));
  return max(max(own, from_partner(own, room)), -FLT_MAX);
}

INLINE void add_values(anydev_matrix_c *sums, const struct attention *work,
                       local const half *shares, uint first, uint left) {
  ROLLED for (uint k = 0; k < MATRIX_KEYS; k += 16) {
    anydev_matrix_a own = anydev_matrix_load_a(shares + CREW * 16 * SHARES_PITCH + k, SHARES_PITCH);
    global const half *values = cached_row(work->values, work->value_rows, first + k) + left;
    UNROLL for (uint i = 0; i < MATRIX_COLUMNS / 16; i++) {
      if (left + 16 * i >= work->values->size[0]) continue;
      sums[i] = anydev_matrix_mad(
          own, anydev_matrix_load_b(values + 16 * i, work->values->stride[1] / 2), sums[i]);
    }
  }
}

// Leaves the weighted values in `results`, and returns the sum of the lane's weights.
INLINE float weigh_values(local float *results, const struct attention *work, uint2 open, float top,
                          uint left, local half *shares) {
  anydev_matrix_c sums[MATRIX_COLUMNS / 16];
  UNROLL for (uint i = 0; i < MATRIX_COLUMNS / 16; i++) {
    sums[i] = anydev_matrix_fill(0);
  }
  float total = 0;
  for (uint first = open.x; first < open.y; first += MATRIX_KEYS) {
    float16 own = exp(own_scores(work, first) - top);
    float8 eight = own.lo + own.hi;
    total += piece_sum(eight.lo + eight.hi);
    local half8 *to = (local half8 *)(shares + OWN_QUERY * SHARES_PITCH + OWN_KEYS);
    to[0] = convert_half8(own.lo);
    to[1] = convert_half8(own.hi);
    MEET();
    if (MULTIPLIES) add_values(sums, work, shares, first, left);
  }
  UNROLL for (uint i = 0; i < MATRIX_COLUMNS / 16; i++) {
    if (MULTIPLIES)
      anydev_matrix_store(sums[i], results + (CREW * RESULTS_PITCH + i) * 16, RESULTS_PITCH);
  }
  return total;
}

TEAM_KERNEL attend_tiles(OUTPUT(result), INPUT(queries), INPUT(keys), INPUT(values), INPUT(mask),
                         INPUT(sinks), const scoring rule) {
  local float tile[MATRIX_QUERIES * RESULTS_PITCH] FOR_MATRICES; // the queries, then their results
  _Static_assert(sizeof tile >= MATRIX_QUERIES * QUERY_PITCH * sizeof(half), "");
  local float products[MATRIX_QUERIES * SCORES_PITCH] FOR_MATRICES, room[LANES];
  local half shares[MATRIX_QUERIES * SHARES_PITCH] FOR_MATRICES;
  uint3 place = own_place(&queries);
  uint row = place.x * MATRIX_QUERIES + OWN_QUERY, left = get_group_id(0) * MATRIX_COLUMNS;
  place.x = min(row, queries.size[1] - 1);
  struct attention work = {&keys,
                           &values,
                           ROW(keys, weights_place(&keys, &queries, place)),
                           ROW(values, weights_place(&values, &queries, place)),
                           mask_data ? (global const half *)REPEATED_ROW(mask, place) : 0,
                           &rule,
                           slope_of(&rule, place.y, queries.size[2]),
                           (local half *)tile,
                           products};
  for (uint i = LANE % 2 * PIECE; i < keys.size[0]; i += 2 * PIECE) {
    *(local half4 *)((local half *)tile + OWN_QUERY * QUERY_PITCH + i) =
        convert_half4(read_plain(&queries, ROW(queries, place), i));
  }
  uint2 open = find_open_keys(&work, room);
  float sink = SINK(sinks, place.y);
  float top = find_highest(&work, open, sink, room);
  float total = weigh_values(tile, &work, open, top, left, shares);
  total += from_partner(total, room) + exp(sink - top);
  if (row >= queries.size[1]) return;
  for (uint i = LANE % 2 * PIECE; i < MATRIX_COLUMNS; i += 2 * PIECE) {
    floats sum = *(local floats *)(tile + OWN_QUERY * RESULTS_PITCH + i);
    write_plain(&result, ROW(result, place.yxz), left + i, total != 0 ? sum / total : 0);
  }
}
