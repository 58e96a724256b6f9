// In-order queues on immediate command lists.
//
// A list's commands start in order, but may overlap and end in any. Since API 1.7 a driver orders
// them on request. An older one accepts that flag and ignores it, so it gets barriers.
#include <stdlib.h>

#include "base/os/clock.h"
#include "plugins/level_zero/level_zero.h"

static anydev_status append_barrier(const anydev_plugin_queue *queue, ze_event_handle_t signal) {
  assert(os_holds_lock(&queue->lock));
  return CALL(queue->device, zeCommandListAppendBarrier, queue->list, signal, 0, NULL);
}

void list_enter(anydev_plugin_queue *queue) {
  os_lock(&queue->lock);
  // Its owner may have appended since our last barrier. If this fails, so will the command.
  if (queue->is_foreign) append_barrier(queue, NULL);
}

anydev_status list_leave(anydev_plugin_queue *queue, anydev_status appended) {
  if (appended == ANYDEV_OK && !queue->is_in_order) appended = append_barrier(queue, NULL);
  os_unlock(&queue->lock);
  return appended;
}

// ---- Queues

static anydev_status create_list(anydev_plugin_queue *queue) {
  anydev_plugin_device *device = queue->device;
  ze_command_queue_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                         .ordinal = device->queue_group,
                                         .flags = QUEUE_FLAG_IN_ORDER,
                                         .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  // An old loader's validation layer refuses the flag even for a driver that knows it.
  queue->is_in_order =
      device->api_version >= API_VERSION(1, 7) &&
      device->api.zeCommandListCreateImmediate(device->context, device->handle, &description,
                                               &queue->list) == ZE_RESULT_SUCCESS;
  if (!queue->is_in_order) {
    description.flags = 0;
    TRY(CALL(device, zeCommandListCreateImmediate, device->context, device->handle, &description,
             &queue->list));
  }
  // The validation layer's lifetime check takes a new immediate list for a closed one.
  device->api.zeCommandListReset(queue->list);
  return ANYDEV_OK;
}

static anydev_status create_queue(anydev_plugin_device *device, ze_command_list_handle_t foreign,
                                  unsigned flags, anydev_plugin_queue **queue) {
  anydev_plugin_queue *created = malloc(sizeof *created);
  if (!created) return fail_no_memory();
  *created = (anydev_plugin_queue){.device = device,
                                   .list = foreign,
                                   .lock = OS_MUTEX_INIT(RANK_QUEUE),
                                   .is_foreign = foreign != NULL,
                                   .is_profiling = flags & ANYDEV_QUEUE_PROFILING};
  anydev_status status = ANYDEV_OK;
  // Taken now, so that a sync cannot fail for want of memory and leave work running.
  if (device->api_version < API_VERSION(1, 6) || !device->api.zeCommandListHostSynchronize) {
    status = event_obtain(device, false, &created->sync_event);
  }
  if (status == ANYDEV_OK && !foreign) status = create_list(created);
  if (status == ANYDEV_OK) {
    *queue = created;
  } else {
    created->list = NULL;
    level_zero_queue_destroy(created);
  }
  return status;
}

anydev_status level_zero_queue_create(anydev_plugin_device *device, unsigned flags,
                                      anydev_plugin_queue **queue) {
  return create_queue(device, NULL, flags, queue);
}

anydev_status level_zero_import_queue(anydev_plugin_device *device, void *list, unsigned flags,
                                      anydev_plugin_queue **queue) {
  if (!list) return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "the immediate command list is NULL");
  return create_queue(device, list, flags, queue);
}

void level_zero_queue_destroy(anydev_plugin_queue *queue) {
  assert(!queue->first_unseen); // its events have been destroyed
  caller_stop(&queue->caller);
  if (queue->last_gate) level_zero_event_destroy(queue->last_gate);
  if (queue->list && !queue->is_foreign) queue->device->api.zeCommandListDestroy(queue->list);
  if (queue->sync_event) level_zero_event_destroy(queue->sync_event);
  free(queue);
}

anydev_status list_signal_when_done(anydev_plugin_queue *queue, const anydev_plugin_event *event) {
  os_lock(&queue->lock);
  anydev_status status = append_barrier(queue, event->handle);
  os_unlock(&queue->lock);
  return status;
}

static anydev_status wait_for_list(const anydev_plugin_device *device, anydev_plugin_queue *queue) {
  if (!queue->sync_event)
    return CALL(device, zeCommandListHostSynchronize, queue->list, UINT64_MAX);
  TRY(list_signal_when_done(queue, queue->sync_event));
  ze_result_t waited = device->api.zeEventHostSynchronize(queue->sync_event->handle, UINT64_MAX);
  ze_result_t reset = device->api.zeEventHostReset(queue->sync_event->handle);
  TRY(ze_check("zeEventHostSynchronize", waited));
  return ze_check("zeEventHostReset", reset);
}

anydev_status level_zero_sync(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  uint64_t timed_events = queue->timed_events;
  struct caller_mark calls = caller_mark(&queue->caller);
  anydev_status status = wait_for_list(device, queue);
  caller_settle(calls, true);
  TRY(status);
  if (timed_events) timer_note_finished(queue, timed_events);
  return ANYDEV_OK;
}

// ---- Commands

anydev_status level_zero_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                    anydev_native_function function, void *user_data, int *result) {
  (void)device;
  list_enter(queue);
  *result = function(queue->list, user_data);
  return list_leave(queue, ANYDEV_OK);
}

anydev_status level_zero_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  list_enter(queue);
  return list_leave(
      queue, CALL(queue->device, zeCommandListAppendWaitOnEvents, queue->list, 1, &event->handle));
}

anydev_status level_zero_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  TRY(event_obtain(queue->device, queue->is_profiling, event));
  (*event)->calls = caller_mark(&queue->caller);
  if (queue->is_profiling) (*event)->recorded_ns = os_now_ns();
  anydev_status status = list_signal_when_done(queue, *event);
  if (status != ANYDEV_OK) level_zero_event_destroy(*event);
  if (status == ANYDEV_OK && queue->is_profiling) timer_note_recorded(queue, *event);
  return status;
}
