// Building programs, and learning what their kernels take.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/type_names.h"
#include "plugins/common/library.h"
#include "plugins/common/saved.h"
#include "plugins/common/spirv.h"
#include "plugins/common/variables.h"
#include "plugins/opencl/opencl.h"
#include "plugins/opencl/sight.h"

enum { NAME_SIZE = 64 };

// Many drivers forget in a binary which parameters are const or constant, and launches must be
// checked and ordered as they were before. So the fields of a saved program are the driver's bytes,
// and then each kernel's name and access letters, as strings, and its splitting. The variant has
// the bits below.
#define SAVED_MARK "anycl02"
#define SAVED_MARK_WITHOUT_SPLITTING "anycl01"
enum { HAD_PREAMBLE = 1, DRIVERS_NAMES = 2 };

struct anydev_plugin_program {
  anydev_plugin_device *device;
  cl_program handle;
  cl_uint kernel_count;
  anydev_plugin_kernel *kernels;
  struct spirv_module spirv; // if it was built from that
  struct source_sight sight; // while it is being built from OpenCL C
  bool has_preamble;
  bool keeps_drivers_names; // as the core's records of an earlier save have them
};

// ---- Kernels

struct param_texts {
  char name[NAME_SIZE], type_name[NAME_SIZE];
};

// Empty if the driver does not say, or it does not fit.
static void read_param_text(const struct opencl_api *api, cl_kernel kernel, cl_uint index,
                            cl_kernel_arg_info which, char text[NAME_SIZE]) {
  if (api->clGetKernelArgInfo(kernel, index, which, NAME_SIZE, text, NULL) != CL_SUCCESS) {
    text[0] = '\0';
  }
}

// Leaves a pointer alone. Some drivers give those an access qualifier too.
static void describe_image(const struct opencl_api *api, cl_kernel kernel, cl_uint index,
                           anydev_param *param, char type_name[NAME_SIZE]) {
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
  api->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access,
                          NULL);
  unsigned position = access - CL_KERNEL_ARG_ACCESS_READ_ONLY; // of its ANYDEV_IMAGE_ bit
  if (position > 2 || !type_name[0] || strchr(type_name, '*')) return;
  param->kind = ANYDEV_ARG_IMAGE;
  // Some start the name with the qualifier.
  const char *space = strrchr(type_name, ' ');
  char named[NAME_SIZE];
  snprintf(named, sizeof named, "%s %.48s", image_access_name(1U << position),
           space ? space + 1 : type_name);
  memcpy(type_name, named, sizeof named);
}

// Many drivers know this only for programs built from source.
static bool describe_param(const struct opencl_api *api, anydev_plugin_kernel *kernel,
                           cl_uint index, anydev_param *param, struct param_texts *texts) {
  cl_kernel_arg_address_qualifier space;
  if (api->clGetKernelArgInfo(kernel->handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                              &space, NULL) != CL_SUCCESS) {
    return false;
  }
  read_param_text(api, kernel->handle, index, CL_KERNEL_ARG_NAME, texts->name);
  read_param_text(api, kernel->handle, index, CL_KERNEL_ARG_TYPE_NAME, texts->type_name);
  const char *type_name = texts->type_name;
  *param = (anydev_param){ANYDEV_ARG_POINTER, 0, type_name, 0};
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) param->kind = ANYDEV_ARG_LOCAL;
  if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    param->kind = ANYDEV_ARG_VALUE;
    param->size = size_of_built_in_type(slice_of(type_name));
  }
  cl_kernel_arg_type_qualifier qualifiers = 0;
  api->clGetKernelArgInfo(kernel->handle, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                          &qualifiers, NULL);
  if (qualifiers & CL_KERNEL_ARG_TYPE_CONST) kernel->access[index] = ONLY_READS;
  if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT) kernel->access[index] = READS_CONSTANT;
  if (strcmp(type_name, "sampler_t") == 0) param->kind = ANYDEV_ARG_SAMPLER;
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL && !(qualifiers & CL_KERNEL_ARG_TYPE_PIPE)) {
    describe_image(api, kernel->handle, index, param, texts->type_name);
  }
  return true;
}

static void describe_limits(const anydev_plugin_device *device, anydev_plugin_kernel_info *info) {
  const struct opencl_api *api = &device->api;
  cl_kernel handle = info->kernel->handle;
  api->clGetKernelWorkGroupInfo(handle, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                sizeof info->max_group_size, &info->max_group_size, NULL);
  api->clGetKernelWorkGroupInfo(handle, device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                sizeof info->required_group, info->required_group, NULL);
  cl_ulong local_bytes = 0;
  api->clGetKernelWorkGroupInfo(handle, device->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                                &local_bytes, NULL);
  info->local_memory_bytes = local_bytes;
}

