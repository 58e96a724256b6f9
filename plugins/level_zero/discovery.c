// Listing every driver's root devices, and finding one of them again.
//
// Each list is asked for its length first, because Intel's driver leaves a count that is too high
// as it is. Each struct gets its stype even for output, because drivers follow pNext and choose
// units by it.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/environment.h"
#include "plugins/common/features.h"
#include "plugins/level_zero/level_zero.h"

enum { MAX_DRIVERS = 16, MAX_DEVICES = 256, MAX_PARTS = 32 };

struct candidate {
  anydev_plugin_device device;
  anydev_device_info info;
  char key[32 + OCLOC_PATH_SIZE]; // "DRIVER/DEVICE COMPILER", so that open need not look for that
  char driver_version[48], vendor[32], pci_address[48];
};

// Enumerate reports every device. Open looks for one, and sets `found`.
struct walk {
  const anydev_plugin_host *host;
  struct ze_api api;
  bool wants_large_allocations;
  char compiler[OCLOC_PATH_SIZE];
  size_t device_count;

  anydev_plugin_report_device report;
  void *context;

  const char *key;
  const anydev_device_info *listed;
  anydev_plugin_device *found;
};

// ---- Describing a device

static anydev_status read_properties(anydev_plugin_device *device) {
  // Since 1.1 the timer's resolution is in ticks a second, but from 1.2 only with the newer stype.
  // With the older it is in nanoseconds, cut to a whole number.
  bool is_new = device->api_version >= API_VERSION(1, 2);
  device->properties.stype =
      is_new ? ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
  TRY(CALL(device, zeDeviceGetProperties, device->handle, &device->properties));
  device->properties.name[ZE_MAX_DEVICE_NAME - 1] = '\0';
  double resolution = (double)device->properties.timerResolution;
  bool is_rate = device->api_version >= API_VERSION(1, 1) && resolution > 0;
  device->ns_per_tick = is_rate ? 1e9 / resolution : resolution;
  device->compute.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES;
  return CALL(device, zeDeviceGetComputeProperties, device->handle, &device->compute);
}

