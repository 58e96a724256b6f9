// The OpenCL backend: every device of every driver that the ICD loader knows.
#include <stdlib.h>
#include <string.h>

#include "opencl/opencl.h"

static void note_quirks(anydev_plugin_device *device, const char *driver) {
  // Oclgrind runs commands inside clFlush, with no lock around its own state.
  static pthread_mutex_t oclgrind_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  if (strcmp(driver, "Oclgrind") == 0) device->driver_lock = &oclgrind_lock;
  // In Mesa 22, clFinish does not wait for commands that have already been flushed, and the
  // profiling times are constants.
  device->syncs_by_event = strcmp(driver, "rusticl") == 0;
  size_t resolution = 0;
  device->api.clGetDeviceInfo(device->id, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof resolution,
                              &resolution, NULL);
  device->keeps_time = resolution != 0;
}

static anydev_status create_context(anydev_plugin_device *device) {
  ENTER_DRIVER(device);
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                        (cl_context_properties)device->platform, 0};
  cl_int error;
  device->context = device->api.clCreateContext(properties, 1, &device->id, NULL, NULL, &error);
  TRY(opencl_check("clCreateContext", error));
  anydev_status status = device->tier->open(device);
  if (status != ANYDEV_OK) device->api.clReleaseContext(device->context);
  return status;
}

static anydev_status opencl_open(const anydev_plugin_host *host, const char *key,
                                 const anydev_device_info *listed, anydev_plugin_device **device) {
  *device = calloc(1, sizeof **device);
  if (!*device) return fail_no_memory();
  (*device)->formats = listed->formats;
  anydev_status status = opencl_find_device(host, key, listed, *device);
  if (status == ANYDEV_OK) {
    note_quirks(*device, listed->driver);
    status = create_context(*device);
  }
  if (status != ANYDEV_OK) free(*device);
  return status;
}

static void opencl_close(anydev_plugin_device *device) {
  ENTER_DRIVER(device);
  device->api.clReleaseContext(device->context);
  free(device->tier_state);
  free(device);
}

static anydev_status opencl_alloc(anydev_plugin_device *device, size_t alignment,
                                  anydev_plugin_memory *memory) {
  ENTER_DRIVER(device);
  return device->tier->alloc(device, alignment, memory);
}

static void opencl_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  ENTER_DRIVER(device);
  device->tier->free(device, memory);
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const char *const config_keys[] = {"memory", "loader", NULL};
  static const anydev_plugin table = {
      ANYDEV_PLUGIN_HEADER,
      .config_keys = config_keys,
      .enumerate = opencl_enumerate,
      .open = opencl_open,
      .close = opencl_close,
      .alloc = opencl_alloc,
      .free = opencl_free,
      .copy = opencl_copy,
      .sync = opencl_sync,
      .fill = opencl_fill,
      .queue_create = opencl_queue_create,
      .queue_destroy = opencl_queue_destroy,
      .queue_wait_event = opencl_queue_wait_event,
      .event_record = opencl_event_record,
      .event_destroy = opencl_event_destroy,
      .event_wait = opencl_event_wait,
      .event_elapsed = opencl_event_elapsed,
      .program_create = opencl_program_create,
      .program_destroy = opencl_program_destroy,
      .program_binary = opencl_program_binary,
      .launch = opencl_launch,
  };
  if (!core) core = host;
  return &table;
}
