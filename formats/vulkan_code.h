// The form in which the Vulkan plugin loads and saves a program, and the code of the target
// `vulkan`. Each kernel is a SPIR-V module of its own.
#pragma once

#include "anydev/anydev.h"
#include "base/buffer.h"

struct vulkan_code {
  struct slice constants;
  struct slice relocations; // 32-bit offsets of the 64-bit words there that are offsets themselves
  struct slice kernels;
  struct slice pipelines; // what a driver has cached, if anything
};

struct vulkan_kernel {
  const char *name;
  const char *problem; // "", or why it has no code, to follow its name
  struct slice spirv;

  // The push constants are these words of the block, by their 32-bit indices. If the kernel needs
  // more, the address of the whole block follows in the last two.
  struct slice pushed;
  bool needs_block;

  size_t block_bytes, local_bytes;
  size_t required_group[3];
  size_t flat_dims; // a range with up to this many dimensions may be a flat grid
  bool prints;

  // In the block, a pointer has 64 bits, and one to local memory has 32.
  size_t param_count;
  anydev_param params[ANYDEV_MAX_ARGS];
  size_t offsets[ANYDEV_MAX_ARGS];
};

void vulkan_code_write(const struct vulkan_code *code, struct buffer *binary);
void vulkan_code_write_kernel(const struct vulkan_kernel *kernel, struct buffer *kernels);

// Returns NULL, or what is wrong, to follow the words "the saved program". The parts point into
// `binary`, and are not aligned.
const char *vulkan_code_read(struct slice binary, struct vulkan_code *code);

// Takes one kernel off the front of the code's `kernels`, or returns false if that is damaged.
bool vulkan_code_read_kernel(struct vulkan_code *code, struct vulkan_kernel *kernel);

// One of the numbers of `relocations`, `pushed` or `spirv`.
uint32_t vulkan_word_at(struct slice words, size_t index);
