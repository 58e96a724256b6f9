// Making get_work_dim() a constant in a SPIR-V module.
//
// A launch does not carry its number of dimensions, and drivers count those up to the last whose
// size is above 1. A range such as 64 x 1 therefore needs code that has the answer built in.
#include <string.h>

#include "plugins/common/spirv_encoding.h"
#include "plugins/level_zero/level_zero.h"

// Each of the instructions that matter here has at least three operands.
static bool is(const uint32_t *instruction, uint32_t opcode) {
  return opcode_of(instruction) == opcode && length_of(instruction) >= 4;
}

// The first instruction that loads the built-in, or NULL.
static const uint32_t *find_load(const struct spirv_module *module) {
  if (module->word_count == 0) return NULL;
  uint32_t variable = 0;
  SPIRV_FOR_EACH (at, module) {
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
  assert(load);
  uint32_t type = load[1];
  uint32_t variable = load[3];
  uint32_t constant = module->words[BOUND_WORD];
  uint32_t header[HEADER_WORDS];
  memcpy(header, module->words, sizeof header);
  header[BOUND_WORD]++;
  buffer_append(output, header, sizeof header);
  SPIRV_FOR_EACH (at, module) {
    // The second module would have a copy of its own.
    if (is(at, OP_VARIABLE) && at[3] == STORAGE_CROSS_WORKGROUP && length_of(at) > 4) {
      return fail(ANYDEV_ERROR_UNSUPPORTED,
                  "get_work_dim() cannot be %u in a program that has global variables, unless "
                  "the range's last size is above 1; leave that dimension out",
                  dims);
    }
    if (is(at, OP_LOAD) && at[3] == variable) {
      append_instruction(output, OP_COPY_OBJECT, type, at[2], constant);
    } else {
      buffer_append(output, at, length_of(at) * sizeof *at);
    }
    if (is(at, OP_VARIABLE) && at[2] == variable) {
      append_instruction(output, OP_CONSTANT, type, constant, dims);
    }
  }
  return buffer_status(output);
}
