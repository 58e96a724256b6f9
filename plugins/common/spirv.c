#include "plugins/common/spirv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/image_format.h"
#include "plugins/common/spirv_encoding.h"

struct spirv_id {
  const uint32_t *definition; // NULL unless it is a type, a constant or a function
  const char *name;           // or NULL
  uint32_t size;              // of a type; 0 if it is not known
  uint16_t alignment;
  bool is_packed;
};

// These two give 0 and an empty entry for what is out of range, so damage only loses information.
static uint32_t operand(const uint32_t *instruction, uint32_t position) {
  return instruction && position < length_of(instruction) ? instruction[position] : 0;
}

static const struct spirv_id *look_up(const struct spirv_module *module, uint32_t id) {
  return &module->ids[id < module->id_bound ? id : 0];
}

static const char *string_at(const uint32_t *instruction, uint32_t position) {
  if (position >= length_of(instruction)) return "";
  const char *text = (const char *)(instruction + position);
  return memchr(text, '\0', (length_of(instruction) - position) * sizeof *instruction) ? text : "";
}

// ---- Layout, as in OpenCL C. A type is defined after its parts.

// Unlike round_up, it also serves the odd alignments of a damaged module.
static uint64_t pad(uint64_t size, uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static uint64_t measure_struct(const struct spirv_module *module, struct spirv_id *type) {
  uint64_t size = 0;
  type->alignment = 1;
  for (uint32_t i = 2; i < length_of(type->definition); i++) {
    const struct spirv_id *member = look_up(module, type->definition[i]);
    if (member->size == 0) return 0;
    uint16_t alignment = type->is_packed ? 1 : member->alignment;
    size = pad(size, alignment) + member->size;
    if (alignment > type->alignment) type->alignment = alignment;
  }
  return pad(size, type->alignment);
}

static void measure(const struct spirv_module *module, struct spirv_id *type) {
  const uint32_t *definition = type->definition;
  const struct spirv_id *element = look_up(module, operand(definition, 2));
  uint32_t opcode = opcode_of(definition);
  uint64_t size = 0;
  if (opcode == OP_TYPE_STRUCT) {
    size = measure_struct(module, type);
  } else if (opcode == OP_TYPE_ARRAY) {
    size =
        (uint64_t)element->size * operand(look_up(module, operand(definition, 3))->definition, 3);
    type->alignment = element->alignment;
  } else {
    uint32_t lanes = operand(definition, 3);
    if (opcode == OP_TYPE_INT || opcode == OP_TYPE_FLOAT) size = operand(definition, 2) / 8;
    if (opcode == OP_TYPE_VECTOR) size = (uint64_t)element->size * (lanes == 3 ? 4 : lanes);
    if (opcode == OP_TYPE_POINTER) size = sizeof(void *);
    type->alignment = size <= 128 ? (uint16_t)size : 0;
  }
  type->size = size <= UINT32_MAX && type->alignment ? (uint32_t)size : 0;
}

// ---- Reading

static void note(struct spirv_module *module, const uint32_t *instruction) {
  uint32_t opcode = opcode_of(instruction);
  bool is_type = opcode >= OP_TYPE_INT && opcode <= OP_TYPE_FUNCTION;
  bool has_type = opcode == OP_CONSTANT || opcode == OP_FUNCTION;
  uint32_t id = operand(instruction, has_type ? 2 : 1);
  if (id == 0 || id >= module->id_bound) return;
  struct spirv_id *entry = &module->ids[id];
  if (opcode == OP_NAME) entry->name = string_at(instruction, 2);
  if (opcode == OP_DECORATE) entry->is_packed |= operand(instruction, 2) == DECORATION_PACKED;
  if ((!is_type && !has_type) || entry->definition) return;
  entry->definition = instruction;
  if (is_type) measure(module, entry);
}

// Some drivers crash on a module that is cut short.
static bool is_whole(struct spirv_module *module) {
  const uint32_t *last = NULL;
  SPIRV_FOR_EACH (at, module) {
    if (length_of(at) == 0 || length_of(at) > module->words + module->word_count - at) return false;
    note(module, at);
    last = at;
  }
  bool has_kernels = false;
  SPIRV_FOR_EACH (at, module) {
    if (opcode_of(at) != OP_ENTRY_POINT) continue;
    if (opcode_of(look_up(module, operand(at, 2))->definition) != OP_FUNCTION) return false;
    has_kernels = true;
  }
  return last && (!has_kernels || opcode_of(last) == OP_FUNCTION_END);
}

anydev_status spirv_read(const void *data, size_t size, struct spirv_module *module) {
  uint32_t header[HEADER_WORDS] = {0};
  if (size >= sizeof header) memcpy(header, data, sizeof header);
  if (header[0] != MAGIC) return fail(ANYDEV_ERROR_BUILD, "this is not a SPIR-V module");
  if (size % 4 == 0 && header[BOUND_WORD] <= MAX_ID_BOUND) {
    module->words = malloc(size);
    module->id_bound = header[BOUND_WORD];
    module->ids = calloc(module->id_bound + 1, sizeof *module->ids);
    if (!module->words || !module->ids) return fail_no_memory();
    memcpy(module->words, data, size);
    module->word_count = size / 4;
    if (is_whole(module)) return ANYDEV_OK;
  }
  module->word_count = 0;
  return fail(ANYDEV_ERROR_BUILD, "the SPIR-V module is truncated or damaged");
}

void spirv_free(struct spirv_module *module) {
  free(module->words);
  free(module->ids);
  *module = (struct spirv_module){NULL, 0, NULL, 0};
}

// ---- What kernels can see

// Each of the others brings instructions for groups, or is one that we do not know.
static bool is_plain_capability(uint32_t capability) {
  static const uint8_t plain[][2] = {
      {4, 15},  // Addresses to ImageMipmap, with Kernel, Float64 and Int64Atomics among them
      {20, 20}, // LiteralSampler
      {22, 22}, // Int16
      {38, 39}, // GenericPointer, Int8
      {43, 44}, // Sampled1D, Image1D
      {46, 47}, // SampledBuffer, ImageBuffer
  };
  for (size_t i = 0; i < COUNT_OF(plain); i++) {
    if (capability >= plain[i][0] && capability <= plain[i][1]) return true;
  }
  return false;
}

static bool reveals_more_than_global_ids(const uint32_t *at, const uint32_t *previous) {
  switch (opcode_of(at)) {
    case OP_CAPABILITY:
      return !is_plain_capability(operand(at, 1));
    case OP_DECORATE:
      return operand(at, 2) == DECORATION_BUILT_IN && operand(at, 3) != BUILT_IN_GLOBAL_ID;
    case OP_MEMBER_DECORATE:
      return operand(at, 3) == DECORATION_BUILT_IN;
    case OP_TYPE_POINTER:
      return operand(at, 2) == STORAGE_WORKGROUP;
    case OP_FUNCTION_END: // of one without a body, which the driver supplies
      return opcode_of(previous) == OP_FUNCTION || opcode_of(previous) == OP_FUNCTION_PARAMETER;
    default:
      return opcode_of(at) == OP_CONTROL_BARRIER || opcode_of(at) == OP_GROUP_ASYNC_COPY;
  }
}

bool spirv_sees_only_global_ids(const struct spirv_module *module) {
  if (module->word_count == 0) return false;
  const uint32_t *previous = NULL;
  SPIRV_FOR_EACH (at, module) {
    if (reveals_more_than_global_ids(at, previous)) return false;
    if (opcode_of(at) != OP_LINE && opcode_of(at) != OP_NO_LINE) previous = at;
  }
  return true;
}

// ---- Signatures

// The two kinds that anydev lacks get names that no image matches.
static const char *image_type_name(const uint32_t *type) {
  static const struct {
    uint32_t dim, is_array;
  } shapes[IMAGE_SHAPE_COUNT] = {
      [ANYDEV_IMAGE_1D] = {DIM_1D, 0},       [ANYDEV_IMAGE_2D] = {DIM_2D, 0},
      [ANYDEV_IMAGE_3D] = {DIM_3D, 0},       [ANYDEV_IMAGE_1D_ARRAY] = {DIM_1D, 1},
      [ANYDEV_IMAGE_2D_ARRAY] = {DIM_2D, 1}, [ANYDEV_IMAGE_1D_BUFFER] = {DIM_BUFFER, 0}};
  enum { DIM = 3, DEPTH, ARRAYED, MULTISAMPLED, ACCESS = 9 }; // operands
  // Its access qualifiers count from 0, in the order of our bits.
  uint32_t access = operand(type, ACCESS);
  bool is_plain = operand(type, DEPTH) != 1 && !operand(type, MULTISAMPLED) && access < 3;
  for (unsigned i = 0; is_plain && i < COUNT_OF(shapes); i++) {
    if (operand(type, DIM) != shapes[i].dim || operand(type, ARRAYED) != shapes[i].is_array)
      continue;
    return image_param_name(1U << access, (anydev_image_type)i);
  }
  return operand(type, DEPTH) == 1 ? "image2d_depth_t" : "image2d_msaa_t";
}

static anydev_param describe(const struct spirv_module *module, const struct spirv_id *type) {
  if (opcode_of(type->definition) == OP_TYPE_IMAGE) {
    return (anydev_param){ANYDEV_ARG_IMAGE, 0, image_type_name(type->definition), 0};
  }
  if (opcode_of(type->definition) == OP_TYPE_SAMPLER) {
    return (anydev_param){ANYDEV_ARG_SAMPLER, 0, "sampler_t", 0};
  }
  if (opcode_of(type->definition) != OP_TYPE_POINTER) {
    return (anydev_param){ANYDEV_ARG_VALUE, type->size, NULL, 0};
  }
  uint32_t storage = operand(type->definition, 2);
  // A struct is passed as a pointer to the kernel's own copy.
  if (storage == STORAGE_FUNCTION) {
    return (anydev_param){ANYDEV_ARG_VALUE, look_up(module, operand(type->definition, 3))->size,
                          NULL, 0};
  }
  return (anydev_param){storage == STORAGE_WORKGROUP ? ANYDEV_ARG_LOCAL : ANYDEV_ARG_POINTER, 0,
                        NULL, 0};
}

// Khronos's translator leaves them in a string, as in "kernel_arg_type.scale.float*,uint,".
static void note_type_names(const char *text, const char *kernel,
                            struct spirv_signature *signature) {
  if (!text_skip(&text, "kernel_arg_type.") || !text_skip(&text, kernel) || *text != '.') return;
  snprintf(signature->type_names, sizeof signature->type_names, "%s", text + 1);
}

// The module ends with the end of a function, so `function` is followed by something.
static void note_names(const struct spirv_module *module, const uint32_t *function,
                       struct spirv_signature *signature) {
  const uint32_t *at = function + length_of(function);
  for (size_t i = 0; i < signature->count; i++) {
    bool is_there = opcode_of(at) == OP_FUNCTION_PARAMETER;
    signature->names[i] = is_there ? look_up(module, operand(at, 2))->name : NULL;
    if (is_there) at += length_of(at);
  }
}

bool spirv_find_kernel(const struct spirv_module *module, const char *name,
                       struct spirv_signature *signature) {
  if (module->word_count == 0) return false;
  const uint32_t *function = NULL;
  signature->type_names[0] = '\0';
  SPIRV_FOR_EACH (at, module) {
    if (opcode_of(at) == OP_FUNCTION) break;
    if (opcode_of(at) == OP_STRING) note_type_names(string_at(at, 2), name, signature);
    if (opcode_of(at) == OP_ENTRY_POINT && operand(at, 1) == MODEL_KERNEL &&
        strcmp(string_at(at, 3), name) == 0) {
      function = look_up(module, operand(at, 2))->definition;
    }
  }
  const uint32_t *type = look_up(module, operand(function, 4))->definition;
  if (!function || opcode_of(type) != OP_TYPE_FUNCTION || length_of(type) - 3 > ANYDEV_MAX_ARGS)
    return false;
  signature->count = length_of(type) - 3;
  char *names = signature->type_names;
  for (size_t i = 0; i < signature->count; i++) {
    anydev_param *param = &signature->params[i];
    *param = describe(module, look_up(module, type[3 + i]));
    const char *written = strsep(&names, ",");
    if (!param->type_name) param->type_name = written;
  }
  note_names(module, function, signature);
  return true;
}
