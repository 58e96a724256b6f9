// A container of records, each a kind and its bytes. docs/compiling.md has the layout. A reader
// skips the kinds that it does not know, and whatever follows the fields that it does, so the
// version rises only for a change that an older reader must refuse.
#include "formats/bundle.h"

#include <string.h>

#include "base/container.h"

static const char magic[CONTAINER_MAGIC_SIZE] = {'\x89', 'a', 'n', 'y', 'd', 'e', 'v', 'B'};
enum { FORMAT_VERSION = 1 };

enum record_kind { RECORD_KERNEL = 1, RECORD_CODE = 2 };

// ---- Writing

void bundle_begin(struct buffer *file, const char *options) {
  container_begin(file, magic, FORMAT_VERSION);
  wire_put_string(file, options);
}

void bundle_end(struct buffer *file) {
  container_end(file);
}

// Frees `fields`.
static void add_record(struct buffer *file, enum record_kind kind, struct buffer *fields) {
  file->failed |= fields->failed;
  wire_put_number(file, kind);
  wire_put_bytes(file, fields->data, fields->size);
  buffer_free(fields);
}

void bundle_add_kernel(struct buffer *file, const struct bundle_kernel *kernel) {
  struct buffer fields = {0};
  wire_put_string(&fields, kernel->name);
  wire_put_number(&fields, kernel->param_count);
  for (size_t i = 0; i < kernel->param_count; i++) {
    const struct bundle_param *param = &kernel->params[i];
    wire_put_string(&fields, param->name);
    wire_put_string(&fields, param->type_name);
    wire_put_string(&fields, param->resolved_type);
    wire_put_number(&fields, param->kind);
    wire_put_number(&fields, param->size);
    wire_put_number(&fields, param->alignment);
  }
  add_record(file, RECORD_KERNEL, &fields);
}

void bundle_add_code(struct buffer *file, const char *target, struct slice code) {
  struct buffer fields = {0};
  wire_put_string(&fields, target);
  wire_put_bytes(&fields, code.start, code.length);
  add_record(file, RECORD_CODE, &fields);
}

// ---- Reading

// At a record that it cannot read, it stops and leaves that in `rest`.
static bool next_record(struct slice *rest, enum record_kind kind, struct wire_reader *fields,
                        struct slice *after) {
  while (rest->length) {
    struct wire_reader reader = {*rest, false};
    uint64_t found = wire_get_number(&reader);
    *fields = (struct wire_reader){wire_get_bytes(&reader), false};
    *after = reader.rest;
    if (reader.failed) return false;
    if (found == kind) return true;
    *rest = reader.rest;
  }
  return false;
}

static bool read_param(struct wire_reader *fields, struct bundle_param *param) {
  param->name = wire_get_string(fields);
  param->type_name = wire_get_string(fields);
  param->resolved_type = wire_get_string(fields);
  uint64_t kind = wire_get_number(fields);
  if (kind > ANYDEV_ARG_SAMPLER) return false;
  param->kind = (anydev_arg_kind)kind;
  param->size = wire_get_number(fields);
  param->alignment = wire_get_number(fields);
  return true;
}

bool bundle_next_kernel(struct slice *rest, struct bundle_kernel *kernel,
                        struct bundle_param params[ANYDEV_MAX_ARGS]) {
  struct wire_reader fields;
  struct slice after;
  if (!next_record(rest, RECORD_KERNEL, &fields, &after)) return false;
  const char *name = wire_get_string(&fields);
  uint64_t count = wire_get_number(&fields);
  if (count > ANYDEV_MAX_ARGS) return false;
  for (size_t i = 0; i < count; i++) {
    if (!read_param(&fields, &params[i])) return false;
  }
  if (fields.failed) return false;
  *kernel = (struct bundle_kernel){name, params, count};
  *rest = after;
  return true;
}

bool bundle_next_code(struct slice *rest, const char **target, struct slice *code) {
  struct wire_reader fields;
  struct slice after;
  if (!next_record(rest, RECORD_CODE, &fields, &after)) return false;
  *target = wire_get_string(&fields);
  *code = wire_get_bytes(&fields);
  if (fields.failed) return false;
  *rest = after;
  return true;
}

struct slice bundle_find_code(const struct bundle *bundle, const char *target) {
  const char *found;
  struct slice code;
  for (struct slice rest = bundle->records; bundle_next_code(&rest, &found, &code);) {
    if (strcmp(found, target) == 0) return code;
  }
  return slice_of("");
}

static bool are_readable(struct slice records) {
  struct slice kernels = records;
  struct bundle_param params[ANYDEV_MAX_ARGS];
  while (bundle_next_kernel(&kernels, &(struct bundle_kernel){0}, params)) {
  }
  while (bundle_next_code(&records, &(const char *){0}, &(struct slice){0})) {
  }
  return kernels.length == 0 && records.length == 0;
}

bool is_bundle(struct slice file) {
  return file.length >= sizeof magic && memcmp(file.start, magic, sizeof magic) == 0;
}

const char *bundle_open(struct slice file, struct bundle *bundle) {
  if (file.length >= sizeof magic && !is_bundle(file)) {
    return "is damaged, or is not from `anydev compile`";
  }
  uint64_t version;
  struct wire_reader contents;
  if (!container_open(file, magic, &version, &contents)) return "is truncated or damaged";
  if (version != FORMAT_VERSION) return "has a format from a newer anydev";
  bundle->options = wire_get_string(&contents);
  bundle->records = contents.rest;
  return contents.failed || !are_readable(contents.rest) ? "is malformed" : NULL;
}
