// An engine makes a batch of words in the first-level cache, and a second loop turns them into
// values. Most of the loops are left to the compiler's vectoriser. FILL names this copy.
#include "core/rng/loops.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { BATCH = 1024, LINE = 64, POWERS = 256 };

#define LOOP static __attribute__((noinline)) void
#define EACH(expression)               \
  for (size_t i = 0; i < count; i++) { \
    out[i] = expression;               \
  }

// ---- Logarithms of normal numbers, from the series for atanh. libm's do not vectorise.

static inline float log_f32(float x) {
  int32_t bits;
  memcpy(&bits, &x, sizeof bits);
  int32_t exponent = (bits - 0x3f3504f3) >> 23; // leaves a factor between sqrt(1/2) and sqrt(2)
  bits -= exponent * (1 << 23);
  memcpy(&x, &bits, sizeof bits);
  float ratio = (x - 1) / (x + 1);
  float sum = 0;
  UNROLLED
  for (int power = 9; power > 1; power -= 2) {
    sum = (sum + 2.0F / (float)power) * (ratio * ratio);
  }
  return (sum + 2) * ratio + (float)exponent * 0.693147181F;
}

static inline double log_f64(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  int32_t exponent = ((int32_t)(bits >> 32) - 0x3fe6a09e) >> 20;
  bits -= (uint64_t)(uint32_t)exponent << 52;
  memcpy(&x, &bits, sizeof bits);
  double ratio = (x - 1) / (x + 1);
  double sum = 0;
  UNROLLED
  for (int power = 19; power > 1; power -= 2) {
    sum = (sum + 2.0 / power) * (ratio * ratio);
  }
  return (sum + 2) * ratio + exponent * 0.69314718055994531;
}

// ---- From words to values

LOOP normals_f32(float *restrict out, const uint32_t *restrict words, size_t count,
                 struct mapping mapping){EACH(__builtin_sqrtf(4 - log_f32(tail_f32(words[i]))))
                                             EACH(normal_f32(words[i], out[i], &mapping))}

LOOP normals_f64(double *restrict out, const uint32_t *restrict words, size_t count,
                 struct mapping mapping) {
  EACH(__builtin_sqrt(4 - log_f64(tail_f64(words[i]))))
  EACH(normal_f64(words[i], out[i], &mapping))
}

static bool is_uniform_f32(const struct order *order) {
  return order->output == UNIT_F32 || order->output == UNIFORM_F32;
}

// For the outputs that are the same function of a word in every engine.
static void convert_words(const struct order *order, const uint32_t *words) {
  if (order->output == NORMAL_F32) {
    normals_f32(order->out, words, order->count, order->mapping);
  } else if (order->output == NORMAL_F64) {
    normals_f64(order->out, words, order->count, order->mapping);
  } else {
    memcpy(order->out, words, order->count * sizeof *words);
  }
}

// ---- MT19937

// Each loop twists, tempers and converts in one pass. A word is read 227 words after it is written,
// which leaves room for any vector.
static inline uint32_t next_word(uint32_t *window) {
  window[TWISTER_WORDS] = twist(window[0], window[1], window[TWISTER_TAP]);
  return temper(window[TWISTER_WORDS]);
}

LOOP twister_words(uint32_t *restrict out, uint32_t *restrict window,
                   size_t count){EACH(next_word(window + i))}

LOOP twister_units(float *restrict out, uint32_t *restrict window, size_t count,
                   float most){EACH(at_most_f32(twister_unit_f32(next_word(window + i)), most))}

LOOP twister_f32(float *restrict out, uint32_t *restrict window, size_t count,
                 struct mapping mapping){EACH(twister_ranged_f32(next_word(window + i), &mapping))}

LOOP twister_f64(double *restrict out, uint32_t *restrict window, size_t count,
                 struct mapping mapping) {
  EACH(uniform_f64(twister_unit_f64(next_word(window + i)), &mapping))
}

// ---- MCG59. Each state is the batch's first times a power, so no product waits for another.

struct powers {
  _Alignas(LINE) uint64_t whole[POWERS + 1];
#if defined(__AVX2__) && !defined(__AVX512DQ__)
  _Alignas(LINE) uint32_t low[POWERS], high[POWERS];
  uint64_t paired[POWERS];
#endif
};

