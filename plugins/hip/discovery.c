// Listing the runtime's devices.
#include "plugins/hip/backend.h"

#include <string.h>

#include "base/os/environment.h"
#include "plugins/common/features.h"
#include "plugins/common/streams/devices.h"

enum { MAJOR = 10000000, MINOR = 100000 }; // in the number of a version
enum { FIRST_WITH_FAMILIES = 6 * MAJOR + 4 * MINOR };

// A processor's name may go on with its modes, as in gfx90a:xnack-. Our code suits them all.
static anydev_status choose_targets(anydev_plugin_device *device, const char *name, char *processor,
                                    int version) {
#define PROCESSOR(own, family, is_usual) {own, family},
  static const struct { const char *own, *family; } processors[] = {AMD_PROCESSORS(PROCESSOR)};
  processor[strcspn(processor, ":")] = '\0';
  for (size_t i = 0; i < COUNT_OF(processors); i++) {
    if (strcmp(processors[i].own, processor) != 0) continue;
    device->own.targets[0] = processors[i].own;
    device->own.targets[1] = version >= FIRST_WITH_FAMILIES ? processors[i].family : NULL;
    return ANYDEV_OK;
  }
  core->remark(name, "skipped",
               "anydev has no code for its processor; its Vulkan or OpenCL driver may serve");
  return fail(ANYDEV_ERROR_NO_DEVICE, "%s is a %s, for which anydev has no code", name, processor);
}

const char *const *gpu_targets(anydev_plugin_device *device) {
  return device->own.targets;
}

// A grid has fewer than 2^32 threads in a dimension. The properties overstate that.
static void read_limits(anydev_plugin_device *device, const hip_properties *properties) {
  for (int i = 0; i < 3; i++) {
    device->max_block[i] = (size_t)properties->max_block[i];
    device->max_grid[i] = i ? UINT16_MAX : UINT32_MAX / device->max_block[i];
  }
  device->memory_bytes = properties->memory_bytes;
  device->max_pitch = properties->max_pitch;
  device->max_shared_bytes = properties->shared_bytes;
  device->unit_count = (uint32_t)properties->unit_count;
  if (!properties->manages_memory) device->shares_by_managing = false;
}

// HIP's UUID is not the one that Vulkan gives the card, so only the address can match them.
static anydev_status examine(const anydev_plugin_host *host, anydev_plugin_device *device,
                             struct description *description) {
  (void)host;
  const struct hip_api *api = &device->api;
  hip_properties properties;
  int version;
  TRY(ASK(api, hipRuntimeGetVersion, &version));
  TRY(ASK(api, hipGetDeviceProperties, &properties, device->ordinal));
  TRY(ASK(api, hipDeviceGetPCIBusId, description->pci_address, sizeof description->pci_address,
          device->handle));
  // ROCm looks up names in a file, which may be missing or older than the card.
  if (!description->name[0])
    snprintf(description->name, sizeof description->name, "AMD %.32s", properties.processor);
  TRY(choose_targets(device, description->name, properties.processor, version));
  read_limits(device, &properties);

  anydev_device_info *info = &description->info;
  info->vendor = "AMD";
  info->features = COMPILER_FEATURES;
  info->has_fp16 = true;
  info->formats = ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE);
  info->max_group_size = (size_t)properties.max_threads;
  snprintf(description->driver_version, sizeof description->driver_version, "%d.%d",
           version / MAJOR, version % MAJOR / MINOR);
  return ANYDEV_OK;
}

static void advise_on_driver(const struct hip_api *api) {
  const char *visible = os_getenv_even_empty("HIP_VISIBLE_DEVICES");
  if (!api->hipInit) {
    core->remark("driver", "not installed",
                 "for an AMD GPU, install ROCm's HIP runtime (Debian's libamdhip64)");
  } else if (visible) {
    core->remark("HIP_VISIBLE_DEVICES", visible, "unset it, or check that it names a GPU");
  } else {
    core->remark(
        "driver", "installed, but it finds no GPU",
        "run rocminfo to learn why; you need to be able to open /dev/kfd, as the group render can");
  }
}

static anydev_status start_driver(const anydev_plugin_host *host, struct hip_api *api) {
  watch_device_nodes();
  anydev_status status = hip_api_start(host, api);
  if (status != ANYDEV_OK) advise_on_driver(api);
  return status;
}

anydev_status gpu_enumerate(const anydev_plugin_host *host, const char *driver,
                            anydev_plugin_report_device report, void *context) {
  (void)driver;
  return report_devices(host, &(anydev_plugin_device){0}, report, context);
}
