#include "core/queue/direct_copy.h"

#include "base/rows.h"
#include "core/memory/pool.h"
#include "core/queue/fence.h"
#include "core/queue/mirror.h"
#include "core/queue/mirror_order.h"
#include "core/queue/queue.h"
#include "core/queue/submit.h"
#include "core/queue/sync.h"

static bool is_native_to(anydev_device *device, const struct region *region) {
  const anydev_device *owner = region_owner(region);
  if (!owner || region_is_emulated(region)) return false;
  return owner == device || (!region_is_host_accessible(region) && device_reaches(device, owner));
}

anydev_status copy_assign(struct copy *copy, anydev_queue *queue) {
  copy->queue = queue;
  for (int end = 0; end < END_COUNT; end++) {
    copy->on_device[end] = is_native_to(queue->device, &copy->ends[end]);
    // Afterwards, since exit may have put its device out of reach.
    if (copy->ends[end].block) TRY(device_require(region_owner(&copy->ends[end])));
  }
  return device_require(queue->device);
}

// ---- In the plugin

static anydev_plugin_span span_of_row(const struct copy *copy, int end, size_t row, size_t size) {
  struct region part = region_part(&copy->ends[end], row * copy->rows.pitches[end], size);
  return copy->on_device[end] ? region_driver_span(&part) : region_host_span(&part);
}

anydev_plugin_copy copy_for_plugin(const struct copy *copy) {
  const struct rows *rows = &copy->rows;
  return (anydev_plugin_copy){span_of_row(copy, TO, 0, copy->ends[TO].size),
                              span_of_row(copy, FROM, 0, copy->ends[FROM].size),
                              rows->pitches[TO],
                              rows->pitches[FROM],
                              rows->bytes,
                              rows->count};
}

static anydev_status submit_each_row(const struct copy *copy) {
  anydev_device *device = copy->queue->device;
  for (size_t row = 0; row < copy->rows.count; row++) {
    if (row) queue_separate_commands(copy->queue);
    anydev_plugin_span to = span_of_row(copy, TO, row, copy->rows.bytes);
    anydev_plugin_span from = span_of_row(copy, FROM, row, copy->rows.bytes);
    TRY(device_result(device,
                      CALL_SLOT(device, copy, device->native, copy->queue->native, &to, &from)));
  }
  return ANYDEV_OK;
}

static anydev_status submit(const struct copy *copy) {
  if (copy->rows.count == 1) return submit_each_row(copy);
  anydev_device *device = copy->queue->device;
  anydev_plugin_copy whole = copy_for_plugin(copy);
  anydev_status status =
      CALL_OPTIONAL_SLOT(device, copy_2d, device->native, copy->queue->native, &whole);
  return plugin_declined(status) ? submit_each_row(copy) : device_result(device, status);
}

// ---- Around emulated memory

static void copy_on_host(const struct copy *copy) {
  const struct rows *rows = &copy->rows;
  memcpy_rows(copy->ends[TO].address, rows->pitches[TO], copy->ends[FROM].address,
              rows->pitches[FROM], rows->bytes, rows->count);
}

// Under the mirror locks.
static anydev_status start(struct copy *copy) {
  anydev_queue *queue = copy->queue;
  for (int end = 0; end < END_COUNT; end++) {
    if (region_is_emulated(&copy->ends[end])) TRY(mirror_claim(queue, &copy->ends[end]));
  }
  struct command step = {.verb = "copy", .amount = copy->rows.count * copy->rows.bytes};
  TRY(queue_begin(queue, &step));
  for (int end = 0; end < END_COUNT; end++) {
    const struct region *region = &copy->ends[end];
    if (region_is_emulated(region)) copy->on_device[end] = mirror_use(queue, region);
  }
  if (copy_is_on_device(copy)) return queue_end(queue, submit(copy));
  queue_end(queue, ANYDEV_OK);
  TRY(queue_finish(queue, KEEP_FAILURE));
  copy_on_host(copy);
  return ANYDEV_OK;
}

static anydev_status start_with_mirror_locks(struct copy *copy) {
  bool is_hosts_job = !copy_is_on_device(copy);
  anydev_device *devices[END_COUNT] = {NULL, NULL};
  for (int i = 0; i < END_COUNT; i++) {
    const struct region *region = &copy->ends[i];
    if (!region_is_emulated(region)) continue;
    devices[i] = region_owner(region);
    mirror_await(is_hosts_job ? NULL : copy->queue, region);
  }
  if (!devices[TO] && !devices[FROM]) return start(copy);
  if (is_hosts_job) TRY(queue_finish(copy->queue, KEEP_FAILURE));

  anydev_device *first = devices[TO] ? devices[TO] : devices[FROM];
  anydev_device *second = devices[FROM] ? devices[FROM] : first;
  bool in_order = first->index < second->index;
  os_lock(pool_mirror_lock(in_order ? first : second));
  if (first != second) os_lock_peer(pool_mirror_lock(in_order ? second : first));
  anydev_status status = start(copy);
  if (first != second) os_unlock(pool_mirror_lock(second));
  os_unlock(pool_mirror_lock(first));
  return status;
}

// ---- The whole copy

// CUDA, for one, reads a source that is not its own as the copy is submitted.
static bool might_overtake_call(const struct copy *copy) {
  return queue_awaits_call(copy->queue) && !copy->on_device[FROM] &&
         region_owner(&copy->ends[FROM]) != copy->queue->device;
}

static bool is_out_of_workers_reach(const struct copy *copy) {
  const anydev_device *device = copy->queue->device;
  return queue_is_busy_in_worker(copy->queue) && copy_is_on_device(copy) &&
         (region_owner(&copy->ends[TO]) != device || region_owner(&copy->ends[FROM]) != device);
}

anydev_status direct_copy_run(struct copy *copy) {
  assert(copy_is_direct(copy));
  rows_join(&copy->rows);
  anydev_queue *queue = copy->queue;
  unsigned cleared_count = failures_cleared_count(&queue->failures);
  if (might_overtake_call(copy) || is_out_of_workers_reach(copy))
    TRY(queue_finish(queue, KEEP_FAILURE));
  TRY(start_with_mirror_locks(copy));
  if (!copy_is_on_device(copy)) return ANYDEV_OK;
  anydev_device *to_owner = region_owner(&copy->ends[TO]);
  anydev_device *from_owner = region_owner(&copy->ends[FROM]);
  if (!to_owner || !from_owner) {
    TRY(queue_finish(queue, KEEP_FAILURE));
    return failures_report(&queue->failures, cleared_count); // should another sync have come first
  }
  if (to_owner != queue->device) fence_add_foreign_work(to_owner, queue);
  if (from_owner != queue->device && from_owner != to_owner)
    fence_add_foreign_work(from_owner, queue);
  return ANYDEV_OK;
}

anydev_status direct_copy_start(struct copy *copy) {
  assert(copy_is_on_device(copy) && (!copy->ends[TO].block || !copy->ends[FROM].block));
  return start_with_mirror_locks(copy);
}

anydev_status direct_copy(anydev_queue *queue, struct region to, struct region from) {
  struct copy copy = {.rows = one_row(to.size), .ends = {to, from}};
  TRY(copy_assign(&copy, queue));
  return direct_copy_run(&copy);
}
