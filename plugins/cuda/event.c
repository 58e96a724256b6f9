// Events, which are recycled.
#include <stdlib.h>

#include "plugins/cuda/backend.h"

static anydev_status event_obtain(anydev_plugin_device *device, bool has_timing,
                                  anydev_plugin_event **event) {
  *event = recycler_take(&device->events, has_timing);
  if (*event) return ANYDEV_OK;

  cu_event handle = NULL;
  TRY(CALL(device, cuEventCreate, &handle,
           has_timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING));
  *event = malloc(sizeof **event);
  if (!*event) {
    (void)IN_CONTEXT(device, cuEventDestroy_v2, handle);
    return fail_no_memory();
  }
  **event = (anydev_plugin_event){
      .recyclable.has_timing = has_timing, .device = device, .handle = handle};
  return ANYDEV_OK;
}

// A stream waits for what the event held when it was told to, so recording it again is harmless.
void cuda_event_destroy(anydev_plugin_event *event) {
  recycler_put(&event->device->events, &event->recyclable);
}

void spare_events_destroy(anydev_plugin_device *device) {
  for (int has_timing = 0; has_timing < 2; has_timing++) {
    for (anydev_plugin_event *event; (event = recycler_take(&device->events, has_timing));) {
      (void)IN_CONTEXT(device, cuEventDestroy_v2, event->handle);
      free(event);
    }
  }
}

anydev_status cuda_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  TRY(event_obtain(queue->device, queue->is_profiling, event));
  anydev_status status = CALL(queue->device, cuEventRecord, (*event)->handle, queue->stream);
  if (status != ANYDEV_OK) cuda_event_destroy(*event);
  return status;
}

anydev_status cuda_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  return CALL(queue->device, cuStreamWaitEvent, queue->stream, event->handle, 0);
}

anydev_status cuda_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  const anydev_plugin_device *device = event->device;
  if (timeout_ns == ANYDEV_FOREVER) return CALL(device, cuEventSynchronize, event->handle);
  cu_result result = IN_CONTEXT(device, cuEventQuery, event->handle);
  if (result == CUDA_ERROR_NOT_READY) return ANYDEV_ERROR_TIMEOUT;
  return cuda_check(&device->api, "cuEventQuery", result);
}

anydev_status cuda_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                 int64_t *nanoseconds) {
  float milliseconds = 0;
  TRY(CALL(start->device, cuEventElapsedTime, &milliseconds, start->handle, end->handle));
  *nanoseconds = (int64_t)((double)milliseconds * 1e6);
  return ANYDEV_OK;
}
