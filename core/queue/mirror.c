#include "core/queue/mirror.h"

#include "core/queue/queue.h"

size_t mirror_size(const struct region *region) {
  size_t size = block_size_asked(region->block);
  return size ? size : atomic_load_explicit(&mirror_of(region)->held_size, memory_order_relaxed);
}

bool mirror_use(anydev_queue *queue, const struct region *region) {
  struct mirror *mirror = mirror_of(region);
  assert(os_holds_lock(queue->lock) && mirror->queue == queue);
  mirror->last_use = queue_position(queue) + 1;
  return mirror->checked_out_size != 0;
}

static anydev_status transfer(anydev_queue *queue, struct block *block, size_t size,
                              bool to_device) {
  struct region whole = {block->address, size, block};
  anydev_plugin_span host = region_host_span(&whole);
  anydev_plugin_span copy = region_driver_span(&whole);
  anydev_device *device = queue->device;
  return device_result(device, CALL_SLOT(device, copy, device->native, queue->native,
                                         to_device ? &copy : &host, to_device ? &host : &copy));
}

void mirror_note_overwritten(anydev_queue *queue, const struct region *region) {
  if (mirror_use(queue, region)) return;
  struct mirror *mirror = mirror_of(region);
  mirror->block = region->block;
  mirror->checked_out_size = mirror_size(region);
  mirror->next = queue->checked_out;
  queue->checked_out = mirror;
}

anydev_status mirror_check_out(anydev_queue *queue, const struct region *region) {
  if (mirror_use(queue, region)) return ANYDEV_OK;
  TRY(transfer(queue, region->block, mirror_size(region), true));
  queue_separate_commands(queue);
  mirror_note_overwritten(queue, region);
  return ANYDEV_OK;
}

void mirror_write_back(anydev_queue *queue) {
  assert(os_holds_lock(queue->lock));
  if (!queue->checked_out) return;
  char *saved = error_save();
  while (queue->checked_out) {
    struct mirror *mirror = queue->checked_out;
    queue->checked_out = mirror->next;
    anydev_status status = device_require(queue->device);
    if (status == ANYDEV_OK)
      status = transfer(queue, mirror->block, mirror->checked_out_size, false);
    if (status != ANYDEV_OK) failures_add(&queue->failures, status, queue_position(queue));
    queue_separate_commands(queue);
    mirror->checked_out_size = 0;
  }
  error_restore(saved, ANYDEV_OK);
}
