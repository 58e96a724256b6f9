// Command buffers. Each has a pool of its own, so that no two threads ever share one.
#include <string.h>

#include "plugins/vulkan/backend.h"

enum { SCRATCH_ALIGNMENT = 128 }; // that of the widest argument

static anydev_status create(struct recording *recording, bool is_reusable) {
  anydev_plugin_device *device = recording->device;
  VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO),
                                  .queueFamilyIndex = device->has.family};
  if (!recording->pool) TRY(CALL(device, vkCreateCommandPool, &pool, NULL, &recording->pool));
  VkCommandBufferAllocateInfo info = {
      TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = recording->pool,
      .level = is_reusable ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1};
  return CALL(device, vkAllocateCommandBuffers, &info, &recording->commands);
}

anydev_status recording_begin(struct recording *recording, anydev_plugin_device *device,
                              bool is_reusable) {
  recording->device = device;
  recording->pipeline = VK_NULL_HANDLE;
  recording->latest = ANY_STAGE; // other queues have the same lane
  recording->chunks_used = recording->bytes_used = 0;
  TRY(recording->commands ? CALL(device, vkResetCommandPool, recording->pool, 0)
                          : create(recording, is_reusable));
  VkCommandBufferInheritanceInfo nothing = {TYPE(COMMAND_BUFFER_INHERITANCE_INFO)};
  VkCommandBufferBeginInfo info = {TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                   .flags = is_reusable
                                                ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                                                : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
                                   .pInheritanceInfo = &nothing};
  return ASK(&device->api, vkBeginCommandBuffer, recording->commands, &info);
}

void recording_destroy(struct recording *recording) {
  anydev_plugin_device *device = recording->device;
  if (!device) return;
  DESTROY(device, CommandPool, recording->pool);
  BUFFER_FOR_EACH (struct allocation, chunk, &recording->chunks) {
    release(device, chunk);
  }
  buffer_free(&recording->chunks);
  release(device, &recording->prints);
}

static VkAccessFlags writes_of(enum stages stages) {
  return (stages & LAUNCHES ? VK_ACCESS_SHADER_WRITE_BIT : 0) |
         (stages & TRANSFERS ? VK_ACCESS_TRANSFER_WRITE_BIT : 0);
}

static VkAccessFlags reads_of(enum stages stages) {
  return (stages & LAUNCHES ? VK_ACCESS_SHADER_READ_BIT : 0) |
         (stages & TRANSFERS ? VK_ACCESS_TRANSFER_READ_BIT : 0);
}

// Barriers chain, so this also follows all that the latest commands followed.
static void order_before(const struct recording *recording, VkPipelineStageFlags stages,
                         VkAccessFlags accesses) {
  VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), .srcAccessMask = writes_of(recording->latest),
                             .dstAccessMask = accesses};
  recording->device->api.vkCmdPipelineBarrier(recording->commands, recording->latest, stages, 0, 1,
                                              &barrier, 0, NULL, 0, NULL);
}

void record_barrier(struct recording *recording, enum stages next) {
  order_before(recording, next, writes_of(next) | reads_of(next));
  recording->latest = next;
}

void record_last_barrier(const struct recording *recording) {
  order_before(recording, VK_PIPELINE_STAGE_HOST_BIT,
               VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
}

static anydev_status use_next_chunk(struct recording *recording) {
  struct buffer *chunks = &recording->chunks;
  if (recording->chunks_used == BUFFER_COUNT(chunks, struct allocation)) {
    struct allocation chunk;
    if (!buffer_reserve(chunks, sizeof chunk)) return fail_no_memory();
    TRY(allocate(recording->device, FOR_SENDING, MAX_SCRATCH_BYTES, SCRATCH_ALIGNMENT, &chunk));
    buffer_append(chunks, &chunk, sizeof chunk);
  }
  recording->chunks_used++;
  recording->bytes_used = 0;
  return ANYDEV_OK;
}

anydev_status recording_keep(struct recording *recording, const void *data, size_t size,
                             struct place *place) {
  if (!recording->chunks_used || recording->bytes_used + size > MAX_SCRATCH_BYTES)
    TRY(use_next_chunk(recording));
  *place = (struct place){
      BUFFER_ITEMS(&recording->chunks, struct allocation) + recording->chunks_used - 1,
      recording->bytes_used};
  memcpy(place->allocation->mapped + place->offset, data, size);
  recording->bytes_used += round_up(size, SCRATCH_ALIGNMENT);
  return ANYDEV_OK;
}
