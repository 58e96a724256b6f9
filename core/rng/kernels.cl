// The device's kernel, which follows formulas.h. A program is built for one ENGINE and one OUTPUT,
// whose type is VALUE, and for work-groups of WIDTH. QUAD is a vector of four values.

// `state` is MCG59's. For the other engines it is the word, in the same top half.
static inline VALUE value_of(ulong state, const struct mapping *mapping) {
  uint word = (uint)(state >> 32);
  if (OUTPUT == UNIT_F32) {
    if (ENGINE == MT19937) return at_most_f32(twister_unit_f32(word), BELOW_ONE);
    return at_most_f32(ENGINE == MCG59 ? mcg_unit_f32(state) : philox_unit_f32(word) + 0.5F, BELOW_ONE);
  }
  if (OUTPUT == UNIFORM_F32 && ENGINE == MT19937) return twister_ranged_f32(word, mapping);
  if (OUTPUT == UNIFORM_F32) {
    return uniform_f32(ENGINE == MCG59 ? mcg_unit_f32(state) : philox_unit_f32(word), mapping);
  }
  if (OUTPUT == NORMAL_F32) return normal_f32(word, sqrt(4 - log(tail_f32(word))), mapping);
#if HAS_FP64
  if (OUTPUT == UNIFORM_F64) {
    if (ENGINE == MT19937) return uniform_f64(twister_unit_f64(word), mapping);
    return uniform_f64(ENGINE == MCG59 ? mcg_unit_f64(state) : philox_unit_f64(word), mapping);
  }
  if (OUTPUT == NORMAL_F64) return normal_f64(word, sqrt(4 - log(tail_f64(word))), mapping);
#endif
  return word;
}

static inline VALUE value_of_word(uint word, const struct mapping *mapping) {
  return value_of((ulong)word << 32, mapping);
}

#if !IS_TWISTER

#define WIDE_PRODUCT(left, right) ((ulong)(left) * (right))

// The output for the counter that is `block` further on.
static inline uint4 philox(struct counter counter, ulong block) {
  ulong low = counter.low + block;
  ulong high = counter.high + (low < block);
  uint a = (uint)low, b = (uint)(low >> 32), c = (uint)high, d = (uint)(high >> 32);
  UNROLLED
  for (uint turn = 0; turn < 10; turn++) {
    PHILOX_TURN(ulong, WIDE_PRODUCT, a, b, c, d, counter.key, turn);
  }
  return (uint4)(a, b, c, d);
}

static inline QUAD quad_of(const struct job *job, ulong quad, ulong state) {
  const struct mapping *mapping = &job->mapping;
  if (ENGINE == MCG59) {
    return (QUAD)(value_of(state, mapping), value_of(state * MCG_MULTIPLIER, mapping),
                  value_of(state * (MCG_MULTIPLIER * MCG_MULTIPLIER), mapping),
                  value_of(state * (MCG_MULTIPLIER * MCG_MULTIPLIER * MCG_MULTIPLIER), mapping));
  }
  uint4 words = philox(job->counter, quad);
  return (QUAD)(value_of_word(words.x, mapping), value_of_word(words.y, mapping),
                value_of_word(words.z, mapping), value_of_word(words.w, mapping));
}

// A work-group fills one run of memory, and neighbouring work-items take neighbouring quads. The first
// quad may start before the first value that is wanted.
kernel void generate(global VALUE *out, struct job job) {
  out += job.first;
  ulong first_quad = get_group_id(0) * (ulong)(WIDTH * job.turns);
  ulong quad = first_quad + get_local_id(0);
  ulong index = 4 * quad - job.discard;
  ulong state = ENGINE == MCG59 ? job.counter.low * mcg_power(4 * quad) : 0;
  ulong stride = ENGINE == MCG59 ? mcg_power(4 * WIDTH) : 0;
  bool is_aligned = ((size_t)out / sizeof(VALUE) - job.discard) % 4 == 0;
  if (is_aligned && 4 * first_quad >= job.discard &&
      4 * (first_quad + WIDTH * job.turns) <= job.discard + job.count) {
    global QUAD *to = (global QUAD *)(out + index);
    for (uint turn = 0; turn < job.turns; turn++, state *= stride) {
      to[turn * WIDTH] = quad_of(&job, quad + turn * WIDTH, state);
    }
    return;
  }
  for (uint turn = 0; turn < job.turns; turn++, state *= stride, index += 4 * WIDTH) {
    QUAD values = quad_of(&job, quad + turn * WIDTH, state);
    if (index < job.count) out[index] = values.x;
    if (index + 1 < job.count) out[index + 1] = values.y;
    if (index + 2 < job.count) out[index + 2] = values.z;
    if (index + 3 < job.count) out[index + 3] = values.w;
  }
}

