// Programs: a table of the application's own functions, or a compiled module.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/gate.h"
#include "base/os/library.h"
#include "plugins/common/saved.h"
#include "plugins/common/workspace.h"
#include "plugins/cpu/cpu.h"
#include "plugins/cpu/isa.h"

struct anydev_plugin_program {
  anydev_plugin_kernel *kernels;
  void *library;        // NULL for host functions
  struct buffer binary; // the saved module
  struct module_scratch scratch;
  os_locale locale;
  bool starts_at_zero;
};

struct reporter {
  anydev_plugin_report_kernel report;
  void *context;
};

static anydev_status report_kernel(const struct reporter *reporter,
                                   anydev_plugin_kernel_info info) {
  info.struct_size = sizeof info;
  snprintf(info.kernel->name, sizeof info.kernel->name, "%s", info.name);
  return reporter->report(reporter->context, &info);
}

// ---- Host functions

static anydev_status add_host_kernel(const anydev_host_kernel *given, anydev_plugin_kernel *kernel,
                                     const struct reporter *reporter) {
  kernel->function = given->function;
  kernel->user_data = given->user_data;
  size_t count = given->params ? given->param_count : ANYDEV_UNKNOWN_COUNT;
  return report_kernel(
      reporter,
      (anydev_plugin_kernel_info){
          .name = given->name, .kernel = kernel, .params = given->params, .param_count = count});
}

static anydev_status load_host_table(anydev_plugin_program *program,
                                     const anydev_plugin_source *source,
                                     const struct reporter *reporter) {
  const anydev_host_kernel *table = source->data;
  size_t count = source->size / sizeof *table;
  program->kernels = calloc(count, sizeof *program->kernels);
  if (!program->kernels) return fail_no_memory();
  for (size_t i = 0; i < count; i++) {
    TRY(add_host_kernel(&table[i], &program->kernels[i], reporter));
  }
  return ANYDEV_OK;
}

// ---- Modules

// A child cannot use the dynamic loader if the fork caught a thread in it.
static struct gate loader = {.entrance = OS_MUTEX_INIT(RANK_DEVICE)};
static unsigned fork_depth; // the forking thread comes once for each open device

void modules_at_fork(anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_BEFORE_FORK) {
    if (fork_depth++ == 0) gate_close(&loader, FORK_PATIENCE_NS);
    return;
  }
  assert(fork_depth > 0);
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) atomic_store(&loader.inside, 0);
  if (--fork_depth == 0) gate_open(&loader);
}

static anydev_status read_binary(anydev_plugin_program *program, struct slice *library) {
  TRY(buffer_status(&program->binary));
  struct saved saved;
  struct slice binary = buffer_slice(&program->binary);
  program->starts_at_zero = saved_open(binary, MODULE_MARK_WITHOUT_OFFSETS, &saved);
  if (!program->starts_at_zero && !saved_open(binary, MODULE_MARK, &saved)) {
    return fail(ANYDEV_ERROR_BUILD,
                "this is not a binary that the CPU plugin made, or it was made by a newer one");
  }
  program->scratch = scratch_for_module(wire_get_number(&saved.fields));
  *library = wire_take(&saved.fields, saved.fields.rest.length);
  TRY(saved_close(&saved));
  if (saved.variant <= machine_x86_level()) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BUILD, "the binary needs instructions that this processor lacks");
}

static anydev_status open_library(anydev_plugin_program *program, const char *path) {
  const char *reason;
  gate_enter(&loader);
  program->library = os_library_open_closable(path, &reason);
  gate_leave(&loader);
  if (program->library) return ANYDEV_OK;
  if (errno == ENOMEM) return fail_no_memory();
  return fail(ANYDEV_ERROR_BUILD, "cannot load the code: %s", reason);
}

