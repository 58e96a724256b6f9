// The OpenCL backend: every device of every installed driver.
#include <stdlib.h>
#include <string.h>

#include "plugins/common/variables.h"
#include "plugins/opencl/drivers.h"
#include "plugins/opencl/opencl.h"
#include "plugins/opencl/pinned.h"

static void note_quirks(anydev_plugin_device *device, const anydev_device_info *listed) {
  const char *driver = listed->driver;
  bool is_nvidias = strcmp(driver, "NVIDIA CUDA") == 0;
  // Oclgrind runs commands inside clFlush, with no lock around its own state.
  static os_mutex oclgrind_lock = OS_RECURSIVE_MUTEX_INIT(RANK_DRIVER);
  if (strcmp(driver, "Oclgrind") == 0) device->driver_lock = &oclgrind_lock;
  // It is as slow with groups of any size, and its logs would count the lines of our preamble.
  device->gains_by_splitting = strcmp(driver, "Oclgrind") != 0;
  // In Mesa 22, clFinish does not wait for commands that have already been flushed, and the
  // profiling times are constants.
  device->syncs_by_event = strcmp(driver, "rusticl") == 0;
  // NVIDIA's driver takes the source of a write from pageable memory at once, although a read that
  // is ahead of it in the queue may not have filled that memory yet.
  device->reads_host_early = is_nvidias;
  // Until then it gives each sub-buffer memory of its own, which makes a chunked copy 40 times
  // slower.
  device->allocates_late = is_nvidias;
  device->miscounts_layers = is_nvidias;
  device->pocl = pocl_kind_of(listed);
  // NVIDIA's never leave a row, however short. PoCL's are narrow columns, if that makes them
  // larger.
  device->misshapes_groups = device->pocl || is_nvidias;
  // Intel's CPU runtime takes up to twice as long over a small kernel that has it.
  device->takes_preamble = device->pocl || !device->is_cpu;
  // Seen in PoCL 3.1, and not in 7.
  device->is_frail = device->pocl && strtoul(listed->driver_version, NULL, 10) < 7;
  size_t resolution = 0;
  device->api.clGetDeviceInfo(device->id, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof resolution,
                              &resolution, NULL);
  device->keeps_time = resolution != 0;
}

static anydev_status create_context(anydev_plugin_device *device,
                                    const anydev_device_info *listed) {
  ENTER_DRIVER(device);
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                        (cl_context_properties)device->platform, 0};
  cl_int error;
  device->context = device->api.clCreateContext(properties, 1, &device->id, NULL, NULL, &error);
  TRY(opencl_check("clCreateContext", error));
  limits_read(device, listed);
  anydev_status status = device->tier->open ? device->tier->open(device) : ANYDEV_OK;
  if (status != ANYDEV_OK) device->api.clReleaseContext(device->context);
  return status;
}

static void free_device(anydev_plugin_device *device) {
  order_close(device);
  free(device->tier_state);
  free(device);
}

anydev_status opencl_open(const anydev_plugin_host *host, const char *key,
                          const anydev_device_info *listed, anydev_plugin_device **device) {
  *device = calloc(1, sizeof **device);
  if (!*device) return fail_no_memory();
  os_mutex_init(&(*device)->lock, RANK_DEVICE);
  (*device)->has_submitted = (os_condition)OS_CONDITION_INIT;
  (*device)->formats = listed->formats;
  (*device)->is_cpu = listed->type == ANYDEV_DEVICE_CPU;
  anydev_status status = opencl_find_device(host, key, listed, *device);
  if (status == ANYDEV_OK) {
    note_quirks(*device, listed);
    status = create_context(*device, listed);
  }
  if (status != ANYDEV_OK) free_device(*device);
  return status;
}

void opencl_close(anydev_plugin_device *device) {
  ENTER_DRIVER(device);
  if (device->tier->has_addresses) addresses_close(device);
  if (device->placing_queue) device->api.clReleaseCommandQueue(device->placing_queue);
  device->api.clReleaseContext(device->context);
  free_device(device);
}

anydev_status opencl_alloc(anydev_plugin_device *device, size_t alignment,
                           anydev_plugin_memory *memory) {
  ENTER_DRIVER(device);
  return device->tier->alloc(device, alignment, memory);
}

