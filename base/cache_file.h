// The files of a cache. Each is named by a key, and is a container that holds the key and then its
// contents, so that a damaged or misplaced file is never taken for a good one.
#pragma once

#include "base/container.h"
#include "base/hash.h"
#include "base/os/store.h"

struct cache_kind {
  const char *folder, *suffix;
  char magic[CONTAINER_MAGIC_SIZE];
  uint64_t version;
};

const char *cache_file_name(struct digest key, const char *suffix, char name[STORE_NAME_SIZE]);
bool cache_file_is_named(const char *name, const char *suffix);

// Starts an empty `file`. Add the contents, and call container_end.
void cache_file_begin(const struct cache_kind *kind, struct digest key, struct buffer *file);

// Returns what is wrong with the file, or NULL. `contents` points into it.
const char *cache_file_open(const struct cache_kind *kind, struct digest key, struct slice file,
                            struct wire_reader *contents);

// Removes the wanted files that were last used before a date. Returns as a store's functions do.
int cache_files_remove(const struct store *store, bool (*is_wanted)(const char *name),
                       uint64_t date_ns);
