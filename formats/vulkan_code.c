#include "formats/vulkan_code.h"

#include "formats/params.h"
#include "formats/saved.h"
#include "formats/vulkan_block.h"

#define MARK "ADVSPRV"

// Raise it when the way that kernels are called changes.
enum { VERSION = 1 };

uint32_t vulkan_word_at(struct slice words, size_t index) {
  uint32_t word;
  memcpy(&word, words.start + index * sizeof word, sizeof word);
  return word;
}

// Whether these are whole words, each below `end`.
static bool are_below(struct slice words, size_t end) {
  for (size_t i = 0; i < words.length / 4; i++) {
    if (vulkan_word_at(words, i) >= end) return false;
  }
  return words.length % 4 == 0;
}

static void put_slice(struct buffer *buffer, struct slice bytes) {
  wire_put_bytes(buffer, bytes.start, bytes.length);
}

void vulkan_code_write(const struct vulkan_code *code, struct buffer *binary) {
  saved_begin(binary, MARK, 0);
  wire_put_number(binary, VERSION);
  put_slice(binary, code->constants);
  put_slice(binary, code->relocations);
  put_slice(binary, code->kernels);
  put_slice(binary, code->pipelines);
}

const char *vulkan_code_read(struct slice binary, struct vulkan_code *code) {
  static const char damaged[] = "is truncated or damaged";
  struct saved saved;
  if (!saved_open(binary, MARK, &saved)) return "is not one for Vulkan";
  if (wire_get_number(&saved.fields) != VERSION && !saved.fields.failed) {
    return "has a format that this plugin does not read; rebuild it";
  }
  code->constants = wire_get_bytes(&saved.fields);
  code->relocations = wire_get_bytes(&saved.fields);
  code->kernels = wire_get_bytes(&saved.fields);
  code->pipelines = wire_get_bytes(&saved.fields);
  size_t places = code->constants.length < 8 ? 0 : code->constants.length - 7;
  return saved_is_whole(&saved) && are_below(code->relocations, places) ? NULL : damaged;
}

void vulkan_code_write_kernel(const struct vulkan_kernel *kernel, struct buffer *kernels) {
  wire_put_string(kernels, kernel->name);
  wire_put_string(kernels, kernel->problem);
  put_slice(kernels, kernel->spirv);
  put_slice(kernels, kernel->pushed);
  wire_put_number(kernels, kernel->needs_block);
  wire_put_number(kernels, kernel->block_bytes);
  wire_put_number(kernels, kernel->local_bytes);
  for (int i = 0; i < 3; i++) {
    wire_put_number(kernels, kernel->required_group[i]);
  }
  wire_put_number(kernels, kernel->flat_dims);
  wire_put_number(kernels, kernel->prints);
  wire_put_number(kernels, kernel->param_count);
  for (size_t i = 0; i < kernel->param_count; i++) {
    put_param(kernels, &kernel->params[i]);
    wire_put_number(kernels, kernel->offsets[i]);
  }
}

static bool read_param(struct wire_reader *reader, struct vulkan_kernel *kernel, size_t index) {
  kernel->params[index] = get_param(reader);
  anydev_arg_kind kind = kernel->params[index].kind;
  size_t size = kernel->params[index].size;
  size_t offset = kernel->offsets[index] = wire_get_number(reader);
  if (kind == ANYDEV_ARG_POINTER || kind == ANYDEV_ARG_IMAGE) size = sizeof(uint64_t);
  if (kind == ANYDEV_ARG_LOCAL) size = sizeof(uint32_t);
  return offset <= kernel->block_bytes && size <= kernel->block_bytes - offset;
}

bool vulkan_code_read_kernel(struct vulkan_code *code, struct vulkan_kernel *kernel) {
  struct wire_reader reader = {code->kernels, false};
  kernel->name = wire_get_string(&reader);
  kernel->problem = wire_get_string(&reader);
  kernel->spirv = wire_get_bytes(&reader);
  kernel->pushed = wire_get_bytes(&reader);
  kernel->needs_block = wire_get_number(&reader);
  kernel->block_bytes = wire_get_number(&reader);
  kernel->local_bytes = wire_get_number(&reader);
  for (int i = 0; i < 3; i++) {
    kernel->required_group[i] = wire_get_number(&reader);
  }
  kernel->flat_dims = wire_get_number(&reader);
  kernel->prints = wire_get_number(&reader);
  kernel->param_count = wire_get_number(&reader);
  if (kernel->param_count > ANYDEV_MAX_ARGS) return false;
  for (size_t i = 0; i < kernel->param_count; i++) {
    if (!read_param(&reader, kernel, i)) return false;
  }
  code->kernels = reader.rest;
  return !reader.failed && kernel->block_bytes <= VULKAN_MAX_BLOCK_BYTES &&
         kernel->pushed.length / 4 + (kernel->needs_block ? 2 : 0) <= VULKAN_PUSHED_WORDS &&
         are_below(kernel->pushed, kernel->block_bytes / 4);
}
