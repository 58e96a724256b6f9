#include "plugins/common/clc/cuda.h"

#include <stdlib.h>
#include <string.h>

#include "plugins/common/clc/clc.h"

static const char *param_type(struct clc *clc, const struct clc_function *kernel, size_t index) {
  return clc_format(clc, "__param_type<%zu, program::%s>", index, clc_function_name(kernel));
}

static void print_entry(struct clc *clc, const struct clc_function *kernel, const char *symbol,
                        struct buffer *output) {
  const size_t *group = kernel->required_group;
  clc_print_place(kernel->name, output);
  buffer_print(output, "namespace clc { extern \"C\" __global__ void ");
  if (group[0]) buffer_print(output, "__launch_bounds__(%zu) ", group[0] * group[1] * group[2]);
  buffer_print(output, "%s(", symbol);
  for (size_t i = 0; i < kernel->param_count; i++) {
    bool is_local = kernel->params[i].kind == ANYDEV_ARG_LOCAL;
    buffer_print(output, "%s a%zu, ", is_local ? "uint" : param_type(clc, kernel, i), i);
  }
  buffer_print(output, "__work_item item) { program::%s(item", clc_function_name(kernel));
  for (size_t i = 0; i < kernel->param_count; i++) {
    if (kernel->params[i].kind == ANYDEV_ARG_LOCAL) {
      buffer_print(output, ", (%s)(__local_arguments + a%zu)", param_type(clc, kernel, i), i);
    } else {
      buffer_print(output, ", a%zu", i);
    }
  }
  buffer_print(output, "); } }\n");
}

// A kernel's description is one allocation, which starts with its parameters.
static bool describe(const struct clc_function *kernel, const char *symbol,
                     struct clc_cuda_kernel *out) {
  size_t size = kernel->param_count * sizeof(anydev_param) + 2 * (strlen(symbol) + 1);
  for (size_t i = 0; i < kernel->param_count; i++) {
    size += strlen(kernel->params[i].type_name) + 1;
  }
  anydev_param *params = malloc(size);
  if (!params) return false;
  char *text = (char *)(params + kernel->param_count);
  for (size_t i = 0; i < kernel->param_count; i++) {
    params[i] = (anydev_param){kernel->params[i].kind, 0, text, 0};
    text = stpcpy(text, kernel->params[i].type_name) + 1;
  }
  *out = (struct clc_cuda_kernel){
      .symbol = text, .param_count = kernel->param_count, .params = params};
  text = stpcpy(text, symbol) + 1;
  stpcpy(text, kernel->name->name->text);
  out->name = text;
  memcpy(out->required_group, kernel->required_group, sizeof out->required_group);
  return true;
}

static void finish(struct clc *clc, void *context) {
  struct clc_cuda_program *program = context;
  program->forbids_contraction = clc->forbids_contraction;
  program->allows_fast_math = clc->relaxed_math;
  program->flushes_denormals = clc->flushes_denormals;
  size_t capacity = 1;
  for (const struct clc_function *function = clc->functions; function; function = function->next) {
    capacity += function->is_kernel;
  }
  program->kernels = calloc(capacity, sizeof *program->kernels);
  clc_print_program(clc, "", &program->text);
  for (const struct clc_function *function = clc->functions; function; function = function->next) {
    if (!function->is_kernel) continue;
    // The kernel's own name could be that of a function which CUDA declares.
    const char *symbol = clc_format(clc, "opencl_%s", function->name->name->text);
    print_entry(clc, function, symbol, &program->text);
    if (program->kernels && describe(function, symbol, &program->kernels[program->kernel_count])) {
      program->kernel_count++;
    } else {
      program->text.failed = true;
    }
  }
}

anydev_status clc_translate_for_cuda(const char *source, const char *options,
                                     struct clc_cuda_program *program) {
  TRY(clc_run(CLC_FOR_CUDA, source, options, finish, program));
  return buffer_status(&program->text);
}

void clc_cuda_program_free(struct clc_cuda_program *program) {
  for (size_t i = 0; i < program->kernel_count; i++) {
    free((void *)program->kernels[i].params);
  }
  free(program->kernels);
  buffer_free(&program->text);
}
