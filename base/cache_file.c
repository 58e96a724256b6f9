#include "base/cache_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { KEY_DIGITS = 32 };

const char *cache_file_name(struct digest key, const char *suffix, char name[STORE_NAME_SIZE]) {
  snprintf(name, STORE_NAME_SIZE, "%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low, suffix);
  return name;
}

bool cache_file_is_named(const char *name, const char *suffix) {
  return strspn(name, "0123456789abcdef") == KEY_DIGITS && strcmp(name + KEY_DIGITS, suffix) == 0;
}

void cache_file_begin(const struct cache_kind *kind, struct digest key, struct buffer *file) {
  container_begin(file, kind->magic, kind->version);
  wire_put_number(file, key.high);
  wire_put_number(file, key.low);
}

const char *cache_file_open(const struct cache_kind *kind, struct digest key, struct slice file,
                            struct wire_reader *contents) {
  uint64_t version;
  if (!container_open(file, kind->magic, &version, contents)) return "it is truncated or damaged";
  if (version != kind->version) return "it has another format version";
  bool has_key = wire_get_number(contents) == key.high && wire_get_number(contents) == key.low;
  return has_key && !contents->failed ? NULL : "it is for another build";
}

int cache_files_remove(const struct store *store, bool (*is_wanted)(const char *name),
                       uint64_t date_ns) {
  store_sweep(store);
  struct buffer list = {0};
  int error = store_list(store, is_wanted, &list);
  BUFFER_FOR_EACH (struct store_file, file, &list) {
    if (!error && file->used_ns < date_ns) error = store_remove(store, file->name);
  }
  buffer_free(&list);
  return error;
}
