// The entry that ggml looks for, and the devices as it sees them.
#include <stdio.h>

#include "integrations/ggml/buffer.h"
#include "integrations/ggml/operations.h"
#include "integrations/ggml/release.h"
#include "integrations/ggml/stream.h"

enum {
  MAX_DEVICES = 16, // what ggml's scheduler takes
  FEWEST_ROWS_TO_OFFLOAD = 32,
};

static struct device devices[MAX_DEVICES];
static size_t device_count;

// ---- One device

static const char *name_of(ggml_backend_dev_t device) {
  return device_of(device)->name;
}

static const char *description_of(ggml_backend_dev_t device) {
  return device_of(device)->description;
}

// If the driver does not say what is free, we count only what we hold.
static void get_memory(ggml_backend_dev_t ggml, size_t *available, size_t *total) {
  const struct device *device = device_of(ggml);
  uint64_t bytes = 0;
  anydev_pool_stats stats = {.struct_size = sizeof stats};
  *total = device->info->memory_bytes;
  if (anydev_device_available_memory(device->handle, &bytes) != ANYDEV_OK) bytes = 0;
  if (bytes == ANYDEV_UNKNOWN_BYTES) {
    anydev_pool_get_stats(device->handle, &stats);
    bytes = *total - MIN(stats.live_bytes, *total);
  }
  *available = MIN(bytes, *total);
}

// llama.cpp takes an integrated GPU only if it has no other, which is also right for a processor.
static enum ggml_backend_dev_type type_of(ggml_backend_dev_t device) {
  return device_of(device)->info->type == ANYDEV_DEVICE_GPU ? GGML_BACKEND_DEVICE_TYPE_GPU
                                                            : GGML_BACKEND_DEVICE_TYPE_IGPU;
}

static ggml_backend_buffer_type_t memory_of(ggml_backend_dev_t device) {
  return &device_of(device)->memory;
}

static ggml_backend_buffer_type_t pinned_memory_of(ggml_backend_dev_t ggml) {
  struct device *device = device_of(ggml);
  return device->info->is_host_processor ? NULL : &device->pinned_memory;
}

static void get_properties(ggml_backend_dev_t device, struct ggml_backend_dev_props *properties) {
  const char *pci_address = device_of(device)->info->pci_address;
  *properties = (struct ggml_backend_dev_props){
      .name = name_of(device),
      .description = description_of(device),
      .type = type_of(device),
      .device_id = *pci_address ? pci_address : NULL,
      .caps = {.async = true,
               .host_buffer = pinned_memory_of(device),
               .buffer_from_host_ptr = is_cpu_backend(device_of(device)->handle),
               .events = true}};
#if GGML_BACKEND_API_VERSION >= 3
  properties->caps.mmap_support = true;
#endif
  get_memory(device, &properties->memory_free, &properties->memory_total);
}

static bool supports_operation(ggml_backend_dev_t device, const struct ggml_tensor *node) {
  (void)device;
  return operations_support(node);
}

static bool supports_memory(ggml_backend_dev_t device, ggml_backend_buffer_type_t type) {
  return type == memory_of(device);
}

// Whether a product is worth the trip, if its weights are on the host.
static bool wants_operation(ggml_backend_dev_t device, const struct ggml_tensor *node) {
  int64_t rows = node->op == GGML_OP_MUL_MAT      ? node->ne[1]
                 : node->op == GGML_OP_MUL_MAT_ID ? node->ne[2]
                                                  : 0;
  return type_of(device) == GGML_BACKEND_DEVICE_TYPE_GPU && rows >= FEWEST_ROWS_TO_OFFLOAD;
}

static void add_device(ggml_backend_reg_t registry, anydev_device *handle) {
  static const struct ggml_backend_device_i calls = {.get_name = name_of,
                                                     .get_description = description_of,
                                                     .get_memory = get_memory,
                                                     .get_type = type_of,
                                                     .get_props = get_properties,
                                                     .init_backend = stream_create,
                                                     .get_buffer_type = memory_of,
                                                     .get_host_buffer_type = pinned_memory_of,
                                                     .buffer_from_host_ptr = buffer_borrow,
                                                     .supports_op = supports_operation,
                                                     .supports_buft = supports_memory,
                                                     .offload_op = wants_operation,
                                                     .event_new = event_create,
                                                     .event_free = event_destroy,
                                                     .event_synchronize = event_wait};
  struct device *device = &devices[device_count];
  device->ggml = (struct ggml_backend_device){calls, registry, device};
  device->handle = handle;
  device->info = anydev_device_get_info(handle);
  os_mutex_init(&device->lock, 0);
  unsigned char number = (unsigned char)device_count++;
  snprintf(device->name, sizeof device->name, "ANYDEV%u", number);
  snprintf(device->pinned_name, sizeof device->pinned_name, "ANYDEV%u_Host", number);
  snprintf(device->description, sizeof device->description, "%s (%s)", device->info->name,
           device->info->id);
  buffer_types_init(device);
}

// ---- All of them

// The best come first, since whisper.cpp takes the first.
static void find_devices(ggml_backend_reg_t registry) {
  static const anydev_device_type order[] = {ANYDEV_DEVICE_GPU, ANYDEV_DEVICE_CPU,
                                             ANYDEV_DEVICE_ACCELERATOR, ANYDEV_DEVICE_CUSTOM};
  anydev_device *found[MAX_DEVICES];
  int count;
  if (anydev_device_select("*", ANYDEV_SELECT_DISTINCT, found, MAX_DEVICES, &count) != ANYDEV_OK) {
    GGML_LOG_ERROR("anydev: %s\n", anydev_last_error());
    return;
  }
  for (size_t rank = 0; rank < COUNT_OF(order); rank++) {
    for (int i = 0; i < MIN(count, MAX_DEVICES); i++) {
      const anydev_device_info *info = anydev_device_get_info(found[i]);
      if (info->type == order[rank] && info->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_BUNDLE))
        add_device(registry, found[i]);
    }
  }
}

static const char *name_of_registry(ggml_backend_reg_t registry) {
  (void)registry;
  return "ANYDEV";
}

static size_t count_devices(ggml_backend_reg_t registry) {
  (void)registry;
  return device_count;
}

static ggml_backend_dev_t get_device(ggml_backend_reg_t registry, size_t index) {
  (void)registry;
  return index < device_count ? &devices[index].ggml : NULL;
}

ANYDEV_API ggml_backend_reg_t ggml_backend_init(void);

ggml_backend_reg_t ggml_backend_init(void) {
  static struct ggml_backend_reg registry = {
      GGML_BACKEND_API_VERSION, {name_of_registry, count_devices, get_device, NULL}, NULL};
  if (!release_is_ours()) return NULL;
  if (device_count == 0) find_devices(&registry);
  return &registry;
}
