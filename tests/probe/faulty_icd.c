// An OpenCL driver for tests, with two platforms of one pretended GPU each. It can only be listed.
// OCL_FAULT says what goes wrong: "old" (the first platform is of version 1.1), "half" (it cannot
// list its devices), "no-memory", or, when a context is made, "crash", "exit" or "chatter". With
// "amd" or "nvidia" nothing does, and the GPUs tell their place as those vendors' drivers do.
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

static cl_int answer(const void *bytes, size_t size, size_t room, void *value, size_t *needed) {
  if (value && room < size) return CL_INVALID_VALUE;
  if (value) memcpy(value, bytes, size);
  if (needed) *needed = size;
  return CL_SUCCESS;
}

#define ANSWER(object) answer(&(object), sizeof(object), size, value, needed)

static cl_int get_device_info(cl_device_id device, cl_device_info key, size_t size, void *value,
                              size_t *needed) {
  cl_uchar bus = (void *)device == objects ? 0xc1 : 0xc2;
  cl_uchar topology[24] = {1, [21] = bus, 3, 1};
  cl_uint nvidia_place[] = {bus, 3 << 3 | 1, 0x10};
  if (key == CL_DEVICE_TYPE) return ANSWER((cl_device_type){CL_DEVICE_TYPE_GPU});
  if (is_fault("amd")) {
    if (key == CL_DEVICE_EXTENSIONS) return ANSWER("cl_amd_device_attribute_query");
    if (key == CL_DEVICE_TOPOLOGY_AMD) return ANSWER(topology);
  }
  if (is_fault("nvidia")) {
    if (key == CL_DEVICE_EXTENSIONS) return ANSWER("cl_nv_device_attribute_query");
    if (key >= 0x4008 && key <= 0x400A) return ANSWER(nvidia_place[key - 0x4008]);
  }
  return CL_INVALID_VALUE;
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
