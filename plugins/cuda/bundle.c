// A bundle is the magic, a version and three parts. A number has 64 bits, in the host's order. A
// part or a string is its size, its bytes, and 1 to 8 NULs that end on a multiple of 8.
#include "plugins/cuda/bundle.h"

#include <inttypes.h>
#include <string.h>

#include "plugins/common/host.h"

static const char magic[8] = "ADVCUDA";

// Raise it when the layout changes, or the way that OpenCL C kernels are called.
enum { VERSION = 1 };

static size_t padding_after(size_t size) {
  return 8 - size % 8;
}

static void put_number(struct buffer *buffer, uint64_t number) {
  buffer_append(buffer, &number, sizeof number);
}

static void put_bytes(struct buffer *buffer, struct bytes bytes) {
  static const char zeros[8];
  put_number(buffer, bytes.size);
  if (bytes.size) buffer_append(buffer, bytes.data, bytes.size);
  buffer_append(buffer, zeros, padding_after(bytes.size));
}

static void put_string(struct buffer *buffer, const char *text) {
  put_bytes(buffer, (struct bytes){text, text ? strlen(text) : 0});
}

// Reading past the end gives zeros and empty strings, and sets `failed`.
struct reader {
  struct bytes rest;
  bool failed;
};

static const char *take(struct reader *reader, size_t size) {
  reader->failed |= size > reader->rest.size;
  if (reader->failed) return NULL;
  const char *taken = reader->rest.data;
  reader->rest = (struct bytes){taken + size, reader->rest.size - size};
  return taken;
}

static uint64_t get_number(struct reader *reader) {
  uint64_t number = 0;
  const char *bytes = take(reader, sizeof number);
  if (bytes) memcpy(&number, bytes, sizeof number);
  return number;
}

static struct bytes get_bytes(struct reader *reader) {
  size_t size = get_number(reader);
  const char *data = take(reader, size);
  const char *padding = take(reader, padding_after(size));
  reader->failed |= !padding || *padding != '\0';
  return reader->failed ? (struct bytes){"", 0} : (struct bytes){data, size};
}

static anydev_status fail_damaged_bundle(void) {
  return fail(ANYDEV_ERROR_BUILD, "the saved program is truncated or damaged");
}

bool is_bundle(struct bytes saved) {
  return saved.size >= sizeof magic && memcmp(saved.data, magic, sizeof magic) == 0;
}

anydev_status bundle_write(const struct bundle *bundle, struct buffer *saved) {
  buffer_append(saved, magic, sizeof magic);
  put_number(saved, VERSION);
  put_bytes(saved, bundle->cubin);
  put_bytes(saved, bundle->ptx);
  put_bytes(saved, bundle->kernels);
  return buffer_status(saved);
}

anydev_status bundle_read(struct bytes saved, struct bundle *bundle) {
  struct reader reader = {saved, false};
  take(&reader, sizeof magic);
  uint64_t version = get_number(&reader);
  if (!reader.failed && version != VERSION) {
    return fail(ANYDEV_ERROR_BUILD,
                "the saved program has format %" PRIu64 ", and this plugin reads %d; rebuild it",
                version, VERSION);
  }
  bundle->cubin = get_bytes(&reader);
  bundle->ptx = get_bytes(&reader);
  bundle->kernels = get_bytes(&reader);
  return reader.failed || reader.rest.size ? fail_damaged_bundle() : ANYDEV_OK;
}

void bundle_write_kernel(const struct clc_cuda_kernel *kernel, struct buffer *kernels) {
  put_string(kernels, kernel->name);
  put_string(kernels, kernel->symbol);
  for (int i = 0; i < 3; i++) {
    put_number(kernels, kernel->required_group[i]);
  }
  put_number(kernels, kernel->param_count);
  for (size_t i = 0; i < kernel->param_count; i++) {
    put_number(kernels, kernel->params[i].kind);
    put_string(kernels, kernel->params[i].type_name);
  }
}

anydev_status bundle_read_kernel(struct bytes *kernels, struct clc_cuda_kernel *kernel,
                                 anydev_param params[ANYDEV_MAX_ARGS]) {
  struct reader reader = {*kernels, false};
  kernel->name = get_bytes(&reader).data;
  kernel->symbol = get_bytes(&reader).data;
  for (int i = 0; i < 3; i++) {
    kernel->required_group[i] = get_number(&reader);
  }
  kernel->param_count = get_number(&reader);
  kernel->params = params;
  if (kernel->param_count > ANYDEV_MAX_ARGS) return fail_damaged_bundle();
  for (size_t i = 0; i < kernel->param_count; i++) {
    uint64_t kind = get_number(&reader);
    if (kind > ANYDEV_ARG_LOCAL) return fail_damaged_bundle();
    params[i] = (anydev_param){.kind = (anydev_arg_kind)kind, .type_name = get_bytes(&reader).data};
  }
  *kernels = reader.rest;
  return reader.failed ? fail_damaged_bundle() : ANYDEV_OK;
}
