// Queues and events.
#include "plugins/cuda/backend.h"

#include "plugins/common/streams/events.h"
#include "plugins/common/streams/queues.h"

static anydev_status check_stream(anydev_plugin_device *device, cu_stream *stream) {
  // By its explicit name, since NULL is the per-thread stream to code that was built that way.
  if (!*stream) *stream = pointer_to(CU_STREAM_LEGACY);
  cu_context owner = NULL;
  TRY(CALL(device, cuStreamGetCtx, *stream, &owner));
  if (owner == device->own.context) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "the stream is not of this device's primary context");
}

static void expect_foreign_work(anydev_plugin_device *device) {
  atomic_store_explicit(&device->own.may_print, true, memory_order_relaxed);
}

// A sync takes over a microsecond even on an idle stream, but a poll leaves printf's text
// unprinted.
anydev_status cuda_sync_finished(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  bool may_print = atomic_load_explicit(&device->own.may_print, memory_order_relaxed);
  return may_print || queue->is_foreign ? gpu_sync(device, queue) : ANYDEV_OK;
}

anydev_status gpu_call(anydev_plugin_device *device, anydev_plugin_queue *queue,
                       void (*function)(void *context), void *context) {
  return CALL(device, cuLaunchHostFunc, queue->stream, function, context);
}
