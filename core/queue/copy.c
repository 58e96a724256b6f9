// Routing a copy: to the queue's plugin if it can reach both ends, and otherwise through the host.
#include <string.h>

#include "memory/mirror.h"
#include "queue/queue.h"
#include "queue/staging.h"

enum { TO, FROM, END_COUNT };

struct end {
  struct region region;
  bool on_device; // the queue's plugin gets it as memory of its own, and not as a host address
};

struct copy {
  anydev_queue *queue;
  struct end ends[END_COUNT];
  bool blocks; // until it has finished with plain memory
};

static bool is_native_to(const anydev_device *device, const struct region *region) {
  const anydev_device *owner = region_owner(region);
  if (!owner || region_is_emulated(region)) return false;
  return owner == device || (!region_is_host_accessible(region) && device_reaches(device, owner));
}

static bool is_on_device(const struct copy *copy) {
  return copy->ends[TO].on_device || copy->ends[FROM].on_device;
}

// Uses the twins that are already checked out. Between two host addresses it checks one out, since
// otherwise the host would have to wait for the queue and do the copy itself.
static anydev_status choose_twins(struct copy *copy) {
  for (struct end *end = copy->ends; end < copy->ends + END_COUNT; end++) {
    if (region_is_emulated(&end->region)) end->on_device = mirror_use(copy->queue, &end->region);
  }
  for (int i = 0; i < END_COUNT && !copy->blocks && !is_on_device(copy); i++) {
    const struct region *region = &copy->ends[i].region;
    if (!region_is_emulated(region) || region_owner(region) != copy->queue->device) continue;
    TRY(mirror_check_out(copy->queue, region, i == TO));
    copy->ends[i].on_device = true;
    struct end *other = &copy->ends[END_COUNT - 1 - i];
    if (other->region.block == region->block) other->on_device = true;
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
  return device_result(
      device, device->table->copy(device->native, copy->queue->native, &spans[TO], &spans[FROM]));
}

static anydev_status run(struct copy *copy) {
  anydev_queue *queue = copy->queue;
  const struct region *to = &copy->ends[TO].region;
  const struct region *from = &copy->ends[FROM].region;
  if (region_is_emulated(to)) TRY(mirror_claim(queue, to));
  if (region_is_emulated(from)) TRY(mirror_claim(queue, from));

  struct command command = {.verb = "copy", .amount = to->size};
  TRY(queue_begin(queue, &command));
  anydev_status status = choose_twins(copy);
  if (status == ANYDEV_OK && is_on_device(copy)) status = submit(copy);
  TRY(queue_end(queue, &command, status));

  if (!is_on_device(copy)) {
    TRY(queue_finish(queue, KEEP_FAILURE));
    memcpy(to->address, from->address, to->size);
    return ANYDEV_OK;
  }
  if (copy->blocks) return queue_finish(queue, KEEP_FAILURE);
  anydev_device *to_owner = region_owner(to);
  anydev_device *from_owner = region_owner(from);
  if (to_owner != queue->device) timeline_add_guest(to_owner, queue);
  if (from_owner != queue->device && from_owner != to_owner) timeline_add_guest(from_owner, queue);
  return ANYDEV_OK;
}

static anydev_status run_with_mirror_locks(struct copy *copy) {
  anydev_device *devices[END_COUNT] = {NULL, NULL};
  for (int i = 0; i < END_COUNT; i++) {
    if (region_is_emulated(&copy->ends[i].region)) devices[i] = region_owner(&copy->ends[i].region);
  }
  if (!devices[TO] && !devices[FROM]) return run(copy);
  // Do the long wait before other threads are locked out.
  if (copy->blocks) TRY(queue_finish(copy->queue, KEEP_FAILURE));

  anydev_device *first = devices[TO] ? devices[TO] : devices[FROM];
  anydev_device *second = devices[FROM] ? devices[FROM] : first;
  bool in_order = first->index < second->index;
  os_lock(&(in_order ? first : second)->mirror_lock);
  if (first != second) os_lock(&(in_order ? second : first)->mirror_lock);
  anydev_status status = run(copy);
  if (first != second) os_unlock(&second->mirror_lock);
  os_unlock(&first->mirror_lock);
  return status;
}

anydev_status anydev_copy(anydev_queue *queue, void *to, const void *from, size_t size) {
  REQUIRE_HANDLE(queue);
  anydev_device *device = queue->device;
  TRY(device_require(device));
  if (size == 0) return ANYDEV_OK;
  struct copy copy = {.queue = queue};
  TRY(region_resolve(device, "the copy's destination", to, size, &copy.ends[TO].region));
  TRY(region_resolve(device, "the copy's source", from, size, &copy.ends[FROM].region));
  if ((uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: the copy's source (%p) and destination (%p) overlap within %zu bytes",
                device->info.id, from, to, size);
  }
  for (struct end *end = copy.ends; end < copy.ends + END_COUNT; end++) {
    end->on_device = is_native_to(device, &end->region);
    if (!end->on_device && !region_is_host_accessible(&end->region)) {
      return staging_copy(queue, &copy.ends[TO].region, &copy.ends[FROM].region);
    }
    copy.blocks |= !end->region.block;
  }
  return run_with_mirror_locks(&copy);
}
