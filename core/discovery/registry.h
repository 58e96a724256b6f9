// The process's device list, and how it came to be. Constant once the library has started.
#ifndef ANYDEV_CORE_DISCOVERY_REGISTRY_H
#define ANYDEV_CORE_DISCOVERY_REGISTRY_H

#include <stdatomic.h>

#include "base/macros.h"
#include "core/cache/settings.h"
#include "core/discovery/config.h"
#include "core/discovery/listing.h"
#include "core/discovery/selector.h"

// One of the user's two ways to narrow the list.
struct choice {
  const struct setting *setting; // NULL if it is not used
  struct selector selector;
};

enum { CHOICE_BACKEND, CHOICE_SELECTOR, CHOICE_COUNT };

struct registry {
  atomic_bool is_ready; // released by start-up; acquiring it makes the other fields visible
  atomic_bool wants_fresh_probes; // a wish for a start that is yet to come; it publishes nothing
  int device_count;
  anydev_device *default_device; // NULL if the list is empty
  anydev_device *devices[MAX_DEVICES];
  int skipped_count;
  anydev_skipped *skipped;
  struct choice choices[CHOICE_COUNT];
  struct config config;
  struct cache_settings cache;
  struct plugin plugins[CONFIG_MAX_PLUGINS]; // in order of priority
  struct probes probes;
  struct listed_device *listed; // in order, the hidden ones too
};

extern struct registry registry;

// Fills in the registry (registry.c). Only a shortage of memory leaves it empty, to be tried again.
// After any other failure it holds what was seen, for anydev_diagnose.
anydev_status registry_build(const anydev_init_options *options);

// Starts the library, or repeats why it could not start (startup.c).
anydev_status registry_start(void);

// Those in force, or those that starting now would give. It loads no plugin (startup.c).
anydev_status registry_get_cache_settings(struct cache_settings *settings);

static inline anydev_status registry_require(void) {
  if (LIKELY(atomic_load_explicit(&registry.is_ready, memory_order_acquire))) return ANYDEV_OK;
  return registry_start();
}

// Fails if a driver's failure may have changed what a number in the selector means (registry.c).
anydev_status registry_check_numbers(const struct selector *selector, const char *text);

// The most preferred listed device that matches, or NULL (select.c).
anydev_device *registry_best_match(const struct selector *selector);

// Drops all but the first route to each piece of hardware, and returns the new count (select.c).
int registry_keep_distinct(anydev_device **devices, int count);

// Sets duplicate_of in every listed device (duplicates.c).
void mark_duplicates(anydev_device *const *devices, int count);

#endif
