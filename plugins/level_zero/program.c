// Modules and their kernels.
//
// A native binary loads only on the model of GPU that it was built for. A program's binary is
// therefore saved with the SPIR-V and the options, to build from anywhere else.
#include <stdlib.h>
#include <string.h>

#include "plugins/common/saved.h"
#include "plugins/common/variables.h"
#include "plugins/level_zero/level_zero.h"

// Without it, a kernel's offsets into an allocation have 32 bits.
#define LARGE_ALLOCATIONS_OPTION "-ze-opt-greater-than-4GB-buffer-required"

// A saved program's variant says whether its native part can address large allocations. Its fields
// are the sizes of the three parts, and then the parts. The options end with a NUL.
#define SAVED_MARK "anyze01"

struct anydev_plugin_program {
  anydev_plugin_device *device;
  ze_module_handle_t module;
  struct spirv_module spirv; // empty for a driver's own binary
  struct buffer options;
  struct buffer log; // kept, since an undefined function fails only when a kernel is created
  uint32_t kernel_count;
  anydev_plugin_kernel *kernels;

  bool reads_work_dim;
  os_mutex variant_lock;
  anydev_plugin_program *variants[2]; // in which get_work_dim() is 2 and 3, once they are needed
};

// ---- Building

// With several drivers, a loader wraps their handles. Debian 12's forgets to wrap the log of a
// build that failed, and then crashes on it. Loaders that have zeInitDrivers do not.
static bool loses_failed_logs(const anydev_plugin_device *device) {
  const struct ze_api *api = &device->api;
  void *raw = device->driver;
  if (api->zeInitDrivers) return false;
  return !api->zelLoaderTranslateHandle || api->zelLoaderTranslateHandle(0, device->driver, &raw) ||
         raw != device->driver;
}

static void keep_log(anydev_plugin_program *program, ze_module_build_log_handle_t log) {
  const struct ze_api *api = &program->device->api;
  size_t size = 0;
  api->zeModuleBuildLogGetString(log, &size, NULL);
  char *text = buffer_extend(&program->log, size);
  if (text && api->zeModuleBuildLogGetString(log, &size, text) != ZE_RESULT_SUCCESS) text[0] = '\0';
  api->zeModuleBuildLogDestroy(log);
}

static anydev_status check_build(const anydev_plugin_program *program, const char *call,
                                 ze_result_t result) {
  anydev_status status = ze_check(call, result);
  if (status != ANYDEV_ERROR_BUILD || !*buffer_text(&program->log)) return status;
  return fail(status, "the driver's build failed:\n%s", program->log.data);
}

static anydev_status create_module(anydev_plugin_program *program, ze_module_format_t format,
                                   const void *data, size_t size) {
  const anydev_plugin_device *device = program->device;
  struct buffer flags = {0};
  buffer_print(&flags, "%s %s", device->has_large_allocations ? LARGE_ALLOCATIONS_OPTION : "",
               buffer_text(&program->options));
  TRY(buffer_status(&flags));
  ze_module_desc_t description = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                  .format = format,
                                  .inputSize = size,
                                  .pInputModule = data,
                                  .pBuildFlags = flags.data};
  ze_module_handle_t module = NULL;
  ze_module_build_log_handle_t log = NULL;
  ze_result_t result =
      device->api.zeModuleCreate(device->context, device->handle, &description, &module, &log);
  if (result == ZE_RESULT_SUCCESS) program->module = module;
  buffer_free(&program->log);
  if (log && (result == ZE_RESULT_SUCCESS || !loses_failed_logs(device))) keep_log(program, log);
  buffer_free(&flags);
  return check_build(program, "zeModuleCreate", result);
}

static anydev_status build_spirv(anydev_plugin_program *program, const void *data, size_t size) {
  TRY(spirv_read(data, size, &program->spirv));
  return create_module(program, ZE_MODULE_FORMAT_IL_SPIRV, program->spirv.words, size);
}

static anydev_status build_source(anydev_plugin_program *program,
                                  const anydev_plugin_source *source) {
  struct buffer spirv = {0};
  anydev_status status = ocloc_compile(program->device, source, &program->options, &spirv);
  if (status == ANYDEV_OK) status = build_spirv(program, spirv.data, spirv.size);
  buffer_free(&spirv);
  return status;
}

