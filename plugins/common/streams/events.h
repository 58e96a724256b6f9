// Events, which are recycled.
#pragma once

#include <stdlib.h>

#include "plugins/common/streams/backend.h"

struct anydev_plugin_event {
  struct recyclable recyclable;
  anydev_plugin_device *device;
  gpu_event handle;
};

static anydev_status event_obtain(anydev_plugin_device *device, bool has_timing,
                                  anydev_plugin_event **event) {
  *event = recycler_take(&device->events, has_timing);
  if (*event) return ANYDEV_OK;

  gpu_event handle = NULL;
  TRY(CALL(device, gpuEventCreate, &handle, has_timing ? gpuEventDefault : gpuEventDisableTiming));
  *event = malloc(sizeof **event);
  if (!*event) {
    (void)IN_CONTEXT(device, gpuEventDestroy, handle);
    return fail_no_memory();
  }
  **event = (anydev_plugin_event){
      .recyclable.has_timing = has_timing, .device = device, .handle = handle};
  return ANYDEV_OK;
}

// A stream waits for what the event held when it was told to, so recording it again is harmless.
void gpu_event_destroy(anydev_plugin_event *event) {
  recycler_put(&event->device->events, &event->recyclable);
}

void spare_events_destroy(anydev_plugin_device *device) {
  for (int has_timing = 0; has_timing < 2; has_timing++) {
    for (anydev_plugin_event *event; (event = recycler_take(&device->events, has_timing));) {
      (void)IN_CONTEXT(device, gpuEventDestroy, event->handle);
      free(event);
    }
  }
}

anydev_status gpu_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  TRY(event_obtain(queue->device, queue->is_profiling, event));
  anydev_status status = CALL(queue->device, gpuEventRecord, (*event)->handle, queue->stream);
  if (status != ANYDEV_OK) gpu_event_destroy(*event);
  return status;
}

anydev_status gpu_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  return CALL(queue->device, gpuStreamWaitEvent, queue->stream, event->handle, 0);
}

anydev_status gpu_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  const anydev_plugin_device *device = event->device;
  if (timeout_ns == ANYDEV_FOREVER) return CALL(device, gpuEventSynchronize, event->handle);
  gpu_result result = IN_CONTEXT(device, gpuEventQuery, event->handle);
  if (result == gpuErrorNotReady) return ANYDEV_ERROR_TIMEOUT;
  return gpu_check(&device->api, GPU_DRIVER "'s poll of an event", result);
}

anydev_status gpu_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                int64_t *nanoseconds) {
  float milliseconds = 0;
  TRY(CALL(start->device, gpuEventElapsedTime, &milliseconds, start->handle, end->handle));
  *nanoseconds = (int64_t)((double)milliseconds * 1e6);
  return ANYDEV_OK;
}
