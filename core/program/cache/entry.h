// The kernel cache's files: their names, their form, and which go when there are too many.
#pragma once

#include "base/hash.h"
#include "base/os/store.h"
#include "core/config/cache_settings.h"

// Like store_open, store_list and store_remove.
int entries_open(const struct cache_settings *settings, bool create, struct store *store);
int entries_list(const struct store *store, struct buffer *entries);
int entries_remove(const struct store *store);

// `saved` is a saved program inside `file`, which the caller frees whatever the result. `file`
// stays empty, and the result is OK, if there is no entry.
anydev_status entry_read(const struct store *store, struct digest key, uint64_t max_bytes,
                         struct buffer *file, struct slice *saved);

// Also evicts the least recently used entries, until all fit in `max_bytes`.
anydev_status entry_write(const struct store *store, struct digest key, uint64_t max_bytes,
                          struct slice saved);
