// The test driver's modules and kernels. llvm-spirv turns SPIR-V into bitcode, which PoCL builds.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "plugins/common/spirv.h"
#include "plugins/common/workspace.h"

enum { MAX_KERNELS = 64, MAX_ARGS = 32, MAX_VALUE = 256 };
enum { MAX_GROUP_SIZE_TYPE = 0x10013, SUB_GROUP_SIZE = 8 };

// A "native binary" is this and then the SPIR-V.
struct native_header {
  char magic[8];
  uint32_t model;
  uint32_t has_wide_addressing;
};

struct arg {
  bool is_set;
  size_t size;
  _Alignas(16) char value[MAX_VALUE];
};

// NOLINTBEGIN(bugprone-reserved-identifier): the headers name these
struct _ze_module_handle_t {
  struct native_header header;
  struct spirv_module spirv;
  cl_program program;
  char names[4096];
  int kernel_count;
};

struct _ze_module_build_log_handle_t {
  char text[1024];
};

struct _ze_kernel_handle_t {
  ze_module_handle_t module;
  cl_kernel handle;
  struct spirv_signature signature;
  uint32_t max_group_size;
  size_t group[3], offset[3];
  struct arg args[MAX_ARGS];
  pthread_t setter; // of its first argument since the last append
  ze_kernel_indirect_access_flags_t indirect_access;
  int pending_launches;
};
// NOLINTEND(bugprone-reserved-identifier)

struct launch {
  ze_kernel_handle_t kernel;
  size_t global[3], local[3], offset[3];
  struct arg args[MAX_ARGS];
  struct allocation *uses[MAX_ARGS];
  uint64_t last_held; // 0 without indirect access
};

// ---- Modules

static bool translate(const struct spirv_module *spirv, struct buffer *bitcode) {
  struct temp_folder workspace;
  char input[PATH_MAX];
  char output[PATH_MAX];
  if (workspace_create(&workspace)) return false;
  const char *command[] = {LLVM_SPIRV,
                           "-r",
                           "--spirv-target-env=CL1.2",
                           workspace_path(&workspace, "in.spv", input),
                           "-o",
                           workspace_path(&workspace, "out.bc", output),
                           NULL};
  bool is_done = !workspace_write(&workspace, "in.spv", spirv->words, spirv->word_count * 4) &&
                 !workspace_run(&workspace, command, "out.bc", bitcode);
  temp_folder_remove(&workspace);
  return is_done;
}

static bool build(ze_module_handle_t module, const uint8_t *spirv, size_t size) {
  struct buffer bitcode = {0};
  if (!spirv_read(spirv, size, &module->spirv) && translate(&module->spirv, &bitcode)) {
    module->program =
        engine.api.clCreateProgramWithBinary(engine.context, 1, &engine.device, &bitcode.size,
                                             (const uint8_t **)&bitcode.data, NULL, NULL);
  }
  buffer_free(&bitcode);
  return module->program &&
         !engine.api.clBuildProgram(module->program, 1, &engine.device, "-x spir -spir-std=1.2",
                                    NULL, NULL) &&
         !engine.api.clGetProgramInfo(module->program, CL_PROGRAM_KERNEL_NAMES,
                                      sizeof module->names - 1, module->names, NULL);
}

static ze_result_t destroy_module(ze_module_handle_t module) {
  DEMAND(module->kernel_count == 0, "the module still has kernels");
  if (module->program) engine.api.clReleaseProgram(module->program);
  spirv_free(&module->spirv);
  return object_destroy(module);
}

