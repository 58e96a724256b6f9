// Filling memory: by the plugin if it can, and otherwise with copies of the repeated pattern.
#include <string.h>

#include "base/numbers.h"
#include "core/device/current.h"
#include "core/memory/pool.h"
#include "core/queue/copy.h"
#include "core/queue/mirror.h"
#include "core/queue/mirror_order.h"
#include "core/queue/queue.h"
#include "core/queue/staging.h"
#include "core/queue/submit.h"

enum { MAX_PATTERN = 128, STRIP_BYTES = 1 << 20 };

static anydev_status call_plugin(anydev_queue *queue, const struct command *command) {
  anydev_device *device = queue->device;
  const struct region *region = command->regions;
  const anydev_plugin_fill *fill = &command->plugin.as.fill;
  bool is_emulated = region_is_emulated(region);
  if (is_emulated && region->size != mirror_size(region)) TRY(mirror_check_out(queue, region));
  anydev_plugin_span span = region_driver_span(region);
  TRY(device_result(device, CALL_SLOT(device, fill, device->native, queue->native, &span,
                                      fill->pattern, fill->pattern_size)));
  if (is_emulated) mirror_note_overwritten(queue, region);
  return ANYDEV_OK;
}

static anydev_status submit(anydev_queue *queue, const struct command *command) {
  if (region_is_emulated(command->regions)) TRY(mirror_claim(queue, command->regions));
  TRY(queue_begin(queue, command));
  return queue_end(queue, call_plugin(queue, command));
}

static anydev_status fill_in_plugin(anydev_queue *queue, const struct command *command) {
  anydev_device *device = queue->device;
  const struct region *region = command->regions;
  if (!device->table->fill || region_owner(region) != device) return ANYDEV_ERROR_UNSUPPORTED;
  if (!region_is_emulated(region)) return submit(queue, command);
  // A fill is no reason to give host memory a device copy.
  if (region->block->slab->kind == ANYDEV_MEMORY_HOST) return ANYDEV_ERROR_UNSUPPORTED;
  mirror_await(queue, region);
  os_lock(pool_mirror_lock(device));
  anydev_status status = submit(queue, command);
  os_unlock(pool_mirror_lock(device));
  return status;
}

static anydev_status fill_with_copies(anydev_queue *queue, const struct region *region,
                                      const anydev_plugin_fill *fill) {
  size_t strip_size = staging_chunk(queue->device, MIN(region->size, STRIP_BYTES));
  void *strip;
  TRY(anydev_alloc(queue->device, ANYDEV_MEMORY_HOST, strip_size, &strip));
  for (size_t done = 0; done < strip_size; done += fill->pattern_size) {
    memcpy((char *)strip + done, fill->pattern, fill->pattern_size);
  }
  anydev_status status = ANYDEV_OK;
  for (size_t done = 0; status == ANYDEV_OK && done < region->size; done += strip_size) {
    struct rows row = one_row(MIN(region->size - done, strip_size));
    status = copy_run(queue, &row, region_part(region, done, row.bytes),
                      region_of_own(strip, row.bytes));
  }
  anydev_free(strip);
  return status;
}

static anydev_status run(anydev_queue *queue, const struct command *command) {
  char *saved = error_save();
  anydev_status status = fill_in_plugin(queue, command);
  if (status == ANYDEV_ERROR_UNSUPPORTED) {
    status = fill_with_copies(queue, command->regions, &command->plugin.as.fill);
  }
  return error_restore(saved, status);
}

static anydev_status check_pattern(const char *id, const void *to, const void *pattern,
                                   size_t pattern_size, size_t size) {
  if (!pattern) return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: the fill's pattern is NULL", id);
  if (pattern_size == 0 || pattern_size > MAX_PATTERN || pattern_size & (pattern_size - 1)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: a fill pattern has a power of two up to %d bytes, not %zu", id, MAX_PATTERN,
                pattern_size);
  }
  if (((uintptr_t)to | size) & (pattern_size - 1)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: a fill pattern of %zu bytes must divide the address (%p) and the size (%zu)",
                id, pattern_size, to, size);
  }
  if (host_can_read(pattern)) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: the fill's pattern is in device memory", id);
}

anydev_status anydev_fill(anydev_queue *queue, void *to, const void *pattern, size_t pattern_size,
                          size_t size) {
  REQUIRE_HANDLE(queue);
  TRY(device_require(queue->device));
  TRY(check_pattern(queue->device->info.id, to, pattern, pattern_size, size));
  if (size == 0) return ANYDEV_OK;
  struct region region;
  TRY(region_resolve(queue->device, "the fill's destination", to, size, &region));
  anydev_plugin_fill fill = {.pattern = pattern, .pattern_size = pattern_size};
  if (region_is_own(&region, queue->device)) fill.to = region_driver_span(&region);
  struct command command = {run,
                            "fill",
                            .amount = size,
                            .regions = &region,
                            .region_count = 1,
                            .plugin = {ANYDEV_PLUGIN_FILL, .as.fill = fill}};
  return queue_submit(queue, &command, __func__);
}
