// The process's device list, and how it came to be. Constant once the library has started.
#pragma once

#include "core/config/compiler_settings.h"
#include "core/config/selector.h"
#include "core/device/device.h"

// A selector from the settings.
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
  struct buffer skipped; // of anydev_skipped

  struct choice choices[CHOICE_COUNT]; // the user's ways to narrow the list
  struct choice isolation;
  struct config config;
  struct cache_settings cache;
  struct compiler_settings compiler;
  struct plugin plugins[CONFIG_MAX_PLUGINS]; // in order of priority
  struct probes probes;
  struct listed_device *listed; // in order, the hidden ones too
};

extern struct registry registry;

// Fills in the registry. Only a shortage of memory leaves it empty, to be tried again.
// After any other failure it holds what was seen, for anydev_diagnose.
anydev_status registry_build(const anydev_init_options *options);

// Fails if a driver's failure may have changed what a number in the selector means.
anydev_status registry_check_numbers(const struct selector *selector, const char *text);

static inline bool device_matches(const struct selector *selector, const anydev_device *device) {
  return selector_matches(selector, &device->info, device->listed->number);
}

// The most preferred listed device that matches, or NULL.
anydev_device *registry_best_match(const struct selector *selector);
