// The functions of Vulkan that the plugin calls, and what their results mean.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "plugins/common/host.h"

// clang-format off
#define INSTANCE_FUNCTIONS(X) \
  X(vkCreateDevice) X(vkDestroyInstance) X(vkEnumerateDeviceExtensionProperties) \
  X(vkEnumeratePhysicalDevices) X(vkGetDeviceProcAddr) X(vkGetPhysicalDeviceMemoryProperties) \
  X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceQueueFamilyProperties) \
  X(vkGetPhysicalDeviceFeatures2) X(vkGetPhysicalDeviceMemoryProperties2) \
  X(vkGetPhysicalDeviceProperties2)

#define DEVICE_FUNCTIONS(X) \
  X(vkAllocateCommandBuffers) X(vkAllocateMemory) X(vkBeginCommandBuffer) X(vkBindBufferMemory) \
  X(vkCmdBindPipeline) X(vkCmdCopyBuffer) X(vkCmdDispatch) X(vkCmdExecuteCommands) \
  X(vkCmdFillBuffer) X(vkCmdPipelineBarrier) X(vkCmdPushConstants) X(vkCmdResetQueryPool) \
  X(vkCmdWriteTimestamp) X(vkCreateBuffer) X(vkCreateCommandPool) X(vkCreateComputePipelines) \
  X(vkCreatePipelineCache) X(vkCreatePipelineLayout) X(vkCreateQueryPool) X(vkCreateSemaphore) \
  X(vkCreateShaderModule) X(vkDestroyBuffer) X(vkDestroyCommandPool) X(vkDestroyDevice) \
  X(vkDestroyPipeline) X(vkDestroyPipelineCache) X(vkDestroyPipelineLayout) X(vkDestroyQueryPool) \
  X(vkDestroySemaphore) X(vkDestroyShaderModule) X(vkEndCommandBuffer) X(vkFreeMemory) \
  X(vkGetBufferDeviceAddress) X(vkGetBufferMemoryRequirements) X(vkGetDeviceQueue) \
  X(vkGetPipelineCacheData) X(vkGetQueryPoolResults) X(vkMapMemory) \
  X(vkQueueSubmit) X(vkResetCommandPool) X(vkWaitSemaphores)
// clang-format on

struct vulkan_api {
#define DECLARE_FUNCTION(name) PFN_##name name;
  INSTANCE_FUNCTIONS(DECLARE_FUNCTION)
  DEVICE_FUNCTIONS(DECLARE_FUNCTION)
};

// Starts the system's loader with one driver, which is named by its manifest.
anydev_status vulkan_start(const anydev_plugin_host *host, const char *manifest,
                           struct vulkan_api *api, VkInstance *instance);
anydev_status vulkan_find_device_functions(struct vulkan_api *api, VkDevice device);

anydev_status vulkan_fail(const char *call, VkResult result);

static inline anydev_status vulkan_check(const char *call, VkResult result) {
  return LIKELY(result >= VK_SUCCESS) ? ANYDEV_OK : vulkan_fail(call, result);
}

#define ASK(api, function, ...) vulkan_check(#function, (api)->function(__VA_ARGS__))

// Starts a struct, as in {TYPE(SUBMIT_INFO), ...}.
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
