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

// Inlines all that a function calls. After a driver's launch, each frame that is left to return
// through costs tens of nanoseconds. A callee that uses alloca must be ALWAYS_INLINE as well.
#define ONE_FRAME __attribute__((flatten))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define CACHE_LINE 64
