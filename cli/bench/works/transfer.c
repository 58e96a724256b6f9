// Copies to and from the host, and between two routes to one piece of hardware.
#include <stdio.h>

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

static void race_between(struct route from, struct route to) {
  struct recipe across = recipe_for_moving(job_copy, 1);
  struct recipe down = downloading(true);
  struct recipe up = uploading(true);
  struct job jobs[3];
  job_start(&jobs[0], &across, to.anydev);
  job_start(&jobs[1], &down, from.fastest);
  job_start(&jobs[2], &up, to.fastest);

  // The input moves to the other route.
  void *input = from.anydev->calls->alloc(from.anydev, job_output_size(jobs));
  write_input(jobs->host, 0, across.input_count);
  from.anydev->calls->write(from.anydev, input, jobs->host, job_output_size(jobs));
  must(anydev_free(jobs->inputs[0]));
  jobs->inputs[0] = input;

  char names[2][96];
  snprintf(names[0], sizeof names[0], "%s, to pinned", from.fastest->name);
  snprintf(names[1], sizeof names[1], "%s, from pinned", to.fastest->name);
  record_race(&(struct race){.amount = across.amount,
                             .unit = across.unit,
                             .contenders = {{"anydev", job_run, .context = &jobs[0]},
                                            {names[0], job_run, .context = &jobs[1]},
                                            {names[1], job_run, .context = &jobs[2]}}});
  for (size_t i = 0; i < COUNT_OF(jobs); i++) {
    job_check_and_end(&jobs[i]);
  }
}

static void measure_copy_to_duplicate(void) {
  if (open_duplicate()) race_between(route_of(tested.apis[0], tested.driver), duplicate);
}

static void measure_copy_from_duplicate(void) {
  if (open_duplicate()) race_between(duplicate, route_of(tested.apis[0], tested.driver));
}

const struct work transfer_works[] = {
    {"malloc-upload", "copy from malloc memory", measure_upload},
    {"malloc-download", "copy to malloc memory", measure_download},
    {"pinned-upload", "copy from host memory", measure_pinned_upload},
    {"pinned-download", "copy to host memory", measure_pinned_download},
    {"twin-to", "copy to another route to the same hardware", measure_copy_to_duplicate},
    {"twin-from", "copy from another route to the same hardware", measure_copy_from_duplicate},
    {0},
};
