// Programs. Whatever its format, the input becomes saved code, and that a module.
#include <stdlib.h>
#include <string.h>

#include "formats/cuda_code.h"
#include "formats/grid_geometry.h"
#include "plugins/common/saved.h"
#include "plugins/common/variables.h"
#include "plugins/cuda/backend.h"
#include "plugins/cuda/image.h"

enum { JIT_LOG_SIZE = 8192 };

struct anydev_plugin_program {
  anydev_plugin_device *device;
  struct buffer saved; // as in formats/cuda_code.h
  cu_module module;
  bool has_ptx;
  struct buffer entries;
  anydev_plugin_kernel *kernels; // one for each entry
};

// ---- From the input to saved code

static anydev_status compile(const anydev_plugin_device *device, const anydev_plugin_source *source,
                             struct buffer *saved) {
  struct buffer ptx = {0};
  struct buffer cubin = {0};
  anydev_status status =
      nvrtc_compile(&device->own.nvrtc, source->data, source->options, &ptx, &cubin);
  if (status == ANYDEV_OK) {
    cuda_code_write(&(struct cuda_code){.cubin = buffer_slice(&cubin), .ptx = buffer_slice(&ptx)},
                    saved);
    status = buffer_status(saved);
  }
  buffer_free(&ptx);
  buffer_free(&cubin);
  return status;
}

static anydev_status make_saved_code(const anydev_plugin_device *device,
                                     const anydev_plugin_source *source, struct buffer *saved) {
  anydev_format format = source->format;
  if (!(device->own.formats & ANYDEV_FORMAT_BIT(format))) {
    if (format != ANYDEV_FORMAT_CUDA_C) return fail_format(format, device->own.formats);
    char advice[NVRTC_ADVICE_SIZE];
    return fail(ANYDEV_ERROR_UNSUPPORTED,
                "CUDA C needs NVRTC, and none that suits this driver and device was found; %s",
                nvrtc_advice(&device->own.nvrtc, advice));
  }
  if (format == ANYDEV_FORMAT_CUDA_C) return compile(device, source, saved);
  struct slice input = {source->data, source->size};
  if (is_cuda_code(input)) {
    buffer_append(saved, input.start, input.length);
  } else if (is_cubin(input)) {
    cuda_code_write(&(struct cuda_code){.cubin = input}, saved);
  } else {
    cuda_code_write(&(struct cuda_code){.ptx = input}, saved);
  }
  return buffer_status(saved);
}

const char *const *gpu_targets(anydev_plugin_device *device) {
  static const char *const targets[] = {"ptx", NULL};
  (void)device;
  return targets;
}

anydev_status cuda_build_identity(anydev_plugin_device *device, anydev_format format,
                                  anydev_plugin_report_binary report, void *context) {
  if (!(device->own.formats & ANYDEV_FORMAT_BIT(format)))
    return fail_format(format, device->own.formats);
  if (format == ANYDEV_FORMAT_NATIVE) return ANYDEV_OK;
  TRY(build_variables_report(report, context));
  return nvrtc_report_identity(&device->own.nvrtc, report, context);
}

// ---- From saved code to a module

static cu_result load_image(anydev_plugin_program *program, const char *image,
                            char log[JIT_LOG_SIZE]) {
  unsigned options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, pointer_to(JIT_LOG_SIZE - 1)};
  cu_module module = NULL;
  cu_result result = IN_CONTEXT(program->device, cuModuleLoadDataEx, &module, image,
                                COUNT_OF(options), options, values);
  if (result == CUDA_SUCCESS) program->module = module;
  return result;
}

// PTX and cubins both name the function of the driver's that printf calls.
static bool names_printf(struct slice image) {
  static const char name[] = "vprintf";
  return image.length && memmem(image.start, image.length, name, strlen(name));
}

