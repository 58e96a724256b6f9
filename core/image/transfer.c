// Writing and reading a box of an image.
#include <stdlib.h>

#include "core/device/current.h"
#include "core/image/image.h"
#include "core/queue/copy.h"
#include "core/queue/submit.h"
#include "core/queue/sync.h"

struct pitches {
  size_t row, slice;
};

// A command's regions are the memory, and for an image in memory the box's part of its pixels.
enum { MEMORY, PIXELS };

struct transfer {
  anydev_plugin_image *native;
  anydev_image_box box;
  size_t row_bytes;
  struct pitches pitches[2];
  bool writes_image;
};

// Where the pixels of a box lie.
struct side {
  struct region region;
  struct pitches pitches;
};

static struct pitches packed_pitches(const struct transfer *transfer) {
  return (struct pitches){transfer->row_bytes, transfer->row_bytes * transfer->box.height};
}

static size_t packed_bytes(const struct transfer *transfer) {
  return packed_pitches(transfer).slice * transfer->box.depth;
}

static struct side side_of(const struct command *command, int which) {
  const struct transfer *transfer = command->data;
  return (struct side){command->regions[which], transfer->pitches[which]};
}

// ---- Between two places in memory

static anydev_status copy_box(anydev_queue *queue, const struct transfer *transfer, struct side to,
                              struct side from) {
  struct rows rows = {
      transfer->row_bytes, transfer->box.height, {to.pitches.row, from.pitches.row}};
  size_t slices = transfer->box.depth;
  rows_join(&rows);
  // Most boxes are one 2-D copy: either each slice is one run of bytes, or rows keep their pitch.
  if (rows.count == 1) {
    rows = (struct rows){rows.bytes, slices, {to.pitches.slice, from.pitches.slice}};
    slices = 1;
  } else if (to.pitches.slice == rows.count * to.pitches.row &&
             from.pitches.slice == rows.count * from.pitches.row) {
    rows.count *= slices;
    slices = 1;
  }
  rows_join(&rows);
  for (size_t z = 0; z < slices; z++) {
    TRY(copy_run(queue, &rows,
                 region_part(&to.region, z * to.pitches.slice, rows_extent(&rows, TO)),
                 region_part(&from.region, z * from.pitches.slice, rows_extent(&rows, FROM))));
  }
  return ANYDEV_OK;
}

static anydev_status run_in_memory(anydev_queue *queue, const struct command *command) {
  const struct transfer *transfer = command->data;
  struct side memory = side_of(command, MEMORY);
  struct side pixels = side_of(command, PIXELS);
  return transfer->writes_image ? copy_box(queue, transfer, pixels, memory)
                                : copy_box(queue, transfer, memory, pixels);
}

// ---- With a driver's image. Each way gives UNSUPPORTED, having changed nothing, if it is
// declined.

static anydev_status copy_directly(anydev_queue *queue, const struct command *command,
                                   struct side memory) {
  const struct transfer *transfer = command->data;
  anydev_device *device = queue->device;
  bool is_plain = !memory.region.block;
  if (!is_plain && !region_is_own(&memory.region, device)) return ANYDEV_ERROR_UNSUPPORTED;
  anydev_plugin_image_copy copy = {
      transfer->native,
      transfer->box,
      is_plain ? region_host_span(&memory.region) : region_driver_span(&memory.region),
      memory.pitches.row,
      memory.pitches.slice,
      memory.region.size != packed_bytes(transfer),
      transfer->writes_image};
  unsigned cleared_count = failures_cleared_count(&queue->failures);
  if (is_plain && queue_is_busy_in_worker(queue)) TRY(queue_finish(queue, KEEP_FAILURE));
  TRY(queue_begin(queue, command));
  anydev_status status = CALL_SLOT(device, image_copy, device->native, queue->native, &copy);
  TRY(queue_end(queue, plugin_declined(status) ? status : device_result(device, status)));
  if (!is_plain) return ANYDEV_OK;
  TRY(queue_finish(queue, KEEP_FAILURE));
  return failures_report(&queue->failures, cleared_count); // should another sync have come first
}

