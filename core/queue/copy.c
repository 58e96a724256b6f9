// Routing a copy: to the queue's plugin if it can reach both ends, and otherwise through the host.
#include <string.h>

#include "base/macros.h"
#include "base/os/lock.h"
#include "core/common/error.h"
#include "core/discovery/device.h"
#include "core/memory/mirror.h"
#include "core/memory/region.h"
#include "core/queue/failures.h"
#include "core/queue/queue.h"
#include "core/queue/relay.h"
#include "core/queue/staging.h"
#include "core/queue/timeline.h"

enum { TO, FROM, END_COUNT };

struct end {
  struct region region;
  bool on_device; // the queue's plugin gets it as memory of its own, and not as a host address
};

struct copy {
  anydev_queue *queue;
  struct end ends[END_COUNT];
};

static bool is_native_to(anydev_device *device, const struct region *region) {
  const anydev_device *owner = region_owner(region);
  if (!owner || region_is_emulated(region)) return false;
  return owner == device || (!region_is_host_accessible(region) && device_reaches(device, owner));
}

static bool is_on_device(const struct copy *copy) {
  return copy->ends[TO].on_device || copy->ends[FROM].on_device;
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
  if (is_on_device(copy)) return queue_end(queue, &command, submit(copy));
  queue_end(queue, &command, ANYDEV_OK);
  TRY(queue_finish(queue, KEEP_FAILURE));
  memcpy(to->address, copy->ends[FROM].region.address, to->size);
  return ANYDEV_OK;
}

static anydev_status start_with_mirror_locks(struct copy *copy) {
  bool is_hosts_job = !is_on_device(copy);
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
  os_lock(&(in_order ? first : second)->mirror_lock);
  if (first != second) os_lock(&(in_order ? second : first)->mirror_lock);
  anydev_status status = start(copy);
  if (first != second) os_unlock(&second->mirror_lock);
  os_unlock(&first->mirror_lock);
  return status;
}

static anydev_status run(struct copy *copy) {
  anydev_queue *queue = copy->queue;
  unsigned cleared_count = failures_cleared_count(&queue->failures);
  TRY(start_with_mirror_locks(copy));
  if (!is_on_device(copy)) return ANYDEV_OK;
  anydev_device *to_owner = region_owner(&copy->ends[TO].region);
  anydev_device *from_owner = region_owner(&copy->ends[FROM].region);
  if (!to_owner || !from_owner) {
    TRY(queue_finish(queue, KEEP_FAILURE));
    return failures_report(&queue->failures, cleared_count); // should another sync have come first
  }
  if (to_owner != queue->device) timeline_add_guest(to_owner, queue);
  if (from_owner != queue->device && from_owner != to_owner) timeline_add_guest(from_owner, queue);
  return ANYDEV_OK;
}

// A plugin copies only to or from its own memory. Between emulated memory and other host memory, a
// stop on the device is what spares the caller from waiting for the queue.
static bool should_bounce(const struct copy *copy) {
  const anydev_device *to_owner = region_owner(&copy->ends[TO].region);
  const anydev_device *from_owner = region_owner(&copy->ends[FROM].region);
  return !is_on_device(copy) && to_owner && from_owner &&
         (to_owner == copy->queue->device || from_owner == copy->queue->device);
}

static bool should_relay(const struct copy *copy) {
  const struct end *ends = copy->ends;
  int own = ends[TO].on_device ? TO : FROM;
  return ends[own].on_device &&
         relay_is_faster(&ends[own].region, &ends[own == TO ? FROM : TO].region);
}

static anydev_status relay(const struct copy *copy) {
  TRY(queue_finish(copy->queue, KEEP_FAILURE));
  return relay_copy(&copy->ends[TO].region, &copy->ends[FROM].region);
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
  }
  bool relays = should_relay(&copy);
  if (!relays && !should_bounce(&copy)) return run(&copy);
  // Both need memory that the plain way does not.
  char *saved = error_save();
  anydev_status status = relays ? relay(&copy) : staging_bounce(queue, to, from, size);
  return error_restore(saved, status == ANYDEV_ERROR_OUT_OF_MEMORY ? run(&copy) : status);
}