void opencl_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  ENTER_DRIVER(device);
  device->tier->free(device, memory);
}

// ---- Native handles. A pointer's is a cl_mem in every tier, since most clients take nothing else.

static anydev_status opencl_native_memory(anydev_plugin_device *device,
                                          const anydev_plugin_span *span, void **handle,
                                          size_t *offset) {
  ENTER_DRIVER(device);
  return device->tier->get_buffer(device, span, handle, offset);
}

anydev_status opencl_native_device(anydev_plugin_device *device, anydev_native_device *native) {
  native->api = "opencl";
  native->platform = device->platform;
  native->context = device->context;
  native->device = device->id;
  native->ordinal = device->ordinal;
  return ANYDEV_OK;
}

anydev_status opencl_import_memory(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  const struct tier *tier = device->tier;
  if (tier->has_addresses && !memory->address) {
    return fail(ANYDEV_ERROR_UNSUPPORTED,
                "%s memory is imported by address; for a cl_mem, set memory = buffer in the "
                "plugin's config",
                tier->name);
  }
  if (!tier->has_addresses && memory->address) {
    return fail(ANYDEV_ERROR_UNSUPPORTED,
                "the device uses buffers, so it imports a cl_mem and no address");
  }
  ENTER_DRIVER(device);
  return tier->import(device, memory);
}

static void opencl_import_release(anydev_plugin_device *device,
                                  const anydev_plugin_memory *memory) {
  ENTER_DRIVER(device);
  device->tier->end_import(device, memory);
}

static anydev_status opencl_pin(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  ENTER_DRIVER(device);
  return pinned_adopt(device, memory);
}

static void opencl_unpin(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  ENTER_DRIVER(device);
  pinned_release(device, memory);
}

static const char *const build_variables[] = {
    // These only choose devices.
    "!CUDA_VISIBLE_DEVICES", "!CUDA_DEVICE_ORDER", "!GPU_DEVICE_ORDINAL",
    // NVIDIA
    "CUDA_*", "__NV_*", "NV_*",
    // Intel
    "IGC_*", "NEO*", "CL_CONFIG_*", "OverrideDefaultFP64Settings",
    // AMD
    "AMD_*", "GPU_*",
    // Mesa and Oclgrind
    "RUSTICL_*", "CLOVER_*", "MESA_*", "GALLIVM_*", "LP_*", "OCLGRIND_*", NULL};

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const char *const config_keys[] = {"memory", "loader", NULL};
  static const char *const variables[] = {
      "OCL_*",      "OPENCL_*",                                            // loaders
      "POCL_*",     "HWLOC_*",  "HOME",        "XDG_CACHE_HOME", "TMPDIR", // PoCL
      "CUDA_*",     "NVIDIA_*", "__NV_*",                                  // NVIDIA
      "NEO*",       "ZE_*",     "CL_CONFIG_*",                             // Intel
      "GPU_*",      "ROCR_*",   "HSA_*",       "HIP_*",          "AMD_*",  // AMD
      "RUSTICL_*",  "CLOVER_*", "MESA_*",      "GALLIUM_*",      "LP_*",   // Mesa
      "OCLGRIND_*", NULL};
  static anydev_plugin table = {
      FILL_USUAL_SLOTS(opencl),
      .build_identity = opencl_build_identity,
      .flags = ANYDEV_PLUGIN_PINS_HOST_MEMORY,
      .config_keys = config_keys,
      .list_drivers = opencl_list_drivers,
      .native_memory = opencl_native_memory,
      .import_release = opencl_import_release,
      .launch_offset = opencl_launch_offset,
      .copy_2d = opencl_copy_2d,
      .call = opencl_call,
      .image_support = opencl_image_support,
      .image_create = opencl_image_create,
      .image_destroy = opencl_image_destroy,
      .image_copy = opencl_image_copy,
      .pin = opencl_pin,
      .unpin = opencl_unpin,
  };
  build_variables_declare(variables_with_intel_keys(build_variables));
  if (!core) table.variables = variables_with_intel_keys(variables);
  if (!core) core = host;
  return &table;
}
