#include "integrations/ggml/work.h"

// ---- Tensors

enum format format_of(const struct ggml_tensor *tensor) {
#define FORMAT_CASE(name) \
  case GGML_TYPE_##name:  \
    return name;
  switch (tensor->type) {
    EACH_WEIGHT_FORMAT(FORMAT_CASE)
    FORMAT_CASE(I32)
    FORMAT_CASE(I64)
    default:
      return NO_FORMAT;
  }
}

bool has_floats(const struct ggml_tensor *tensor) {
  return format_of(tensor) <= BF16;
}

bool has_packed_rows(const struct ggml_tensor *tensor) {
  return tensor->nb[0] == ggml_type_size(tensor->type);
}

bool has_weights(const struct ggml_tensor *tensor) {
  return format_of(tensor) < I32 && has_packed_rows(tensor);
}

bool repeats_only_single_rows(const struct ggml_tensor *tensor, const struct ggml_tensor *whole) {
  for (int i = 1; i < GGML_MAX_DIMS; i++) {
    if (tensor->ne[i] != 1 && tensor->ne[i] != whole->ne[i]) return false;
  }
  return true;
}

struct operand operand_of(const struct ggml_tensor *tensor) {
  if (!tensor) return (struct operand){.layout.size = {1, 1, 1, 1}};
  char *start = (tensor->view_src ? tensor->view_src : tensor)->buffer->context;
  struct operand operand = {
      start, {(byte_count)((char *)tensor->data - start), .format = (int)format_of(tensor)}};
  for (int i = 0; i < GGML_MAX_DIMS; i++) {
    operand.layout.size[i] = (unsigned)tensor->ne[i];
    operand.layout.stride[i] = tensor->nb[i];
  }
  return operand;
}

struct operand operand_reshaped(struct operand packed, const unsigned size[4]) {
#define TYPE_OF(name) [name] = GGML_TYPE_##name,
  static const enum ggml_type types[] = {EACH_WEIGHT_FORMAT(TYPE_OF) TYPE_OF(I32)};
  enum ggml_type type = types[packed.layout.format];
  byte_count *stride = packed.layout.stride;
  memcpy(packed.layout.size, size, sizeof packed.layout.size);
  stride[0] = ggml_type_size(type);
  stride[1] = ggml_row_size(type, size[0]);
  stride[2] = stride[1] * size[1];
  stride[3] = stride[2] * size[2];
  return packed;
}

bool operand_is_aligned(const struct operand *operand, unsigned bytes) {
  const byte_count *stride = operand->layout.stride;
  return (operand->layout.offset | stride[1] | stride[2] | stride[3]) % bytes == 0;
}

// ---- Scratch memory

anydev_status work_get_scratch(struct work *work, enum scratch_use use, enum format format,
                               const unsigned size[4], struct operand *scratch) {
  struct scratch *kept = &work->scratches[use];
  *scratch = operand_reshaped((struct operand){.layout.format = (int)format}, size);
  size_t bytes = scratch->layout.stride[3] * size[3];
  if (kept->size < bytes) {
    anydev_free(kept->data);
    kept->size = 0;
    TRY(anydev_alloc(anydev_queue_device(work->queue), ANYDEV_MEMORY_DEVICE, bytes, &kept->data));
    kept->size = bytes;
  }
  scratch->data = kept->data;
  return ANYDEV_OK;
}

void work_free_scratches(struct work *work) {
  for (int use = 0; use < SCRATCH_USE_COUNT; use++) {
    anydev_free(work->scratches[use].data);
  }
}

// ---- Launches

anydev_status work_launch(const struct work *work, const struct kernel *kernel, struct teams teams,
                          const anydev_arg *args, size_t arg_count) {
  size_t lanes = kernel->lanes;
  anydev_range range = {3, {teams.across * lanes, teams.down, teams.deep}, {lanes, 1, 1}};
  return anydev_launch(work->queue, kernel->handle, &range, args, arg_count);
}
