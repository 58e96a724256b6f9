// Listing one driver's devices. A device's key is its number there, a space, and the manifest.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/file.h"
#include "plugins/common/features.h"
#include "plugins/vulkan/backend.h"

enum { MAX_DEVICES = 64, MAX_FAMILIES = 16, MAX_GROUP_SIZE = 1024 };

// ---- What a device has

static void link_to(void *chain, void *added) {
  ((VkBaseOutStructure *)added)->pNext = ((VkBaseOutStructure *)chain)->pNext;
  ((VkBaseOutStructure *)chain)->pNext = added;
}

static void note_extension(struct abilities *has, const char *name) {
  if (strcmp(name, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME) == 0) {
    link_to(&has->features, &has->dot_products);
  } else if (strcmp(name, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME) == 0) {
    link_to(&has->features, &has->size_control);
    link_to(&has->properties, &has->sizes);
  } else if (strcmp(name, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME) == 0) {
    link_to(&has->properties, &has->bus);
    has->has_bus = true;
  } else if (strcmp(name, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME) == 0) {
    link_to(&has->properties, &has->nvidia_units);
  } else if (strcmp(name, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME) == 0) {
    link_to(&has->properties, &has->amd_units);
  } else if (strcmp(name, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME) == 0) {
    has->has_budget = true;
  }
}

static anydev_status read_extensions(anydev_plugin_device *device) {
  uint32_t count = 0;
  TRY(ASK(&device->api, vkEnumerateDeviceExtensionProperties, device->physical, NULL, &count,
          NULL));
  VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
  if (!extensions) return fail_no_memory();
  anydev_status status = ASK(&device->api, vkEnumerateDeviceExtensionProperties, device->physical,
                             NULL, &count, extensions);
  for (uint32_t i = 0; status == ANYDEV_OK && i < count; i++) {
    note_extension(&device->has, extensions[i].extensionName);
  }
  free(extensions);
  return status;
}

// A family that cannot draw does not have to take turns with the desktop.
static void choose_family(anydev_plugin_device *device) {
  struct abilities *has = &device->has;
  VkQueueFamilyProperties families[MAX_FAMILIES];
  uint32_t count = MAX_FAMILIES;
  device->api.vkGetPhysicalDeviceQueueFamilyProperties(device->physical, &count, families);
  for (uint32_t i = 0; i < count; i++) {
    if (!(families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)) continue;
    has->family = i;
    has->lane_count = MIN(families[i].queueCount, MAX_LANES);
    has->timestamp_bits = families[i].timestampValidBits;
    if (!(families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT)) return;
  }
}

static void choose_heap(struct abilities *has) {
  VkDeviceSize largest = 0;
  for (uint32_t i = 0; i < has->memory.memoryHeapCount; i++) {
    const VkMemoryHeap *heap = &has->memory.memoryHeaps[i];
    if (!(heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) || heap->size <= largest) continue;
    largest = heap->size;
    has->heap = i;
  }
}

// The built-ins take sub-groups of 8 to 32. Some drivers vary the size unless they are given one.
static void choose_sizes(struct abilities *has) {
  const VkPhysicalDeviceLimits *limits = &has->properties.properties.limits;
  const VkSubgroupFeatureFlags needed =
      VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT;
  uint32_t size = has->properties_11.subgroupSize;
  bool may_vary = has->sizes.minSubgroupSize != has->sizes.maxSubgroupSize;
  has->max_group_size =
      MIN(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]);
  has->max_group_size = MIN(has->max_group_size, MAX_GROUP_SIZE);
  has->sets_sub_group_size = may_vary && has->size_control.subgroupSizeControl &&
                             has->sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
  if (has->sets_sub_group_size) {
    size = MAX(MIN(size, 32), has->sizes.minSubgroupSize);
    has->max_group_size =
        MIN(has->max_group_size, (size_t)size * has->sizes.maxComputeWorkgroupSubgroups);
  }
  has->sub_group_size = size;
  has->has_sub_groups = size >= 8 && size <= 32 && (!may_vary || has->sets_sub_group_size) &&
                        (has->properties_11.subgroupSupportedOperations & needed) == needed;
}

