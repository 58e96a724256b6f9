// memcpy for rows that lie a pitch apart.
#pragma once

#include <string.h>

static inline void memcpy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                               size_t row_bytes, size_t rows) {
  for (size_t row = 0; row < rows; row++) {
    memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, row_bytes);
  }
}
