// The calling thread's last error.
#pragma once

#include "anydev/plugin.h"

// Sets the message, whose arguments may include anydev_last_error(), and evaluates to `status`.
// A macro, so that compilers and analysers can see what is returned.
#define fail(status, ...) (error_set(__VA_ARGS__), (anydev_status)(status))
#define fail_no_memory() fail(ANYDEV_ERROR_OUT_OF_MEMORY, "out of host memory")
#define fail_null(what) fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s is NULL", __func__, what)

__attribute__((cold)) void error_set(const char *format, ...) ANYDEV_PRINTF(1, 2);

// A successful call keeps the last error. Code that may recover from a failure therefore saves the
// message first, and afterwards calls error_restore, which puts it back if `outcome` is OK and
// returns `outcome`.
char *error_save(void);
anydev_status error_restore(char *saved, anydev_status outcome);

// A plugin's message is held apart, since the core recovers from many of its failures.
anydev_status error_from_plugin(anydev_status status, const char *format, ...) ANYDEV_PRINTF(2, 3);

// Makes that message the last error, after `prefix` if there is one, and returns `status`. A value
// that is no status becomes ANYDEV_ERROR_BACKEND.
anydev_status error_adopt_from_plugin(anydev_status status, const char *prefix);
void error_forget_from_plugin(void);

// A failure that is kept to be reported later, perhaps on another thread.
struct failure {
  anydev_status status;
  char *message;
};

// Keeps `status` and the last error, unless the status is OK or `failure` already holds one.
void failure_keep(struct failure *failure, anydev_status status);
anydev_status failure_report(const struct failure *failure);
void failure_clear(struct failure *failure);