static const char *first_lack(const struct abilities *has) {
  if (!has->features_12.bufferDeviceAddress) return "buffer device addresses";
  if (!has->features.features.shaderInt64) return "64-bit integers";
  if (!has->features_12.vulkanMemoryModel) return "the Vulkan memory model";
  if (!has->features_12.timelineSemaphore) return "timeline semaphores";
  return has->lane_count ? NULL : "a queue that computes";
}

// `device` has its api and physical device. NO_DEVICE if that is too old.
static anydev_status examine(anydev_plugin_device *device) {
  struct abilities *has = &device->has;
  *has = (struct abilities){
      .features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &has->features_11},
      .features_11 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = &has->features_12},
      .features_12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)},
      .dot_products = {TYPE(PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES)},
      .size_control = {TYPE(PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES)},
      .properties = {TYPE(PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &has->properties_11},
      .properties_11 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES), .pNext = &has->properties_12},
      .properties_12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES)},
      .sizes = {TYPE(PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES)},
      .bus = {TYPE(PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT)},
      .nvidia_units = {TYPE(PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)},
      .amd_units = {TYPE(PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)},
  };
  VkPhysicalDeviceProperties *basic = &has->properties.properties;
  device->api.vkGetPhysicalDeviceProperties(device->physical, basic);
  if (basic->apiVersion < VK_API_VERSION_1_2) {
    return fail(ANYDEV_ERROR_NO_DEVICE, "%s has Vulkan 1.%u, and anydev needs 1.2",
                basic->deviceName, VK_API_VERSION_MINOR(basic->apiVersion));
  }
  TRY(read_extensions(device));
  device->api.vkGetPhysicalDeviceFeatures2(device->physical, &has->features);
  device->api.vkGetPhysicalDeviceProperties2(device->physical, &has->properties);
  device->api.vkGetPhysicalDeviceMemoryProperties(device->physical, &has->memory);
  choose_family(device);
  choose_heap(has);
  choose_sizes(has);
  const char *lack = first_lack(has);
  return lack ? fail(ANYDEV_ERROR_NO_DEVICE, "%s lacks %s", basic->deviceName, lack) : ANYDEV_OK;
}

// ---- Its info

static uint64_t features_of(const struct abilities *has) {
  uint64_t lacking = ANYDEV_FEATURE_INT64_ATOMICS | ANYDEV_FEATURE_FLOAT_ATOMICS;
  if (!has->dot_products.shaderIntegerDotProduct) lacking |= ANYDEV_FEATURE_INTEGER_DOT_PRODUCT;
  if (!has->has_sub_groups) {
    lacking |= ANYDEV_FEATURE_SUB_GROUPS | ANYDEV_FEATURE_SUB_GROUP_SHUFFLE |
               ANYDEV_FEATURE_SUB_GROUP_BALLOT | ANYDEV_FEATURE_WORK_GROUP_COLLECTIVES |
               ANYDEV_FEATURE_MATRIX;
  }
  return COMPILER_FEATURES & ~lacking;
}

static const char *vendor_of(uint32_t id) {
  static const struct {
    uint32_t id;
    const char *name;
  } vendors[] = {{0x1002, "AMD"},   {0x1010, "Imagination"},    {0x10de, "NVIDIA Corporation"},
                 {0x13b5, "Arm"},   {0x14e4, "Broadcom"},       {0x5143, "Qualcomm"},
                 {0x8086, "Intel"}, {VK_VENDOR_ID_MESA, "Mesa"}};
  for (size_t i = 0; i < COUNT_OF(vendors); i++) {
    if (vendors[i].id == id) return vendors[i].name;
  }
  return NULL;
}

struct description {
  anydev_device_info info;
  char pci_address[40];
};

