#include "core/rng/host.h"

#include <string.h>

#include "base/os/machine.h"
#include "core/rng/loops.h"

enum {
  STREAMED_BYTES = 32 << 20, // more than a cache would keep
  LEAST_PART = 1 << 15,
  LEAST_TWISTER_PART = 1 << 22, // its jump takes as long as a million or two values
  PART_ALIGNMENT = 64,
};

fill_function *best_fill(void) {
#ifdef __x86_64__
  unsigned level = machine_x86_level();
  return level == 3 ? fill_avx512 : level == 2 ? fill_avx2 : fill_portable;
#else
  return fill_portable;
#endif
}

size_t host_part_count(const anydev_device *device, enum engine engine, size_t count) {
  size_t threads = anydev_device_get_info(device)->compute_units;
  size_t parts = count / (engine == MT19937 ? LEAST_TWISTER_PART : LEAST_PART);
  if (parts > threads) parts = threads;
  return parts ? parts : 1;
}

static size_t part_edge(const struct job *job, size_t part, size_t parts) {
  return part == parts ? job->count : job->count / parts / PART_ALIGNMENT * PART_ALIGNMENT * part;
}

// The address of an element tells a kernel what it was made for.
static const char variants[ENGINE_COUNT * OUTPUT_COUNT];

static int generate(const anydev_host_share *share) {
  size_t variant = (size_t)((const char *)share->user_data - variants);
  enum engine engine = (enum engine)(variant / OUTPUT_COUNT);
  enum output output = (enum output)(variant % OUTPUT_COUNT);
  struct job job;
  memcpy(&job, share->args[1], sizeof job);
  size_t start = part_edge(&job, share->begin[0], share->range.global[0]);
  size_t end = part_edge(&job, share->end[0], share->range.global[0]);
  uint32_t(*states)[TWISTER_WORDS] = engine == MT19937 ? share->args[2] : NULL;

  struct stream stream; // too large to clear for the engines that use little of it
  stream.engine = engine;
  stream.counter = job.counter;
  stream.phase = 0;
  if (states) memcpy(stream.twister, states[job.turns], sizeof stream.twister);
  stream_skip(&stream, job.discard + start);
  size_t size = output_size(output);
  struct order order = {output, job.mapping, (char *)share->args[0] + (job.first + start) * size,
                        end - start};
  best_fill()(&stream, &order, job.count * size >= STREAMED_BYTES);
  if (states && end == job.count) {
    memcpy(states[job.turns ^ 1], stream.twister, sizeof stream.twister);
  }
  return 0;
}

anydev_status host_program_create(anydev_device *device, enum engine engine, enum output output,
                                  anydev_program **program) {
  anydev_host_kernel kernel = {.struct_size = sizeof kernel,
                               .name = "generate",
                               .function = generate,
                               .user_data = (void *)&variants[engine * OUTPUT_COUNT + output]};
  return anydev_program_create(device, ANYDEV_FORMAT_HOST, &kernel, sizeof kernel, NULL, program);
}