static anydev_status copy_through(anydev_queue *queue, const struct command *command,
                                  struct region temporary) {
  const struct transfer *transfer = command->data;
  struct side packed = {temporary, packed_pitches(transfer)};
  if (transfer->writes_image) {
    TRY(copy_box(queue, transfer, packed, side_of(command, MEMORY)));
    return copy_directly(queue, command, packed);
  }
  TRY(copy_directly(queue, command, packed));
  return copy_box(queue, transfer, side_of(command, MEMORY), packed);
}

// It spares the caller a wait, unless the memory is plain or out of the device's reach.
static anydev_status copy_through_device(anydev_queue *queue, const struct command *command) {
  void *temporary;
  char *saved = error_save();
  anydev_status status =
      anydev_queue_alloc(queue, ANYDEV_MEMORY_DEVICE, command->amount, &temporary);
  error_restore(saved, ANYDEV_OK);
  if (status != ANYDEV_OK) return ANYDEV_ERROR_UNSUPPORTED;
  status = copy_through(queue, command, region_of_own(temporary, command->amount));
  anydev_queue_free(queue, temporary);
  return status;
}

static anydev_status copy_through_host(anydev_queue *queue, const struct command *command) {
  void *temporary = malloc(command->amount);
  if (!temporary) return fail_no_memory();
  anydev_status status =
      copy_through(queue, command, (struct region){temporary, command->amount, NULL});
  free(temporary);
  if (status != ANYDEV_ERROR_UNSUPPORTED) return status;
  return fail(ANYDEV_ERROR_BACKEND, "%s: the plugin refuses to %s", queue->device->info.id,
              command->verb);
}

static anydev_status run_in_driver(anydev_queue *queue, const struct command *command) {
  anydev_status status = copy_directly(queue, command, side_of(command, MEMORY));
  if (status == ANYDEV_ERROR_UNSUPPORTED) status = copy_through_device(queue, command);
  if (status == ANYDEV_ERROR_UNSUPPORTED) status = copy_through_host(queue, command);
  return status;
}

// ---- Checking

static anydev_status check_box(const anydev_image_info *image, anydev_image_box *box) {
  static const char *const names[][2] = {{"x", "width"}, {"y", "height"}, {"z", "depth"}};
  const size_t limits[] = {image->width, image->height, image->depth};
  const size_t starts[] = {box->x, box->y, box->z};
  size_t *sizes[] = {&box->width, &box->height, &box->depth};
  for (unsigned i = 0; i < 3; i++) {
    if (i >= image_shapes[image->type].dims && *sizes[i] == 0) *sizes[i] = 1;
    if (starts[i] <= limits[i] && *sizes[i] <= limits[i] - starts[i]) continue;
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: the box is out of bounds: it has %s = %zu and %s = %zu, and the image's %s is "
                "%zu",
                image->device->info.id, names[i][0], starts[i], names[i][1], *sizes[i], names[i][1],
                limits[i]);
  }
  return ANYDEV_OK;
}

// Checks the pitch between `count` parts, and fills it in if it is 0. `bytes` is the size of one
// part with the gap that it must be given, and becomes that of all.
static anydev_status check_pitch(const char *id, const char *part, size_t count, size_t *pitch,
                                 size_t *bytes) {
  if (*pitch == 0) *pitch = *bytes;
  if (*pitch < *bytes) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s_pitch is %zu, below a %s's %zu bytes", id,
                part, *pitch, part, *bytes);
  }
  if (!__builtin_mul_overflow(*pitch, count, bytes)) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: memory cannot have %zu %ss at a pitch of %zu", id,
              count, part, *pitch);
}