#else

// A ring holds the state and what one step adds to it. WIDTH is that of a step.
enum {
  LAP = 4 * TWISTER_STEP, // the ring for values: each lap uses the same addresses
  JUMP_RING = 1024,       // the ring for a jump, with a copy after it so that reads need not wrap
  SHARES = (TWISTER_WORDS + WIDTH - 1) / WIDTH,
};

static inline uint extend(local uint *ring, uint size, uint at) {
  uint word = twist(ring[at % size], ring[(at + 1) % size], ring[(at + TWISTER_TAP) % size]);
  ring[(at + TWISTER_WORDS) % size] = word;
  return word;
}

// A share is consecutive words, so most of what one term reads serves the next too.
static inline void add_states(uint *sums, local const uint *words, uint terms) {
  UNROLLED
  for (uint term = 0; term < 32; term++) {
    uint mask = -(terms >> term & 1);
    for (uint i = 0; i < SHARES; i++) {
      sums[i] ^= words[term + i] & mask;
    }
  }
}

// The state n words on is the sum of the next 19937 states that have a term in x^n mod the
// generator's polynomial. Each work-item sums its share of the 624 words.
static inline void jump(local uint *ring, global const uint *terms, uint item) {
  uint sums[SHARES] = {0};
  for (uint base = 0; base < TWISTER_DEGREE; base += TWISTER_STEP) {
    ring[JUMP_RING + (base + item + TWISTER_WORDS) % JUMP_RING] = extend(ring, JUMP_RING, base + item);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = base; at < base + TWISTER_STEP && at < TWISTER_DEGREE; at += 32) {
      add_states(sums, ring + at % JUMP_RING + item * SHARES, terms[at / 32]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (uint i = 0; i < SHARES; i++) {
    ring[item * SHARES + i] = sums[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Each work-group jumps to its own segment of the one stream. The last leaves the state for the next
// launch in the other half of `states`, since the rest may not have read this half yet.
kernel void generate(global VALUE *out, struct job job, global uint *states,
                     global const uint *jumps) {
  local uint ring[2 * JUMP_RING];
  uint item = (uint)get_local_id(0);
  uint group = (uint)get_group_id(0);
  for (uint i = item; i < TWISTER_WORDS; i += WIDTH) {
    ring[i] = states[job.turns * TWISTER_WORDS + i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (group) jump(ring, jumps + (group - 1) * TWISTER_WORDS, item);

  ulong start = (ulong)group * TWISTER_SEGMENT;
  uint count = (uint)min(job.count - start, (ulong)TWISTER_SEGMENT);
  uint end = job.discard + count;
  out += job.first + start;
  // One loop serves whole laps and the ends alike. PoCL 3.1 miscompiles three in a row.
  for (uint lap = 0; lap < end; lap += LAP) {
    UNROLLED
    for (uint base = 0; base < LAP; base += TWISTER_STEP) {
      uint at = lap + base + item;
      if (at < end) {
        VALUE value = value_of_word(temper(extend(ring, LAP, base + item)), &job.mapping);
        if (at >= job.discard) out[at - job.discard] = value;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  if (start + count < job.count) return;
  for (uint i = item; i < TWISTER_WORDS; i += WIDTH) {
    states[(job.turns ^ 1) * TWISTER_WORDS + i] = ring[(end + i) % LAP];
  }
}

#endif
