#include "core/program/cache/entry.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/cache_file.h"
#include "core/common/error.h"

// An entry holds a saved program.
static const struct cache_kind kind = {
    "kernels", ".kernel", {'\x89', 'a', 'n', 'y', 'd', 'e', 'v', 'K'}, 1};

static bool is_entry(const char *name) {
  return cache_file_is_named(name, kind.suffix);
}

int entries_open(const struct cache_settings *settings, bool create, struct store *store) {
  return store_open(settings->folder, kind.folder, create, store);
}

int entries_list(const struct store *store, struct buffer *entries) {
  return store_list(store, is_entry, entries);
}

int entries_remove(const struct store *store) {
  return cache_files_remove(store, is_entry, UINT64_MAX);
}

anydev_status entry_read(const struct store *store, struct digest key, uint64_t max_bytes,
                         struct buffer *file, struct slice *saved) {
  char name[STORE_NAME_SIZE];
  struct wire_reader contents = {0};
  int error = store_read(store, cache_file_name(key, kind.suffix, name), max_bytes, file);
  if (error == ENOENT) return ANYDEV_OK;
  const char *defect =
      error ? store_error_text(error) : cache_file_open(&kind, key, buffer_slice(file), &contents);
  *saved = contents.rest;
  return defect ? fail(ANYDEV_ERROR_BUILD, "%s: %s", name, defect) : ANYDEV_OK;
}

static int compare_newest_first(const void *left_entry, const void *right_entry) {
  const struct store_file *left = left_entry;
  const struct store_file *right = right_entry;
  if (left->used_ns == right->used_ns) return strcmp(left->name, right->name);
  return left->used_ns > right->used_ns ? -1 : 1;
}

// It follows the write, so the last of several racing writers sees what all of them added.
static void evict(const struct store *store, uint64_t max_bytes) {
  struct buffer list = {0};
  entries_list(store, &list);
  size_t count = BUFFER_COUNT(&list, struct store_file);
  if (count) qsort(list.data, count, sizeof(struct store_file), compare_newest_first);
  uint64_t total = 0;
  BUFFER_FOR_EACH (struct store_file, entry, &list) {
    total += entry->size;
    if (total > max_bytes) store_remove(store, entry->name);
  }
  buffer_free(&list);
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
  struct buffer file = {0};
  cache_file_begin(&kind, key, &file);
  buffer_append(&file, saved.start, saved.length);
  container_end(&file);
  char name[STORE_NAME_SIZE];
  anydev_status status =
      write_file(store, cache_file_name(key, kind.suffix, name), max_bytes, &file);
  buffer_free(&file);
  return status;
}
