// A growing run of bytes with a NUL after it. It starts zeroed. Running out of memory is noted and
// later writes do nothing, so callers check once, at the end.
#ifndef ANYDEV_COMMON_BUFFER_H
#define ANYDEV_COMMON_BUFFER_H

#include <stdbool.h>

#include "common/host.h"

struct buffer {
  char *data;
  size_t size, capacity;
  bool failed;
};

// Returns room for `size` more bytes, already counted, or NULL.
void *buffer_extend(struct buffer *buffer, size_t size);

void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_print(struct buffer *buffer, const char *format, ...) ANYDEV_PRINTF(2, 3);
void buffer_free(struct buffer *buffer);

static inline anydev_status buffer_status(const struct buffer *buffer) {
  return buffer->failed ? fail_no_memory() : ANYDEV_OK;
}

static inline const char *buffer_text(const struct buffer *buffer) {
  return buffer->data ? buffer->data : "";
}

#endif
