// Making get_work_dim() a constant in a SPIR-V module.
//
// A launch does not carry its number of dimensions, and drivers count those up to the last whose
// size is above 1. A range such as 64 x 1 therefore needs code that has the answer built in.
#include <string.h>

#include "plugins/common/host.h"
#include "plugins/level_zero/level_zero.h"

// From the SPIR-V specification.
enum { HEADER_WORDS = 5, BOUND_WORD = 3 };
enum {
  OP_CONSTANT = 43,
  OP_VARIABLE = 59,
  OP_LOAD = 61,
  OP_DECORATE = 71,
  OP_COPY_OBJECT = 83,
};
enum { DECORATION_BUILT_IN = 11, BUILT_IN_WORK_DIM = 30, STORAGE_CROSS_WORKGROUP = 5 };

#define FOR_EACH_INSTRUCTION(at, module)                      \
  for (const uint32_t *(at) = (module)->words + HEADER_WORDS; \
       (at) < (module)->words + (module)->word_count; (at) += *(at) >> 16)

// Each of the instructions above has at least three operands.
static bool is(const uint32_t *instruction, uint32_t opcode) {
  return (*instruction & 0xffff) == opcode && *instruction >> 16 >= 4;
}

// The first instruction that loads the built-in, or NULL.
static const uint32_t *find_load(const struct spirv_module *module) {
  if (module->word_count == 0) return NULL;
  uint32_t variable = 0;
  FOR_EACH_INSTRUCTION(at, module) {
    if (is(at, OP_DECORATE) && at[2] == DECORATION_BUILT_IN && at[3] == BUILT_IN_WORK_DIM) {
      variable = at[1];
    }
    if (variable && is(at, OP_LOAD) && at[3] == variable) return at;
  }
  return NULL;
}

bool work_dim_is_read(const struct spirv_module *module) {
  return find_load(module) != NULL;
}

static void append_instruction(struct buffer *output, uint32_t opcode, uint32_t type,
                               uint32_t result, uint32_t operand) {
  uint32_t words[] = {4 << 16 | opcode, type, result, operand};
  buffer_append(output, words, sizeof words);
}

anydev_status work_dim_fix(const struct spirv_module *module, uint32_t dims,
                           struct buffer *output) {
  const uint32_t *load = find_load(module);
  uint32_t type = load[1];
  uint32_t variable = load[3];
  uint32_t constant = module->words[BOUND_WORD];
  uint32_t header[HEADER_WORDS];
  memcpy(header, module->words, sizeof header);
  header[BOUND_WORD]++;
  buffer_append(output, header, sizeof header);
  FOR_EACH_INSTRUCTION(at, module) {
    // The second module would have a copy of its own.
    if (is(at, OP_VARIABLE) && at[3] == STORAGE_CROSS_WORKGROUP && *at >> 16 > 4) {
      return fail(ANYDEV_ERROR_UNSUPPORTED,
                  "get_work_dim() cannot be %u in a program that has global variables, unless "
                  "the range's last size is above 1; leave that dimension out",
                  dims);
    }
    if (is(at, OP_LOAD) && at[3] == variable) {
      append_instruction(output, OP_COPY_OBJECT, type, at[2], constant);
    } else {
      buffer_append(output, at, (*at >> 16) * sizeof *at);
    }
    if (is(at, OP_VARIABLE) && at[2] == variable) {
      append_instruction(output, OP_CONSTANT, type, constant, dims);
    }
  }
  return buffer_status(output);
}
