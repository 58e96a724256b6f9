// Its fields are a version and three parts. A part or a string is followed by 1 to 8 NULs
// that end on a multiple of 8, since the driver takes PTX as a C string and a cubin where it lies.
#include "formats/cuda_code.h"

#include "formats/saved.h"

#define MARK "ADVCUDA"

// Raise it when the way that OpenCL C kernels are called changes.
enum { VERSION = 2 };

static void put_padded(struct buffer *buffer, struct slice bytes) {
  wire_put_bytes(buffer, bytes.start, bytes.length);
  buffer_append(buffer, (char[8]){0}, 8 - bytes.length % 8);
}

static struct slice get_padded(struct wire_reader *reader) {
  struct slice bytes = wire_get_bytes(reader);
  reader->failed |= *wire_take(reader, 8 - bytes.length % 8).start != '\0';
  return reader->failed ? slice_of("") : bytes;
}

static void put_string(struct buffer *buffer, const char *text) {
  put_padded(buffer, slice_of(text ? text : ""));
}

bool is_cuda_code(struct slice binary) {
  return saved_open(binary, MARK, &(struct saved){0});
}

void cuda_code_write(const struct cuda_code *code, struct buffer *binary) {
  saved_begin(binary, MARK, 0);
  wire_put_number(binary, VERSION);
  put_padded(binary, code->cubin);
  put_padded(binary, code->ptx);
  put_padded(binary, code->kernels);
}

const char *cuda_code_read(struct slice binary, struct cuda_code *code) {
  static const char damaged[] = "is truncated or damaged";
  struct saved saved;
  if (!saved_open(binary, MARK, &saved) || saved.variant) return damaged;
  code->version = wire_get_number(&saved.fields);
  if ((code->version < 1 || code->version > VERSION) && !saved.fields.failed) {
    return "has a format that this plugin does not read; rebuild it";
  }
  code->cubin = get_padded(&saved.fields);
  code->ptx = get_padded(&saved.fields);
  code->kernels = get_padded(&saved.fields);
  return saved_is_whole(&saved) ? NULL : damaged;
}

void cuda_code_write_kernel(const struct cuda_kernel *kernel, struct buffer *kernels) {
  put_string(kernels, kernel->name);
  put_string(kernels, kernel->symbol);
  for (int i = 0; i < 3; i++) {
    wire_put_number(kernels, kernel->required_group[i]);
  }
  wire_put_number(kernels, kernel->flat_dims);
  wire_put_number(kernels, kernel->param_count);
  for (size_t i = 0; i < kernel->param_count; i++) {
    wire_put_number(kernels, kernel->params[i].kind);
    put_string(kernels, kernel->params[i].type_name);
  }
}

bool cuda_code_read_kernel(struct cuda_code *code, struct cuda_kernel *kernel,
                           anydev_param params[ANYDEV_MAX_ARGS]) {
  struct wire_reader reader = {code->kernels, false};
  kernel->name = get_padded(&reader).start;
  kernel->symbol = get_padded(&reader).start;
  for (int i = 0; i < 3; i++) {
    kernel->required_group[i] = wire_get_number(&reader);
  }
  kernel->flat_dims = code->version > 1 ? wire_get_number(&reader) : 0;
  kernel->param_count = wire_get_number(&reader);
  kernel->params = params;
  if (kernel->param_count > ANYDEV_MAX_ARGS) return false;
  for (size_t i = 0; i < kernel->param_count; i++) {
    uint64_t kind = wire_get_number(&reader);
    if (kind > ANYDEV_ARG_SAMPLER) return false;
    params[i] =
        (anydev_param){.kind = (anydev_arg_kind)kind, .type_name = get_padded(&reader).start};
  }
  code->kernels = reader.rest;
  return !reader.failed;
}
