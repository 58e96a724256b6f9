// Small macros that any file may want.
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(part, type, member) ((type *)(void *)((char *)(part)-offsetof(type, member)))

// Returns a status other than 0 to the caller. Only for functions that have nothing to clean up.
#define TRY(expression)                           \
  do {                                            \
    __typeof__(expression) tried_ = (expression); \
    if (tried_ != 0) return tried_;               \
  } while (0)

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SLOW_PATH __attribute__((noinline))
#define HOT_PATH __attribute__((hot)) // such functions lie together, on few pages
#define CACHE_LINE 64
