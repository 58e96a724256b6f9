#include "core/memory/mirror.h"

#include "base/macros.h"
#include "base/os/lock.h"
#include "core/common/error.h"
#include "core/discovery/device.h"
#include "core/memory/region.h"
#include "core/memory/slab.h"
#include "core/queue/dependency.h"
#include "core/queue/event.h"
#include "core/queue/failures.h"
#include "core/queue/queue.h"

static struct mirror *mirror_of(const struct region *region) {
  const struct slab *slab = region->block->slab;
  return &slab->mirrors[region->block - slab->blocks];
}

void mirror_forget(struct mirror *mirror) {
  if (mirror->queue) queue_release(mirror->queue);
  mirror->queue = NULL;
}

static bool is_in_use(const struct mirror *mirror) {
  return mirror->queue && !queue_has_completed(mirror->queue, mirror->last_use);
}

void mirror_await(const anydev_queue *queue, const struct region *region) {
  const struct mirror *mirror = mirror_of(region);
  os_mutex *lock = &region->block->slab->device->mirror_lock;
  os_lock(lock);
  bool must_wait =
      is_in_use(mirror) && !(queue && device_reaches(queue->device, mirror->queue->device));
  anydev_queue *user = must_wait ? queue_retain(mirror->queue) : NULL;
  os_unlock(lock);
  if (!user) return;
  char *saved = error_save();
  queue_finish(user, KEEP_FAILURE);
  error_restore(saved, ANYDEV_OK);
  queue_release(user);
}

static anydev_status wait_for_queue(anydev_queue *queue, anydev_queue *earlier) {
  anydev_event *event;
  TRY(event_record(earlier, &event));
  anydev_status status = dependency_order_only(queue, event);
  event_release(event);
  return status;
}

anydev_status mirror_claim(anydev_queue *queue, const struct region *region) {
  struct mirror *mirror = mirror_of(region);
  if (mirror->queue == queue) return ANYDEV_OK;
  bool in_use = is_in_use(mirror);
  if (in_use) TRY(wait_for_queue(queue, mirror->queue));
  mirror_forget(mirror);
  mirror->queue = queue_retain(queue);
  // Should the command go no further, whoever comes next must still follow the wait above.
  mirror->last_use = in_use ? queue_position(queue) : 0;
  return ANYDEV_OK;
}

bool mirror_use(anydev_queue *queue, const struct region *region) {
  struct mirror *mirror = mirror_of(region);
  mirror->last_use = queue_position(queue) + 1;
  return mirror->checked_out.size != 0;
}

static anydev_status transfer(anydev_queue *queue, const struct region *whole, bool to_twin) {
  anydev_plugin_span host = region_host_span(whole);
  anydev_plugin_span twin = region_driver_span(whole);
  anydev_device *device = queue->device;
  return device_result(device, CALL_SLOT(device, copy, device->native, queue->native,
                                         to_twin ? &twin : &host, to_twin ? &host : &twin));
}

static struct region whole_allocation(const struct region *region) {
  return (struct region){region->block->address, block_size_asked(region->block), region->block};
}

void mirror_note_overwritten(anydev_queue *queue, const struct region *region) {
  if (mirror_use(queue, region)) return;
  struct mirror *mirror = mirror_of(region);
  mirror->checked_out = whole_allocation(region);
  mirror->next = queue->checked_out;
  queue->checked_out = mirror;
}

anydev_status mirror_check_out(anydev_queue *queue, const struct region *region) {
  if (mirror_use(queue, region)) return ANYDEV_OK;
  struct region whole = whole_allocation(region);
  TRY(transfer(queue, &whole, true));
  queue_separate_commands(queue);
  mirror_note_overwritten(queue, region);
  return ANYDEV_OK;
}

void mirror_write_back(anydev_queue *queue) {
  if (!queue->checked_out) return;
  char *saved = error_save();
  while (queue->checked_out) {
    struct mirror *mirror = queue->checked_out;
    queue->checked_out = mirror->next;
    anydev_status status = device_require(queue->device);
    if (status == ANYDEV_OK) status = transfer(queue, &mirror->checked_out, false);
    if (status != ANYDEV_OK) failures_add(&queue->failures, status, queue_position(queue));
    queue_separate_commands(queue);
    mirror->checked_out.size = 0;
  }
  error_restore(saved, ANYDEV_OK);
}
