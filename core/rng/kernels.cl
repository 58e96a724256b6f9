// The device's kernel, which follows formulas.h. A program is built for one ENGINE and one OUTPUT,
// whose type is VALUE, and for work-groups of WIDTH. QUAD is a vector of four values. IS_PTX says
// that anydev's compiler builds it for an NVIDIA card.

// The precision of native functions is each device's own affair, and is known only for PTX.
static inline float root_f32(float tail) {
  return IS_PTX ? native_sqrt(fma(native_log2(tail), -M_LN2_F, 4)) : sqrt(4 - log(tail));
}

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
  if (OUTPUT == NORMAL_F32) return normal_f32(word, root_f32(tail_f32(word)), mapping);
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

// MT19937's words lie in a ring in local memory. WIDTH is TWISTER_LAG.
enum {
  STEP = 2 * TWISTER_LAG, // words between two barriers
  LAP = 3 * STEP,         // the ring for values: each lap uses the same addresses

  // In a jump, a team of work-items takes 32 terms at a time, and each member sums a share of the
  // state's words.
  TEAM = 32,
  TEAMS = WIDTH / TEAM,
  SHARE = 20,
  TERMS = 32,
  ROUND = TEAMS * TERMS, // terms between two barriers
  JUMP_RING = 2048,
  JUMP_COPY = TWISTER_WORDS + TERMS, // of its start, after it, so that no read need wrap
};

#define ADD_TO_SUMS(addend)                   \
  UNROLLED for (uint i = 0; i < SHARE; i++) { \
    sums[i] ^= (addend);                      \
  }

// A whole team branches the same way, and a GPU adds two words to a sum in one instruction.
static inline void add_states(uint *sums, local const uint4 *quads, uint terms) {
  uint words[SHARE + TERMS];
  UNROLLED
  for (uint i = 0; i < SHARE + TERMS; i += 4) {
    uint4 quad = quads[i / 4];
    words[i] = quad.x, words[i + 1] = quad.y, words[i + 2] = quad.z, words[i + 3] = quad.w;
  }
  UNROLLED
  for (uint term = 0; term < TERMS; term += 2) {
    bool has_first = terms >> term & 1, has_second = terms >> term & 2;
    if (!has_first) {
      if (has_second) ADD_TO_SUMS(words[term + i + 1])
    } else if (has_second) {
      ADD_TO_SUMS(words[term + i] ^ words[term + i + 1])
    } else {
      ADD_TO_SUMS(words[term + i])
    }
  }
}

// The state n words on is the sum of the next 19937 states that have a term in x^n mod the
// generator's polynomial. The last member's share overlaps the one before it.
static inline void jump(local uint *ring, global const uint *terms, uint item) {
  uint sums[SHARE] = {0};
  uint team = item / TEAM, own = item % TEAM * SHARE;
  uint share = min(own, (uint)(TWISTER_WORDS - SHARE));
  for (uint base = 0; base < TWISTER_DEGREE; base += ROUND) {
    uint first = base + team * TERMS;
    uint chosen = team < TEAMS && first < TWISTER_DEGREE ? terms[first / TERMS] : 0;
    if (team < TEAMS) {
      local const uint *oldest = ring + (base + item) % JUMP_RING;
      uint at = (base + item + TWISTER_WORDS) % JUMP_RING;
      uint word = twist(oldest[0], oldest[1], oldest[TWISTER_TAP]);
      ring[at] = word;
      if (at < JUMP_COPY) ring[JUMP_RING + at] = word;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (chosen) add_states(sums, (local const uint4 *)(ring + first % JUMP_RING + share), chosen);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = item; i < TWISTER_WORDS; i += WIDTH) {
    ring[i] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED
  for (uint i = 0; i < SHARE; i++) {
    if (share + i >= own) atomic_xor(ring + share + i, sums[i]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Makes the words from `lap` on, and writes the values of those that are wanted. A work-item makes
// every 227th word, so each word's tap is the one that it made last, which it takes and returns.
static inline __attribute__((always_inline)) uint
run_lap(local uint *ring, uint word, uint lap, global VALUE *out, uint count, const struct job *job,
        bool is_whole) {
  uint item = (uint)get_local_id(0);
  uint index = lap + item - job->discard; // beyond any count while words are discarded
  global VALUE *to = out + (int)index;
  UNROLLED
  for (uint base = 0; base < LAP; base += STEP) {
    uint at = base + item;
    uint early = twist(ring[at], ring[at + 1], word);
    word = twist(ring[at + TWISTER_LAG], ring[(at + TWISTER_LAG + 1) % LAP], early);
    if (is_whole || lap + base < job->discard + count) {
      ring[(at + TWISTER_WORDS) % LAP] = early;
      ring[(at + TWISTER_WORDS + TWISTER_LAG) % LAP] = word;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_whole || index + base < count) to[base] = value_of_word(temper(early), &job->mapping);
    if (is_whole || index + base + TWISTER_LAG < count) {
      to[base + TWISTER_LAG] = value_of_word(temper(word), &job->mapping);
    }
  }
  return word;
}

// Each work-group jumps to its own segment of the one stream. The last leaves the state for the next
// launch in the other half of `states`, since the rest may not have read this half yet.
kernel void generate(global VALUE *out, struct job job, global uint *states,
                     global const uint *jumps) {
  local uint4 quads[(JUMP_RING + JUMP_COPY) / 4];
  local uint *ring = (local uint *)quads;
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
  uint word = ring[item + TWISTER_TAP];
  // One loop serves whole laps and the ends alike. PoCL 3.1 miscompiles three in a row, and takes
  // twice as long to build even a second copy of the body.
  for (uint lap = 0; lap < end; lap += LAP) {
    if (IS_PTX && lap >= job.discard && lap + LAP <= end) {
      word = run_lap(ring, word, lap, out, count, &job, true);
    } else {
      word = run_lap(ring, word, lap, out, count, &job, false);
    }
  }
  if (start + count < job.count) return;
  for (uint i = item; i < TWISTER_WORDS; i += WIDTH) {
    states[(job.turns ^ 1) * TWISTER_WORDS + i] = ring[(end + i) % LAP];
  }
}

#endif
