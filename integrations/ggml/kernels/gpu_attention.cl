// Attention on a GPU, for few queries. One token gives it little to do, so the time goes with the
// instructions of a single lane. The work is therefore spread thinly: a team has a span of the
// keys, for one query of one head, and some columns of the values. A second kernel joins the spans.
//
// Four lanes share the score of a key. Then each quarter of the team weighs the values of eight.

enum { KEY_LANES = 4, OWN_KEYS = 8, QUARTER = LANES / 4 };

// What some keys have come to. The sums are relative to the highest score, a power of two.
typedef struct {
  floats sums;
  float top, total;
} tally;

// The lane's part of a score. The team meets on the way.
INLINE float part_of_score(bool has_halves, const layout *queries, global const uchar *query,
                           const layout *keys, global const uchar *key) {
  float sum = 0;
  uint size = keys->size[0];
  if (!has_halves) {
    MEET();
    for (uint i = LANE % KEY_LANES * PIECE; i < size; i += KEY_LANES * PIECE) {
      sum += dot(read_any(keys, key, i), read_plain(queries, query, i));
    }
    return sum;
  }
  ROLLED for (uint start = 0;; start += 128) {
    uint8 eights[4][2];
    UNROLL for (uint n = 0; n < 4; n++) {
      uint at = min(start + (n * KEY_LANES + LANE % KEY_LANES) * 8, size - 8);
      eights[n][0] = read_eight(F16, key, at);
      eights[n][1] = read_eight(F32, query, at);
    }
    MEET(); // or a compiler would save registers, and wait for each read before the next
    UNROLL for (uint n = 0; n < 4; n++) {
      bool is_inside = start + (n * KEY_LANES + LANE % KEY_LANES) * 8 < size;
      sum += is_inside ? dot_eight(F16, eights[n][0], eights[n][1]) : 0;
    }
    if (start + 128 >= size) return sum;
  }
}

// A masked key or its value may hold anything.
INLINE void weigh_values(tally *own, const floats *values, local const float4 *parts,
                         local const float *masks, const scoring *rule) {
  float scores[OWN_KEYS], top = own->top;
  UNROLL for (uint n = 0; n < OWN_KEYS; n++) {
    scores[n] = piece_sum(parts[n]);
  }
  if (rule->cap != 0) {
    UNROLL for (uint n = 0; n < OWN_KEYS; n++) {
      scores[n] = rule->cap * tanh(scores[n] / rule->cap);
    }
  }
  UNROLL for (uint n = 0; n < OWN_KEYS; n++) {
    scores[n] = (scores[n] + masks[n]) * M_LOG2E_F;
    top = fmax(top, scores[n]);
  }
  float fading = exp2(own->top - top);
  *own = (tally){own->sums * fading, top, own->total * fading};
  UNROLL for (uint n = 0; n < OWN_KEYS; n++) {
    float share = exp2(scores[n] - top);
    own->total += share;
    own->sums = share != 0 ? own->sums + share * values[n] : own->sums;
  }
}

// A span leaves its sums, in whole pieces, and then a piece that starts with its top and total.
INLINE uint span_pieces(uint size) {
  return (size + PIECE - 1) / PIECE + 1;
}

INLINE void write_span(global floats *to, uint size, uint column, local const tally *quarters) {
  tally all = {0, -FLT_MAX, 0};
  UNROLL for (uint n = 0; n < 4; n++) {
    all.top = fmax(all.top, quarters[n * QUARTER].top);
  }
  UNROLL for (uint n = 0; n < 4; n++) {
    float fading = exp2(quarters[n * QUARTER].top - all.top);
    all.sums += fading * quarters[n * QUARTER].sums;
    all.total += fading * quarters[n * QUARTER].total;
  }
  if (column < size) to[column / PIECE] = all.sums;
  if (column == 0) to[span_pieces(size) - 1] = (floats)(all.top, all.total, 0, 0);
}