LOOP mcg_words(uint32_t *restrict out, const struct powers *powers, uint64_t first,
               size_t count){EACH((uint32_t)(first * powers->whole[i] >> 32))}

LOOP mcg_f64(double *restrict out, const struct powers *powers, uint64_t first, size_t count,
             struct mapping mapping){
    EACH(uniform_f64(mcg_unit_f64(first * powers->whole[i]), &mapping))}

LOOP mcg_f32(float *restrict out, const struct powers *powers, uint64_t first, size_t count,
             struct mapping mapping) {
  EACH(uniform_f32(mcg_unit_f32(first * powers->whole[i]), &mapping))
}

#if defined(__AVX2__) && !defined(__AVX512DQ__)
#define LOAD(address) _mm256_loadu_si256((const __m256i *)(address))
#define SPLAT(number) _mm256_set1_epi32((int)(number))

// `paired` has the low halves in the order that undoes the shuffles below.
static void split_powers(struct powers *powers) {
  static const unsigned char order[] = {0, 1, 4, 5, 2, 3, 6, 7};
  for (size_t i = 0; i < POWERS; i++) {
    powers->low[i] = (uint32_t)powers->whole[i];
    powers->high[i] = (uint32_t)(powers->whole[i] >> 32);
    powers->paired[i] = powers->whole[i - i % 8 + order[i % 8]];
  }
}

#define HALVES(left, right, which) \
  _mm256_castps_si256(             \
      _mm256_shuffle_ps(_mm256_castsi256_ps(left), _mm256_castsi256_ps(right), which))

// AVX2 neither multiplies nor converts 64-bit integers, so a state is two 32-bit halves. Its top 24
// bits are exact as a float, and so are its next 16 plus a half, which stands for the rest: in this
// stream they are never all zero. The sum of the two rounds once, as the conversion would. Returns
// false if a state was so small that the rest would count in full.
static inline bool mcg_units_avx2(float *out, const struct powers *powers, uint64_t first,
                                  float most, bool streams_out) {
  __m256i first_low = SPLAT(first);
  __m256i first_high = SPLAT(first >> 32);
  __m256i bytes_3_and_0 = _mm256_add_epi32(
      SPLAT(0x80800003), _mm256_setr_epi32(0, 0x404, 0x808, 0xc0c, 0, 0x404, 0x808, 0xc0c));
  __m256i least_top = SPLAT(INT32_MAX);
  for (size_t i = 0; i < POWERS; i += 8) {
    __m256i left = _mm256_mul_epu32(LOAD(powers->paired + i), first_low);
    __m256i right = _mm256_mul_epu32(LOAD(powers->paired + i + 4), first_low);
    __m256i cross = _mm256_add_epi32(_mm256_mullo_epi32(LOAD(powers->low + i), first_high),
                                     _mm256_mullo_epi32(LOAD(powers->high + i), first_low));
    __m256i high = _mm256_add_epi32(HALVES(left, right, 0xdd), cross);
    __m256i low = HALVES(left, right, 0x88);
    __m256i top = _mm256_srli_epi32(high, 8);
    __m256i next = _mm256_shuffle_epi8(_mm256_blend_epi16(high, low, 0xaa), bytes_3_and_0);
    __m256 rest = _mm256_fmadd_ps(_mm256_cvtepi32_ps(next), _mm256_set1_ps(0x1p-40F),
                                  _mm256_set1_ps(0x1p-41F));
    __m256 unit = _mm256_fmadd_ps(_mm256_cvtepi32_ps(top), _mm256_set1_ps(0x1p-24F), rest);
    unit = _mm256_min_ps(unit, _mm256_set1_ps(most));
    if (streams_out) {
      _mm256_stream_ps(out + i, unit);
    } else {
      _mm256_storeu_ps(out + i, unit);
    }
    least_top = _mm256_min_epi32(least_top, top);
  }
  return !_mm256_movemask_epi8(_mm256_cmpgt_epi32(SPLAT(1 << 8), least_top));
}

LOOP map_f32(float *out, size_t count, struct mapping mapping) {
  EACH(uniform_f32(out[i], &mapping))
}

