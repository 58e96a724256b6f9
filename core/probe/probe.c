#include "core/probe/probe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/app_state.h"
#include "base/os/clock.h"
#include "base/os/library.h"
#include "base/os/spawn.h"
#include "core/common/error.h"
#include "core/common/log.h"
#include "core/probe/inquiry.h"
#include "core/probe/request.h"

enum {
  DEFAULT_TIMEOUT_MS = 15000,
  GRACE_MS = 3000, // the helper keeps the deadline; ours is for a helper that is itself stuck
};

struct run {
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

static anydev_status look_up_or_start(struct run *run, struct probe *probe, struct slice request,
                                      uint64_t timeout_ms) {
  probe->key = probe_cache_key(probe->cache, request);
  if (mode_of(run, probe) == PROBE_CACHED && !run->is_fresh &&
      probe_cache_read(probe->cache, probe->key, &probe->storage, &probe->answer) &&
      answer_check(probe->answer, &probe->outcome)) {
    probe->route = ROUTE_CACHE;
    return accept(probe);
  }
  probe->route = ROUTE_HELPER;
  probe->helper.deadline_ns = os_now_ns() + (timeout_ms + GRACE_MS) * OS_NS_PER_MS;
  probe->helper.max_output = 2 * (size_t)ANSWER_MAX_BYTES;
  int error =
      child_start(&probe->helper, run->probes->helper_path, os_inheritable_variables(), request);
  if (error == ENOMEM) return fail_no_memory();
  if (run->running_count && (error == EMFILE || error == ENFILE || error == EAGAIN)) {
    // There will be room once another helper has finished.
    probe->route = ROUTE_NONE;
    run->most_running = run->running_count;
  } else if (error) {
    fall_back(run, probe, error);
  } else {
    run->running[run->running_count++] = &probe->helper;
  }
  return ANYDEV_OK;
}

static anydev_status start(struct run *run, struct probe *probe) {
  struct request request = {
      probe->plugin->section, probe->driver,
      (uint64_t)section_int(run->general, "probe_timeout_ms", DEFAULT_TIMEOUT_MS)};
  struct buffer bytes = {0};
  request_put(&bytes, &request);
  anydev_status status =
      bytes.failed ? fail_no_memory()
                   : look_up_or_start(run, probe, buffer_slice(&bytes), request.timeout_ms);
  buffer_free(&bytes);
  return status;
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
  bool is_whole = has_begun && answer_check(probe->answer, &probe->outcome);
  if (is_whole && probe->outcome.may_be_cached) {
    probe_cache_write(probe->cache, probe->key, probe->answer);
  } else {
    probe_cache_forget(probe->cache, probe->key);
  }
  if (is_whole) return accept(probe);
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

// ---- All of them

static struct probe *next_unasked(const struct run *run, bool is_inline) {
  for (struct probe *probe = run->probes->first; probe; probe = probe->next) {
    if (probe->route != ROUTE_NONE) continue;
    if ((mode_of(run, probe) == PROBE_INLINE) == is_inline) return probe;
  }
  return NULL;
}

// Helpers start first, so that they work while this process does its own share.
static anydev_status answer_all(struct run *run) {
  for (;;) {
    struct probe *probe;
    if (run->running_count < run->most_running && (probe = next_unasked(run, false))) {
      TRY(start(run, probe));
    } else if ((probe = next_unasked(run, true))) {
      TRY(probe_inline(probe));
    } else if (run->running_count) {
      TRY(finish(run, wait_for_a_helper(run)));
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
    free(probe);
  }
  free(probes->helper_path);
  *probes = (struct probes){0};
}
