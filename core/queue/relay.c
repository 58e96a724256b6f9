#include "core/queue/relay.h"

#include <string.h>

#include "base/numbers.h"
#include "core/queue/direct_copy.h"
#include "core/queue/queue.h"
#include "core/queue/staging.h"
#include "core/queue/sync.h"

enum {
  LEAST_BYTES = 32 << 20,   // below it, a driver's own staging is as quick
  BYTES_PER_LANE = 4 << 20, // pays for starting a thread
  SMALL_CHUNK = 2 << 20,
  LARGE_CHUNK = 4 << 20, // fewer calls, but more memory to pin and a longer wait for the first
  LARGE_BYTES = 256 << 20,
};

struct relay {
  struct region ends[END_COUNT];
  anydev_device *devices[END_COUNT]; // NULL for an end that the host reaches
  bool has_buffer[END_COUNT];        // in that device's host memory
  size_t size, chunk;
  atomic_size_t next; // the offset of the chunk to take; joining the threads orders the rest
};

struct lane {
  struct relay *relay;
  anydev_queue *queues[END_COUNT];
  void *buffers[END_COUNT];
  struct failure failure;
  os_thread thread;
  bool has_thread;
};

static bool has_pinned_memory(const anydev_device *device) {
  return device && device->info.type != ANYDEV_DEVICE_CPU &&
         (device->info.has_native_host || device->table->flags & ANYDEV_PLUGIN_PINS_HOST_MEMORY);
}

bool relay_is_faster(const struct region *on_device, const struct region *on_host) {
  const anydev_device *device = region_owner(on_device);
  const anydev_device *other = region_owner(on_host);
  return on_device->size >= LEAST_BYTES && !region_is_host_accessible(on_device) &&
         has_pinned_memory(device) && region_is_host_accessible(on_host) &&
         !region_is_emulated(on_host) && (!other || other->plugin != device->plugin) &&
         os_processor_count() > 1;
}

// ---- One lane

static anydev_status transfer(anydev_queue *queue, struct region to, struct region from) {
  TRY(direct_copy(queue, to, from));
  return queue_finish(queue, KEEP_FAILURE);
}

static anydev_status move_chunk(const struct lane *lane, size_t offset, size_t size) {
  struct region from = region_part(&lane->relay->ends[FROM], offset, size);
  struct region to = region_part(&lane->relay->ends[TO], offset, size);
  // Where the bytes first and last lie in host memory.
  struct region first = from;
  struct region last = to;
  void *const *buffers = lane->buffers;
  if (lane->queues[FROM]) first = region_of_own(buffers[buffers[FROM] ? FROM : TO], size);
  if (lane->queues[TO]) last = region_of_own(buffers[buffers[TO] ? TO : FROM], size);
  if (lane->queues[FROM]) TRY(transfer(lane->queues[FROM], first, from));
  if (first.address != last.address) memcpy(last.address, first.address, size);
  return lane->queues[TO] ? transfer(lane->queues[TO], to, last) : ANYDEV_OK;
}

static void *run_lane(void *context) {
  struct lane *lane = context;
  struct relay *relay = lane->relay;
  while (lane->failure.status == ANYDEV_OK) {
    size_t offset = atomic_fetch_add_explicit(&relay->next, relay->chunk, memory_order_relaxed);
    if (offset >= relay->size) return NULL;
    size_t size = MIN(relay->size - offset, relay->chunk);
    failure_keep(&lane->failure, move_chunk(lane, offset, size));
  }
  atomic_store_explicit(&relay->next, relay->size, memory_order_relaxed);
  return NULL;
}

static anydev_status open_lane(struct lane *lane) {
  const struct relay *relay = lane->relay;
  for (int end = 0; end < END_COUNT; end++) {
    anydev_device *device = relay->devices[end];
    if (device) TRY(staging_borrow_queue(device, &lane->queues[end]));
    if (!relay->has_buffer[end]) continue;
    TRY(anydev_alloc(device, ANYDEV_MEMORY_HOST, relay->chunk, &lane->buffers[end]));
  }
  return ANYDEV_OK;
}

static void close_lane(struct lane *lane) {
  for (int end = 0; end < END_COUNT; end++) {
    if (!lane->queues[end]) continue;
    failure_keep(&lane->failure, staging_return_queue(lane->queues[end], ANYDEV_OK));
  }
  for (int end = 0; end < END_COUNT; end++) {
    anydev_free(lane->buffers[end]);
  }
}

// ---- All of them

// Two lanes overlap two devices' work even on one processor.
static size_t count_lanes(size_t size) {
  size_t processors = os_processor_count();
  size_t most = MIN(MAX(processors, 2), MAX_SPARE_QUEUES);
  return MIN(MAX(size / BYTES_PER_LANE, 1), most);
}

// A driver reads only its own pinned memory at full speed, so between two of those a copy by the
// host is the quicker way. One buffer is enough otherwise.
static void plan(struct relay *relay, const struct region *ends[END_COUNT]) {
  relay->size = ends[TO]->size;
  relay->chunk = relay->size < LARGE_BYTES ? SMALL_CHUNK : LARGE_CHUNK;
  if (relay->chunk > relay->size) relay->chunk = relay->size;
  for (int end = 0; end < END_COUNT; end++) {
    relay->ends[end] = *ends[end];
    if (region_is_host_accessible(ends[end])) continue;
    relay->devices[end] = region_owner(ends[end]);
    relay->has_buffer[end] = has_pinned_memory(relay->devices[end]);
    relay->chunk = staging_chunk(relay->devices[end], relay->chunk);
  }
  if (relay->devices[FROM] && (relay->size < LEAST_BYTES || !relay->has_buffer[TO])) {
    relay->has_buffer[FROM] = true;
    relay->has_buffer[TO] = false;
  }
}

// Only the first lane is needed. Any other that cannot be had leaves its share to the rest.
static void start_other_lanes(struct lane *lanes, size_t count) {
  for (size_t i = 1; i < count && open_lane(&lanes[i]) == ANYDEV_OK; i++) {
    lanes[i].has_thread = os_thread_start(&lanes[i].thread, 0, run_lane, &lanes[i]) == 0;
  }
}

anydev_status relay_copy(const struct region *to, const struct region *from) {
  struct relay relay = {0};
  plan(&relay, (const struct region *[]){[FROM] = from, [TO] = to});
  struct lane lanes[MAX_SPARE_QUEUES];
  size_t count = count_lanes(relay.size);
  for (size_t i = 0; i < COUNT_OF(lanes); i++) {
    lanes[i] = (struct lane){.relay = &relay};
  }
  char *saved = error_save();
  failure_keep(&lanes[0].failure, open_lane(&lanes[0]));
  if (lanes[0].failure.status == ANYDEV_OK) start_other_lanes(lanes, count);
  run_lane(&lanes[0]);
  anydev_status status = ANYDEV_OK;
  for (size_t i = 0; i < count; i++) {
    if (lanes[i].has_thread) os_thread_join(lanes[i].thread);
    close_lane(&lanes[i]);
  }
  for (size_t i = 0; i < count; i++) {
    if (status == ANYDEV_OK) status = failure_report(&lanes[i].failure);
    failure_clear(&lanes[i].failure);
  }
  return error_restore(saved, status);
}
