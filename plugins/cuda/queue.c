// Queues, which are streams.
#include <stdlib.h>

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

// A sync takes over a microsecond even on an idle stream, but a poll leaves printf's text
// unprinted.
anydev_status cuda_sync_finished(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  bool may_print = atomic_load_explicit(&device->may_print, memory_order_relaxed);
  return may_print || queue->is_foreign ? cuda_sync(device, queue) : ANYDEV_OK;
}

anydev_status cuda_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              anydev_native_function function, void *user_data, int *result) {
  TRY(ASK(&device->api, cuCtxPushCurrent_v2, device->context));
  atomic_store_explicit(&device->may_print, true, memory_order_relaxed);
  *result = function(queue->stream, user_data);
  context_pop(device, CUDA_SUCCESS);
  return ANYDEV_OK;
}

anydev_status cuda_call(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        void (*function)(void *context), void *context) {
  return CALL(device, cuLaunchHostFunc, queue->stream, function, context);
}
