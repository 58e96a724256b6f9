// Everything that decides what a build gives, as one hash.
#pragma once

#include "anydev/plugin.h"
#include "base/hash.h"

struct cache_key {
  struct digest inputs;      // names the entry
  struct digest file_states; // changes when an included file is touched, even if it is put back
};

// Fails, saying why, if the build depends on something that a key cannot cover.
anydev_status cache_key_compute(anydev_device *device, const anydev_plugin_source *source,
                                struct cache_key *key);
