#include "core/cache/entry.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/os/store.h"
#include "base/text.h"
#include "base/wire.h"
#include "core/cache/settings.h"
#include "core/common/error.h"

#define SUFFIX ".kernel"

static const char magic[8] = {'\x89', 'a', 'n', 'y', 'd', 'e', 'v', 'K'};
enum { FORMAT_VERSION = 1, CHECKSUM_SIZE = 8, KEY_DIGITS = 32 };

static const char *name_of(struct digest key, char name[STORE_NAME_SIZE]) {
  snprintf(name, STORE_NAME_SIZE, "%016" PRIx64 "%016" PRIx64 SUFFIX, key.high, key.low);
  return name;
}

static bool is_entry(const char *name) {
  return strspn(name, "0123456789abcdef") == KEY_DIGITS && strcmp(name + KEY_DIGITS, SUFFIX) == 0;
}

int entries_open(const struct cache_settings *settings, bool create, struct store *store) {
  return store_open(settings->folder, "kernels", create, store);
}

int entries_list(const struct store *store, struct store_file **entries, size_t *count) {
  struct buffer list = {0};
  int error = store_list(store, is_entry, &list);
  *entries = BUFFER_ITEMS(&list, struct store_file);
  *count = BUFFER_COUNT(&list, struct store_file);
  return error;
}

// ---- Reading

// Returns what is wrong with the file, or NULL.
static const char *unwrap(struct slice file, struct digest key, struct slice *saved) {
  if (file.length < sizeof magic + CHECKSUM_SIZE) return "it is truncated";
  if (memcmp(file.start, magic, sizeof magic) != 0) return "it is damaged";
  const char *end = slice_end(file) - CHECKSUM_SIZE;
  struct wire_reader reader = {slice_between(file.start + sizeof magic, end), false};
  if (wire_get_number(&reader) != FORMAT_VERSION) return "it has another format version";
  struct wire_reader checksum = {{end, CHECKSUM_SIZE}, false};
  if (wire_get_number(&checksum) != hash_bytes(file.start, file.length - CHECKSUM_SIZE)) {
    return "it is damaged";
  }
  struct digest stated;
  stated.high = wire_get_number(&reader);
  stated.low = wire_get_number(&reader);
  *saved = reader.rest;
  return !reader.failed && digest_equal(stated, key) ? NULL : "it is for another build";
}

anydev_status entry_read(const struct store *store, struct digest key, uint64_t max_bytes,
                         char **file, struct slice *saved) {
  char name[STORE_NAME_SIZE];
  struct buffer contents = {0};
  int error = store_read(store, name_of(key, name), max_bytes, &contents);
  *file = contents.data;
  if (error == ENOENT) return ANYDEV_OK;
  const char *defect =
      error ? store_error_text(error) : unwrap(buffer_slice(&contents), key, saved);
  return defect ? fail(ANYDEV_ERROR_BUILD, "%s: %s", name, defect) : ANYDEV_OK;
}

// ---- Writing

static int compare_newest_first(const void *left_entry, const void *right_entry) {
  const struct store_file *left = left_entry;
  const struct store_file *right = right_entry;
  if (left->used_ns == right->used_ns) return strcmp(left->name, right->name);
  return left->used_ns > right->used_ns ? -1 : 1;
}

// It follows the write, so the last of several racing writers sees what all of them added.
static void evict(const struct store *store, uint64_t max_bytes) {
  struct store_file *entries;
  size_t count;
  entries_list(store, &entries, &count);
  if (count) qsort(entries, count, sizeof *entries, compare_newest_first);
  uint64_t total = 0;
  for (size_t i = 0; i < count; i++) {
    total += entries[i].size;
    if (total > max_bytes) store_remove(store, entries[i].name);
  }
  free(entries);
}

static anydev_status write_file(const struct store *store, const char *name, uint64_t max_bytes,
                                const struct buffer *file) {
  if (file->failed) return fail_no_memory();
  if (file->size > max_bytes) {
    return fail(ANYDEV_ERROR_TOO_LARGE, "its %zu bytes are more than cache_size_mib", file->size);
  }
  store_sweep(store);
  int error = store_write(store, name, file->data, file->size);
  evict(store, max_bytes);
  return error ? fail(ANYDEV_ERROR_BACKEND, "%s: %s", name, store_error_text(error)) : ANYDEV_OK;
}

anydev_status entry_write(const struct store *store, struct digest key, uint64_t max_bytes,
                          struct slice saved) {
  struct buffer file = {NULL, 0, 0, false};
  buffer_append(&file, magic, sizeof magic);
  wire_put_number(&file, FORMAT_VERSION);
  wire_put_number(&file, key.high);
  wire_put_number(&file, key.low);
  buffer_append(&file, saved.start, saved.length);
  wire_put_number(&file, hash_bytes(file.data, file.size));
  char name[STORE_NAME_SIZE];
  anydev_status status = write_file(store, name_of(key, name), max_bytes, &file);
  free(file.data);
  return status;
}
