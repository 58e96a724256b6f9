#include "core/queue/bridge.h"

#include "base/numbers.h"
#include "base/os/memory.h"
#include "core/queue/direct_copy.h"
#include "core/queue/staging.h"
#include "core/queue/sync.h"

enum {
  MAX_BRIDGES = 8,
  PARTS = 4, // two for each device, so that it has the next to start on when it ends one
  SMALLEST_CHUNK = 512 << 10,
  LARGEST_CHUNK = 8 << 20,
  BRIDGE_BYTES = PARTS * LARGEST_CHUNK,
};

struct bridge {
  atomic_uint pair;     // set once, from 0; it orders nothing
  atomic_bool is_taken; // acquired and released; guards the rest
  char *buffer;
  bool was_refused;
};

// ---- Getting one

static anydev_status pin(anydev_device *device, anydev_plugin_memory *memory) {
  return device_result(device, CALL_SLOT(device, pin, device->native, memory));
}

static anydev_status build(struct bridge *bridge, anydev_device *to, anydev_device *from) {
  char *buffer = os_map(BRIDGE_BYTES, LARGEST_CHUNK, true);
  if (!buffer) return ANYDEV_ERROR_OUT_OF_MEMORY;
  anydev_plugin_memory first = {.struct_size = sizeof first,
                                .address = buffer,
                                .size = BRIDGE_BYTES,
                                .kind = ANYDEV_MEMORY_HOST};
  anydev_plugin_memory second = first;
  anydev_status status = pin(from, &first);
  if (status == ANYDEV_OK) {
    status = pin(to, &second);
    if (status != ANYDEV_OK) CALL_VOID_SLOT(from, unpin, from->native, &first);
  }
  if (status == ANYDEV_OK) {
    bridge->buffer = buffer;
  } else {
    os_unmap(buffer, BRIDGE_BYTES);
  }
  return status;
}

static struct bridge *find(const anydev_device *to, const anydev_device *from) {
  static struct bridge bridges[MAX_BRIDGES];
  unsigned pair = (unsigned)to->index * MAX_DEVICES + (unsigned)from->index + 1;
  for (struct bridge *bridge = bridges; bridge < bridges + MAX_BRIDGES; bridge++) {
    unsigned found = 0;
    if (atomic_compare_exchange_strong(&bridge->pair, &found, pair) || found == pair) return bridge;
  }
  return NULL;
}

static void give_back(struct bridge *bridge) {
  atomic_store_explicit(&bridge->is_taken, false, memory_order_release);
}

static bool can_pin(const anydev_device *device) {
  return device->table->pin && device->info.type != ANYDEV_DEVICE_CPU && device_has_queues(device);
}

struct bridge *bridge_take(anydev_device *to, anydev_device *from) {
  struct bridge *bridge = can_pin(to) && can_pin(from) ? find(to, from) : NULL;
  if (!bridge || atomic_exchange_explicit(&bridge->is_taken, true, memory_order_acquire))
    return NULL;
  if (!bridge->buffer && !bridge->was_refused) {
    char *saved = error_save();
    anydev_status status = build(bridge, to, from);
    bridge->was_refused = status != ANYDEV_OK && status != ANYDEV_ERROR_OUT_OF_MEMORY;
    error_restore(saved, ANYDEV_OK);
  }
  if (bridge->buffer) return bridge;
  give_back(bridge);
  return NULL;
}

// ---- Crossing it

// Each part has a queue on each device, since waiting for a queue costs a driver less than an
// event.
struct crossing {
  const struct region *ends[END_COUNT];
  char *buffer;
  size_t chunk;
  anydev_queue *queues[PARTS][END_COUNT]; // borrowed on first use
};

// Larger chunks take fewer calls, but leave one device idle for longer at each end. The two costs
// balance when the chunk grows as the root of the size.
static size_t chunk_for(size_t size) {
  size_t chunk = SMALLEST_CHUNK;
  for (size_t reach = 4 << 20; reach <= size && chunk < LARGEST_CHUNK; reach *= 4) {
    chunk *= 2;
  }
  return chunk;
}

// Has one end's device start on a chunk, once the other has finished with that part of the buffer.
static anydev_status start(struct crossing *crossing, int end, size_t index) {
  size_t part = index % PARTS;
  size_t offset = index * crossing->chunk;
  size_t size = MIN(crossing->ends[end]->size - offset, crossing->chunk);
  struct region on_host = {crossing->buffer + part * crossing->chunk, size, NULL};
  struct copy copy = {.rows = one_row(size), .ends = {on_host, on_host}};
  copy.ends[end] = region_part(crossing->ends[end], offset, size);

  anydev_queue **own = &crossing->queues[part][end];
  anydev_queue *other = crossing->queues[part][end == TO ? FROM : TO];
  if (!*own) TRY(staging_borrow_queue(region_owner(crossing->ends[end]), own));
  TRY(copy_assign(&copy, *own));
  if (other) TRY(queue_finish(other, KEEP_FAILURE));
  return direct_copy_start(&copy);
}

static anydev_status cross(struct crossing *crossing) {
  size_t count = divide_up(crossing->ends[TO]->size, crossing->chunk);
  size_t lead = PARTS / 2;
  for (size_t i = 0; i < count + lead; i++) {
    if (i < count) TRY(start(crossing, FROM, i));
    if (i >= lead) TRY(start(crossing, TO, i - lead));
  }
  return ANYDEV_OK;
}

anydev_status bridge_copy(struct bridge *bridge, const struct region *to,
                          const struct region *from) {
  struct crossing crossing = {
      {[TO] = to, [FROM] = from}, bridge->buffer, .chunk = chunk_for(to->size)};
  anydev_status status = cross(&crossing);
  // The source's queues are idle by now, so they go back while the last writes are under way.
  static const int order[] = {FROM, TO};
  for (size_t i = 0; i < COUNT_OF(order); i++) {
    for (size_t part = 0; part < PARTS; part++) {
      anydev_queue *queue = crossing.queues[part][order[i]];
      if (queue) status = staging_return_queue(queue, status);
    }
  }
  give_back(bridge);
  return status;
}
