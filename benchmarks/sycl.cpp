// The small calls on the CPU plugin, against DPC++ on its CPU device.
#include <pmmintrin.h>

#include <sycl/ext/oneapi/experimental/current_device.hpp>
#include <sycl/sycl.hpp>

#include "cli/bench/small_calls.h"
#include "peer.h"

void give_up_on(anydev_status status) {
  require_that(false, anydev_status_name(status));
  abort();
}

namespace {

namespace this_thread = sycl::ext::oneapi::experimental::this_thread;
using runner = void (*)(void *, size_t);

anydev_device *device;
anydev_queue *queue;
anydev_kernel *kernel;
sycl::queue *their_queue;

void race_both(const char *work, runner ours, void *our_context, runner theirs,
               void *their_context = nullptr, void (*prepare)(void *) = nullptr) {
  race race = {work, "cpu:0"};
  race.contenders[0] = {"anydev", ours, our_context, prepare};
  race.contenders[1] = {"DPC++", theirs, their_context, prepare};
  race_and_print(&race);
}

// ---- The current device

template <size_t calls>
void get_their_device(void *, size_t repeats) {
  for (size_t i = 0; i < calls * repeats; i++) {
    sycl::device current = this_thread::get_current_device();
    keep(&current);
  }
}

// Each of our calls is set against one get_current_device.
void race_lookups() {
  this_thread::set_current_device(their_queue->get_device());
  race_both("device-set", set_device, device, get_their_device<1>);
  race_both("device-get", get_device, nullptr, get_their_device<1>);
  race_both("device-index", index_and_back, device, get_their_device<2>);
  REQUIRE(anydev_get_device() == device);
  REQUIRE(this_thread::get_current_device() == their_queue->get_device());
}

// ---- Memory

void alloc_ours(void *, size_t repeats) {
  alloc_and_free(device, ANYDEV_MEMORY_SHARED, repeats);
}

void alloc_theirs(void *, size_t repeats) {
  sycl::device their_device = their_queue->get_device();
  sycl::context context = their_queue->get_context();
  while (repeats--) {
    void *memory = sycl::malloc_shared(SMALL_SIZE, their_device, context);
    REQUIRE(memory);
    sycl::free(memory, context);
  }
}

template <runner run>
void twice(void *context, size_t repeats) {
  run_on_two_threads(run, run, context, repeats);
}

void query_theirs(void *asked, size_t repeats) {
  sycl::context context = their_queue->get_context();
  while (repeats--) {
    const char *address = next_query(static_cast<queries *>(asked));
    REQUIRE(sycl::get_pointer_type(address, context) == sycl::usm::alloc::shared);
  }
}

void race_queries() {
  static queries ours, theirs;
  for (size_t i = 0; i < QUERIED_COUNT; i++) {
    MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, QUERIED_SIZE, (void **)&ours.bases[i]));
    theirs.bases[i] = sycl::malloc_shared<char>(QUERIED_SIZE, *their_queue);
    REQUIRE(theirs.bases[i]);
  }
  race_both("pool-query", query_pointers, &ours, query_theirs, &theirs);
  for (size_t i = 0; i < QUERIED_COUNT; i++) {
    MUST(anydev_free(ours.bases[i]));
    sycl::free(theirs.bases[i], *their_queue);
  }
}

// ---- A kernel that does nothing until its last launch

struct marker {
  uint32_t *out;
  uint32_t mark;
};

void launch_ours(void *context, size_t repeats) {
  marker work = *static_cast<marker *>(context);
  anydev_range range = anydev_range_1d(1);
  while (repeats--) {
    anydev_arg args[] = {ANYDEV_PTR(work.out), ANYDEV_VALUE(work.mark)};
    MUST(anydev_launch(queue, kernel, &range, args, 2));
    MUST(anydev_queue_sync(queue));
  }
}

void launch_theirs(void *context, size_t repeats) {
  marker work = *static_cast<marker *>(context);
  while (repeats--) {
    their_queue->parallel_for(sycl::range(1), [=](sycl::id<1>) {
      if (work.mark) *work.out = work.mark;
    });
    their_queue->wait();
  }
}

// The CPU plugin runs a kernel on the thread that waits for it only if that thread's floating-point
// mode is the default. icpx makes programs flush denormals unless it is told not to.
void race_launches(const char *work, bool flushes_denormals) {
  _MM_SET_FLUSH_ZERO_MODE(flushes_denormals ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
  _MM_SET_DENORMALS_ZERO_MODE(flushes_denormals ? _MM_DENORMALS_ZERO_ON : _MM_DENORMALS_ZERO_OFF);
  const char *source = "kernel void empty(global uint *out, uint mark) { if (mark) *out = mark; }";
  anydev_program *program;
  MUST(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, nullptr, &program));
  MUST(anydev_kernel_get(program, "empty", &kernel));
  marker ours = {};
  marker theirs = {sycl::malloc_shared<uint32_t>(1, *their_queue)};
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, sizeof *ours.out, (void **)&ours.out));
  *ours.out = *theirs.out = 0;
  race_both(work, launch_ours, &ours, launch_theirs, &theirs, let_workers_park);
  ours.mark = theirs.mark = 7;
  launch_ours(&ours, 1);
  launch_theirs(&theirs, 1);
  REQUIRE(*ours.out == 7 && *theirs.out == 7);
}

} // namespace

int main() {
  sycl::queue in_order(sycl::cpu_selector_v, sycl::property::queue::in_order());
  their_queue = &in_order;
  MUST(anydev_device_find("cpu:0", &device));
  queue = anydev_default_queue(device);
  race_lookups();
  race_both("alloc-free", alloc_ours, nullptr, alloc_theirs);
  race_both("alloc-threads", twice<alloc_ours>, nullptr, twice<alloc_theirs>);
  race_launches("launch-sync", false);
  race_launches("launch-sync-ftz", true);
  race_queries();
}
