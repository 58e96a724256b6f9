#include "core/program/binary.h"

#include <stdlib.h>
#include <string.h>

#include "base/container.h"
#include "core/common/error.h"
#include "core/device/current.h"
#include "core/program/kernel.h"
#include "core/program/program.h"
#include "core/trace/trace.h"

static const char magic[CONTAINER_MAGIC_SIZE] = {'\x89', 'a', 'n', 'y', 'd', 'e', 'v', 'P'};
enum { FORMAT_VERSION = 1 };

// ---- Saving

static anydev_status write_payload(void *writer, const void *data, size_t size) {
  wire_put_bytes(writer, data, size);
  return ANYDEV_OK;
}

// Format 1 has a kind, the size of a value and a type's name. The rest lies inside that string,
// after its first NUL, where a reader that does not know of it never looks.
static void write_param(struct buffer *writer, const struct bundle_param *param) {
  struct buffer string = {0};
  buffer_append(&string, param->type_name, strlen(param->type_name) + 1);
  wire_put_number(&string, param->size);
  wire_put_number(&string, param->alignment);
  wire_put_string(&string, param->name);
  wire_put_string(&string, param->resolved_type);
  wire_put_number(writer, param->kind);
  wire_put_number(writer, param->kind == ANYDEV_ARG_VALUE ? param->size : 0);
  wire_put_bytes(writer, string.data, string.size);
  writer->failed |= string.failed;
  buffer_free(&string);
}

static void write_kernel(struct buffer *writer, const anydev_kernel *kernel) {
  wire_put_string(writer, kernel->info.name);
  wire_put_number(writer, kernel->info.param_count);
  for (size_t i = 0; i < kernel->info.param_count; i++) {
    write_param(writer, &kernel->details[i]);
  }
}

anydev_status binary_save(const anydev_program *program, struct buffer *file) {
  anydev_device *device = program->device;
  TRY(device_require(device));
  container_begin(file, magic, FORMAT_VERSION);
  wire_put_string(file, device->info.name);
  wire_put_string(file, device->info.driver);
  TRY(device_result(device,
                    CALL_SLOT(device, program_binary, program->native, write_payload, file)));
  for (const anydev_kernel *kernel = program->kernels; kernel; kernel = kernel->next) {
    if (kernel->info.params) write_kernel(file, kernel);
  }
  container_end(file);
  return file->failed ? fail_no_memory() : ANYDEV_OK;
}

static anydev_status save_with_compiler(const anydev_program *program, struct buffer *file) {
  struct app_state state;
  TRY(device_begin_compiling(program->device, &state));
  uint64_t began = trace_begin();
  anydev_status status = binary_save(program, file);
  TRACE_END(began, .name = "get binary", .device = program->device->info.id);
  return device_end_compiling(program->device, &state, status);
}

// Of threads that race, the first to finish has its binary kept.
static anydev_status keep_binary(anydev_program *program) {
  struct buffer *file = calloc(1, sizeof *file);
  if (!file) return fail_no_memory();
  anydev_status status = save_with_compiler(program, file);
  if (status != ANYDEV_OK ||
      !atomic_compare_exchange_strong(&program->binary, &(struct buffer *){NULL}, file)) {
    buffer_free(file);
    free(file);
  }
  return status;
}

anydev_status anydev_program_get_binary(anydev_program *program, const void **data, size_t *size) {
  REQUIRE_HANDLE(program);
  if (!data) return fail_null("data");
  if (!size) return fail_null("size");
  *data = NULL;
  *size = 0;
  if (!atomic_load_explicit(&program->binary, memory_order_acquire)) TRY(keep_binary(program));
  const struct buffer *binary = atomic_load_explicit(&program->binary, memory_order_acquire);
  *data = binary->data;
  *size = binary->size;
  return ANYDEV_OK;
}

// ---- Loading

// One damaged byte must not pass the file to a driver, which might crash on it.
bool binary_is_saved(const void *data, size_t size) {
  size_t compared = size < sizeof magic ? size : sizeof magic;
  size_t differences = 0;
  for (size_t i = 0; i < compared; i++) {
    differences += ((const char *)data)[i] != magic[i];
  }
  return differences <= 1;
}

static anydev_status fail_damaged(const anydev_device *device) {
  return fail(ANYDEV_ERROR_BUILD, "%s: the saved program is truncated or damaged", device->info.id);
}

// Leaves `reader` at the kernels.
static anydev_status find_payload(const anydev_device *device, struct slice file,
                                  struct wire_reader *reader, struct slice *payload) {
  uint64_t version;
  if (!container_open(file, magic, &version, reader)) return fail_damaged(device);
  if (version > FORMAT_VERSION) {
    return fail(ANYDEV_ERROR_BUILD,
                "%s: the saved program has format %llu, from a newer anydev; this one reads %d",
                device->info.id, (unsigned long long)version, FORMAT_VERSION);
  }
  const char *device_name = wire_get_string(reader);
  const char *driver = wire_get_string(reader);
  *payload = wire_get_bytes(reader);
  if (reader->failed || payload->length == 0) return fail_damaged(device);
  if (strcmp(driver, device->info.driver) == 0) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BUILD, "%s: the saved program is for another driver (%s, on %s)",
              device->info.id, driver, device_name);
}

static bool read_param(struct wire_reader *reader, struct bundle_param *param) {
  uint64_t kind = wire_get_number(reader);
  uint64_t size = wire_get_number(reader);
  struct wire_reader more = {wire_get_bytes(reader), false};
  const char *type_name = slice_split(&more.rest, '\0').start;
  if (kind > ANYDEV_ARG_SAMPLER || !more.rest.start) return false;
  *param = kernel_infer_param(&(anydev_param){(anydev_arg_kind)kind, size, type_name, 0}, NULL);
  if (!more.rest.length) return true;
  param->size = wire_get_number(&more);
  param->alignment = wire_get_number(&more);
  param->name = wire_get_string(&more);
  param->resolved_type = wire_get_string(&more);
  return !more.failed;
}

static anydev_status restore_params(struct wire_reader reader, anydev_program *program) {
  while (reader.rest.length) {
    anydev_kernel *kernel = program_find_kernel(program, wire_get_string(&reader));
    uint64_t count = wire_get_number(&reader);
    if (!kernel || count > ANYDEV_MAX_ARGS) return fail_damaged(program->device);
    struct bundle_param params[ANYDEV_MAX_ARGS];
    for (size_t i = 0; i < count; i++) {
      if (!read_param(&reader, &params[i])) return fail_damaged(program->device);
    }
    if (reader.failed) return fail_damaged(program->device);
    TRY(kernel_set_params(kernel, params, count));
  }
  return ANYDEV_OK;
}

anydev_status binary_load(anydev_device *device, anydev_plugin_source source,
                          anydev_program **program) {
  struct wire_reader reader;
  struct slice payload;
  TRY(find_payload(device, (struct slice){source.data, source.size}, &reader, &payload));
  source.data = payload.start;
  source.size = payload.length;
  TRY(program_build(device, &source, program));
  anydev_status status = restore_params(reader, *program);
  if (status == ANYDEV_OK) return status;
  program_discard(*program);
  *program = NULL;
  return status;
}
