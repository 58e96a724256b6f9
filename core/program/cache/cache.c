#include "core/program/cache/cache.h"

#include "core/common/error.h"
#include "core/common/log.h"
#include "core/program/binary.h"
#include "core/program/cache/entry.h"
#include "core/program/cache/key.h"
#include "core/program/targets.h"

struct request {
  anydev_device *device;
  const anydev_plugin_source *source;
  struct cache_key key;
  struct store store;
};

static const struct cache_settings *settings;

void cache_configure(const struct cache_settings *chosen) {
  settings = chosen;
}

static void log_failure(anydev_log_level level, const struct request *request, const char *what) {
  log_message(level, "%s: %s: %s", request->device->info.id, what, anydev_last_error());
}

static bool open_store(struct request *request) {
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
  struct buffer file = {0};
  struct slice saved;
  anydev_status status =
      entry_read(&request->store, request->key.inputs, settings->max_bytes, &file, &saved);
  if (status == ANYDEV_OK && file.data) {
    // The options stay, since some drivers' binaries still have a compiler to go through.
    anydev_plugin_source binary = {sizeof binary, ANYDEV_FORMAT_NATIVE, saved.start, saved.length,
                                   request->source->options};
    status = binary_load(request->device, binary, program);
  }
  buffer_free(&file);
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
    return fail(ANYDEV_ERROR_BACKEND, "%s: %s", settings->folder, store_error_text(error));
  }
  struct buffer saved = {0};
  anydev_status status = binary_save(program, &saved);
  if (status == ANYDEV_OK) {
    status = entry_write(&request->store, now.inputs, settings->max_bytes, buffer_slice(&saved));
  }
  buffer_free(&saved);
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
  TRY(targets_build(request->device, request->source, program));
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
  return targets_build(request->device, request->source, program);
}

anydev_status cache_build(anydev_device *device, const anydev_plugin_source *source,
                          anydev_program **program) {
  if (!settings->is_enabled) return targets_build(device, source, program);
  char *last_error = error_save();
  return error_restore(last_error,
                       serve(&(struct request){.device = device, .source = source}, program));
}
