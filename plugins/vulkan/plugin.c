// The Vulkan backend: every device with Vulkan 1.2 and buffer device addresses.
#include <stdlib.h>

#include "formats/vulkan_block.h"
#include "plugins/vulkan/backend.h"

// All that the device has is turned on, but for the checks that would slow every access.
static anydev_status create_device(anydev_plugin_device *device) {
  static const float priorities[MAX_LANES] = {1, 1, 1, 1};
  struct abilities *has = &device->has;
  has->features.features.robustBufferAccess = has->features_12.bufferDeviceAddressCaptureReplay =
      VK_FALSE;
  has->features_11.protectedMemory = has->features_11.shaderDrawParameters = VK_FALSE;
  const char *extensions[3];
  uint32_t count = 0;
  if (has->dot_products.shaderIntegerDotProduct)
    extensions[count++] = VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME;
  if (has->size_control.subgroupSizeControl)
    extensions[count++] = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
  if (has->has_budget) extensions[count++] = VK_EXT_MEMORY_BUDGET_EXTENSION_NAME;
  VkDeviceQueueCreateInfo queues = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = has->family,
                                    .queueCount = has->lane_count, .pQueuePriorities = priorities};
  VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO),       .pNext = &has->features,
                             .queueCreateInfoCount = 1,      .pQueueCreateInfos = &queues,
                             .enabledExtensionCount = count, .ppEnabledExtensionNames = extensions};
  VkDevice handle;
  TRY(ASK(&device->api, vkCreateDevice, device->physical, &info, NULL, &handle));
  TRY(vulkan_find_device_functions(&device->api, handle));
  device->handle = handle;
  return ANYDEV_OK;
}

static anydev_status furnish(anydev_plugin_device *device) {
  TRY(create_device(device));
  for (uint32_t i = 0; i < device->has.lane_count; i++) {
    os_mutex_init(&device->lanes[i].lock, RANK_LEAF);
    device->api.vkGetDeviceQueue(device->handle, device->has.family, i, &device->lanes[i].queue);
  }
  VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                VULKAN_PUSHED_WORDS * sizeof(uint32_t)};
  VkPipelineLayoutCreateInfo info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .pushConstantRangeCount = 1,
                                     .pPushConstantRanges = &pushed};
  TRY(CALL(device, vkCreatePipelineLayout, &info, NULL, &device->layout));
  TRY(allocate(device, FOR_HOST, sizeof(uint32_t), sizeof(uint32_t), &device->fault));
  *(uint32_t *)device->fault.mapped = 0;
  return ANYDEV_OK;
}

anydev_status vulkan_open(const anydev_plugin_host *host, const char *key,
                          const anydev_device_info *listed, anydev_plugin_device **device) {
  anydev_plugin_device *opened = *device = calloc(1, sizeof *opened);
  if (!opened) return fail_no_memory();
  anydev_status status = vulkan_find_device(host, key, listed, opened);
  if (status != ANYDEV_OK) {
    free(opened);
    return status;
  }
  status = furnish(opened);
  if (status != ANYDEV_OK) vulkan_close(opened);
  return status;
}

void vulkan_close(anydev_plugin_device *device) {
  if (device->handle) {
    release(device, &device->fault);
    DESTROY(device, PipelineLayout, device->layout);
    device->api.vkDestroyDevice(device->handle, NULL);
  }
  device->api.vkDestroyInstance(device->instance, NULL);
  free(device);
}

anydev_status vulkan_native_device(anydev_plugin_device *device, anydev_native_device *native) {
  native->api = "vulkan";
  native->platform = device->instance;
  native->context = device->handle;
  native->device = device->physical;
  native->ordinal = device->ordinal;
  return ANYDEV_OK;
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const char *const config_keys[] = {"loader", NULL};
  static const char *const variables[] = {
      "VK_*",  "XDG_CONFIG_*", "XDG_DATA_*", "HOME",   "MESA_*", "DRI_PRIME",
      "LP_*",  "GALLIVM_*",    "RADV_*",     "AMD_*",  "ANV_*",  "INTEL_*",
      "NVK_*", "NVIDIA_*",     "__NV_*",     "__VK_*", NULL};
  static const anydev_plugin table = {
      FILL_USUAL_SLOTS(vulkan),
      .flags = ANYDEV_PLUGIN_MAPS_MEMORY,
      .config_keys = config_keys,
      .variables = variables,
      .list_drivers = vulkan_list_drivers,
      .available_memory = vulkan_available_memory,
      .native_memory = vulkan_native_memory,
      .import_release = vulkan_import_release,
      .targets = vulkan_targets,
      .launch_offset = vulkan_launch_offset,
      .copy_2d = vulkan_copy_2d,
      FILL_GRAPH_SLOTS(vulkan),
  };
  if (!core) core = host;
  return &table;
}
