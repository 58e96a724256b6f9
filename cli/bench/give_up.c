#include "cli/bench/give_up.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/os/forked_worker.h"
#include "cli/bench/work.h"

int give_up_channel;

// A driver's exit handlers may wait for work that will never finish.
static _Noreturn void send_last_row(enum outcome outcome, const char *reason) {
  struct row row = {.outcome = outcome, .is_last = true};
  snprintf(row.reason, sizeof row.reason, "%s", reason);
  channel_send(give_up_channel, &row, sizeof row);
  _Exit(EXIT_FAILURE);
}

void give_up(const char *format, ...) {
  char reason[MAX_REASON];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  send_last_row(FAILED, reason);
}

// A lack of memory or of a feature is a skip.
void give_up_on(anydev_status status) {
  bool is_lack = status == ANYDEV_ERROR_UNSUPPORTED || status == ANYDEV_ERROR_OUT_OF_MEMORY ||
                 status == ANYDEV_ERROR_TOO_LARGE;
  send_last_row(is_lack ? SKIPPED : FAILED, anydev_last_error());
}

void *must_malloc(size_t size) {
  void *memory = malloc(size);
  if (!memory) send_last_row(SKIPPED, "the host is out of memory");
  return memory;
}
