#include "core/probe/cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/cache_file.h"
#include "base/os/clock.h"
#include "base/os/surroundings.h"
#include "core/probe/answer.h"

#define MARK ".opening"

// An entry holds the time of writing and the answer.
static const struct cache_kind entries = {
    "probes", ".probe", {'\x89', 'a', 'n', 'y', 'd', 'e', 'v', 'D'}, PROBE_FORMAT_VERSION};
enum { LONGEST_LIFE_SECONDS = 3600 };

void probe_cache_init(struct probe_cache *cache, const struct cache_settings *settings) {
  struct buffer process = {0};
  bool is_usable = settings->is_enabled && !settings->problem && os_describe_process(&process);
  *cache = (struct probe_cache){is_usable ? settings->folder : NULL,
                                digest_of(process.data, process.size)};
  free(process.data);
}

struct digest probe_cache_key(const struct probe_cache *cache, struct slice request) {
  struct digest parts[] = {cache->process, digest_of(request.start, request.length)};
  return digest_of(parts, sizeof parts);
}

static bool is_ours(const char *name) {
  return cache_file_is_named(name, entries.suffix) || cache_file_is_named(name, MARK);
}

static bool open_store(const struct probe_cache *cache, bool create, struct store *store) {
  return cache->folder && store_open(cache->folder, entries.folder, create, store) == 0;
}

// ---- Reading

// No list of dependencies explains every failure, so failures are soon tried again. A time-out is
// kept a little longer, since trying again costs the whole deadline.
static uint64_t life_in_seconds(const struct outcome *outcome) {
  if (outcome->status == ANYDEV_OK) return LONGEST_LIFE_SECONDS;
  return outcome->status == ANYDEV_ERROR_NO_DEVICE || outcome->fate == FATE_TIMED_OUT ? 60 : 10;
}

struct examined_path {
  struct digest pattern;
  uint64_t state;
};

static uint64_t recall_paths(struct buffer *examined, const char *pattern) {
  struct examined_path path = {.pattern = digest_of(pattern, strlen(pattern))};
  BUFFER_FOR_EACH (struct examined_path, known, examined) {
    if (digest_equal(known->pattern, path.pattern)) return known->state;
  }
  path.state = state_of_paths(pattern);
  buffer_try_append(examined, &path, sizeof path);
  return path.state;
}

static bool are_unchanged(struct slice answer, enum record_kind kind, struct buffer *examined) {
  for (struct record record; answer_next(&answer, kind, &record);) {
    const char *pattern = record.dependency.pattern;
    uint64_t state =
        kind == RECORD_PATH ? recall_paths(examined, pattern) : state_of_variables(pattern);
    if (state != record.dependency.state) return false;
  }
  return true;
}

static bool unwrap(struct slice file, struct digest key, struct buffer *examined,
                   struct slice *answer, struct outcome *outcome) {
  struct wire_reader reader;
  if (cache_file_open(&entries, key, file, &reader)) return false;
  uint64_t age_ns = os_uptime_ns() - wire_get_number(&reader);
  *answer = reader.rest;
  return !reader.failed && answer_check(*answer, outcome) &&
         age_ns / OS_NS_PER_SECOND < life_in_seconds(outcome) &&
         are_unchanged(*answer, RECORD_VARIABLE, examined) &&
         are_unchanged(*answer, RECORD_PATH, examined);
}

bool probe_cache_read(const struct probe_cache *cache, struct probe_lookups *lookups,
                      struct digest key, char **file, struct slice *answer,
                      struct outcome *outcome) {
  struct store *store = &lookups->store;
  if (!lookups->is_open) lookups->is_open = open_store(cache, false, store);
  if (!lookups->is_open) return false;
  char name[STORE_NAME_SIZE];
  struct buffer contents = {0};
  int error = store_has_abandoned_mark(store, cache_file_name(key, MARK, name))
                  ? ESTALE
                  : store_read(store, cache_file_name(key, entries.suffix, name), ANSWER_MAX_BYTES,
                               &contents);
  if (!error && !unwrap(buffer_slice(&contents), key, &lookups->paths, answer, outcome))
    buffer_free(&contents);
  *file = contents.data;
  return *file != NULL;
}

void probe_lookups_end(struct probe_lookups *lookups) {
  if (lookups->is_open) store_close(&lookups->store);
  buffer_free(&lookups->paths);
}

// ---- Writing

void probe_cache_write(const struct probe_cache *cache, struct digest key, struct slice answer) {
  struct buffer file = {0};
  cache_file_begin(&entries, key, &file);
  wire_put_number(&file, os_uptime_ns());
  buffer_append(&file, answer.start, answer.length);
  container_end(&file);
  struct store store;
  if (open_store(cache, true, &store)) {
    cache_files_remove(&store, is_ours,
                       os_date_ns() - (uint64_t)LONGEST_LIFE_SECONDS * OS_NS_PER_SECOND);
    char name[STORE_NAME_SIZE];
    cache_file_name(key, entries.suffix, name);
    // The entry that this was to replace must not outlive the better knowledge.
    if (file.failed || store_write(&store, name, file.data, file.size)) store_remove(&store, name);
    store_remove(&store, cache_file_name(key, MARK, name));
    store_close(&store);
  }
  buffer_free(&file);
}

void probe_cache_forget(const struct probe_cache *cache, struct digest key) {
  struct store store;
  if (!open_store(cache, false, &store)) return;
  char name[STORE_NAME_SIZE];
  store_remove(&store, cache_file_name(key, entries.suffix, name));
  store_close(&store);
}

void probe_cache_begin_trial(const struct probe_cache *cache, struct digest key,
                             struct probe_trial *trial) {
  trial->is_marked = open_store(cache, false, &trial->store);
  if (!trial->is_marked) return;
  trial->mark = store_mark(&trial->store, cache_file_name(key, MARK, trial->name));
}

void probe_cache_end_trial(const struct probe_trial *trial) {
  if (!trial->is_marked) return;
  store_unmark(&trial->store, trial->name, trial->mark);
  store_close(&trial->store);
}

int probe_cache_clear(const struct cache_settings *settings) {
  struct store store;
  int error = store_open(settings->folder, entries.folder, false, &store);
  if (error) return error;
  error = cache_files_remove(&store, is_ours, UINT64_MAX);
  store_close(&store);
  return error;
}