static ze_result_t create_module(ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_module_desc_t *how, ze_module_handle_t *module,
                                 ze_module_build_log_handle_t *log) {
  (void)context;
  DEMAND_PLAIN(how, MODULE_DESC);
  DEMAND(how->format <= ZE_MODULE_FORMAT_NATIVE && log, "format, or no place for the log");
  *log = object_create(sizeof **log);
  bool is_wide =
      how->pBuildFlags && strstr(how->pBuildFlags, "-ze-opt-greater-than-4GB-buffer-required");
  struct native_header header = {"TestGPU", device->model, is_wide};
  size_t skipped = how->format == ZE_MODULE_FORMAT_NATIVE ? sizeof header : 0;
  if (skipped && (how->inputSize <= skipped ||
                  memcmp(how->pInputModule, &header,
                         offsetof(struct native_header, has_wide_addressing)) != 0)) {
    return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  }
  memcpy(&header, how->pInputModule, skipped);
  driver_control.spirv_builds += !skipped;
  *module = object_create(sizeof **module);
  (*module)->header = header;
  if (build(*module, how->pInputModule + skipped, how->inputSize - skipped)) {
    for (char *separator = (*module)->names; (separator = strchr(separator, ';'));) {
      *separator++ = '\0';
    }
    return ZE_RESULT_SUCCESS;
  }
  snprintf((*log)->text, sizeof(*log)->text, "PoCL could not build the module");
  destroy_module(*module);
  *module = NULL;
  return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
}

