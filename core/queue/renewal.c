#include "core/queue/renewal.h"

#include "core/queue/sync.h"

// Once a queue's lock has been ours, whoever takes it finds the queue outdated.
void queues_write_off(const anydev_device *device) {
  char *saved = error_save();
  for (anydev_queue *queue = NULL; queues_next(device, &queue);) {
    os_lock(queue->lock);
    os_unlock(queue->lock);
    if (!queue_is_idle(queue)) queue_finish(queue, KEEP_FAILURE);
  }
  error_restore(saved, ANYDEV_OK);
}

// Unlike a plugin, the isolation layer lets a queue be destroyed before its events.
static anydev_status renew(anydev_queue *queue) {
  anydev_device *device = queue->device;
  unsigned flags = queue_native_flags(queue);
  anydev_plugin_queue *native = NULL;
  TRY(device_result(device, CALL_SLOT(device, queue_create, device->native, flags, &native)));
  os_lock(&queue->sync_lock);
  os_lock(queue->lock);
  anydev_plugin_queue *earlier = queue->native;
  queue->native = native;
  os_unlock(queue->lock);
  os_unlock(&queue->sync_lock);
  CALL_VOID_SLOT(device, queue_destroy, earlier);
  char *saved = error_save();
  queue_finish(queue, CLEAR_FAILURE);
  error_restore(saved, ANYDEV_OK);
  atomic_store_explicit(&queue->generation, device_generation(device), memory_order_relaxed);
  return ANYDEV_OK;
}

anydev_status queues_renew_default(anydev_device *device) {
  struct device_queues *queues = queues_of(device);
  os_lock(&queues->default_lock);
  anydev_queue *queue = atomic_load_explicit(&queues->default_queue, memory_order_relaxed);
  anydev_status status = queue && queue_is_outdated(queue) ? renew(queue) : ANYDEV_OK;
  os_unlock(&queues->default_lock);
  return status;
}
