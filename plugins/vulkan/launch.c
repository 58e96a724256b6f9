// From a launch to dispatches, each with a block as formats/vulkan_block.h describes it.
#include <string.h>

#include "formats/vulkan_block.h"
#include "plugins/common/grids.h"
#include "plugins/vulkan/backend.h"

union block {
  struct vulkan_block start;
  char bytes[VULKAN_MAX_BLOCK_BYTES];
  uint32_t words[VULKAN_MAX_BLOCK_BYTES / 4];
};

// Returns how much local memory the launch takes.
static size_t put_args(const anydev_plugin_launch *launch, union block *block) {
  const struct vulkan_kernel *kernel = &launch->kernel->code;
  size_t local_bytes = kernel->local_bytes;
  for (size_t i = 0; i < launch->arg_count; i++) {
    const anydev_plugin_arg *arg = &launch->args[i];
    char *to = block->bytes + kernel->offsets[i];
    if (arg->kind == ANYDEV_ARG_VALUE)
      memcpy(to, arg->value, MIN(arg->size, kernel->block_bytes - kernel->offsets[i]));
    // An image's view starts with its address.
    if (arg->kind == ANYDEV_ARG_POINTER || kernel->params[i].kind == ANYDEV_ARG_IMAGE) {
      const struct allocation *allocation = arg->memory.handle;
      uint64_t address = allocation ? allocation->address + arg->memory.offset : 0;
      memcpy(to, &address, sizeof address);
    } else if (arg->kind == ANYDEV_ARG_LOCAL) {
      local_bytes = round_up(local_bytes, VULKAN_LOCAL_START);
      uint32_t address = (uint32_t)(VULKAN_LOCAL_START + local_bytes);
      memcpy(to, &address, sizeof address);
      local_bytes += arg->size;
    }
  }
  return local_bytes;
}

static anydev_status prepare_to_print(struct recording *recording,
                                      const anydev_plugin_program *program) {
  const size_t size = PRINT_WORDS * sizeof(uint64_t);
  TRY(allocate(recording->device, FOR_HOST, size, sizeof(uint64_t), &recording->prints));
  memset(recording->prints.mapped, 0, size);
  recording->strings = (struct strings){program->code.constants, program->constants.address};
  return ANYDEV_OK;
}

static anydev_status push_block(struct recording *recording, const struct vulkan_kernel *kernel,
                                const union block *block) {
  uint32_t words[VULKAN_PUSHED_WORDS] = {0};
  for (size_t i = 0; i < kernel->pushed.length / 4; i++) {
    words[i] = block->words[vulkan_word_at(kernel->pushed, i)];
  }
  if (kernel->needs_block) {
    struct place kept;
    TRY(recording_keep(recording, block, kernel->block_bytes, &kept));
    uint64_t address = kept.allocation->address + kept.offset;
    memcpy(&words[VULKAN_PUSHED_WORDS - 2], &address, sizeof address);
  }
  const anydev_plugin_device *device = recording->device;
  uint32_t size = (uint32_t)(kernel->needs_block ? sizeof words : MAX(kernel->pushed.length, 4));
  device->api.vkCmdPushConstants(recording->commands, device->layout, VK_SHADER_STAGE_COMPUTE_BIT,
                                 0, size, words);
  return ANYDEV_OK;
}

static anydev_status dispatch(struct recording *recording, anydev_plugin_kernel *kernel,
                              const struct grids *grids, union block *block, size_t local_bytes) {
  const struct vulkan_api *api = &recording->device->api;
  struct shape shape = {{grids->threads[0], grids->threads[1], grids->threads[2]},
                        (uint32_t)MAX(divide_up(local_bytes, 4), 1)};
  VkPipeline pipeline;
  TRY(pipeline_for(kernel, shape, &pipeline));
  if (pipeline != recording->pipeline)
    api->vkCmdBindPipeline(recording->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  recording->pipeline = pipeline;
  block->start.geometry = grids->geometry;
  TRY(push_block(recording, &kernel->code, block));
  api->vkCmdDispatch(recording->commands, grids->blocks[0], grids->blocks[1], grids->blocks[2]);
  return ANYDEV_OK;
}

anydev_status record_launch(struct recording *recording, const anydev_plugin_launch *launch) {
  const anydev_plugin_device *device = recording->device;
  const VkPhysicalDeviceLimits *limits = &device->has.properties.properties.limits;
  anydev_plugin_kernel *kernel = launch->kernel;
  union block block;
  size_t local_bytes = put_args(launch, &block);
  if (local_bytes > limits->maxComputeSharedMemorySize) {
    return fail(
        ANYDEV_ERROR_TOO_LARGE,
        "kernel \"%s\" needs %zu bytes of local memory, padding included; the device has %u",
        kernel->code.name, local_bytes, limits->maxComputeSharedMemorySize);
  }
  if (kernel->code.prints) TRY(prepare_to_print(recording, kernel->program));
  block.start.constants = kernel->program->constants.address;
  block.start.prints = recording->prints.address;
  block.start.fault = device->fault.address;

  size_t most = device->has.max_group_size;
  const uint32_t *counts = limits->maxComputeWorkGroupCount;
  const size_t max_block[3] = {most, most, most};
  const size_t max_grid[3] = {counts[0], counts[1], counts[2]};
  struct grids grids;
  grids_start(&grids, (struct grid_limits){max_block, max_grid, most, kernel->code.flat_dims, true},
              &launch->range, launch->offset);
  do {
    grids_lay_out(&grids);
    TRY(dispatch(recording, kernel, &grids, &block, local_bytes));
  } while (grids_advance(&grids));
  return ANYDEV_OK;
}

anydev_status vulkan_launch_offset(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                   const anydev_plugin_launch *launch) {
  (void)device;
  struct recording *batch;
  TRY(queue_enter(queue, LAUNCHES, &batch));
  return queue_leave(queue, record_launch(batch, launch));
}

anydev_status vulkan_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                            anydev_plugin_kernel *kernel, const anydev_range *range,
                            const anydev_plugin_arg *args, size_t arg_count) {
  anydev_plugin_launch launch = launch_from_zero(kernel, range, args, arg_count);
  return vulkan_launch_offset(device, queue, &launch);
}
