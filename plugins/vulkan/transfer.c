// Copies and fills. Vulkan reaches only its own buffers, so plain host memory goes through those.
#include <string.h>

#include "plugins/vulkan/backend.h"

enum { STAGE_BYTES = 4 << 20, REGIONS_AT_ONCE = 256 };

static void record_regions(const struct recording *recording, struct place to, struct place from,
                           uint32_t count, VkBufferCopy *regions) {
  for (uint32_t i = 0; i < count; i++) {
    regions[i].srcOffset += from.allocation->skew + from.offset;
    regions[i].dstOffset += to.allocation->skew + to.offset;
  }
  recording->device->api.vkCmdCopyBuffer(recording->commands, from.allocation->buffer,
                                         to.allocation->buffer, count, regions);
}

void record_copy(const struct recording *recording, const anydev_plugin_copy *copy) {
  VkBufferCopy regions[REGIONS_AT_ONCE];
  for (size_t row = 0; row < copy->rows;) {
    uint32_t count = 0;
    for (; count < REGIONS_AT_ONCE && row < copy->rows; row++) {
      regions[count++] =
          (VkBufferCopy){row * copy->from_pitch, row * copy->to_pitch, copy->row_bytes};
    }
    record_regions(recording, place_of(&copy->to), place_of(&copy->from), count, regions);
  }
}

// ---- Plain host memory

static anydev_status send_few_bytes(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                                    const void *from) {
  struct recording *batch;
  struct place kept;
  TRY(queue_enter(queue, TRANSFERS, &batch));
  anydev_status status = recording_keep(batch, from, to->size, &kept);
  if (status == ANYDEV_OK)
    record_regions(batch, place_of(to), kept, 1, &(VkBufferCopy){.size = to->size});
  return queue_leave(queue, status);
}

// One of those into which a copy is cut. They take turns at the two stages.
struct piece {
  struct stage *stage;
  size_t start, size;
};

static struct piece piece_at(anydev_plugin_queue *queue, size_t start, size_t end) {
  return (struct piece){&queue_stages(queue)[start / STAGE_BYTES % 2], start,
                        MIN(end - start, STAGE_BYTES)};
}

static anydev_status ready_stage(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 struct stage *stage) {
  if (stage->allocation.buffer) return queue_await(queue, stage->last_use, UINT64_MAX);
  return allocate(device, FOR_HOST, STAGE_BYTES, CACHE_LINE, &stage->allocation);
}

static anydev_status move_piece(anydev_plugin_queue *queue, struct piece piece,
                                const anydev_plugin_span *span, bool is_upload) {
  struct place staged = {&piece.stage->allocation, 0};
  struct place own = {span->handle, span->offset + piece.start};
  struct recording *batch;
  TRY(queue_enter(queue, TRANSFERS, &batch));
  record_regions(batch, is_upload ? own : staged, is_upload ? staged : own, 1,
                 &(VkBufferCopy){.size = piece.size});
  TRY(queue_leave(queue, ANYDEV_OK));
  return queue_flush(queue, &piece.stage->last_use);
}

// No queued work writes plain memory, since a download ends before its slot returns. So an upload
// may read it at once.
static anydev_status upload(anydev_plugin_device *device, anydev_plugin_queue *queue,
                            const anydev_plugin_span *to, const char *from) {
  if (to->size <= MAX_SCRATCH_BYTES) return send_few_bytes(queue, to, from);
  for (size_t start = 0; start < to->size; start += STAGE_BYTES) {
    struct piece piece = piece_at(queue, start, to->size);
    TRY(ready_stage(device, queue, piece.stage));
    memcpy(piece.stage->allocation.mapped, from + start, piece.size);
    TRY(move_piece(queue, piece, to, true));
  }
  return ANYDEV_OK;
}

// The device fetches one piece while the host takes the one before.
static anydev_status download(anydev_plugin_device *device, anydev_plugin_queue *queue, char *to,
                              const anydev_plugin_span *from) {
  for (size_t start = 0; start < from->size + STAGE_BYTES; start += STAGE_BYTES) {
    if (start < from->size) {
      struct piece next = piece_at(queue, start, from->size);
      TRY(ready_stage(device, queue, next.stage));
      TRY(move_piece(queue, next, from, false));
    }
    if (!start) continue;
    struct piece fetched = piece_at(queue, start - STAGE_BYTES, from->size);
    TRY(ready_stage(device, queue, fetched.stage));
    memcpy(to + fetched.start, fetched.stage->allocation.mapped, fetched.size);
  }
  return ANYDEV_OK;
}

// ---- Slots

anydev_status vulkan_copy_2d(anydev_plugin_device *device, anydev_plugin_queue *queue,
                             const anydev_plugin_copy *copy) {
  (void)device;
  if (!copy->to.owner || !copy->from.owner) return ANYDEV_ERROR_UNSUPPORTED;
  struct recording *batch;
  TRY(queue_enter(queue, TRANSFERS, &batch));
  record_copy(batch, copy);
  return queue_leave(queue, ANYDEV_OK);
}

anydev_status vulkan_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_span *to, const anydev_plugin_span *from) {
  if (!from->owner) return upload(device, queue, to, from->address);
  if (!to->owner) return download(device, queue, to->address, from);
  anydev_plugin_copy copy = copy_of_one_row(to, from);
  return vulkan_copy_2d(device, queue, &copy);
}

// The driver fills whole words.
bool can_record_fill(const anydev_plugin_fill *fill) {
  const struct allocation *allocation = fill->to.handle;
  return allocation && 4 % fill->pattern_size == 0 &&
         ((allocation->skew + fill->to.offset) | fill->to.size) % 4 == 0;
}

void record_fill(const struct recording *recording, const anydev_plugin_fill *fill) {
  const struct allocation *allocation = fill->to.handle;
  uint32_t word = 0;
  for (size_t at = 0; at < sizeof word; at += fill->pattern_size) {
    memcpy((char *)&word + at, fill->pattern, fill->pattern_size);
  }
  recording->device->api.vkCmdFillBuffer(recording->commands, allocation->buffer,
                                         allocation->skew + fill->to.offset, fill->to.size, word);
}

anydev_status vulkan_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  (void)device;
  anydev_plugin_fill fill = {*to, pattern, pattern_size};
  if (!can_record_fill(&fill)) return ANYDEV_ERROR_UNSUPPORTED;
  struct recording *batch;
  TRY(queue_enter(queue, TRANSFERS, &batch));
  record_fill(batch, &fill);
  return queue_leave(queue, ANYDEV_OK);
}
