// The fake plugin's native handles. Its buffer objects and its pointers are both malloc's
// addresses.
#include "internal.h"

static anydev_status fake_native_device(anydev_plugin_device *device,
                                        anydev_native_device *native) {
  native->api = "fake";
  native->device = device;
  return ANYDEV_OK;
}

static anydev_status fake_native_memory(anydev_plugin_device *device,
                                        const anydev_plugin_span *span, void **handle,
                                        size_t *offset) {
  (void)device;
  *handle = span->handle;
  *offset = span->offset;
  return ANYDEV_OK;
}

// The function cannot submit anything, so it runs once the queue is empty.
static anydev_status fake_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                     anydev_native_function function, void *user_data,
                                     int *result) {
  fake_queue_drain(queue ? queue : device->implicit_queue);
  *result = function(queue, user_data);
  return ANYDEV_OK;
}

static anydev_status fake_import_memory(anydev_plugin_device *device,
                                        anydev_plugin_memory *memory) {
  (void)device;
  if (memory->address) memory->handle = memory->address;
  fake_control.live_imports++;
  return ANYDEV_OK;
}

static void fake_import_release(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  (void)device;
  (void)memory;
  fake_control.live_imports--;
}

static anydev_status fake_import_queue(anydev_plugin_device *device, void *native_queue,
                                       unsigned flags, anydev_plugin_queue **queue) {
  (void)native_queue;
  return fake_queue_create(device, flags, queue);
}

void fake_add_native_slots(anydev_plugin *table) {
  table->native_device = fake_native_device;
  table->native_memory = fake_native_memory;
  table->native_run = fake_native_run;
  table->import_memory = fake_import_memory;
  table->import_release = fake_import_release;
  table->import_queue = fake_import_queue;
}
