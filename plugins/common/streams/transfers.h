// Copies and fills.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/rows.h"
#include "plugins/common/streams/backend.h"

static anydev_status copy_bytes(anydev_plugin_queue *queue, void *to, const void *from,
                                size_t size);
static anydev_status copy_rows(anydev_plugin_queue *queue, const anydev_plugin_copy *copy);

// ---- Copies

static void run_host_copy(void *argument) {
  anydev_plugin_copy *copy = argument;
  memcpy_rows(copy->to.address, copy->to_pitch, copy->from.address, copy->from_pitch,
              copy->row_bytes, copy->rows);
  free(copy);
}

static anydev_status copy_on_host(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  anydev_plugin_copy *kept = malloc(sizeof *kept);
  if (!kept) return fail_no_memory();
  *kept = *copy;
  anydev_status status = gpu_call(queue->device, queue, run_host_copy, kept);
  if (status != ANYDEV_OK) free(kept);
  return status; // NOLINT(clang-analyzer-unix.Malloc): run_host_copy frees it
}

anydev_status gpu_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       const anydev_plugin_span *to, const anydev_plugin_span *from) {
  (void)device;
  if (is_within_host(to, from)) {
    anydev_plugin_copy copy = copy_of_one_row(to, from);
    return copy_on_host(queue, &copy);
  }
  return copy_bytes(queue, to->address, from->address, to->size);
}

anydev_status gpu_copy_2d(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_copy *copy) {
  if (is_within_host(&copy->to, &copy->from)) return copy_on_host(queue, copy);
  if (MAX(copy->from_pitch, copy->to_pitch) <= device->max_pitch) return copy_rows(queue, copy);
  return fail(ANYDEV_ERROR_UNSUPPORTED, "the driver takes no pitch above %zu", device->max_pitch);
}

// ---- Fills

static struct narrow_fill make_fill(char *to, size_t size, const void *pattern,
                                    size_t pattern_size) {
  size_t count = size / pattern_size; // NOLINT(clang-analyzer-core.DivideZero): it is 1, 2 or 4
  struct narrow_fill fill = {.to = to, .pattern_size = (unsigned)pattern_size, .count = count};
  memcpy(&fill.pattern, pattern, pattern_size); // their hosts are all little-endian
  return fill;
}

// The size of the pattern, halved while it only repeats itself.
static size_t period_of(const char *pattern, size_t size) {
  while (size > 4 && memcmp(pattern, pattern + size / 2, size / 2) == 0) {
    size /= 2;
  }
  return size;
}

bool describe_fill(const anydev_plugin_fill *fill, struct narrow_fill *described) {
  size_t period = period_of(fill->pattern, fill->pattern_size);
  if (period > 4) return false;
  *described = make_fill(fill->to.address, fill->to.size, fill->pattern, period);
  return true;
}

anydev_status submit_fill(anydev_plugin_queue *queue, const struct narrow_fill *fill) {
  const anydev_plugin_device *device = queue->device;
  gpu_stream stream = queue->stream;
  gpu_address to = address_of(fill->to);
  if (fill->pattern_size == 1) {
    return CALL(device, gpuMemsetD8Async, to, (uint8_t)fill->pattern, fill->count, stream);
  }
  if (fill->pattern_size == 2) {
    return CALL(device, gpuMemsetD16Async, to, (uint16_t)fill->pattern, fill->count, stream);
  }
  return CALL(device, gpuMemsetD32Async, to, (gpu_word)fill->pattern, fill->count, stream);
}

// Writes the pattern once, a word at a time, and keeps doubling it. No host memory has to outlive
// the call.
static anydev_status fill_wide(anydev_plugin_queue *queue, char *to, size_t size,
                               const char *pattern, size_t pattern_size) {
  for (size_t done = 0; done < pattern_size; done += 4) {
    struct narrow_fill word = make_fill(to + done, 4, pattern + done, 4);
    TRY(submit_fill(queue, &word));
  }
  for (size_t done = pattern_size; done < size; done *= 2) {
    TRY(copy_bytes(queue, to + done, to, MIN(done, size - done)));
  }
  return ANYDEV_OK;
}

anydev_status gpu_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  (void)device;
  struct narrow_fill narrow;
  if (describe_fill(&(anydev_plugin_fill){*to, pattern, pattern_size}, &narrow)) {
    return submit_fill(queue, &narrow);
  }
  size_t period = period_of(pattern, pattern_size);
  if (!is_pinned(to)) return fill_wide(queue, to->address, to->size, pattern, period);
  return fail(ANYDEV_ERROR_UNSUPPORTED, "no fill of host memory with a pattern of %zu bytes",
              period);
}