// Dimension 0 of the range has the spans. The columns start at `left`.
INLINE void attend_span(bool has_halves, OUTPUT(spans), INPUT(queries), INPUT(keys), INPUT(values),
                        INPUT(mask), const scoring rule, uint span_length, uint left,
                        local float4 *parts, local float *masks, local tally *quarters) {
  uint3 place = own_place(&queries);
  uint span = get_group_id(0), end = min((span + 1) * span_length, keys.size[1]);
  uint column = left + LANE % QUARTER * PIECE, first_own = LANE / QUARTER * OWN_KEYS;
  global const uchar *key_rows = ROW(keys, weights_place(&keys, &queries, place));
  global const uchar *value_rows = ROW(values, weights_place(&values, &queries, place));
  global const uchar *query = ROW(queries, place);
  global const ushort *mask_row = mask_data ? (global const ushort *)REPEATED_ROW(mask, place) : 0;
  float slope = slope_of(&rule, place.y, queries.size[2]);
  tally own = {0, -FLT_MAX, 0};
  ROLLED for (uint first = span * span_length; first < end; first += GPU_KEY_BATCH) {
    uint number = min(first + LANE / KEY_LANES, end - 1);
    global const uchar *key = key_rows + number * keys.stride[1];
    ushort mask_bits = mask_row ? mask_row[number] : 0;
    floats held[OWN_KEYS];
    ushorts halves[OWN_KEYS]; // are converted only once the keys have been read too
    UNROLL for (uint n = 0; n < OWN_KEYS; n++) {
      global const uchar *row = value_rows + min(first + first_own + n, end - 1) * values.stride[1];
      if (has_halves)
        halves[n] = PIECE_AT(ushort, row, column < values.size[0] ? column : 0);
      else
        held[n] = read_any(&values, row, column < values.size[0] ? column : 0);
    }
    float part = part_of_score(has_halves, &queries, query, &keys, key);
    float bias =
        first + LANE / KEY_LANES < end ? vload_half(0, (const half *)&mask_bits) : -INFINITY;
    ((local float *)parts)[LANE] = bias != -INFINITY ? part * rule.scale : 0;
    if (LANE % KEY_LANES == 0) masks[LANE / KEY_LANES] = slope * bias;
    MEET();
    UNROLL for (uint n = 0; n < OWN_KEYS && has_halves; n++) {
      held[n] = load_halves(n, (const half *)halves);
    }
    weigh_values(&own, held, parts + first_own, masks + first_own, &rule);
  }
  quarters[LANE] = own;
  MEET();
  if (LANE >= QUARTER) return;
  global floats *to = (global floats *)ROW(spans, place.yxz) + span * span_pieces(values.size[0]);
  write_span(to, values.size[0], column, quarters + LANE);
}

// The kernel for halves takes only aligned rows of whole vectors, with queries of floats.
#define ATTEND(name, has_halves)                                                             \
  TEAM_KERNEL name(OUTPUT(spans), INPUT(queries), INPUT(keys), INPUT(values), INPUT(mask),   \
                   const scoring rule, uint span_length, uint left) {                        \
    local float4 parts[GPU_KEY_BATCH];                                                       \
    local float masks[GPU_KEY_BATCH];                                                        \
    local tally quarters[LANES];                                                             \
    attend_span(has_halves, spans_data, spans, queries_data, queries, keys_data, keys,       \
                values_data, values, mask_data, mask, rule, span_length, left, parts, masks, \
                quarters);                                                                   \
  }

ATTEND(attend, false)
ATTEND(attend_halves, true)

// A lane has a column of the result.
TEAM_KERNEL join_spans(OUTPUT(result), INPUT(spans), INPUT(sinks), uint count) {
  enum { AT_ONCE = 8 };
  uint3 place = own_place(&result);
  uint column = get_global_id(0), pitch = span_pieces(result.size[0]) * PIECE;
  global const float *from = (global const float *)ROW(spans, place);
  if (column >= result.size[0]) return;
  float sink = SINK(sinks, place.x) * M_LOG2E_F;
  float top = fmax(sink, -FLT_MAX), total = sink != -INFINITY, sum = 0;
  ROLLED for (uint first = 0; first < count; first += AT_ONCE) {
    float2 tallies[AT_ONCE];
    float sums[AT_ONCE], earlier_top = top;
    UNROLL for (uint n = 0; n < AT_ONCE; n++) {
      global const float *span = from + min(first + n, count - 1) * pitch;
      tallies[n] = *(global const float2 *)(span + pitch - PIECE);
      sums[n] = span[column];
      top = fmax(top, tallies[n].x);
    }
    float fading = exp2(earlier_top - top);
    sum *= fading;
    total *= fading;
    UNROLL for (uint n = 0; n < AT_ONCE; n++) {
      float share = first + n < count ? exp2(tallies[n].x - top) : 0;
      sum += share * sums[n];
      total += share * tallies[n].y;
    }
  }
  ((global float *)ROW(result, place))[column] = total != 0 ? sum / total : 0;
}
