#include "memory/import.h"

#include <stdlib.h>
#include <string.h>

#include "discovery/device.h"
#include "memory/size_class.h"
#include "memory/slab.h"
#include "queue/queue.h"
#include "support/fork.h"
#include "support/sized.h"

struct import {
  struct slab *slab;
  void (*release)(void *user_data);
  void *user_data;
  struct deferred deferred;
  uint64_t last_queue_seen; // its serial
};

struct entry {
  uintptr_t start, end;
  struct import *import;
  size_t furthest; // the position, up to this one, of the entry with the greatest end
};

// By start, and then from the largest to the smallest.
static os_mutex lock = OS_MUTEX_INIT;
static struct entry *entries;
static size_t capacity;
static _Atomic size_t entry_count; // read without the lock only to skip an empty table

// ---- The table, under the lock

static size_t count_up_to(uintptr_t start, uintptr_t end) {
  size_t low = 0;
  for (size_t high = entry_count; low < high;) {
    size_t middle = low + (high - low) / 2;
    const struct entry *entry = &entries[middle];
    if (entry->start < start || (entry->start == start && entry->end >= end)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void update_furthest(size_t from) {
  for (size_t i = from, count = entry_count; i < count; i++) {
    size_t earlier = i ? entries[i - 1].furthest : 0;
    entries[i].furthest = entries[earlier].end >= entries[i].end ? earlier : i;
  }
}

static bool insert(struct import *import) {
  if (entry_count == capacity) {
    struct entry *grown = realloc(entries, (2 * capacity + 16) * sizeof *grown);
    if (!grown) return false;
    entries = grown;
    capacity = 2 * capacity + 16;
  }
  uintptr_t start = (uintptr_t)import->slab->base;
  uintptr_t end = start + import->slab->size;
  size_t position = count_up_to(start, end);
  memmove(&entries[position + 1], &entries[position], (entry_count++ - position) * sizeof *entries);
  entries[position] = (struct entry){start, end, import, 0};
  update_furthest(position);
  return true;
}

// The smallest, so that what remains still covers whichever of them the application meant to keep.
static struct import *remove_starting_at(uintptr_t start) {
  size_t after = count_up_to(start, 0);
  if (after == 0 || entries[after - 1].start != start) return NULL;
  struct import *import = entries[after - 1].import;
  memmove(&entries[after - 1], &entries[after], (entry_count-- - after) * sizeof *entries);
  update_furthest(after - 1);
  return import;
}

HOT_PATH struct block *import_find(const void *pointer) {
  if (atomic_load_explicit(&entry_count, memory_order_relaxed) == 0) return NULL;
  os_lock(&lock);
  size_t after = count_up_to((uintptr_t)pointer, 0);
  const struct entry *entry = after ? &entries[entries[after - 1].furthest] : NULL;
  struct block *block =
      entry && (uintptr_t)pointer < entry->end ? entry->import->slab->blocks : NULL;
  os_unlock(&lock);
  return block;
}

// ---- Imports

static void tell_owner(struct deferred *deferred) {
  struct import *import = CONTAINER_OF(deferred, struct import, deferred);
  if (import->release) import->release(import->user_data);
  free(import->slab);
  free(import);
}

// Returns whether each queue has by now been seen between two submissions.
static bool see_queues_idle(struct import *import) {
  bool has_seen_all = true;
  for (anydev_queue *queue = NULL; timeline_next_queue(&import->slab->device->timeline, &queue);) {
    if (!has_seen_all || queue->serial <= import->last_queue_seen) continue;
    has_seen_all = os_try_lock(queue->lock);
    if (!has_seen_all) continue;
    os_unlock(queue->lock);
    import->last_queue_seen = queue->serial;
  }
  return has_seen_all;
}

// Until import_release, each launch may have told the driver that it can reach the memory. One that
// another thread is still submitting is not yet in the epoch, so that takes another round.
static void outlast_launches(struct deferred *deferred) {
  struct import *import = CONTAINER_OF(deferred, struct import, deferred);
  anydev_device *device = import->slab->device;
  bool must_retry = !see_queues_idle(import);
  if (must_retry) timeline_bump(&device->timeline);
  timeline_defer(device, deferred, must_retry ? outlast_launches : tell_owner);
}

static void destroy(struct deferred *deferred) {
  struct slab *slab = CONTAINER_OF(deferred, struct import, deferred)->slab;
  slab_unmap(slab);
  CALL_VOID_SLOT(slab->device, import_release, slab->device->native, &slab->driver);
  bool is_reachable = slab->device->has_driver && slab->flags & ANYDEV_POINTER_NATIVE;
  (is_reachable ? outlast_launches : tell_owner)(deferred);
}

bool import_free(const void *pointer) {
  os_lock(&lock);
  struct import *import = remove_starting_at((uintptr_t)pointer);
  os_unlock(&lock);
  if (!import) return false;
  anydev_device *device = import->slab->device;
  timeline_defer(device, &import->deferred, destroy);
  // Its owner may be short of memory, and no pool of ours would notice that.
  timeline_advance(device);
  return true;
}

static anydev_status check_foreign(const char *id, const anydev_foreign_memory *foreign) {
  const char *problem = NULL;
  if ((unsigned)foreign->kind >= KIND_COUNT) {
    problem = "its kind is unknown";
  } else if (!foreign->address == !foreign->buffer) {
    problem = "set struct_size, and either address or buffer";
  } else if (foreign->buffer && foreign->kind != ANYDEV_MEMORY_DEVICE) {
    problem = "a buffer object is device memory";
  } else if (foreign->size == 0 || foreign->size > PTRDIFF_MAX ||
             foreign->size > UINTPTR_MAX - (uintptr_t)foreign->address) {
    problem = "its size is 0 or impossible";
  } else if (foreign->address && (address_map_find(foreign->address) ||
                                  address_map_find((char *)foreign->address + foreign->size - 1))) {
    problem = "anydev allocated it, so it can be used as it is";
  }
  if (!problem) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: cannot import the memory: %s", id, problem);
}

// Once it is in the table, another thread's free of an import at the same address may take this
// one.
static anydev_status publish(struct import *import, void **pointer) {
  struct slab *slab = import->slab;
  TRY(slab_adopt_driver_memory(slab));
  slab->blocks->slab = slab;
  slab->blocks->address = slab->base;
  atomic_init(&slab->blocks->size, slab->size);
  os_lock(&lock);
  bool is_inserted = insert(import);
  if (is_inserted) *pointer = slab->base;
  os_unlock(&lock);
  return is_inserted ? ANYDEV_OK : fail_no_memory();
}

anydev_status anydev_memory_import(anydev_device *device, const anydev_foreign_memory *memory,
                                   void **pointer) {
  if (!pointer) return fail_null("pointer");
  *pointer = NULL;
  REQUIRE_HANDLE(device);
  if (!memory) return fail_null("memory");
  anydev_foreign_memory foreign;
  if (sized_asks_for_more(sizeof foreign, memory)) return fail_newer_field(anydev_foreign_memory);
  sized_read(&foreign, sizeof foreign, memory);
  TRY(device_require_native(device));
  TRY(check_foreign(device->info.id, &foreign));
  anydev_plugin_memory driver = {sizeof driver,   foreign.size,  foreign.kind, 0,
                                 foreign.address, foreign.buffer};
  struct import *import = calloc(1, sizeof *import);
  struct slab *slab = calloc(1, sizeof *slab + sizeof(struct block));
  anydev_status status =
      import && slab
          ? device_result(device, CALL_SLOT(device, import_memory, device->native, &driver))
          : fail_no_memory();
  if (status != ANYDEV_OK) {
    free(import);
    free(slab);
    return status;
  }
  *slab =
      (struct slab){.device = device, .kind = foreign.kind, .size = foreign.size, .driver = driver};
  *import =
      (struct import){.slab = slab, .release = foreign.release, .user_data = foreign.user_data};
  status = publish(import, pointer);
  if (status != ANYDEV_OK) {
    import->release = NULL;
    destroy(&import->deferred);
  }
  return status;
}

void import_at_fork(anydev_plugin_fork_stage stage) {
  fork_hold(&lock, stage);
}
