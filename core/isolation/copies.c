#include "core/isolation/copies.h"

#include "base/rows.h"
#include "core/isolation/commands.h"
#include "core/isolation/memory.h"

enum { STAGING_BYTES = 1 << 20 };

// ---- Staging

static anydev_status alloc_segment(anydev_plugin_device *proxy, size_t size,
                                   anydev_plugin_memory *segment) {
  anydev_plugin_memory wanted = {sizeof wanted, size, .kind = ANYDEV_MEMORY_HOST};
  TRY(proxy_alloc(proxy, 1, &wanted));
  *segment = wanted;
  return ANYDEV_OK;
}

// Any failure in the work is the next sync's to report, but no bytes are taken from a lost worker.
static anydev_status await_queue(anydev_plugin_queue *queue) {
  anydev_plugin_event *event;
  TRY(proxy_event_record(queue, &event));
  anydev_status status;
  do {
    status = proxy_event_wait(event, ANYDEV_FOREVER);
  } while (status == ANYDEV_ERROR_TIMEOUT && !link_is_lost(queue->link));
  proxy_event_destroy(event);
  return status == ANYDEV_ERROR_DEVICE_LOST ? status : ANYDEV_OK;
}

static void move_rows(const anydev_plugin_copy *copy) {
  memcpy_rows(copy->to.address, copy->to_pitch, copy->from.address, copy->from_pitch,
              copy->row_bytes, copy->rows);
}

// One piece, whose rows fit in the staging segment without their gaps.
static anydev_status stage(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  anydev_plugin_span packed = {.address = queue->staging.address,
                               .size = copy->rows * copy->row_bytes,
                               .kind = ANYDEV_MEMORY_HOST};
  anydev_plugin_copy in = *copy;
  anydev_plugin_copy out = *copy;
  in.to = out.from = packed;
  in.to_pitch = out.from_pitch = copy->row_bytes;
  bool is_upload = copy->to.owner != NULL;
  if (is_upload) move_rows(&in);
  // A plugin is promised gaps on one side.
  anydev_plugin_copy *own = is_upload ? &out : &in;
  if (own->to_pitch == own->from_pitch) {
    own->row_bytes = packed.size;
    own->rows = 1;
  }
  TRY(submit_copy(queue, own));
  TRY(await_queue(queue));
  if (!is_upload) move_rows(&out);
  return ANYDEV_OK;
}

static anydev_plugin_span part_of(anydev_plugin_span span, size_t offset, size_t size) {
  span.address = (char *)span.address + offset;
  if (span.owner) span.offset += offset;
  span.size = size;
  return span;
}

// A plugin may decline a piece of several rows after others were copied. The core then copies every
// row again, which does no harm.
static anydev_status stage_rows(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  if (!queue->staging.size) TRY(alloc_segment(queue->proxy, STAGING_BYTES, &queue->staging));
  anydev_plugin_copy piece = *copy;
  for (size_t row = 0; row < copy->rows; row += piece.rows) {
    piece.rows = MAX(MIN(STAGING_BYTES / copy->row_bytes, copy->rows - row), 1);
    for (size_t column = 0; column < copy->row_bytes; column += piece.row_bytes) {
      piece.row_bytes = MIN(copy->row_bytes - column, STAGING_BYTES);
      piece.to = part_of(copy->to, row * copy->to_pitch + column,
                         (piece.rows - 1) * copy->to_pitch + piece.row_bytes);
      piece.from = part_of(copy->from, row * copy->from_pitch + column,
                           (piece.rows - 1) * copy->from_pitch + piece.row_bytes);
      TRY(stage(queue, &piece));
    }
  }
  return ANYDEV_OK;
}

static anydev_status stage_image(anydev_plugin_queue *queue, const anydev_plugin_image_copy *copy,
                                 void *segment) {
  anydev_plugin_image_copy staged = *copy;
  staged.memory.address = segment;
  if (copy->writes_image) memcpy(segment, copy->memory.address, copy->memory.size);
  TRY(submit_image_copy(queue, &staged));
  TRY(await_queue(queue));
  if (!copy->writes_image) memcpy(copy->memory.address, segment, copy->memory.size);
  return ANYDEV_OK;
}

// ---- The slots

anydev_status proxy_copy_2d(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                            const anydev_plugin_copy *copy) {
  if (link_is_lost(queue->link)) return link_fail(queue->link);
  bool is_shared = span_is_shared(proxy, &copy->to) && span_is_shared(proxy, &copy->from);
  return is_shared ? submit_copy(queue, copy) : stage_rows(queue, copy);
}

anydev_status proxy_copy(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                         const anydev_plugin_span *to, const anydev_plugin_span *from) {
  anydev_plugin_copy copy = {*to, *from, to->size, to->size, to->size, 1};
  return proxy_copy_2d(proxy, queue, &copy);
}

anydev_status proxy_image_copy(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                               const anydev_plugin_image_copy *copy) {
  if (span_is_shared(proxy, &copy->memory)) return submit_image_copy(queue, copy);
  if (copy->has_gaps) return ANYDEV_ERROR_UNSUPPORTED;
  anydev_plugin_memory segment;
  TRY(alloc_segment(proxy, copy->memory.size, &segment));
  anydev_status status = stage_image(queue, copy, segment.address);
  proxy_free(proxy, &segment);
  return status;
}
