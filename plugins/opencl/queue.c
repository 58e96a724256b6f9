// Queues, the commands that go into them, and events.
#include <stdlib.h>

#include "plugins/opencl/opencl.h"

struct anydev_plugin_event {
  const anydev_plugin_device *device;
  anydev_plugin_queue *queue;
  cl_event handle;
  uint64_t ticket;     // of the last command before it
  unsigned sync_count; // of its queue, when it was recorded
  cl_int earlier_failure;
  struct caller_mark calls;
};

// Takes over the caller's reference.
static anydev_status wrap(anydev_plugin_device *device, cl_command_queue handle,
                          anydev_plugin_queue **queue) {
  *queue = order_add_queue(device, handle);
  if (*queue) return ANYDEV_OK;
  device->api.clReleaseCommandQueue(handle);
  return fail_no_memory();
}

anydev_status opencl_queue_create(anydev_plugin_device *device, unsigned flags,
                                  anydev_plugin_queue **queue) {
  ENTER_DRIVER(device);
  cl_command_queue_properties properties =
      flags & ANYDEV_QUEUE_PROFILING ? CL_QUEUE_PROFILING_ENABLE : 0;
  cl_int error;
  cl_command_queue handle =
      device->api.clCreateCommandQueue(device->context, device->id, properties, &error);
  TRY(opencl_check("clCreateCommandQueue", error));
  return wrap(device, handle, queue);
}

static anydev_status check_foreign_queue(const anydev_plugin_device *device,
                                         cl_command_queue handle) {
  cl_context context;
  cl_command_queue_properties properties;
  // Not through CALL, which takes an invalid queue for a lost device.
  if (!handle ||
      device->api.clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
                                        NULL) ||
      device->api.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                        NULL)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%p is not a cl_command_queue", (void *)handle);
  }
  if (context != device->context) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "the queue is of another context; use the one from anydev_device_get_native");
  }
  if (!(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
              "the queue is out-of-order; anydev needs an in-order one");
}

anydev_status opencl_import_queue(anydev_plugin_device *device, void *handle, unsigned flags,
                                  anydev_plugin_queue **queue) {
  // Verbose mode asks every queue for profiling, so a queue without it fails only in event_elapsed.
  (void)flags;
  ENTER_DRIVER(device);
  TRY(check_foreign_queue(device, handle));
  device->api.clRetainCommandQueue(handle);
  TRY(wrap(device, handle, queue));
  (*queue)->is_imported = true;
  return ANYDEV_OK;
}

void opencl_queue_destroy(anydev_plugin_queue *queue) {
  anydev_plugin_device *device = queue->device;
  ENTER_DRIVER(device);
  cl_command_queue handle = queue->handle;
  caller_stop(&queue->caller);
  markers_release(queue);
  queue->is_imported = false;
  order_remove_queue(queue);
  device->api.clReleaseCommandQueue(handle);
}

static anydev_status finish_by_event(anydev_plugin_queue *queue) {
  anydev_plugin_event *event;
  TRY(opencl_event_record(queue, &event));
  anydev_status status = opencl_event_wait(event, ANYDEV_FOREVER);
  opencl_event_destroy(event);
  return status;
}

anydev_status opencl_sync(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  ENTER_DRIVER(device);
  uint64_t ticket = atomic_load(&queue->submitted);
  struct caller_mark calls = caller_mark(&queue->caller);
  anydev_status status =
      device->syncs_by_event ? finish_by_event(queue) : CALL(&device->api, clFinish, queue->handle);
  caller_settle(calls, true);
  order_note_finished(queue, ticket);
  addresses_collect(device);
  pocl_restore_path();
  markers_poll(queue);
  atomic_fetch_add(&queue->sync_count, 1);
  cl_int failure = atomic_exchange(&queue->failure, CL_SUCCESS);
  return status == ANYDEV_OK ? opencl_check("queued work", failure) : status;
}

// OpenCL lets a driver sit on a command until the queue is flushed.
anydev_status queue_start(anydev_plugin_queue *queue, anydev_status enqueued) {
  TRY(enqueued);
  if (queue->is_imported) TRY(markers_add(queue));
  return CALL(&queue->device->api, clFlush, queue->handle);
}

static anydev_status await_host_source(const anydev_plugin_queue *queue,
                                       const anydev_plugin_span *from) {
  const anydev_plugin_device *device = queue->device;
  return device->reads_host_early && !from->owner ? CALL(&device->api, clFinish, queue->handle)
                                                  : ANYDEV_OK;
}

anydev_status opencl_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_span *to, const anydev_plugin_span *from) {
  ENTER_DRIVER(device);
  TRY(await_host_source(queue, from));
  return queue_start(queue, device->tier->copy(queue, to, from));
}

