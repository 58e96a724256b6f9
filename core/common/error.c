#include "core/common/error.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/thread.h"
#include "base/text.h"
#include "core/common/thread_exit.h"

#define NAMED(status) [status] = #status
static const char *const status_names[] = {
    NAMED(ANYDEV_OK),
    NAMED(ANYDEV_ERROR_INVALID_ARGUMENT),
    NAMED(ANYDEV_ERROR_CONFIG),
    NAMED(ANYDEV_ERROR_NO_DEVICE),
    NAMED(ANYDEV_ERROR_UNSUPPORTED),
    NAMED(ANYDEV_ERROR_OUT_OF_MEMORY),
    NAMED(ANYDEV_ERROR_TOO_LARGE),
    NAMED(ANYDEV_ERROR_BUILD),
    NAMED(ANYDEV_ERROR_TIMEOUT),
    NAMED(ANYDEV_ERROR_DEVICE_LOST),
    NAMED(ANYDEV_ERROR_FORKED),
    NAMED(ANYDEV_ERROR_SHUTDOWN),
    NAMED(ANYDEV_ERROR_ALREADY_INITIALIZED),
    NAMED(ANYDEV_ERROR_BACKEND),
};

// Stands in for a message that could not be allocated, and is never freed.
static char no_memory[] = "out of host memory";

static OS_THREAD_LOCAL char *last_error;
static OS_THREAD_LOCAL char *plugin_error;

static void replace(char **slot, char *message) {
  if (*slot != no_memory) free(*slot);
  *slot = message;
}

static void finish_thread(void) {
  replace(&last_error, NULL);
  replace(&plugin_error, NULL);
}

static void store(char **slot, const char *format, va_list arguments) ANYDEV_PRINTF(2, 0);
static void store(char **slot, const char *format, va_list arguments) {
  char *message =
      thread_on_exit(THREAD_ERRORS, finish_thread) ? text_vformat(format, arguments) : NULL;
  replace(slot, message ? message : no_memory);
}

static bool is_status(anydev_status status) {
  return (size_t)status < COUNT_OF(status_names);
}

const char *anydev_status_name(anydev_status status) {
  return is_status(status) ? status_names[status] : "ANYDEV_ERROR_UNKNOWN";
}

const char *anydev_last_error(void) {
  return last_error ? last_error : "";
}

void error_set(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  store(&last_error, format, arguments);
  va_end(arguments);
}

char *error_save(void) {
  char *saved = last_error;
  last_error = NULL;
  return saved;
}

anydev_status error_restore(char *saved, anydev_status outcome) {
  if (outcome == ANYDEV_OK) {
    replace(&last_error, saved);
  } else {
    replace(&saved, NULL);
  }
  return outcome;
}

anydev_status error_from_plugin(anydev_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  store(&plugin_error, format, arguments);
  va_end(arguments);
  return status;
}

anydev_status error_adopt_from_plugin(anydev_status status, const char *prefix) {
  const char *separator = prefix ? ": " : "";
  if (!prefix) prefix = "";
  if (plugin_error) {
    error_set("%s%s%s", prefix, separator, plugin_error);
  } else {
    error_set("%s%sthe plugin returned %s and gave no reason", prefix, separator,
              anydev_status_name(status));
  }
  error_forget_from_plugin();
  return is_status(status) ? status : ANYDEV_ERROR_BACKEND;
}

void error_forget_from_plugin(void) {
  replace(&plugin_error, NULL);
}

void failure_keep(struct failure *failure, anydev_status status) {
  if (status == ANYDEV_OK || failure->status != ANYDEV_OK) return;
  failure->status = status;
  failure->message = strdup(anydev_last_error());
}

anydev_status failure_report(const struct failure *failure) {
  if (failure->status == ANYDEV_OK) return ANYDEV_OK;
  return fail(failure->status, "%s",
              failure->message ? failure->message : anydev_status_name(failure->status));
}

void failure_clear(struct failure *failure) {
  free(failure->message);
  *failure = (struct failure){ANYDEV_OK, NULL};
}
