// Queues, which are streams.
#pragma once

#include <stdlib.h>

#include "plugins/common/streams/backend.h"

// Fails unless the stream is the device's. It may put another name for it in its place.
static anydev_status check_stream(anydev_plugin_device *device, gpu_stream *stream);

// Before a function of the application's submits work.
static void expect_foreign_work(anydev_plugin_device *device);

static anydev_status wrap_stream(anydev_plugin_queue wrapper, unsigned flags,
                                 anydev_plugin_queue **queue) {
  *queue = malloc(sizeof **queue);
  if (!*queue) return fail_no_memory();
  **queue = wrapper;
  (*queue)->is_profiling = flags & ANYDEV_QUEUE_PROFILING;
  return ANYDEV_OK;
}

// A blocking stream would wait for the application's work on the default stream, and hold it up.
anydev_status gpu_queue_create(anydev_plugin_device *device, unsigned flags,
                               anydev_plugin_queue **queue) {
  TRY(wrap_stream((anydev_plugin_queue){.device = device}, flags, queue));
  anydev_status status = CALL(device, gpuStreamCreate, &(*queue)->stream, gpuStreamNonBlocking);
  if (status == ANYDEV_OK) return status;
  free(*queue);
  *queue = NULL;
  return status;
}

anydev_status gpu_import_queue(anydev_plugin_device *device, void *native_queue, unsigned flags,
                               anydev_plugin_queue **queue) {
  gpu_stream stream = native_queue;
  if ((uintptr_t)stream == gpuStreamPerThread) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "the per-thread default stream cannot be a queue, which any thread may use");
  }
  TRY(check_stream(device, &stream));
  return wrap_stream((anydev_plugin_queue){device, stream, .is_foreign = true}, flags, queue);
}

void gpu_queue_destroy(anydev_plugin_queue *queue) {
  if (!queue->is_foreign) (void)IN_CONTEXT(queue->device, gpuStreamDestroy, queue->stream);
  if (queue->pinned) (void)IN_CONTEXT(queue->device, gpuHostFree, queue->pinned);
  free(queue);
}

anydev_status gpu_sync(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  return CALL(device, gpuStreamSynchronize, queue->stream);
}

anydev_status gpu_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                             anydev_native_function function, void *user_data, int *result) {
  int before = context_push(device);
  if (before < 0) return fail(ANYDEV_ERROR_DEVICE_LOST, "the device's context is gone");
  expect_foreign_work(device);
  *result = function(queue->stream, user_data);
  context_pop(device, before, gpuSuccess);
  return ANYDEV_OK;
}
