#include "integrations/ggml/buffer.h"

enum { ALIGNMENT = 128 };

static const char *name_of_memory(ggml_backend_buffer_type_t type) {
  return device_of(type->device)->name;
}

struct device *device_holding(const struct ggml_tensor *tensor) {
  ggml_backend_buffer_t buffer = (tensor->view_src ? tensor->view_src : tensor)->buffer;
  return buffer->buft->iface.get_name == name_of_memory ? device_of(buffer->buft->device) : NULL;
}

// ---- Transfers

void upload(anydev_queue *queue, struct ggml_tensor *tensor, const void *data, size_t offset,
            struct rows rows) {
  device_insist(device_holding(tensor), "write a tensor",
                anydev_copy_2d(queue, (char *)tensor->data + offset, rows.tensor_pitch, data,
                               rows.host_pitch, rows.bytes, rows.count));
}

void download(anydev_queue *queue, const struct ggml_tensor *tensor, void *data, size_t offset,
              struct rows rows) {
  device_insist(device_holding(tensor), "read a tensor",
                anydev_copy_2d(queue, data, rows.host_pitch, (char *)tensor->data + offset,
                               rows.tensor_pitch, rows.bytes, rows.count));
}

static anydev_queue *queue_of(ggml_backend_buffer_t buffer) {
  return anydev_default_queue(device_of(buffer->buft->device)->handle);
}

static void finish(ggml_backend_buffer_t buffer, anydev_status status) {
  if (status == ANYDEV_OK) status = anydev_queue_sync(queue_of(buffer));
  device_insist(device_of(buffer->buft->device), "move a tensor's data", status);
}

static void set_rows(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, const void *data,
                     size_t offset, size_t size, size_t count, size_t tensor_pitch,
                     size_t host_pitch) {
  upload(queue_of(buffer), tensor, data, offset,
         (struct rows){size, count, tensor_pitch, host_pitch});
  finish(buffer, ANYDEV_OK);
}

static void get_rows(ggml_backend_buffer_t buffer, const struct ggml_tensor *tensor, void *data,
                     size_t offset, size_t size, size_t count, size_t tensor_pitch,
                     size_t host_pitch) {
  download(queue_of(buffer), tensor, data, offset,
           (struct rows){size, count, tensor_pitch, host_pitch});
  finish(buffer, ANYDEV_OK);
}

static void set_tensor(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, const void *data,
                       size_t offset, size_t size) {
  set_rows(buffer, tensor, data, offset, size, 1, size, size);
}

static void get_tensor(ggml_backend_buffer_t buffer, const struct ggml_tensor *tensor, void *data,
                       size_t offset, size_t size) {
  get_rows(buffer, tensor, data, offset, size, 1, size, size);
}

static bool copy_tensor(ggml_backend_buffer_t buffer, const struct ggml_tensor *from,
                        struct ggml_tensor *to) {
  if (!device_holding(from)) return false;
  finish(buffer, anydev_copy(queue_of(buffer), to->data, from->data, ggml_nbytes(from)));
  return true;
}

static void fill_tensor(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, uint8_t value,
                        size_t offset, size_t size) {
  finish(buffer, anydev_fill(queue_of(buffer), (char *)tensor->data + offset, &value, 1, size));
}

static void clear(ggml_backend_buffer_t buffer, uint8_t value) {
  finish(buffer, anydev_fill(queue_of(buffer), buffer->context, &value, 1, buffer->size));
}

// ---- The device's memory

// Other backends and programs may want the memory, so it goes back to the driver.
static void release(ggml_backend_buffer_t buffer) {
  struct device *device = device_of(buffer->buft->device);
  os_lock(&device->lock);
  replays_forget(&device->replays);
  os_unlock(&device->lock);
  anydev_free(buffer->context);
  anydev_pool_trim(device->handle);
}

static void *start_of(ggml_backend_buffer_t buffer) {
  return buffer->context;
}

static const struct ggml_backend_buffer_i calls = {.free_buffer = release,
                                                   .get_base = start_of,
                                                   .memset_tensor = fill_tensor,
                                                   .set_tensor = set_tensor,
                                                   .get_tensor = get_tensor,
                                                   .set_tensor_2d = set_rows,
                                                   .get_tensor_2d = get_rows,
                                                   .cpy_tensor = copy_tensor,
                                                   .clear = clear};

static ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t size) {
  struct device *device = device_of(type->device);
  void *start;
  if (!device_check(device, "allocate a buffer",
                    anydev_alloc(device->handle, ANYDEV_MEMORY_DEVICE, size, &start)))
    return NULL;
  return ggml_backend_buffer_init(type, calls, start, size);
}

ggml_backend_buffer_t buffer_borrow(ggml_backend_dev_t ggml, void *start, size_t size,
                                    size_t largest_tensor) {
  (void)largest_tensor;
  struct device *device = device_of(ggml);
  anydev_foreign_memory memory = {sizeof memory, ANYDEV_MEMORY_DEVICE, start, .size = size};
  if (!is_cpu_backend(device->handle) ||
      !device_check(device, "use the host's memory",
                    anydev_memory_import(device->handle, &memory, &start)))
    return NULL;
  return ggml_backend_buffer_init(&device->memory, calls, start, size);
}

static size_t alignment_of(ggml_backend_buffer_type_t type) {
  (void)type;
  return ALIGNMENT;
}

static size_t largest_size(ggml_backend_buffer_type_t type) {
  return device_of(type->device)->info->max_alloc_bytes;
}

// ---- Pinned memory, which ggml's CPU backend uses as its own

static const char *name_of_pinned(ggml_backend_buffer_type_t type) {
  return device_of(type->device)->pinned_name;
}

static ggml_backend_buffer_t allocate_pinned(ggml_backend_buffer_type_t type, size_t size) {
  void *start;
  if (anydev_alloc(device_of(type->device)->handle, ANYDEV_MEMORY_HOST, size, &start) !=
      ANYDEV_OK) {
    return ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size);
  }
  ggml_backend_buffer_t buffer = ggml_backend_cpu_buffer_from_ptr(start, size);
  buffer->buft = type;
  buffer->iface.free_buffer = release;
  return buffer;
}

static bool is_on_host(ggml_backend_buffer_type_t type) {
  (void)type;
  return true;
}

void buffer_types_init(struct device *device) {
  device->memory = (struct ggml_backend_buffer_type){{.get_name = name_of_memory,
                                                      .alloc_buffer = allocate,
                                                      .get_alignment = alignment_of,
                                                      .get_max_size = largest_size},
                                                     .device = &device->ggml};
  device->pinned_memory = (struct ggml_backend_buffer_type){{.get_name = name_of_pinned,
                                                             .alloc_buffer = allocate_pinned,
                                                             .get_alignment = alignment_of,
                                                             .is_host = is_on_host},
                                                            .device = &device->ggml};
}
