// Fetching memory ahead of its use.
#include "compiler/builtins/primitives.h"

enum { LINE_BYTES = 64, MOST_BYTES = 1024 }; // by then the processor has seen the pattern

void __anydev_prefetch(const global void *start, size_t bytes) {
  for (size_t at = 0; at < bytes && at < MOST_BYTES; at += LINE_BYTES) {
    __builtin_prefetch((const void *)((uintptr_t)start + at));
  }
}
