// Programs, which are the code of formats/amd_code.h.
#include <stdlib.h>
#include <string.h>

#include "plugins/common/elf.h"
#include "plugins/common/saved.h"
#include "plugins/hip/backend.h"

struct anydev_plugin_program {
  anydev_plugin_device *device;
  struct buffer saved;
  struct buffer object; // aligned. The runtime goes on reading it
  hip_module module;
  anydev_plugin_kernel *kernels; // a list
};

static anydev_status add_kernel(anydev_plugin_program *program, struct amd_code *rest,
                                anydev_plugin_report_kernel report, void *context) {
  const anydev_plugin_device *device = program->device;
  anydev_plugin_kernel *kernel = malloc(sizeof *kernel);
  if (!kernel) return fail_no_memory();
  *kernel = (anydev_plugin_kernel){.next = program->kernels, .object = rest->object};
  program->kernels = kernel;
  const struct amd_kernel *code = &kernel->code;
  if (!amd_code_read_kernel(rest, &kernel->code)) return fail_damaged_binary();
  int max_threads = 0;
  int static_bytes = 0;
  TRY(CALL(device, hipModuleGetFunction, &kernel->function, program->module, code->symbol));
  TRY(CALL(device, hipFuncGetAttribute, &max_threads, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
           kernel->function));
  TRY(CALL(device, hipFuncGetAttribute, &static_bytes, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
           kernel->function));
  kernel->max_block_size = (size_t)max_threads;
  kernel->max_dynamic_bytes =
      device->max_shared_bytes - MIN((size_t)static_bytes, device->max_shared_bytes);
  anydev_plugin_kernel_info info = {sizeof info,
                                    code->name,
                                    kernel,
                                    code->param_count,
                                    code->params,
                                    kernel->max_block_size,
                                    .local_memory_bytes = (size_t)static_bytes};
  memcpy(info.required_group, code->required_group, sizeof info.required_group);
  return report(context, &info);
}

static anydev_status check_target(const anydev_plugin_device *device, const char *target) {
  for (const char *const *each = device->own.targets; *each; each++) {
    if (strcmp(*each, target) == 0) return ANYDEV_OK;
  }
  return fail(ANYDEV_ERROR_BUILD, "the saved program is for %s, and the device takes %s", target,
              device->own.targets[0]);
}

static anydev_status load(anydev_plugin_program *program, anydev_plugin_report_kernel report,
                          void *context) {
  struct amd_code code;
  TRY(buffer_status(&program->saved));
  const char *problem = amd_code_read(buffer_slice(&program->saved), &code);
  if (problem) return fail(ANYDEV_ERROR_BUILD, "the saved program %s", problem);
  TRY(check_target(program->device, code.target));
  // The runtime is not told its size.
  if (!elf_is_whole(code.object)) return fail_damaged_binary();
  buffer_append(&program->object, code.object.start, code.object.length);
  TRY(buffer_status(&program->object));
  hip_module module = NULL;
  TRY(CALL(program->device, hipModuleLoadData, &module, program->object.data));
  program->module = module;
  while (code.kernels.length) {
    TRY(add_kernel(program, &code, report, context));
  }
  return ANYDEV_OK;
}

anydev_status gpu_program_create(anydev_plugin_device *device, const anydev_plugin_source *source,
                                 anydev_plugin_report_kernel report, void *context,
                                 anydev_plugin_program **program) {
  if (source->format != ANYDEV_FORMAT_NATIVE)
    return fail_format(source->format, ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE));
  *program = calloc(1, sizeof **program);
  if (!*program) return fail_no_memory();
  (*program)->device = device;
  buffer_append(&(*program)->saved, source->data, source->size);
  anydev_status status = load(*program, report, context);
  if (status != ANYDEV_OK) gpu_program_destroy(*program);
  return status;
}

void gpu_program_destroy(anydev_plugin_program *program) {
  if (program->module) (void)IN_CONTEXT(program->device, hipModuleUnload, program->module);
  for (anydev_plugin_kernel *kernel = program->kernels, *next; kernel; kernel = next) {
    next = kernel->next;
    free(kernel);
  }
  buffer_free(&program->object);
  buffer_free(&program->saved);
  free(program);
}

anydev_status gpu_program_binary(anydev_plugin_program *program, anydev_plugin_report_binary report,
                                 void *context) {
  return report(context, program->saved.data, program->saved.size);
}
