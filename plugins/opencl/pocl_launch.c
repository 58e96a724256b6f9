#include "plugins/opencl/pocl_launch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/opencl/pocl.h"

// The code depends on the group size, on whether there is an offset, and on whether the ids fit in
// 16 bits. The queue counts too, since another queue's launch may start before the one that we took
// for the first. Never 0.
static uint64_t shape_of(cl_command_queue queue, const struct grid *grid) {
  const anydev_range *range = &grid->range;
  uint64_t shape = ((uintptr_t)queue + has_offset(grid->offset)) * 0x9e3779b97f4a7c15;
  for (int i = 0; i < 3; i++) {
    uint64_t global = range->global[i];
    if (range->local[0]) global = (uint64_t)__builtin_clzll(global + 1);
    shape = ((shape ^ range->local[i]) * 0x9e3779b97f4a7c15 ^ global) * 0x9e3779b97f4a7c15;
  }
  return shape << 1 | 1;
}

static bool has_shape(const struct pocl_shapes *shapes, uint64_t shape) {
  for (size_t i = 0; i < COUNT_OF(shapes->recent); i++) {
    if (shapes->recent[i] == shape) return true;
  }
  return false;
}

// A launch in a new shape. If the application uses SIGCHLD, a gate holds the kernel back until the
// work before it has ended, so that the signal is borrowed only while PoCL compiles.
struct first_launch {
  struct opencl_api api;
  cl_event marker, gate; // NULL without a gate
  atomic_bool has_started;
  atomic_int references; // one for each callback to come
};

static void release_launch(struct first_launch *launch) {
  if (atomic_fetch_sub(&launch->references, 1) == 1) free(launch);
}

static void CL_CALLBACK open_gate(cl_event marker, cl_int state, void *context) {
  (void)marker, (void)state;
  struct first_launch *launch = context;
  pocl_count_sigchld_borrowers(+1);
  launch->api.clSetUserEventStatus(launch->gate, CL_COMPLETE);
  launch->api.clReleaseEvent(launch->gate);
  release_launch(launch);
}

// Called once as the kernel starts and once as it ends, in case it never starts.
static void CL_CALLBACK note_progress(cl_event event, cl_int state, void *context) {
  (void)event, (void)state;
  struct first_launch *launch = context;
  if (!atomic_exchange(&launch->has_started, true)) {
    if (launch->gate) pocl_count_sigchld_borrowers(-1);
    pocl_return_path_and_files();
  }
  release_launch(launch);
}

// If there is no event, or the driver refuses, the callback runs at once.
static void call_at(struct first_launch *launch, cl_event event, cl_int state,
                    void(CL_CALLBACK *callback)(cl_event event, cl_int state, void *context)) {
  if (!event || launch->api.clSetEventCallback(event, state, callback, launch) != CL_SUCCESS) {
    callback(event, state, launch);
  }
}

static anydev_status add_gate(struct first_launch *launch, cl_command_queue queue) {
  const struct opencl_api *api = &launch->api;
  cl_context context;
  TRY(CALL(api, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
           NULL));
  TRY(CALL(api, clEnqueueMarkerWithWaitList, queue, 0, NULL, &launch->marker));
  cl_int error;
  launch->gate = api->clCreateUserEvent(context, &error);
  return opencl_check("clCreateUserEvent", error);
}

static anydev_status enqueue_first(const struct opencl_api *api, cl_command_queue queue,
                                   cl_kernel kernel, const struct grid *grid) {
  struct first_launch *launch = calloc(1, sizeof *launch);
  if (!launch) return fail_no_memory();
  launch->api = *api;
  pocl_borrow_path_and_files();
  cl_event event = NULL;
  anydev_status status = pocl_must_borrow_sigchld() ? add_gate(launch, queue) : ANYDEV_OK;
  if (status == ANYDEV_OK)
    status = opencl_enqueue_range(api, queue, kernel, grid, launch->gate, &event);
  cl_event marker = launch->marker;
  atomic_init(&launch->references, launch->gate ? 3 : 2);
  // NOLINTBEGIN(clang-analyzer-unix.Malloc): only the last callback frees it
  if (launch->gate) call_at(launch, event ? marker : NULL, CL_COMPLETE, open_gate);
  call_at(launch, event, CL_RUNNING, note_progress);
  call_at(launch, event, CL_COMPLETE, note_progress);
  if (marker) api->clReleaseEvent(marker);
  if (event) api->clReleaseEvent(event);
  return status;
  // NOLINTEND(clang-analyzer-unix.Malloc)
}

static anydev_status enqueue_compiling(const struct opencl_api *api, cl_command_queue queue,
                                       cl_kernel kernel, const struct grid *grid) {
  pocl_begin_compiling();
  anydev_status status = opencl_enqueue_range(api, queue, kernel, grid, NULL, NULL);
  pocl_end_compiling();
  return status;
}

enum pocl_kind pocl_kind_of(const anydev_device_info *info) {
  if (strcmp(info->driver, "Portable Computing Language") != 0) return NOT_POCL;
  // The device was renamed in PoCL 4.
  bool is_basic =
      text_starts_with(info->name, "basic") || text_starts_with(info->name, "cpu-minimal");
  return is_basic ? POCL_ON_CALLER : POCL_ON_THREADS;
}

anydev_status pocl_enqueue(const struct opencl_api *api, enum pocl_kind kind,
                           cl_command_queue queue, cl_kernel kernel, struct pocl_shapes *shapes,
                           const struct grid *grid) {
  uint64_t shape = shape_of(queue, grid);
  if (has_shape(shapes, shape)) return opencl_enqueue_range(api, queue, kernel, grid, NULL, NULL);
  TRY((kind == POCL_ON_CALLER ? enqueue_compiling : enqueue_first)(api, queue, kernel, grid));
  shapes->recent[shapes->count++ % COUNT_OF(shapes->recent)] = shape;
  return ANYDEV_OK;
}
