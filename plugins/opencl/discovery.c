// Listing a driver's devices, and finding one of them again.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/environment.h"
#include "plugins/opencl/drivers.h"
#include "plugins/opencl/features.h"
#include "plugins/opencl/opencl.h"
#include "plugins/opencl/pci.h"

enum { MAX_PLATFORMS = 32, MAX_DEVICES_PER_PLATFORM = 256, TEXT_SIZE = 256 };

// From best to worst.
static const struct tier *const tiers[] = {&usm_tier, &svm_tier, &buffer_tier};

struct platform {
  cl_platform_id id;
  struct opencl_api api;
  size_t loader_position;
  char name[TEXT_SIZE];
};

struct candidate {
  const struct opencl_api *api;
  const struct platform *platform;
  cl_device_id id;
  cl_uint ordinal;
  char key[MAX_DRIVER_NAME + 24]; // "ordinal/platform/driver"
  const struct tier *tier;
  bool supports_tier;
  anydev_device_info info;
  char name[TEXT_SIZE], vendor[TEXT_SIZE], driver_version[TEXT_SIZE], pci_address[48];
};

// ---- Describing a device. A query that fails leaves its field zero, which means "unknown".

static bool query(const struct candidate *device, cl_device_info key, void *value, size_t size) {
  return device->api->clGetDeviceInfo(device->id, key, size, value, NULL) == CL_SUCCESS;
}

#define QUERY(device, key, variable) query(device, key, &(variable), sizeof(variable))

// Some drivers pad their names with spaces.
static const char *query_name(const struct candidate *device, cl_device_info key,
                              char name[TEXT_SIZE]) {
  struct buffer text = {0};
  opencl_query_device(device->api, device->id, key, &text);
  snprintf(name, TEXT_SIZE, "%s", buffer_text(&text) + strspn(buffer_text(&text), " "));
  buffer_free(&text);
  for (size_t length = strlen(name); length && name[length - 1] == ' '; length--) {
    name[length - 1] = '\0';
  }
  return name;
}

static anydev_device_type type_of(const struct candidate *device) {
  cl_device_type type = 0;
  QUERY(device, CL_DEVICE_TYPE, type);
  // First, so that a simulator that claims every type is not taken for the machine's GPU.
  if (type & CL_DEVICE_TYPE_ACCELERATOR) return ANYDEV_DEVICE_ACCELERATOR;
  if (type & CL_DEVICE_TYPE_CPU) return ANYDEV_DEVICE_CPU;
  return type & CL_DEVICE_TYPE_GPU ? ANYDEV_DEVICE_GPU : ANYDEV_DEVICE_CUSTOM;
}

static void describe_limits(struct candidate *device) {
  anydev_device_info *info = &device->info;
  QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, info->memory_bytes);
  QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->max_alloc_bytes);
  QUERY(device, CL_DEVICE_LOCAL_MEM_SIZE, info->local_memory_bytes);
  QUERY(device, CL_DEVICE_MAX_COMPUTE_UNITS, info->compute_units);
  size_t sizes[16] = {0};
  QUERY(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizes[0]);
  info->max_group_size = sizes[0];
  QUERY(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes);
  for (int i = 0; i < 3; i++) {
    info->max_group_dims[i] = sizes[i];
  }
}

static bool find_domain(const struct candidate *device, cl_device_pci_bus_info_khr *pci) {
  cl_uint vendor = 0;
  QUERY(device, CL_DEVICE_VENDOR_ID, vendor);
  return pci_find_domain("/sys/bus/pci/devices", vendor, pci);
}

static bool locate_amd(const struct candidate *device, cl_device_pci_bus_info_khr *pci) {
  // Older headers lack these.
  enum { DEVICE_TOPOLOGY_AMD = 0x4037, TOPOLOGY_IS_PCIE = 1 };
  struct {
    cl_uint type;
    cl_uchar unused[17], bus, device, function;
  } topology;
  if (!QUERY(device, DEVICE_TOPOLOGY_AMD, topology) || topology.type != TOPOLOGY_IS_PCIE) {
    return false;
  }
  *pci = (cl_device_pci_bus_info_khr){0, topology.bus, topology.device, topology.function};
  return find_domain(device, pci);
}

