// Prints what a launch costs through anydev and through the driver itself. Both use one stream and
// one empty kernel, and take turns, so that they see the same machine.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/api.h"

enum { ROUNDS = 201, LAUNCHES = 500, THREADS = 256 };

static const char ptx[] =
    ".version 7.0\n.target sm_52\n.address_size 64\n"
    ".visible .entry empty(.param .u64 out, .param .u32 value) { ret; }\n";

static struct cuda_api api;
static cu_context context;
static cu_stream stream;
static cu_function function;
static anydev_queue *queue;
static anydev_kernel *kernel;
static void *memory;

#define REQUIRE(call) require((int)(call), #call)

static void require(int result, const char *call) {
  if (result == 0) return;
  fprintf(stderr, "%s gave %d: %s\n", call, result, anydev_last_error());
  exit(EXIT_FAILURE);
}

static int note_stream(void *native_queue, void *user_data) {
  (void)user_data;
  stream = native_queue;
  return 0;
}

static void set_up(void) {
  anydev_device *device;
  anydev_program *program;
  anydev_native_device native = {.struct_size = sizeof native};
  REQUIRE(anydev_device_find("cuda", &device));
  queue = anydev_default_queue(device);
  REQUIRE(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 4, &memory));
  REQUIRE(anydev_program_create(device, ANYDEV_FORMAT_NATIVE, ptx, sizeof ptx, NULL, &program));
  REQUIRE(anydev_kernel_get(program, "empty", &kernel));
  REQUIRE(anydev_device_get_native(device, &native));
  REQUIRE(anydev_queue_run_native(queue, note_stream, NULL, NULL, 0));
  context = native.context;

  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
#define LOAD(name, parameters) memcpy(&api.name, &(void *){dlsym(driver, #name)}, sizeof api.name);
  CUDA_FUNCTIONS(LOAD)
  cu_module module;
  REQUIRE(api.cuCtxPushCurrent_v2(context));
  REQUIRE(api.cuModuleLoadDataEx(&module, ptx, 0, NULL, NULL));
  REQUIRE(api.cuModuleGetFunction(&function, module, "empty"));
  REQUIRE(api.cuCtxPopCurrent_v2(&context));
}

static double time_driver(bool syncs) {
  REQUIRE(api.cuCtxPushCurrent_v2(context));
  uint64_t start = now_ns();
  for (int i = 0; i < LAUNCHES; i++) {
    void *params[] = {&memory, &i};
    REQUIRE(api.cuLaunchKernel(function, 1, 1, 1, THREADS, 1, 1, 0, stream, params, NULL));
    if (syncs) REQUIRE(api.cuStreamSynchronize(stream));
  }
  uint64_t end = now_ns();
  REQUIRE(api.cuStreamSynchronize(stream));
  REQUIRE(api.cuCtxPopCurrent_v2(&context));
  return (double)(end - start) / LAUNCHES;
}

static double time_anydev(bool syncs) {
  anydev_range range = anydev_range_1d(THREADS);
  uint64_t start = now_ns();
  for (int i = 0; i < LAUNCHES; i++) {
    anydev_arg args[] = {ANYDEV_PTR(memory), ANYDEV_VALUE(i)};
    REQUIRE(anydev_launch(queue, kernel, &range, args, COUNT_OF(args)));
    if (syncs) REQUIRE(anydev_queue_sync(queue));
  }
  uint64_t end = now_ns();
  REQUIRE(anydev_queue_sync(queue));
  return (double)(end - start) / LAUNCHES;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double times[ROUNDS]) {
  qsort(times, ROUNDS, sizeof *times, compare);
  return times[ROUNDS / 2];
}

static void measure(const char *what, bool syncs) {
  double driver[ROUNDS];
  double anydev[ROUNDS];
  for (int i = 0; i < ROUNDS; i++) {
    driver[i] = time_driver(syncs);
    anydev[i] = time_anydev(syncs);
  }
  printf("%s: driver %.0f ns, anydev %.0f ns (%+.1f%%)\n", what, median(driver), median(anydev),
         100 * (median(anydev) / median(driver) - 1));
}

int main(void) {
  set_up();
  measure("launch", false);
  measure("launch + sync", true);
  cu_context current;
  REQUIRE(api.cuCtxPushCurrent_v2(context));
  measure("launch, with the context already current", false);
  REQUIRE(api.cuCtxPopCurrent_v2(&current));
  return EXIT_SUCCESS;
}
