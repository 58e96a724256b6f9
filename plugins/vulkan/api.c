#include "plugins/vulkan/api.h"

#include <stdlib.h>

#include "base/os/environment.h"
#include "plugins/common/library.h"
#include "plugins/common/locks.h"

#define ERROR(name, status) \
  { #name, VK_ERROR_##name, ANYDEV_ERROR_##status }

static const struct driver_error errors[] = {
    ERROR(DEVICE_LOST, DEVICE_LOST),
    ERROR(OUT_OF_HOST_MEMORY, OUT_OF_MEMORY),
    ERROR(OUT_OF_DEVICE_MEMORY, OUT_OF_MEMORY),
    ERROR(TOO_MANY_OBJECTS, OUT_OF_MEMORY),
    ERROR(MEMORY_MAP_FAILED, OUT_OF_MEMORY),
    ERROR(INVALID_SHADER_NV, BUILD),
    ERROR(EXTENSION_NOT_PRESENT, BACKEND),
    ERROR(FEATURE_NOT_PRESENT, BACKEND),
    ERROR(INITIALIZATION_FAILED, BACKEND),
    ERROR(LAYER_NOT_PRESENT, BACKEND),
    ERROR(UNKNOWN, BACKEND),
    {.status = ANYDEV_ERROR_BACKEND},
};

anydev_status vulkan_fail(const char *call, VkResult result) {
  const struct driver_error *known = driver_error_find(errors, result);
  if (known->name) return fail(known->status, "%s failed with VK_ERROR_%s", call, known->name);
  return fail(known->status, "%s failed with result %d", call, result);
}

// The loader has no other way to be told which drivers to load. The second name is the older.
static VkResult create_instance(PFN_vkCreateInstance create, const char *manifest,
                                VkInstance *instance) {
  static os_mutex lock = OS_MUTEX_INIT(RANK_DRIVER);
  VkApplicationInfo application = {TYPE(APPLICATION_INFO), .pEngineName = "anydev",
                                   .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
  os_lock(&lock);
  VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
  if (os_mask_variables((const char *[]){"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}, 2, manifest)) {
    result = create(&info, NULL, instance);
    os_unmask_variables();
  }
  os_unlock(&lock);
  return result;
}

anydev_status vulkan_start(const anydev_plugin_host *host, const char *manifest,
                           struct vulkan_api *api, VkInstance *instance) {
  static const struct symbol entry = {"vkGetInstanceProcAddr", 0, true};
  PFN_vkGetInstanceProcAddr find;
  TRY(library_load(config_file_name(host, "loader", "libvulkan.so.1"),
                   "Vulkan loader (Debian's is libvulkan1)", &entry, 1, &find));
  VkResult result =
      create_instance((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"), manifest, instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
    return fail(ANYDEV_ERROR_NO_DEVICE,
                "the loader cannot use this driver; VK_LOADER_DEBUG=driver makes it say why");
  }
  TRY(vulkan_check("vkCreateInstance", result));
  const char *missing = NULL;
#define FIND(name)                             \
  api->name = (PFN_##name)find(source, #name); \
  if (!api->name) missing = #name;
  VkInstance source = *instance;
  INSTANCE_FUNCTIONS(FIND)
  if (!missing) return ANYDEV_OK;
  if (api->vkDestroyInstance) api->vkDestroyInstance(*instance, NULL);
  return fail(ANYDEV_ERROR_NO_DEVICE, "the loader is older than Vulkan 1.2: it lacks %s", missing);
}

anydev_status vulkan_find_device_functions(struct vulkan_api *api, VkDevice device) {
  PFN_vkGetDeviceProcAddr find = api->vkGetDeviceProcAddr;
  VkDevice source = device;
  const char *missing = NULL;
  DEVICE_FUNCTIONS(FIND)
  return missing ? fail(ANYDEV_ERROR_BACKEND, "the driver lacks %s", missing) : ANYDEV_OK;
}
