// The fake's modules and launches. Like the driver of CUDA 12.3, it cannot describe parameters.
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"

enum { STATIC_SHARED_BYTES = 64 };

struct CUmod_st {
  struct object object;
  bool is_cubin;
  size_t size;
  char image[];
};

struct CUfunc_st {
  struct object object;
  cu_module module;
  unsigned max_dynamic_bytes;
  char symbol[];
};

// As the real driver must, it takes the file's own word for its size.
static size_t size_of_cubin(const void *image) {
  const Elf64_Ehdr *header = image;
  size_t sections_end = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
  size_t segments_end = header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr);
  return sections_end > segments_end ? sections_end : segments_end;
}

// It takes any PTX that does not have the word "oops".
cu_result cuModuleLoadDataEx(cu_module *module, const void *image, unsigned count,
                             unsigned *options, void **values) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER &&
          options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  bool is_cubin = strncmp(image, ELFMAG, SELFMAG) == 0;
  if (is_cubin && control.refuses_cubins) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (!is_cubin && strstr(image, " oops")) {
    snprintf(values[0], address_of(values[1]), "ptxas: cannot parse oops");
    return CUDA_ERROR_INVALID_PTX;
  }
  size_t size = is_cubin ? size_of_cubin(image) : strlen(image);
  *module = object_create(MODULE, sizeof(struct CUmod_st) + size + 1);
  (*module)->is_cubin = is_cubin;
  (*module)->size = size;
  memcpy((*module)->image, image, size);
  control.last_image = (*module)->image;
  control.live_modules++;
  return CUDA_SUCCESS;
}

cu_result cuModuleUnload(cu_module module) {
  ENTER(NEEDS_CONTEXT);
  require_current(module, MODULE);
  require_unused(module, 0, 0);
  module->object.is_live = false;
  control.live_modules--;
  return CUDA_SUCCESS;
}

cu_result cuModuleGetFunction(cu_function *function, cu_module module, const char *symbol) {
  ENTER(NEEDS_CONTEXT);
  require_current(module, MODULE);
  size_t length = strlen(symbol);
  if (!memmem(module->image, module->size, symbol, length)) return CUDA_ERROR_NOT_FOUND;
  *function = object_create(FUNCTION, sizeof(struct CUfunc_st) + length + 1);
  (*function)->module = module;
  (*function)->max_dynamic_bytes = (48 << 10) - STATIC_SHARED_BYTES;
  memcpy((*function)->symbol, symbol, length + 1);
  return CUDA_SUCCESS;
}

cu_result cuFuncGetAttribute(int *value, unsigned attribute, cu_function function) {
  ENTER(NEEDS_CONTEXT);
  require_current(function, FUNCTION);
  REQUIRE(attribute <= CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  *value = attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? STATIC_SHARED_BYTES : 512;
  return CUDA_SUCCESS;
}

cu_result cuFuncSetAttribute(cu_function function, unsigned attribute, int value) {
  ENTER(NEEDS_CONTEXT);
  require_current(function, FUNCTION);
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  REQUIRE(value >= 0 && value + STATIC_SHARED_BYTES <= FAKE_SHARED_BYTES);
  function->max_dynamic_bytes = (unsigned)value;
  return CUDA_SUCCESS;
}

bool waits(cu_function function) {
  const char *start = strstr(function->module->image, function->symbol);
  const char *wait = strstr(start, "\tgriddepcontrol.wait;");
  return wait && wait < strstr(start, "\n}");
}

cu_module accept_grid(const cu_grid *grid, cu_context context) {
  cu_function function = grid->function;
  const unsigned *blocks = grid->blocks;
  const unsigned *threads = grid->threads;
  require_live(function, FUNCTION);
  require_live(function->module, MODULE);
  REQUIRE(function->object.context == context && !grid->extra);
  REQUIRE(blocks[0] - 1 < INT32_MAX && blocks[1] - 1 < UINT16_MAX && blocks[2] - 1 < UINT16_MAX);
  REQUIRE(threads[0] * threads[1] * threads[2] - 1 < 512 && threads[2] <= 64);
  REQUIRE(grid->shared_bytes <= function->max_dynamic_bytes);
  if (control.on_launch) {
    control.on_launch(&(struct fake_launch){function->symbol,
                                            function->module->is_cubin,
                                            {blocks[0], blocks[1], blocks[2]},
                                            {threads[0], threads[1], threads[2]},
                                            grid->shared_bytes,
                                            grid->params});
  }
  return function->module;
}

cu_result cuLaunchKernel(cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z,
                         unsigned shared_bytes, cu_stream stream, void **params, void **extra) {
  ENTER(NEEDS_INIT);
  cu_context context = context_of(stream);
  if (!current() && (!context || control.launches_need_a_context)) {
    return CUDA_ERROR_INVALID_CONTEXT;
  }
  if (context->fault) return context->fault;
  cu_grid grid = {
      function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, params, extra};
  submit_kernel(stream, accept_grid(&grid, context));
  return CUDA_SUCCESS;
}
