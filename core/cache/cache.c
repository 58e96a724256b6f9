#include "core/cache/cache.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/os/store.h"
#include "base/text.h"
#include "core/cache/entry.h"
#include "core/cache/key.h"
#include "core/cache/settings.h"
#include "core/common/error.h"
#include "core/common/log.h"
#include "core/discovery/device.h"
#include "core/discovery/registry.h"
#include "core/program/binary.h"
#include "core/program/program.h"

struct request {
  anydev_device *device;
  const anydev_plugin_source *source;
  struct cache_key key;
  struct store store;
};

static void log_failure(anydev_log_level level, const struct request *request, const char *what) {
  log_message(level, "%s: %s: %s", request->device->info.id, what, anydev_last_error());
}

static bool open_store(struct request *request) {
  const struct cache_settings *settings = &registry.cache;
  if (settings->problem) {
    log_message(ANYDEV_LOG_INFO, "there is no kernel cache: %s", settings->problem);
    return false;
  }
  int error = entries_open(settings, true, &request->store);
  if (error) {
    log_message(ANYDEV_LOG_WARNING, "cannot use the kernel cache in %s: %s", settings->folder,
                store_error_text(error));
  }
  return !error;
}

// Leaves `program` NULL if there is no entry.
static anydev_status load(const struct request *request, anydev_program **program) {
  char *file;
  struct slice saved;
  anydev_status status =
      entry_read(&request->store, request->key.inputs, registry.cache.max_bytes, &file, &saved);
  if (status == ANYDEV_OK && file) {
    // The options stay, since some drivers' binaries still have a compiler to go through.
    anydev_plugin_source binary = {sizeof binary, ANYDEV_FORMAT_NATIVE, saved.start, saved.length,
                                   request->source->options};
    status = program_load_saved(request->device, binary, program);
  }
  free(file);
  return status;
}

static anydev_status save(const struct request *request, const anydev_program *program) {
  struct cache_key now;
  TRY(cache_key_compute(request->device, request->source, &now));
  if (!digest_equal(now.inputs, request->key.inputs) ||
      !digest_equal(now.file_states, request->key.file_states)) {
    return fail(ANYDEV_ERROR_BUILD, "one of its inputs changed during the build");
  }
  // Asking a driver for a binary can take longer than the build did.
  int error = store_check_writable(&request->store);
  if (error) {
    return fail(ANYDEV_ERROR_BACKEND, "%s: %s", registry.cache.folder, store_error_text(error));
  }
  char *saved;
  size_t size;
  TRY(binary_save(program, &saved, &size));
  anydev_status status = entry_write(&request->store, now.inputs, registry.cache.max_bytes,
                                     (struct slice){saved, size});
  free(saved);
  return status;
}

static anydev_status load_or_build(const struct request *request, anydev_program **program) {
  *program = NULL;
  if (load(request, program) != ANYDEV_OK) {
    log_failure(ANYDEV_LOG_WARNING, request, "rebuilding a cached program");
  }
  if (*program) {
    log_message(ANYDEV_LOG_INFO, "%s: found the program in the cache", request->device->info.id);
    return ANYDEV_OK;
  }
  // Loading may have lost the device.
  TRY(device_require(request->device));
  TRY(program_build(request->device, request->source, program));
  anydev_status saving = save(request, *program);
  if (saving != ANYDEV_OK) {
    log_failure(saving == ANYDEV_ERROR_UNSUPPORTED ? ANYDEV_LOG_INFO : ANYDEV_LOG_WARNING, request,
                "the program is not cached");
  }
  return ANYDEV_OK;
}

static anydev_status serve(struct request *request, anydev_program **program) {
  if (cache_key_compute(request->device, request->source, &request->key) != ANYDEV_OK) {
    log_failure(ANYDEV_LOG_INFO, request, "the program is not cached");
  } else if (open_store(request)) {
    anydev_status status = load_or_build(request, program);
    store_close(&request->store);
    return status;
  }
  TRY(device_require(request->device));
  return program_build(request->device, request->source, program);
}

anydev_status cache_build(anydev_device *device, const anydev_plugin_source *source,
                          anydev_program **program) {
  if (!registry.cache.is_enabled) return program_build(device, source, program);
  char *last_error = error_save();
  return error_restore(last_error,
                       serve(&(struct request){.device = device, .source = source}, program));
}
