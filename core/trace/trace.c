#include "core/trace/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"
#include "base/os/process.h"
#include "base/os/thread.h"
#include "core/common/error.h"
#include "core/common/locks.h"
#include "core/common/log.h"
#include "core/trace/file.h"

enum {
  // The format has only threads, so a queue poses as one, with an id that Linux never gives out.
  FIRST_QUEUE_ID = 1 << 23,
  QUEUE_IDS = 1 << 30,
  JSON_MAX_TEXT = 256, // longer text is cut
};

// The most that is written at once: a process's name, a track's, and a slice with four texts.
_Static_assert(8 * JSON_GROWTH * JSON_MAX_TEXT <= TRACE_FILE_ROOM, "an event may not fit");

atomic_bool trace_is_enabled;

// Guards the file and the rest. No other lock is taken while it is held.
static os_mutex lock = OS_MUTEX_INIT(RANK_TRACE);
static unsigned generation = 1; // changes only while the process has one thread
static unsigned process_id;
static unsigned queue_count;
static bool is_exiting;

static OS_THREAD_LOCAL unsigned thread_id; // 0 until the thread's track has been named
static OS_THREAD_LOCAL bool is_writing;

// ---- Events as text. Each function writes JSON, whatever the locale, and returns its end.

static char *json_put_text(char *at, const char *text) {
  return escape_json(at, text, JSON_MAX_TEXT);
}

static char *json_put_number(char *at, uint64_t number) {
  char digits[20];
  size_t count = 0;
  do {
    digits[sizeof digits - ++count] = (char)('0' + number % 10);
    number /= 10;
  } while (number);
  return mempcpy(at, digits + sizeof digits - count, count);
}

static char *json_put_microseconds(char *at, uint64_t nanoseconds) {
  at = json_put_number(at, nanoseconds / 1000);
  *at++ = '.';
  for (unsigned place = 100; place; place /= 10) {
    *at++ = (char)('0' + nanoseconds / place % 10);
  }
  return at;
}

static char *put_head(char *at, char phase, unsigned track) {
  at = stpcpy(at, ",\n{\"ph\":\"");
  *at++ = phase;
  at = json_put_number(stpcpy(at, "\",\"pid\":"), process_id);
  at = json_put_number(stpcpy(at, ",\"tid\":"), track);
  return stpcpy(at, ",\"name\":\"");
}

static char *put_name(char *at, const char *what, unsigned track, const char *name) {
  at = stpcpy(put_head(at, 'M', track), what);
  at = json_put_text(stpcpy(at, "\",\"args\":{\"name\":\""), name);
  return stpcpy(at, "\"}}");
}

static char *put_key(char *at, const char *key) {
  if (at[-1] != '{') *at++ = ',';
  *at++ = '"';
  return stpcpy(stpcpy(at, key), "\":");
}

static char *put_text_field(char *at, const char *key, const char *text) {
  return text ? stpcpy(json_put_text(stpcpy(put_key(at, key), "\""), text), "\"") : at;
}

static char *put_slice(char *at, unsigned track, const struct trace_slice *slice) {
  bool is_queue = track >= FIRST_QUEUE_ID;
  at = json_put_text(put_head(at, 'X', track), slice->name);
  if (slice->subject) at = json_put_text(stpcpy(at, " "), slice->subject);
  at = stpcpy(at, is_queue ? "\",\"cat\":\"queue\"" : "\",\"cat\":\"host\"");
  at = json_put_microseconds(put_key(at, "ts"), slice->begin_ns);
  at = json_put_microseconds(put_key(at, "dur"), slice->end_ns - slice->begin_ns);
  if (slice->flow) {
    at = json_put_number(put_key(at, "bind_id"), slice->flow);
    at = stpcpy(put_key(at, is_queue ? "flow_in" : "flow_out"), "true");
  }
  at = stpcpy(put_key(at, "args"), "{");
  at = put_text_field(at, "device", slice->device);
  if (slice->unit) at = json_put_number(put_key(at, slice->unit), slice->amount);
  return stpcpy(put_text_field(at, "note", slice->note), "}}");
}

// ---- The lock and the file

static const char *explain(int error) {
  if (error == EBUSY) return "another process is writing to it; put %h and %p in the name";
  if (error == ESPIPE) return "it is not a regular file";
  return error == EBADF ? "the application closed it" : strerror(error);
}

static void take_lock(void) {
  is_writing = true;
  atomic_signal_fence(memory_order_seq_cst); // for a signal handler that calls exit
  os_lock(&lock);
}

static void drop_lock(void) {
  os_unlock(&lock);
  atomic_signal_fence(memory_order_seq_cst);
  is_writing = false;
}

static int open_file(bool is_child) {
  int error = trace_file_open(is_child);
  if (error) return error;
  process_id = os_process_id();
  trace_file_commit(put_name(trace_file_reserve(), "process_name", process_id, os_program_name()));
  return trace_file_flush();
}

