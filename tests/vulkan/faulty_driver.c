// Lavapipe, with the fault that the variable VK_FAULT names. It stands for drivers and cards that
// we lack.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_icd.h>

#define EXPORT __attribute__((visibility("default")))

static PFN_vkGetPhysicalDeviceProperties real_vkGetPhysicalDeviceProperties;
static PFN_vkGetPhysicalDeviceProperties2 real_vkGetPhysicalDeviceProperties2;
static PFN_vkGetPhysicalDeviceFeatures2 real_vkGetPhysicalDeviceFeatures2;
static PFN_vkGetDeviceProcAddr real_vkGetDeviceProcAddr;
static PFN_vkQueueSubmit real_vkQueueSubmit;
static PFN_vkWaitSemaphores real_vkWaitSemaphores;

static bool has_fault(const char *name) {
  const char *fault = getenv("VK_FAULT");
  return fault && strcmp(fault, name) == 0;
}

static void *find_in_chain(void *chain, VkStructureType type) {
  VkBaseOutStructure *link = chain;
  while (link && link->sType != type) {
    link = link->pNext;
  }
  return link;
}

static void change_basics(VkPhysicalDeviceProperties *basics) {
  if (has_fault("old")) basics->apiVersion = VK_API_VERSION_1_1;
  if (has_fault("card")) basics->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

static void own_vkGetPhysicalDeviceProperties(VkPhysicalDevice device,
                                              VkPhysicalDeviceProperties *basics) {
  real_vkGetPhysicalDeviceProperties(device, basics);
  change_basics(basics);
}

// The card has the UUID of the fake CUDA driver's second.
static void own_vkGetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                               VkPhysicalDeviceProperties2 *all) {
  real_vkGetPhysicalDeviceProperties2(device, all);
  change_basics(&all->properties);
  VkPhysicalDeviceVulkan11Properties *more =
      find_in_chain(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  if (more && has_fault("card")) memset(more->deviceUUID, 0xc1, VK_UUID_SIZE);
  if (more && has_fault("plain")) more->subgroupSize = 64;
}

static void own_vkGetPhysicalDeviceFeatures2(VkPhysicalDevice device,
                                             VkPhysicalDeviceFeatures2 *all) {
  real_vkGetPhysicalDeviceFeatures2(device, all);
  VkPhysicalDeviceVulkan12Features *more =
      find_in_chain(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  if (more && has_fault("no addresses")) more->bufferDeviceAddress = VK_FALSE;
  if (has_fault("no doubles")) all->features.shaderFloat64 = VK_FALSE;
  if (!more || !has_fault("plain")) return;
  all->features.shaderFloat64 = more->storageBuffer8BitAccess = more->shaderBufferInt64Atomics =
      VK_FALSE;
}

static VkResult own_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                                  VkFence fence) {
  return has_fault("refuses") ? VK_ERROR_DEVICE_LOST
                              : real_vkQueueSubmit(queue, count, batches, fence);
}

static VkResult own_vkWaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info,
                                     uint64_t timeout) {
  VkResult result = real_vkWaitSemaphores(device, info, timeout);
  return has_fault("lost") ? VK_ERROR_DEVICE_LOST : result;
}

static PFN_vkVoidFunction replace(const char *name, PFN_vkVoidFunction real);

static PFN_vkVoidFunction own_vkGetDeviceProcAddr(VkDevice device, const char *name) {
  return replace(name, real_vkGetDeviceProcAddr(device, name));
}

static PFN_vkVoidFunction replace(const char *name, PFN_vkVoidFunction real) {
#define REPLACE(function)                      \
  if (real && strcmp(name, #function) == 0) {  \
    real_##function = (PFN_##function)real;    \
    return (PFN_vkVoidFunction)own_##function; \
  }
  REPLACE(vkGetPhysicalDeviceProperties)
  REPLACE(vkGetPhysicalDeviceProperties2)
  REPLACE(vkGetPhysicalDeviceFeatures2)
  REPLACE(vkGetDeviceProcAddr)
  REPLACE(vkQueueSubmit)
  REPLACE(vkWaitSemaphores)
  return real;
}

static void find_in_lavapipe(const char *name, void *function) {
  void *address = dlsym(dlopen(LAVAPIPE_LIBRARY, RTLD_NOW), name);
  memcpy(function, &address, sizeof address);
}

EXPORT VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
  if (has_fault("crash")) abort();
  PFN_vkNegotiateLoaderICDInterfaceVersion real;
  find_in_lavapipe(__func__, &real);
  return real(version);
}

EXPORT PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
  PFN_vkGetInstanceProcAddr real;
  find_in_lavapipe(__func__, &real);
  return replace(name, real(instance, name));
}