anydev_status opencl_copy_2d(anydev_plugin_device *device, anydev_plugin_queue *queue,
                             const anydev_plugin_copy *copy) {
  ENTER_DRIVER(device);
  TRY(await_host_source(queue, &copy->from));
  return queue_start(queue, device->tier->copy_2d(queue, copy));
}

anydev_status opencl_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  ENTER_DRIVER(device);
  return queue_start(queue, device->tier->fill(queue, to, pattern, pattern_size));
}

anydev_status opencl_image_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                const anydev_plugin_image_copy *copy) {
  ENTER_DRIVER(device);
  return queue_start(queue, image_enqueue_copy(queue, copy));
}

anydev_status opencl_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                anydev_native_function function, void *user_data, int *result) {
  ENTER_DRIVER(device);
  *result = function(queue->handle, user_data);
  return queue_start(queue, queue->is_imported ? ANYDEV_OK : markers_add(queue));
}

anydev_status opencl_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  ENTER_DRIVER(queue->device);
  TRY(queue_start(queue, CALL(&event->device->api, clEnqueueBarrierWithWaitList, queue->handle, 1,
                              &event->handle, NULL)));
  order_note_wait(queue, event->queue, event->ticket);
  return ANYDEV_OK;
}

anydev_status opencl_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  ENTER_DRIVER(queue->device);
  anydev_plugin_event *created = *event = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  created->device = queue->device;
  created->queue = queue;
  created->sync_count = atomic_load(&queue->sync_count);
  created->ticket = atomic_load(&queue->submitted);
  created->calls = caller_mark(&queue->caller);
  const struct opencl_api *api = &queue->device->api;
  anydev_status status =
      CALL(api, clEnqueueMarkerWithWaitList, queue->handle, 0, NULL, &created->handle);
  if (status == ANYDEV_OK) status = CALL(api, clFlush, queue->handle);
  // Work that fails from now on takes the marker with it.
  markers_poll(queue);
  created->earlier_failure = atomic_load(&queue->failure);
  if (status != ANYDEV_OK) opencl_event_destroy(created);
  return status;
}

void opencl_event_destroy(anydev_plugin_event *event) {
  ENTER_DRIVER(event->device);
  if (event->handle) event->device->api.clReleaseEvent(event->handle);
  free(event);
}

static anydev_status wait_in_driver(anydev_plugin_event *event, uint64_t timeout_ns) {
  ENTER_DRIVER(event->device);
  cl_int waited = CL_SUCCESS;
  if (timeout_ns == ANYDEV_FOREVER) waited = event->device->api.clWaitForEvents(1, &event->handle);
  cl_int state;
  TRY(CALL(&event->device->api, clGetEventInfo, event->handle, CL_EVENT_COMMAND_EXECUTION_STATUS,
           sizeof state, &state, NULL));
  if (state <= CL_COMPLETE) order_note_finished(event->queue, event->ticket);
  // Not in a poll, since some drivers wait for the device before they free memory.
  if (timeout_ns == ANYDEV_FOREVER) addresses_collect(event->queue->device);
  pocl_restore_path();
  if (state < 0 && event->sync_count == atomic_load(&event->queue->sync_count)) {
    atomic_compare_exchange_strong(&event->queue->failure, &(cl_int){CL_SUCCESS}, state);
  }
  if (state == CL_COMPLETE && event->earlier_failure) state = event->earlier_failure;
  if (state < 0) return opencl_fail("queued work", state);
  TRY(opencl_check("clWaitForEvents", waited));
  return state == CL_COMPLETE ? ANYDEV_OK : ANYDEV_ERROR_TIMEOUT;
}

anydev_status opencl_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  anydev_status status = wait_in_driver(event, timeout_ns);
  if (status == ANYDEV_ERROR_TIMEOUT) return status;
  return caller_settle(event->calls, timeout_ns == ANYDEV_FOREVER) ? status : ANYDEV_ERROR_TIMEOUT;
}

static anydev_status read_time(const anydev_plugin_event *event, cl_ulong *time) {
  return CALL(&event->device->api, clGetEventProfilingInfo, event->handle, CL_PROFILING_COMMAND_END,
              sizeof *time, time, NULL);
}

anydev_status opencl_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                   int64_t *nanoseconds) {
  ENTER_DRIVER(start->device);
  if (!start->device->keeps_time) return fail(ANYDEV_ERROR_UNSUPPORTED, "the driver has no timer");
  cl_ulong start_time;
  cl_ulong end_time;
  TRY(read_time(start, &start_time));
  TRY(read_time(end, &end_time));
  *nanoseconds = (int64_t)(end_time - start_time);
  return ANYDEV_OK;
}
