// Routing a copy: to the queue's plugin if it can reach both ends, and otherwise through the host.
#include "base/numbers.h"
#include "core/device/current.h"
#include "core/queue/direct_copy.h"
#include "core/queue/queue.h"
#include "core/queue/relay.h"
#include "core/queue/staging.h"
#include "core/queue/sync.h"

// A plugin copies only to or from its own memory. Between emulated memory and other host memory, a
// stop on the device is what spares the caller from waiting for the queue.
static bool should_bounce(const struct copy *copy) {
  const anydev_device *to_owner = region_owner(&copy->ends[TO].region);
  const anydev_device *from_owner = region_owner(&copy->ends[FROM].region);
  return !copy_is_on_device(copy) && to_owner && from_owner &&
         (to_owner == copy->queue->device || from_owner == copy->queue->device);
}

// Submits a copy between host addresses that goes through a temporary on the queue's device.
static anydev_status bounce(anydev_queue *queue, char *to, const char *from, size_t size) {
  size_t chunk = staging_chunk(queue->device, size);
  void *temporary;
  TRY(anydev_queue_alloc(queue, ANYDEV_MEMORY_DEVICE, chunk, &temporary));
  anydev_status status = ANYDEV_OK;
  for (size_t done = 0; status == ANYDEV_OK && done < size; done += chunk) {
    size_t length = MIN(size - done, chunk);
    status = direct_copy(queue, temporary, from + done, length);
    if (status == ANYDEV_OK) status = direct_copy(queue, to + done, temporary, length);
  }
  anydev_queue_free(queue, temporary);
  return status;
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

static anydev_status copy_the_quickest_way(struct copy *copy) {
  bool relays = should_relay(copy);
  if (!relays && !should_bounce(copy)) return direct_copy_run(copy);

  // Both need memory that the plain way does not.
  const struct region *to = &copy->ends[TO].region;
  const struct region *from = &copy->ends[FROM].region;
  char *saved = error_save();
  anydev_status status =
      relays ? relay(copy) : bounce(copy->queue, to->address, from->address, to->size);
  return error_restore(saved,
                       status == ANYDEV_ERROR_OUT_OF_MEMORY ? direct_copy_run(copy) : status);
}

// Waits for the queue, then has each end's own device do its part, and waits for that too.
static anydev_status stage(anydev_queue *queue, const struct region *to,
                           const struct region *from) {
  TRY(queue_finish(queue, KEEP_FAILURE));
  bool reads_host = region_is_host_accessible(from);
  anydev_device *device = region_owner(reads_host ? to : from);
  if (!reads_host && !region_is_host_accessible(to) && !device_reaches(device, region_owner(to))) {
    return relay_copy(to, from);
  }
  anydev_queue *helper;
  struct copy copy;
  TRY(staging_borrow_queue(device, &helper));
  anydev_status status = copy_resolve(helper, to->address, from->address, to->size, &copy);
  // Exit may have put the other device out of reach meanwhile.
  if (status == ANYDEV_OK) {
    status = copy_is_direct(&copy) ? copy_the_quickest_way(&copy) : relay_copy(to, from);
  }
  return staging_return_queue(helper, status);
}

anydev_status anydev_copy(anydev_queue *queue, void *to, const void *from, size_t size) {
  REQUIRE_HANDLE(queue);
  TRY(device_require(queue->device));
  if (size == 0) return ANYDEV_OK;
  struct copy copy;
  TRY(copy_resolve(queue, to, from, size, &copy));
  if (copy_is_direct(&copy)) return copy_the_quickest_way(&copy);
  return stage(queue, &copy.ends[TO].region, &copy.ends[FROM].region);
}