static anydev_status load_module(anydev_plugin_program *program, const struct cuda_code *code) {
  if (names_printf(code->ptx) || names_printf(code->cubin)) {
    atomic_store_explicit(&program->device->own.may_print, true, memory_order_relaxed);
  }
  if (code->cubin.length) TRY(cubin_check(code->cubin));
  if (code->ptx.length ? !is_ptx(code->ptx.start) : !code->cubin.length) {
    return fail(ANYDEV_ERROR_BUILD, "the binary is not PTX, a cubin or a saved program");
  }
  char log[JIT_LOG_SIZE] = "";
  cu_result result = CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (code->cubin.length) result = load_image(program, code->cubin.start, log);
  if (code->ptx.length && cuda_status_of(result) == ANYDEV_ERROR_BUILD) {
    result = load_image(program, code->ptx.start, log);
  }
  if (result == CUDA_SUCCESS) return ANYDEV_OK;
  return fail(cuda_status_of(result), "the driver did not load the program: %s (%u)%s%s",
              cuda_name_of(&program->device->api, result), result, log[0] ? "\n" : "", log);
}

static anydev_status load_for_early_starts(anydev_plugin_program *program, struct cuda_code code) {
  struct buffer ptx = {0};
  ptx_allow_early_starts(code.ptx.start, &ptx);
  code.ptx = buffer_slice(&ptx);
  anydev_status status = buffer_status(&ptx);
  if (status == ANYDEV_OK) status = load_module(program, &code);
  buffer_free(&ptx);
  return status;
}

// ---- Kernels

// The driver tells the count only by refusing the first index that is too high.
static anydev_status ask_for_params(const anydev_plugin_device *device, cu_function function,
                                    struct entry *entry) {
  for (size_t i = 0; i < COUNT_OF(entry->param_sizes); i++) {
    size_t offset;
    cu_result result =
        IN_CONTEXT(device, cuFuncGetParamInfo, function, i, &offset, &entry->param_sizes[i]);
    if (result == CUDA_SUCCESS) continue;
    entry->param_count = i;
    if (result == CUDA_ERROR_INVALID_VALUE) return ANYDEV_OK;
    return cuda_fail(&device->api, "cuFuncGetParamInfo", result);
  }
  return fail(ANYDEV_ERROR_BUILD, "kernel \"%s\" has more than %d parameters", entry->symbol,
              ANYDEV_MAX_ARGS);
}

// Readies the entry's kernel, and starts its info.
static anydev_status prepare_kernel(anydev_plugin_program *program, struct entry *entry,
                                    const char *name, anydev_plugin_kernel_info *info) {
  const anydev_plugin_device *device = program->device;
  cu_function function = NULL;
  int max_threads = 0;
  int static_bytes = 0;
  TRY(CALL(device, cuModuleGetFunction, &function, program->module, entry->symbol));
  TRY(CALL(device, cuFuncGetAttribute, &max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
           function));
  TRY(CALL(device, cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
           function));
  // Above 48 KiB a kernel has to opt in. Done now, it cannot race with another thread's launch.
  int dynamic_bytes = (int)device->max_shared_bytes - static_bytes;
  TRY(CALL(device, cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
           dynamic_bytes));
  // The driver's word on a cubin counts for more than our reading of it.
  bool is_certain = program->has_ptx && entry->param_count != ANYDEV_UNKNOWN_COUNT;
  if (!is_certain && device->api.cuFuncGetParamInfo) {
    TRY(ask_for_params(device, function, entry));
  }
  anydev_plugin_kernel *kernel =
      &program->kernels[entry - BUFFER_ITEMS(&program->entries, struct entry)];
  *kernel = (anydev_plugin_kernel){.function = function,
                                   .name = name,
                                   .param_count = entry->param_count,
                                   .param_sizes = entry->param_sizes,
                                   .max_block_size = (size_t)max_threads,
                                   .max_dynamic_bytes = (size_t)dynamic_bytes};
  *info = (anydev_plugin_kernel_info){.struct_size = sizeof *info,
                                      .name = name,
                                      .kernel = kernel,
                                      .max_group_size = (size_t)max_threads,
                                      .local_memory_bytes = (size_t)static_bytes};
  return ANYDEV_OK;
}

static anydev_status report_cuda_kernel(anydev_plugin_program *program, struct entry *entry,
                                        anydev_plugin_report_kernel report, void *context) {
  anydev_plugin_kernel_info info;
  TRY(prepare_kernel(program, entry, entry->plain_name ? entry->plain_name : entry->symbol, &info));
  // The launch checks the count, since local memory may follow the parameters.
  info.param_count = ANYDEV_UNKNOWN_COUNT;
  memcpy(info.required_group, entry->required_block, sizeof info.required_group);
  TRY(report(context, &info));
  if (!entry->plain_name) return ANYDEV_OK;
  info.name = entry->symbol;
  return report(context, &info);
}

