#include "core/probe/probe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/app_state.h"
#include "base/os/clock.h"
#include "base/os/dependencies.h"
#include "base/os/library.h"
#include "base/os/spawn.h"
#include "core/common/error.h"
#include "core/common/log.h"
#include "core/probe/inquiry.h"
#include "core/probe/request.h"

enum {
  DEFAULT_TIMEOUT_MS = 15000,
  GRACE_MS = 3000, // the helper keeps the deadline; ours is for a helper that is itself stuck
  LARGE_LIBRARY_BYTES = 8 << 20, // a smaller one loads about as fast as a cohort forks
};

struct run {
  struct probe_lookups lookups;
  struct probes *probes;
  const struct section *general;
  bool is_fresh;
  size_t running_count, most_running;
  struct child *running[MAX_CHILDREN];
};

static anydev_status insert(struct probe **link, struct plugin *plugin, const char *driver,
                            const struct probe_cache *cache) {
  struct probe *probe = calloc(1, sizeof *probe);
  if (!probe) return fail_no_memory();
  *probe = (struct probe){.next = *link, .plugin = plugin, .driver = driver, .cache = cache};
  *link = probe;
  return ANYDEV_OK;
}

anydev_status probes_add(struct probes *probes, struct plugin *plugin) {
  struct probe **link = &probes->first;
  while (*link) {
    link = &(*link)->next;
  }
  return insert(link, plugin, NULL, &probes->cache);
}

// ---- Taking in an answer

static void log_answer(const struct probe *probe) {
  struct record record;
  for (struct slice rest = probe->answer; answer_next(&rest, RECORD_LOG, &record);) {
    if (probe->route == ROUTE_CACHE && record.log.level != ANYDEV_LOG_WARNING) continue;
    log_message(record.log.level, "%s", record.log.text);
  }
  const char *name = probe_name(probe);
  if (answer_next(&(struct slice){probe->answer.start, probe->answer.length}, RECORD_OUTPUT,
                  &record)) {
    log_message(ANYDEV_LOG_INFO, "%s printed: %s", name, record.text);
  }
  if (probe->route == ROUTE_CACHE) {
    log_message(ANYDEV_LOG_INFO, "found %s in the probe cache", name);
  } else {
    log_message(ANYDEV_LOG_INFO, "probed %s %s in %s ms", name,
                probe->route == ROUTE_INLINE ? "inline" : "in the helper",
                thousandths(probe->outcome.nanoseconds / 1000).text);
  }
}

// The probe has a checked answer.
static anydev_status accept(struct probe *probe) {
  log_answer(probe);
  if (probe->outcome.status != ANYDEV_OK || probe->driver) return ANYDEV_OK;
  struct probe **link = &probe->next;
  struct record record;
  for (struct slice rest = probe->answer; answer_next(&rest, RECORD_DRIVER, &record);) {
    TRY(insert(link, probe->plugin, record.text, probe->cache));
    link = &(*link)->next;
  }
  return ANYDEV_OK;
}

// Completes an answer that was made in this process, and takes over its bytes.
static anydev_status conclude(struct probe *probe, struct buffer *answer, struct outcome outcome) {
  answer_put(answer, &(struct record){RECORD_OUTCOME, .outcome = outcome});
  free(probe->storage);
  probe->storage = answer->data;
  probe->answer = buffer_slice(answer);
  if (answer->failed || !answer_check(probe->answer, &probe->outcome)) return fail_no_memory();
  return accept(probe);
}

// ---- Inline

static bool append_record(void *answer, const struct record *record) {
  answer_put(answer, record);
  return !((struct buffer *)answer)->failed;
}

// A plugin that its own section has inline is trusted not to, which spares each listing a thread.
static bool may_hang(const struct probe *probe) {
  return !section_find(probe->plugin->section, "probe");
}

static anydev_status probe_inline(struct probe *probe) {
  struct buffer answer = {0};
  probe->route = ROUTE_INLINE;
  struct app_state state;
  app_state_save(&state,
                 MAY_INSTALL_HANDLERS | MAY_START_THREADS | (may_hang(probe) ? MAY_HANG : 0));
  struct outcome outcome = inquiry_run(probe->plugin, probe->driver, false, append_record, &answer);
  app_state_restore(&state);
  // No driver has run yet, so the shortage is this process's own, and may pass.
  answer.failed |= outcome.fate == FATE_REFUSED && outcome.status == ANYDEV_ERROR_OUT_OF_MEMORY;
  return conclude(probe, &answer, outcome);
}

const char *probe_helper_problem(const struct probe *probe) {
  if (probe->helper_error > 0) return strerror(probe->helper_error);
  return "it ended before it began to probe; it may be from another version of anydev";
}

