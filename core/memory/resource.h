// An object that commands name, such as a program. The application holds one reference and each
// graph that names it another. After the last, it lasts until the work submitted so far has ended.
#pragma once

#include "core/memory/timeline.h"

struct resource {
  atomic_uint references; // subtracting acquires and releases, so the last sees what the others did
  anydev_device *device;
  void (*destroy)(struct deferred *deferred); // is given the next field
  struct deferred deferred;
};

static inline void resource_init(struct resource *resource, anydev_device *device,
                                 void (*destroy)(struct deferred *deferred)) {
  *resource = (struct resource){.references = 1, .device = device, .destroy = destroy};
}

static inline void resource_retain(struct resource *resource) {
  atomic_fetch_add_explicit(&resource->references, 1, memory_order_relaxed);
}

// Only for a caller that keeps others from retaining it meanwhile.
static inline bool resource_is_shared(const struct resource *resource) {
  return atomic_load_explicit(&resource->references, memory_order_acquire) > 1;
}

// Returns whether that was the last reference, and leaves the destroying to the caller.
static inline bool resource_drop(struct resource *resource) {
  return atomic_fetch_sub_explicit(&resource->references, 1, memory_order_acq_rel) == 1;
}

static inline void resource_release(struct resource *resource) {
  if (!resource_drop(resource)) return;
  timeline_defer(resource->device, &resource->deferred, resource->destroy);
}
