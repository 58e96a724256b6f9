// Events, which come from pools of a fixed size and are recycled, and their timestamps.
#include <stdlib.h>

#include "level_zero/level_zero.h"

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
  struct event_pool *pool = device->event_pools;
  while (pool && pool->has_timestamps != has_timestamp) {
    pool = pool->next;
  }
  if (!pool || pool->count == EVENTS_PER_POOL) {
    TRY(add_pool(device, has_timestamp));
    pool = device->event_pools;
  }
  *event = &pool->events[pool->count];
  **event = (anydev_plugin_event){.device = device, .has_timestamp = has_timestamp};
  // Without the host's scope no cache is flushed, and the host would see the event but not the
  // data.
  ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                 .index = pool->count,
                                 .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                 .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  TRY(CALL(device, zeEventCreate, pool->handle, &description, &(*event)->handle));
  pool->count++;
  return ANYDEV_OK;
}

// ---- Lifetime

anydev_status event_obtain(anydev_plugin_device *device, bool has_timestamp,
                           anydev_plugin_event **event) {
  anydev_status status = ANYDEV_OK;
  pthread_mutex_lock(&device->event_lock);
  anydev_plugin_event *found = device->spare_events[has_timestamp];
  if (found) {
    device->spare_events[has_timestamp] = found->next_spare;
  } else {
    status = create_event(device, has_timestamp, &found);
  }
  pthread_mutex_unlock(&device->event_lock);
  if (status == ANYDEV_OK) *event = found;
  return status;
}

// The core has seen the event, and every wait for it, finish. One that cannot be reset is not
// reused.
void level_zero_event_destroy(anydev_plugin_event *event) {
  anydev_plugin_device *device = event->device;
  if (device->api.zeEventHostReset(event->handle) != ZE_RESULT_SUCCESS) return;
  pthread_mutex_lock(&device->event_lock);
  event->next_spare = device->spare_events[event->has_timestamp];
  device->spare_events[event->has_timestamp] = event;
  pthread_mutex_unlock(&device->event_lock);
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

// ---- Waiting and timing

// Also for a poll: zeEventQueryStatus never turns ready in Intel's mode without hardware.
anydev_status level_zero_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  ze_result_t result = event->device->api.zeEventHostSynchronize(event->handle, timeout_ns);
  if (result == ZE_RESULT_NOT_READY) return ANYDEV_ERROR_TIMEOUT;
  return ze_check("zeEventHostSynchronize", result);
}

// The counter wraps, every six minutes on Intel's GPUs, so the ticks give the time only modulo that
// period. The host's clock settles the rest. A time that would end in the future is a negative one,
// and events that were recorded whole periods apart get those periods back.
anydev_status level_zero_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                       int64_t *nanoseconds) {
  const anydev_plugin_device *device = start->device;
  uint32_t bits = device->properties.kernelTimestampValidBits;
  if (bits == 0 || device->ns_per_tick <= 0) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the driver has no timer");
  }
  ze_kernel_timestamp_result_t first = {{0, 0}, {0, 0}};
  ze_kernel_timestamp_result_t second = first;
  TRY(CALL(device, zeEventQueryKernelTimestamp, start->handle, &first));
  TRY(CALL(device, zeEventQueryKernelTimestamp, end->handle, &second));
  uint64_t mask = bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
  uint64_t ticks = (second.global.kernelEnd - first.global.kernelEnd) & mask;
  double period = ((double)mask + 1) * device->ns_per_tick;
  double elapsed = (double)ticks * device->ns_per_tick;
  double longest = (double)(now_ns() - start->recorded_ns) * 1.01 + 1e6; // the clocks drift
  double between_records = (double)(int64_t)(end->recorded_ns - start->recorded_ns);
  if (elapsed > longest && elapsed > period / 2) {
    elapsed = -(double)(-ticks & mask) * device->ns_per_tick;
  }
  while (elapsed + period / 2 < between_records && elapsed + period <= longest) {
    elapsed += period;
  }
  *nanoseconds = (int64_t)elapsed;
  return ANYDEV_OK;
}
