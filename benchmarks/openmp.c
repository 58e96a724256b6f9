// Triad, copy and fill on the CPU plugin, against the loops that one would write with OpenMP.
#include <omp.h>
#include <string.h>

#include "base/macros.h"
#include "cli/bench/inputs.h"
#include "peer.h"

enum { COUNT = 32 << 20, FILLING = 1234567 };

static const char source[] =
    "kernel void triad(global float *a, global const float *b, global const float *c) {\n"
    "  size_t i = get_global_id(0);\n"
    "  a[i] = b[i] + 3 * c[i];\n"
    "}\n";

// Both sides work on the same arrays.
static float *a, *b, *c;
static anydev_queue *queue;
static anydev_kernel *kernel;

static void our_triad(void) {
  anydev_range range = anydev_range_1d(COUNT);
  MUST(anydev_launch(queue, kernel, &range,
                     (anydev_arg[]){ANYDEV_PTR(a), ANYDEV_PTR(b), ANYDEV_PTR(c)}, 3));
}

static void their_triad(void) {
#pragma omp parallel for simd schedule(static)
  for (size_t i = 0; i < COUNT; i++) {
    a[i] = b[i] + 3 * c[i];
  }
}

static void our_copy(void) {
  MUST(anydev_copy(queue, a, b, COUNT * sizeof(float)));
}

// For a share this large, memcpy may bypass the cache, which a plain loop does not.
static void their_copy(void) {
#pragma omp parallel
  {
    size_t threads = (size_t)omp_get_num_threads();
    size_t me = (size_t)omp_get_thread_num();
    size_t begin = COUNT * me / threads;
    memcpy(a + begin, b + begin, (COUNT * (me + 1) / threads - begin) * sizeof(float));
  }
}

static void our_fill(void) {
  MUST(anydev_fill(queue, a, &(float){FILLING}, sizeof(float), COUNT * sizeof(float)));
}

static void their_fill(void) {
#pragma omp parallel for simd schedule(static)
  for (size_t i = 0; i < COUNT; i++) {
    a[i] = FILLING;
  }
}

static struct stream {
  const char *work;
  int arrays; // that it reads or writes
  void (*ours)(void);
  void (*theirs)(void);
} streams[] = {
    {"stream-fill", 1, our_fill, their_fill},
    {"stream-copy", 2, our_copy, their_copy},
    {"stream-triad", 3, our_triad, their_triad},
};

static void run(void *step, size_t repeats) {
  while (repeats--) {
    (*(void (**)(void))step)();
  }
  MUST(anydev_queue_sync(queue));
}

static void verify(const struct stream *stream, void *step) {
  memset(a, 0xff, COUNT * sizeof(float));
  run(step, 1);
  for (size_t i = 0; i < COUNT; i++) {
    const float by_arrays[] = {FILLING, input_at(0, i), input_at(0, i) + 3 * input_at(1, i)};
    REQUIRE(a[i] == by_arrays[stream->arrays - 1]);
  }
}

int main(void) {
  anydev_device *device;
  anydev_program *program;
  MUST(anydev_device_find("cpu:0", &device));
  queue = anydev_default_queue(device);
  MUST(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program));
  MUST(anydev_kernel_get(program, "triad", &kernel));
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, COUNT * sizeof(float), (void **)&a));
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, COUNT * sizeof(float), (void **)&b));
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, COUNT * sizeof(float), (void **)&c));
  write_input(b, 0, COUNT);
  write_input(c, 1, COUNT);
  omp_set_num_threads((int)anydev_device_get_info(device)->compute_units);
  for (struct stream *each = streams; each < streams + COUNT_OF(streams); each++) {
    verify(each, &each->ours);
    verify(each, &each->theirs);
    race_and_print(&(struct race){
        each->work, "cpu:0", 1.0 * each->arrays * COUNT * sizeof(float), "bytes",
        .contenders = {{"anydev", run, &each->ours, .prepare = let_workers_park},
                       {"OpenMP", run, &each->theirs, .prepare = let_workers_park}}});
  }
  return 0;
}