static ze_result_t get_binary(ze_module_handle_t module, size_t *size, uint8_t *binary) {
  size_t total = sizeof module->header + module->spirv.word_count * 4;
  DEMAND(!binary || *size == total, "the size must be asked for first");
  *size = total;
  if (!binary) return ZE_RESULT_SUCCESS;
  memcpy(binary, &module->header, sizeof module->header);
  memcpy(binary + sizeof module->header, module->spirv.words, module->spirv.word_count * 4);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_names(ze_module_handle_t module, uint32_t *count, const char **names) {
  uint32_t total = 0;
  for (const char *name = module->names; *name; name += strlen(name) + 1, total++) {
    if (names && total < *count) names[total] = name;
  }
  if (*count == 0) *count = total;
  return ZE_RESULT_SUCCESS;
}

void add_module_functions(ze_module_dditable_t *table) {
  table->pfnCreate = create_module;
  table->pfnDestroy = destroy_module;
  table->pfnGetNativeBinary = get_binary;
  table->pfnGetKernelNames = get_names;
}

static ze_result_t read_log(ze_module_build_log_handle_t log, size_t *size, char *text) {
  if (text) snprintf(text, *size, "%s", log->text);
  *size = strlen(log->text) + 1;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_log(ze_module_build_log_handle_t log) {
  return object_destroy(log);
}

void add_log_functions(ze_module_build_log_dditable_t *table) {
  table->pfnGetString = read_log;
  table->pfnDestroy = destroy_log;
}

// ---- Kernels

static ze_result_t destroy_kernel(ze_kernel_handle_t kernel) {
  LOCK_DRIVER();
  DEMAND(kernel->pending_launches == 0, "the kernel has unfinished launches");
  kernel->module->kernel_count--;
  engine.api.clReleaseKernel(kernel->handle);
  return object_destroy(kernel);
}

static cl_kernel find_kernel(cl_program program, const char *name) {
  cl_kernel all[MAX_KERNELS];
  cl_kernel found = NULL;
  cl_uint count = 0;
  engine.api.clCreateKernelsInProgram(program, MAX_KERNELS, all, &count);
  for (cl_uint i = 0; i < count; i++) {
    char text[256] = "";
    engine.api.clGetKernelInfo(all[i], CL_KERNEL_FUNCTION_NAME, sizeof text, text, NULL);
    if (strcmp(text, name) == 0) {
      found = all[i];
    } else {
      engine.api.clReleaseKernel(all[i]);
    }
  }
  return found;
}

static ze_result_t create_kernel(ze_module_handle_t module, const ze_kernel_desc_t *how,
                                 ze_kernel_handle_t *kernel) {
  LOCK_DRIVER();
  DEMAND_PLAIN(how, KERNEL_DESC);
  struct spirv_signature signature;
  DEMAND(spirv_find_kernel(&module->spirv, how->pKernelName, &signature) &&
             signature.count <= MAX_ARGS,
         "no such kernel, or one with too many parameters");
  *kernel = object_create(sizeof **kernel);
  (*kernel)->module = module;
  (*kernel)->signature = signature;
  (*kernel)->handle = find_kernel(module->program, how->pKernelName);
  bool is_heavy = strncmp(how->pKernelName, "heavy", strlen("heavy")) == 0;
  (*kernel)->max_group_size = is_heavy ? DRIVER_HEAVY_GROUP_SIZE : MAX_GROUP_SIZE;
  module->kernel_count++;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_properties(ze_kernel_handle_t kernel, ze_kernel_properties_t *out) {
  DEMAND_TYPE(out, KERNEL_PROPERTIES);
  ze_base_properties_t *next = out->pNext;
  if (next) {
    DEMAND(
        api_minor >= 7 && next->stype == (ze_structure_type_t)MAX_GROUP_SIZE_TYPE && !next->pNext,
        "the extension is not offered");
    *(uint32_t *)(next + 1) = kernel->max_group_size;
  }
  // So that each way to learn the limit is the only one.
  out->maxSubgroupSize = SUB_GROUP_SIZE;
  out->maxNumSubgroups = (api_minor < 7 ? kernel->max_group_size : MAX_GROUP_SIZE) / SUB_GROUP_SIZE;
  size_t required[3] = {0};
  engine.api.clGetKernelWorkGroupInfo(kernel->handle, engine.device,
                                      CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required,
                                      NULL);
  out->numKernelArgs = (uint32_t)kernel->signature.count;
  out->requiredGroupSizeX = (uint32_t)required[0];
  out->requiredGroupSizeY = (uint32_t)required[1];
  out->requiredGroupSizeZ = (uint32_t)required[2];
  return ZE_RESULT_SUCCESS;
}

static ze_result_t set_indirect_access(ze_kernel_handle_t kernel,
                                       ze_kernel_indirect_access_flags_t flags) {
  kernel->indirect_access = flags;
  return ZE_RESULT_SUCCESS;
}

// Like Intel's, it takes a value of the wrong size without complaint.
static ze_result_t set_arg(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                           const void *value) {
  LOCK_DRIVER();
  DEMAND(index < kernel->signature.count, "no such argument");
  if (index == 0) kernel->setter = pthread_self();
  DEMAND(pthread_equal(kernel->setter, pthread_self()), "two threads are setting arguments");
  bool is_local = kernel->signature.params[index].kind == ANYDEV_ARG_LOCAL;
  DEMAND(!is_local || !value, "local memory is a size with no value");
  struct arg *arg = &kernel->args[index];
  *arg = (struct arg){.is_set = true, .size = size};
  if (value) memcpy(arg->value, value, size < MAX_VALUE ? size : MAX_VALUE);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t set_group(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  LOCK_DRIVER();
  DEMAND((uint64_t)x * y * z - 1 < kernel->max_group_size, "the group is too large for the kernel");
  memcpy(kernel->group, (size_t[]){x, y, z}, sizeof kernel->group);
  return ZE_RESULT_SUCCESS;
}

ze_result_t kernel_set_offset(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  LOCK_DRIVER();
  DEMAND(api_minor >= 7, "the extension is not offered");
  memcpy(kernel->offset, (size_t[]){x, y, z}, sizeof kernel->offset);
  return ZE_RESULT_SUCCESS;
}

// Few sizes, since PoCL compiles the kernel again for each.
static ze_result_t suggest_group(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z,
                                 uint32_t *group_x, uint32_t *group_y, uint32_t *group_z) {
  DEMAND(kernel && x && y && z, "a global size is 0");
  *group_x = x % 32 == 0 ? 32 : 1;
  *group_y = *group_z = 1;
  return ZE_RESULT_SUCCESS;
}

void add_kernel_functions(ze_kernel_dditable_t *table) {
  table->pfnCreate = create_kernel;
  table->pfnDestroy = destroy_kernel;
  table->pfnGetProperties = get_properties;
  table->pfnSetIndirectAccess = set_indirect_access;
  table->pfnSetArgumentValue = set_arg;
  table->pfnSetGroupSize = set_group;
  table->pfnSuggestGroupSize = suggest_group;
}

// ---- Launches, under the lock

static void *pointer_in(const struct arg *arg) {
  void *pointer;
  memcpy(&pointer, arg->value, sizeof pointer);
  return pointer;
}

ze_result_t launch_capture(ze_kernel_handle_t kernel, const ze_group_count_t *groups,
                           struct launch **launch) {
  DEMAND(kernel->group[0], "the group size is not set");
  DEMAND(!kernel->signature.count || pthread_equal(kernel->setter, pthread_self()),
         "another thread has set the arguments");
  struct launch captured = {
      .kernel = kernel, .global = {groups->groupCountX, groups->groupCountY, groups->groupCountZ}};
  for (int i = 0; i < 3; i++) {
    captured.local[i] = kernel->group[i];
    captured.global[i] *= kernel->group[i];
    captured.offset[i] = kernel->offset[i];
    DEMAND(captured.offset[i] + captured.global[i] - 1 <= UINT32_MAX, "ids have 32 bits");
  }
  memcpy(captured.args, kernel->args, sizeof captured.args);
  *launch = memcpy(object_create(sizeof captured), &captured, sizeof captured);
  return ZE_RESULT_SUCCESS;
}

ze_result_t launch_submit(const struct launch *captured, struct launch **launch) {
  ze_kernel_handle_t kernel = captured->kernel;
  struct launch copy = *captured;
  for (size_t i = 0; i < kernel->signature.count; i++) {
    const struct arg *arg = &copy.args[i];
    DEMAND(arg->is_set, "an argument is not set");
    const anydev_param *param = &kernel->signature.params[i];
    if (param->kind == ANYDEV_ARG_IMAGE && image_arg_capture(param, pointer_in(arg))) {
      return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
    if (param->kind != ANYDEV_ARG_POINTER || !pointer_in(arg)) continue;
    copy.uses[i] = allocation_find(pointer_in(arg));
    DEMAND(copy.uses[i], "a pointer is not into the driver's memory");
    DEMAND(
        copy.uses[i]->size <= DRIVER_MAX_ALLOC_BYTES || kernel->module->header.has_wide_addressing,
        "the module was not built for an allocation this large");
  }
  for (size_t i = 0; i < MAX_ARGS; i++) {
    if (copy.uses[i]) copy.uses[i]->pending_commands++;
  }
  if (kernel->indirect_access) copy.last_held = hold_all_allocations();
  kernel->pending_launches++;
  *launch = memcpy(object_create(sizeof copy), &copy, sizeof copy);
  return ZE_RESULT_SUCCESS;
}

void launch_run_and_free(struct launch *launch) {
  ze_kernel_handle_t kernel = launch->kernel;
  cl_int error = CL_SUCCESS;
  for (cl_uint i = 0; i < kernel->signature.count; i++) {
    const struct arg *arg = &launch->args[i];
    const anydev_param *param = &kernel->signature.params[i];
    if (param->kind == ANYDEV_ARG_POINTER) {
      error |= engine.api.clSetKernelArgSVMPointer(kernel->handle, i, pointer_in(arg));
    } else if (param->kind == ANYDEV_ARG_IMAGE || param->kind == ANYDEV_ARG_SAMPLER) {
      error |= image_arg_set(kernel->handle, i, param->kind, pointer_in(arg));
    } else if (param->kind == ANYDEV_ARG_LOCAL) {
      error |= engine.api.clSetKernelArg(kernel->handle, i, arg->size, NULL);
    } else {
      error |= engine.api.clSetKernelArg(kernel->handle, i, param->size, arg->value);
    }
    if (launch->uses[i]) launch->uses[i]->pending_commands--;
  }
  // Level Zero has no count of dimensions, so drivers go by the sizes.
  cl_uint dims = 3;
  while (dims > 1 && launch->global[dims - 1] == 1 && !launch->offset[dims - 1]) {
    dims--;
  }
  error |= engine.api.clEnqueueNDRangeKernel(engine.queue, kernel->handle, dims, launch->offset,
                                             launch->global, launch->local, 0, NULL, NULL);
  if (error | engine.api.clFinish(engine.queue)) violation(__func__, "PoCL refused the launch");
  release_all_allocations(launch->last_held);
  driver_control.launches++;
  kernel->pending_launches--;
  object_destroy(launch);
}
