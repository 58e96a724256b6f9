#include "cli/bench/job.h"

#include <assert.h>
#include <stdlib.h>

#include "cli/bench/give_up.h"
#include "cli/bench/inputs.h"
#include "cli/bench/tested_device.h"

static void poison(float *values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    values[i] = POISON;
  }
}

static void create_arrays(struct job *job) {
  const struct recipe *recipe = job->recipe;
  struct api *api = job->api;
  size_t input_size = recipe->input_count * sizeof(float);
  size_t output_size = recipe->output_count * sizeof(float);
  size_t size = input_size > output_size ? input_size : output_size;
  struct resource host = recipe->is_pinned ? api->calls->pin(api, size)
                                           : (struct resource){.handle = must_malloc(size)};
  job->host = host.handle;
  job->host_owner = host.owner;
  for (unsigned i = 0; i < recipe->inputs; i++) {
    job->inputs[i] = api->calls->alloc(api, input_size);
    write_input(job->host, i, recipe->input_count);
    api->calls->write(api, job->inputs[i], job->host, input_size);
  }
  poison(job->host, recipe->output_count);
  if (recipe->ends_on_host) return;
  job->output = api->calls->alloc(api, output_size);
  api->calls->write(api, job->output, job->host, output_size);
  // With no input on the device, the host has it.
  if (!recipe->inputs) write_input(job->host, 0, recipe->input_count);
}

void job_start(struct job *job, const struct recipe *recipe, struct api *api) {
  assert(recipe->inputs <= MAX_INPUTS && !recipe->expected != !recipe->find_wrong);
  *job = (struct job){recipe, api, .value = recipe->value};
  api_enter(api);
  create_arrays(job);
  if (recipe->source) job->kernel = api->calls->build(api, recipe->source);
  api_leave(api);
  job->args[job->arg_count++] = ANYDEV_PTR(job->output);
  for (unsigned i = 0; i < recipe->inputs; i++) {
    job->args[job->arg_count++] = ANYDEV_PTR(job->inputs[i]);
  }
  job->args[job->arg_count++] = ANYDEV_VALUE(job->value);
}

void job_run(void *job, size_t repeats) {
  struct api *api = ((struct job *)job)->api;
  void (*step)(struct job *) = ((struct job *)job)->recipe->step;
  api_enter(api);
  while (repeats--) {
    step(job);
  }
  api->calls->sync(api);
  api_leave(api);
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
  struct api *api = job->api;
  if (recipe->after_race) recipe->after_race(job);
  if (!recipe->ends_on_host) {
    poison(job->host, recipe->output_count);
    api->calls->read(api, job->host, job->output, job_output_size(job));
  }
  size_t wrong = (recipe->expected ? find_unexpected : recipe->find_wrong)(recipe, job->host);
  if (wrong == recipe->output_count) return;
  give_up("wrong result from %s: element %zu is %g", api->name, wrong, (double)job->host[wrong]);
}

void job_check_and_end(struct job *job) {
  struct api *api = job->api;
  api_enter(api);
  check(job);
  if (job->kernel.handle) api->calls->discard(api, job->kernel);
  if (job->output) api->calls->free(api, job->output);
  for (unsigned i = 0; i < job->recipe->inputs; i++) {
    api->calls->free(api, job->inputs[i]);
  }
  if (job->recipe->is_pinned) {
    api->calls->unpin(api, (struct resource){job->host, job->host_owner});
  } else {
    free(job->host);
  }
  api_leave(api);
}

void race_recipe(struct recipe recipe) {
  struct job jobs[MAX_CONTENDERS];
  struct race race = {.amount = recipe.amount, .unit = recipe.unit};
  size_t count = 0;
  for (size_t i = 0; i < tested.api_count; i++) {
    struct api *api = tested.apis[i];
    if (recipe.source && api->calls->can_build && !api->calls->can_build(recipe.source)) continue;
    job_start(&jobs[count], &recipe, api);
    race.contenders[count] = (struct contender){api->name, job_run, .context = &jobs[count]};
    if (tested.api_count > 1 && tested.info->type == ANYDEV_DEVICE_CPU) {
      race.contenders[count].prepare = let_workers_park;
    }
    count++;
  }
  record_race(&race);
  for (size_t i = 0; i < count; i++) {
    job_check_and_end(&jobs[i]);
  }
}

// ---- Common steps

static void flush(struct job *job) {
  if (job->api->calls->flush) job->api->calls->flush(job->api);
}

void job_launch(struct job *job) {
  job->api->calls->launch(job->api, job->kernel.handle, &job->recipe->range, job->args,
                          job->arg_count);
  flush(job);
}

void job_copy(struct job *job) {
  job->api->calls->copy(job->api, job->output, job->inputs[0], job_output_size(job));
  flush(job);
}

void job_fill(struct job *job) {
  job->api->calls->fill(job->api, job->output, (float)job->value, job_output_size(job));
  flush(job);
}

static float copied_at(size_t index) {
  return input_at(0, index);
}

struct recipe recipe_for_moving(void (*step)(struct job *job), unsigned inputs) {
  size_t size = large_array_size();
  return (struct recipe){.output_count = size / sizeof(float),
                         .input_count = size / sizeof(float),
                         .inputs = inputs,
                         .amount = (double)size,
                         .unit = "bytes",
                         .step = step,
                         .expected = copied_at};
}
