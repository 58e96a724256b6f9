// What one plugin reports about its devices, as plain data that the core owns.
#ifndef ANYDEV_DISCOVERY_LISTING_H
#define ANYDEV_DISCOVERY_LISTING_H

#include "discovery/plugin.h"

enum { MAX_DEVICES = 256 };

struct listed_device {
  struct listed_device *next;
  const struct listing *listing; // shared by the devices of one driver
  anydev_device_info info;       // with every default filled in
  const char *key;
  int number;     // the one in its id
  char strings[]; // all that `info` and `key` point to
};

struct listing {
  const struct plugin *plugin;
  struct listed_device *first, *last;
  int count;
  bool was_inline; // its driver was loaded into this process to list them
};

// Loads the plugin and lists its devices. On failure the listing is empty.
anydev_status listing_probe(struct listing *listing, struct plugin *plugin);
void listing_free(struct listing *listing);

#endif