static bool locate_nvidia(const struct candidate *device, cl_device_pci_bus_info_khr *pci) {
  enum { PCI_BUS_ID_NV = 0x4008, PCI_SLOT_ID_NV = 0x4009, PCI_DOMAIN_ID_NV = 0x400A };
  cl_uint slot;
  if (!QUERY(device, PCI_BUS_ID_NV, pci->pci_bus) || !QUERY(device, PCI_SLOT_ID_NV, slot)) {
    return false;
  }
  pci->pci_device = slot >> 3;
  pci->pci_function = slot & 7;
  return QUERY(device, PCI_DOMAIN_ID_NV, pci->pci_domain) || find_domain(device, pci);
}

static bool locate(const struct candidate *device, const char *extensions,
                   cl_device_pci_bus_info_khr *pci) {
  return (text_has_word(extensions, "cl_khr_pci_bus_info") &&
          QUERY(device, CL_DEVICE_PCI_BUS_INFO_KHR, *pci)) ||
         (text_has_word(extensions, "cl_amd_device_attribute_query") && locate_amd(device, pci)) ||
         (text_has_word(extensions, "cl_nv_device_attribute_query") && locate_nvidia(device, pci));
}

static void describe_identity(struct candidate *device, const char *extensions) {
  anydev_device_info *info = &device->info;
  info->name = query_name(device, CL_DEVICE_NAME, device->name);
  info->vendor = query_name(device, CL_DEVICE_VENDOR, device->vendor);
  info->driver_version = query_name(device, CL_DRIVER_VERSION, device->driver_version);
  info->driver = device->platform->name;
  info->type = type_of(device);
  info->is_host_processor = info->type == ANYDEV_DEVICE_CPU;
  info->has_uuid = text_has_word(extensions, "cl_khr_device_uuid") &&
                   QUERY(device, CL_DEVICE_UUID_KHR, info->uuid);
  cl_device_pci_bus_info_khr pci;
  if (!locate(device, extensions, &pci)) return;
  snprintf(device->pci_address, sizeof device->pci_address, "%04x:%02x:%02x.%x", pci.pci_domain,
           pci.pci_bus, pci.pci_device, pci.pci_function);
  info->pci_address = device->pci_address;
}

static void describe_programs(struct candidate *device, const char *extensions) {
  anydev_device_info *info = &device->info;
  info->has_fp64 = text_has_word(extensions, "cl_khr_fp64");
  info->has_fp16 = text_has_word(extensions, "cl_khr_fp16");
  info->formats = ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_NATIVE);
  cl_bool has_compiler = CL_FALSE;
  QUERY(device, CL_DEVICE_COMPILER_AVAILABLE, has_compiler);
  if (has_compiler) info->formats |= ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C);
  char text[TEXT_SIZE];
  // An OpenCL 1.2 driver may answer the question about SPIR-V and then hang on it.
  bool is_old = text_starts_with(query_name(device, CL_DEVICE_VERSION, text), "OpenCL 1.");
  if (!is_old && device->api->clCreateProgramWithIL &&
      strstr(query_name(device, CL_DEVICE_IL_VERSION, text), "SPIR-V")) {
    info->formats |= ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_SPIRV);
  }
}

static bool supports(const struct candidate *device, const struct tier *tier,
                     const char *extensions) {
  cl_bitfield capabilities = 0;
  if (tier == &usm_tier) {
    cl_bitfield host = 0;
    return text_has_word(extensions, "cl_intel_unified_shared_memory") &&
           QUERY(device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, host) &&
           QUERY(device, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, capabilities) &&
           host & capabilities & CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
  }
  if (tier == &svm_tier) {
    return device->api->clSVMAlloc && QUERY(device, CL_DEVICE_SVM_CAPABILITIES, capabilities) &&
           capabilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  }
  return true;
}

// A device that lacks a forced tier is still listed, so that ids do not shift, and fails to open.
static void describe_memory(struct candidate *device, const char *extensions) {
  size_t best = 0;
  while (best + 1 < COUNT_OF(tiers) && !supports(device, tiers[best], extensions)) {
    best++;
  }
  if (!device->tier) device->tier = tiers[best];
  device->supports_tier = supports(device, device->tier, extensions);
  anydev_device_info *info = &device->info;
  info->memory_model = device->tier->name;
  info->has_native_host = device->tier->has_addresses;
  info->has_native_shared = device->tier->has_addresses;
  cl_uint alignment_bits = 0;
  if (!device->tier->has_addresses) QUERY(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits);
  info->arg_alignment = alignment_bits / 8;
  if (device->tier->has_addresses && info->max_alloc_bytes > ALIGNMENT_SLACK) {
    info->max_alloc_bytes -= ALIGNMENT_SLACK;
  }
  // The pool rounds a request up to its alignment.
  info->max_alloc_bytes -= info->max_alloc_bytes % ALIGNMENT_SLACK;
}

