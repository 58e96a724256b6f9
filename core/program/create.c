// Checking what the application gives as a program, and routing it by its format.
#include <stdlib.h>
#include <string.h>

#include "core/common/log.h"
#include "core/common/sized.h"
#include "core/device/current.h"
#include "core/program/binary.h"
#include "core/program/cache/cache.h"
#include "core/program/kernel.h"
#include "core/program/program.h"
#include "core/program/source_text.h"
#include "core/program/targets.h"
#include "core/trace/trace.h"

static anydev_status build_text(anydev_device *device, anydev_plugin_source source,
                                anydev_program **program) {
  struct slice text;
  TRY(device_name_in_error(device, source_text_find(source.data, source.size, &text)));
  if (targets_take(device, source.format)) TRY(targets_check(device, text.length));
  char *copy = slice_copy(text);
  if (!copy) return fail_no_memory();
  source.data = copy;
  source.size = text.length;
  anydev_status status = cache_build(device, &source, program);
  free(copy);
  return status;
}

static anydev_status fail_without_target(anydev_device *device, const struct bundle *bundle) {
  struct buffer text = {0};
  buffer_print(&text, "the bundle has no code for this device, which takes ");
  for (const char *const *target = targets_of(device); *target; target++) {
    buffer_print(&text, "%s, ", *target);
  }
  buffer_print(&text, "%s" BUNDLE_SOURCE_TARGET "; it has",
               device->table->targets ? "or with anydev's compiler, " : "");
  const char *target;
  const char *separator = " ";
  for (struct slice rest = bundle->records; bundle_next_code(&rest, &target, &(struct slice){0});) {
    buffer_print(&text, "%s%.64s", separator, target);
    separator = ", ";
  }
  anydev_status status = text.failed ? fail_no_memory()
                                     : fail(ANYDEV_ERROR_BUILD, "%s: %s%s", device->info.id,
                                            text.data, *separator == ',' ? "" : " nothing");
  buffer_free(&text);
  return status;
}

static anydev_status load_bundle(anydev_device *device, anydev_plugin_source source,
                                 anydev_program **program) {
  const char *id = device->info.id;
  uint32_t formats = device->info.formats;
  if (!(formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_BUNDLE))) {
    return fail(ANYDEV_ERROR_UNSUPPORTED,
                "%s: this device does not take bundles: it has no target, and takes no OpenCL C",
                id);
  }
  if (slice_trim(slice_of(source.options)).length) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: a bundle takes no options; give them when it is compiled", id);
  }
  struct bundle bundle;
  const char *defect = bundle_open((struct slice){source.data, source.size}, &bundle);
  if (defect) return fail(ANYDEV_ERROR_BUILD, "%s: the bundle %s", id, defect);
  TRY(targets_load(device, &bundle, program));
  if (*program) return ANYDEV_OK;
  struct slice text = bundle_find_code(&bundle, BUNDLE_SOURCE_TARGET);
  if (!text.length || !(formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C))) {
    return fail_without_target(device, &bundle);
  }
  source = (anydev_plugin_source){sizeof source, ANYDEV_FORMAT_OPENCL_C, text.start, text.length,
                                  bundle.options};
  TRY(build_text(device, source, program));
  return program_describe_kernels(program, &bundle);
}

static anydev_status read_host_kernel(const char *id, const void *given,
                                      anydev_host_kernel *kernel) {
  if (sized_asks_for_more(sizeof *kernel, given)) return fail_newer_field(anydev_host_kernel);
  sized_read(kernel, sizeof *kernel, given);
  if (!kernel->name || !kernel->function) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: every host kernel needs a name and a function",
                id);
  }
  for (size_t i = 0; kernel->params && i < kernel->param_count; i++) {
    if ((unsigned)kernel->params[i].kind <= ANYDEV_ARG_LOCAL && !kernel->params[i].flags) continue;
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: parameter %zu of \"%s\" has an unknown kind or flags", id, i, kernel->name);
  }
  return ANYDEV_OK;
}

