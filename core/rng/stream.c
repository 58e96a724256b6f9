#include "core/rng/stream.h"

#include "core/rng/twister.h"

static uint64_t joined(const uint32_t *halves) {
  return halves[0] | (uint64_t)halves[1] << 32;
}

void stream_seed(struct stream *stream, const uint32_t *seed, size_t seed_words) {
  uint32_t words[6] = {0};
  for (size_t i = 0; i < seed_words && i < 6; i++) {
    words[i] = seed[i];
  }
  stream->phase = 0;
  if (stream->engine == MT19937) {
    twister_seed(stream->twister, seed, seed_words);
  } else if (stream->engine == MCG59) {
    uint64_t state = joined(words) << 5;
    stream->counter.low = state ? state : 1 << 5;
  } else {
    stream->counter = (struct counter){joined(words + 2), joined(words + 4), {words[0], words[1]}};
  }
}

void stream_skip(struct stream *stream, uint64_t words) {
  if (stream->engine == MT19937) {
    twister_skip(stream->twister, words);
  } else if (stream->engine == MCG59) {
    stream->counter.low *= mcg_power(words);
  } else {
    uint64_t blocks = words / 4 + (words % 4 + stream->phase) / 4;
    stream->phase = (uint32_t)((words + stream->phase) % 4);
    stream->counter.low += blocks;
    stream->counter.high += stream->counter.low < blocks;
  }
}