// Takes whole runs from the front of the order, for as long as they suit the function above.
static void mcg_f32_quickly(struct order *order, const struct powers *powers, uint64_t *state,
                            bool streams_out) {
  // Every state of a stream has as many zeros at its end as the first.
  if (!is_uniform_f32(order) || *state % (1 << 24) == 0) return;
  const struct mapping *mapping = &order->mapping;
  bool is_unit = order->output == UNIT_F32;
  float most = is_unit ? mapping->most_f32 : 1;
  streams_out &= is_unit;
  float *out = order->out;
  uint64_t first = *state;
  size_t left = order->count;
  for (; left >= POWERS && mcg_units_avx2(out, powers, first, most, streams_out); left -= POWERS) {
    if (!is_unit) map_f32(out, POWERS, *mapping);
    first *= powers->whole[POWERS];
    out += POWERS;
  }
  *state = first;
  order->out = out;
  order->count = left;
}
#else
#define split_powers(...) (void)0
#define mcg_f32_quickly(...) (void)0
#endif

// ---- Philox

#ifdef __x86_64__
// The vectoriser would multiply all 64 bits. Here each lane has one block's word in its low half.
#if defined(__AVX512DQ__)
typedef uint64_t lanes __attribute__((vector_size(64)));
#define LOW_PRODUCT(left, right) (lanes) _mm512_mul_epu32((__m512i)(left), _mm512_set1_epi64(right))
#elif defined(__AVX2__)
typedef uint64_t lanes __attribute__((vector_size(32)));
#define LOW_PRODUCT(left, right) \
  (lanes) _mm256_mul_epu32((__m256i)(left), _mm256_set1_epi64x(right))
#else
typedef uint64_t lanes __attribute__((vector_size(16)));
#define LOW_PRODUCT(left, right) (lanes) _mm_mul_epu32((__m128i)(left), _mm_set1_epi64x(right))
#endif
#else
typedef uint64_t lanes __attribute__((vector_size(8)));
#define LOW_PRODUCT(left, right) (((left)&UINT32_MAX) * (right))
#endif

enum { LANES = sizeof(lanes) / sizeof(uint64_t), PHILOX_RUN = 2 * LANES };

// It rounds `blocks` up to whole runs, each of two vectors that hide each other's latency.
LOOP philox_words(uint32_t *restrict out, struct counter counter, size_t blocks) {
  lanes steps;
  for (unsigned i = 0; i < LANES; i++) {
    steps[i] = i;
  }
  for (size_t block = 0; block < blocks; block += PHILOX_RUN) {
    lanes a[2], b[2], c[2], d[2];
    for (size_t i = 0; i < 2; i++) {
      a[i] = counter.low + block + i * LANES + steps;
      c[i] = counter.high + ((counter.low & ~a[i]) >> 63); // a carry clears the top bit
      b[i] = a[i] >> 32;
      d[i] = c[i] >> 32;
    }
    UNROLLED
    for (uint32_t half_turn = 0; half_turn < 20; half_turn++) {
      uint32_t i = half_turn % 2;
      PHILOX_TURN(lanes, LOW_PRODUCT, a[i], b[i], c[i], d[i], counter.key, half_turn / 2);
    }
    for (size_t i = 0; i < 2; i++) {
      lanes first = (a[i] & UINT32_MAX) | b[i] << 32;
      lanes second = (c[i] & UINT32_MAX) | d[i] << 32;
      for (size_t j = 0; j < LANES; j++, out += 4) {
        memcpy(out, (uint64_t[]){first[j], second[j]}, 4 * sizeof *out);
      }
    }
  }
}

LOOP philox_f32(float *restrict out, const uint32_t *restrict words, size_t count,
                struct mapping mapping){EACH(uniform_f32(philox_unit_f32(words[i]), &mapping))}

LOOP philox_f64(double *restrict out, const uint32_t *restrict words, size_t count,
                struct mapping mapping) {
  EACH(uniform_f64(philox_unit_f64(words[i]), &mapping))
}

// ---- Batches

struct workshop {
  struct stream *stream;
  size_t slid; // where MT19937's state starts in its window
  union {
    _Alignas(LINE) uint32_t window[TWISTER_WORDS + 4 * BATCH];
    struct powers powers;
  };
  _Alignas(LINE) uint32_t words[BATCH + 4 * PHILOX_RUN];
  _Alignas(LINE) double values[BATCH];
};

