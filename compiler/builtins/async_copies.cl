// Prefetching, and copies by a whole work-group. Each work-item does its share of a copy at once, so
// a wait is a barrier.
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

// The memory need not exist.
static void fetch_lines(const global void *start, size_t bytes) {
  enum { LINE_BYTES = 64, MOST_BYTES = 1024 }; // by then a processor has seen the pattern
  for (size_t at = 0; at < bytes && at < MOST_BYTES; at += LINE_BYTES) {
    __builtin_prefetch((const void *)((uintptr_t)start + at));
  }
}

// A stride applies to the global side.
#define COPY(T, Moved, to_space, to_stride, from_space, from_stride)                             \
  OVERLOAD event_t async_work_group_strided_copy(to_space T *to, const from_space T *from,       \
                                                 size_t count, size_t stride, event_t event) {   \
    for (size_t i = get_local_linear_id(); i < count; i += work_group_size()) {                  \
      ((to_space Moved *)to)[i * to_stride] = ((const from_space Moved *)from)[i * from_stride]; \
    }                                                                                            \
    return event;                                                                                \
  }                                                                                              \
  OVERLOAD event_t async_work_group_copy(to_space T *to, const from_space T *from, size_t count, \
                                         event_t event) {                                        \
    return async_work_group_strided_copy(to, from, count, 1, event);                             \
  }

#define FOR_WIDTH(T, Moved)                \
  COPY(T, Moved, local, 1, global, stride) \
  COPY(T, Moved, global, stride, local, 1) \
  OVERLOAD void prefetch(const global T *start, size_t count) { fetch_lines(start, count * sizeof(T)); }

// A vector of three is copied with its padding.
#define FOR_ELEMENT(T)  \
  FOR_WIDTH(T, T)       \
  FOR_WIDTH(T##2, T##2) \
  FOR_WIDTH(T##3, T##4) \
  FOR_WIDTH(T##4, T##4) \
  FOR_WIDTH(T##8, T##8) \
  FOR_WIDTH(T##16, T##16)

FOR_INTEGER_TYPES(FOR_ELEMENT)
FOR_FLOATING_TYPES(FOR_ELEMENT)

#define WAIT(space)                                                   \
  OVERLOAD void wait_group_events(int count, space event_t *events) { \
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);              \
  }

WAIT(private)
WAIT(generic)