static anydev_status describe(struct candidate *device) {
  struct buffer extensions = {0};
  opencl_query_device(device->api, device->id, CL_DEVICE_EXTENSIONS, &extensions);
  device->info.struct_size = sizeof device->info;
  describe_limits(device);
  describe_identity(device, buffer_text(&extensions));
  describe_programs(device, buffer_text(&extensions));
  describe_memory(device, buffer_text(&extensions));
  anydev_status status = buffer_status(&extensions);
  if (status == ANYDEV_OK) {
    status =
        features_read(device->api, device->id, buffer_text(&extensions), &device->info.features);
  }
  // It lists OpenCL C 3.0, and then its compiler refuses every source as that.
  if (strcmp(device->driver_version, "Oclgrind 21.10") == 0) {
    device->info.features &= ~(uint64_t)ANYDEV_FEATURE_OPENCL_C_3;
  }
  // It writes a box to the wrong place, and its compiler aborts on kernels that take images.
  if (strcmp(device->info.driver, "rusticl") == 0 &&
      text_starts_with(device->driver_version, "22.")) {
    device->info.features &= ~(uint64_t)ANYDEV_FEATURE_IMAGES;
  }
  buffer_free(&extensions);
  return status;
}

// ---- Walking over all devices

// Enumerate reports every device. Open looks for one, and sets `found`.
struct walk {
  const char *driver;
  const struct tier *forced_tier;
  size_t device_count;
  struct buffer empty_platforms; // their names

  anydev_plugin_report_device report;
  void *context;

  const char *key;
  const anydev_device_info *listed;
  anydev_plugin_device *found;
};

static anydev_status read_forced_tier(const anydev_plugin_host *host, struct walk *walk) {
  const char *name = host->config(host, "memory");
  if (!name || slice_is(slice_of(name), "auto")) return ANYDEV_OK;
  if (slice_is(slice_of(name), "buffers")) name = buffer_tier.name;
  for (size_t i = 0; i < COUNT_OF(tiers); i++) {
    if (slice_is(slice_of(name), tiers[i]->name)) walk->forced_tier = tiers[i];
  }
  return walk->forced_tier ? ANYDEV_OK
                           : host->bad_config(host, "memory", "auto, usm, svm or buffer");
}

static void advise_on_empty(const char *platform) {
  if (strcmp(platform, "rusticl") == 0) {
    core->remark(platform, "it lists only the Mesa drivers that RUSTICL_ENABLE names",
                 "set RUSTICL_ENABLE to radeonsi, iris or llvmpipe");
  } else if (strcmp(platform, "Portable Computing Language") == 0) {
    core->remark(platform, "it needs a cache folder that it can write to",
                 "set POCL_CACHE_DIR to such a folder, and check POCL_DEVICES");
  }
}

static anydev_status list_device(const struct walk *walk, const struct candidate *device) {
  if (!device->supports_tier) {
    core->remark(device->name,
                 "it cannot be used, as it lacks the memory tier that the config forces",
                 "unset the key memory");
  }
  return walk->report(walk->context, device->key, &device->info);
}

static anydev_status match_device(const struct walk *walk, const struct candidate *device) {
  if (strcmp(device->key, walk->key) != 0 || !is_listed_device(&device->info, walk->listed)) {
    return ANYDEV_OK;
  }
  if (!device->supports_tier) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the config says memory = %s, but this device has no %s",
                device->tier->name, device->tier->requirement);
  }
  walk->found->api = *device->api;
  walk->found->platform = device->platform->id;
  walk->found->id = device->id;
  walk->found->ordinal = device->ordinal;
  walk->found->tier = device->tier;
  return ANYDEV_OK;
}

static anydev_status walk_platform(struct walk *walk, const struct platform *platform,
                                   size_t position) {
  cl_device_id ids[MAX_DEVICES_PER_PLATFORM];
  cl_uint count = 0;
  cl_int error =
      platform->api.clGetDeviceIDs(platform->id, CL_DEVICE_TYPE_ALL, COUNT_OF(ids), ids, &count);
  if (error != CL_SUCCESS || count == 0) {
    advise_on_empty(platform->name);
    // Carrying on would shift the numbers of later devices unnoticed.
    if (error != CL_DEVICE_NOT_FOUND) TRY(opencl_check("clGetDeviceIDs", error));
    buffer_print(&walk->empty_platforms, "%s%s", walk->empty_platforms.size ? ", " : "",
                 platform->name);
    return ANYDEV_OK;
  }
  for (cl_uint i = 0; i < count && i < COUNT_OF(ids); i++) {
    struct candidate device = {.api = &platform->api,
                               .platform = platform,
                               .id = ids[i],
                               .ordinal = i,
                               .tier = walk->forced_tier};
    snprintf(device.key, sizeof device.key, "%u/%zu/%s", i, position, walk->driver);
    TRY(describe(&device));
    TRY(walk->report ? list_device(walk, &device) : match_device(walk, &device));
    walk->device_count++;
  }
  return ANYDEV_OK;
}