static void fall_back(const struct run *run, struct probe *probe, int error) {
  probe->helper_error = error;
  probe->route = ROUTE_NONE;
  log_message(ANYDEV_LOG_WARNING, "probing %s inline, as %s did not start: %s", probe_name(probe),
              run->probes->helper_path, probe_helper_problem(probe));
}

// ---- Through the cache and the helper

static enum probe_mode mode_of(const struct run *run, const struct probe *probe) {
  if (probe->helper_error) return PROBE_INLINE;
  enum probe_mode general = section_probe_mode(run->general);
  enum probe_mode own = section_probe_mode(probe->plugin->section);
  return own > general ? own : general;
}

static uint64_t timeout_of(const struct run *run) {
  return (uint64_t)section_int(run->general, "probe_timeout_ms", DEFAULT_TIMEOUT_MS);
}

static void put_request(const struct run *run, const struct probe *probe, struct buffer *bytes) {
  request_put(bytes, &(struct request){probe->plugin->section, probe->driver, timeout_of(run)});
}

// Returns 0 or an errno value.
static int start_helper(struct run *run, struct probe *probe, struct slice input, size_t answers) {
  uint64_t allowed_ms = timeout_of(run) + GRACE_MS + (probe->leader ? COHORT_MARGIN_MS : 0);
  probe->helper = (struct child){.deadline_ns = os_now_ns() + allowed_ms * OS_NS_PER_MS,
                                 .max_output = (answers + 1) * ANSWER_MAX_BYTES};
  int error =
      child_start(&probe->helper, run->probes->helper_path, os_inheritable_variables(), input);
  if (!error) run->running[run->running_count++] = &probe->helper;
  return error;
}

static anydev_status look_up_or_start(struct run *run, struct probe *probe, struct slice request) {
  probe->key = probe_cache_key(probe->cache, request);
  if (mode_of(run, probe) == PROBE_CACHED && !run->is_fresh &&
      probe_cache_read(probe->cache, &run->lookups, probe->key, &probe->storage, &probe->answer,
                       &probe->outcome)) {
    probe->route = ROUTE_CACHE;
    return accept(probe);
  }
  if (probe->driver && !probe->is_alone) {
    probe->libraries = os_large_dependencies(probe->driver, LARGE_LIBRARY_BYTES);
    probe->is_alone = !probe->libraries;
    probe->route = ROUTE_GATHERING;
    if (probe->libraries) return ANYDEV_OK;
  }
  probe->route = ROUTE_HELPER;
  int error = start_helper(run, probe, request, 1);
  if (error == ENOMEM) return fail_no_memory();
  if (run->running_count && (error == EMFILE || error == ENFILE || error == EAGAIN)) {
    // There will be room once another helper has finished.
    probe->route = ROUTE_NONE;
    run->most_running = run->running_count;
  } else if (error) {
    fall_back(run, probe, error);
  }
  return ANYDEV_OK;
}

static anydev_status start(struct run *run, struct probe *probe) {
  struct buffer bytes = {0};
  put_request(run, probe, &bytes);
  anydev_status status =
      bytes.failed ? fail_no_memory() : look_up_or_start(run, probe, buffer_slice(&bytes));
  buffer_free(&bytes);
  return status;
}

// The probe has a checked answer from a helper.
static anydev_status keep_and_accept(struct probe *probe) {
  if (probe->outcome.may_be_cached) {
    probe_cache_write(probe->cache, probe->key, probe->answer);
  } else {
    probe_cache_forget(probe->cache, probe->key);
  }
  return accept(probe);
}

static anydev_status finish(const struct run *run, struct probe *probe) {
  const struct child *helper = &probe->helper;
  probe->storage = helper->output.data;
  probe->answer = buffer_slice(&helper->output);
  if (helper->output.failed) return fail_no_memory();
  bool has_begun = slice_skip(&probe->answer, PROBE_GREETING);
  if (!has_begun && !helper->was_late) {
    fall_back(run, probe, -1);
    return ANYDEV_OK;
  }
  if (has_begun && answer_check(probe->answer, &probe->outcome)) return keep_and_accept(probe);
  probe_cache_forget(probe->cache, probe->key);
  struct outcome late = {.fate = FATE_TIMED_OUT,
                         .status = ANYDEV_ERROR_TIMEOUT,
                         .message = "timed out: the helper stopped answering"};
  struct outcome cut_off = {.fate = FATE_CRASHED,
                            .status = ANYDEV_ERROR_BACKEND,
                            .message = "crashed: the helper was killed, or its answer was damaged"};
  return conclude(probe, &(struct buffer){0}, helper->was_late ? late : cut_off);
}

