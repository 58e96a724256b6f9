// The shape of a copy: rows of one length, which lie at a pitch of its own at each end.
#pragma once

#include "core/memory/region.h"

enum { TO, FROM, END_COUNT };

struct rows {
  size_t bytes, count;
  size_t pitches[END_COUNT];
};

static inline struct rows one_row(size_t bytes) {
  return (struct rows){bytes, 1, {bytes, bytes}};
}

// From the start of the first row to the end of the last.
static inline size_t rows_extent(const struct rows *rows, int end) {
  return (rows->count - 1) * rows->pitches[end] + rows->bytes;
}

// Makes one row of them, if neither end has gaps.
static inline void rows_join(struct rows *rows) {
  bool has_gaps = rows->pitches[TO] != rows->bytes || rows->pitches[FROM] != rows->bytes;
  if (rows->count == 1 || !has_gaps) *rows = one_row(rows->count * rows->bytes);
}

// Checks a copy of 1 byte or more, joins its rows if it can, and finds the extent of each end.
anydev_status rows_resolve(const anydev_device *device, struct rows *rows, void *to,
                           const void *from, struct region regions[END_COUNT]);
