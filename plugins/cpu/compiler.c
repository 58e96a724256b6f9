// Driving the system's C++ compiler, on the translation of OpenCL C.
#include <stdlib.h>
#include <string.h>

#include "plugins/common/clc/clc.h"
#include "plugins/common/host.h"
#include "plugins/common/library.h"
#include "plugins/common/variables.h"
#include "plugins/cpu/cpu.h"
#include "plugins/cpu/machine.h"
#include "plugins/cpu/module.h"

// For a compiler that does not report its frames.
enum { ASSUMED_STACK_BYTES = 1 << 20, MAX_ARGUMENTS = 64 };

static const char *const compile_options[] = {
    "-x",
    "c++",
    "-std=c++17",
    "-O3",
    "-shared",
    "-fPIC",
    "-pipe",
    "-w",
    "-fvisibility=hidden",
    // What C allows, and what kernels take for granted.
    "-fpermissive",
    "-Wno-narrowing",
    "-fsigned-char",
    "-fno-strict-aliasing",
    // OpenCL has neither errno nor traps, and both stand in the way of vectorising.
    "-fno-math-errno",
    "-fno-trapping-math",
    // A module must not pull in libstdc++: some drivers fail beside the system's copy.
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-Wl,--as-needed",
    "-Wl,-z,defs",
    // Fibers jump between stacks, and need to know how large to make them.
    "-fcf-protection=none",
    "-fno-stack-protector",
    "-fstack-usage",
    NULL,
};

bool compiler_find(const anydev_plugin_host *host, char path[PATH_MAX]) {
  const char *chosen = config_file_name(host, "compiler", NULL);
  if (chosen) return find_program(chosen, path);
  return find_program("c++", path) || find_program("g++", path) || find_program("clang++", path);
}

static anydev_status fail_no_compiler(const anydev_plugin_host *host) {
  const char *chosen = config_file_name(host, "compiler", NULL);
  if (chosen) {
    return fail(ANYDEV_ERROR_UNSUPPORTED,
                "cannot build OpenCL C: the compiler \"%s\" named in [plugin %s] was not found",
                chosen, host->name);
  }
  return fail(
      ANYDEV_ERROR_UNSUPPORTED,
      "cannot build OpenCL C: no compiler (c++, g++ or clang++) is on PATH; install g++, or "
      "use ANYDEV_FORMAT_HOST or a saved binary");
}

// The file's name varies with the compiler.
static void read_if_stack_report(const struct workspace *workspace, const char *name,
                                 void *report) {
  const char *dot = strrchr(name, '.');
  if (dot && strcmp(dot, ".su") == 0) workspace_read(workspace, name, report);
}

// OpenCL C has no recursion, so the sum of all frames is enough. Each line of the compiler's report
// is a function, a tab and its size.
static anydev_status read_stack_bytes(const struct workspace *workspace, uint64_t *total) {
  struct buffer report = {0};
  workspace_visit(workspace, read_if_stack_report, &report);
  *total = report.size ? 0 : ASSUMED_STACK_BYTES;
  for (const char *tab = buffer_text(&report); (tab = strchr(tab, '\t')); tab++) {
    *total += strtoull(tab + 1, NULL, 10);
  }
  anydev_status status = buffer_status(&report);
  buffer_free(&report);
  return status;
}

static anydev_status compile(const char *compiler, struct workspace *workspace,
                             const struct module_source *module, struct buffer *binary) {
  struct module_header header = {MODULE_MAGIC, MODULE_VERSION, (uint8_t)machine_isa_level(), 0};
  char input[PATH_MAX];
  char output[PATH_MAX];
  const char *const *parts[] = {
      (const char *[]){compiler, module->contraction, NULL},
      compile_options,
      machine_isa_options(header.isa_level),
      (const char *[]){workspace_path(workspace, "module.cpp", input), "-o",
                       workspace_path(workspace, "module.so", output), NULL},
  };
  const char *arguments[MAX_ARGUMENTS] = {NULL};
  for (size_t i = 0, count = 0; i < COUNT_OF(parts); i++) {
    for (const char *const *word = parts[i]; *word; word++) {
      arguments[count++] = *word;
    }
  }
  TRY(workspace_write(workspace, "module.cpp", module->text.data, module->text.size));
  buffer_append(binary, &header, sizeof header);
  TRY(workspace_run(workspace, arguments, "module.so", binary));
  TRY(read_stack_bytes(workspace, &header.stack_bytes));
  memcpy(binary->data, &header, sizeof header);
  return ANYDEV_OK;
}

static anydev_status build(const char *compiler, const anydev_plugin_source *source,
                           struct module_source *module, struct buffer *binary) {
  struct workspace workspace;
  anydev_status status = module_translate(source, module);
  if (status == ANYDEV_OK) status = workspace_create(&workspace);
  if (status == ANYDEV_OK) {
    status = compile(compiler, &workspace, module, binary);
    workspace_remove(&workspace);
  }
  buffer_free(&module->text);
  return status;
}

anydev_status compiler_build(const anydev_plugin_host *host, const anydev_plugin_source *source,
                             struct buffer *binary) {
  char compiler[PATH_MAX];
  if (!compiler_find(host, compiler)) return fail_no_compiler(host);
  struct module_source module = {.host = host, .may_split = true};
  anydev_status status = build(compiler, source, &module, binary);
  if (status != ANYDEV_ERROR_BUILD || !module.has_split) return status;
  // The fault may lie in the splitting. If it does not, this reports it in the user's own terms.
  buffer_free(binary);
  *binary = (struct buffer){0};
  TRY(build(compiler, source, &(struct module_source){.host = host}, binary));
  host->log_message(ANYDEV_LOG_INFO,
                    "the split kernels did not compile, so they run as fibers, which is slower");
  return ANYDEV_OK;
}

anydev_status cpu_build_identity(anydev_plugin_device *device, anydev_format format,
                                 anydev_plugin_report_binary report, void *context) {
  (void)format;
  char compiler[PATH_MAX];
  if (!compiler_find(device->host, compiler)) return fail_no_compiler(device->host);
  unsigned isa_level = machine_isa_level();
  TRY(report_file_identity(compiler, report, context));
  TRY(build_variables_report(report, context));
  TRY(report(context, &isa_level, sizeof isa_level));
  TRY(report(context, clc_prelude, strlen(clc_prelude)));
  return report(context, cpu_runtime, strlen(cpu_runtime));
}