static struct probe *wait_for_a_helper(struct run *run) {
  size_t position = child_wait_any(run->running, run->running_count);
  struct child *helper = run->running[position];
  run->running[position] = run->running[--run->running_count];
  return CONTAINER_OF(helper, struct probe, helper);
}

// ---- In a cohort, where libraries that several drivers need are loaded once

// A driver may have failed only because those came ahead of it, so it gets another try alone. One
// that hung does not, as that would double the wait.
static anydev_status leave_cohort(struct probe *probe, struct slice answer) {
  probe->leader = NULL;
  probe->is_alone = true;
  probe->route = ROUTE_NONE;
  struct buffer copy = {0};
  buffer_append(&copy, answer.start, answer.length);
  if (copy.failed || !answer_check(buffer_slice(&copy), &probe->outcome) ||
      (probe_has_failed(probe) && probe->outcome.fate != FATE_TIMED_OUT)) {
    buffer_free(&copy);
    return ANYDEV_OK;
  }
  probe->route = ROUTE_HELPER;
  probe->storage = copy.data;
  probe->answer = buffer_slice(&copy);
  return keep_and_accept(probe);
}

static anydev_status finish_cohort(struct probe *leader) {
  struct wire_reader answers = {buffer_slice(&leader->helper.output), false};
  anydev_status status = ANYDEV_OK;
  for (struct probe *probe = leader; probe && status == ANYDEV_OK; probe = probe->next) {
    if (probe->leader == leader) status = leave_cohort(probe, wire_get_bytes(&answers));
  }
  buffer_free(&leader->helper.output);
  return status;
}

static anydev_status start_cohort(struct run *run, struct probe *leader) {
  struct buffer input = {0};
  size_t count = 0;
  cohort_put_start(&input, leader->libraries);
  for (struct probe *probe = leader; probe && count < MAX_COHORT; probe = probe->next) {
    if (probe->route != ROUTE_GATHERING || strcmp(probe->libraries, leader->libraries) != 0)
      continue;
    probe->route = ROUTE_HELPER;
    probe->leader = leader;
    count++;
    struct buffer request = {0};
    put_request(run, probe, &request);
    wire_put_bytes(&input, buffer_text(&request), request.size);
    input.failed |= request.failed;
    buffer_free(&request);
  }
  bool has_started =
      count > 1 && !input.failed && start_helper(run, leader, buffer_slice(&input), count) == 0;
  buffer_free(&input);
  return has_started ? ANYDEV_OK : finish_cohort(leader);
}

// ---- All of them

static struct probe *next_unasked(const struct run *run, bool is_inline) {
  for (struct probe *probe = run->probes->first; probe; probe = probe->next) {
    if (probe->route != ROUTE_NONE) continue;
    if ((mode_of(run, probe) == PROBE_INLINE) == is_inline) return probe;
  }
  return NULL;
}

static struct probe *next_gathering(const struct run *run) {
  struct probe *probe = run->probes->first;
  while (probe && probe->route != ROUTE_GATHERING) {
    probe = probe->next;
  }
  return probe;
}

// Helpers start first, so that they work while this process does its own share.
static anydev_status answer_all(struct run *run) {
  for (;;) {
    struct probe *probe;
    bool has_room = run->running_count < run->most_running;
    if (has_room && (probe = next_unasked(run, false))) {
      TRY(start(run, probe));
    } else if (has_room && (probe = next_gathering(run))) {
      TRY(start_cohort(run, probe));
    } else if ((probe = next_unasked(run, true))) {
      TRY(probe_inline(probe));
    } else if (run->running_count) {
      probe = wait_for_a_helper(run);
      TRY(probe->leader ? finish_cohort(probe) : finish(run, probe));
    } else {
      return ANYDEV_OK;
    }
  }
}

anydev_status probes_run(struct probes *probes, const struct section *general,
                         const struct cache_settings *settings, bool is_fresh) {
  struct run run = {
      .probes = probes, .general = general, .is_fresh = is_fresh, .most_running = MAX_CHILDREN};
  probes->helper_path = text_format("%s/anydev/anydev-probe", os_own_folder());
  if (!probes->helper_path) return fail_no_memory();
  if (next_unasked(&run, false)) probe_cache_init(&probes->cache, settings);
  anydev_status status = answer_all(&run);
  probe_lookups_end(&run.lookups);
  while (run.running_count) {
    free(wait_for_a_helper(&run)->helper.output.data);
  }
  return status;
}

void probes_free(struct probes *probes) {
  while (probes->first) {
    struct probe *probe = probes->first;
    probes->first = probe->next;
    free(probe->storage);
    free(probe->libraries);
    free(probe);
  }
  free(probes->helper_path);
  *probes = (struct probes){0};
}