static void twister_batch(struct workshop *shop, const struct order *batch) {
  if (shop->slid + batch->count > 4 * BATCH) {
    memmove(shop->window, shop->window + shop->slid, sizeof shop->stream->twister);
    shop->slid = 0;
  }
  uint32_t *window = shop->window + shop->slid;
  shop->slid += batch->count;
  if (batch->output == UNIT_F32) {
    twister_units(batch->out, window, batch->count, batch->mapping.most_f32);
  } else if (batch->output == UNIFORM_F32) {
    twister_f32(batch->out, window, batch->count, batch->mapping);
  } else if (batch->output == UNIFORM_F64) {
    twister_f64(batch->out, window, batch->count, batch->mapping);
  } else {
    twister_words(shop->words, window, batch->count);
    convert_words(batch, shop->words);
  }
}

static void mcg_batch(struct workshop *shop, const struct order *batch) {
  const struct powers *powers = &shop->powers;
  uint64_t first = shop->stream->counter.low;
  shop->stream->counter.low *= powers->whole[batch->count];
  if (is_uniform_f32(batch)) {
    mcg_f32(batch->out, powers, first, batch->count, batch->mapping);
  } else if (batch->output == UNIFORM_F64) {
    mcg_f64(batch->out, powers, first, batch->count, batch->mapping);
  } else {
    mcg_words(shop->words, powers, first, batch->count);
    convert_words(batch, shop->words);
  }
}

static void philox_batch(struct workshop *shop, const struct order *batch) {
  struct stream *stream = shop->stream;
  philox_words(shop->words, stream->counter, (stream->phase + batch->count + 3) / 4);
  const uint32_t *words = shop->words + stream->phase;
  stream_skip(stream, batch->count);
  if (is_uniform_f32(batch)) {
    philox_f32(batch->out, words, batch->count, batch->mapping);
  } else if (batch->output == UNIFORM_F64) {
    philox_f64(batch->out, words, batch->count, batch->mapping);
  } else {
    convert_words(batch, words);
  }
}

static void open_shop(struct workshop *shop, struct stream *stream, size_t count) {
  shop->stream = stream;
  shop->slid = 0;
  if (stream->engine == MT19937) memcpy(shop->window, stream->twister, sizeof stream->twister);
  if (stream->engine != MCG59) return;
  uint64_t power = 1;
  for (size_t i = 0; i <= POWERS && i <= count; i++, power *= MCG_MULTIPLIER) {
    shop->powers.whole[i] = power;
  }
  if (count >= POWERS) split_powers(&shop->powers);
}

// Whole lines, to an aligned place. Memory then need not be read in order to be written.
static void stream_out(char *out, const char *values, size_t size) {
#if defined(__AVX2__)
  for (size_t i = 0; i < size; i += 32) {
    _mm256_stream_si256((__m256i *)(out + i), _mm256_load_si256((const __m256i *)(values + i)));
  }
#else
  memcpy(out, values, size);
#endif
}

void FILL(struct stream *stream, const struct order *order, bool streams_out) {
  static void (*const make[])(struct workshop *, const struct order *) = {
      [MT19937] = twister_batch, [MCG59] = mcg_batch, [PHILOX] = philox_batch};
  struct workshop shop;
  open_shop(&shop, stream, order->count);
  size_t size = output_size(order->output);
  size_t most = stream->engine == MCG59 || streams_out ? POWERS : BATCH;
  for (struct order rest = *order; rest.count;) {
    size_t unaligned = (uintptr_t)rest.out % LINE / size;
    if (stream->engine == MCG59 && !unaligned) {
      mcg_f32_quickly(&rest, &shop.powers, &stream->counter.low, streams_out);
    }
    struct order batch = rest;
    if (batch.count > most - unaligned) batch.count = most - unaligned; // the next starts a line
    bool is_streamed = streams_out && batch.count == most;
    if (is_streamed) batch.out = shop.values;
    make[stream->engine](&shop, &batch);
    if (is_streamed) stream_out(rest.out, batch.out, most * size);
    rest.out = (char *)rest.out + batch.count * size;
    rest.count -= batch.count;
  }
  if (stream->engine == MT19937) {
    memcpy(stream->twister, shop.window + shop.slid, sizeof stream->twister);
  }
#if defined(__AVX2__)
  _mm_sfence(); // streamed stores are not otherwise ordered before the end of the work
#endif
}
