#include "core/registry/startup.h"

#include "core/common/locks.h"
#include "core/common/sized.h"
#include "core/config/layers.h"
#include "core/device/exit_watch.h"
#include "core/device/loading.h"

static os_mutex lock = OS_MUTEX_INIT(RANK_STARTUP);
static struct failure startup_failure;
static bool is_starting;   // under the lock
static bool was_cut_short; // by the fork that made this process
static const anydev_init_options no_options = {.struct_size = sizeof no_options};

const char *anydev_version(void) {
  return ANYDEV_VERSION_STRING;
}

static bool has_started(void) {
  return atomic_load_explicit(&registry.is_ready, memory_order_relaxed);
}

static anydev_status start_locked(const anydev_init_options *options) {
  assert(os_holds_lock(&lock) && loading_is_on_this_thread() && !has_started());
  TRY(failure_report(&startup_failure));
  if (exit_has_begun())
    return fail(ANYDEV_ERROR_SHUTDOWN, "anydev cannot start: the process is exiting");
  if (was_cut_short) {
    return fail(ANYDEV_ERROR_FORKED,
                "anydev cannot start: this process was forked while its parent was starting it");
  }
  char *saved = error_save();
  is_starting = true;
  struct app_state state;
  app_state_save(&state, 0);
  anydev_status status = error_restore(saved, registry_build(options));
  app_state_restore(&state);
  is_starting = false;
  exit_watch();
  if (status == ANYDEV_OK) atomic_store_explicit(&registry.is_ready, true, memory_order_release);
  // A mistake in the settings is final, so that no later call runs with other ones. A shortage of
  // memory may pass.
  if (status != ANYDEV_ERROR_OUT_OF_MEMORY) failure_keep(&startup_failure, status);
  return status;
}

anydev_status startup_run(void) {
  loading_begin();
  os_lock(&lock);
  anydev_status status = has_started() ? ANYDEV_OK : start_locked(&no_options);
  os_unlock(&lock);
  loading_end();
  return status;
}

static anydev_status preview_settings(struct cache_settings *cache,
                                      struct compiler_settings *compiler) {
  TRY(failure_report(&startup_failure));
  struct config config = {0};
  anydev_status status = config_load(&config, &no_options);
  if (status == ANYDEV_OK && cache) status = cache_settings_read(&config, cache);
  if (status == ANYDEV_OK && compiler) status = compiler_settings_read(&config, compiler);
  config_free(&config);
  return status;
}

anydev_status startup_get_settings(struct cache_settings *cache,
                                   struct compiler_settings *compiler) {
  os_lock(&lock);
  if (cache) *cache = registry.cache;
  if (compiler) *compiler = registry.compiler;
  anydev_status status = has_started() ? ANYDEV_OK : preview_settings(cache, compiler);
  os_unlock(&lock);
  return status;
}

anydev_status anydev_init(const anydev_init_options *options) {
  anydev_init_options known = {.struct_size = sizeof known};
  if (options && options->struct_size < sizeof options->struct_size) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "anydev_init: options->struct_size is not set");
  }
  if (options && sized_asks_for_more(sizeof known, options)) {
    return fail_newer_field(anydev_init_options);
  }
  if (options) sized_read(&known, sizeof known, options);
  loading_begin();
  os_lock(&lock);
  anydev_status status = has_started() ? fail(ANYDEV_ERROR_ALREADY_INITIALIZED,
                                              "anydev_init changed nothing: the library has "
                                              "already started; call it before any other function")
                                       : start_locked(&known);
  os_unlock(&lock);
  loading_end();
  return status;
}

int startup_device_count(void) {
  return atomic_load_explicit(&registry.is_ready, memory_order_acquire) ? registry.device_count : 0;
}

// A fork waits for loading, but not for ever.
void startup_at_fork(anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) was_cut_short = is_starting;
  fork_reset(&lock, stage);
}
