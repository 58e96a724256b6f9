// Work on arrays of floats that every API does in turn, and whose result is then checked.
#pragma once

#include "cli/bench/api.h"

enum { MAX_INPUTS = 2 };

// One API's copy of the work.
struct job {
  const struct recipe *recipe;
  struct api *api;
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
  bool is_pinned;    // each job's `host` is its API's pinned memory, and not from malloc
  bool ends_on_host; // the result is in `host`, and not in `output`

  // May be NULL. The kernel takes the output, the inputs, and `value`.
  const struct source *source;
  anydev_range range;
  uint32_t value;

  double amount;
  const char *unit;
  void (*step)(struct job *job);       // the work, once
  void (*after_race)(struct job *job); // may be NULL; runs after the race, before the check

  // The right output, or else a check of it all that returns the first wrong index, or the count.
  float (*expected)(size_t index);
  size_t (*find_wrong)(const struct recipe *recipe, const float *output);
};

// Races all of the tested device's APIs, and fails the row if any has a wrong result.
void race_recipe(struct recipe recipe);

// The parts of that, for a race among different recipes.
void job_start(struct job *job, const struct recipe *recipe, struct api *api);
void job_run(void *job, size_t repeats);
void job_check_and_end(struct job *job);

// Steps that several recipes have. Each queues its work and starts it.
void job_launch(struct job *job);
void job_copy(struct job *job); // from the first input to the output
void job_fill(struct job *job); // with `value`, as a float

// A recipe whose step moves a large array, unchanged, from the first input or else from the host.
struct recipe recipe_for_moving(void (*step)(struct job *job), unsigned inputs);

static inline size_t job_output_size(const struct job *job) {
  return job->recipe->output_count * sizeof(float);
}
