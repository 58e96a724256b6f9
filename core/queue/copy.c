#include "core/queue/copy.h"

#include "base/numbers.h"
#include "core/device/current.h"
#include "core/queue/bridge.h"
#include "core/queue/direct_copy.h"
#include "core/queue/relay.h"
#include "core/queue/staging.h"
#include "core/queue/submit.h"
#include "core/queue/sync.h"

// ---- In pieces, through a temporary

// The piece that starts `done` bytes into the copy: whole rows, or part of one that does not fit.
static struct copy piece_of(const struct copy *copy, size_t done, size_t room) {
  const struct rows *rows = &copy->rows;
  size_t row = done / rows->bytes;
  size_t column = done % rows->bytes;
  struct copy piece = *copy;
  piece.rows.count = MIN(room / rows->bytes, rows->count - row);
  if (piece.rows.count <= 1) piece.rows = one_row(MIN(room, rows->bytes - column));
  for (int end = 0; end < END_COUNT; end++) {
    piece.ends[end] = region_part(&copy->ends[end], row * rows->pitches[end] + column,
                                  rows_extent(&piece.rows, end));
  }
  return piece;
}

// Puts the temporary, with no gaps between its rows, in the place of one end.
static struct copy half_of(struct copy piece, int end, void *temporary) {
  piece.rows.pitches[end] = piece.rows.bytes;
  piece.ends[end] = region_of_own(temporary, rows_extent(&piece.rows, end));
  return piece;
}

static size_t total_bytes(const struct copy *copy) {
  return copy->rows.count * copy->rows.bytes;
}

static anydev_status copy_through(const struct copy *copy, void *temporary, size_t room,
                                  anydev_status (*step)(struct copy half)) {
  for (size_t done = 0; done < total_bytes(copy);) {
    struct copy piece = piece_of(copy, done, room);
    TRY(step(half_of(piece, TO, temporary)));
    TRY(step(half_of(piece, FROM, temporary)));
    done += total_bytes(&piece);
  }
  return ANYDEV_OK;
}

// ---- What the queue's plugin can reach

// A plugin copies only to or from its own memory. Between emulated memory and other host memory, a
// stop on the device is what spares the caller from waiting for the queue.
static bool should_bounce(const struct copy *copy) {
  const anydev_device *to_owner = region_owner(&copy->ends[TO]);
  const anydev_device *from_owner = region_owner(&copy->ends[FROM]);
  return !copy_is_on_device(copy) && to_owner && from_owner &&
         (to_owner == copy->queue->device || from_owner == copy->queue->device);
}

static anydev_status run_on_same_queue(struct copy copy) {
  TRY(copy_assign(&copy, copy.queue));
  return direct_copy_run(&copy);
}

static anydev_status bounce(const struct copy *copy) {
  size_t room = staging_chunk(copy->queue->device, total_bytes(copy));
  void *temporary;
  TRY(anydev_queue_alloc(copy->queue, ANYDEV_MEMORY_DEVICE, room, &temporary));
  anydev_status status = copy_through(copy, temporary, room, run_on_same_queue);
  anydev_queue_free(copy->queue, temporary);
  return status;
}

static bool should_relay(const struct copy *copy) {
  int own = copy->on_device[TO] ? TO : FROM;
  return copy->on_device[own] && copy->rows.count == 1 &&
         relay_is_faster(&copy->ends[own], &copy->ends[own == TO ? FROM : TO]);
}

static anydev_status relay(const struct copy *copy) {
  TRY(queue_finish(copy->queue, KEEP_FAILURE));
  return relay_copy(&copy->ends[TO], &copy->ends[FROM]);
}

static anydev_status copy_the_quickest_way(struct copy *copy) {
  bool relays = should_relay(copy);
  if (!relays && !should_bounce(copy)) return direct_copy_run(copy);

  // Both need memory that the plain way does not.
  char *saved = error_save();
  anydev_status status = relays ? relay(copy) : bounce(copy);
  return error_restore(saved,
                       status == ANYDEV_ERROR_OUT_OF_MEMORY ? direct_copy_run(copy) : status);
}

