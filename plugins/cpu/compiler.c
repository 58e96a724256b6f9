// Driving the system's C++ compiler, on the translation of OpenCL C.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/spawn.h"
#include "plugins/common/clc/clc.h"
#include "plugins/common/library.h"
#include "plugins/common/saved.h"
#include "plugins/common/variables.h"
#include "plugins/common/workspace.h"
#include "plugins/cpu/cpu.h"
#include "plugins/cpu/isa.h"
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
  if (chosen) return os_find_program(chosen, path);
  return os_find_program("c++", path) || os_find_program("g++", path) ||
         os_find_program("clang++", path);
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

// Each line of a report is a function, a tab and the size of its frame.
static int add_frames(const char *path, uint64_t *total, bool *is_known) {
  struct buffer report = {0};
  int error = os_read_file(path, SIZE_MAX, &report);
  *is_known |= report.size != 0;
  for (const char *tab = buffer_text(&report); (tab = strchr(tab, '\t')); tab++) {
    *total += strtoull(tab + 1, NULL, 10);
  }
  buffer_free(&report);
  return error;
}

// OpenCL C has no recursion, so the sum of all frames is enough for a stack. The name of their
// report varies with the compiler.
static anydev_status save(const struct temp_folder *workspace, struct slice library,
                          struct buffer *binary) {
  uint64_t stack_bytes = 0;
  bool is_known = false;
  struct os_folder files;
  os_folder_open(&files, workspace->path);
  for (const char *name; (name = os_folder_next(&files));) {
    char path[PATH_MAX];
    if (!text_ends_with(name, ".su")) continue;
    binary->failed |=
        add_frames(workspace_path(workspace, name, path), &stack_bytes, &is_known) == ENOMEM;
  }
  os_folder_close(&files);
  saved_begin(binary, MODULE_MARK, (uint8_t)isa_level());
  wire_put_number(binary, is_known ? stack_bytes : ASSUMED_STACK_BYTES);
  buffer_append(binary, library.start, library.length);
  return buffer_status(binary);
}

static anydev_status compile(const char *compiler, struct temp_folder *workspace,
                             const struct module_source *module, struct buffer *binary) {
  char input[PATH_MAX];
  char output[PATH_MAX];
  const char *const *parts[] = {
      (const char *[]){compiler, module->contraction, NULL},
      compile_options,
      isa_options(isa_level()),
      (const char *[]){workspace_path(workspace, "module.cpp", input), "-o",
                       workspace_path(workspace, "module.so", output), NULL},
  };
  const char *arguments[MAX_ARGUMENTS] = {NULL};
  for (size_t i = 0, count = 0; i < COUNT_OF(parts); i++) {
    for (const char *const *word = parts[i]; *word; word++) {
      assert(count + 1 < MAX_ARGUMENTS);
      arguments[count++] = *word;
    }
  }
  TRY(workspace_write(workspace, "module.cpp", module->text.data, module->text.size));
  struct buffer library = {0};
  anydev_status status = workspace_run(workspace, arguments, "module.so", &library);
  if (status == ANYDEV_OK) status = save(workspace, buffer_slice(&library), binary);
  buffer_free(&library);
  return status;
}

static anydev_status build(const char *compiler, const anydev_plugin_source *source,
                           struct module_source *module, struct buffer *binary) {
  struct temp_folder workspace;
  anydev_status status = module_translate(source, module);
  if (status == ANYDEV_OK) status = workspace_create(&workspace);
  if (status == ANYDEV_OK) {
    status = compile(compiler, &workspace, module, binary);
    temp_folder_remove(&workspace);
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
  unsigned level = isa_level();
  TRY(report_file_identity(compiler, report, context));
  TRY(build_variables_report(report, context));
  TRY(report(context, &level, sizeof level));
  TRY(report(context, clc_prelude, strlen(clc_prelude)));
  return report(context, cpu_runtime, strlen(cpu_runtime));
}