static int open_childs_file(void) {
  return open_file(true);
}

// The application may cancel a thread at any system call, and the lock would then stay held.
static int do_quietly(int (*operation)(void)) {
  int saved_errno = errno;
  int cancellation = os_hold_cancellation();
  int error = operation();
  if (error) {
    atomic_store_explicit(&trace_is_enabled, false, memory_order_relaxed);
    trace_file_close();
  }
  os_restore_cancellation(cancellation);
  errno = saved_errno;
  return error;
}

static void leave(int error) {
  drop_lock();
  if (!error) return;
  log_message(ANYDEV_LOG_WARNING, "the trace in %s ends here: %s", trace_file_path(),
              explain(error));
}

// Takes the lock and returns where to write, or returns NULL without it. The child of a fork opens
// its file only now, so that one that goes on to exec leaves none.
static char *begin_event(void) {
  take_lock();
  int error = trace_is_on() && !trace_file_is_open() ? do_quietly(open_childs_file) : 0;
  if (trace_is_on()) return trace_file_reserve();
  leave(error);
  return NULL;
}

static void end_event(const char *end, uint64_t now_ns) {
  trace_file_commit(end);
  leave(is_exiting || trace_file_is_due(now_ns) ? do_quietly(trace_file_flush) : 0);
}

// ---- Adding events

void trace_add_slice(const struct trace_slice *slice) {
  char *at = begin_event();
  if (!at) return;
  if (!thread_id) {
    char name[OS_MAX_THREAD_NAME];
    os_get_thread_name(name);
    thread_id = os_thread_id();
    at = put_name(at, "thread_name", thread_id, name);
  }
  end_event(put_slice(at, thread_id, slice), slice->end_ns);
}

void trace_add_queue_slice(struct trace_track *track, const anydev_device_info *device,
                           uint64_t queue_number, const struct trace_slice *slice) {
  char *at = begin_event();
  if (!at) return;
  if (track->generation != generation) {
    *track = (struct trace_track){FIRST_QUEUE_ID + queue_count++ % QUEUE_IDS, generation};
    char name[JSON_MAX_TEXT];
    snprintf(name, sizeof name, "%s queue %" PRIu64 " (%s)", device->id, queue_number,
             device->name);
    at = put_name(at, "thread_name", track->id, name);
  }
  end_event(put_slice(at, track->id, slice), slice->end_ns);
}

void trace_count(struct trace_counters *counters, const char *device, enum trace_counter counter,
                 int64_t change) {
  static const char *const names[] = {[TRACE_LIVE] = " live\"", [TRACE_RESERVED] = " reserved\""};
  char *at = begin_event();
  if (!at) return;
  counters->bytes[counter] += (uint64_t)change;
  uint64_t now_ns = os_now_ns(); // under the lock, so that the values are in order of time
  at = stpcpy(json_put_text(put_head(at, 'C', process_id), device), names[counter]);
  at = json_put_microseconds(put_key(at, "ts"), now_ns);
  at = json_put_number(stpcpy(at, ",\"args\":{\"bytes\":"), counters->bytes[counter]);
  end_event(stpcpy(at, "}}"), now_ns);
}

// ---- The life of the process

static anydev_status start_locked(const struct setting *setting) {
  // A start-up that ran out of memory is tried again, perhaps with other settings.
  trace_file_close();
  thread_id = 0;
  if (!setting) return ANYDEV_OK;
  TRY(trace_file_set_pattern(setting));
  // A child shares its variables and config files with its siblings, but not what it passes itself.
  int error = open_file(generation > 1 && strcmp(setting->origin, "anydev_init") != 0);
  if (!error) return ANYDEV_OK;
  trace_file_close();
  return fail(ANYDEV_ERROR_CONFIG, "%s: cannot write a trace to %s: %s", setting->origin,
              trace_file_path(), explain(error));
}

anydev_status trace_start(const struct setting *setting) {
  if (!setting && !trace_is_on()) return ANYDEV_OK;
  take_lock();
  anydev_status status = start_locked(setting);
  atomic_store_explicit(&trace_is_enabled, trace_file_is_open(), memory_order_relaxed);
  drop_lock();
  if (trace_is_on()) log_message(ANYDEV_LOG_INFO, "writing a trace to %s", trace_file_path());
  return status;
}

void trace_at_exit(void) {
  if (!trace_is_on()) return;
  // A signal handler that interrupted a write is exiting, and the lock may be ours.
  if (is_writing) {
    atomic_store_explicit(&trace_is_enabled, false, memory_order_relaxed);
    return;
  }
  take_lock();
  is_exiting = true;
  leave(do_quietly(trace_file_flush));
}

void trace_at_fork(anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) {
    trace_file_close();
    generation++;
    thread_id = 0;
  }
  fork_hold(&lock, stage);
}

unsigned trace_generation(void) {
  return generation;
}
