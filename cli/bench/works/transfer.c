// Copies to and from the host, and between two routes to one piece of hardware.
#include <stdio.h>

#include "base/numbers.h"
#include "cli/bench/by_hand.h"
#include "cli/bench/give_up.h"
#include "cli/bench/inputs.h"
#include "cli/bench/job.h"
#include "cli/bench/tested_device.h"

// ---- To and from the host

static void upload(struct job *job) {
  job->api->calls->write(job->api, job->output, job->host, job_output_size(job));
}

static void download(struct job *job) {
  job->api->calls->read(job->api, job->host, job->inputs[0], job_output_size(job));
}

static struct recipe uploading(bool is_pinned) {
  struct recipe recipe = recipe_for_moving(upload, 0);
  recipe.is_pinned = is_pinned;
  return recipe;
}

static struct recipe downloading(bool is_pinned) {
  struct recipe recipe = recipe_for_moving(download, 1);
  recipe.is_pinned = is_pinned;
  recipe.ends_on_host = true;
  return recipe;
}

static void measure_upload(void) {
  race_recipe(uploading(false));
}

static void measure_download(void) {
  race_recipe(downloading(false));
}

static void measure_pinned_upload(void) {
  race_recipe(uploading(true));
}

static void measure_pinned_download(void) {
  race_recipe(downloading(true));
}

// ---- Between two routes to one piece of hardware

enum { SMALL_COPY_BYTES = 4 << 20 };

struct route {
  struct api *anydev;
  struct api *fastest; // its raw driver, if it has one
};

// Another listed route to the tested hardware, once a work has needed it.
static struct route duplicate;

static struct route route_of(struct api *anydev, struct api *driver) {
  return (struct route){anydev, driver ? driver : anydev};
}

static int hardware_of(anydev_device *device) {
  int preferred = anydev_device_get_info(device)->duplicate_of;
  return preferred < 0 ? anydev_device_to_index(device) : preferred;
}

static bool open_duplicate(void) {
  int count;
  must(anydev_device_count(&count));
  for (int i = 0; !duplicate.anydev && i < count; i++) {
    anydev_device *other;
    must(anydev_device_from_index(i, &other));
    if (other == tested.device || hardware_of(other) != hardware_of(tested.device)) continue;
    struct api *anydev = api_of_anydev(other);
    duplicate = route_of(anydev, raw_api_of(other));
  }
  return needs(duplicate.anydev, "no other listed device is the same hardware");
}

static struct recipe of_size(struct recipe recipe, size_t size) {
  recipe.input_count = recipe.output_count = size / sizeof(float);
  recipe.amount = (double)size;
  return recipe;
}

// Gives anydev's job an input on the other route.
static void move_input(struct job *job, struct api *other) {
  void *input = other->calls->alloc(other, job_output_size(job));
  write_input(job->host, 0, job->recipe->input_count);
  other->calls->write(other, input, job->host, job_output_size(job));
  must(anydev_free(job->inputs[0]));
  job->inputs[0] = input;
}

// Each half of the way by itself shows what the bus could do if the two did not share it.
static void race_between(struct route from, struct route to, size_t size) {
  enum { ACROSS, DOWN, UP, BY_HAND };
  struct recipe across = of_size(recipe_for_moving(job_copy, 1), size);
  struct recipe down = of_size(downloading(true), size);
  struct recipe up = of_size(uploading(true), size);
  struct job jobs[BY_HAND + 1];
  job_start(&jobs[ACROSS], &across, to.anydev);
  job_start(&jobs[DOWN], &down, from.fastest);
  job_start(&jobs[UP], &up, to.fastest);
  move_input(&jobs[ACROSS], from.anydev);

  char names[2][96];
  snprintf(names[0], sizeof names[0], "%s, to pinned", from.fastest->name);
  snprintf(names[1], sizeof names[1], "%s, from pinned", to.fastest->name);
  struct race race = {.amount = across.amount,
                      .unit = across.unit,
                      .contenders = {{"anydev", job_run, .context = &jobs[ACROSS]},
                                     {names[0], job_run, .context = &jobs[DOWN]},
                                     {names[1], job_run, .context = &jobs[UP]}}};
  struct by_hand by_hand = {from.fastest, to.fastest, jobs[DOWN].inputs[0], .size = size};
  bool has_drivers = from.fastest != from.anydev && to.fastest != to.anydev;
  if (has_drivers) {
    job_start(&jobs[BY_HAND], &across, to.fastest);
    by_hand.to = jobs[BY_HAND].output;
    by_hand_start(&by_hand);
    race.contenders[BY_HAND] =
        (struct contender){"staged by hand", by_hand_run, .context = &by_hand};
  }
  record_race(&race);
  if (has_drivers) by_hand_end(&by_hand);
  for (size_t i = 0; i < (has_drivers ? COUNT_OF(jobs) : BY_HAND); i++) {
    job_check_and_end(&jobs[i]);
  }
}

static struct route tested_route(void) {
  return route_of(tested.apis[0], tested.driver);
}

static void measure_copy_to_duplicate(void) {
  if (open_duplicate()) race_between(tested_route(), duplicate, large_array_size());
}

static void measure_copy_from_duplicate(void) {
  if (open_duplicate()) race_between(duplicate, tested_route(), large_array_size());
}

static void measure_small_copy_to_duplicate(void) {
  size_t size = MIN(large_array_size(), SMALL_COPY_BYTES);
  if (open_duplicate()) race_between(tested_route(), duplicate, size);
}

const struct work transfer_works[] = {
    {"malloc-upload", "copy from malloc memory", measure_upload},
    {"malloc-download", "copy to malloc memory", measure_download},
    {"pinned-upload", "copy from host memory", measure_pinned_upload},
    {"pinned-download", "copy to host memory", measure_pinned_download},
    {"twin-to", "copy to another route to the same hardware", measure_copy_to_duplicate},
    {"twin-from", "copy from another route to the same hardware", measure_copy_from_duplicate},
    {"twin-small", "copy 4 MiB to another route", measure_small_copy_to_duplicate},
    {0},
};