static anydev_status load_through_file(anydev_plugin_program *program, struct slice library) {
  // The loader tells libraries apart by path, and a folder's name can come up again.
  static atomic_ulong modules_loaded;
  char name[40];
  snprintf(name, sizeof name, "module-%lu.so", atomic_fetch_add(&modules_loaded, 1));
  char path[PATH_MAX];
  struct temp_folder workspace;
  TRY(workspace_create(&workspace));
  anydev_status status = workspace_write(&workspace, name, library.start, library.length);
  if (status == ANYDEV_OK) status = open_library(program, workspace_path(&workspace, name, path));
  temp_folder_remove(&workspace);
  return status;
}

// A temporary folder is slower, and may not be had, so it serves only where memory will not do.
static anydev_status load_library(anydev_plugin_program *program, struct slice library) {
  const char *reason;
  gate_enter(&loader);
  program->library = os_library_open_bytes(library.start, library.length, &reason);
  gate_leave(&loader);
  if (program->library) return ANYDEV_OK;
  if (errno == ENOMEM) return fail_no_memory();
  core->log_message(ANYDEV_LOG_INFO, "loading code through a file, and not from memory: %s",
                    reason);
  return load_through_file(program, library);
}

static anydev_status load_module(anydev_plugin_program *program, const struct reporter *reporter) {
  struct slice library;
  TRY(read_binary(program, &library));
  TRY(load_library(program, library));
  const struct module_kernel *table = os_library_symbol(program->library, MODULE_KERNELS);
  if (!table) return fail(ANYDEV_ERROR_BUILD, "the binary has no table of kernels");
  const size_t *local_bytes = os_library_symbol(program->library, MODULE_LOCAL_BYTES);
  size_t count = 0;
  while (table[count].name) {
    count++;
  }
  program->kernels = calloc(count + 1, sizeof *program->kernels);
  program->locale = os_create_c_locale();
  if (!program->kernels || !program->locale) return fail_no_memory();
  for (size_t i = 0; i < count; i++) {
    anydev_plugin_kernel_info info = {.name = table[i].name,
                                      .kernel = &program->kernels[i],
                                      .params = table[i].params,
                                      .param_count = table[i].param_count};
    info.local_memory_bytes = local_bytes ? local_bytes[i] : 0;
    memcpy(info.required_group, table[i].required_group, sizeof info.required_group);
    info.kernel->function = table[i].function;
    info.kernel->user_data = &program->scratch;
    info.kernel->locale = program->locale;
    info.kernel->groups = (enum module_groups)table[i].groups;
    info.kernel->starts_at_zero = program->starts_at_zero;
    TRY(report_kernel(reporter, info));
  }
  return ANYDEV_OK;
}

static anydev_status load(anydev_plugin_program *program, const anydev_plugin_source *source,
                          const struct reporter *reporter) {
  if (source->format == ANYDEV_FORMAT_HOST) return load_host_table(program, source, reporter);
  if (source->format != ANYDEV_FORMAT_NATIVE) return fail_format(source->format, CPU_FORMATS);
  buffer_append(&program->binary, source->data, source->size);
  return load_module(program, reporter);
}

anydev_status cpu_program_create(anydev_plugin_device *device, const anydev_plugin_source *source,
                                 anydev_plugin_report_kernel report, void *context,
                                 anydev_plugin_program **program) {
  (void)device;
  *program = calloc(1, sizeof **program);
  if (!*program) return fail_no_memory();
  anydev_status status = load(*program, source, &(struct reporter){report, context});
  if (status != ANYDEV_OK) cpu_program_destroy(*program);
  return status;
}

void cpu_program_destroy(anydev_plugin_program *program) {
  if (program->library) {
    gate_enter(&loader);
    os_library_close(program->library);
    gate_leave(&loader);
  }
  if (program->locale) os_free_locale(program->locale);
  buffer_free(&program->binary);
  free(program->kernels);
  free(program);
}

anydev_status cpu_program_binary(anydev_plugin_program *program, anydev_plugin_report_binary report,
                                 void *context) {
  if (!program->library) return fail(ANYDEV_ERROR_UNSUPPORTED, "host functions have no binary");
  return report(context, program->binary.data, program->binary.size);
}