// Some groups only copy. A device with no other, such as a neural processor, gets its first.
static anydev_status choose_queue_group(anydev_plugin_device *device, bool *runs_kernels) {
  ze_command_queue_group_properties_t groups[MAX_PARTS];
  uint32_t count = 0;
  TRY(CALL(device, zeDeviceGetCommandQueueGroupProperties, device->handle, &count, NULL));
  count = MIN(count, MAX_PARTS);
  for (uint32_t i = 0; i < MAX_PARTS; i++) {
    groups[i] = (ze_command_queue_group_properties_t){
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
  }
  TRY(CALL(device, zeDeviceGetCommandQueueGroupProperties, device->handle, &count, groups));
  for (uint32_t i = 0; i < count && !*runs_kernels; i++) {
    *runs_kernels = groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
    if (*runs_kernels) device->queue_group = i;
  }
  device->max_fill_pattern = groups[device->queue_group].maxMemoryFillPatternSize;
  return ANYDEV_OK;
}

// The pool puts many allocations in one of the driver's, so the host touches one while a kernel
// uses its neighbour. That is safe in memory that never moves, and otherwise only if the driver
// says so. The core emulates a kind that falls short, with a copy in device memory.
static anydev_status describe_access(const anydev_plugin_device *device, anydev_device_info *info) {
  ze_device_memory_access_properties_t access = {
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  TRY(CALL(device, zeDeviceGetMemoryAccessProperties, device->handle, &access));
  uint32_t needed = ZE_MEMORY_ACCESS_CAP_FLAG_RW |
                    (access.deviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC);
  info->has_native_host = (access.hostAllocCapabilities & needed) == needed;
  if (!(device->properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)) {
    needed |= ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT;
  }
  info->has_native_shared = (access.sharedSingleDeviceAllocCapabilities & needed) == needed;
  return ANYDEV_OK;
}

static anydev_status describe_memory(anydev_plugin_device *device, anydev_device_info *info) {
  ze_device_memory_properties_t memories[MAX_PARTS];
  uint32_t count = 0;
  TRY(CALL(device, zeDeviceGetMemoryProperties, device->handle, &count, NULL));
  count = MIN(count, MAX_PARTS);
  for (uint32_t i = 0; i < count; i++) {
    memories[i] =
        (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
  }
  TRY(CALL(device, zeDeviceGetMemoryProperties, device->handle, &count, memories));
  for (uint32_t i = 0; i < count; i++) {
    info->memory_bytes += memories[i].totalSize;
  }
  device->has_large_allocations &= info->memory_bytes > device->properties.maxMemAllocSize;
  info->max_alloc_bytes =
      device->has_large_allocations ? info->memory_bytes : device->properties.maxMemAllocSize;
  info->max_alloc_bytes -= info->max_alloc_bytes % 256; // the pool rounds up to that
  info->memory_model = "usm";
  return describe_access(device, info);
}

static bool has_float_atomics(const anydev_plugin_device *device) {
  enum {
    ARITHMETIC = ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD |
                 ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX |
                 ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX
  };
  ze_float_atomic_ext_properties_t atomics = {.stype =
                                                  ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES};
  ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
                                          .pNext = &atomics};
  return device->has_float_atomics_query &&
         device->api.zeDeviceGetModuleProperties(device->handle, &module) == ZE_RESULT_SUCCESS &&
         (atomics.fp32Flags & ARITHMETIC) == ARITHMETIC;
}

// A driver that takes SPIR-V must take its generic pointers, scoped atomics and groups. No query
// tells of the functions for dot products: the flag DP4A is only about the hardware.
static uint64_t features_of(const anydev_plugin_device *device,
                            const ze_device_module_properties_t *module) {
  uint64_t features = ANYDEV_FEATURE_OPENCL_C_3 | FEATURES_OF_2_0 | ANYDEV_FEATURE_SUB_GROUPS;
  if (module->flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) features |= ANYDEV_FEATURE_INT64_ATOMICS;
  if (module->printfBufferSize) features |= ANYDEV_FEATURE_PRINTF;
  if (has_float_atomics(device)) features |= ANYDEV_FEATURE_FLOAT_ATOMICS;
  if (device->has_sub_group_extension) {
    features |= ANYDEV_FEATURE_SUB_GROUP_SHUFFLE | ANYDEV_FEATURE_SUB_GROUP_BALLOT;
  }
  return features;
}

static anydev_status describe_kernels(anydev_plugin_device *device, anydev_device_info *info) {
  const ze_device_properties_t *properties = &device->properties;
  info->compute_units =
      properties->numSlices * properties->numSubslicesPerSlice * properties->numEUsPerSubslice;
  info->local_memory_bytes = device->compute.maxSharedLocalMemory;
  info->max_group_size = device->compute.maxTotalGroupSize;
  info->max_group_dims[0] = device->compute.maxGroupSizeX;
  info->max_group_dims[1] = device->compute.maxGroupSizeY;
  info->max_group_dims[2] = device->compute.maxGroupSizeZ;
  bool runs_kernels = false;
  TRY(choose_queue_group(device, &runs_kernels));
  ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  if (!runs_kernels || device->api.zeDeviceGetModuleProperties(device->handle, &module)) {
    return ANYDEV_OK;
  }
  device->max_arg_bytes = module.maxArgumentsSize;
  info->has_fp16 = !!(module.flags & ZE_DEVICE_MODULE_FLAG_FP16);
  info->has_fp64 = device->has_fp64 = module.flags & ZE_DEVICE_MODULE_FLAG_FP64;
  info->formats = ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE);
  if (module.spirvVersionSupported) {
    info->features = features_of(device, &module);
    if (images_read_limits(device)) info->features |= ANYDEV_FEATURE_IMAGES;
    info->formats |= ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_SPIRV);
    if (device->compiler[0]) info->formats |= ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C);
  }
  device->formats = info->formats;
  return ANYDEV_OK;
}

static void describe_identity(struct candidate *candidate) {
  const anydev_plugin_device *device = &candidate->device;
  anydev_device_info *info = &candidate->info;
  ze_device_type_t type = device->properties.type;
  info->type = type == ZE_DEVICE_TYPE_GPU ? ANYDEV_DEVICE_GPU : ANYDEV_DEVICE_ACCELERATOR;
  if (type == ZE_DEVICE_TYPE_CPU) info->type = ANYDEV_DEVICE_CPU;
  info->is_host_processor = type == ZE_DEVICE_TYPE_CPU;
  info->name = device->properties.name;
  info->driver = "Level Zero";
  info->driver_version = candidate->driver_version;
  snprintf(candidate->vendor, sizeof candidate->vendor, "PCI vendor 0x%04x",
           device->properties.vendorId);
  info->vendor = device->properties.vendorId == INTEL ? "Intel" : candidate->vendor;
  info->has_uuid = 1;
  memcpy(info->uuid, device->properties.uuid.id, sizeof info->uuid);

  ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
  if (device->api_version < API_VERSION(1, 3) || !device->api.zeDevicePciGetPropertiesExt ||
      device->api.zeDevicePciGetPropertiesExt(device->handle, &pci) != ZE_RESULT_SUCCESS) {
    return;
  }
  snprintf(candidate->pci_address, sizeof candidate->pci_address, "%04x:%02x:%02x.%x",
           pci.address.domain, pci.address.bus, pci.address.device, pci.address.function);
  info->pci_address = candidate->pci_address;
}

