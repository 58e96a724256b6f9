// What softmax and all kinds of attention share.

// The heads up to a power of two take the whole steps of a geometric series, and the rest the
// half steps between those.
INLINE float slope_of(const scoring *rule, uint head, uint heads) {
  if (rule->most_bias <= 0) return 1;
  uint whole = 1u << (31 - clz(heads));
  return exp2(-rule->most_bias / whole * (head < whole ? head + 1 : head - whole + 0.5f));
}

// A sink is a score for each head that takes its share, and has no place in the result.
#define SINK(sinks, head) (sinks##_data ? ((global const float *)ROW(sinks, 0))[head] : -INFINITY)