static int compare_platforms(const void *left_entry, const void *right_entry) {
  const struct platform *left = left_entry;
  const struct platform *right = right_entry;
  int order = strcmp(left->name, right->name);
  return order ? order : (int)left->loader_position - (int)right->loader_position;
}

// Platforms go by name, because a loader's order is that of a folder's entries.
static anydev_status walk_platforms(struct walk *walk, const struct opencl_driver *driver) {
  cl_platform_id ids[MAX_PLATFORMS] = {NULL};
  cl_uint count = 0;
  cl_int error = driver->list_platforms(0, NULL, &count);
  // Intel's GPU driver says that it is out of memory when it finds no GPU.
  if (error == CL_OUT_OF_HOST_MEMORY && strstr(walk->driver, "libigdrcl"))
    error = CL_DEVICE_NOT_FOUND;
  if (error == CL_PLATFORM_NOT_FOUND_KHR || error == CL_DEVICE_NOT_FOUND ||
      (error == CL_SUCCESS && count == 0)) {
    return fail(ANYDEV_ERROR_NO_DEVICE, "it found no %s",
                driver->loader.clGetPlatformIDs ? "driver" : "hardware that it supports");
  }
  if (count > MAX_PLATFORMS) count = MAX_PLATFORMS;
  if (error == CL_SUCCESS) error = driver->list_platforms(count, ids, NULL);
  TRY(opencl_check("clGetPlatformIDs", error));
  struct platform platforms[MAX_PLATFORMS];
  size_t usable = 0;
  for (size_t i = 0; i < count; i++) {
    struct platform *platform = &platforms[usable];
    *platform = (struct platform){.id = ids[i], .loader_position = i};
    anydev_status status = opencl_driver_api(driver, ids[i], &platform->api);
    if (status == ANYDEV_ERROR_NO_DEVICE) continue;
    TRY(status);
    platform->api.clGetPlatformInfo(ids[i], CL_PLATFORM_NAME, TEXT_SIZE - 1, platform->name, NULL);
    usable++;
  }
  if (usable == 0) return ANYDEV_ERROR_NO_DEVICE; // with the last platform's reason
  qsort(platforms, usable, sizeof *platforms, compare_platforms);
  for (size_t i = 0; i < usable; i++) {
    TRY(walk_platform(walk, &platforms[i], i));
  }
  if (walk->device_count) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_NO_DEVICE, "%s has no device", buffer_text(&walk->empty_platforms));
}

static anydev_status walk_devices(const anydev_plugin_host *host, struct walk *walk) {
  struct opencl_driver driver;
  TRY(read_forced_tier(host, walk));
  TRY(opencl_driver_open(host, walk->driver, &driver));
  if (walk->report) TRY(opencl_refuse_alias(host, walk->driver));
  // PoCL sets this as it starts, which would take hwloc's plugins from the application's MPI.
  static const char hwloc[] = "HWLOC_PLUGINS_PATH";
  const char *before = getenv(hwloc);
  anydev_status status = walk_platforms(walk, &driver);
  if (getenv(hwloc) != before) os_setenv(hwloc, before);
  buffer_free(&walk->empty_platforms);
  return status;
}

anydev_status opencl_enumerate(const anydev_plugin_host *host, const char *driver,
                               anydev_plugin_report_device report, void *context) {
  opencl_watch(host, driver);
  return walk_devices(host, &(struct walk){.driver = driver, .report = report, .context = context});
}

anydev_status opencl_find_device(const anydev_plugin_host *host, const char *key,
                                 const anydev_device_info *listed, anydev_plugin_device *device) {
  const char *driver = strchr(strchr(key, '/') + 1, '/') + 1;
  struct walk walk = {.driver = driver, .key = key, .listed = listed, .found = device};
  TRY(walk_devices(host, &walk));
  return device->id ? ANYDEV_OK : fail_device_gone();
}
