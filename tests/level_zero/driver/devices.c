// The test driver's start-up, and what it says about itself and its devices.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "plugins/opencl/drivers.h"

enum { USABLE_MEMORY_TYPE = 0x00020041, INIT_DRIVER_TYPE = 0x00020021 };

struct engine engine;

// Skylake and Tiger Lake, so that Intel's compiler knows them.
static struct _ze_device_handle_t devices[] = {{0, 0x1912}, {1, 0x9a49}};

// ---- Start-up. It borrows the OpenCL plugin's loader, which needs a host to talk to.

static anydev_status print_failure(anydev_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  return status;
}

static const char *no_config(const anydev_plugin_host *host, const char *key) {
  (void)host;
  (void)key;
  return NULL;
}

ze_result_t driver_init(uint32_t flags) {
  static const anydev_plugin_host host = {.fail = print_failure, .config = no_config};
  (void)flags;
  LOCK_DRIVER();
  if (engine.queue) return ZE_RESULT_SUCCESS;
  core = &host;
  cl_platform_id platform;
  struct opencl_driver loader;
  if (opencl_driver_open(&host, "libOpenCL.so.1", &loader) ||
      opencl_driver_api(&loader, NULL, &engine.api) ||
      CALL(&engine.api, clGetPlatformIDs, 1, &platform, NULL) ||
      CALL(&engine.api, clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &engine.device, NULL)) {
    return ZE_RESULT_ERROR_UNINITIALIZED;
  }
  engine.context = engine.api.clCreateContext(NULL, 1, &engine.device, NULL, NULL, NULL);
  engine.queue = engine.api.clCreateCommandQueue(engine.context, engine.device, 0, NULL);
  return engine.queue ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t driver_get(uint32_t *count, ze_driver_handle_t *drivers) {
  if (*count && drivers) drivers[0] = (ze_driver_handle_t)&engine;
  *count = 1;
  return ZE_RESULT_SUCCESS;
}

ze_result_t driver_init_drivers(uint32_t *count, ze_driver_handle_t *drivers, const void *types) {
  DEMAND(((const ze_base_desc_t *)types)->stype == (ze_structure_type_t)INIT_DRIVER_TYPE, "stype");
  driver_control.new_inits++;
  ze_result_t result = driver_init(0);
  return result ? result : driver_get(count, drivers);
}

// ---- The driver

static ze_result_t get_api_version(ze_driver_handle_t driver, ze_api_version_t *version) {
  (void)driver;
  *version = (ze_api_version_t)(1 << 16 | api_minor);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_driver_properties(ze_driver_handle_t driver, ze_driver_properties_t *out) {
  // The new loader asks too, and is not held to the rules.
  (void)driver;
  memset(&out->uuid, 0x7e, sizeof out->uuid);
  out->driverVersion = 0x01020003;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_extensions(ze_driver_handle_t driver, uint32_t *count,
                                  ze_driver_extension_properties_t *out) {
  static const ze_driver_extension_properties_t extensions[] = {
      {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, 1 << 16},
      {"ZE_extension_kernel_max_group_size_properties", 1 << 16},
      {ZE_GLOBAL_OFFSET_EXP_NAME, 1 << 16},
      {"ZE_experimental_immediate_command_list_append", 1 << 16},
      {"ZE_extension_device_usablemem_size_properties", 1 << 16},
      {ZE_FLOAT_ATOMICS_EXT_NAME, 1 << 16},
      {ZE_SUBGROUPS_EXT_NAME, 1 << 16}};
  (void)driver;
  uint32_t total = api_minor < 7 ? 1 : 3 + (api_minor >= 9);
  if (getenv("ZE_TEST_USABLE_MEMORY")) total = 5;
  if (getenv("ZE_TEST_FEATURES")) total = COUNT_OF(extensions);
  if (*count == 0 || *count > total) *count = total;
  if (out) memcpy(out, extensions, *count * sizeof *out);
  return ZE_RESULT_SUCCESS;
}

void add_driver_functions(ze_driver_dditable_t *table) {
  table->pfnGet = driver_get;
  table->pfnGetApiVersion = get_api_version;
  table->pfnGetProperties = get_driver_properties;
  table->pfnGetExtensionProperties = get_extensions;
}

// ---- Devices

// Like Intel's, it leaves a count that is too high as it is.
ze_result_t device_get(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *out) {
  (void)driver;
  const char *wanted = getenv("ZE_TEST_DEVICES");
  uint32_t total = wanted ? (uint32_t)strtoul(wanted, NULL, 10) : 1;
  if (*count == 0) *count = total;
  for (uint32_t i = 0; out && i < *count && i < total && i < COUNT_OF(devices); i++) {
    out[i] = &devices[i];
  }
  return ZE_RESULT_SUCCESS;
}

static uint64_t free_bytes(void) {
  return (uint64_t)(DRIVER_MEMORY_BYTES - driver_control.live_bytes);
}

static ze_result_t get_properties(ze_device_handle_t device, ze_device_properties_t *out) {
  bool is_new = out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  if (!is_new || api_minor < 2) DEMAND_TYPE(out, DEVICE_PROPERTIES);
  for (ze_base_properties_t *next = out->pNext; next; next = next->pNext) {
    if (next->stype != (ze_structure_type_t)USABLE_MEMORY_TYPE) continue;
    DEMAND(getenv("ZE_TEST_USABLE_MEMORY"), "the extension is not offered");
    *(uint64_t *)(next + 1) = free_bytes();
  }
  *out = (ze_device_properties_t){
      .stype = out->stype,
      .pNext = out->pNext,
      .type = ZE_DEVICE_TYPE_GPU,
      .deviceId = device->model,
      .flags = getenv("ZE_TEST_INTEGRATED") ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0,
      .maxMemAllocSize = DRIVER_MAX_ALLOC_BYTES,
      .numSlices = 1,
      .numSubslicesPerSlice = 2,
      .numEUsPerSubslice = 8,
      .timerResolution = is_new || api_minor == 1 ? DRIVER_TICKS_PER_SECOND : 83,
      .timestampValidBits = 36,
      .kernelTimestampValidBits = timer_bits,
      .uuid = {{0x7e, 0x57, [15] = (uint8_t)device->ordinal}},
      .name = "Test driver on PoCL"};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_compute(ze_device_handle_t device, ze_device_compute_properties_t *out) {
  (void)device;
  DEMAND_PLAIN(out, DEVICE_COMPUTE_PROPERTIES);
  out->maxTotalGroupSize = out->maxGroupSizeX = out->maxGroupSizeY = out->maxGroupSizeZ =
      MAX_GROUP_SIZE;
  out->maxGroupCountX = UINT32_MAX;
  out->maxGroupCountY = out->maxGroupCountZ = 65535;
  out->maxSharedLocalMemory = 64 << 10;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_module(ze_device_handle_t device, ze_device_module_properties_t *out) {
  DEMAND_TYPE(out, DEVICE_MODULE_PROPERTIES);
  ze_float_atomic_ext_properties_t *atomics = out->pNext;
  if (atomics) {
    DEMAND(getenv("ZE_TEST_FEATURES"), "the extension is not offered");
    DEMAND_PLAIN(atomics, FLOAT_ATOMIC_EXT_PROPERTIES);
    atomics->fp32Flags =
        device->ordinal == 0 ? ~0U : ~(uint32_t)ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD;
  }
  out->maxArgumentsSize = DRIVER_MAX_ARG_BYTES;
  out->spirvVersionSupported = 1 << 16 | 2;
  out->flags = device->ordinal == 0 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_groups(ze_device_handle_t device, uint32_t *count,
                              ze_command_queue_group_properties_t *out) {
  (void)device;
  if (*count == 0) *count = GROUP_COUNT;
  for (uint32_t i = 0; out && i < *count && i < GROUP_COUNT; i++) {
    DEMAND_PLAIN(&out[i], COMMAND_QUEUE_GROUP_PROPERTIES);
    out[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    if (i == COMPUTE_GROUP) out[i].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
    out[i].maxMemoryFillPatternSize = i == COMPUTE_GROUP ? MAX_FILL_PATTERN : 1;
    out[i].numQueues = 1;
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_memories(ze_device_handle_t device, uint32_t *count,
                                ze_device_memory_properties_t *out) {
  (void)device;
  if (*count == 0) *count = 2;
  for (uint32_t i = 0; out && i < *count && i < 2; i++) {
    DEMAND_PLAIN(&out[i], DEVICE_MEMORY_PROPERTIES);
    out[i].totalSize = DRIVER_MEMORY_BYTES / 2;
  }
  return ZE_RESULT_SUCCESS;
}

// The second device answers as Intel's discrete cards do.
static ze_result_t get_access(ze_device_handle_t device,
                              ze_device_memory_access_properties_t *out) {
  DEMAND_PLAIN(out, DEVICE_MEMORY_ACCESS_PROPERTIES);
  ze_memory_access_cap_flags_t usual =
      ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  out->deviceAllocCapabilities = out->sharedSingleDeviceAllocCapabilities = usual;
  out->hostAllocCapabilities = device->ordinal == 0 ? usual : ZE_MEMORY_ACCESS_CAP_FLAG_RW;
  if (device->ordinal == 0) {
    out->sharedSingleDeviceAllocCapabilities |= ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT;
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_pci(ze_device_handle_t device, ze_pci_ext_properties_t *out) {
  DEMAND(api_minor >= 3, "this call came with API 1.3");
  DEMAND_PLAIN(out, PCI_EXT_PROPERTIES);
  out->address = (ze_pci_address_ext_t){0, 0x4d + device->ordinal, 0, 0};
  return ZE_RESULT_SUCCESS;
}

void add_device_functions(ze_device_dditable_t *table) {
  table->pfnGet = device_get;
  table->pfnGetProperties = get_properties;
  table->pfnGetComputeProperties = get_compute;
  table->pfnGetModuleProperties = get_module;
  table->pfnGetCommandQueueGroupProperties = get_groups;
  table->pfnGetMemoryProperties = get_memories;
  table->pfnGetMemoryAccessProperties = get_access;
  table->pfnGetImageProperties = get_image_limits;
  table->pfnPciGetPropertiesExt = get_pci;
}

// ---- The management API

static ze_result_t get_card(zes_device_handle_t device, zes_device_properties_t *out) {
  DEMAND(out->stype == ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES, "stype");
  return get_properties(device, &out->core);
}

static ze_result_t list_modules(zes_device_handle_t device, uint32_t *count,
                                zes_mem_handle_t *out) {
  DEMAND(api_minor >= 5 || getenv("ZES_ENABLE_SYSMAN"), "a core handle is no management handle");
  if (*count && out) out[0] = (zes_mem_handle_t)device;
  *count = 1;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_memory_state(zes_mem_handle_t module, zes_mem_state_t *out) {
  (void)module;
  DEMAND(out->stype == ZES_STRUCTURE_TYPE_MEM_STATE, "stype");
  out->free = free_bytes();
  return ZE_RESULT_SUCCESS;
}

void add_managed_device_functions(zes_device_dditable_t *table) {
  table->pfnGetProperties = get_card;
  table->pfnEnumMemoryModules = list_modules;
}

void add_managed_memory_functions(zes_memory_dditable_t *table) {
  table->pfnGetState = get_memory_state;
}
