// Copies and fills.
#include <string.h>

#include "plugins/level_zero/level_zero.h"

// A region's numbers have 32 bits, and so have the offsets in Intel's kernel that copies one.
bool transfer_can_copy(const anydev_plugin_copy *copy) {
  return copy->rows == 1 || (copy->to.offset + copy->to.size <= UINT32_MAX &&
                             copy->from.offset + copy->from.size <= UINT32_MAX);
}

// Intel's driver is suspected of filling wrongly with two bytes, so those go as four, or by copy.
bool transfer_can_fill(const anydev_plugin_device *device, const anydev_plugin_span *to,
                       size_t pattern_size) {
  if (pattern_size != 2) return pattern_size <= device->max_fill_pattern;
  return ((uintptr_t)to->address | to->size) % 4 == 0 && device->max_fill_pattern >= 4;
}

anydev_status level_zero_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              const anydev_plugin_span *to, const anydev_plugin_span *from) {
  list_enter(queue);
  return list_leave(queue, CALL(device, zeCommandListAppendMemoryCopy, queue->list, to->address,
                                from->address, to->size, NULL, 0, NULL));
}

anydev_status level_zero_copy_2d(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 const anydev_plugin_copy *copy) {
  if (copy->rows == 1) return level_zero_copy(device, queue, &copy->to, &copy->from);
  if (!transfer_can_copy(copy))
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the rows reach beyond 4 GiB");
  // A depth of 0 makes it two-dimensional.
  ze_copy_region_t region = {.width = (uint32_t)copy->row_bytes, .height = (uint32_t)copy->rows};
  list_enter(queue);
  return list_leave(queue,
                    CALL(device, zeCommandListAppendMemoryCopyRegion, queue->list, copy->to.address,
                         &region, (uint32_t)copy->to_pitch, 0, copy->from.address, &region,
                         (uint32_t)copy->from_pitch, 0, NULL, 0, NULL));
}

anydev_status level_zero_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              const anydev_plugin_span *to, const void *pattern,
                              size_t pattern_size) {
  if (!transfer_can_fill(device, to, pattern_size)) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "no fill with a pattern of %zu bytes", pattern_size);
  }
  char doubled[4];
  if (pattern_size == 2) {
    memcpy(doubled + 2, pattern, 2);
    pattern = memcpy(doubled, pattern, 2);
    pattern_size = 4;
  }
  list_enter(queue);
  return list_leave(queue, CALL(device, zeCommandListAppendMemoryFill, queue->list, to->address,
                                pattern, pattern_size, to->size, NULL, 0, NULL));
}
