// Events, which come from pools of a fixed size and are recycled.
#include <stdlib.h>

#include "plugins/level_zero/level_zero.h"

enum { EVENTS_PER_POOL = 64 };

struct event_pool {
  struct event_pool *next;
  ze_event_pool_handle_t handle;
  bool has_timestamps;
  uint32_t count; // created so far
  anydev_plugin_event events[EVENTS_PER_POOL];
};

// ---- Under the device's event lock

static anydev_status add_pool(anydev_plugin_device *device, bool has_timestamps) {
  struct event_pool *pool = calloc(1, sizeof *pool);
  if (!pool) return fail_no_memory();
  ze_event_pool_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                      .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                      .count = EVENTS_PER_POOL};
  if (has_timestamps) description.flags |= ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  anydev_status status = CALL(device, zeEventPoolCreate, device->context, &description, 1,
                              &device->handle, &pool->handle);
  if (status != ANYDEV_OK) {
    free(pool);
    return status;
  }
  pool->has_timestamps = has_timestamps;
  pool->next = device->event_pools;
  device->event_pools = pool;
  return ANYDEV_OK;
}

static anydev_status create_event(anydev_plugin_device *device, bool has_timestamp,
                                  anydev_plugin_event **event) {
  assert(os_holds_lock(&device->event_lock));
  struct event_pool *pool = device->event_pools;
  while (pool && pool->has_timestamps != has_timestamp) {
    pool = pool->next;
  }
  if (!pool || pool->count == EVENTS_PER_POOL) {
    TRY(add_pool(device, has_timestamp));
    pool = device->event_pools;
  }
  anydev_plugin_event *created = &pool->events[pool->count];
  *created = (anydev_plugin_event){.recyclable.has_timing = has_timestamp, .device = device};
  // Without the host's scope no cache is flushed, and the host would see the event but not the
  // data.
  ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                 .index = pool->count,
                                 .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                 .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  TRY(CALL(device, zeEventCreate, pool->handle, &description, &created->handle));
  pool->count++;
  *event = created;
  return ANYDEV_OK;
}

// ---- Lifetime

anydev_status event_obtain(anydev_plugin_device *device, bool has_timestamp,
                           anydev_plugin_event **event) {
  *event = recycler_take(&device->events, has_timestamp);
  if (*event) return ANYDEV_OK;
  os_lock(&device->event_lock);
  anydev_status status = create_event(device, has_timestamp, event);
  os_unlock(&device->event_lock);
  return status;
}

// The core has seen the event, and every wait for it, finish. One that cannot be reset is not
// reused.
void level_zero_event_destroy(anydev_plugin_event *event) {
  anydev_plugin_device *device = event->device;
  if (event->queue) timer_note_finished(event->queue, event->serial);
  event->queue = NULL;
  if (device->api.zeEventHostReset(event->handle) != ZE_RESULT_SUCCESS) return;
  recycler_put(&device->events, &event->recyclable);
}

void event_pools_destroy(anydev_plugin_device *device) {
  while (device->event_pools) {
    struct event_pool *pool = device->event_pools;
    device->event_pools = pool->next;
    for (uint32_t i = 0; i < pool->count; i++) {
      device->api.zeEventDestroy(pool->events[i].handle);
    }
    device->api.zeEventPoolDestroy(pool->handle);
    free(pool);
  }
}

// ---- Waiting

// Also for a poll: zeEventQueryStatus never turns ready in Intel's mode without hardware.
anydev_status level_zero_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  ze_result_t result = event->device->api.zeEventHostSynchronize(event->handle, timeout_ns);
  if (result == ZE_RESULT_NOT_READY) return ANYDEV_ERROR_TIMEOUT;
  if (!caller_settle(event->calls, timeout_ns == ANYDEV_FOREVER)) return ANYDEV_ERROR_TIMEOUT;
  if (event->queue) timer_note_finished(event->queue, event->serial);
  return ze_check("zeEventHostSynchronize", result);
}