// Zero unless every entry states one size, which divides the array's.
static size_t host_table_stride(const anydev_plugin_source *source) {
  size_t stride = 0;
  if (source->size >= sizeof stride) memcpy(&stride, source->data, sizeof stride);
  if (stride < offsetof(anydev_host_kernel, params) || source->size % stride != 0) return 0;
  for (size_t at = stride; at < source->size; at += stride) {
    if (memcmp((const char *)source->data + at, &stride, sizeof stride) != 0) return 0;
  }
  return stride;
}

_Static_assert(sizeof(anydev_host_kernel) == 6 * sizeof(void *),
               "a plugin must get entries of the size that its own abi_minor has");

// A plugin indexes the array with its own idea of an entry, whatever the application's is.
static anydev_status build_host_table(anydev_device *device, anydev_plugin_source source,
                                      anydev_program **program) {
  size_t stride = host_table_stride(&source);
  if (!stride) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: host functions come as an array of anydev_host_kernel with struct_size set, "
                "and its size in bytes",
                device->info.id);
  }
  size_t count = source.size / stride;
  anydev_host_kernel *table = calloc(count, sizeof *table);
  anydev_status status = table ? ANYDEV_OK : fail_no_memory();
  for (size_t i = 0; status == ANYDEV_OK && i < count; i++) {
    status = read_host_kernel(device->info.id, (const char *)source.data + i * stride, &table[i]);
  }
  source.data = table;
  source.size = count * sizeof *table;
  if (status == ANYDEV_OK) status = program_build(device, &source, program);
  free(table);
  return status;
}

static anydev_status create(anydev_device *device, anydev_plugin_source source,
                            anydev_program **program) {
  if (source.format == ANYDEV_FORMAT_OPENCL_C || source.format == ANYDEV_FORMAT_CUDA_C) {
    return build_text(device, source, program);
  }
  if (source.size == 0) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: only source text may have its size given as 0",
                device->info.id);
  }
  if (source.format == ANYDEV_FORMAT_NATIVE &&
      is_bundle((struct slice){source.data, source.size})) {
    return fail(ANYDEV_ERROR_BUILD, "%s: this is a bundle; load it as ANYDEV_FORMAT_BUNDLE",
                device->info.id);
  }
  if (source.format == ANYDEV_FORMAT_NATIVE && binary_is_saved(source.data, source.size)) {
    return binary_load(device, source, program);
  }
  if (source.format == ANYDEV_FORMAT_HOST &&
      device->info.formats & ANYDEV_FORMAT_BIT(source.format)) {
    return build_host_table(device, source, program);
  }
  if (source.format == ANYDEV_FORMAT_BUNDLE) return load_bundle(device, source, program);
  if (source.format == ANYDEV_FORMAT_SPIRV) return cache_build(device, &source, program);
  return program_build(device, &source, program);
}

anydev_status anydev_program_create(anydev_device *device, anydev_format format, const void *data,
                                    size_t size, const char *options, anydev_program **program) {
  if (!program) return fail_null("program");
  *program = NULL;
  REQUIRE_HANDLE(device);
  if (!data) return fail_null("data");
  if ((unsigned)format > ANYDEV_FORMAT_BUNDLE) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%d is not a program format", (int)format);
  }
  TRY(device_require(device));
  if (!device->table->program_create) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: this backend runs no kernels", device->info.id);
  }
  uint64_t started = os_now_ns();
  anydev_plugin_source source = {sizeof source, format, data, size, options ? options : ""};
  struct app_state state;
  TRY(device_begin_compiling(device, &state));
  anydev_status status = device_end_compiling(device, &state, create(device, source, program));
  if (trace_is_on()) {
    TRACE_END(started, .name = "build", .device = device->info.id,
              .note = status == ANYDEV_OK ? NULL : "failed");
  }
  TRY(status);
  log_message(ANYDEV_LOG_INFO, "%s: created a program in %s ms", device->info.id,
              thousandths((os_now_ns() - started) / 1000).text);
  return ANYDEV_OK;
}
