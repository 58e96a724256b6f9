// Programs: a table of the application's own functions, or a compiled module.
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "plugins/common/host.h"
#include "plugins/cpu/cpu.h"
#include "plugins/cpu/machine.h"
#include "plugins/cpu/module.h"

struct anydev_plugin_program {
  anydev_plugin_kernel *kernels;
  void *library;        // NULL for host functions
  struct buffer binary; // a module_header and the library
  struct module_stacks stacks;
  locale_t locale;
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

// A child cannot use the dynamic loader if the fork caught a thread in it, so a fork closes the
// entrance and waits for those inside. They cannot simply hold a lock: a library's constructor,
// which runs under the loader's own lock, may come here too.
static pthread_mutex_t loader_entrance = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint loader_users; // raised under the entrance; leaving releases what the loader did
static unsigned fork_depth;      // the forking thread comes once for each open device

static void enter_loader(void) {
  pthread_mutex_lock(&loader_entrance);
  atomic_fetch_add(&loader_users, 1);
  pthread_mutex_unlock(&loader_entrance);
}

static void leave_loader(void) {
  atomic_fetch_sub(&loader_users, 1);
}

void modules_at_fork(anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) atomic_store(&loader_users, 0);
  if (stage != ANYDEV_PLUGIN_BEFORE_FORK) {
    if (--fork_depth == 0) pthread_mutex_unlock(&loader_entrance);
    return;
  }
  if (fork_depth++ == 0) pthread_mutex_lock(&loader_entrance);
  uint64_t deadline = os_now_ns() + FORK_PATIENCE_NS;
  while (atomic_load(&loader_users) && os_now_ns() < deadline) {
    usleep(FORK_POLL_US);
  }
}

static anydev_status read_header(anydev_plugin_program *program) {
  const struct buffer *binary = &program->binary;
  struct module_header header = {{0}, 0, 0, 0};
  if (binary->size > sizeof header) memcpy(&header, binary->data, sizeof header);
  if (memcmp(header.magic, MODULE_MAGIC, sizeof header.magic) != 0) {
    return fail(ANYDEV_ERROR_BUILD, "this is not a binary that the CPU plugin made");
  }
  if (header.version > MODULE_VERSION) {
    return fail(ANYDEV_ERROR_BUILD, "the binary was made by a newer CPU plugin");
  }
  program->stacks = module_stacks_for(header.stack_bytes);
  if (header.isa_level <= machine_isa_level()) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BUILD, "the binary needs instructions that this processor lacks");
}

// glibc's dlerror sets errno, if the failure had one.
static anydev_status fail_to_load(void) {
  errno = 0;
  const char *reason = dlerror();
  if (errno == ENOMEM) return fail_no_memory();
  return fail(ANYDEV_ERROR_BUILD, "cannot load the code: %s", reason);
}

static anydev_status open_library(anydev_plugin_program *program) {
  // The loader tells libraries apart by path, and a folder's name can come up again.
  static atomic_ulong modules_loaded;
  char name[40];
  snprintf(name, sizeof name, "module-%lu.so", atomic_fetch_add(&modules_loaded, 1));
  struct workspace workspace;
  TRY(workspace_create(&workspace));
  size_t skipped = sizeof(struct module_header);
  anydev_status status = workspace_write(&workspace, name, program->binary.data + skipped,
                                         program->binary.size - skipped);
  if (status == ANYDEV_OK) {
    char path[PATH_MAX];
    enter_loader();
    program->library = dlopen(workspace_path(&workspace, name, path), RTLD_NOW | RTLD_LOCAL);
    leave_loader();
    if (!program->library) status = fail_to_load();
  }
  workspace_remove(&workspace);
  return status;
}

static anydev_status load_module(anydev_plugin_program *program, const struct reporter *reporter) {
  TRY(buffer_status(&program->binary));
  TRY(read_header(program));
  TRY(open_library(program));
  const struct module_kernel *table = dlsym(program->library, MODULE_SYMBOL);
  if (!table) return fail(ANYDEV_ERROR_BUILD, "the binary has no table of kernels");
  size_t count = 0;
  while (table[count].name) {
    count++;
  }
  program->kernels = calloc(count + 1, sizeof *program->kernels);
  program->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!program->kernels || !program->locale) return fail_no_memory();
  size_t skipped = sizeof(struct module_header);
  for (size_t i = 0; i < count; i++) {
    anydev_plugin_kernel_info info = {.name = table[i].name,
                                      .kernel = &program->kernels[i],
                                      .params = table[i].params,
                                      .param_count = table[i].param_count};
    info.local_memory_bytes = module_local_bytes(program->binary.data + skipped,
                                                 program->binary.size - skipped, info.name);
    memcpy(info.required_group, table[i].required_group, sizeof info.required_group);
    info.kernel->function = table[i].function;
    info.kernel->user_data = &program->stacks;
    info.kernel->is_compiled = true;
    info.kernel->locale = program->locale;
    info.kernel->sees_groups = table[i].sees_groups;
    TRY(report_kernel(reporter, info));
  }
  return ANYDEV_OK;
}

static anydev_status load(const anydev_plugin_device *device, anydev_plugin_program *program,
                          const anydev_plugin_source *source, const struct reporter *reporter) {
  if (source->format == ANYDEV_FORMAT_HOST) return load_host_table(program, source, reporter);
  if (source->format == ANYDEV_FORMAT_NATIVE) {
    buffer_append(&program->binary, source->data, source->size);
    return load_module(program, reporter);
  }
  if (source->format != ANYDEV_FORMAT_OPENCL_C) return fail_format(source->format, device->formats);
  TRY(compiler_build(device->host, source, &program->binary));
  return load_module(program, reporter);
}

anydev_status cpu_program_create(anydev_plugin_device *device, const anydev_plugin_source *source,
                                 anydev_plugin_report_kernel report, void *context,
                                 anydev_plugin_program **program) {
  *program = calloc(1, sizeof **program);
  if (!*program) return fail_no_memory();
  anydev_status status = load(device, *program, source, &(struct reporter){report, context});
  if (status != ANYDEV_OK) cpu_program_destroy(*program);
  return status;
}

void cpu_program_destroy(anydev_plugin_program *program) {
  if (program->library) {
    enter_loader();
    dlclose(program->library);
    leave_loader();
  }
  if (program->locale) freelocale(program->locale);
  buffer_free(&program->binary);
  free(program->kernels);
  free(program);
}

anydev_status cpu_program_binary(anydev_plugin_program *program, anydev_plugin_report_binary report,
                                 void *context) {
  if (!program->library) return fail(ANYDEV_ERROR_UNSUPPORTED, "host functions have no binary");
  return report(context, program->binary.data, program->binary.size);
}