static anydev_status load_binary(anydev_plugin_program *program, struct slice binary) {
  struct saved saved;
  if (!saved_open(binary, SAVED_MARK, &saved)) {
    return create_module(program, ZE_MODULE_FORMAT_NATIVE, binary.start, binary.length);
  }
  uint64_t native_size = wire_get_number(&saved.fields);
  uint64_t spirv_size = wire_get_number(&saved.fields);
  uint64_t options_size = wire_get_number(&saved.fields);
  struct slice native = wire_take(&saved.fields, native_size);
  struct slice spirv = wire_take(&saved.fields, spirv_size);
  struct slice options = wire_take(&saved.fields, options_size);
  TRY(saved_close(&saved));
  if (!options.length || slice_end(options)[-1] != '\0') return fail_damaged_binary();
  buffer_free(&program->options);
  buffer_print(&program->options, "%s", options.start);
  TRY(buffer_status(&program->options));
  if (spirv.length) TRY(spirv_read(spirv.start, spirv.length, &program->spirv));
  bool is_outgrown = program->device->has_large_allocations && !saved.variant;
  if (!spirv.length || !is_outgrown) {
    anydev_status status =
        create_module(program, ZE_MODULE_FORMAT_NATIVE, native.start, native.length);
    if (status != ANYDEV_ERROR_BUILD || !spirv.length) return status;
  }
  core->log_message(ANYDEV_LOG_INFO,
                    "the saved code does not suit this GPU; building from its SPIR-V");
  return create_module(program, ZE_MODULE_FORMAT_IL_SPIRV, program->spirv.words, spirv.length);
}

static anydev_status build(anydev_plugin_program *program, const anydev_plugin_source *source) {
  uint32_t formats = program->device->formats;
  // Source goes on even without a compiler, whose absence makes the better message.
  bool is_source = source->format == ANYDEV_FORMAT_OPENCL_C;
  if (!(formats & ANYDEV_FORMAT_BIT(is_source ? ANYDEV_FORMAT_SPIRV : source->format))) {
    return fail_format(source->format, formats);
  }
  if (is_source) return build_source(program, source);
  buffer_print(&program->options, "%s", source->options);
  TRY(buffer_status(&program->options));
  if (source->format == ANYDEV_FORMAT_SPIRV)
    return build_spirv(program, source->data, source->size);
  return load_binary(program, (struct slice){source->data, source->size});
}

// ---- Kernels

static uint32_t lower_limit(uint32_t limit, uint32_t other) {
  return other && other < limit ? other : limit;
}

// A kernel that needs many registers gets smaller groups than the device allows. Before the
// extension, only its count of sub-groups shows that.
static anydev_status read_properties(anydev_plugin_kernel *kernel,
                                     ze_kernel_properties_t *properties) {
  const anydev_plugin_device *device = kernel->program->device;
  struct max_group_size_properties own = {STRUCTURE_TYPE_MAX_GROUP_SIZE, NULL, 0};
  *properties = (ze_kernel_properties_t){.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
                                         .pNext = device->has_group_size_query ? &own : NULL};
  ze_result_t result = device->api.zeKernelGetProperties(kernel->handle, properties);
  properties->pNext = NULL;
  if (!own.size) own.size = properties->maxNumSubgroups * properties->maxSubgroupSize;
  kernel->max_group_size = lower_limit(device->compute.maxTotalGroupSize, own.size);
  kernel->local_bytes = properties->localMemSize;
  return ze_check("zeKernelGetProperties", result);
}

static anydev_status add_kernel(anydev_plugin_program *program, const char *name,
                                anydev_plugin_report_kernel report, void *context) {
  const anydev_plugin_device *device = program->device;
  anydev_plugin_kernel *kernel = &program->kernels[program->kernel_count];
  *kernel =
      (anydev_plugin_kernel){.lock = OS_MUTEX_INIT(RANK_KERNEL), .program = program, .name = name};
  ze_kernel_desc_t description = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
  TRY(check_build(program, "zeKernelCreate",
                  device->api.zeKernelCreate(program->module, &description, &kernel->handle)));
  program->kernel_count++;
  ze_kernel_properties_t properties;
  TRY(read_properties(kernel, &properties));
  anydev_plugin_kernel_info info = {
      .struct_size = sizeof info,
      .name = name,
      .kernel = kernel,
      .param_count = properties.numKernelArgs,
      .max_group_size = kernel->max_group_size,
      .required_group = {properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                         properties.requiredGroupSizeZ},
      .local_memory_bytes = properties.localMemSize};
  struct spirv_signature signature;
  if (spirv_find_kernel(&program->spirv, name, &signature) && signature.count == info.param_count) {
    info.params = signature.params;
    info.param_names = signature.names;
  }
  return report(context, &info);
}

static anydev_status add_kernels(anydev_plugin_program *program, anydev_plugin_report_kernel report,
                                 void *context) {
  uint32_t count = 0;
  TRY(CALL(program->device, zeModuleGetKernelNames, program->module, &count, NULL));
  if (count == 0) return ANYDEV_OK;
  program->kernels = calloc(count, sizeof *program->kernels);
  const char **names = calloc(count, sizeof *names);
  anydev_status status = program->kernels && names ? CALL(program->device, zeModuleGetKernelNames,
                                                          program->module, &count, names)
                                                   : fail_no_memory();
  bool may_split = program->device->has_offsets && spirv_sees_only_global_ids(&program->spirv);
  for (uint32_t i = 0; status == ANYDEV_OK && i < count; i++) {
    status = add_kernel(program, names[i], report, context);
    program->kernels[i].may_split = may_split;
  }
  free(names);
  return status;
}

