// A fake libamdhip64: HIP's calls, on the fake CUDA driver, whose control and checks it shares. It
// runs no kernel. FAKE_HIP_VERSION and FAKE_HIP_PROCESSOR say what it claims to be.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/driver.h"
#include "plugins/hip/api.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define DECLARE_HIP_EXPORT(result, name, parameters) ANYDEV_API result name parameters;
HIP_FUNCTIONS(DECLARE_HIP_EXPORT)

static cu_context contexts[FAKE_DEVICE_COUNT];
static int first_visible, visible_count = FAKE_DEVICE_COUNT;
static _Thread_local int current_device;
static _Thread_local hip_result last_error;

static const char *setting(const char *name, const char *otherwise) {
  const char *value = getenv(name);
  return value ? value : otherwise;
}

static hip_result leave_device(cu_result result) {
  cuCtxPopCurrent_v2(&(cu_context){NULL});
  if (result != CUDA_SUCCESS) last_error = result;
  return result;
}

#define ON_DEVICE(call) (cuCtxPushCurrent_v2(contexts[current_device]), leave_device(call))
#define FORWARD(name, parameters, call) \
  hip_result name parameters {          \
    return ON_DEVICE(call);             \
  }
#define ITS_STREAM ((cu_stream)stream)
#define ITS_EVENT ((cu_event)event)

// ---- Devices

hip_result hipInit(unsigned flags) {
  cu_result result = cuInit(flags);
  if (result != CUDA_SUCCESS || contexts[0]) return result;
  const char *visible = getenv("HIP_VISIBLE_DEVICES");
  if (visible) {
    first_visible = (int)strtol(visible, NULL, 10);
    visible_count = first_visible >= 0 && first_visible < FAKE_DEVICE_COUNT;
  }
  for (int i = 0; i < visible_count; i++) {
    cuDevicePrimaryCtxRetain(&contexts[i], first_visible + i);
  }
  return visible_count ? hipSuccess : hipErrorNoDevice;
}

hip_result hipRuntimeGetVersion(int *version) {
  *version = (int)strtol(setting("FAKE_HIP_VERSION", "60443483"), NULL, 10);
  return hipSuccess;
}

const char *hipGetErrorName(hip_result result) {
#define NAME_ERROR(name, value, status) \
  if (result == (value)) return #name;
  HIP_ERRORS(NAME_ERROR)
  return "hipErrorUnknown";
}

hip_result hipGetLastError(void) {
  hip_result error = last_error;
  last_error = hipSuccess;
  return error;
}

hip_result hipGetDeviceCount(int *count) {
  *count = visible_count;
  return hipSuccess;
}

hip_result hipGetDevice(int *device) {
  *device = current_device;
  return hipSuccess;
}

hip_result hipSetDevice(int device) {
  REQUIRE(device >= 0 && device < visible_count);
  current_device = device;
  return hipSuccess;
}

hip_result hipDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return hipSuccess;
}

hip_result hipDeviceGetName(char *name, int size, int device) {
  snprintf(name, (size_t)size, "Fake HIP device %d", first_visible + device);
  return hipSuccess;
}

hip_result hipDeviceGetPCIBusId(char *address, int size, int device) {
  snprintf(address, (size_t)size, "0000:c%d:00.0", first_visible + device);
  return hipSuccess;
}

// Only the last device is another processor.
hip_result hipGetDeviceProperties(hip_properties *properties, int device) {
  *properties = (hip_properties){.memory_bytes = FAKE_MEMORY_BYTES,
                                 .shared_bytes = 48 << 10,
                                 .max_threads = 1024,
                                 .max_block = {1024, 1024, 64},
                                 .unit_count = 4,
                                 .max_pitch = FAKE_MAX_PITCH,
                                 .manages_memory = !control.lacks_concurrent_managed_access};
  snprintf(properties->processor, sizeof properties->processor, "%s",
           device ? setting("FAKE_HIP_PROCESSOR", "gfx1100") : "gfx90a:sramecc+:xnack-");
  return hipSuccess;
}

hip_result hipThreadExchangeStreamCaptureMode(unsigned *mode) {
  return cuThreadExchangeStreamCaptureMode(mode);
}

// ---- Memory

hip_result hipHostMalloc(void **pointer, size_t size, unsigned flags) {
  REQUIRE(flags & hipHostMallocCoherent);
  return ON_DEVICE(cuMemHostAlloc(pointer, size, flags ^ hipHostMallocCoherent));
}

hip_result hipPointerGetAttributes(hip_pointer_info *info, const void *pointer) {
  *info = (hip_pointer_info){0};
  unsigned questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                          CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  void *answers[] = {&info->type, &info->is_managed, &info->ordinal, &info->on_device};
  hip_result result = ON_DEVICE(cuPointerGetAttributes(4, questions, answers, address_of(pointer)));
  if (info->type == CU_MEMORYTYPE_HOST) info->on_host = info->on_device;
  bool is_rocm_5 = setting("FAKE_HIP_VERSION", "")[0] == '5';
  return is_rocm_5 && !info->type ? last_error = hipErrorInvalidValue : result;
}

hip_result hipMemGetAddressRange(void **start, size_t *size, void *pointer) {
  unsigned questions[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  return ON_DEVICE(
      cuPointerGetAttributes(2, questions, (void *[]){start, size}, address_of(pointer)));
}

hip_result hipMemcpyAsync(void *to, const void *from, size_t size, unsigned kind,
                          hip_stream stream) {
  REQUIRE(kind == hipMemcpyDefault);
  return ON_DEVICE(cuMemcpyAsync(address_of(to), address_of(from), size, ITS_STREAM));
}

hip_result hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t row_bytes, size_t rows, unsigned kind, hip_stream stream) {
  REQUIRE(kind == hipMemcpyDefault);
  cu_copy copy = {.from_type = CU_MEMORYTYPE_UNIFIED,
                  .from = address_of(from),
                  .from_pitch = from_pitch,
                  .to_type = CU_MEMORYTYPE_UNIFIED,
                  .to = address_of(to),
                  .to_pitch = to_pitch,
                  .row_bytes = row_bytes,
                  .rows = rows,
                  .planes = 1};
  return ON_DEVICE(cuMemcpy3DAsync_v2(&copy, ITS_STREAM));
}

