#include "core/queue/staging.h"

#include "base/numbers.h"
#include "core/queue/queue.h"
#include "core/queue/sync.h"

enum { CHUNK_BYTES = 4 << 20 };

size_t staging_chunk(const anydev_device *device, size_t size) {
  size_t chunk = CHUNK_BYTES;
  while (chunk > device->info.max_alloc_bytes / 4 && chunk > device->alignment) {
    chunk /= 2;
  }
  return MIN(size, chunk);
}

static void discard(anydev_queue *queue) {
  char *saved = error_save();
  anydev_queue_destroy(queue);
  error_restore(saved, ANYDEV_OK);
}

anydev_status staging_borrow_queue(anydev_device *device, anydev_queue **queue) {
  for (size_t i = 0; i < MAX_SPARE_QUEUES; i++) {
    *queue = atomic_exchange_explicit(&queues_of(device)->spares[i], NULL, memory_order_acquire);
    if (*queue && !queue_is_outdated(*queue)) return ANYDEV_OK;
    if (*queue) discard(*queue);
  }
  return anydev_queue_create(device, 0, queue);
}

static void keep_spare(anydev_queue *queue) {
  for (size_t i = 0; i < MAX_SPARE_QUEUES; i++) {
    anydev_queue *none = NULL;
    if (atomic_compare_exchange_strong(&queues_of(queue->device)->spares[i], &none, queue)) return;
  }
  discard(queue);
}

anydev_status staging_return_queue(anydev_queue *queue, anydev_status status) {
  char *saved = error_save();
  anydev_status finished = queue_finish(queue, CLEAR_FAILURE);
  error_restore(saved, status == ANYDEV_OK ? finished : ANYDEV_OK);
  keep_spare(queue);
  return status == ANYDEV_OK ? finished : status;
}