static size_t extent_of(const struct transfer *transfer, int which) {
  const struct pitches *pitches = &transfer->pitches[which];
  return (transfer->box.depth - 1) * pitches->slice + (transfer->box.height - 1) * pitches->row +
         transfer->row_bytes;
}

static anydev_status resolve_memory(const anydev_device *device, struct transfer *transfer,
                                    const void *memory, struct region *region) {
  const anydev_image_box *box = &transfer->box;
  struct pitches *pitches = &transfer->pitches[MEMORY];
  size_t bytes = transfer->row_bytes;
  TRY(check_pitch(device->info.id, "row", box->height, &pitches->row, &bytes));
  TRY(check_pitch(device->info.id, "slice", box->depth, &pitches->slice, &bytes));
  // A driver may mind an odd pitch even where nothing follows.
  if (box->height == 1) pitches->row = transfer->row_bytes;
  if (box->depth == 1) pitches->slice = pitches->row * box->height;
  return region_resolve(device,
                        transfer->writes_image ? "the pixels' source" : "the pixels' destination",
                        memory, extent_of(transfer, MEMORY), region);
}

static struct region locate_pixels(const anydev_image *image, struct transfer *transfer) {
  const anydev_image_info *info = &image->info;
  const anydev_image_box *box = &transfer->box;
  size_t row = info->width * info->pixel_bytes;
  transfer->pitches[PIXELS] = (struct pitches){row, row * info->height};
  size_t start = (box->z * info->height + box->y) * row + box->x * info->pixel_bytes;
  return region_part(&image->pixels, start, extent_of(transfer, PIXELS));
}

static anydev_status submit(anydev_queue *queue, anydev_image *image, const anydev_image_box *box,
                            const void *memory, struct transfer transfer, const char *function) {
  const anydev_image_info *info = &image->info;
  anydev_device *device = queue->device;
  if (info->device != device) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s needs a queue of the image's device, %s",
                device->info.id, function, info->device->info.id);
  }
  TRY(device_require(device));
  transfer.native = image->native;
  transfer.box = box ? *box : (anydev_image_box){0, 0, 0, info->width, info->height, info->depth};
  TRY(check_box(info, &transfer.box));
  transfer.row_bytes = transfer.box.width * info->pixel_bytes;
  if (packed_bytes(&transfer) == 0) return ANYDEV_OK;
  struct region regions[2];
  TRY(resolve_memory(device, &transfer, memory, &regions[MEMORY]));
  bool is_in_memory = images_are_in_memory(device);
  if (is_in_memory) regions[PIXELS] = locate_pixels(image, &transfer);
  struct resource *resource = &image->resource;
  struct command command = {.run = is_in_memory ? run_in_memory : run_in_driver,
                            .verb = transfer.writes_image ? "write image" : "read image",
                            .amount = packed_bytes(&transfer),
                            .regions = regions,
                            .region_count = is_in_memory ? 2 : 1,
                            .resources = &resource,
                            .resource_count = is_in_memory ? 0 : 1,
                            .data = &transfer,
                            .data_size = sizeof transfer};
  return queue_submit(queue, &command, function);
}

anydev_status anydev_image_write(anydev_queue *queue, anydev_image *image,
                                 const anydev_image_box *box, const void *from, size_t row_pitch,
                                 size_t slice_pitch) {
  REQUIRE_HANDLE(queue);
  REQUIRE_HANDLE(image);
  struct transfer transfer = {.pitches[MEMORY] = {row_pitch, slice_pitch}, .writes_image = true};
  return submit(queue, image, box, from, transfer, __func__);
}

anydev_status anydev_image_read(anydev_queue *queue, anydev_image *image,
                                const anydev_image_box *box, void *to, size_t row_pitch,
                                size_t slice_pitch) {
  REQUIRE_HANDLE(queue);
  REQUIRE_HANDLE(image);
  struct transfer transfer = {.pitches[MEMORY] = {row_pitch, slice_pitch}};
  return submit(queue, image, box, to, transfer, __func__);
}
