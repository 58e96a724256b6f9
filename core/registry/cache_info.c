// Showing and clearing the caches, which needs the settings and no device.
#include <errno.h>
#include <string.h>

#include "core/common/sized.h"
#include "core/program/cache/entry.h"
#include "core/registry/startup.h"

static int count_entries(const struct store *store, anydev_cache_info *info) {
  struct buffer list = {0};
  int error = entries_list(store, &list);
  info->entry_count = BUFFER_COUNT(&list, struct store_file);
  for (size_t i = 0; i < info->entry_count; i++) {
    info->bytes += BUFFER_ITEMS(&list, struct store_file)[i].size;
  }
  buffer_free(&list);
  return error;
}

// Returns why the folder cannot be used, or NULL. One that is absent is made by the first build.
static const char *examine(const struct cache_settings *settings, anydev_cache_info *info) {
  if (settings->problem) return settings->problem;
  struct store store;
  int error = entries_open(settings, false, &store);
  if (!error) {
    error = count_entries(&store, info);
    if (!error) error = store_check_writable(&store);
    store_close(&store);
  } else if (error == ENOENT) {
    error = store_check_creatable(settings->folder);
  }
  return error ? store_error_text(error) : NULL;
}

anydev_status anydev_cache_get_info(anydev_cache_info *info) {
  REQUIRE_SIZED(info);
  struct cache_settings settings;
  TRY(startup_get_settings(&settings, NULL));
  anydev_cache_info known = {.struct_size = sizeof known,
                             .is_enabled = settings.is_enabled,
                             .max_bytes = settings.max_bytes};
  stpcpy(known.folder, settings.folder);
  known.problem = examine(&settings, &known);
  sized_write(info, &known);
  return ANYDEV_OK;
}

anydev_status anydev_cache_clear(void) {
  struct cache_settings settings;
  TRY(startup_get_settings(&settings, NULL));
  if (settings.problem) return ANYDEV_OK;
  struct store store;
  int error = entries_open(&settings, false, &store);
  if (!error) {
    error = entries_remove(&store);
    store_close(&store);
  }
  if (!error || error == ENOENT) error = probe_cache_clear(&settings);
  if (!error || error == ENOENT) return ANYDEV_OK;
  if (error == ENOMEM) return fail_no_memory();
  return fail(ANYDEV_ERROR_CONFIG, "cannot clear the cache in %s: %s", settings.folder,
              store_error_text(error));
}
