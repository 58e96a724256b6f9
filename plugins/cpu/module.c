// Writing a module's C++: the translated program, and an entry point for each kernel.
#include "plugins/cpu/module.h"

#include "plugins/common/clc/clc.h"

static void print_params(const struct clc_function *kernel, struct buffer *output) {
  buffer_print(output, "const __param params[] = {");
  for (size_t i = 0; i < kernel->param_count; i++) {
    buffer_print(output, "{%d, sizeof(__param_type<%zu, function>), \"%s\"}, ",
                 kernel->params[i].kind, i, kernel->params[i].type_name);
  }
  buffer_print(output, "{}}; ");
}

static void print_entry(const struct clc_function *kernel, struct buffer *output) {
  buffer_print(output,
               "int entry(const __share *share) { return __for_each_item<%d, %d, tag>(*share, [",
               token_has(kernel->name, NAME_SEES_GROUPS),
               token_has(kernel->name, NAME_HAS_BARRIER) && !kernel->is_split);
  for (size_t i = 0; i < kernel->param_count; i++) {
    buffer_print(output, "%sa%zu = __arg<__param_type<%zu, function>>::load(share->args[%zu])",
                 i ? ", " : "", i, i, i);
  }
  buffer_print(output, "](const __work_item &item) { function(item");
  for (size_t i = 0; i < kernel->param_count; i++) {
    buffer_print(output, ", a%zu", i);
  }
  buffer_print(output, "); }); } ");
}

static void print_kernel(const struct clc_function *kernel, struct buffer *output) {
  const char *name = kernel->name->name->text;
  const size_t *group = kernel->required_group;
  clc_print_place(kernel->name, output);
  buffer_print(output, "namespace __kernel_%s { constexpr auto function = program::", name);
  if (kernel->is_split) {
    buffer_print(output, "__split_%s; typedef program::__tag_%s tag; ", name, name);
  } else {
    buffer_print(output, "%s; typedef void tag; ", clc_function_name(kernel));
  }
  print_params(kernel, output);
  print_entry(kernel, output);
  buffer_print(output,
               "constexpr __module_kernel description = {\"%s\", entry, params, %zu, {%zu, %zu, "
               "%zu}, %d}; }",
               name, kernel->param_count, group[0], group[1], group[2],
               token_has(kernel->name, NAME_SEES_GROUPS));
}

static void split_kernels(struct clc *clc, struct module_source *module) {
  clc_split_at_barriers(clc);
  for (const struct clc_function *kernel = clc->functions; kernel; kernel = kernel->next) {
    const char *name = kernel->name->name->text;
    module->has_split |= kernel->is_split;
    if (kernel->is_split) {
      module->host->log_message(ANYDEV_LOG_DEBUG,
                                "kernel \"%s\" is split into loops at its barriers", name);
    } else if (kernel->obstacle) {
      module->host->log_message(ANYDEV_LOG_INFO,
                                "kernel \"%s\" runs as fibers, which is slower: %s", name,
                                kernel->obstacle);
    }
  }
}

static void print_module(struct clc *clc, void *context) {
  struct module_source *module = context;
  struct buffer *output = &module->text;
  // Unless the build allows more, OpenCL fuses a multiply and an add only within one expression.
  module->contraction =
      clc->enables_mad || clc->relaxed_math ? "-ffp-contract=fast" : "-ffp-contract=on";
  if (clc->forbids_contraction) module->contraction = "-ffp-contract=off";
  if (module->may_split) split_kernels(clc, module);
  clc_print_program(clc, cpu_runtime, output);
  buffer_print(output, "namespace clc {");
  for (const struct clc_function *function = clc->functions; function; function = function->next) {
    if (function->is_kernel) print_kernel(function, output);
  }
  buffer_print(output,
               "\nextern \"C\" __attribute__((visibility(\"default\"))) "
               "const __module_kernel " MODULE_SYMBOL "[] = {");
  for (const struct clc_function *function = clc->functions; function; function = function->next) {
    if (function->is_kernel)
      buffer_print(output, "__kernel_%s::description, ", function->name->name->text);
  }
  buffer_print(output, "{}}; }\n");
}

anydev_status module_translate(const anydev_plugin_source *source, struct module_source *module) {
  TRY(clc_run(CLC_FOR_CPU, source->data, source->options, print_module, module));
  return buffer_status(&module->text);
}
