#include "core/rng/twister.h"

#include <string.h>

// ---- Seeding, as in the reference code of 2002 (init_by_array)

static uint32_t spread(uint32_t word, uint32_t multiplier) {
  return (word ^ word >> 30) * multiplier;
}

static size_t next_position(uint32_t state[TWISTER_WORDS], size_t position) {
  if (position + 1 < TWISTER_WORDS) return position + 1;
  state[0] = state[position];
  return 1;
}

void twister_seed(uint32_t state[TWISTER_WORDS], const uint32_t *seed, size_t seed_words) {
  static const uint32_t one = 1;
  if (seed_words == 0) {
    seed = &one;
    seed_words = 1;
  }
  state[0] = 19650218;
  for (uint32_t i = 1; i < TWISTER_WORDS; i++) {
    state[i] = spread(state[i - 1], 1812433253) + i;
  }
  size_t at = 1;
  for (size_t i = 0; i < TWISTER_WORDS || i < seed_words; i++, at = next_position(state, at)) {
    size_t which = i % seed_words;
    state[at] = (state[at] ^ spread(state[at - 1], 1664525)) + seed[which] + (uint32_t)which;
  }
  for (size_t i = 1; i < TWISTER_WORDS; i++, at = next_position(state, at)) {
    state[at] = (state[at] ^ spread(state[at - 1], 1566083941)) - (uint32_t)at;
  }
  state[0] = 0x80000000U;
}

// ---- Polynomials over GF(2), modulo the generator's

// Its terms below x^19937, as the Berlekamp-Massey algorithm finds them in any bit of the output.
static const uint16_t lower_terms[] = {
    19314, 19087, 18860, 18691, 18633, 18406, 18237, 18179, 18068, 17952, 17841, 17783, 17725,
    17498, 17445, 17329, 17271, 17160, 17044, 16933, 16875, 16822, 16817, 16595, 16590, 16537,
    16421, 16368, 16363, 16252, 16141, 16136, 16025, 15967, 15909, 15682, 15629, 15576, 15513,
    15455, 15349, 15344, 15228, 15117, 15059, 15006, 15001, 14953, 14779, 14774, 14721, 14605,
    14552, 14547, 14436, 14325, 14320, 14209, 14151, 14093, 13866, 13813, 13760, 13697, 13639,
    13533, 13528, 13412, 13301, 13243, 13190, 13185, 13137, 12963, 12958, 12905, 12789, 12736,
    12731, 12673, 12620, 12509, 12504, 12393, 12335, 12277, 11997, 11944, 11881, 11838, 11717,
    11712, 11611, 11485, 11384, 11374, 11321, 11215, 11157, 11147, 11089, 10920, 10761, 10693,
    10128, 9969,  9901,  9505,  8206,  7979,  7752,  7583,  7525,  7477,  7129,  6569,  6337,
    5661,  4753,  4362,  4135,  3908,  3681,  3454,  3227,  3000,  2773,  2493,  1870,  1643,
    1585,  1416,  1189,  0};

// The first of them is 623 below the top, so a run of this many words reduces to lower words only.
enum { RUN = 16, RUNS = TWISTER_WORDS / RUN };

// Adds a run times x^exponent. The run follows a zero word.
static void add_shifted(uint32_t *restrict sum, const uint32_t *restrict run, unsigned exponent) {
  sum += exponent / 32;
  unsigned shift = exponent % 32;
  for (int i = 0; i < RUN; i++) {
    sum[i] ^= run[i + 1] << shift | run[i] >> 1 >> (31 - shift);
  }
  sum[RUN] ^= run[RUN] >> 1 >> (31 - shift);
}

// Leaves the remainder in the lower half. x^19937 is bit 1 of word 623.
static void reduce(uint32_t product[2 * TWISTER_WORDS]) {
  for (unsigned run = RUNS; run-- > 0;) {
    uint32_t *top = product + TWISTER_WORDS - 1 + run * RUN;
    uint32_t excess[RUN + 1] = {0};
    for (int i = 0; i < RUN; i++) {
      excess[i + 1] = top[i] >> 1 | top[i + 1] << 31;
    }
    for (size_t i = 0; i < sizeof lower_terms / sizeof *lower_terms; i++) {
      add_shifted(product, excess, run * RUN * 32 + lower_terms[i]);
    }
  }
  product[TWISTER_WORDS - 1] &= 1;
}

