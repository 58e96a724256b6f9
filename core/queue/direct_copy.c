#include "core/queue/direct_copy.h"

#include <string.h>

#include "core/memory/pool.h"
#include "core/queue/fence.h"
#include "core/queue/mirror.h"
#include "core/queue/mirror_order.h"
#include "core/queue/queue.h"
#include "core/queue/submit.h"
#include "core/queue/sync.h"

static bool is_native_to(anydev_device *device, const struct region *region) {
  const anydev_device *owner = region_owner(region);
  if (!owner || region_is_emulated(region)) return false;
  return owner == device || (!region_is_host_accessible(region) && device_reaches(device, owner));
}

anydev_status copy_resolve(anydev_queue *queue, void *to, const void *from, size_t size,
                           struct copy *copy) {
  anydev_device *device = queue->device;
  copy->queue = queue;
  TRY(region_resolve(device, "the copy's destination", to, size, &copy->ends[TO].region));
  TRY(region_resolve(device, "the copy's source", from, size, &copy->ends[FROM].region));
  if ((uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: the copy's source (%p) and destination (%p) overlap within %zu bytes",
                device->info.id, from, to, size);
  }
  for (struct end *end = copy->ends; end < copy->ends + END_COUNT; end++) {
    end->on_device = is_native_to(device, &end->region);
  }
  return ANYDEV_OK;
}

static anydev_status submit(const struct copy *copy) {
  anydev_plugin_span spans[END_COUNT];
  for (int i = 0; i < END_COUNT; i++) {
    const struct end *end = &copy->ends[i];
    spans[i] = end->on_device ? region_driver_span(&end->region) : region_host_span(&end->region);
  }
  anydev_device *device = copy->queue->device;
  return device_result(device, CALL_SLOT(device, copy, device->native, copy->queue->native,
                                         &spans[TO], &spans[FROM]));
}

// Under the mirror locks.
static anydev_status start(struct copy *copy) {
  anydev_queue *queue = copy->queue;
  for (const struct end *end = copy->ends; end < copy->ends + END_COUNT; end++) {
    if (region_is_emulated(&end->region)) TRY(mirror_claim(queue, &end->region));
  }
  const struct region *to = &copy->ends[TO].region;
  struct command command = {.verb = "copy", .amount = to->size};
  TRY(queue_begin(queue, &command));
  for (struct end *end = copy->ends; end < copy->ends + END_COUNT; end++) {
    if (region_is_emulated(&end->region)) end->on_device = mirror_use(queue, &end->region);
  }
  if (copy_is_on_device(copy)) return queue_end(queue, &command, submit(copy));
  queue_end(queue, &command, ANYDEV_OK);
  TRY(queue_finish(queue, KEEP_FAILURE));
  memcpy(to->address, copy->ends[FROM].region.address, to->size);
  return ANYDEV_OK;
}

static anydev_status start_with_mirror_locks(struct copy *copy) {
  bool is_hosts_job = !copy_is_on_device(copy);
  anydev_device *devices[END_COUNT] = {NULL, NULL};
  for (int i = 0; i < END_COUNT; i++) {
    const struct region *region = &copy->ends[i].region;
    if (!region_is_emulated(region)) continue;
    devices[i] = region_owner(region);
    mirror_await(is_hosts_job ? NULL : copy->queue, region);
  }
  if (!devices[TO] && !devices[FROM]) return start(copy);
  if (is_hosts_job) TRY(queue_finish(copy->queue, KEEP_FAILURE));

  anydev_device *first = devices[TO] ? devices[TO] : devices[FROM];
  anydev_device *second = devices[FROM] ? devices[FROM] : first;
  bool in_order = first->index < second->index;
  os_lock(pool_mirror_lock(in_order ? first : second));
  if (first != second) os_lock_peer(pool_mirror_lock(in_order ? second : first));
  anydev_status status = start(copy);
  if (first != second) os_unlock(pool_mirror_lock(second));
  os_unlock(pool_mirror_lock(first));
  return status;
}

anydev_status direct_copy_run(struct copy *copy) {
  assert(copy_is_direct(copy));
  anydev_queue *queue = copy->queue;
  unsigned cleared_count = failures_cleared_count(&queue->failures);
  TRY(start_with_mirror_locks(copy));
  if (!copy_is_on_device(copy)) return ANYDEV_OK;
  anydev_device *to_owner = region_owner(&copy->ends[TO].region);
  anydev_device *from_owner = region_owner(&copy->ends[FROM].region);
  if (!to_owner || !from_owner) {
    TRY(queue_finish(queue, KEEP_FAILURE));
    return failures_report(&queue->failures, cleared_count); // should another sync have come first
  }
  if (to_owner != queue->device) fence_add_foreign_work(to_owner, queue);
  if (from_owner != queue->device && from_owner != to_owner)
    fence_add_foreign_work(from_owner, queue);
  return ANYDEV_OK;
}

anydev_status direct_copy(anydev_queue *queue, void *to, const void *from, size_t size) {
  struct copy copy;
  TRY(device_require(queue->device));
  TRY(copy_resolve(queue, to, from, size, &copy));
  return direct_copy_run(&copy);
}
