// Generating on one thread of the host. loops.c is compiled once for each instruction set, and each
// copy gives the same bits.
#pragma once

#include <stdbool.h>

#include "core/rng/stream.h"

// Fills the order and moves the stream past it. With `streams_out`, the values bypass the cache.
typedef void fill_function(struct stream *stream, const struct order *order, bool streams_out);

fill_function fill_portable;
#ifdef __x86_64__
fill_function fill_avx2, fill_avx512;
#endif

// The best that this processor can run (host.c).
fill_function *best_fill(void);
