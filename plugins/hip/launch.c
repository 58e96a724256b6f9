// From a launch to the grids that the runtime takes, as formats/grid_geometry.h describes them.
#include <stdlib.h>

#include "plugins/common/grids.h"
#include "plugins/common/streams/arguments.h"
#include "plugins/hip/backend.h"

static anydev_status submit_grids(anydev_plugin_queue *queue, const anydev_plugin_launch *launch) {
  const anydev_plugin_device *device = queue->device;
  const anydev_plugin_kernel *kernel = launch->kernel;
  void *params[ANYDEV_MAX_ARGS + 1];
  uint32_t local_offsets[ANYDEV_MAX_ARGS];
  size_t shared_bytes = list_params(launch->args, launch->arg_count, params, local_offsets);
  TRY(check_shared_bytes(kernel->code.name, shared_bytes, kernel->max_dynamic_bytes));
  struct grids grids;
  struct grid_limits limits = {device->max_block, device->max_grid, kernel->max_block_size,
                               kernel->code.flat_dims, false};
  grids_start(&grids, limits, &launch->range, launch->offset);
  do {
    grids_lay_out(&grids);
    struct amd_geometry geometry = {grids.geometry,
                                    kernel->code.prints ? (uintptr_t)queue->pinned : 0};
    params[launch->arg_count] = &geometry;
    TRY(CALL(device, hipModuleLaunchKernel, kernel->function, grids.blocks[0], grids.blocks[1],
             grids.blocks[2], grids.threads[0], grids.threads[1], grids.threads[2],
             (unsigned)shared_bytes, queue->stream, params, NULL));
  } while (grids_advance(&grids));
  return ANYDEV_OK;
}

// ---- printf. The queue has the memory for it, which is all 0 between launches.

struct printing {
  uint64_t *words;
  struct slice object;
};

static void finish_printing(void *context) {
  struct printing *printing = context;
  uint64_t *words = printing->words;
  print_all(words, &(struct strings){printing->object, words[PRINT_WORDS]});
  memset(words, 0, (MIN(words[0], PRINT_WORDS - 1) + 1) * sizeof *words);
  free(printing);
}

static anydev_status submit_and_print(anydev_plugin_queue *queue,
                                      const anydev_plugin_launch *launch) {
  const size_t size = (PRINT_WORDS + 1) * sizeof(uint64_t);
  if (!queue->pinned) {
    TRY(CALL(queue->device, hipHostMalloc, &queue->pinned, size, gpuHostMallocFlags));
    memset(queue->pinned, 0, size); // NOLINT(clang-analyzer-core.NonNullParamChecker): it is set
  }
  TRY(submit_grids(queue, launch));
  struct printing *printing = malloc(sizeof *printing);
  if (!printing) return fail_no_memory();
  *printing = (struct printing){queue->pinned, launch->kernel->object};
  anydev_status status = gpu_call(queue->device, queue, finish_printing, printing);
  if (status != ANYDEV_OK) free(printing);
  return status; // NOLINT(clang-analyzer-unix.Malloc): finish_printing frees it
}

// ---- Slots

anydev_status gpu_launch_offset(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                const anydev_plugin_launch *launch) {
  (void)device;
  return launch->kernel->code.prints ? submit_and_print(queue, launch)
                                     : submit_grids(queue, launch);
}

anydev_status gpu_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                         anydev_plugin_kernel *kernel, const anydev_range *range,
                         const anydev_plugin_arg *args, size_t arg_count) {
  anydev_plugin_launch launch = launch_from_zero(kernel, range, args, arg_count);
  return gpu_launch_offset(device, queue, &launch);
}
