// `anydev bench`: gives each device a process, and asks it for one work after another. This process
// never starts the library, so no driver can harm it.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/os/environment.h"
#include "base/os/scratch.h"
#include "base/os/worker.h"
#include "cli/bench/report.h"
#include "cli/bench/session.h"

enum { PATIENCE_SECONDS = 120, MAX_SUBJECTS = 64 };

// ---- Choosing works

static bool is_chosen(const struct work *work, const char *only) {
  if (!only) return true;
  size_t length = strlen(only);
  return strncmp(work->name, only, length) == 0 && strchr("-", work->name[length]);
}

static bool check_choice(const char *only) {
  for (const struct work *work = works; work->name; work++) {
    if (is_chosen(work, only)) return true;
  }
  report_wrong_call("no work or group is named", only);
  for (const struct work *work = works; work->name; work++) {
    fprintf(stderr, "  %-17s%s\n", work->name, work->title);
  }
  return false;
}

// ---- Listing devices

struct listing {
  char problem[4096];
  int count;
  struct subject subjects[MAX_SUBJECTS];
};

#define COPY_TEXT(to, from) snprintf(to, sizeof(to), "%s", from)

static void describe(const anydev_device_info *info, struct subject *subject) {
  COPY_TEXT(subject->id, info->id);
  COPY_TEXT(subject->name, info->name);
  COPY_TEXT(subject->type, anydev_device_type_name(info->type));
  COPY_TEXT(subject->driver, info->driver);
  COPY_TEXT(subject->driver_version, info->driver_version);
  COPY_TEXT(subject->memory_model, info->memory_model);
  subject->compute_units = info->compute_units;
}

static void serve_listing(int channel, const void *context) {
  const struct request *request = ((const struct plan *)context)->request;
  const char *selector = request->selector ? request->selector : "*";
  struct listing listing = {0};
  anydev_device *devices[MAX_SUBJECTS] = {0};
  if (plan_start_library(context) || anydev_device_find(selector, devices) ||
      (request->beside && anydev_device_find(request->beside, devices)) ||
      anydev_device_select(selector, 0, devices, MAX_SUBJECTS, &listing.count)) {
    COPY_TEXT(listing.problem, anydev_last_error());
  } else if (listing.count > MAX_SUBJECTS) {
    COPY_TEXT(listing.problem, "there are too many devices for one run: choose with --device");
  }
  for (int i = 0; !listing.problem[0] && i < listing.count; i++) {
    describe(anydev_device_get_info(devices[i]), &listing.subjects[i]);
  }
  channel_send(channel, &listing, sizeof listing);
}

static void list_devices(const struct plan *plan, struct listing *listing) {
  struct worker worker = {0};
  if (!worker_start(&worker, serve_listing, plan) ||
      !worker_receive(&worker, listing, sizeof *listing, PATIENCE_SECONDS) ||
      !worker_finish(&worker, PATIENCE_SECONDS)) {
    snprintf(listing->problem, sizeof listing->problem, "cannot list the devices: %s", worker.fate);
  }
}

// ---- Measuring

static struct row ask_for(struct worker *worker, const struct plan *plan, size_t index) {
  struct row row;
  if (worker->process || worker_start(worker, session_serve, plan)) {
    channel_send(worker->channel, &index, sizeof index);
    if (worker_receive(worker, &row, sizeof row, PATIENCE_SECONDS)) {
      if (row.is_last) worker_kill(worker);
      return row;
    }
  }
  row = (struct row){.outcome = FAILED};
  COPY_TEXT(row.reason, worker->fate);
  return row;
}

static bool measure_device(const struct plan *plan, struct bench_report *report) {
  bool shows_progress = isatty(STDERR_FILENO);
  // On a terminal, the middle of a JSON line is no place for it.
  if (report->is_json && isatty(STDOUT_FILENO)) shows_progress = false;
  bool has_passed = true;
  struct worker worker = {0};
  for (size_t i = 0; works[i].name; i++) {
    if (!is_chosen(&works[i], plan->request->only)) continue;
    fflush(stdout);
    if (shows_progress) fprintf(stderr, "%s: %s...", plan->device_id, works[i].name);
    struct row row = ask_for(&worker, plan, i);
    if (shows_progress) fputs("\r\033[K", stderr);
    bench_report_row(report, &works[i], &row);
    if (row.outcome != FAILED) continue;
    report_failure("%s: %s: %s", plan->device_id, works[i].name, row.reason);
    has_passed = false;
  }
  if (!worker.process || worker_finish(&worker, PATIENCE_SECONDS)) return has_passed;
  report_failure("%s: at exit: %s", plan->device_id, worker.fate);
  return false;
}

static enum exit_code measure_devices(struct plan plan) {
  struct listing listing = {0};
  list_devices(&plan, &listing);
  if (listing.problem[0]) return report_failure("%s", listing.problem);
  struct bench_report report = {plan.request->json, .is_quick = plan.request->quick};
  enum exit_code code = EXIT_OK;
  bench_report_begin(&report);
  for (int i = 0; i < listing.count; i++) {
    plan.device_id = listing.subjects[i].id;
    bench_report_begin_device(&report, &listing.subjects[i]);
    bool has_passed = measure_device(&plan, &report);
    bench_report_end_device(&report, has_passed);
    if (!has_passed) code = EXIT_FAILED;
  }
  bench_report_end(&report);
  return code;
}

// The run has a cache folder of its own, so that the user's gets none of the throwaway programs.
enum exit_code run_bench(const struct request *request) {
  if (!check_choice(request->only)) return EXIT_WRONG_CALL;
  const char *parent = os_getenv("TMPDIR");
  if (!parent) parent = OS_SCRATCH_PARENT;
  char folder[PATH_MAX];
  int error = os_scratch_create(parent, "anydev-bench-", folder);
  if (error) {
    return report_failure("%s: cannot make a folder for the cache: %s", parent, strerror(error));
  }
  enum exit_code code = measure_devices((struct plan){request, .cache_folder = folder});
  os_scratch_remove(folder);
  return code;
}