static anydev_status describe(struct candidate *candidate) {
  candidate->info.struct_size = sizeof candidate->info;
  TRY(read_properties(&candidate->device));
  TRY(describe_memory(&candidate->device, &candidate->info));
  TRY(describe_kernels(&candidate->device, &candidate->info));
  describe_identity(candidate);
  return ANYDEV_OK;
}

// ---- Walking over all devices

// Fills in what all of a driver's devices have in common.
static anydev_status describe_driver(struct candidate *candidate) {
  anydev_plugin_device *device = &candidate->device;
  ze_api_version_t version;
  TRY(CALL(device, zeDriverGetApiVersion, device->driver, &version));
  device->api_version = version;
  ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  TRY(CALL(device, zeDriverGetProperties, device->driver, &properties));
  uint32_t release = properties.driverVersion;
  snprintf(candidate->driver_version, sizeof candidate->driver_version, "%u.%u.%u (API %u.%u)",
           release >> 24, release >> 16 & 0xff, release & 0xffff, device->api_version >> 16,
           device->api_version & 0xffff);

  uint32_t count = 0;
  TRY(CALL(device, zeDriverGetExtensionProperties, device->driver, &count, NULL));
  ze_driver_extension_properties_t *extensions = calloc(count + 1, sizeof *extensions);
  if (!extensions) return fail_no_memory();
  anydev_status status =
      CALL(device, zeDriverGetExtensionProperties, device->driver, &count, extensions);
  for (uint32_t i = 0; status == ANYDEV_OK && i < count; i++) {
    const char *name = extensions[i].name;
    device->has_large_allocations |= strcmp(name, ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME) == 0;
    device->has_float_atomics_query |= strcmp(name, ZE_FLOAT_ATOMICS_EXT_NAME) == 0;
    device->has_sub_group_extension |= strcmp(name, ZE_SUBGROUPS_EXT_NAME) == 0;
    device->has_group_size_query |= strcmp(name, MAX_GROUP_SIZE_EXTENSION) == 0;
    device->has_usable_memory_query |= strcmp(name, USABLE_MEMORY_EXTENSION) == 0;
    device->has_offsets |= strcmp(name, ZE_GLOBAL_OFFSET_EXP_NAME) == 0;
    device->runs_regular_lists |= strcmp(name, APPEND_LISTS_EXTENSION) == 0;
  }
  device->has_offsets &= device->api.zeKernelSetGlobalOffsetExp != NULL;
  device->runs_regular_lists &= device->api.zeCommandListImmediateAppendCommandListsExp != NULL;
  free(extensions);
  return status;
}

static anydev_status walk_driver(struct walk *walk, ze_driver_handle_t driver, uint32_t position) {
  struct candidate common = {.device = {.api = walk->api, .driver = driver}};
  memcpy(common.device.compiler, walk->compiler, sizeof walk->compiler);
  TRY(describe_driver(&common));
  common.device.has_large_allocations &= walk->wants_large_allocations;
  ze_device_handle_t handles[MAX_DEVICES];
  uint32_t count = 0;
  TRY(CALL(walk, zeDeviceGet, driver, &count, NULL));
  count = MIN(count, MAX_DEVICES);
  if (count) TRY(CALL(walk, zeDeviceGet, driver, &count, handles));
  for (uint32_t i = 0; i < count; i++) {
    struct candidate candidate = common;
    candidate.device.handle = handles[i];
    candidate.device.ordinal = i;
    snprintf(candidate.key, sizeof candidate.key, "%u/%u %s", position, i, walk->compiler);
    TRY(describe(&candidate));
    if (walk->report) {
      TRY(walk->report(walk->context, candidate.key, &candidate.info));
    } else if (strcmp(candidate.key, walk->key) == 0 &&
               is_listed_device(&candidate.info, walk->listed)) {
      *walk->found = candidate.device;
    }
    walk->device_count++;
  }
  return ANYDEV_OK;
}

