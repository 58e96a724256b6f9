#include "core/program/binary.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/wire.h"
#include "core/common/error.h"
#include "core/discovery/device.h"
#include "core/program/program.h"

static const char magic[8] = {'\x89', 'a', 'n', 'y', 'd', 'e', 'v', 'P'};
enum { FORMAT_VERSION = 1, CHECKSUM_SIZE = 8 };

static anydev_status write_payload(void *writer, const void *data, size_t size) {
  wire_put_bytes(writer, data, size);
  return ANYDEV_OK;
}

static void write_kernel(struct buffer *writer, const anydev_plugin_kernel_info *info) {
  wire_put_string(writer, info->name);
  wire_put_number(writer, info->param_count);
  for (size_t i = 0; i < info->param_count; i++) {
    wire_put_number(writer, info->params[i].kind);
    wire_put_number(writer, info->params[i].size);
    wire_put_string(writer, info->params[i].type_name);
  }
}

anydev_status binary_save(const anydev_program *program, char **data, size_t *size) {
  anydev_device *device = program->device;
  TRY(device_require(device));
  struct buffer writer = {NULL, 0, 0, false};
  buffer_append(&writer, magic, sizeof magic);
  wire_put_number(&writer, FORMAT_VERSION);
  wire_put_string(&writer, device->info.name);
  wire_put_string(&writer, device->info.driver);
  anydev_status status = device_result(
      device, CALL_SLOT(device, program_binary, program->native, write_payload, &writer));
  for (const anydev_kernel *kernel = program->kernels; kernel; kernel = kernel->next) {
    if (kernel->info.params) write_kernel(&writer, &kernel->info);
  }
  if (!writer.failed) wire_put_number(&writer, hash_bytes(writer.data, writer.size));
  if (status == ANYDEV_OK && writer.failed) status = fail_no_memory();
  if (status != ANYDEV_OK) {
    free(writer.data);
    return status;
  }
  *data = writer.data;
  *size = writer.size;
  return ANYDEV_OK;
}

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

anydev_status binary_open(const anydev_device *device, const void *data, size_t size,
                          struct saved_program *saved) {
  if (size < sizeof magic + CHECKSUM_SIZE) return fail_damaged(device);
  const char *bytes = data;
  size -= CHECKSUM_SIZE;
  struct wire_reader checksum = {{bytes + size, CHECKSUM_SIZE}, false};
  if (wire_get_number(&checksum) != hash_bytes(bytes, size)) return fail_damaged(device);

  struct wire_reader reader = {{bytes + sizeof magic, size - sizeof magic}, false};
  uint64_t version = wire_get_number(&reader);
  if (version > FORMAT_VERSION) {
    return fail(ANYDEV_ERROR_BUILD,
                "%s: the saved program has format %llu, from a newer anydev; this one reads %d",
                device->info.id, (unsigned long long)version, FORMAT_VERSION);
  }
  const char *device_name = wire_get_string(&reader);
  const char *driver = wire_get_string(&reader);
  saved->payload = wire_get_bytes(&reader);
  saved->kernels = reader.rest;
  if (reader.failed || saved->payload.length == 0) return fail_damaged(device);
  if (strcmp(driver, device->info.driver) == 0) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BUILD, "%s: the saved program is for another driver (%s, on %s)",
              device->info.id, driver, device_name);
}

anydev_status binary_restore_params(const struct saved_program *saved, anydev_program *program) {
  for (struct wire_reader reader = {saved->kernels, false}; reader.rest.length;) {
    anydev_kernel *kernel = program_find_kernel(program, wire_get_string(&reader));
    uint64_t count = wire_get_number(&reader);
    if (!kernel || count > ANYDEV_MAX_ARGS) return fail_damaged(program->device);
    anydev_param params[ANYDEV_MAX_ARGS];
    for (size_t i = 0; i < count; i++) {
      uint64_t kind = wire_get_number(&reader);
      if (kind > ANYDEV_ARG_LOCAL) return fail_damaged(program->device);
      params[i].kind = (anydev_arg_kind)kind;
      params[i].size = wire_get_number(&reader);
      params[i].type_name = wire_get_string(&reader);
    }
    if (reader.failed) return fail_damaged(program->device);
    TRY(kernel_set_params(kernel, params, count));
  }
  return ANYDEV_OK;
}
