// The kernel cache's files: their names, their form, and which go when there are too many.
// docs/cache.md has the layout.
#ifndef ANYDEV_CORE_CACHE_ENTRY_H
#define ANYDEV_CORE_CACHE_ENTRY_H

#include "base/hash.h"
#include "base/os/store.h"
#include "base/text.h"
#include "core/cache/settings.h"

// Like store_open.
int entries_open(const struct cache_settings *settings, bool create, struct store *store);

// Like store_list.
int entries_list(const struct store *store, struct store_file **entries, size_t *count);

// `saved` is a saved program inside `file`, which the caller frees whatever the result. `file`
// stays NULL, and the result is OK, if there is no entry.
anydev_status entry_read(const struct store *store, struct digest key, uint64_t max_bytes,
                         char **file, struct slice *saved);

// Also evicts the least recently used entries, until all fit in `max_bytes`.
anydev_status entry_write(const struct store *store, struct digest key, uint64_t max_bytes,
                          struct slice saved);

#endif
