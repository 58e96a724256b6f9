// The CPU backend: one device, the host's own processors and memory, with no driver.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/machine.h"
#include "base/os/memory.h"
#include "plugins/common/features.h"
#include "plugins/cpu/cpu.h"
#include "plugins/cpu/isa.h"

enum { MAX_THREADS = 4096, LOCAL_MEMORY_BYTES = 1 << 20 };

static anydev_status count_threads(const anydev_plugin_host *host, uint32_t *count) {
  const char *text = host->config(host, "threads");
  if (!text || slice_is(slice_of(text), "auto")) {
    *count = machine_processors();
    return ANYDEV_OK;
  }
  int number;
  if (!slice_to_int(slice_trim(slice_of(text)), &number) || number < 1 || number > MAX_THREADS) {
    return host->bad_config(host, "threads", "auto, or a number from 1 to 4096");
  }
  *count = (uint32_t)number;
  return ANYDEV_OK;
}

anydev_status cpu_enumerate(const anydev_plugin_host *host, const char *driver,
                            anydev_plugin_report_device report, void *context) {
  (void)driver;
  char name[128] = "Host processor";
  char vendor[sizeof name] = "";
  machine_name_processor(name, vendor, sizeof name);
  anydev_device_info info = {
      .struct_size = sizeof info,
      .name = name,
      .vendor = vendor,
      .driver = "anydev CPU plugin",
      .driver_version = ANYDEV_VERSION_STRING,
      .memory_model = "host",
      .type = ANYDEV_DEVICE_CPU,
      .memory_bytes = machine_memory_bytes(),
      .is_host_processor = 1,
      .features = COMPILER_FEATURES,
      .has_fp16 = 1,
      .has_fp64 = 1,
      .has_native_host = 1,
      .has_native_shared = 1,
      .formats = CPU_FORMATS,
      .local_memory_bytes = LOCAL_MEMORY_BYTES,
      .max_group_size = MODULE_MAX_GROUP_SIZE,
      .max_group_dims = {MODULE_MAX_GROUP_SIZE, MODULE_MAX_GROUP_SIZE, MODULE_MAX_GROUP_SIZE},
  };
  TRY(count_threads(host, &info.compute_units));
  return report(context, "", &info);
}

anydev_status cpu_open(const anydev_plugin_host *host, const char *key,
                       const anydev_device_info *listed, anydev_plugin_device **device) {
  (void)host;
  (void)key;
  *device = malloc(sizeof **device);
  if (!*device) return fail_no_memory();
  **device = (anydev_plugin_device){.lock = OS_MUTEX_INIT(RANK_DEVICE)};
  list_init(&(*device)->queues);
  anydev_status status = workers_start(listed->compute_units, &(*device)->workers);
  if (status != ANYDEV_OK) free(*device);
  return status;
}

void cpu_close(anydev_plugin_device *device) {
  workers_stop(device->workers);
  free(device);
}

// A page is aligned well enough. Mapping, unlike malloc, really returns the memory when freed.
anydev_status cpu_alloc(anydev_plugin_device *device, size_t alignment,
                        anydev_plugin_memory *memory) {
  (void)device;
  (void)alignment;
  memory->address = os_map(memory->size, 1, true);
  if (!memory->address) {
    return fail(ANYDEV_ERROR_OUT_OF_MEMORY, "cannot map %zu bytes: %s", memory->size,
                strerror(errno));
  }
  memory->flags = ANYDEV_POINTER_HOST_ACCESSIBLE;
  return ANYDEV_OK;
}

void cpu_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  (void)device;
  os_unmap(memory->address, memory->size);
}

static anydev_status cpu_available_memory(anydev_plugin_device *device, uint64_t *bytes) {
  (void)device;
  *bytes = machine_available_bytes();
  return ANYDEV_OK;
}

// ---- Native handles. Any of the application's memory is the device's, and there is no driver.

anydev_status cpu_native_device(anydev_plugin_device *device, anydev_native_device *native) {
  (void)device;
  native->api = "host";
  return ANYDEV_OK;
}

anydev_status cpu_import_memory(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  (void)device;
  if (!memory->address) return fail(ANYDEV_ERROR_UNSUPPORTED, "the host has no buffer objects");
  memory->flags = ANYDEV_POINTER_HOST_ACCESSIBLE;
  return ANYDEV_OK;
}

static anydev_status fail_no_native_queues(void) {
  return fail(ANYDEV_ERROR_UNSUPPORTED, "the host has no native queues; use a host kernel");
}

anydev_status cpu_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                             anydev_native_function function, void *user_data, int *result) {
  (void)device;
  (void)queue;
  (void)function;
  (void)user_data;
  *result = 0;
  return fail_no_native_queues();
}

anydev_status cpu_import_queue(anydev_plugin_device *device, void *native_queue, unsigned flags,
                               anydev_plugin_queue **queue) {
  (void)device;
  (void)native_queue;
  (void)flags;
  (void)queue;
  return fail_no_native_queues();
}

// ---- The table

static void cpu_at_fork(anydev_plugin_device *device, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) workers_enter_child(device->workers);
  queues_at_fork(device, stage);
  modules_at_fork(stage);
}

static const char *const *cpu_targets(anydev_plugin_device *device) {
  (void)device;
  return isa_targets();
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const char *const config_keys[] = {"threads", NULL};
  static const anydev_plugin table = {
      FILL_USUAL_SLOTS(cpu),
      FILL_GRAPH_SLOTS(cpu),
      .flags = ANYDEV_PLUGIN_DRIVERLESS | ANYDEV_PLUGIN_IMPORTS_HOST_MEMORY,
      .config_keys = config_keys,
      .available_memory = cpu_available_memory,
      .native_memory = native_memory_by_address,
      .import_release = import_release_nothing,
      .at_fork = cpu_at_fork,
      .targets = cpu_targets,
      .launch_offset = cpu_launch_offset,
      .copy_2d = cpu_copy_2d,
      .call = cpu_call,
  };
  if (!core) core = host;
  return &table;
}
