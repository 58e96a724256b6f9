#include "core/queue/mirror_order.h"

#include "core/memory/pool.h"
#include "core/memory/supply.h"
#include "core/queue/dependency.h"
#include "core/queue/event.h"
#include "core/queue/mirror.h"
#include "core/queue/submit.h"
#include "core/queue/sync.h"

static bool is_in_use(const struct mirror *mirror) {
  return mirror->queue && !queue_has_completed(mirror->queue, mirror->last_use);
}

void mirror_await(const anydev_queue *queue, const struct region *region) {
  const struct mirror *mirror = mirror_of(region);
  os_mutex *lock = pool_mirror_lock(region_owner(region));
  os_lock(lock);
  bool must_wait =
      is_in_use(mirror) && !(queue && device_reaches(queue->device, mirror->queue->device));
  anydev_queue *user = must_wait ? queue_try_retain(mirror->queue) : NULL;
  os_unlock(lock);
  if (!user) return;
  char *saved = error_save();
  queue_finish(user, KEEP_FAILURE);
  error_restore(saved, ANYDEV_OK);
  queue_release(user);
}

static anydev_status wait_for_queue(anydev_queue *queue, anydev_queue *earlier) {
  if (!queue_try_retain(earlier)) return ANYDEV_OK;
  anydev_event *event;
  anydev_status status = event_record(earlier, &event);
  queue_release(earlier);
  TRY(status);
  status = dependency_order_only(queue, event);
  event_release(event);
  return status;
}

anydev_status mirror_claim(anydev_queue *queue, const struct region *region) {
  struct mirror *mirror = mirror_of(region);
  assert(os_holds_lock(pool_mirror_lock(region_owner(region))));
  if (mirror->queue == queue) return ANYDEV_OK;
  bool in_use = is_in_use(mirror);
  if (in_use) TRY(wait_for_queue(queue, mirror->queue));
  if (mirror->queue) queue_drop_mention(mirror->queue);
  mirror->queue = queue_mention(queue);
  // Should the command go no further, whoever comes next must still follow the wait above.
  mirror->last_use = in_use ? queue_position(queue) : 0;
  return ANYDEV_OK;
}

// ---- A whole command

static anydev_status prepare(anydev_queue *queue, const struct region *region) {
  TRY(supply_device_copy(region->block->slab));
  mirror_await(queue, region);
  return ANYDEV_OK;
}

static anydev_status for_each_emulated(anydev_status (*step)(anydev_queue *, const struct region *),
                                       anydev_queue *queue, const struct region *regions,
                                       size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (region_is_emulated(&regions[i])) TRY(step(queue, &regions[i]));
  }
  return ANYDEV_OK;
}

anydev_status submit_on_regions(anydev_queue *queue, const struct command *command,
                                anydev_status (*call)(anydev_queue *, const struct command *)) {
  const struct region *regions = command->regions;
  size_t count = command->region_count;
  while (count && !region_is_emulated(&regions[count - 1])) {
    count--;
  }
  TRY(for_each_emulated(prepare, queue, regions, count));
  if (count) os_lock(pool_mirror_lock(queue->device));
  anydev_status status = for_each_emulated(mirror_claim, queue, regions, count);
  if (status == ANYDEV_OK) status = queue_begin(queue, command);
  if (status == ANYDEV_OK) {
    status = for_each_emulated(mirror_check_out, queue, regions, count);
    status = queue_end(queue, status == ANYDEV_OK ? call(queue, command) : status);
  }
  if (count) os_unlock(pool_mirror_lock(queue->device));
  return status;
}
