#include "core/queue/staging.h"

#include "base/macros.h"
#include "core/common/error.h"
#include "core/discovery/device.h"
#include "core/memory/region.h"
#include "core/queue/queue.h"
#include "core/queue/relay.h"

enum { CHUNK_BYTES = 4 << 20 };

size_t staging_chunk(const anydev_device *device, size_t size) {
  size_t chunk = CHUNK_BYTES;
  while (chunk > device->info.max_alloc_bytes / 4 && chunk > device->alignment) {
    chunk /= 2;
  }
  return size < chunk ? size : chunk;
}

anydev_status staging_bounce(anydev_queue *queue, char *to, const char *from, size_t size) {
  size_t chunk = staging_chunk(queue->device, size);
  void *temporary;
  TRY(anydev_queue_alloc(queue, ANYDEV_MEMORY_DEVICE, chunk, &temporary));
  anydev_status status = ANYDEV_OK;
  for (size_t done = 0; status == ANYDEV_OK && done < size; done += chunk) {
    size_t length = size - done < chunk ? size - done : chunk;
    status = anydev_copy(queue, temporary, from + done, length);
    if (status == ANYDEV_OK) status = anydev_copy(queue, to + done, temporary, length);
  }
  anydev_queue_free(queue, temporary);
  return status;
}

anydev_status staging_borrow_queue(anydev_device *device, anydev_queue **queue) {
  for (size_t i = 0; i < MAX_SPARE_QUEUES; i++) {
    *queue = atomic_exchange_explicit(&device->spare_queues[i], NULL, memory_order_acquire);
    if (*queue) return ANYDEV_OK;
  }
  return queue_create(device, 0, queue);
}

static void keep_spare(anydev_queue *queue) {
  for (size_t i = 0; i < MAX_SPARE_QUEUES; i++) {
    anydev_queue *none = NULL;
    if (atomic_compare_exchange_strong(&queue->device->spare_queues[i], &none, queue)) return;
  }
  char *saved = error_save();
  anydev_queue_destroy(queue);
  error_restore(saved, ANYDEV_OK);
}

anydev_status staging_return_queue(anydev_queue *queue, anydev_status status) {
  char *saved = error_save();
  anydev_status finished = queue_finish(queue, CLEAR_FAILURE);
  error_restore(saved, status == ANYDEV_OK ? finished : ANYDEV_OK);
  keep_spare(queue);
  return status == ANYDEV_OK ? finished : status;
}

anydev_status staging_copy(anydev_queue *queue, const struct region *to,
                           const struct region *from) {
  TRY(queue_finish(queue, KEEP_FAILURE));
  bool reads_host = region_is_host_accessible(from);
  anydev_device *device = region_owner(reads_host ? to : from);
  if (!reads_host && !region_is_host_accessible(to) && !device_reaches(device, region_owner(to))) {
    return relay_copy(to, from);
  }
  anydev_queue *helper;
  TRY(staging_borrow_queue(device, &helper));
  return staging_return_queue(helper, anydev_copy(helper, to->address, from->address, to->size));
}
