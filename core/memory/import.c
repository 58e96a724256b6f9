#include "memory/import.h"

#include <stdlib.h>
#include <string.h>

#include "discovery/device.h"
#include "memory/size_class.h"
#include "memory/slab.h"
#include "support/fork.h"
#include "support/sized.h"

struct import {
  struct slab *slab;
  void (*release)(void *user_data);
  void *user_data;
  struct import *next; // at the same address

  // Imports that end together are a list, whose first counts the devices' unfinished waits. Each
  // wait subtracts with acquire and release, so the last sees what the others did.
  struct import *first;
  atomic_size_t waits;
  struct deferred deferred;
};

// The imports that start at one address. A free has only that address, so it may not show which of
// them the application has finished with. They then all stay until `holders` is 0.
struct entry {
  uintptr_t start;
  struct import *imports; // from the largest to the smallest
  size_t holders;         // how many more frees are to come
  size_t furthest;        // the position, up to this one, of the entry with the greatest end
};

static os_mutex lock = OS_MUTEX_INIT;
static struct entry *entries; // by start
static size_t capacity;
static _Atomic size_t entry_count; // read without the lock only to skip an empty table

// ---- The table, under the lock

static uintptr_t end_of(const struct import *import) {
  return (uintptr_t)import->slab->base + import->slab->size;
}

static size_t count_up_to(uintptr_t address) {
  size_t low = 0;
  for (size_t high = entry_count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (entries[middle].start <= address) {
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
    bool is_covered = end_of(entries[earlier].imports) >= end_of(entries[i].imports);
    entries[i].furthest = is_covered ? earlier : i;
  }
}

static bool add_entry(size_t position, uintptr_t start) {
  if (entry_count == capacity) {
    struct entry *grown = realloc(entries, (2 * capacity + 16) * sizeof *grown);
    if (!grown) return false;
    entries = grown;
    capacity = 2 * capacity + 16;
  }
  memmove(&entries[position + 1], &entries[position], (entry_count++ - position) * sizeof *entries);
  entries[position] = (struct entry){.start = start};
  return true;
}

static bool insert(struct import *import) {
  uintptr_t start = (uintptr_t)import->slab->base;
  size_t position = count_up_to(start);
  if (position && entries[position - 1].start == start) {
    position--;
  } else if (!add_entry(position, start)) {
    return false;
  }
  struct import **link = &entries[position].imports;
  while (*link && end_of(*link) > end_of(import)) {
    link = &(*link)->next;
  }
  import->next = *link;
  *link = import;
  entries[position].holders++;
  update_furthest(position);
  return true;
}

// The link to the device's largest import, or to the list's end. A NULL device stands for any.
static struct import **first_of(const anydev_device *device, struct import **link) {
  while (*link && device && (*link)->slab->device != device) {
    link = &(*link)->next;
  }
  return link;
}

static bool have_one_owner(const struct import *left, const struct import *right) {
  return left->slab->device == right->slab->device && left->release == right->release &&
         (!left->release || left->user_data == right->user_data);
}

// Takes the device's smallest from `link` on, so that the rest still cover whichever the
// application meant to keep. NULL if it matters which was meant.
static struct import *take_if_certain(const anydev_device *device, struct import **link) {
  for (struct import **next; *(next = first_of(device, &(*link)->next)); link = next) {
    if (!have_one_owner(*link, *next)) return NULL;
  }
  struct import *import = *link;
  *link = import->next;
  import->next = NULL;
  return import;
}

// Counts one free, and lists the imports that it ends. False if the device has none that starts
// there.
static bool count_free(const anydev_device *device, uintptr_t start, struct import **ended) {
  size_t after = count_up_to(start);
  if (after == 0 || entries[after - 1].start != start) return false;
  struct entry *entry = &entries[after - 1];
  struct import **link = first_of(device, &entry->imports);
  if (!*link) return false;
  if (--entry->holders) {
    *ended = take_if_certain(device, link);
  } else {
    *ended = entry->imports;
    memmove(entry, entry + 1, (entry_count-- - after) * sizeof *entries);
  }
  update_furthest(after - 1);
  return true;
}

// Of the device's imports in the first `count` entries, the one that goes furthest beyond `last`.
static struct import *find_furthest(const anydev_device *device, size_t count, uintptr_t last) {
  struct import *found = NULL;
  for (size_t i = count; i-- > 0;) {
    struct import *furthest = entries[entries[i].furthest].imports;
    if (end_of(furthest) <= last) break;
    if (!device || furthest->slab->device == device) return furthest;
    struct import *own = *first_of(device, &entries[i].imports);
    if (!own || end_of(own) <= last) continue;
    found = own;
    last = end_of(own);
  }
  return found;
}

HOT_PATH struct block *import_find(const anydev_device *device, const void *pointer, size_t size) {
  if (atomic_load_explicit(&entry_count, memory_order_relaxed) == 0) return NULL;
  uintptr_t address = (uintptr_t)pointer;
  uintptr_t last = size - 1 < UINTPTR_MAX - address ? address + size - 1 : UINTPTR_MAX;
  os_lock(&lock);
  size_t count = count_up_to(address);
  const struct import *import = find_furthest(device, count, last);
  if (!import) import = find_furthest(NULL, count, address);
  struct block *block = import ? import->slab->blocks : NULL;
  os_unlock(&lock);
  return block;
}

// ---- Ending imports

static void release_in_driver(struct slab *slab) {
  slab_unmap(slab);
  CALL_VOID_SLOT(slab->device, import_release, slab->device->native, &slab->driver);
  free(slab);
}

// Any of the callbacks may free the memory, so all wait for the work of every device in the list.
static void finish_wait(struct deferred *deferred) {
  struct import *import = CONTAINER_OF(deferred, struct import, deferred);
  release_in_driver(import->slab);
  struct import *first = import->first;
  if (atomic_fetch_sub_explicit(&first->waits, 1, memory_order_acq_rel) > 1) return;
  for (struct import *next; first; first = next) {
    next = first->next;
    if (first->release) first->release(first->user_data);
    free(first);
  }
}

static void end_together(struct import *first) {
  size_t count = 0;
  for (struct import *import = first; import; import = import->next) {
    import->first = first;
    count++;
  }
  atomic_init(&first->waits, count);
  for (struct import *import = first, *next; import; import = next) {
    next = import->next;
    anydev_device *device = import->slab->device;
    timeline_defer(device, &import->deferred, finish_wait);
    // Its owner may be short of memory, and no pool of ours would notice that.
    timeline_advance(device);
  }
}

bool import_free(const anydev_device *device, const void *pointer) {
  struct import *ended = NULL;
  os_lock(&lock);
  bool is_import = count_free(device, (uintptr_t)pointer, &ended);
  os_unlock(&lock);
  if (ended) end_together(ended);
  return is_import;
}

// ---- Making them

static anydev_status check_not_pooled(const anydev_device *device,
                                      const anydev_foreign_memory *foreign) {
  const struct slab *slab =
      foreign->address ? address_map_find_in(foreign->address, foreign->size) : NULL;
  if (!slab) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
              "%s: cannot import the memory: anydev allocated it, or part of it, for %s; %s",
              device->info.id, slab->device->info.id,
              slab->device == device ? "use it as it is" : "copy it to this device");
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
  TRY(check_not_pooled(device, &foreign));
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
    release_in_driver(slab);
    free(import);
  }
  return status;
}

void import_at_fork(anydev_plugin_fork_stage stage) {
  fork_hold(&lock, stage);
}
