// What a child gets on a real NVIDIA GPU, when its parent has only listed the card through anydev.
// tools/test-gpu runs it.
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum starter { NOBODY, DRIVER_API, NVRTC, OPENCL, STARTER_COUNT };

static bool child_can_start_the_driver(void) {
  pid_t child = fork();
  if (child == 0) _exit(raw.cuInit(0) != CUDA_SUCCESS);
  int status;
  ck_assert(waitpid(child, &status, 0) == child);
  return status == 0;
}

LOOP_TEST(a_child_gets_forked_whoever_started_the_driver, STARTER_COUNT) {
  const char *config = "[plugin cuda]\nshared = pinned\n[plugin opencl]\nmemory = buffer\n";
  setenv("ANYDEV_CONFIG", write_text("gpu.conf", config), 1);
  anydev_device *gpu = device_named("cuda:0");
  if (_i == NVRTC) compile_with_nvrtc("__global__ void nothing() {}", 75);
  if (_i == OPENCL) allocate(device_named("opencl:gpu"), ANYDEV_MEMORY_DEVICE, 4);
  if (_i == DRIVER_API) {
    load_raw_driver("libcuda.so.1");
    ASSERT_CUDA(raw.cuInit(0));
  }
  anydev_status status = status_of_alloc_in_child(gpu);
  // Only now, so that the child saw no trace of the driver but the starter's.
  load_raw_driver("libcuda.so.1");
  bool is_usable = child_can_start_the_driver();
  if (_i == NOBODY || _i == DRIVER_API) ck_assert(is_usable == (_i == NOBODY));
  ck_assert_int_eq(status, is_usable ? ANYDEV_OK : ANYDEV_ERROR_FORKED);
  allocate(gpu, ANYDEV_MEMORY_DEVICE, 4);
}
