// Programs, which are the code of formats/vulkan_code.h.
#include <stdlib.h>
#include <string.h>

#include "plugins/common/saved.h"
#include "plugins/vulkan/backend.h"

enum { CONSTANT_ALIGNMENT = 4096 };

const char *const *vulkan_targets(anydev_plugin_device *device) {
  static const char *const targets[] = {"vulkan", NULL};
  (void)device;
  return targets;
}

static anydev_status place_constants(anydev_plugin_program *program) {
  const struct vulkan_code *code = &program->code;
  const struct allocation *constants = &program->constants;
  if (!code->constants.length) return ANYDEV_OK;
  TRY(allocate(program->device, FOR_SENDING, code->constants.length, CONSTANT_ALIGNMENT,
               &program->constants));
  memcpy(constants->mapped, code->constants.start, code->constants.length);
  for (size_t i = 0; i < code->relocations.length / 4; i++) {
    uint32_t at = vulkan_word_at(code->relocations, i);
    uint64_t address;
    memcpy(&address, code->constants.start + at, sizeof address);
    address += constants->address;
    memcpy(constants->mapped + at, &address, sizeof address);
  }
  return ANYDEV_OK;
}

static anydev_status add_kernel(anydev_plugin_program *program, struct vulkan_code *rest,
                                anydev_plugin_report_kernel report, void *context) {
  anydev_plugin_kernel *kernel = malloc(sizeof *kernel);
  if (!kernel) return fail_no_memory();
  *kernel = (anydev_plugin_kernel){
      .next = program->kernels, .program = program, .lock = OS_MUTEX_INIT(RANK_KERNEL)};
  program->kernels = kernel;
  const struct vulkan_kernel *code = &kernel->code;
  if (!vulkan_code_read_kernel(rest, &kernel->code)) return fail_damaged_binary();
  TRY(check_kernel(program->device, code));
  anydev_plugin_kernel_info info = {.struct_size = sizeof info,
                                    .name = code->name,
                                    .kernel = kernel,
                                    .param_count = code->param_count,
                                    .params = code->params,
                                    .local_memory_bytes = code->local_bytes};
  memcpy(info.required_group, code->required_group, sizeof info.required_group);
  return report(context, &info);
}

static anydev_status load(anydev_plugin_program *program, anydev_plugin_report_kernel report,
                          void *context) {
  TRY(buffer_status(&program->saved));
  const char *problem = vulkan_code_read(buffer_slice(&program->saved), &program->code);
  if (problem) return fail(ANYDEV_ERROR_BUILD, "the saved program %s", problem);
  for (struct vulkan_code rest = program->code; rest.kernels.length;) {
    TRY(add_kernel(program, &rest, report, context));
  }
  TRY(place_constants(program));
  // A driver ignores what another has cached.
  struct buffer aligned = {0};
  buffer_append(&aligned, program->code.pipelines.start, program->code.pipelines.length);
  VkPipelineCacheCreateInfo info = {TYPE(PIPELINE_CACHE_CREATE_INFO),
                                    .initialDataSize = aligned.size, .pInitialData = aligned.data};
  anydev_status status = CALL(program->device, vkCreatePipelineCache, &info, NULL, &program->cache);
  buffer_free(&aligned);
  return status;
}

anydev_status vulkan_program_create(anydev_plugin_device *device,
                                    const anydev_plugin_source *source,
                                    anydev_plugin_report_kernel report, void *context,
                                    anydev_plugin_program **program) {
  if (source->format != ANYDEV_FORMAT_NATIVE)
    return fail_format(source->format, ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE));
  *program = calloc(1, sizeof **program);
  if (!*program) return fail_no_memory();
  (*program)->device = device;
  buffer_append(&(*program)->saved, source->data, source->size);
  anydev_status status = load(*program, report, context);
  if (status != ANYDEV_OK) vulkan_program_destroy(*program);
  return status;
}

void vulkan_program_destroy(anydev_plugin_program *program) {
  for (anydev_plugin_kernel *kernel = program->kernels, *next; kernel; kernel = next) {
    next = kernel->next;
    pipelines_destroy(kernel);
    free(kernel);
  }
  DESTROY(program->device, PipelineCache, program->cache);
  release(program->device, &program->constants);
  buffer_free(&program->saved);
  free(program);
}

// It includes the pipelines that launches have needed so far.
anydev_status vulkan_program_binary(anydev_plugin_program *program,
                                    anydev_plugin_report_binary report, void *context) {
  struct vulkan_code code = program->code;
  size_t size = 0;
  TRY(CALL(program->device, vkGetPipelineCacheData, program->cache, &size, NULL));
  char *pipelines = malloc(size + 1);
  if (!pipelines) return fail_no_memory();
  struct buffer binary = {0};
  anydev_status status =
      CALL(program->device, vkGetPipelineCacheData, program->cache, &size, pipelines);
  if (status == ANYDEV_OK) {
    code.pipelines = (struct slice){pipelines, size};
    vulkan_code_write(&code, &binary);
    status = buffer_status(&binary);
  }
  if (status == ANYDEV_OK) status = report(context, binary.data, binary.size);
  buffer_free(&binary);
  free(pipelines);
  return status;
}
