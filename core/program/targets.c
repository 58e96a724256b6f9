#include "core/program/targets.h"

#include <string.h>

#include "base/wire.h"
#include "core/common/error.h"
#include "core/common/log.h"
#include "core/program/compiler.h"
#include "core/program/program.h"

static const struct compiler_settings *settings;

void targets_configure(const struct compiler_settings *chosen) {
  settings = chosen;
}

// A probe has the bit for bundles only if the plugin names targets. Whether the compiler is there
// is left out of it, since probes are cached.
uint32_t targets_complete_formats(uint32_t probed) {
  uint32_t both =
      ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_BUNDLE) | ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C);
  bool takes_source = probed & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C) ||
                      (probed & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_BUNDLE) && !settings->problem);
  return takes_source ? probed | both : probed;
}

const char *const *targets_of(anydev_device *device) {
  static const char *const none[] = {NULL};
  const char *const *named = device->table->targets ? device->table->targets(device->native) : NULL;
  return named ? named : none;
}

bool targets_include(anydev_device *device, const char *target) {
  const char *const *own = targets_of(device);
  while (*own && strcmp(*own, target) != 0) {
    own++;
  }
  return *own != NULL;
}

anydev_status targets_check(anydev_device *device, size_t source_size) {
  if (*targets_of(device))
    return device_name_in_error(device, compiler_check(settings, source_size));
  return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: anydev's compiler has no target for this device",
              device->info.id);
}

void targets_describe(anydev_device *device, struct buffer *identity) {
  wire_put_string(identity, *targets_of(device));
  compiler_describe(settings, identity);
}

anydev_status targets_load(anydev_device *device, const struct bundle *bundle,
                           anydev_program **program) {
  for (const char *const *target = targets_of(device); *target; target++) {
    struct slice code = bundle_find_code(bundle, *target);
    if (!code.length) continue;
    log_message(ANYDEV_LOG_INFO, "%s: loading code for %s", device->info.id, *target);
    anydev_plugin_source source = {sizeof source, ANYDEV_FORMAT_NATIVE, code.start, code.length,
                                   ""};
    TRY(program_build(device, &source, program));
    return program_describe_kernels(program, bundle);
  }
  return ANYDEV_OK;
}

static anydev_status load_answer(anydev_device *device, const struct compiler_answer *answer,
                                 anydev_program **program) {
  struct slice log = slice_trim(slice_of(answer->log));
  if (log.length) {
    log_message(ANYDEV_LOG_WARNING, "%s: the compiler warns:\n%.*s", device->info.id,
                (int)log.length, log.start);
  }
  struct bundle bundle;
  const char *defect = bundle_open(answer->bundle, &bundle);
  *program = NULL;
  if (!defect) TRY(targets_load(device, &bundle, program));
  if (*program) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BUILD, "%s: the compiler's output %s", device->info.id,
              defect ? defect : "has no code for this device");
}

anydev_status targets_build(anydev_device *device, const anydev_plugin_source *source,
                            anydev_program **program) {
  if (!targets_take(device, source->format)) return program_build(device, source, program);
  struct compiler_request request = {.path = "",
                                     .source = source->data,
                                     .options = source->options,
                                     .targets = *targets_of(device)};
  struct buffer storage = {0};
  struct compiler_answer answer;
  anydev_status status = compiler_run(settings, request, &storage, &answer);
  status = status == ANYDEV_OK ? load_answer(device, &answer, program)
                               : device_name_in_error(device, status);
  buffer_free(&storage);
  return status;
}
