// Seeding MT19937, and moving it any distance along its stream.
#pragma once

#include <stddef.h>

#include "core/rng/formulas.h"

void twister_seed(uint32_t state[TWISTER_WORDS], const uint32_t *seed, size_t seed_words);
void twister_skip(uint32_t state[TWISTER_WORDS], uint64_t words);

// The terms of x^n mod the generator's polynomial, which jump n words: bit i % 32 of word i / 32.
void twister_jump_terms(uint64_t words, uint32_t terms[TWISTER_WORDS]);

// From the terms for n words, those for 2n.
void twister_double_jump(const uint32_t terms[TWISTER_WORDS], uint32_t doubled[TWISTER_WORDS]);
