#include "stub_compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/common/locks.h"
#include "plugins/common/variables.h"

ANYDEV_API struct stub_control *stub_control;
static os_mutex lock = OS_MUTEX_INIT(RANK_DEVICE);

static anydev_status stub_enumerate(const anydev_plugin_host *host, const char *driver,
                                    anydev_plugin_report_device report, void *context) {
  (void)driver;
  anydev_device_info info = {.struct_size = sizeof info,
                             .name = host->config(host, "name"),
                             .vendor = host->config(host, "vendor"),
                             .driver = host->config(host, "driver"),
                             .driver_version = host->config(host, "driver_version"),
                             .has_fp64 = host->config(host, "fp64") != NULL,
                             .type = ANYDEV_DEVICE_GPU};
  if (host->config(host, "takes_source")) info.formats = ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C);
  return report(context, "stub", &info);
}

static anydev_status stub_open(const anydev_plugin_host *host, const char *key,
                               const anydev_device_info *listed, anydev_plugin_device **device) {
  (void)host, (void)key, (void)listed;
  *device = NULL;
  return ANYDEV_OK;
}

static void stub_close(anydev_plugin_device *device) {
  (void)device;
}

static anydev_status stub_alloc(anydev_plugin_device *device, size_t alignment,
                                anydev_plugin_memory *memory) {
  (void)device, (void)alignment, (void)memory;
  return fail(ANYDEV_ERROR_UNSUPPORTED, "the stub has no memory");
}

static void stub_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  (void)device, (void)memory;
}

static anydev_status stub_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                               const anydev_plugin_span *to, const anydev_plugin_span *from) {
  (void)device, (void)queue, (void)to, (void)from;
  return fail(ANYDEV_ERROR_UNSUPPORTED, "the stub has no memory");
}

static anydev_status stub_sync(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  (void)device, (void)queue;
  return ANYDEV_OK;
}

static anydev_status stub_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 anydev_plugin_kernel *kernel, const anydev_range *range,
                                 const anydev_plugin_arg *args, size_t arg_count) {
  (void)device, (void)queue, (void)kernel, (void)range, (void)args, (void)arg_count;
  return ANYDEV_OK;
}

static anydev_status obey(anydev_status result) {
  return result == ANYDEV_OK ? ANYDEV_OK : fail(result, "the stub refuses");
}

static anydev_status stub_program_create(anydev_plugin_device *device,
                                         const anydev_plugin_source *source,
                                         anydev_plugin_report_kernel report, void *context,
                                         anydev_plugin_program **program) {
  (void)device;
  static const anydev_param param = {ANYDEV_ARG_VALUE, sizeof(float), "float", 0};
  anydev_plugin_kernel_info info = {.struct_size = sizeof info, .name = "test", .param_count = 1};
  *program = NULL;
  struct slice given = {source->data, source->size};
  os_lock(&lock);
  snprintf(stub_control->given, sizeof stub_control->given, "%.*s", SLICE_ARGS(given));
  snprintf(stub_control->options, sizeof stub_control->options, "%s", source->options);
  os_unlock(&lock);
  if (source->format == ANYDEV_FORMAT_NATIVE) {
    stub_control->loads++;
    TRY(obey(stub_control->load_result));
    return report(context, &info);
  }
  stub_control->builds++;
  if (stub_control->during_build) stub_control->during_build();
  TRY(obey(stub_control->build_result));
  info.params = &param;
  return report(context, &info);
}

static void stub_program_destroy(anydev_plugin_program *program) {
  (void)program;
}

static anydev_status stub_program_binary(anydev_plugin_program *program,
                                         anydev_plugin_report_binary report, void *context) {
  (void)program;
  TRY(obey(stub_control->binary_result));
  void *binary = calloc(1, stub_control->binary_size);
  if (!binary) return fail_no_memory();
  anydev_status status = report(context, binary, stub_control->binary_size);
  free(binary);
  return status;
}

static anydev_status stub_build_identity(anydev_plugin_device *device, anydev_format format,
                                         anydev_plugin_report_binary report, void *context) {
  (void)device, (void)format;
  TRY(obey(stub_control->identity_result));
  TRY(build_variables_report(report, context));
  return report(context, &stub_control->identity, sizeof stub_control->identity);
}

static const char *const *stub_targets(anydev_plugin_device *device) {
  (void)device;
  static const char *const targets[] = {"ptx", "x86-64", NULL};
  return targets;
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const anydev_plugin table = {
      ANYDEV_PLUGIN_HEADER,
      .enumerate = stub_enumerate,
      .open = stub_open,
      .close = stub_close,
      .alloc = stub_alloc,
      .free = stub_free,
      .copy = stub_copy,
      .sync = stub_sync,
      .program_create = stub_program_create,
      .program_destroy = stub_program_destroy,
      .program_binary = stub_program_binary,
      .launch = stub_launch,
      .build_identity = stub_build_identity,
      .targets = stub_targets,
  };
  static const char *const variables[] = {"!STUB_DEVICE", "STUB_*", NULL};
  static anydev_plugin chosen;
  build_variables_declare(variables);
  if (!core) core = host;
  chosen = table;
  if (!host->config(host, "has_targets")) chosen.struct_size = offsetof(anydev_plugin, targets);
  if (!host->config(host, "anonymous")) return &chosen;
  chosen.build_identity = NULL;
  chosen.variables = variables + 1;
  return &chosen;
}
