#include "core/queue/submit.h"

#include "base/macros.h"
#include "base/os/lock.h"
#include "core/memory/mirror.h"
#include "core/memory/pool.h"
#include "core/memory/region.h"
#include "core/queue/queue.h"

static anydev_status prepare_all(anydev_queue *queue, const struct region *regions, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (!region_is_emulated(&regions[i])) continue;
    TRY(pool_require_twin(queue->device->pool, regions[i].block->slab));
    mirror_await(queue, &regions[i]);
  }
  return ANYDEV_OK;
}

static anydev_status claim_all(anydev_queue *queue, const struct region *regions, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (region_is_emulated(&regions[i])) TRY(mirror_claim(queue, &regions[i]));
  }
  return ANYDEV_OK;
}

static anydev_status check_out_all(anydev_queue *queue, const struct region *regions,
                                   size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (region_is_emulated(&regions[i])) TRY(mirror_check_out(queue, &regions[i]));
  }
  return ANYDEV_OK;
}

anydev_status submit_on_regions(anydev_queue *queue, struct command *command,
                                const struct region *regions, size_t count,
                                anydev_status (*call)(anydev_queue *queue, void *context),
                                void *context) {
  while (count && !region_is_emulated(&regions[count - 1])) {
    count--;
  }
  TRY(prepare_all(queue, regions, count));
  if (count) os_lock(&queue->device->mirror_lock);
  anydev_status status = claim_all(queue, regions, count);
  if (status == ANYDEV_OK) status = queue_begin(queue, command);
  if (status == ANYDEV_OK) {
    status = check_out_all(queue, regions, count);
    status = queue_end(queue, command, status == ANYDEV_OK ? call(queue, context) : status);
  }
  if (count) os_unlock(&queue->device->mirror_lock);
  return status;
}
