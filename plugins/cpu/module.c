#include "cpu/module.h"

// runtime.hpp, embedded by the build.
extern const char cpu_runtime[];

static bool is_defined_kernel(const struct clc_function *function) {
  return function->is_kernel && function->body;
}

static void print_function_name(const struct clc_unit *unit, const struct clc_function *kernel,
                                struct buffer *output) {
  buffer_print(output, "program::");
  clc_print_tokens(unit, kernel->name, kernel->name + 1, output);
}

// The compiler knows the parameters' types, so it works out their kinds and sizes.
static size_t print_params(const struct clc_unit *unit, const struct clc_function *kernel,
                           struct buffer *output) {
  buffer_print(output, "constexpr auto function = ");
  print_function_name(unit, kernel, output);
  buffer_print(output, "; const __param params[] = {");
  size_t count = 0;
  for (struct clc_parameter parameter = {0}; outline_next_parameter(kernel, &parameter); count++) {
    buffer_print(output, "__describe<__param_type<%zu, function>>(%d, \"", count,
                 parameter_is_local(&parameter));
    parameter_print_type(&parameter, output);
    buffer_print(output, "\"), ");
  }
  buffer_print(output, "{}}; ");
  return count;
}

static void print_entry(const struct clc_unit *unit, size_t count, struct buffer *output) {
  buffer_print(output, "int entry(const __share *share) { __for_each_item<%d>(*share, [",
               unit->sees_groups);
  for (size_t i = 0; i < count; i++) {
    buffer_print(output, "%sa%zu = __arg<__param_type<%zu, function>>::load(share->args[%zu])",
                 i ? ", " : "", i, i, i);
  }
  buffer_print(output, "](const __work_item &item) { function(item");
  for (size_t i = 0; i < count; i++) {
    buffer_print(output, ", a%zu", i);
  }
  buffer_print(output, "); }); return 0; } ");
}

static void print_kernel(const struct clc_unit *unit, const struct clc_function *kernel,
                         size_t number, struct buffer *output) {
  clc_print_place(kernel->name, output);
  buffer_print(output, "namespace __kernel_%zu { ", number);
  size_t count = print_params(unit, kernel, output);
  print_entry(unit, count, output);
  buffer_print(output, "using namespace program; constexpr __module_kernel description = ");
  buffer_print(output, "{\"%.*s\", entry, params, %zu, {", TOKEN_ARGS(kernel->name), count);
  if (kernel->group_size) {
    clc_print_tokens(unit, kernel->group_size + 1, token_closing(kernel->group_size), output);
  }
  buffer_print(output, "}, %d}; }", unit->sees_groups);
}

void module_print(const struct clc_unit *unit, struct buffer *output) {
  buffer_print(output, "#line 1 \"<built-ins>\"\n%s%s", clc_prelude, cpu_runtime);
  clc_print_program(unit, output);
  const struct clc_outline *outline = &unit->outline;
  buffer_print(output, "namespace clc {");
  for (size_t i = 0; i < outline->count; i++) {
    if (is_defined_kernel(&outline->functions[i])) {
      print_kernel(unit, &outline->functions[i], i, output);
    }
  }
  buffer_print(output,
               "\nextern \"C\" __attribute__((visibility(\"default\"))) "
               "const __module_kernel " MODULE_SYMBOL "[] = {");
  for (size_t i = 0; i < outline->count; i++) {
    if (is_defined_kernel(&outline->functions[i])) {
      buffer_print(output, "__kernel_%zu::description, ", i);
    }
  }
  buffer_print(output, "{}}; }\n");
}
