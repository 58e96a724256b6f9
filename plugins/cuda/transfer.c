// Copies and fills.
#include <stdlib.h>
#include <string.h>

#include "plugins/cuda/backend.h"

// ---- Copies

// From host to host, even the driver's asynchronous copy makes the caller wait for the stream.
static bool is_within_host(const anydev_plugin_span *to, const anydev_plugin_span *from) {
  return is_pinned(to) && is_pinned(from);
}

static void run_host_copy(void *argument) {
  anydev_plugin_copy *copy = argument;
  for (size_t row = 0; row < copy->rows; row++) {
    memcpy((char *)copy->to.address + row * copy->to_pitch,
           (char *)copy->from.address + row * copy->from_pitch, copy->row_bytes);
  }
  free(copy);
}

static anydev_status copy_on_host(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  anydev_plugin_copy *kept = malloc(sizeof *kept);
  if (!kept) return fail_no_memory();
  *kept = *copy;
  anydev_status status = cuda_call(queue->device, queue, run_host_copy, kept);
  if (status != ANYDEV_OK) free(kept);
  return status; // NOLINT(clang-analyzer-unix.Malloc): run_host_copy frees it
}

anydev_status cuda_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const anydev_plugin_span *from) {
  if (is_within_host(to, from)) {
    anydev_plugin_copy copy = copy_of_one_row(to, from);
    return copy_on_host(queue, &copy);
  }
  return CALL(device, cuMemcpyAsync, address_of(to->address), address_of(from->address), to->size,
              queue->stream);
}

bool describe_copy(const anydev_plugin_device *device, const anydev_plugin_copy *copy,
                   cu_copy *described) {
  bool has_rows = copy->rows > 1;
  *described = (cu_copy){.from_type = CU_MEMORYTYPE_UNIFIED,
                         .from = address_of(copy->from.address),
                         .from_pitch = has_rows ? copy->from_pitch : copy->row_bytes,
                         .to_type = CU_MEMORYTYPE_UNIFIED,
                         .to = address_of(copy->to.address),
                         .to_pitch = has_rows ? copy->to_pitch : copy->row_bytes,
                         .row_bytes = copy->row_bytes,
                         .rows = copy->rows,
                         .planes = 1};
  return MAX(described->from_pitch, described->to_pitch) <= device->max_pitch &&
         !is_within_host(&copy->to, &copy->from);
}

anydev_status submit_copy(anydev_plugin_queue *queue, const cu_copy *copy) {
  return CALL(queue->device, cuMemcpy3DAsync_v2, copy, queue->stream);
}

anydev_status cuda_copy_2d(anydev_plugin_device *device, anydev_plugin_queue *queue,
                           const anydev_plugin_copy *copy) {
  if (is_within_host(&copy->to, &copy->from)) return copy_on_host(queue, copy);
  cu_copy described;
  if (describe_copy(device, copy, &described)) return submit_copy(queue, &described);
  return fail(ANYDEV_ERROR_UNSUPPORTED, "the driver takes no pitch above %zu", device->max_pitch);
}

// ---- Fills

static cu_fill narrow_fill(cu_address to, size_t size, const void *pattern, size_t pattern_size) {
  size_t count = size / pattern_size; // NOLINT(clang-analyzer-core.DivideZero): it is 1, 2 or 4
  cu_fill fill = {.to = to, .pattern_size = (unsigned)pattern_size, .count = count, .rows = 1};
  memcpy(&fill.pattern, pattern, pattern_size); // CUDA's hosts are all little-endian
  return fill;
}

// The size of the pattern, halved while it only repeats itself.
static size_t period_of(const char *pattern, size_t size) {
  while (size > 4 && memcmp(pattern, pattern + size / 2, size / 2) == 0) {
    size /= 2;
  }
  return size;
}

bool describe_fill(const anydev_plugin_fill *fill, cu_fill *described) {
  size_t period = period_of(fill->pattern, fill->pattern_size);
  if (period > 4) return false;
  *described = narrow_fill(address_of(fill->to.address), fill->to.size, fill->pattern, period);
  return true;
}

anydev_status submit_fill(anydev_plugin_queue *queue, const cu_fill *fill) {
  const anydev_plugin_device *device = queue->device;
  cu_stream stream = queue->stream;
  if (fill->pattern_size == 1) {
    return CALL(device, cuMemsetD8Async, fill->to, (uint8_t)fill->pattern, fill->count, stream);
  }
  if (fill->pattern_size == 2) {
    return CALL(device, cuMemsetD16Async, fill->to, (uint16_t)fill->pattern, fill->count, stream);
  }
  return CALL(device, cuMemsetD32Async, fill->to, fill->pattern, fill->count, stream);
}

// Writes the pattern once, a word at a time, and keeps doubling it. No host memory has to outlive
// the call.
static anydev_status fill_wide(anydev_plugin_queue *queue, cu_address to, size_t size,
                               const char *pattern, size_t pattern_size) {
  for (size_t done = 0; done < pattern_size; done += 4) {
    cu_fill word = narrow_fill(to + done, 4, pattern + done, 4);
    TRY(submit_fill(queue, &word));
  }
  for (size_t done = pattern_size; done < size; done *= 2) {
    TRY(CALL(queue->device, cuMemcpyAsync, to + done, to, MIN(done, size - done), queue->stream));
  }
  return ANYDEV_OK;
}

anydev_status cuda_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  (void)device;
  cu_fill narrow;
  if (describe_fill(&(anydev_plugin_fill){*to, pattern, pattern_size}, &narrow)) {
    return submit_fill(queue, &narrow);
  }
  size_t period = period_of(pattern, pattern_size);
  if (!is_pinned(to)) return fill_wide(queue, address_of(to->address), to->size, pattern, period);
  return fail(ANYDEV_ERROR_UNSUPPORTED, "no fill of host memory with a pattern of %zu bytes",
              period);
}