static void describe(const struct abilities *has, struct description *description) {
  const VkPhysicalDeviceProperties *basic = &has->properties.properties;
  bool is_software = basic->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  uint64_t memory_bytes = has->memory.memoryHeaps[has->heap].size;
  description->info = (anydev_device_info){
      .struct_size = sizeof description->info,
      .name = basic->deviceName,
      .vendor = vendor_of(basic->vendorID),
      .driver = has->properties_12.driverName,
      .driver_version = has->properties_12.driverInfo,
      .pci_address = has->has_bus ? description->pci_address : NULL,
      .type = is_software ? ANYDEV_DEVICE_CPU : ANYDEV_DEVICE_GPU,
      .is_host_processor = is_software,
      .has_uuid = !is_software,
      .memory_bytes = memory_bytes,
      .max_alloc_bytes = MIN(memory_bytes, has->properties_11.maxMemoryAllocationSize),
      .features = features_of(has),
      .has_fp16 = has->features_11.storageBuffer16BitAccess != 0,
      .has_fp64 = has->features.features.shaderFloat64 != 0,
      .has_native_host = true,
      .has_native_shared = true,
      .formats = ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE),
      .compute_units = has->nvidia_units.shaderSMCount + has->amd_units.activeComputeUnitCount,
      .local_memory_bytes = basic->limits.maxComputeSharedMemorySize,
      .max_group_size = has->max_group_size,
      .max_group_dims = {has->max_group_size, has->max_group_size, has->max_group_size},
      .memory_model = "buffer"};
  if (!is_software) memcpy(description->info.uuid, has->properties_11.deviceUUID, VK_UUID_SIZE);
  snprintf(description->pci_address, sizeof description->pci_address, "%04x:%02x:%02x.%x",
           has->bus.pciDomain, has->bus.pciBus, has->bus.pciDevice, has->bus.pciFunction);
}

// ---- Listing and finding

// A driver that finds none of its hardware may call that a failure.
static anydev_status list_physical(const anydev_plugin_device *device,
                                   VkPhysicalDevice all[MAX_DEVICES], uint32_t *count) {
  *count = MAX_DEVICES;
  VkResult result = device->api.vkEnumeratePhysicalDevices(device->instance, count, all);
  if (result == VK_ERROR_INITIALIZATION_FAILED || (result == VK_SUCCESS && !*count)) {
    return fail(ANYDEV_ERROR_NO_DEVICE, "the driver has no device");
  }
  return vulkan_check("vkEnumeratePhysicalDevices", result);
}

static anydev_status report_all(anydev_plugin_device *device, const char *manifest,
                                anydev_plugin_report_device report, void *context) {
  VkPhysicalDevice all[MAX_DEVICES];
  uint32_t count;
  TRY(list_physical(device, all, &count));
  anydev_status outcome = ANYDEV_ERROR_NO_DEVICE;
  for (uint32_t i = 0; i < count; i++) {
    device->physical = all[i];
    anydev_status status = examine(device);
    if (status == ANYDEV_ERROR_NO_DEVICE) {
      core->remark(device->has.properties.properties.deviceName, "skipped",
                   "anydev needs Vulkan 1.2 with buffer device addresses, 64-bit integers and the "
                   "memory model; a newer driver may have them");
      continue;
    }
    TRY(status);
    struct description description;
    char key[PATH_MAX + 16];
    describe(&device->has, &description);
    snprintf(key, sizeof key, "%u %s", i, manifest);
    TRY(report(context, key, &description.info));
    outcome = ANYDEV_OK;
  }
  return outcome;
}

anydev_status vulkan_enumerate(const anydev_plugin_host *host, const char *driver,
                               anydev_plugin_report_device report, void *context) {
  anydev_plugin_device device = {0};
  watch_device_nodes();
  core->watch(driver);
  TRY(vulkan_start(host, driver, &device.api, &device.instance));
  anydev_status status = report_all(&device, driver, report, context);
  device.api.vkDestroyInstance(device.instance, NULL);
  return status;
}

static anydev_status find_listed(anydev_plugin_device *device, const anydev_device_info *listed) {
  VkPhysicalDevice all[MAX_DEVICES];
  uint32_t count;
  TRY(list_physical(device, all, &count));
  if (device->ordinal >= count) return fail_device_gone();
  device->physical = all[device->ordinal];
  TRY(examine(device));
  struct description description;
  describe(&device->has, &description);
  return is_listed_device(&description.info, listed) ? ANYDEV_OK : fail_device_gone();
}

anydev_status vulkan_find_device(const anydev_plugin_host *host, const char *key,
                                 const anydev_device_info *listed, anydev_plugin_device *device) {
  char *rest;
  device->ordinal = (uint32_t)strtoul(key, &rest, 10);
  TRY(vulkan_start(host, rest + 1, &device->api, &device->instance));
  anydev_status status = find_listed(device, listed);
  if (status != ANYDEV_OK) device->api.vkDestroyInstance(device->instance, NULL);
  return status;
}
