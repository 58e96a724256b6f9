// Attention for many queries, on tensor cores. A team has a tile of one head's queries, and some
// columns of their results. A matrix of sums cannot be rescaled by rows, so it goes through the
// keys twice: for each query's highest score, and then for the shares.
//
// A sub-group multiplies for 16 queries. Between products, two lanes share a query's batch of keys.

enum {
  QUERY_PITCH = HALF_PITCH(MAX_MATRIX_HEAD_SIZE),
  VALUES_PITCH = HALF_PITCH(MATRIX_COLUMNS),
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
  anydev_matrix_a queries[MAX_MATRIX_HEAD_SIZE / 16];
  local half *staged_keys, *staged_values; // of a batch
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

// Of a batch, MATRIX_COLUMNS from `left` on. Four lanes share a row, whose last vector stands for
// those past its end.
INLINE void stage_columns(local half *to, uint pitch, const layout *cache, global const uchar *rows,
                          uint first, uint left) {
  global const half *from = (global const half *)(rows + (first + LANE / 4) * cache->stride[1]);
  UNROLL for (uint i = 0; i < MATRIX_COLUMNS; i += 32) {
    uint at = i + LANE % 4 * 8;
    *(local half8 *)(to + LANE / 4 * pitch + at) =
        *(global const half8 *)(from + min(left + at, cache->size[0] - 8));
  }
}

INLINE void stage_keys(const struct attention *work, uint first) {
  if (work->keys->size[0] > MATRIX_COLUMNS) {
    stage_columns(work->staged_keys + MATRIX_COLUMNS, QUERY_PITCH, work->keys, work->key_rows,
                  first, MATRIX_COLUMNS);
  }
  stage_columns(work->staged_keys, QUERY_PITCH, work->keys, work->key_rows, first, 0);
}

// It is filled up with zeros to a multiple of 64.
INLINE void stage_query(local half *to, const layout *queries, global const uchar *row) {
  uint length = queries->size[0];
  for (uint first = LANE % 2 * PIECE; first < length; first += 64) {
    floats pieces[8];
    UNROLL for (uint n = 0; n < 8; n++) {
      pieces[n] = read_piece(F32, row, min(first + 8 * n, length - PIECE));
    }
    UNROLL for (uint n = 0; n < 8; n++) {
      *(local half4 *)(to + first + 8 * n) = convert_half4(first + 8 * n < length ? pieces[n] : 0);
    }
  }
}

// Of the keys that were just staged.
INLINE float16 own_scores(const struct attention *work, uint first) {
  float16 masks = own_masks(work, first);
  MEET();
  if (MULTIPLIES) {
    anydev_matrix_c sums[2] = {anydev_matrix_fill(0), anydev_matrix_fill(0)};
    UNROLL for (uint k = 0; k < MAX_MATRIX_HEAD_SIZE; k += 16) {
      if (k / 64 * 64 >= work->keys->size[0]) continue;
      UNROLL for (uint i = 0; i < 2; i++) {
        anydev_matrix_bt keys =
            anydev_matrix_load_bt(work->staged_keys + 16 * i * QUERY_PITCH + k, QUERY_PITCH);
        sums[i] = anydev_matrix_mad(work->queries[k / 16], keys, sums[i]);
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
    stage_keys(work, first);
    highest = max(highest, own_scores(work, first));
  }
  float8 eight = max(highest.lo, highest.hi);
  float own = piece_max(max(eight.lo, eight.hi));
  return max(max(own, from_partner(own, room)), -FLT_MAX);
}

INLINE void add_values(anydev_matrix_c *sums, const struct attention *work,
                       local const half *shares, uint left) {
  anydev_matrix_a own[MATRIX_KEYS / 16];
  UNROLL for (uint k = 0; k < MATRIX_KEYS / 16; k++) {
    own[k] = anydev_matrix_load_a(shares + (CREW * SHARES_PITCH + k) * 16, SHARES_PITCH);
  }
  UNROLL for (uint i = 0; i < MATRIX_COLUMNS / 16; i++) {
    if (left + i / 4 * 64 >= work->values->size[0]) continue;
    UNROLL for (uint k = 0; k < MATRIX_KEYS / 16; k++) {
      local const half *values = work->staged_values + (k * VALUES_PITCH + i) * 16;
      sums[i] = anydev_matrix_mad(own[k], anydev_matrix_load_b(values, VALUES_PITCH), sums[i]);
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
    stage_keys(work, first);
    stage_columns(work->staged_values, VALUES_PITCH, work->values, work->value_rows, first, left);
    float16 own = exp(own_scores(work, first) - top);
    float8 eight = own.lo + own.hi;
    total += piece_sum(eight.lo + eight.hi);
    local half8 *to = (local half8 *)(shares + OWN_QUERY * SHARES_PITCH + OWN_KEYS);
    to[0] = convert_half8(own.lo);
    to[1] = convert_half8(own.hi);
    MEET();
    if (MULTIPLIES) add_values(sums, work, shares, left);
    MEET();
  }
  UNROLL for (uint i = 0; i < MATRIX_COLUMNS / 16; i++) {
    if (MULTIPLIES)
      anydev_matrix_store(sums[i], results + (CREW * RESULTS_PITCH + i) * 16, RESULTS_PITCH);
  }
  return total;
}

TEAM_KERNEL attend_tiles(OUTPUT(result), INPUT(queries), INPUT(keys), INPUT(values), INPUT(mask),
                         INPUT(sinks), const scoring rule) {
  // It has the queries, then batches of keys and values, and at last the results.
  local float tile[MATRIX_QUERIES * RESULTS_PITCH] FOR_MATRICES;
  _Static_assert(sizeof tile >= MATRIX_QUERIES * QUERY_PITCH * sizeof(half), "");
  local float products[MATRIX_QUERIES * SCORES_PITCH] FOR_MATRICES, room[LANES];
  local half shares[MATRIX_QUERIES * SHARES_PITCH] FOR_MATRICES;
  uint3 place = own_place(&queries);
  // Later queries see more keys, so their teams start first.
  uint row = (get_num_groups(1) - 1 - place.x) * MATRIX_QUERIES + OWN_QUERY,
       left = get_group_id(0) * MATRIX_COLUMNS;
  place.x = min(row, queries.size[1] - 1);
  struct attention work = {&keys,
                           &values,
                           ROW(keys, weights_place(&keys, &queries, place)),
                           ROW(values, weights_place(&values, &queries, place)),
                           mask_data ? (global const half *)REPEATED_ROW(mask, place) : 0,
                           &rule,
                           slope_of(&rule, place.y, queries.size[2]),
                           .staged_keys = (local half *)tile,
                           .staged_values = (local half *)tile + MATRIX_KEYS * QUERY_PITCH,
                           .products = products};
  stage_query((local half *)tile + OWN_QUERY * QUERY_PITCH, &queries, ROW(queries, place));
  MEET();
  UNROLL for (uint k = 0; k < MAX_MATRIX_HEAD_SIZE; k += 16) {
    if (MULTIPLIES)
      work.queries[k / 16] =
          anydev_matrix_load_a((local half *)tile + CREW * 16 * QUERY_PITCH + k, QUERY_PITCH);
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
