// Showing and clearing the kernel cache, which needs the settings and no device.
#include <errno.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/os/store.h"
#include "core/cache/entry.h"
#include "core/cache/settings.h"
#include "core/common/error.h"
#include "core/common/sized.h"
#include "core/discovery/registry.h"
#include "core/probe/cache.h"

static int count_entries(const struct store *store, anydev_cache_info *info) {
  struct store_file *entries;
  size_t count;
  int error = entries_list(store, &entries, &count);
  info->entry_count = count;
  for (size_t i = 0; i < count; i++) {
    info->bytes += entries[i].size;
  }
  free(entries);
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
  if (!info) return fail_null("info");
  if (info->struct_size < sizeof info->struct_size) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: info->struct_size is not set", __func__);
  }
  struct cache_settings settings;
  TRY(registry_get_cache_settings(&settings));
  anydev_cache_info known = {.struct_size = sizeof known,
                             .is_enabled = settings.is_enabled,
                             .max_bytes = settings.max_bytes};
  stpcpy(known.folder, settings.folder);
  known.problem = examine(&settings, &known);
  sized_write(info, &known);
  return ANYDEV_OK;
}

static int remove_entries(const struct store *store) {
  store_sweep(store);
  struct store_file *entries;
  size_t count;
  int error = entries_list(store, &entries, &count);
  for (size_t i = 0; i < count && !error; i++) {
    error = store_remove(store, entries[i].name);
  }
  free(entries);
  return error;
}

anydev_status anydev_cache_clear(void) {
  struct cache_settings settings;
  TRY(registry_get_cache_settings(&settings));
  if (settings.problem) return ANYDEV_OK;
  struct store store;
  int error = entries_open(&settings, false, &store);
  if (!error) {
    error = remove_entries(&store);
    store_close(&store);
  }
  if (!error || error == ENOENT) error = probe_cache_clear(&settings);
  if (!error || error == ENOENT) return ANYDEV_OK;
  if (error == ENOMEM) return fail_no_memory();
  return fail(ANYDEV_ERROR_CONFIG, "cannot clear the cache in %s: %s", settings.folder,
              store_error_text(error));
}
