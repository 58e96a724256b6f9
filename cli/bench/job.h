// Work on arrays of floats that every side does in turn, and whose result is then checked.
#ifndef ANYDEV_CLI_BENCH_JOB_H
#define ANYDEV_CLI_BENCH_JOB_H

#include "cli/bench/session.h"

enum { MAX_INPUTS = 2 };

// One side's copy of the work.
struct job {
  const struct recipe *recipe;
  struct side *side;
  void *output; // starts as POISON
  void *inputs[MAX_INPUTS];
  struct resource kernel;
  float *host;      // has room for any one array
  void *host_owner; // if it is pinned
  anydev_arg args[MAX_INPUTS + 2];
  size_t arg_count;
  uint32_t value;
};

struct recipe {
  size_t output_count; // of floats
  size_t input_count;
  unsigned inputs;
  bool is_pinned;    // each job's `host` is its side's pinned memory, and not from malloc
  bool ends_on_host; // the result is in `host`, and not in `output`

  // May be NULL. The kernel takes the output, the inputs, and `value`.
  const struct source *source;
  anydev_range range;
  uint32_t value;

  double amount;
  const char *unit;
  void (*step)(struct job *job);   // the work, once
  void (*finale)(struct job *job); // may be NULL; runs after the race, before the check

  // The right output, or else a check of it all that returns the first wrong index, or the count.
  float (*expected)(size_t index);
  size_t (*find_wrong)(const struct recipe *recipe, const float *output);
};

// Races all of the session's sides, and fails the row if any has a wrong result.
void race_recipe(const struct recipe *recipe);

// The parts of that, for a race among different recipes.
void job_start(struct job *job, const struct recipe *recipe, struct side *side);
void job_run(void *job, size_t repeats);
void job_check_and_end(struct job *job);

// Starts what was queued, on a side that has to be asked.
static inline void job_flush(struct job *job) {
  if (job->side->calls->flush) job->side->calls->flush(job->side);
}

#endif
