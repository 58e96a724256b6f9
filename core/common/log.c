#include "core/common/log.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "core/common/error.h"
#include "core/common/locks.h"

struct listener {
  struct listener *next;
  anydev_log_level level;
  anydev_log_callback callback;
  void *user_data;
};

// Held while callbacks run, which is what lets anydev_log_remove promise that one has stopped.
static os_mutex lock = OS_MUTEX_INIT(RANK_LOG);
static struct listener *listeners;

// Hints that save formatting a message that nobody reads. They order nothing.
static atomic_int most_detail_heard = -1;
static atomic_bool is_verbose;

void log_set_verbose(bool verbose) {
  atomic_store_explicit(&is_verbose, verbose, memory_order_relaxed);
}

bool log_is_verbose(void) {
  return atomic_load_explicit(&is_verbose, memory_order_relaxed);
}

// Messages quote drivers and files, which must not be able to drive the terminal.
static void print_defanged(char *message) {
  unsigned char previous = 0;
  for (unsigned char *at = (unsigned char *)message; *at; previous = *at++) {
    bool is_c1 = *at >= 0x80 && *at < 0xa0 && (previous < 0x80 || previous == 0xc2);
    if (*at < ' ' || *at == 0x7f || is_c1) *at = '?';
  }
  fprintf(stderr, "anydev: %s\n", message);
}

void log_message(anydev_log_level level, const char *format, ...) {
  bool prints = level <= ANYDEV_LOG_INFO && log_is_verbose();
  if (!prints && (int)level > atomic_load_explicit(&most_detail_heard, memory_order_relaxed))
    return;
  va_list arguments;
  va_start(arguments, format);
  char *message = text_vformat(format, arguments);
  va_end(arguments);
  if (!message) return;

  os_lock(&lock);
  for (struct listener *listener = listeners; listener; listener = listener->next) {
    if (level <= listener->level) listener->callback(level, message, listener->user_data);
  }
  os_unlock(&lock);
  if (prints) print_defanged(message);
  free(message);
}

static void update_detail(void) {
  int detail = -1;
  for (struct listener *listener = listeners; listener; listener = listener->next) {
    if ((int)listener->level > detail) detail = (int)listener->level;
  }
  atomic_store_explicit(&most_detail_heard, detail, memory_order_relaxed);
}

anydev_status anydev_log_add(anydev_log_level level, anydev_log_callback callback,
                             void *user_data) {
  if (!callback) return fail_null("callback");
  if ((unsigned)level > ANYDEV_LOG_DEBUG) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%d is not a log level", (int)level);
  }
  struct listener *listener = malloc(sizeof *listener);
  if (!listener) return fail_no_memory();
  os_lock(&lock);
  *listener = (struct listener){listeners, level, callback, user_data};
  atomic_signal_fence(memory_order_release); // a child forked between the two sees a whole list
  listeners = listener;
  update_detail();
  os_unlock(&lock);
  return ANYDEV_OK;
}

anydev_status anydev_log_remove(anydev_log_callback callback, void *user_data) {
  os_lock(&lock);
  struct listener **link = &listeners;
  while (*link && ((*link)->callback != callback || (*link)->user_data != user_data)) {
    link = &(*link)->next;
  }
  struct listener *found = *link;
  if (found) *link = found->next;
  update_detail();
  os_unlock(&lock);
  if (!found) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "no log callback was added with this user data");
  }
  free(found);
  return ANYDEV_OK;
}

void log_at_fork(anydev_plugin_fork_stage stage) {
  fork_reset(&lock, stage);
}
