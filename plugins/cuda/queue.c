// Queues, which are streams, and the copies and fills that go on them.
#include <stdlib.h>
#include <string.h>

#include "plugins/cuda/backend.h"

static anydev_status wrap_stream(anydev_plugin_device *device, cu_stream foreign, unsigned flags,
                                 anydev_plugin_queue **queue) {
  *queue = malloc(sizeof **queue);
  if (!*queue) return fail_no_memory();
  **queue = (anydev_plugin_queue){.device = device,
                                  .stream = foreign,
                                  .is_foreign = foreign != NULL,
                                  .is_profiling = flags & ANYDEV_QUEUE_PROFILING};
  return ANYDEV_OK;
}

// A blocking stream would wait for the application's work on the default stream, and hold it up.
anydev_status cuda_queue_create(anydev_plugin_device *device, unsigned flags,
                                anydev_plugin_queue **queue) {
  TRY(wrap_stream(device, NULL, flags, queue));
  anydev_status status = CALL(device, cuStreamCreate, &(*queue)->stream, CU_STREAM_NON_BLOCKING);
  if (status == ANYDEV_OK) return status;
  free(*queue);
  *queue = NULL;
  return status;
}

anydev_status cuda_import_queue(anydev_plugin_device *device, void *stream, unsigned flags,
                                anydev_plugin_queue **queue) {
  if (stream == pointer_to(CU_STREAM_PER_THREAD)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "the per-thread default stream cannot be a queue, which any thread may use");
  }
  // By its explicit name, since NULL is the per-thread stream to code that was built that way.
  if (!stream) stream = pointer_to(CU_STREAM_LEGACY);
  cu_context owner = NULL;
  TRY(CALL(device, cuStreamGetCtx, stream, &owner));
  if (owner == device->context) return wrap_stream(device, stream, flags, queue);
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "the stream is not of this device's primary context");
}

void cuda_queue_destroy(anydev_plugin_queue *queue) {
  if (!queue->is_foreign) (void)IN_CONTEXT(queue->device, cuStreamDestroy_v2, queue->stream);
  free(queue);
}

anydev_status cuda_sync(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  return CALL(device, cuStreamSynchronize, queue->stream);
}

anydev_status cuda_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              anydev_native_function function, void *user_data, int *result) {
  TRY(ASK(&device->api, cuCtxPushCurrent_v2, device->context));
  *result = function(queue->stream, user_data);
  context_pop(device, CUDA_SUCCESS);
  return ANYDEV_OK;
}

// ---- Copies

struct host_copy {
  void *to;
  const void *from;
  size_t size;
};

static void run_host_copy(void *argument) {
  struct host_copy *copy = argument;
  memcpy(copy->to, copy->from, copy->size);
  free(copy);
}

// From host to host, even the driver's asynchronous copy makes the caller wait for the stream.
static anydev_status copy_on_host(anydev_plugin_queue *queue, struct host_copy copy) {
  struct host_copy *kept = malloc(sizeof *kept);
  if (!kept) return fail_no_memory();
  *kept = copy;
  anydev_status status = CALL(queue->device, cuLaunchHostFunc, queue->stream, run_host_copy, kept);
  if (status != ANYDEV_OK) free(kept);
  return status; // NOLINT(clang-analyzer-unix.Malloc): run_host_copy frees it
}

anydev_status cuda_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const anydev_plugin_span *from) {
  if (is_pinned(to) && is_pinned(from)) {
    return copy_on_host(queue, (struct host_copy){to->address, from->address, to->size});
  }
  return CALL(device, cuMemcpyAsync, address_of(to->address), address_of(from->address), to->size,
              queue->stream);
}

// ---- Fills

static anydev_status fill_narrow(anydev_plugin_queue *queue, cu_address to, size_t size,
                                 const void *pattern, size_t pattern_size) {
  union {
    uint8_t byte;
    uint16_t half;
    uint32_t word;
  } value = {0};
  memcpy(&value, pattern, pattern_size);
  const anydev_plugin_device *device = queue->device;
  if (pattern_size == 1) return CALL(device, cuMemsetD8Async, to, value.byte, size, queue->stream);
  if (pattern_size == 2) {
    return CALL(device, cuMemsetD16Async, to, value.half, size / 2, queue->stream);
  }
  return CALL(device, cuMemsetD32Async, to, value.word, size / 4, queue->stream);
}

// Writes the pattern once, a word at a time, and keeps doubling it. No host memory has to outlive
// the call.
static anydev_status fill_wide(anydev_plugin_queue *queue, cu_address to, size_t size,
                               const char *pattern, size_t pattern_size) {
  for (size_t done = 0; done < pattern_size; done += 4) {
    TRY(fill_narrow(queue, to + done, 4, pattern + done, 4));
  }
  for (size_t done = pattern_size; done < size; done *= 2) {
    TRY(CALL(queue->device, cuMemcpyAsync, to + done, to, MIN(done, size - done), queue->stream));
  }
  return ANYDEV_OK;
}

anydev_status cuda_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  (void)device;
  const char *bytes = pattern;
  while (pattern_size > 4 && memcmp(bytes, bytes + pattern_size / 2, pattern_size / 2) == 0) {
    pattern_size /= 2;
  }
  cu_address address = address_of(to->address);
  if (pattern_size <= 4) return fill_narrow(queue, address, to->size, pattern, pattern_size);
  if (!is_pinned(to)) return fill_wide(queue, address, to->size, pattern, pattern_size);
  return fail(ANYDEV_ERROR_UNSUPPORTED, "no fill of host memory with a pattern of %zu bytes",
              pattern_size);
}
