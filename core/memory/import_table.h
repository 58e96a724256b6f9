// Finding imports by address. They can be tiny and can overlap, so they are kept in a sorted table
// and not in the address map.
#pragma once

#include "core/memory/slab.h"

struct import {
  struct slab *slab; // of one block
  void (*release)(void *user_data);
  void *user_data;
  struct import *next; // at the same address

  // Imports that end together are a list, whose first counts the devices' unfinished waits. Each
  // wait subtracts with acquire and release, so the last sees what the others did.
  struct import *first;
  atomic_size_t waits;
  struct deferred deferred;
  uint64_t queues_seen; // see timeline_ops
};

// False if memory runs out. Once it is in, another thread's free at the same address may take it.
bool import_table_insert(struct import *import);

// Counts one free, and lists the imports that it ends, which may be none. False if no import of the
// device starts there. A NULL device stands for any.
bool import_table_free(const anydev_device *device, const void *pointer, struct import **ended);

// Of the device's imports that hold all `size` bytes, the one that reaches furthest. Failing that,
// or for a NULL device, the furthest of any that hold the first byte. NULL if there is none.
struct block *import_find(const anydev_device *device, const void *pointer, size_t size);

void import_table_at_fork(anydev_plugin_fork_stage stage);