static uint64_t with_gaps(uint32_t word) {
  uint64_t bits = word;
  bits = (bits | bits << 16) & 0x0000ffff0000ffff;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
  bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
  bits = (bits | bits << 2) & 0x3333333333333333;
  return (bits | bits << 1) & 0x5555555555555555;
}

// A square has no cross terms, so it only doubles each exponent. `extra` is 0 or 1.
static void square_times_x_to(const uint32_t *terms, unsigned extra, uint32_t *result) {
  uint32_t product[2 * TWISTER_WORDS];
  for (size_t i = 0; i < TWISTER_WORDS; i++) {
    uint64_t pair = with_gaps(terms[i]) << extra;
    product[2 * i] = (uint32_t)pair;
    product[2 * i + 1] = (uint32_t)(pair >> 32);
  }
  reduce(product);
  memcpy(result, product, TWISTER_WORDS * sizeof *result);
}

void twister_double_jump(const uint32_t terms[TWISTER_WORDS], uint32_t doubled[TWISTER_WORDS]) {
  square_times_x_to(terms, 0, doubled);
}

void twister_jump_terms(uint64_t words, uint32_t terms[TWISTER_WORDS]) {
  unsigned bits_left = 0;
  while (words >> bits_left >= TWISTER_DEGREE) {
    bits_left++;
  }
  memset(terms, 0, TWISTER_WORDS * sizeof *terms);
  terms[(words >> bits_left) / 32] = 1U << (words >> bits_left) % 32;
  while (bits_left--) {
    square_times_x_to(terms, words >> bits_left & 1, terms);
  }
}

// ---- Moving the state

enum { STRIDE = 2048, LONGEST_WALK = 1 << 20 };

// Puts the next `count` words, at most STRIDE, after the state at the start of `window`.
static void extend(uint32_t *window, size_t count) {
  for (size_t i = 0; i < count; i++) {
    window[i + TWISTER_WORDS] = twist(window[i], window[i + 1], window[i + TWISTER_TAP]);
  }
}

static void slide(uint32_t *window, size_t count) {
  memmove(window, window + count, TWISTER_WORDS * sizeof *window);
}

static void add_state(uint32_t *restrict sum, const uint32_t *restrict state) {
  for (size_t i = 0; i < TWISTER_WORDS; i++) {
    sum[i] ^= state[i];
  }
}

// The state after a jump is the sum of those states, among the next 19937, that have a term.
static void jump(uint32_t *window, uint64_t words) {
  uint32_t terms[TWISTER_WORDS];
  uint32_t sum[TWISTER_WORDS] = {0};
  twister_jump_terms(words, terms);
  for (size_t base = 0; base < TWISTER_DEGREE; base += STRIDE) {
    extend(window, STRIDE);
    for (size_t at = base; at < base + STRIDE && at < TWISTER_DEGREE; at += 32) {
      for (uint32_t bits = terms[at / 32]; bits; bits &= bits - 1) {
        add_state(sum, window + at - base + __builtin_ctz(bits));
      }
    }
    slide(window, STRIDE);
  }
  memcpy(window, sum, sizeof sum);
}

static void walk(uint32_t *window, size_t words) {
  for (size_t count; words; words -= count) {
    count = words < STRIDE ? words : STRIDE;
    extend(window, count);
    slide(window, count);
  }
}

void twister_skip(uint32_t state[TWISTER_WORDS], uint64_t words) {
  if (words == 0) return;
  uint32_t window[TWISTER_WORDS + STRIDE];
  memcpy(window, state, TWISTER_WORDS * sizeof *state);
  if (words > LONGEST_WALK) {
    jump(window, words);
  } else {
    walk(window, words);
  }
  memcpy(state, window, TWISTER_WORDS * sizeof *state);
}