// ---- Programs

anydev_status level_zero_program_create(anydev_plugin_device *device,
                                        const anydev_plugin_source *source,
                                        anydev_plugin_report_kernel report, void *context,
                                        anydev_plugin_program **program) {
  *program = calloc(1, sizeof **program);
  if (!*program) return fail_no_memory();
  (*program)->device = device;
  os_mutex_init(&(*program)->variant_lock, RANK_PROGRAM);
  anydev_status status = build(*program, source);
  if (status == ANYDEV_OK) status = add_kernels(*program, report, context);
  (*program)->reads_work_dim = work_dim_is_read(&(*program)->spirv);
  if (status != ANYDEV_OK) level_zero_program_destroy(*program);
  return status;
}

static void destroy(anydev_plugin_program *program) {
  if (!program) return;
  const struct ze_api *api = &program->device->api;
  for (uint32_t i = 0; i < program->kernel_count; i++) {
    api->zeKernelDestroy(program->kernels[i].handle);
  }
  if (program->module) api->zeModuleDestroy(program->module);
  spirv_free(&program->spirv);
  buffer_free(&program->options);
  buffer_free(&program->log);
  free(program->kernels);
  free(program);
}

void level_zero_program_destroy(anydev_plugin_program *program) {
  destroy(program->variants[0]);
  destroy(program->variants[1]);
  destroy(program);
}

static anydev_status write_saved(const anydev_plugin_program *program, struct buffer *binary) {
  const anydev_plugin_device *device = program->device;
  size_t native_size = 0;
  TRY(CALL(device, zeModuleGetNativeBinary, program->module, &native_size, NULL));
  size_t spirv_size = program->spirv.word_count * sizeof *program->spirv.words;
  saved_begin(binary, SAVED_MARK, device->has_large_allocations);
  wire_put_number(binary, native_size);
  wire_put_number(binary, spirv_size);
  wire_put_number(binary, program->options.size + 1);
  uint8_t *native = buffer_extend(binary, native_size);
  TRY(buffer_status(binary));
  TRY(CALL(device, zeModuleGetNativeBinary, program->module, &native_size, native));
  buffer_append(binary, program->spirv.words, spirv_size);
  buffer_append(binary, buffer_text(&program->options), program->options.size + 1);
  return buffer_status(binary);
}

anydev_status level_zero_program_binary(anydev_plugin_program *program,
                                        anydev_plugin_report_binary report, void *context) {
  struct buffer binary = {0};
  anydev_status status = write_saved(program, &binary);
  if (status == ANYDEV_OK) status = report(context, binary.data, binary.size);
  buffer_free(&binary);
  return status;
}

anydev_status level_zero_build_identity(anydev_plugin_device *device, anydev_format format,
                                        anydev_plugin_report_binary report, void *context) {
  uint32_t target[] = {device->properties.vendorId, device->properties.deviceId,
                       device->has_large_allocations};
  TRY(report(context, target, sizeof target));
  TRY(build_variables_report(report, context));
  if (format != ANYDEV_FORMAT_OPENCL_C) return ANYDEV_OK;
  return ocloc_report_identity(device, report, context);
}

// ---- Variants

static anydev_status ignore_kernel(void *context, const anydev_plugin_kernel_info *info) {
  (void)context;
  (void)info;
  return ANYDEV_OK;
}

static anydev_status build_variant(const anydev_plugin_program *program, uint32_t dims,
                                   anydev_plugin_program **variant) {
  struct buffer spirv = {0};
  anydev_plugin_program *built = NULL;
  anydev_status status = work_dim_fix(&program->spirv, dims, &spirv);
  anydev_plugin_source source = {sizeof source, ANYDEV_FORMAT_SPIRV, spirv.data, spirv.size,
                                 buffer_text(&program->options)};
  if (status == ANYDEV_OK) {
    status = level_zero_program_create(program->device, &source, ignore_kernel, NULL, &built);
  }
  if (status == ANYDEV_OK) *variant = built;
  buffer_free(&spirv);
  return status;
}

anydev_status kernel_with_work_dim(anydev_plugin_kernel *kernel, uint32_t dims,
                                   anydev_plugin_kernel **result) {
  anydev_plugin_program *program = kernel->program;
  *result = kernel;
  if (!program->reads_work_dim) return ANYDEV_OK;
  assert(dims == 2 || dims == 3);
  anydev_plugin_program **variant = &program->variants[dims - 2];
  os_lock(&program->variant_lock);
  anydev_status status = *variant ? ANYDEV_OK : build_variant(program, dims, variant);
  os_unlock(&program->variant_lock);
  TRY(status);
  for (uint32_t i = 0; i < (*variant)->kernel_count; i++) {
    *result = &(*variant)->kernels[i];
    if (strcmp((*result)->name, kernel->name) == 0) return ANYDEV_OK;
  }
  return fail(ANYDEV_ERROR_BUILD, "the program's SPIR-V has no kernel \"%s\"", kernel->name);
}
