// The works that move bytes: within a device, to and from the host, and between two routes.
#include <stdio.h>

#include "base/macros.h"
#include "cli/bench/data.h"
#include "cli/bench/job.h"
#include "cli/bench/works.h"

enum { FILLING = 1234567 }; // as a float, its bytes all differ

static size_t size_of(const struct job *job) {
  return job->recipe->output_count * sizeof(float);
}

static float copied_at(size_t index) {
  return input_at(0, index);
}

static struct recipe moving(void (*step)(struct job *), unsigned inputs) {
  size_t size = session_array_size();
  return (struct recipe){.output_count = size / sizeof(float),
                         .input_count = size / sizeof(float),
                         .inputs = inputs,
                         .amount = (double)size,
                         .unit = "bytes",
                         .step = step,
                         .expected = copied_at};
}

// ---- Within the device

static void copy(struct job *job) {
  job->side->calls->copy(job->side, job->output, job->inputs[0], size_of(job));
  job_flush(job);
}

void measure_copy(void) {
  struct recipe recipe = moving(copy, 1);
  recipe.amount *= 2; // read and written, as for the triad
  race_recipe(&recipe);
}

static void fill(struct job *job) {
  job->side->calls->fill(job->side, job->output, FILLING, size_of(job));
  job_flush(job);
}

static float filled_at(size_t index) {
  (void)index;
  return FILLING;
}

void measure_fill(void) {
  struct recipe recipe = moving(fill, 0);
  recipe.input_count = 0;
  recipe.expected = filled_at;
  race_recipe(&recipe);
}

// ---- To and from the host

static void upload(struct job *job) {
  job->side->calls->write(job->side, job->output, job->host, size_of(job));
}

static void download(struct job *job) {
  job->side->calls->read(job->side, job->host, job->inputs[0], size_of(job));
}

static struct recipe uploading(bool is_pinned) {
  struct recipe recipe = moving(upload, 0);
  recipe.is_pinned = is_pinned;
  return recipe;
}

static struct recipe downloading(bool is_pinned) {
  struct recipe recipe = moving(download, 1);
  recipe.is_pinned = is_pinned;
  recipe.ends_on_host = true;
  return recipe;
}

void measure_upload(void) {
  struct recipe recipe = uploading(false);
  race_recipe(&recipe);
}

void measure_download(void) {
  struct recipe recipe = downloading(false);
  race_recipe(&recipe);
}

void measure_pinned_upload(void) {
  struct recipe recipe = uploading(true);
  race_recipe(&recipe);
}

void measure_pinned_download(void) {
  struct recipe recipe = downloading(true);
  race_recipe(&recipe);
}

// ---- Between two routes to one piece of hardware

struct route {
  struct side *anydev;
  struct side *fastest; // its raw driver, if it has one
};

static int hardware_of(anydev_device *device) {
  int preferred = anydev_device_get_info(device)->duplicate_of;
  return preferred < 0 ? anydev_device_to_index(device) : preferred;
}

static bool open_twin(void) {
  int count;
  must(anydev_device_count(&count));
  for (int i = 0; !session.twin && i < count; i++) {
    anydev_device *other;
    must(anydev_device_from_index(i, &other));
    if (other == session.device || hardware_of(other) != hardware_of(session.device)) continue;
    session.twin = side_of_anydev(other);
    session.twin_driver = raw_side_of(other);
  }
  return needs(session.twin, "no other listed device is the same hardware");
}

static void race_between(struct route from, struct route to) {
  struct recipe across = moving(copy, 1);
  struct recipe down = downloading(true);
  struct recipe up = uploading(true);
  struct job jobs[3];
  job_start(&jobs[0], &across, to.anydev);
  job_start(&jobs[1], &down, from.fastest);
  job_start(&jobs[2], &up, to.fastest);

  // The input moves to the other route.
  void *input = from.anydev->calls->alloc(from.anydev, size_of(jobs));
  write_input(jobs->host, 0, across.input_count);
  from.anydev->calls->write(from.anydev, input, jobs->host, size_of(jobs));
  must(anydev_free(jobs->inputs[0]));
  jobs->inputs[0] = input;

  char names[2][96];
  snprintf(names[0], sizeof names[0], "%s, to pinned", from.fastest->name);
  snprintf(names[1], sizeof names[1], "%s, from pinned", to.fastest->name);
  session_race(&(struct race){.amount = across.amount,
                              .unit = across.unit,
                              .contenders = {{"anydev", job_run, .context = &jobs[0]},
                                             {names[0], job_run, .context = &jobs[1]},
                                             {names[1], job_run, .context = &jobs[2]}}});
  for (size_t i = 0; i < COUNT_OF(jobs); i++) {
    job_check_and_end(&jobs[i]);
  }
}

static struct route route_of(struct side *anydev, struct side *driver) {
  return (struct route){anydev, driver ? driver : anydev};
}

void measure_copy_to_twin(void) {
  if (!open_twin()) return;
  race_between(route_of(session.sides[0], session.driver),
               route_of(session.twin, session.twin_driver));
}

void measure_copy_from_twin(void) {
  if (!open_twin()) return;
  race_between(route_of(session.twin, session.twin_driver),
               route_of(session.sides[0], session.driver));
}
