// Starting the library exactly once.
#include "discovery/registry.h"
#include "support/error.h"
#include "support/sized.h"

static os_mutex lock = OS_MUTEX_INIT;
static struct failure startup_failure;
static const anydev_init_options no_options = {.struct_size = sizeof no_options};

const char *anydev_version(void) {
  return ANYDEV_VERSION_STRING;
}

static bool has_started(void) {
  return atomic_load_explicit(&registry.is_ready, memory_order_relaxed);
}

static anydev_status start_locked(const anydev_init_options *options) {
  TRY(failure_report(&startup_failure));
  char *saved = error_save();
  anydev_status status = error_restore(saved, registry_build(options));
  if (status == ANYDEV_OK) atomic_store_explicit(&registry.is_ready, true, memory_order_release);
  // A mistake in the settings is final, so that no later call runs with other ones. A shortage of
  // memory may pass.
  if (status != ANYDEV_ERROR_OUT_OF_MEMORY) failure_keep(&startup_failure, status);
  return status;
}

anydev_status registry_start(void) {
  os_lock(&lock);
  anydev_status status = has_started() ? ANYDEV_OK : start_locked(&no_options);
  os_unlock(&lock);
  return status;
}

static anydev_status preview_cache_settings(struct cache_settings *settings) {
  TRY(failure_report(&startup_failure));
  struct config config = {0};
  anydev_status status = config_load(&config, &no_options);
  if (status == ANYDEV_OK) cache_settings_read(&config, settings);
  config_free(&config);
  return status;
}

anydev_status registry_get_cache_settings(struct cache_settings *settings) {
  os_lock(&lock);
  *settings = registry.cache;
  anydev_status status = has_started() ? ANYDEV_OK : preview_cache_settings(settings);
  os_unlock(&lock);
  return status;
}

anydev_status anydev_init(const anydev_init_options *options) {
  anydev_init_options known = {.struct_size = sizeof known};
  if (options && options->struct_size < sizeof options->struct_size) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "anydev_init: options->struct_size is not set");
  }
  if (options) sized_read(&known, sizeof known, options);
  os_lock(&lock);
  anydev_status status = has_started() ? fail(ANYDEV_ERROR_ALREADY_INITIALIZED,
                                              "anydev_init changed nothing: the library has "
                                              "already started; call it before any other function")
                                       : start_locked(&known);
  os_unlock(&lock);
  return status;
}
