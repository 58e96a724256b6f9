// Host calls. OpenCL leaves it undefined what happens if one of its callbacks blocks, so they run
// on a thread of ours, between a marker and a barrier that waits for a user event.
#include <stdlib.h>

#include "plugins/opencl/opencl.h"

struct call {
  struct host_call common;
  const struct opencl_api *api;
  cl_event arrival, gate;
};

// If earlier work has failed, the queue's next sync says so.
static void await_arrival(struct host_call *common) {
  const struct call *call = (const struct call *)common;
  call->api->clWaitForEvents(1, &call->arrival);
}

static void open_gate(struct host_call *common) {
  const struct call *call = (const struct call *)common;
  if (call->gate) {
    call->api->clSetUserEventStatus(call->gate, CL_COMPLETE);
    call->api->clReleaseEvent(call->gate);
  }
  if (call->arrival) call->api->clReleaseEvent(call->arrival);
}

static anydev_status enqueue_gate(const anydev_plugin_queue *queue, struct call *call) {
  const struct opencl_api *api = call->api;
  TRY(CALL(api, clEnqueueMarkerWithWaitList, queue->handle, 0, NULL, &call->arrival));
  TRY(CALL(api, clFlush, queue->handle));
  cl_int error;
  call->gate = api->clCreateUserEvent(queue->device->context, &error);
  TRY(opencl_check("clCreateUserEvent", error));
  return CALL(api, clEnqueueBarrierWithWaitList, queue->handle, 1, &call->gate, NULL);
}

anydev_status opencl_call(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          void (*function)(void *context), void *context) {
  // The next command would be run, or waited for, inside the call that submits it.
  if (device->driver_lock || device->pocl == POCL_ON_CALLER) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the driver runs each command as it is submitted");
  }
  TRY(caller_require(&queue->caller));
  struct call *call = malloc(sizeof *call);
  if (!call) return fail_no_memory();
  *call = (struct call){
      .common = {.await_arrival = await_arrival, function, context, open_gate},
      .api = &device->api,
  };
  anydev_status status = enqueue_gate(queue, call);
  if (status == ANYDEV_OK) {
    caller_post(&queue->caller, &call->common);
  } else {
    open_gate(&call->common);
    free(call);
  }
  return status;
}
