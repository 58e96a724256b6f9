// A call that has to work, or the measurement means nothing.
#ifndef ANYDEV_CLI_BENCH_MUST_H
#define ANYDEV_CLI_BENCH_MUST_H

#include <anydev/anydev.h>

// Reports anydev's last error and ends the process. Each program has its own.
__attribute__((noreturn)) void give_up_on(anydev_status status);

static inline void must(anydev_status status) {
  if (status != ANYDEV_OK) give_up_on(status);
}

#endif