struct drivers {
  uint32_t count;
  ze_driver_handle_t handles[MAX_DRIVERS];
};

static void find_new_drivers(const struct ze_api *api, struct drivers *found) {
  struct init_driver_type_desc all_types = {STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, NULL, UINT32_MAX};
  uint32_t count = 0;
  if (!api->zeInitDrivers || api->zeInitDrivers(&count, NULL, &all_types) || count == 0) return;
  count = MIN(count, MAX_DRIVERS);
  if (api->zeInitDrivers(&count, found->handles, &all_types) == ZE_RESULT_SUCCESS)
    found->count = count;
}

// zeInitDrivers replaces zeInit, but does not find a driver that is older than it.
static void add_old_drivers(const struct ze_api *api, struct drivers *found) {
  struct drivers all = {0, {NULL}};
  if (api->zeInit(0) || api->zeDriverGet(&all.count, NULL) || all.count == 0) return;
  all.count = MIN(all.count, MAX_DRIVERS);
  if (api->zeDriverGet(&all.count, all.handles) != ZE_RESULT_SUCCESS) return;
  for (uint32_t i = 0; i < all.count && found->count < MAX_DRIVERS; i++) {
    uint32_t known = 0;
    while (known < found->count && found->handles[known] != all.handles[i]) {
      known++;
    }
    if (known == found->count) found->handles[found->count++] = all.handles[i];
  }
}

static anydev_status walk_devices(struct walk *walk) {
  walk->wants_large_allocations = true;
  TRY(config_read_bool(walk->host, "large_allocations", &walk->wants_large_allocations));
  TRY(ze_api_load(walk->host, &walk->api));
  struct drivers drivers = {0, {NULL}};
  find_new_drivers(&walk->api, &drivers);
  add_old_drivers(&walk->api, &drivers);
  if (drivers.count == 0) {
    const char *mask = os_getenv_even_empty("ZE_AFFINITY_MASK");
    return fail(ANYDEV_ERROR_NO_DEVICE,
                "the Level Zero loader found no driver, or its driver found no GPU%s%s",
                mask ? "; ZE_AFFINITY_MASK is " : "", mask ? mask : "");
  }
  if (walk->report) ocloc_find(walk->host, walk->compiler);
  // One driver's failure does not cost the others their devices.
  anydev_status status = ANYDEV_OK;
  for (uint32_t i = 0; i < drivers.count; i++) {
    anydev_status outcome = walk_driver(walk, drivers.handles[i], i);
    if (outcome == ANYDEV_OK) continue;
    core->log_message(ANYDEV_LOG_WARNING, "Level Zero driver %u failed to describe its devices", i);
    status = outcome;
  }
  if (walk->device_count) return ANYDEV_OK;
  return status ? status : fail(ANYDEV_ERROR_NO_DEVICE, "the Level Zero driver found no GPU");
}

anydev_status level_zero_enumerate(const anydev_plugin_host *host, const char *driver,
                                   anydev_plugin_report_device report, void *context) {
  (void)driver;
  core->watch("/dev/dri/renderD*");
  core->watch("/dev/accel/*");
  core->watch("/dev/dxg");
  struct walk walk = {.host = host, .report = report, .context = context};
  anydev_status status = walk_devices(&walk);
  if (status == ANYDEV_ERROR_NO_DEVICE && !walk.api.zeInit) {
    core->remark("loader", "not installed",
                 "for an Intel GPU, install Level Zero (Debian's libze1 and intel-opencl-icd)");
  } else if (status == ANYDEV_ERROR_NO_DEVICE) {
    core->remark("driver", "none found a GPU",
                 os_getenv_even_empty("ZE_AFFINITY_MASK")
                     ? "unset ZE_AFFINITY_MASK, or check that it names a GPU"
                     : "for an Intel GPU, install its driver (Debian's intel-opencl-icd)");
  } else if (status == ANYDEV_OK) {
    ocloc_remark(walk.compiler);
  }
  return status;
}

anydev_status level_zero_find_device(const anydev_plugin_host *host, const char *key,
                                     const anydev_device_info *listed,
                                     anydev_plugin_device *device) {
  struct walk walk = {.host = host, .key = key, .listed = listed, .found = device};
  const char *blank = strchr(key, ' ');
  if (blank) snprintf(walk.compiler, sizeof walk.compiler, "%s", blank + 1);
  TRY(walk_devices(&walk));
  return device->handle ? ANYDEV_OK : fail_device_gone();
}
