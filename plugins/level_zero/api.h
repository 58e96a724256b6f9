// The Level Zero functions that the plugin calls, taken from the loader at run time.
//
// It builds on the headers of API 1.4, so what came later is declared here, under names that do not
// clash with newer headers. A symbol in the loader proves nothing about the driver: each of these
// is used only if the driver's own API version has it.
#pragma once

#include <level_zero/ze_api.h>
#include <level_zero/zes_api.h>

#include "plugins/common/host.h"

#define API_VERSION(major, minor) ((uint32_t)(major) << 16 | (uint32_t)(minor))

// 1.7: a flag of ze_command_queue_desc_t, for immediate lists.
#define QUEUE_FLAG_IN_ORDER 2U

// 1.7: ze_kernel_max_group_size_properties_ext_t.
#define MAX_GROUP_SIZE_EXTENSION "ZE_extension_kernel_max_group_size_properties"
#define STRUCTURE_TYPE_MAX_GROUP_SIZE ((ze_structure_type_t)0x00010013)
struct max_group_size_properties {
  ze_structure_type_t stype;
  void *pNext;
  uint32_t size;
};

// 1.9: zeCommandListImmediateAppendCommandListsExp.
#define APPEND_LISTS_EXTENSION "ZE_experimental_immediate_command_list_append"
typedef ze_result_t (*append_lists_function)(ze_command_list_handle_t immediate, uint32_t count,
                                             ze_command_list_handle_t *lists,
                                             ze_event_handle_t signal, uint32_t wait_count,
                                             ze_event_handle_t *waits);

// 1.10: ze_init_driver_type_desc_t.
#define STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC ((ze_structure_type_t)0x00020021)
struct init_driver_type_desc {
  ze_structure_type_t stype;
  const void *pNext;
  uint32_t flags;
};

// 1.15: ze_device_usablemem_size_ext_properties_t.
#define USABLE_MEMORY_EXTENSION "ZE_extension_device_usablemem_size_properties"
#define STRUCTURE_TYPE_USABLE_MEMORY ((ze_structure_type_t)0x00020041)
struct usable_memory_properties {
  ze_structure_type_t stype;
  void *pNext;
  uint64_t size;
};

#define ZE_REQUIRED_FUNCTIONS(X)            \
  X(zeCommandListAppendBarrier)             \
  X(zeCommandListAppendImageCopyFromMemory) \
  X(zeCommandListAppendImageCopyToMemory)   \
  X(zeCommandListAppendLaunchKernel)        \
  X(zeCommandListAppendMemoryCopy)          \
  X(zeCommandListAppendMemoryCopyRegion)    \
  X(zeCommandListAppendMemoryFill)          \
  X(zeCommandListAppendWaitOnEvents)        \
  X(zeCommandListClose)                     \
  X(zeCommandListCreate)                    \
  X(zeCommandListCreateImmediate)           \
  X(zeCommandListDestroy)                   \
  X(zeCommandListReset)                     \
  X(zeContextCreate)                        \
  X(zeContextDestroy)                       \
  X(zeContextMakeMemoryResident)            \
  X(zeDeviceGet)                            \
  X(zeDeviceGetCommandQueueGroupProperties) \
  X(zeDeviceGetComputeProperties)           \
  X(zeDeviceGetImageProperties)             \
  X(zeDeviceGetMemoryAccessProperties)      \
  X(zeDeviceGetMemoryProperties)            \
  X(zeDeviceGetModuleProperties)            \
  X(zeDeviceGetProperties)                  \
  X(zeDriverGet)                            \
  X(zeDriverGetApiVersion)                  \
  X(zeDriverGetExtensionProperties)         \
  X(zeDriverGetProperties)                  \
  X(zeEventCreate)                          \
  X(zeEventDestroy)                         \
  X(zeEventHostReset)                       \
  X(zeEventHostSignal)                      \
  X(zeEventHostSynchronize)                 \
  X(zeEventPoolCreate)                      \
  X(zeEventPoolDestroy)                     \
  X(zeEventQueryKernelTimestamp)            \
  X(zeImageCreate)                          \
  X(zeImageDestroy)                         \
  X(zeImageGetProperties)                   \
  X(zeInit)                                 \
  X(zeKernelCreate)                         \
  X(zeKernelDestroy)                        \
  X(zeKernelGetProperties)                  \
  X(zeKernelSetArgumentValue)               \
  X(zeKernelSetGroupSize)                   \
  X(zeKernelSuggestGroupSize)               \
  X(zeMemAllocDevice)                       \
  X(zeMemAllocHost)                         \
  X(zeMemAllocShared)                       \
  X(zeMemFree)                              \
  X(zeMemGetAddressRange)                   \
  X(zeMemGetAllocProperties)                \
  X(zeModuleBuildLogDestroy)                \
  X(zeModuleBuildLogGetString)              \
  X(zeModuleCreate)                         \
  X(zeModuleDestroy)                        \
  X(zeModuleGetKernelNames)                 \
  X(zeModuleGetNativeBinary)                \
  X(zeSamplerCreate)

#define ZE_OPTIONAL_FUNCTIONS(X) \
  X(zeDevicePciGetPropertiesExt) \
  X(zeKernelSetGlobalOffsetExp)  \
  X(zesDeviceEnumMemoryModules)  \
  X(zesDeviceGetProperties)      \
  X(zesMemoryGetState)

#define ZE_LATER_FUNCTIONS(X)                    \
  X(zeCommandListHostSynchronize)                \
  X(zeCommandListImmediateAppendCommandListsExp) \
  X(zelLoaderTranslateHandle)                    \
  X(zeInitDrivers)                               \
  X(zesDeviceGet)                                \
  X(zesDriverGet)                                \
  X(zesInit)

struct ze_api {
#define DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses): a declarator
  ZE_REQUIRED_FUNCTIONS(DECLARE)
  ZE_OPTIONAL_FUNCTIONS(DECLARE)
#undef DECLARE
  ze_result_t (*zelLoaderTranslateHandle)(int type, void *wrapped, void **raw); // the loader's own
  ze_result_t (*zesInit)(uint32_t flags);                                       // 1.5
  ze_result_t (*zesDriverGet)(uint32_t *count, zes_driver_handle_t *drivers);   // 1.5
  ze_result_t (*zesDeviceGet)(zes_driver_handle_t, uint32_t *, zes_device_handle_t *); // 1.5
  ze_result_t (*zeCommandListHostSynchronize)(ze_command_list_handle_t, uint64_t);     // 1.6
  append_lists_function zeCommandListImmediateAppendCommandListsExp;                   // 1.9
  ze_result_t (*zeInitDrivers)(uint32_t *, ze_driver_handle_t *, struct init_driver_type_desc *);
};

// Opens the loader that the config names, for good.
anydev_status ze_api_load(const anydev_plugin_host *host, struct ze_api *api);

// Fails with the status that suits a result, naming the call and the result.
anydev_status ze_fail(const char *call, ze_result_t result);

static inline anydev_status ze_check(const char *call, ze_result_t result) {
  return result == ZE_RESULT_SUCCESS ? ANYDEV_OK : ze_fail(call, result);
}

// Calls a function through a struct that has an `api`, and gives a status.
#define CALL(owner, function, ...) ze_check(#function, (owner)->api.function(__VA_ARGS__))
