// Host calls. The list signals one event and waits for another, which a thread of ours signals once
// it has made the call.
#include <stdlib.h>

#include "plugins/level_zero/level_zero.h"

struct call {
  struct host_call common;
  anydev_plugin_queue *queue;
  anydev_plugin_event *arrival, *gate;
};

// If the device is lost, the queue's next sync says so.
static void await_arrival(struct host_call *common) {
  const struct call *call = (const struct call *)common;
  call->queue->device->api.zeEventHostSynchronize(call->arrival->handle, UINT64_MAX);
}

// A gate may be reset only once the list has gone through it, which the next arrival shows.
static void open_gate(struct host_call *common) {
  const struct call *call = (const struct call *)common;
  anydev_plugin_queue *queue = call->queue;
  level_zero_event_destroy(call->arrival);
  if (queue->last_gate) level_zero_event_destroy(queue->last_gate);
  queue->last_gate = call->gate;
  queue->device->api.zeEventHostSignal(call->gate->handle);
}

// After a failure the list may have either event, so neither is reused.
static anydev_status append_gate(struct call *call) {
  anydev_plugin_queue *queue = call->queue;
  TRY(event_obtain(queue->device, false, &call->arrival));
  TRY(event_obtain(queue->device, false, &call->gate));
  TRY(list_signal_when_done(queue, call->arrival));
  anydev_status status = level_zero_queue_wait_event(queue, call->gate);
  if (status != ANYDEV_OK) queue->device->api.zeEventHostSignal(call->gate->handle);
  return status;
}

anydev_status level_zero_call(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              void (*function)(void *context), void *context) {
  (void)device;
  TRY(caller_require(&queue->caller));
  struct call *call = malloc(sizeof *call);
  if (!call) return fail_no_memory();
  *call = (struct call){
      .common = {.await_arrival = await_arrival, function, context, open_gate},
      .queue = queue,
  };
  anydev_status status = append_gate(call);
  if (status == ANYDEV_OK) {
    caller_post(&queue->caller, &call->common);
  } else {
    free(call);
  }
  return status;
}