static anydev_status report_opencl_kernel(anydev_plugin_program *program, struct cuda_code *code,
                                          anydev_plugin_report_kernel report, void *context) {
  struct cuda_kernel declared;
  anydev_param params[ANYDEV_MAX_ARGS];
  if (!cuda_code_read_kernel(code, &declared, params)) return fail_damaged_binary();
  struct entry *entry = entries_find(&program->entries, declared.symbol);
  bool takes_offset = code->version > 1;
  size_t geometry_size =
      takes_offset ? sizeof(struct grid_geometry) : offsetof(struct grid_geometry, first_id);
  if (!entry || entry->param_count != declared.param_count + 1 ||
      entry->param_sizes[declared.param_count] != geometry_size) {
    return fail(ANYDEV_ERROR_BUILD, "the program's code does not match kernel \"%s\"",
                declared.name);
  }
  anydev_plugin_kernel_info info;
  TRY(prepare_kernel(program, entry, declared.name, &info));
  for (size_t i = 0; i < declared.param_count; i++) {
    if (params[i].kind == ANYDEV_ARG_VALUE) params[i].size = entry->param_sizes[i];
  }
  info.kernel->is_opencl = true;
  info.kernel->takes_offset = takes_offset;
  info.kernel->starts_early = entry->is_marked && program->device->own.can_start_early;
  info.kernel->flat_dims = declared.flat_dims;
  info.param_count = declared.param_count;
  info.params = params;
  memcpy(info.required_group, declared.required_group, sizeof info.required_group);
  return report(context, &info);
}

static anydev_status load(anydev_plugin_program *program, anydev_plugin_report_kernel report,
                          void *context) {
  struct cuda_code code;
  struct buffer *entries = &program->entries;
  const char *problem = cuda_code_read(buffer_slice(&program->saved), &code);
  if (problem) return fail(ANYDEV_ERROR_BUILD, "the saved program %s", problem);
  program->has_ptx = code.ptx.length != 0;
  bool is_from_opencl = program->has_ptx && code.kernels.length;
  TRY(is_from_opencl && program->device->own.can_start_early ? load_for_early_starts(program, code)
                                                             : load_module(program, &code));
  TRY(program->has_ptx ? ptx_read_entries(code.ptx.start, entries)
                       : cubin_read_entries(code.cubin, entries));
  program->kernels = calloc(BUFFER_COUNT(entries, struct entry) + 1, sizeof *program->kernels);
  if (!program->kernels) return fail_no_memory();
  if (code.kernels.length) {
    while (code.kernels.length) {
      TRY(report_opencl_kernel(program, &code, report, context));
    }
    return ANYDEV_OK;
  }
  TRY(entries_add_plain_names(entries));
  BUFFER_FOR_EACH (struct entry, entry, entries) {
    TRY(report_cuda_kernel(program, entry, report, context));
  }
  return ANYDEV_OK;
}

// ---- Slots

anydev_status gpu_program_create(anydev_plugin_device *device, const anydev_plugin_source *source,
                                 anydev_plugin_report_kernel report, void *context,
                                 anydev_plugin_program **program) {
  *program = calloc(1, sizeof **program);
  if (!*program) return fail_no_memory();
  (*program)->device = device;
  anydev_status status = make_saved_code(device, source, &(*program)->saved);
  if (status == ANYDEV_OK) status = load(*program, report, context);
  if (status != ANYDEV_OK) gpu_program_destroy(*program);
  return status;
}

void gpu_program_destroy(anydev_plugin_program *program) {
  if (program->module) (void)IN_CONTEXT(program->device, cuModuleUnload, program->module);
  entries_free(&program->entries);
  buffer_free(&program->saved);
  free(program->kernels);
  free(program);
}

anydev_status gpu_program_binary(anydev_plugin_program *program, anydev_plugin_report_binary report,
                                 void *context) {
  return report(context, program->saved.data, program->saved.size);
}
