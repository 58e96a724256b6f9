// Listing the driver's devices.
#include "plugins/cuda/backend.h"

#include "base/os/environment.h"
#include "plugins/common/features.h"
#include "plugins/common/streams/devices.h"

// 0 for an attribute that the driver is too old to know.
static unsigned attribute(const anydev_plugin_device *device, unsigned which) {
  int value = 0;
  cu_result result = device->api.cuDeviceGetAttribute(&value, which, device->handle);
  return result == CUDA_SUCCESS && value > 0 ? (unsigned)value : 0;
}

// As 90 for 9.0.
static int capability_of(const anydev_plugin_device *device) {
  return (int)(10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
               attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

// A program that uses one of these is compiled for the first generation that has it, as is one that
// computes in half.
static uint64_t features_of(const anydev_plugin_device *device) {
  uint64_t features = COMPILER_FEATURES;
  if (capability_of(device) < 60) features &= ~(uint64_t)ANYDEV_FEATURE_FLOAT_ATOMICS;
  if (capability_of(device) < 61) features &= ~(uint64_t)ANYDEV_FEATURE_INTEGER_DOT_PRODUCT;
  if (capability_of(device) < 70) return features & ~(uint64_t)ANYDEV_FEATURE_MATRIX;
  return features | ANYDEV_FEATURE_TENSOR_CORES;
}

static void read_limits(anydev_plugin_device *device) {
  for (unsigned i = 0; i < 3; i++) {
    device->max_block[i] = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + i);
    device->max_grid[i] = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + i);
  }
  device->max_pitch = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_PITCH);
  unsigned usual = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  unsigned on_request = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  device->max_shared_bytes = MAX(usual, on_request);
  device->unit_count = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  device->own.can_start_early =
      capability_of(device) >= 90 && device->api.cuGraphAddDependencies_v2;
}

static void find_compiler(const anydev_plugin_host *host, int driver_version,
                          anydev_plugin_device *device) {
  device->own.formats = ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE);
  if (!nvrtc_find(host, driver_version / 1000, capability_of(device), &device->own.nvrtc)) return;
  device->own.formats |= ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_CUDA_C);
}

static anydev_status examine(const anydev_plugin_host *host, anydev_plugin_device *device,
                             struct description *description) {
  const struct cuda_api *api = &device->api;
  int driver_version;
  size_t memory_bytes;
  TRY(ASK(api, cuDriverGetVersion, &driver_version));
  TRY(ASK(api, cuDeviceTotalMem_v2, &memory_bytes, device->handle));
  if (!attribute(device, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING)) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "device %d has no unified addressing", device->ordinal);
  }
  device->memory_bytes = memory_bytes;
  // Without it, the host faults on any managed memory while any kernel runs.
  if (!attribute(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)) {
    device->shares_by_managing = false;
  }
  read_limits(device);
  find_compiler(host, driver_version, device);

  anydev_device_info *info = &description->info;
  info->vendor = "NVIDIA Corporation";
  info->features = features_of(device);
  info->has_fp16 = capability_of(device) >= 53;
  info->formats = device->own.formats;
  info->max_group_size = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  info->has_uuid = api->cuDeviceGetUuid_v2((cu_uuid *)info->uuid, device->handle) == CUDA_SUCCESS;
  snprintf(description->driver_version, sizeof description->driver_version, "%d.%d",
           driver_version / 1000, driver_version % 1000 / 10);
  snprintf(description->pci_address, sizeof description->pci_address, "%04x:%02x:%02x.0",
           attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
           attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
           attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
  return ANYDEV_OK;
}

static void advise_on_driver(const struct cuda_api *api) {
  const char *visible = os_getenv_even_empty("CUDA_VISIBLE_DEVICES");
  if (!api->cuInit) {
    core->remark("driver", "not installed",
                 "for an NVIDIA GPU, install its driver (Debian's nvidia-driver and libcuda1); a "
                 "container must be started with the GPU passed in");
  } else if (visible) {
    core->remark("CUDA_VISIBLE_DEVICES", visible, "unset it, or check that it names a GPU");
  } else {
    core->remark("driver", "installed, but it does not start",
                 "run nvidia-smi to learn why; a new driver needs a reboot");
  }
}

static anydev_status start_driver(const anydev_plugin_host *host, struct cuda_api *api) {
  core->watch("/dev/nvidia*");
  core->watch("/dev/nvidia-caps/*"); // a node for each MIG instance
  core->watch("/dev/dxg");
  anydev_status status = cuda_api_start(host, api);
  if (status != ANYDEV_OK && status != ANYDEV_ERROR_FORKED) advise_on_driver(api);
  return status;
}

static void remark_on_compiler(const anydev_plugin_device *device) {
  if (!(device->own.formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_CUDA_C))) {
    char advice[NVRTC_ADVICE_SIZE];
    core->remark("compiler", "no NVRTC that suits the driver, so CUDA C cannot be built",
                 nvrtc_advice(&device->own.nvrtc, advice));
    return;
  }
  char name[32];
  snprintf(name, sizeof name, "NVRTC %d.%d", device->own.nvrtc.major, device->own.nvrtc.minor);
  core->remark("compiler", name, NULL);
}

anydev_status gpu_enumerate(const anydev_plugin_host *host, const char *driver,
                            anydev_plugin_report_device report, void *context) {
  (void)driver;
  anydev_plugin_device device = {0};
  TRY(report_devices(host, &device, report, context));
  remark_on_compiler(&device);
  return ANYDEV_OK;
}
