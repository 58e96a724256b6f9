// What stands in for an isolated device's plugin. It outlasts its workers, and each object that it
// makes keeps the link to the one that has the real thing.
#pragma once

#include "base/list.h"
#include "core/isolation/request.h"
#include "core/probe/listing.h"

struct anydev_plugin_device {
  struct plugin plugin; // as the core sees it; first, so that freeing it frees the rest
  const struct listed_device *listed;
  struct link_settings settings;
  void (*on_loss)(void *device);
  void *device;

  // What the first worker said of the plugin. The lists point into it.
  struct buffer portrait;
  struct buffer targets, variables;

  // Held for the whole of a restart, so that the new worker misses no change. Guards the next five.
  os_mutex memory_lock;
  struct list lasting;  // the memory that each worker is given
  struct list segments; // in their order in the file
  struct buffer spare_ids;
  uintptr_t id_count;
  struct {
    int file, error;
  } snapshot; // of the segments, for the child of a fork

  os_mutex lock; // guards the rest
  struct link *link;
  struct list queues;
  char last_loss[MAX_REASON];
};

// The latest worker's, for the caller to release.
static inline struct link *proxy_link(anydev_plugin_device *proxy) {
  os_lock(&proxy->lock);
  struct link *link = link_retain(proxy->link);
  os_unlock(&proxy->lock);
  return link;
}

static inline anydev_status proxy_ask(anydev_plugin_device *proxy, enum operation operation,
                                      struct slice operand, reply_reader read, void *context) {
  struct link *link = proxy_link(proxy);
  anydev_status status = question_ask(link, operation, operand, read, context);
  link_release(link);
  return status;
}
