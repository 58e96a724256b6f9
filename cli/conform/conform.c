// `anydev conform`: running the behaviour suite on devices that may be broken.
//
// This process never starts the library. One worker lists the devices, and another runs a device's
// cases as it is told to. That one is replaced after any failure, so that no case inherits damage.
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/escape.h"
#include "base/os/forked_worker.h"
#include "base/os/path_alias.h"
#include "cli/command.h"
#include "cli/conform/report.h"
#include "conformance/capabilities.h"

#define CANDIDATE "candidate" // the backend of the plugin that --plugin names

enum { DEFAULT_SECONDS = 30, MAX_SECONDS = 86400, MAX_DEVICES = 256, MAX_ID = 64 };

struct plan {
  anydev_init_options options;
  const char *selector;
  const char *plugin; // NULL without --plugin
  const char *only;   // NULL for all cases
  int seconds;
};

// The worker that lists sends one for each device. The last has no id, and its text is a problem or
// "".
struct entry {
  char id[MAX_ID];
  char text[MAX_REASON]; // the device's name
};

// The suite's run on one device.
struct trial {
  const struct plan *plan;
  const char *id;
  struct worker worker;
  bool cannot_open;
};

// Only a parent process can judge this case, so it is not among the suite's own.
static const struct behaviour exit_behaviours[] = {{"the_process_exits_cleanly", NULL},
                                                   {NULL, NULL}};
static const struct capability exit_capability = {"exit", exit_behaviours};

static struct outcome outcome_of(enum verdict verdict, const char *reason) {
  struct outcome outcome = {.verdict = verdict};
  snprintf(outcome.reason, sizeof outcome.reason, "%s", reason);
  return outcome;
}

// ---- In the workers

// Why the plan has no device, or NULL.
static const char *find_problem(const struct plan *plan) {
  int count;
  if (anydev_init(&plan->options) || anydev_skipped_count(&count)) return anydev_last_error();
  for (int i = 0; plan->plugin && i < count; i++) {
    const anydev_skipped *skipped = anydev_skipped_get(i);
    if (strcmp(skipped->name, CANDIDATE) == 0) return skipped->reason;
  }
  return anydev_device_find(plan->selector, &(anydev_device *){NULL}) ? anydev_last_error() : NULL;
}

static void send_entry(int channel, const char *id, const char *text) {
  struct entry entry = {{0}, {0}};
  snprintf(entry.id, sizeof entry.id, "%s", id);
  snprintf(entry.text, sizeof entry.text, "%s", text);
  channel_send(channel, &entry, sizeof entry);
}

static void serve_list(int channel, const void *context) {
  const struct plan *plan = context;
  anydev_device *devices[MAX_DEVICES];
  int count = 0;
  const char *problem = find_problem(plan);
  if (!problem && anydev_device_select(plan->selector, 0, devices, MAX_DEVICES, &count)) {
    problem = anydev_last_error();
  }
  for (int i = 0; i < count && i < MAX_DEVICES; i++) {
    const anydev_device_info *info = anydev_device_get_info(devices[i]);
    send_entry(channel, info->id, info->name);
  }
  send_entry(channel, "", problem ? problem : "");
}

// After a failure it leaves the case's objects alone: a crash in freeing them would hide the cause.
static struct outcome attempt(const struct behaviour *behaviour, anydev_device *device) {
  const char *reason = anydev_last_error();
  bool has_failed = !device || behaviour_attempt(behaviour, device, &reason) == FAILED;
  return outcome_of(has_failed ? FAILED : behaviour_clean_up(), reason);
}

// Not by selector, where a number is refused if another of the backend's drivers has failed.
static anydev_device *device_with_id(const char *id) {
  anydev_device *device;
  for (int i = 0; anydev_device_from_index(i, &device) == ANYDEV_OK; i++) {
    if (strcmp(anydev_device_get_info(device)->id, id) == 0) break;
  }
  return device;
}

// A request is the address of a case, which means the same on both sides of a fork.
static void serve_cases(int channel, const void *context) {
  const struct trial *trial = context;
  // A fault in some third backend must not count against this one.
  char partners[2 * MAX_ID];
  snprintf(partners, sizeof partners, "%.*s:*;cpu:*", (int)strcspn(trial->id, ":"), trial->id);
  behaviour_set_partners(partners);
  anydev_device *device = anydev_init(&trial->plan->options) ? NULL : device_with_id(trial->id);
  for (const void *request; channel_receive(channel, &request, sizeof request);) {
    struct outcome outcome = attempt(request, device);
    channel_send(channel, &outcome, sizeof outcome);
  }
}

// ---- Running cases

static struct outcome run_in_worker(struct trial *trial, const void *behaviour) {
  struct worker *worker = &trial->worker;
  if (!worker->process && !worker_start(worker, serve_cases, trial)) {
    return outcome_of(FAILED, worker->fate);
  }
  // If the worker has died, then receiving says how.
  channel_send(worker->channel, &behaviour, sizeof behaviour);
  struct outcome outcome;
  if (!worker_receive(worker, &outcome, sizeof outcome, trial->plan->seconds)) {
    return outcome_of(FAILED, worker->fate);
  }
  if (outcome.verdict == FAILED) worker_kill(worker);
  return outcome;
}

static struct outcome run_exit(struct trial *trial) {
  struct outcome opening = run_in_worker(trial, behaviour_get(0));
  if (opening.verdict == FAILED || worker_finish(&trial->worker, trial->plan->seconds)) {
    return opening;
  }
  return outcome_of(FAILED, trial->worker.fate);
}

