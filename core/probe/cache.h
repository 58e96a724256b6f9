// Answers kept on disk. An entry is named by the request and the process that asks, and counts only
// while it is young and each of its dependencies is as it was. docs/discovery.md has the rules.
#pragma once

#include "base/hash.h"
#include "base/os/store.h"
#include "core/config/cache_settings.h"
#include "core/probe/answer.h"

struct probe_cache {
  const char *folder; // NULL if there is no cache
  struct digest process;
};

void probe_cache_init(struct probe_cache *cache, const struct cache_settings *settings);

struct digest probe_cache_key(const struct probe_cache *cache, struct slice request);

// One listing's look at the cache. Its entries depend on many of the same files, and it examines
// each only once. It starts zeroed.
struct probe_lookups {
  bool is_open;
  struct store store;
  struct buffer paths;
};

// On a hit, `answer` is a checked one inside `file`, which the caller frees.
bool probe_cache_read(const struct probe_cache *cache, struct probe_lookups *lookups,
                      struct digest key, char **file, struct slice *answer,
                      struct outcome *outcome);
void probe_lookups_end(struct probe_lookups *lookups);

// These two are silent about failures, which only cost time.
void probe_cache_write(const struct probe_cache *cache, struct digest key, struct slice answer);
void probe_cache_forget(const struct probe_cache *cache, struct digest key);

// Opening a device puts its entry on trial. If the process dies before the end of that, the entry
// no longer counts, and the next process meets the driver in the helper.
struct probe_trial {
  bool is_marked;
  struct store store;
  int mark;
  char name[STORE_NAME_SIZE];
};

void probe_cache_begin_trial(const struct probe_cache *cache, struct digest key,
                             struct probe_trial *trial);
void probe_cache_end_trial(const struct probe_trial *trial);

// Returns 0, or an error for store_error_text.
int probe_cache_clear(const struct cache_settings *settings);
