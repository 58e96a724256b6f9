// The fake's lock, handles, devices and contexts.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

struct fake_cuda_control fake_cuda_control = {.driver_version = 13000, .capability = 86};
struct object *objects;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *running_call;
static struct CUctx_st contexts[FAKE_DEVICE_COUNT] = {{.ordinal = 0}, {.ordinal = 1}};

static _Thread_local cu_context stack[8];
static _Thread_local size_t depth;
static _Thread_local unsigned capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

__attribute__((constructor)) static void read_version(void) {
  const char *version = getenv("CUDA_FAKE_VERSION");
  if (version) control.driver_version = (int)strtol(version, NULL, 10);
}

void violation(const char *problem) {
  fprintf(stderr, "violation in %s: %s\n", running_call, problem);
  abort();
}

cu_context current(void) {
  return depth ? stack[depth - 1] : NULL;
}

cu_result enter(const char *call, enum needs needs) {
  pthread_mutex_lock(&lock);
  running_call = call;
  if (needs != NEEDS_NOTHING) REQUIRE(control.starter);
  if (needs == NEEDS_CONTEXT && !current()) violation("no context is current");
  // The real driver lets some of these pass, such as those that only submit.
  if (needs == NEEDS_CONTEXT && control.captured_stream) {
    REQUIRE(capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED);
  }
  if (control.failing_call && strcmp(control.failing_call, call) == 0) {
    control.failing_call = NULL;
    return control.failure;
  }
  return needs == NEEDS_CONTEXT ? current()->fault : CUDA_SUCCESS;
}

void leave(const cu_result *entered) {
  (void)entered;
  pthread_mutex_unlock(&lock);
}

void *object_create(enum object_kind kind, size_t size) {
  struct object *object = calloc(1, size);
  REQUIRE(object);
  *object = (struct object){objects, kind, true, current()};
  return objects = object;
}

void require_live(const void *handle, enum object_kind kind) {
  const struct object *object = handle;
  if (!object || object->kind != kind || !object->is_live) violation("the handle is not live");
}

void require_current(const void *handle, enum object_kind kind) {
  require_live(handle, kind);
  if (((const struct object *)handle)->context != current()) violation("wrong current context");
}

// ---- The driver and its devices

cu_result cuInit(unsigned flags) {
  ENTER(NEEDS_NOTHING);
  REQUIRE(flags == 0);
  if (control.starter && control.starter != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
  control.starter = getpid();
  return CUDA_SUCCESS;
}

// NVRTC asks any library named libcuda.so.1 for this, and crashes if it is missing.
ANYDEV_API cu_result cuGetExportTable(const void **table, const cu_uuid *id);
cu_result cuGetExportTable(const void **table, const cu_uuid *id) {
  (void)id;
  *table = NULL;
  return CUDA_ERROR_NOT_SUPPORTED;
}

cu_result cuGetErrorName(cu_result result, const char **name) {
#define NAME_ERROR(error, value, status) {#error, error},
  static const struct {
    const char *name;
    cu_result result;
  } names[] = {CUDA_ERRORS(NAME_ERROR)};
  *name = NULL;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (names[i].result == result) *name = names[i].name;
  }
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

cu_result cuDriverGetVersion(int *version) {
  ENTER(NEEDS_NOTHING);
  *version = control.driver_version;
  return CUDA_SUCCESS;
}

cu_result cuDeviceGetCount(int *count) {
  ENTER(NEEDS_INIT);
  *count = FAKE_DEVICE_COUNT;
  return CUDA_SUCCESS;
}

static cu_context primary_of(int device) {
  REQUIRE(device >= 0 && device < FAKE_DEVICE_COUNT);
  return &contexts[device];
}

cu_result cuDeviceGet(int *device, int ordinal) {
  ENTER(NEEDS_INIT);
  *device = primary_of(ordinal)->ordinal;
  return CUDA_SUCCESS;
}

cu_result cuDeviceGetName(char *name, int size, int device) {
  ENTER(NEEDS_INIT);
  snprintf(name, (size_t)size, "Fake CUDA device %d", primary_of(device)->ordinal);
  return CUDA_SUCCESS;
}

cu_result cuDeviceGetUuid_v2(cu_uuid *uuid, int device) {
  ENTER(NEEDS_INIT);
  memset(uuid, 0xc0 + primary_of(device)->ordinal, 16);
  return CUDA_SUCCESS;
}

cu_result cuDeviceTotalMem_v2(size_t *bytes, int device) {
  ENTER(NEEDS_INIT);
  primary_of(device);
  *bytes = FAKE_MEMORY_BYTES;
  return CUDA_SUCCESS;
}

cu_result cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
  ENTER(NEEDS_INIT);
  const int values[] = {
      [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
      [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
      [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 1024,
      [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
      [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
      [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = UINT16_MAX,
      [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = UINT16_MAX,
      [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = 48 << 10,
      [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = FAKE_SHARED_BYTES,
      [CU_DEVICE_ATTRIBUTE_MAX_PITCH] = FAKE_MAX_PITCH,
      [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 4,
      [CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID] = 1,
      [CU_DEVICE_ATTRIBUTE_PCI_BUS_ID] = 0xa0 + primary_of(device)->ordinal,
      [CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID] = 2,
      [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
      [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1,
      [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = control.capability / 10,
      [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = control.capability % 10,
      [CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] = !control.lacks_concurrent_managed_access,
  };
  REQUIRE(attribute < COUNT_OF(values));
  *value = values[attribute];
  return CUDA_SUCCESS;
}

// ---- Contexts. Nothing that resets one or sets its flags is exported.

cu_result cuDevicePrimaryCtxRetain(cu_context *context, int device) {
  ENTER(NEEDS_INIT);
  *context = primary_of(device);
  (*context)->retains++;
  control.retains++;
  return CUDA_SUCCESS;
}

cu_result cuDevicePrimaryCtxRelease_v2(int device) {
  ENTER(NEEDS_INIT);
  cu_context context = primary_of(device);
  REQUIRE(context->retains > 0);
  context->retains--;
  control.retains--;
  return CUDA_SUCCESS;
}

cu_result cuCtxPushCurrent_v2(cu_context context) {
  ENTER(NEEDS_INIT);
  REQUIRE(context && context->retains > 0 && depth < COUNT_OF(stack));
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

cu_result cuCtxPopCurrent_v2(cu_context *context) {
  ENTER(NEEDS_INIT);
  REQUIRE(depth > 0);
  *context = stack[--depth];
  return CUDA_SUCCESS;
}

cu_result cuCtxGetCurrent(cu_context *context) {
  ENTER(NEEDS_INIT);
  *context = current();
  return CUDA_SUCCESS;
}

cu_result cuThreadExchangeStreamCaptureMode(unsigned *mode) {
  unsigned before = capture_mode;
  capture_mode = *mode;
  *mode = before;
  return CUDA_SUCCESS;
}

cu_result cuDeviceCanAccessPeer(int *can, int device, int peer) {
  ENTER(NEEDS_INIT);
  *can = primary_of(device) != primary_of(peer);
  return CUDA_SUCCESS;
}

cu_result cuCtxEnablePeerAccess(cu_context peer, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(peer && peer != current() && peer->retains > 0 && flags == 0);
  control.peers_enabled++;
  return CUDA_SUCCESS;
}