// ---- What it cannot

// The device of an end that the host cannot reach.
static anydev_device *mover_of(const struct copy *copy) {
  return region_owner(&copy->ends[region_is_host_accessible(&copy->ends[FROM]) ? TO : FROM]);
}

static anydev_status run_on_mover(struct copy copy) {
  anydev_queue *helper;
  TRY(staging_borrow_queue(mover_of(&copy), &helper));
  anydev_status status = copy_assign(&copy, helper);
  return staging_return_queue(helper, status == ANYDEV_OK ? copy_the_quickest_way(&copy) : status);
}

static anydev_status pack_on_host(const struct copy *copy) {
  size_t room = staging_chunk(mover_of(copy), total_bytes(copy));
  void *temporary;
  TRY(anydev_alloc(mover_of(copy), ANYDEV_MEMORY_HOST, room, &temporary));
  anydev_status status = copy_through(copy, temporary, room, run_on_mover);
  anydev_free(temporary);
  return status;
}

// Waits for the queue, then has each end's own device do its part, and waits for that too.
static anydev_status stage(const struct copy *copy) {
  const struct region *to = &copy->ends[TO];
  const struct region *from = &copy->ends[FROM];
  TRY(queue_finish(copy->queue, KEEP_FAILURE));
  if (region_is_host_accessible(to) || device_reaches(mover_of(copy), region_owner(to))) {
    return run_on_mover(*copy);
  }
  if (copy->rows.count > 1) return pack_on_host(copy);
  struct bridge *bridge = bridge_take(region_owner(to), region_owner(from));
  return bridge ? bridge_copy(bridge, to, from) : relay_copy(to, from);
}

// ---- The command

anydev_status copy_run(anydev_queue *queue, const struct rows *rows, struct region to,
                       struct region from) {
  struct copy copy = {.rows = *rows, .ends = {to, from}};
  TRY(copy_assign(&copy, queue));
  return copy_is_direct(&copy) ? copy_the_quickest_way(&copy) : stage(&copy);
}

static anydev_status run(anydev_queue *queue, const struct command *command) {
  const anydev_plugin_copy *copy = &command->plugin.as.copy;
  struct rows rows = {copy->row_bytes, copy->rows, {copy->to_pitch, copy->from_pitch}};
  return copy_run(queue, &rows, command->regions[TO], command->regions[FROM]);
}

static anydev_status submit(anydev_queue *queue, void *to, const void *from, struct rows rows,
                            const char *function) {
  TRY(device_require(queue->device));
  if (rows.bytes == 0 || rows.count == 0) return ANYDEV_OK;
  struct copy copy = {.rows = rows};
  TRY(rows_resolve(queue->device, &copy.rows, to, from, copy.ends));
  for (int end = 0; end < END_COUNT; end++) {
    copy.on_device[end] = region_is_own(&copy.ends[end], queue->device);
  }
  struct command command = {run,
                            "copy",
                            .amount = total_bytes(&copy),
                            .regions = copy.ends,
                            .region_count = END_COUNT,
                            .plugin = {ANYDEV_PLUGIN_COPY, .as.copy = copy_for_plugin(&copy)}};
  return queue_submit(queue, &command, function);
}

anydev_status anydev_copy(anydev_queue *queue, void *to, const void *from, size_t size) {
  REQUIRE_HANDLE(queue);
  return submit(queue, to, from, one_row(size), __func__);
}

anydev_status anydev_copy_2d(anydev_queue *queue, void *to, size_t to_pitch, const void *from,
                             size_t from_pitch, size_t row_bytes, size_t rows) {
  REQUIRE_HANDLE(queue);
  return submit(queue, to, from, (struct rows){row_bytes, rows, {to_pitch, from_pitch}}, __func__);
}