static anydev_status report_kernel(const anydev_plugin_program *program,
                                   anydev_plugin_kernel *kernel, anydev_plugin_report_kernel report,
                                   void *context) {
  const anydev_plugin_device *device = program->device;
  const struct opencl_api *api = &device->api;
  char text[1024];
  cl_uint count;
  TRY(CALL(api, clGetKernelInfo, kernel->handle, CL_KERNEL_FUNCTION_NAME, sizeof text, text, NULL));
  const char *name = text;
  // PoCL's macros rename its built-in functions, and so also a kernel that is named like one.
  if (device->pocl && !program->keeps_drivers_names) text_skip(&name, "_cl_");
  TRY(CALL(api, clGetKernelInfo, kernel->handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
  kernel->name = strdup(name);
  if (!kernel->name) return fail_no_memory();
  memset(kernel->access, MAY_WRITE, MIN(count, ANYDEV_MAX_ARGS));
  anydev_param params[ANYDEV_MAX_ARGS];
  struct param_texts texts[ANYDEV_MAX_ARGS];
  const char *names[ANYDEV_MAX_ARGS];
  bool knows_params = count <= ANYDEV_MAX_ARGS;
  for (cl_uint i = 0; knows_params && i < count; i++) {
    knows_params = describe_param(api, kernel, i, &params[i], &texts[i]);
    names[i] = texts[i].name;
  }
  anydev_plugin_kernel_info info = {.struct_size = sizeof info,
                                    .name = name,
                                    .kernel = kernel,
                                    .param_count = count,
                                    .params = knows_params ? params : NULL,
                                    .param_names = knows_params ? names : NULL};
  struct spirv_signature signature;
  if (spirv_find_kernel(&program->spirv, name, &signature) && signature.count == count) {
    info.params = signature.params;
    info.param_names = signature.names;
  }
  describe_limits(device, &info);
  kernel->max_group_size = info.max_group_size;
  return report(context, &info);
}

static void find_splitting(const anydev_plugin_program *program, anydev_plugin_kernel *kernel) {
  kernel->has_preamble = program->has_preamble;
  if (!program->device->gains_by_splitting) return;
  unsigned sight = sight_of_kernel(&program->sight, kernel->name);
  if (sight == SEES_SIZE && program->has_preamble) kernel->splitting = SPLITS_WITH_NOTE;
  if (!sight || spirv_sees_only_global_ids(&program->spirv)) kernel->splitting = SPLITS_FREELY;
}

static anydev_status create_kernels(anydev_plugin_program *program) {
  const struct opencl_api *api = &program->device->api;
  cl_uint count = 0;
  TRY(CALL(api, clCreateKernelsInProgram, program->handle, 0, NULL, &count));
  if (count == 0) return ANYDEV_OK;
  program->kernels = calloc(count, sizeof *program->kernels);
  cl_kernel *handles = calloc(count, sizeof(cl_kernel));
  anydev_status status = program->kernels && handles ? CALL(api, clCreateKernelsInProgram,
                                                            program->handle, count, handles, NULL)
                                                     : fail_no_memory();
  for (; status == ANYDEV_OK && program->kernel_count < count; program->kernel_count++) {
    program->kernels[program->kernel_count] = (anydev_plugin_kernel){
        .handle = handles[program->kernel_count], .lock = OS_MUTEX_INIT(RANK_KERNEL)};
  }
  free(handles);
  return status;
}

// ---- Programs

struct binary {
  struct slice driver_part; // the whole of a driver's own binary
  struct saved saved;       // with only the kernels left to read
  bool has_splitting;
};

static struct binary open_binary(const anydev_plugin_source *source) {
  struct slice whole = {source->data, source->size};
  struct binary binary = {0};
  binary.has_splitting = saved_open(whole, SAVED_MARK, &binary.saved);
  if (!binary.has_splitting && !saved_open(whole, SAVED_MARK_WITHOUT_SPLITTING, &binary.saved)) {
    return (struct binary){.driver_part = whole};
  }
  binary.driver_part = wire_get_bytes(&binary.saved.fields);
  return binary;
}

static void restore_kernel(anydev_plugin_program *program, const anydev_plugin_source *source,
                           anydev_plugin_kernel *kernel) {
  struct binary binary = open_binary(source);
  kernel->has_preamble = program->has_preamble = binary.saved.variant & HAD_PREAMBLE;
  for (struct wire_reader *kernels = &binary.saved.fields;
       kernels->rest.length && !kernels->failed;) {
    const char *name = wire_get_string(kernels);
    const char *access = wire_get_string(kernels);
    uint64_t splitting = binary.has_splitting ? wire_get_number(kernels) : SPLITS_NEVER;
    if (strcmp(name, kernel->name) != 0 || strlen(access) != strlen(kernel->access)) continue;
    memcpy(kernel->access, access, strlen(access));
    if (splitting <= SPLITS_WITH_NOTE) kernel->splitting = (enum splitting)splitting;
  }
}

static anydev_status create_handle(anydev_plugin_program *program,
                                   const anydev_plugin_source *source,
                                   const struct buffer *definitions) {
  const anydev_plugin_device *device = program->device;
  const struct opencl_api *api = &device->api;
  cl_int error;
  if (source->format == ANYDEV_FORMAT_OPENCL_C) {
    const char *texts[3];
    cl_uint count = 0;
    if (program->has_preamble) texts[count++] = launch_preamble;
    if (definitions->size) texts[count++] = definitions->data;
    texts[count++] = source->data;
    program->handle = api->clCreateProgramWithSource(device->context, count, texts, NULL, &error);
    return opencl_check("clCreateProgramWithSource", error);
  }
  if (source->format == ANYDEV_FORMAT_NATIVE) {
    struct binary opened = open_binary(source);
    program->keeps_drivers_names = !opened.has_splitting || opened.saved.variant & DRIVERS_NAMES;
    struct slice binary = opened.driver_part;
    if (!binary.length) return fail_damaged_binary();
    const unsigned char *bytes = (const unsigned char *)binary.start;
    program->handle = api->clCreateProgramWithBinary(device->context, 1, &device->id,
                                                     &binary.length, &bytes, NULL, &error);
    return opencl_check("clCreateProgramWithBinary", error);
  }
  TRY(spirv_read(source->data, source->size, &program->spirv));
  program->handle = api->clCreateProgramWithIL(device->context, source->data, source->size, &error);
  return opencl_check("clCreateProgramWithIL",
                      error == CL_INVALID_VALUE ? CL_INVALID_BINARY : error);
}

// The caller frees it. NULL if there is no memory.
static char *read_log(const anydev_plugin_program *program) {
  const anydev_plugin_device *device = program->device;
  size_t size = 0;
  device->api.clGetProgramBuildInfo(program->handle, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL,
                                    &size);
  char *log = calloc(1, size + 1);
  if (!log) return NULL;
  device->api.clGetProgramBuildInfo(program->handle, device->id, CL_PROGRAM_BUILD_LOG, size, log,
                                    NULL);
  return log;
}

static anydev_status fail_with_log(const anydev_plugin_program *program, const char *options,
                                   cl_int error) {
  char *log = read_log(program);
  if (!log) return fail_no_memory();
  anydev_status status;
  if (error == CL_BUILD_PROGRAM_FAILURE) {
    status = fail(ANYDEV_ERROR_BUILD, "the build failed:\n%.*s", MAX_LOG_BYTES, log);
  } else if (error == CL_INVALID_BUILD_OPTIONS) {
    status = fail(ANYDEV_ERROR_BUILD, "the driver refuses the options \"%s\"\n%s", options, log);
  } else {
    status = opencl_fail("clBuildProgram", error);
  }
  free(log);
  return status;
}

// Asked to describe a kernel that has no parameters, NVIDIA's compiler writes invalid PTX.
static bool failed_at_arg_info(const anydev_plugin_program *program) {
  char *log = read_log(program);
  bool has_failed = log && strstr(log, "ptxas") && strstr(log, "Parsing error near '}'");
  free(log);
  return has_failed;
}

static cl_int compile(const anydev_plugin_program *program, const char *words) {
  const anydev_plugin_device *device = program->device;
  return device->api.clBuildProgram(program->handle, 1, &device->id, words, NULL, NULL);
}

static anydev_status build(anydev_plugin_program *program, const anydev_plugin_source *source,
                           struct build_options *options) {
  const char *arg_info = source->format == ANYDEV_FORMAT_NATIVE ? "" : "-cl-kernel-arg-info";
  buffer_print(&options->words, "%s", arg_info);
  TRY(options_translate(source->options, options));
  if (source->format == ANYDEV_FORMAT_OPENCL_C && program->device->gains_by_splitting) {
    sight_read(source->data, options, &program->sight);
    program->has_preamble =
        program->device->takes_preamble && sight_needs_true_size(&program->sight);
  }
  TRY(create_handle(program, source, &options->definitions));
  const char *words = buffer_text(&options->words);
  cl_int error = compile(program, words);
  if (error == CL_BUILD_PROGRAM_FAILURE && failed_at_arg_info(program)) {
    error = compile(program, words + strlen(arg_info));
  }
  return error == CL_SUCCESS ? create_kernels(program)
                             : fail_with_log(program, source->options, error);
}

anydev_status opencl_program_create(anydev_plugin_device *device,
                                    const anydev_plugin_source *source,
                                    anydev_plugin_report_kernel report, void *context,
                                    anydev_plugin_program **program) {
  ENTER_DRIVER(device);
  if (!(device->formats & ANYDEV_FORMAT_BIT(source->format))) {
    return fail_format(source->format, device->formats);
  }
  anydev_plugin_program *created = *program = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  created->device = device;
  struct opencl_options options = {.common.add_folder = include_folder_add};
  // It runs a translator on SPIR-V.
  bool runs_a_program = device->pocl && source->format != ANYDEV_FORMAT_OPENCL_C;
  if (runs_a_program) pocl_begin_compiling();
  anydev_status status = build(created, source, &options.common);
  if (runs_a_program) pocl_end_compiling();
  options_free(&options.common);
  include_folders_end(&options);
  for (cl_uint i = 0; status == ANYDEV_OK && i < created->kernel_count; i++) {
    status = report_kernel(created, &created->kernels[i], report, context);
    if (status != ANYDEV_OK) break;
    if (source->format == ANYDEV_FORMAT_NATIVE) {
      restore_kernel(created, source, &created->kernels[i]);
    } else {
      find_splitting(created, &created->kernels[i]);
    }
  }
  sight_free(&created->sight);
  if (status != ANYDEV_OK) opencl_program_destroy(created);
  return status;
}

void opencl_program_destroy(anydev_plugin_program *program) {
  ENTER_DRIVER(program->device);
  const struct opencl_api *api = &program->device->api;
  for (cl_uint i = 0; i < program->kernel_count; i++) {
    api->clReleaseKernel(program->kernels[i].handle);
    free(program->kernels[i].name);
  }
  if (program->handle) api->clReleaseProgram(program->handle);
  spirv_free(&program->spirv);
  free(program->kernels);
  free(program);
}

anydev_status opencl_build_identity(anydev_plugin_device *device, anydev_format format,
                                    anydev_plugin_report_binary report, void *context) {
  (void)format;
  // It generates a kernel's code at its first launch, but that of all kernels to give out a binary.
  // That takes longer than the build, and crashes on a recursive kernel.
  if (device->pocl) return fail(ANYDEV_ERROR_UNSUPPORTED, "PoCL keeps it in a cache of its own");
  TRY(build_variables_report(report, context));
  return report_library_identity((os_function)device->api.clBuildProgram, report, context);
}

static anydev_status save(const anydev_plugin_program *program, size_t size,
                          struct buffer *binary) {
  saved_begin(binary, SAVED_MARK,
              (program->has_preamble ? HAD_PREAMBLE : 0) |
                  (program->keeps_drivers_names ? DRIVERS_NAMES : 0));
  wire_put_number(binary, size);
  char *room = buffer_extend(binary, size);
  if (!room) return fail_no_memory();
  memset(room, 0, size);
  TRY(CALL(&program->device->api, clGetProgramInfo, program->handle, CL_PROGRAM_BINARIES,
           sizeof room, &room, NULL));
  for (cl_uint i = 0; i < program->kernel_count; i++) {
    wire_put_string(binary, program->kernels[i].name);
    wire_put_string(binary, program->kernels[i].access);
    wire_put_number(binary, program->kernels[i].splitting);
  }
  return buffer_status(binary);
}

anydev_status opencl_program_binary(anydev_plugin_program *program,
                                    anydev_plugin_report_binary report, void *context) {
  ENTER_DRIVER(program->device);
  const struct opencl_api *api = &program->device->api;
  size_t size = 0;
  if (program->device->pocl) pocl_begin_compiling();
  cl_int error =
      api->clGetProgramInfo(program->handle, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  if (program->device->pocl) pocl_end_compiling();
  TRY(opencl_check("clGetProgramInfo", error));
  if (size == 0) return fail(ANYDEV_ERROR_UNSUPPORTED, "the driver gives out no binary");
  struct buffer binary = {0};
  anydev_status status = save(program, size, &binary);
  if (status == ANYDEV_OK) status = report(context, binary.data, binary.size);
  buffer_free(&binary);
  return status;
}
