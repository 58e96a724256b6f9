#include "cli/bench/job.h"

#include <stdlib.h>

#include "cli/bench/data.h"

static void poison(float *values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    values[i] = POISON;
  }
}

static void create_arrays(struct job *job) {
  const struct recipe *recipe = job->recipe;
  struct side *side = job->side;
  size_t input_size = recipe->input_count * sizeof(float);
  size_t output_size = recipe->output_count * sizeof(float);
  size_t size = input_size > output_size ? input_size : output_size;
  struct resource host = recipe->is_pinned ? side->calls->pin(side, size)
                                           : (struct resource){.handle = must_malloc(size)};
  job->host = host.handle;
  job->host_owner = host.owner;
  for (unsigned i = 0; i < recipe->inputs; i++) {
    job->inputs[i] = side->calls->alloc(side, input_size);
    write_input(job->host, i, recipe->input_count);
    side->calls->write(side, job->inputs[i], job->host, input_size);
  }
  poison(job->host, recipe->output_count);
  if (recipe->ends_on_host) return;
  job->output = side->calls->alloc(side, output_size);
  side->calls->write(side, job->output, job->host, output_size);
  // With no input on the device, the host has it.
  if (!recipe->inputs) write_input(job->host, 0, recipe->input_count);
}

void job_start(struct job *job, const struct recipe *recipe, struct side *side) {
  *job = (struct job){recipe, side, .value = recipe->value};
  side_enter(side);
  create_arrays(job);
  if (recipe->source) job->kernel = side->calls->build(side, recipe->source);
  side_leave(side);
  job->args[job->arg_count++] = ANYDEV_PTR(job->output);
  for (unsigned i = 0; i < recipe->inputs; i++) {
    job->args[job->arg_count++] = ANYDEV_PTR(job->inputs[i]);
  }
  job->args[job->arg_count++] = ANYDEV_VALUE(job->value);
}

void job_run(void *job, size_t repeats) {
  struct side *side = ((struct job *)job)->side;
  void (*step)(struct job *) = ((struct job *)job)->recipe->step;
  side_enter(side);
  while (repeats--) {
    step(job);
  }
  side->calls->sync(side);
  side_leave(side);
}

static size_t find_unexpected(const struct recipe *recipe, const float *output) {
  size_t i = 0;
  while (i < recipe->output_count && output[i] == recipe->expected(i)) {
    i++;
  }
  return i;
}

static void check(struct job *job) {
  const struct recipe *recipe = job->recipe;
  struct side *side = job->side;
  if (recipe->finale) recipe->finale(job);
  if (!recipe->ends_on_host) {
    poison(job->host, recipe->output_count);
    side->calls->read(side, job->host, job->output, recipe->output_count * sizeof(float));
  }
  size_t wrong = (recipe->expected ? find_unexpected : recipe->find_wrong)(recipe, job->host);
  if (wrong == recipe->output_count) return;
  give_up("wrong result from %s: element %zu is %g", side->name, wrong, (double)job->host[wrong]);
}

void job_check_and_end(struct job *job) {
  struct side *side = job->side;
  side_enter(side);
  check(job);
  if (job->kernel.handle) side->calls->discard(side, job->kernel);
  if (job->output) side->calls->free(side, job->output);
  for (unsigned i = 0; i < job->recipe->inputs; i++) {
    side->calls->free(side, job->inputs[i]);
  }
  if (job->recipe->is_pinned) {
    side->calls->unpin(side, (struct resource){job->host, job->host_owner});
  } else {
    free(job->host);
  }
  side_leave(side);
}

void race_recipe(const struct recipe *recipe) {
  struct job jobs[MAX_CONTENDERS];
  struct race race = {.amount = recipe->amount, .unit = recipe->unit};
  size_t count = session.side_count;
  for (size_t i = 0; i < count; i++) {
    job_start(&jobs[i], recipe, session.sides[i]);
    race.contenders[i] = (struct contender){session.sides[i]->name, job_run, .context = &jobs[i]};
    if (count > 1 && session.info->type == ANYDEV_DEVICE_CPU)
      race.contenders[i].prepare = let_workers_park;
  }
  session_race(&race);
  for (size_t i = 0; i < count; i++) {
    job_check_and_end(&jobs[i]);
  }
}
