// `anydev bench`: gives each device a process, and asks it for one work after another. This process
// never starts the library, so no driver can harm it.
#include <stdio.h>
#include <string.h>

#include "base/os/environment.h"
#include "base/os/file.h"
#include "base/os/forked_worker.h"
#include "cli/bench/give_up.h"
#include "cli/bench/report.h"
#include "cli/bench/tested_device.h"
#include "cli/command.h"
#include "cli/json.h"

enum { TIMEOUT_SECONDS = 120, MAX_DEVICES = 64 };

// What the command and its workers agree on before the fork.
struct plan {
  const struct request *request;
  const char *cache_folder;
  const char *device_id;
};

// ---- Choosing works

// Each is at the end of its file in works/, and ends at a work with no name.
extern const struct work device_works[], pool_works[], launch_works[], replay_works[],
    prime_works[], stream_works[], barrier_works[], transfer_works[], program_works[], rng_works[];

// NULL after the last.
static const struct work *work_at(size_t index) {
  static const struct work *const tables[] = {
      device_works, pool_works,    launch_works,   replay_works,  prime_works,
      stream_works, barrier_works, transfer_works, program_works, rng_works};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    for (const struct work *work = tables[i]; work->name; work++) {
      if (index-- == 0) return work;
    }
  }
  return NULL;
}

static bool is_chosen(const struct work *work, const char *only) {
  if (!only) return true;
  size_t length = strlen(only);
  return strncmp(work->name, only, length) == 0 && strchr("-", work->name[length]);
}

static bool check_choice(const char *only) {
  for (size_t i = 0; work_at(i); i++) {
    if (is_chosen(work_at(i), only)) return true;
  }
  report_wrong_call("no work or group is named", only);
  for (size_t i = 0; work_at(i); i++) {
    fprintf(stderr, "  %-17s%s\n", work_at(i)->name, work_at(i)->title);
  }
  return false;
}

// ---- Listing devices

struct listing {
  char problem[4096];
  int count;
  struct device_summary devices[MAX_DEVICES];
};

#define COPY_TEXT(to, from) snprintf(to, sizeof(to), "%s", from)

static anydev_status start_library(const struct plan *plan) {
  anydev_init_options settings = {.struct_size = sizeof settings, .cache_dir = plan->cache_folder};
  if (plan->request->all) settings.backend = settings.device_selector = "*";
  return anydev_init(&settings);
}

static void describe(const anydev_device_info *info, struct device_summary *device) {
  COPY_TEXT(device->id, info->id);
  COPY_TEXT(device->name, info->name);
  COPY_TEXT(device->type, anydev_device_type_name(info->type));
  COPY_TEXT(device->driver, info->driver);
  COPY_TEXT(device->driver_version, info->driver_version);
  COPY_TEXT(device->memory_model, info->memory_model);
  device->compute_units = info->compute_units;
}

static void serve_listing(int channel, const void *context) {
  const struct request *request = ((const struct plan *)context)->request;
  const char *selector = request->selector ? request->selector : "*";
  struct listing listing = {0};
  anydev_device *devices[MAX_DEVICES] = {0};
  if (start_library(context) || anydev_device_find(selector, devices) ||
      (request->beside && anydev_device_find(request->beside, devices)) ||
      anydev_device_select(selector, 0, devices, MAX_DEVICES, &listing.count)) {
    COPY_TEXT(listing.problem, anydev_last_error());
  } else if (listing.count > MAX_DEVICES) {
    COPY_TEXT(listing.problem, "there are too many devices for one run: choose with --device");
  }
  for (int i = 0; !listing.problem[0] && i < listing.count; i++) {
    describe(anydev_device_get_info(devices[i]), &listing.devices[i]);
  }
  channel_send(channel, &listing, sizeof listing);
}

static void list_devices(const struct plan *plan, struct listing *listing) {
  struct worker worker = {0};
  if (!worker_start(&worker, serve_listing, plan) ||
      !worker_receive(&worker, listing, sizeof *listing, TIMEOUT_SECONDS) ||
      !worker_finish(&worker, TIMEOUT_SECONDS)) {
    snprintf(listing->problem, sizeof listing->problem, "cannot list the devices: %s", worker.fate);
  }
}

// ---- Measuring

// Answers each work's index with a row.
static void serve_works(int channel, const void *context) {
  const struct plan *plan = context;
  give_up_channel = channel;
  tested.is_quick = plan->request->quick;
  for (size_t index; channel_receive(channel, &index, sizeof index);) {
    if (!tested.device) {
      must(start_library(plan));
      tested_device_open(plan->device_id, plan->request->beside);
    }
    tested.row = (struct row){0};
    work_at(index)->measure();
    // The next work starts with an idle device and an empty pool.
    must(anydev_device_sync(tested.device));
    must(anydev_pool_trim(tested.device));
    channel_send(channel, &tested.row, sizeof tested.row);
  }
}

static struct row ask_for(struct worker *worker, const struct plan *plan, size_t index) {
  struct row row;
  if (worker->process || worker_start(worker, serve_works, plan)) {
    channel_send(worker->channel, &index, sizeof index);
    if (worker_receive(worker, &row, sizeof row, TIMEOUT_SECONDS)) {
      if (row.is_last) worker_kill(worker);
      return row;
    }
  }
  row = (struct row){.outcome = FAILED};
  COPY_TEXT(row.reason, worker->fate);
  return row;
}

static bool measure_device(const struct plan *plan) {
  bool is_json = plan->request->json;
  // On a terminal, the middle of a JSON line is no place for it.
  bool shows_progress = os_is_terminal(stderr) && !(is_json && os_is_terminal(stdout));
  bool has_passed = true;
  struct worker worker = {0};
  for (size_t i = 0; work_at(i); i++) {
    if (!is_chosen(work_at(i), plan->request->only)) continue;
    fflush(stdout);
    if (shows_progress) fprintf(stderr, "%s: %s...", plan->device_id, work_at(i)->name);
    struct row row = ask_for(&worker, plan, i);
    if (shows_progress) fputs("\r\033[K", stderr);
    bench_report_row(is_json, work_at(i), &row);
    if (row.outcome != FAILED) continue;
    report_failure("%s: %s: %s", plan->device_id, work_at(i)->name, row.reason);
    has_passed = false;
  }
  if (!worker.process || worker_finish(&worker, TIMEOUT_SECONDS)) return has_passed;
  report_failure("%s: at exit: %s", plan->device_id, worker.fate);
  return false;
}

static enum exit_code measure_devices(struct plan plan) {
  struct listing listing = {0};
  list_devices(&plan, &listing);
  if (listing.problem[0]) return report_failure("%s", listing.problem);
  bool is_json = plan.request->json;
  enum exit_code code = EXIT_OK;
  bench_report_begin(is_json, plan.request->quick);
  for (int i = 0; i < listing.count; i++) {
    plan.device_id = listing.devices[i].id;
    bench_report_begin_device(is_json, &listing.devices[i]);
    bool has_passed = measure_device(&plan);
    bench_report_end_device(is_json, has_passed);
    if (!has_passed) code = EXIT_FAILED;
  }
  json_end_all();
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
