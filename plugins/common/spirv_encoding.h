// What the plugins use of the SPIR-V specification.
#pragma once

#include <stdint.h>

enum { MAGIC = 0x07230203, HEADER_WORDS = 5, BOUND_WORD = 3, MAX_ID_BOUND = 0x3fffff };
enum {
  OP_NAME = 5,
  OP_STRING = 7,
  OP_LINE = 8,
  OP_ENTRY_POINT = 15,
  OP_EXECUTION_MODE = 16,
  OP_CAPABILITY = 17,
  OP_TYPE_INT = 21,
  OP_TYPE_FLOAT = 22,
  OP_TYPE_VECTOR = 23,
  OP_TYPE_IMAGE = 25,
  OP_TYPE_SAMPLER = 26,
  OP_TYPE_ARRAY = 28,
  OP_TYPE_STRUCT = 30,
  OP_TYPE_POINTER = 32,
  OP_TYPE_FUNCTION = 33,
  OP_CONSTANT = 43,
  OP_FUNCTION = 54,
  OP_FUNCTION_PARAMETER = 55,
  OP_FUNCTION_END = 56,
  OP_VARIABLE = 59,
  OP_LOAD = 61,
  OP_DECORATE = 71,
  OP_MEMBER_DECORATE = 72,
  OP_COPY_OBJECT = 83,
  OP_CONTROL_BARRIER = 224,
  OP_GROUP_ASYNC_COPY = 259,
  OP_NO_LINE = 317,
};
enum { MODEL_KERNEL = 6, DECORATION_PACKED = 10, DECORATION_BUILT_IN = 11 };
enum { BUILT_IN_GLOBAL_ID = 28, BUILT_IN_WORK_DIM = 30 };
enum { DIM_1D = 0, DIM_2D = 1, DIM_3D = 2, DIM_BUFFER = 5 };
enum { STORAGE_WORKGROUP = 4, STORAGE_CROSS_WORKGROUP = 5, STORAGE_FUNCTION = 7 };

static inline uint32_t opcode_of(const uint32_t *instruction) {
  return instruction ? *instruction & 0xffff : 0;
}

// In words.
static inline uint32_t length_of(const uint32_t *instruction) {
  return *instruction >> 16;
}

// Visits the instructions of a spirv_module that is not empty.
#define SPIRV_FOR_EACH(at, module)                            \
  for (const uint32_t *(at) = (module)->words + HEADER_WORDS; \
       (at) < (module)->words + (module)->word_count; (at) += length_of(at))