// ---- Streams and kernels

int hipGetStreamDeviceId(hip_stream stream) {
  return context_of(ITS_STREAM)->ordinal - first_visible;
}

struct callback {
  hip_callback function;
  hip_stream stream;
  void *argument;
};

static void call_back(void *kept) {
  struct callback callback = *(struct callback *)kept;
  free(kept);
  callback.function(callback.stream, hipSuccess, callback.argument);
}

hip_result hipStreamAddCallback(hip_stream stream, hip_callback function, void *argument,
                                unsigned flags) {
  struct callback *callback = malloc(sizeof *callback);
  REQUIRE(callback && flags == 0);
  *callback = (struct callback){function, stream, argument};
  return ON_DEVICE(
      cuLaunchHostFunc(ITS_STREAM, call_back, callback)); // NOLINT(clang-analyzer-unix.Malloc)
}

hip_result hipModuleLoadData(hip_module *module, const void *image) {
  char log[100];
  unsigned options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  return ON_DEVICE(cuModuleLoadDataEx((cu_module *)module, image, 2, options,
                                      (void *[]){log, pointer_to(sizeof log)}));
}

hip_result hipModuleLaunchKernel(hip_function function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned x, unsigned y, unsigned z,
                                 unsigned shared_bytes, hip_stream stream, void **params,
                                 void **extra) {
  REQUIRE((uint64_t)grid_x * x <= UINT32_MAX && hipGetStreamDeviceId(stream) == current_device);
  return ON_DEVICE(cuLaunchKernel((cu_function)function, grid_x, grid_y, grid_z, x, y, z,
                                  shared_bytes, ITS_STREAM, params, extra));
}

// ---- Those that differ only in name

// clang-format off
FORWARD(hipDeviceCanAccessPeer, (int *can, int device, int peer), cuDeviceCanAccessPeer(can, device, peer))
FORWARD(hipDeviceEnablePeerAccess, (int peer, unsigned flags), cuCtxEnablePeerAccess(contexts[peer], flags))
FORWARD(hipEventCreateWithFlags, (hip_event *event, unsigned flags), cuEventCreate((cu_event *)event, flags))
FORWARD(hipEventDestroy, (hip_event event), cuEventDestroy_v2(ITS_EVENT))
FORWARD(hipEventElapsedTime, (float *time, hip_event event, hip_event end), cuEventElapsedTime(time, ITS_EVENT, (cu_event)end))
FORWARD(hipEventQuery, (hip_event event), cuEventQuery(ITS_EVENT))
FORWARD(hipEventRecord, (hip_event event, hip_stream stream), cuEventRecord(ITS_EVENT, ITS_STREAM))
FORWARD(hipEventSynchronize, (hip_event event), cuEventSynchronize(ITS_EVENT))
FORWARD(hipFree, (void *pointer), cuMemFree_v2(address_of(pointer)))
FORWARD(hipFuncGetAttribute, (int *value, unsigned which, hip_function function), cuFuncGetAttribute(value, which, (cu_function)function))
FORWARD(hipHostFree, (void *pointer), cuMemFreeHost(pointer))
FORWARD(hipHostRegister, (void *pointer, size_t size, unsigned flags), cuMemHostRegister_v2(pointer, size, flags))
FORWARD(hipHostUnregister, (void *pointer), cuMemHostUnregister(pointer))
FORWARD(hipMalloc, (void **pointer, size_t size), cuMemAlloc_v2((cu_address *)pointer, size))
FORWARD(hipMallocManaged, (void **pointer, size_t size, unsigned flags), cuMemAllocManaged((cu_address *)pointer, size, flags))
FORWARD(hipMemGetInfo, (size_t *available, size_t *total), cuMemGetInfo_v2(available, total))
FORWARD(hipMemsetD16Async, (void *to, unsigned short value, size_t count, hip_stream stream), cuMemsetD16Async(address_of(to), value, count, ITS_STREAM))
FORWARD(hipMemsetD32Async, (void *to, int value, size_t count, hip_stream stream), cuMemsetD32Async(address_of(to), (unsigned)value, count, ITS_STREAM))
FORWARD(hipMemsetD8Async, (void *to, unsigned char value, size_t count, hip_stream stream), cuMemsetD8Async(address_of(to), value, count, ITS_STREAM))
FORWARD(hipModuleGetFunction, (hip_function *function, hip_module module, const char *name), cuModuleGetFunction((cu_function *)function, (cu_module)module, name))
FORWARD(hipModuleUnload, (hip_module module), cuModuleUnload((cu_module)module))
FORWARD(hipStreamCreateWithFlags, (hip_stream *stream, unsigned flags), cuStreamCreate((cu_stream *)stream, flags))
FORWARD(hipStreamDestroy, (hip_stream stream), cuStreamDestroy_v2(ITS_STREAM))
FORWARD(hipStreamSynchronize, (hip_stream stream), cuStreamSynchronize(ITS_STREAM))
FORWARD(hipStreamWaitEvent, (hip_stream stream, hip_event event, unsigned flags), cuStreamWaitEvent(ITS_STREAM, ITS_EVENT, flags))
