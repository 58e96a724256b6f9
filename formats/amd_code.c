#include "formats/amd_code.h"

#include "formats/params.h"
#include "formats/saved.h"

// It changes if the way that kernels are called does.
#define MARK "ADVAMD1"

void amd_code_write(const struct amd_code *code, struct buffer *binary) {
  saved_begin(binary, MARK, 0);
  wire_put_string(binary, code->target);
  wire_put_bytes(binary, code->kernels.start, code->kernels.length);
  wire_put_bytes(binary, code->object.start, code->object.length);
}

const char *amd_code_read(struct slice binary, struct amd_code *code) {
  struct saved saved;
  if (!saved_open(binary, MARK, &saved)) return "is not one for HIP";
  code->target = wire_get_string(&saved.fields);
  code->kernels = wire_get_bytes(&saved.fields);
  code->object = wire_get_bytes(&saved.fields);
  return saved_is_whole(&saved) ? NULL : "is truncated or damaged";
}

void amd_code_write_kernel(const struct amd_kernel *kernel, struct buffer *kernels) {
  wire_put_string(kernels, kernel->name);
  wire_put_string(kernels, kernel->symbol);
  wire_put_number(kernels, kernel->flat_dims);
  wire_put_number(kernels, kernel->prints);
  wire_put_number(kernels, kernel->param_count);
  for (size_t i = 0; i < kernel->param_count; i++) {
    put_param(kernels, &kernel->params[i]);
  }
  for (int i = 0; i < 3; i++) {
    wire_put_number(kernels, kernel->required_group[i]);
  }
}

bool amd_code_read_kernel(struct amd_code *code, struct amd_kernel *kernel) {
  struct wire_reader reader = {code->kernels, false};
  kernel->name = wire_get_string(&reader);
  kernel->symbol = wire_get_string(&reader);
  kernel->flat_dims = wire_get_number(&reader);
  kernel->prints = wire_get_number(&reader);
  kernel->param_count = wire_get_number(&reader);
  if (kernel->param_count > ANYDEV_MAX_ARGS) return false;
  for (size_t i = 0; i < kernel->param_count; i++) {
    kernel->params[i] = get_param(&reader);
  }
  for (int i = 0; i < 3; i++) {
    kernel->required_group[i] = wire_get_number(&reader);
  }
  code->kernels = reader.rest;
  return !reader.failed;
}