static struct outcome run_case(struct trial *trial, const struct behaviour *behaviour) {
  if (trial->cannot_open) return outcome_of(SKIPPED, "it needs what the_device_opens checks");
  if (behaviour == exit_behaviours) return run_exit(trial);
  struct outcome outcome = run_in_worker(trial, behaviour);
  trial->cannot_open = behaviour == behaviour_get(0) && outcome.verdict == FAILED;
  return outcome;
}

static bool is_wanted(const struct plan *plan, const struct capability *capability,
                      const struct behaviour *behaviour) {
  return !plan->only || !strcmp(plan->only, capability->name) ||
         !strcmp(plan->only, behaviour->name);
}

static void run_capability(struct trial *trial, const struct capability *capability,
                           struct report *report) {
  struct buffer outcomes = {0};
  for (const struct behaviour *each = capability->behaviours; each->name; each++) {
    if (!is_wanted(trial->plan, capability, each)) continue;
    struct outcome outcome = run_case(trial, each);
    outcome.name = each->name;
    buffer_append(&outcomes, &outcome, sizeof outcome);
  }
  if (outcomes.failed) exit((int)report_failure("out of memory"));
  if (outcomes.size) {
    report_capability(report, capability->name, BUFFER_ITEMS(&outcomes, struct outcome),
                      BUFFER_COUNT(&outcomes, struct outcome));
  }
  buffer_free(&outcomes);
}

static void run_trial(const struct plan *plan, const struct entry *device, struct report *report) {
  struct trial trial = {.plan = plan, .id = device->id};
  report_begin_device(report, device->id, device->text);
  for (const struct capability *each = capabilities; each->name; each++) {
    run_capability(&trial, each, report);
  }
  run_capability(&trial, &exit_capability, report);
  worker_kill(&trial.worker);
  report_end_device(report);
}

// ---- The command

static enum exit_code report_no_device(const struct plan *plan, const char *reason) {
  fputs("anydev: cannot test ", stderr);
  print_text(stderr, plan->plugin ? plan->plugin : "any device");
  fputs(": ", stderr);
  print_lines(stderr, reason);
  fputc('\n', stderr);
  return EXIT_FAILED;
}

// Fills `entries` up to one that has no id.
static enum exit_code list_devices(const struct plan *plan, struct entry *entries) {
  struct worker lister = {0};
  if (!worker_start(&lister, serve_list, plan)) return report_no_device(plan, lister.fate);
  for (; worker_receive(&lister, entries, sizeof *entries, plan->seconds); entries++) {
    if (entries->id[0]) continue;
    worker_kill(&lister);
    return entries->text[0] ? report_no_device(plan, entries->text) : EXIT_OK;
  }
  return report_no_device(plan, lister.fate);
}

static bool read_seconds(const char *text, int *seconds) {
  char *end;
  long value = strtol(text, &end, 10);
  *seconds = (int)value;
  return !*end && value >= 1 && value <= MAX_SECONDS;
}

static bool wants_some_case(const struct plan *plan) {
  for (const struct capability *group = capabilities; group->name; group++) {
    for (const struct behaviour *each = group->behaviours; each->name; each++) {
      if (is_wanted(plan, group, each)) return true;
    }
  }
  return is_wanted(plan, &exit_capability, exit_behaviours);
}

// Lists the plugin's devices and the CPU plugin's, whatever the user's settings say. Returns 0 or
// an errno value.
static int configure_candidate(struct plan *plan) {
  static char config[PATH_MAX]; // the same in every run, and with it the key in the probe cache
  char library[PATH_MAX];
  char text[PATH_MAX + 64];
  // A config file has no escapes, and the loader expands words such as $LIB.
  TRY(os_alias_file(plan->plugin, "\"\r\n$", library));
  snprintf(text, sizeof text, "[plugin " CANDIDATE "]\npath = \"%s\"\n", library);
  plan->selector = CANDIDATE ":*";
  plan->options.config = config;
  plan->options.backend = CANDIDATE ", cpu";
  plan->options.device_selector = "*";
  return os_alias_bytes(text, strlen(text), config);
}

static enum exit_code make_plan(const struct request *request, struct plan *plan) {
  *plan = (struct plan){.options.struct_size = sizeof plan->options,
                        .selector = request->selector ? request->selector : "*",
                        .plugin = request->plugin,
                        .only = request->only,
                        .seconds = DEFAULT_SECONDS};
  if (request->timeout && !read_seconds(request->timeout, &plan->seconds)) {
    return report_wrong_call("--timeout takes whole seconds from 1 to 86400, not",
                             request->timeout);
  }
  if (!wants_some_case(plan)) {
    return report_wrong_call("no capability or case is named", plan->only);
  }
  if (request->all) plan->options.backend = plan->options.device_selector = "*";
  if (!plan->plugin) return EXIT_OK;
  if (request->selector) return report_wrong_call("--plugin does not go with", "--device");
  int error = configure_candidate(plan);
  return error ? report_no_device(plan, strerror(error)) : EXIT_OK;
}

enum exit_code run_conform(const struct request *request) {
  static struct entry devices[MAX_DEVICES + 1];
  struct plan plan;
  TRY(make_plan(request, &plan));
  TRY(list_devices(&plan, devices));
  struct report report;
  report_begin(&report, request->json);
  for (const struct entry *device = devices; device->id[0]; device++) {
    run_trial(&plan, device, &report);
  }
  return report_end(&report) ? EXIT_OK : EXIT_FAILED;
}
