// Getting an answer from each plugin, and from each driver that a plugin names: from the cache,
// from helper processes that run side by side, or in this process.
#pragma once

#include "base/os/child.h"
#include "core/plugin/plugin.h"
#include "core/probe/answer.h"
#include "core/probe/cache.h"

enum probe_route {
  ROUTE_NONE,
  ROUTE_CACHE,
  ROUTE_HELPER,
  ROUTE_INLINE,
  ROUTE_GATHERING // until the rest of its cohort is known
};

struct probe {
  struct probe *next; // a plugin's drivers follow it, in its order
  struct plugin *plugin;
  const char *driver; // NULL for the plugin itself
  enum probe_route route;
  int helper_error; // why the helper did not start: an errno value, -1 for another cause, or 0

  char *storage; // holds the answer
  struct slice answer;
  struct outcome outcome;

  const struct probe_cache *cache;
  struct digest key;
  struct child helper;

  char *libraries;      // the large ones that its driver needs, or NULL
  struct probe *leader; // of its cohort, which has the helper; NULL outside one
  bool is_alone;        // it may join no cohort
};

struct probes {
  struct probe *first;
  struct probe_cache cache;
  char *helper_path;
};

// Appends a probe of the plugin to a list that starts zeroed.
anydev_status probes_add(struct probes *probes, struct plugin *plugin);

// Answers them all, with `is_fresh` never from the cache. It fails only for want of memory.
anydev_status probes_run(struct probes *probes, const struct section *general,
                         const struct cache_settings *settings, bool is_fresh);

void probes_free(struct probes *probes);

static inline const char *probe_name(const struct probe *probe) {
  return probe->driver ? probe->driver : probe->plugin->host.name;
}

// Whether it might have listed devices that it did not.
static inline bool probe_has_failed(const struct probe *probe) {
  return probe->outcome.status != ANYDEV_OK && probe->outcome.status != ANYDEV_ERROR_NO_DEVICE;
}

// Why the helper did not start. Valid for the life of the process.
const char *probe_helper_problem(const struct probe *probe);
