// An OpenCL driver for tests, with two platforms of one pretended GPU each. It can only be listed.
// OCL_FAULT says what goes wrong: "old" (the first platform is of version 1.1), "half" (it cannot
// list its devices), "no-memory", or, when a context is made, "crash", "exit" or "chatter".
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch table;
static struct object { cl_icd_dispatch *table; } objects[2] = {{&table}, {&table}};

static bool is_fault(const char *name) {
  const char *fault = getenv("OCL_FAULT");
  return fault && strcmp(fault, name) == 0;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info key, size_t size,
                                void *value, size_t *needed) {
  (void)needed;
  bool is_first = (void *)platform == objects;
  const char *version = is_first && is_fault("old") ? "OpenCL 1.1" : "OpenCL 1.2";
  snprintf(value, size, "%s", key == CL_PLATFORM_VERSION ? version : is_first ? "A" : "B");
  return CL_SUCCESS;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                          cl_device_id *devices, cl_uint *count) {
  (void)type, (void)room;
  if ((void *)platform == objects && is_fault("half")) return CL_OUT_OF_RESOURCES;
  *devices = (cl_device_id)platform;
  *count = 1;
  return CL_SUCCESS;
}

static cl_int get_device_info(cl_device_id device, cl_device_info key, size_t size, void *value,
                              size_t *needed) {
  (void)device, (void)size, (void)needed;
  if (key != CL_DEVICE_TYPE) return CL_INVALID_VALUE;
  *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
  return CL_SUCCESS;
}

static void create_context(void) {
  if (is_fault("chatter")) puts("chatter");
  if (is_fault("crash")) abort();
  exit(0);
}

__attribute__((visibility("default"))) cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries,
                                                                     cl_platform_id *platforms,
                                                                     cl_uint *num_platforms) {
  if (is_fault("no-memory")) return CL_OUT_OF_HOST_MEMORY;
  void (*anything)(void) = create_context;
  for (size_t at = 0; at < sizeof table; at += sizeof anything) {
    memcpy((char *)&table + at, &anything, sizeof anything);
  }
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceIDs = get_devices;
  table.clGetDeviceInfo = get_device_info;
  for (cl_uint i = 0; i < num_entries; i++) {
    platforms[i] = (cl_platform_id)&objects[i];
  }
  if (num_platforms) *num_platforms = 2;
  return CL_SUCCESS;
}
