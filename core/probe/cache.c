#include "core/probe/cache.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/os/clock.h"
#include "base/os/store.h"
#include "base/os/surroundings.h"
#include "base/text.h"
#include "base/wire.h"
#include "core/cache/settings.h"
#include "core/probe/answer.h"

#define SUBFOLDER "probes"
#define ENTRY ".probe"
#define MARK ".opening"

enum { KEY_DIGITS = 32, LONGEST_LIFE_SECONDS = 3600 };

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

static const char *name_of(struct digest key, const char *suffix, char name[STORE_NAME_SIZE]) {
  snprintf(name, STORE_NAME_SIZE, "%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low, suffix);
  return name;
}

static bool is_ours(const char *name) {
  return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
         (strcmp(name + KEY_DIGITS, ENTRY) == 0 || strcmp(name + KEY_DIGITS, MARK) == 0);
}

static bool open_store(const struct probe_cache *cache, bool create, struct store *store) {
  return cache->folder && store_open(cache->folder, SUBFOLDER, create, store) == 0;
}

// ---- Reading

// No list of dependencies explains every failure, so failures are soon tried again. A time-out is
// kept a little longer, since trying again costs the whole deadline.
static uint64_t life_in_seconds(const struct outcome *outcome) {
  if (outcome->status == ANYDEV_OK) return LONGEST_LIFE_SECONDS;
  return outcome->status == ANYDEV_ERROR_NO_DEVICE || outcome->fate == FATE_TIMED_OUT ? 60 : 10;
}

static bool are_unchanged(struct slice answer, enum record_kind kind,
                          uint64_t (*state_of)(const char *pattern)) {
  for (struct record record; answer_next(&answer, kind, &record);) {
    if (state_of(record.dependency.pattern) != record.dependency.state) return false;
  }
  return true;
}

// An entry is its checksum, its key, the time of writing and the answer.
static bool unwrap(struct slice file, struct digest key, struct slice *answer) {
  struct wire_reader reader = {file, false};
  uint64_t checksum = wire_get_number(&reader);
  if (checksum != hash_bytes(reader.rest.start, reader.rest.length)) return false;
  if (wire_get_number(&reader) != key.high || wire_get_number(&reader) != key.low) return false;
  uint64_t age_ns = os_uptime_ns() - wire_get_number(&reader);
  *answer = reader.rest;
  struct outcome outcome;
  return !reader.failed && answer_check(*answer, &outcome) &&
         age_ns / OS_NS_PER_SECOND < life_in_seconds(&outcome) &&
         are_unchanged(*answer, RECORD_VARIABLE, state_of_variables) &&
         are_unchanged(*answer, RECORD_PATH, state_of_paths);
}

bool probe_cache_read(const struct probe_cache *cache, struct digest key, char **file,
                      struct slice *answer) {
  struct store store;
  if (!open_store(cache, false, &store)) return false;
  char name[STORE_NAME_SIZE];
  struct buffer contents = {0};
  int error = store_has_abandoned_mark(&store, name_of(key, MARK, name))
                  ? ESTALE
                  : store_read(&store, name_of(key, ENTRY, name), ANSWER_MAX_BYTES, &contents);
  *file = contents.data;
  store_close(&store);
  if (!error && unwrap(buffer_slice(&contents), key, answer)) return true;
  if (!error) free(*file);
  *file = NULL;
  return false;
}

// ---- Writing

static int remove_unused_since(const struct store *store, uint64_t date_ns) {
  store_sweep(store);
  struct buffer list = {0};
  int error = store_list(store, is_ours, &list);
  struct store_file *entries = BUFFER_ITEMS(&list, struct store_file);
  size_t count = BUFFER_COUNT(&list, struct store_file);
  for (size_t i = 0; i < count && !error; i++) {
    if (entries[i].used_ns < date_ns) error = store_remove(store, entries[i].name);
  }
  free(entries);
  return error;
}

void probe_cache_write(const struct probe_cache *cache, struct digest key, struct slice answer) {
  struct buffer body = {0};
  wire_put_number(&body, key.high);
  wire_put_number(&body, key.low);
  wire_put_number(&body, os_uptime_ns());
  buffer_append(&body, answer.start, answer.length);
  struct buffer file = {.failed = body.failed};
  wire_put_number(&file, hash_bytes(body.data, body.size));
  buffer_append(&file, body.data, body.size);
  struct store store;
  if (open_store(cache, true, &store)) {
    remove_unused_since(&store, os_date_ns() - (uint64_t)LONGEST_LIFE_SECONDS * OS_NS_PER_SECOND);
    char name[STORE_NAME_SIZE];
    name_of(key, ENTRY, name);
    // The entry that this was to replace must not outlive the better knowledge.
    if (file.failed || store_write(&store, name, file.data, file.size)) store_remove(&store, name);
    store_remove(&store, name_of(key, MARK, name));
    store_close(&store);
  }
  free(body.data);
  free(file.data);
}

void probe_cache_forget(const struct probe_cache *cache, struct digest key) {
  struct store store;
  if (!open_store(cache, false, &store)) return;
  char name[STORE_NAME_SIZE];
  store_remove(&store, name_of(key, ENTRY, name));
  store_close(&store);
}

void probe_cache_begin_trial(const struct probe_cache *cache, struct digest key,
                             struct probe_trial *trial) {
  trial->is_marked = open_store(cache, false, &trial->store);
  if (!trial->is_marked) return;
  trial->mark = store_mark(&trial->store, name_of(key, MARK, trial->name));
}

void probe_cache_end_trial(const struct probe_trial *trial) {
  if (!trial->is_marked) return;
  store_unmark(&trial->store, trial->name, trial->mark);
  store_close(&trial->store);
}

int probe_cache_clear(const struct cache_settings *settings) {
  struct store store;
  int error = store_open(settings->folder, SUBFOLDER, false, &store);
  if (error) return error;
  error = remove_unused_since(&store, UINT64_MAX);
  store_close(&store);
  return error;
}
