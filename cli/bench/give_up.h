// Ending the process that measures, when a failure would make the measurement mean nothing.
#pragma once

#include <anydev/anydev.h>

#include "base/macros.h"

extern int give_up_channel; // gets the last row, which has the reason

__attribute__((noreturn)) void give_up(const char *format, ...) PRINTF_LIKE(1, 2);
void *must_malloc(size_t size);

// The reason is anydev's last error. benchmarks/sycl.cpp has its own.
__attribute__((noreturn)) void give_up_on(anydev_status status);

static inline void must(anydev_status status) {
  if (status != ANYDEV_OK) give_up_on(status);
}
