#include "core/memory/import.h"

#include <stdlib.h>

#include "core/common/sized.h"
#include "core/device/current.h"
#include "core/memory/address_map.h"
#include "core/memory/import_table.h"
#include "core/memory/size_class.h"

// ---- Ending imports

// Any of the callbacks may free the memory, so all wait for the work of every device in the list.
static void tell_owners(struct deferred *deferred) {
  struct import *import = CONTAINER_OF(deferred, struct import, deferred);
  free(import->slab);
  struct import *first = import->first;
  if (atomic_fetch_sub_explicit(&first->waits, 1, memory_order_acq_rel) > 1) return;
  for (struct import *next; first; first = next) {
    next = first->next;
    if (first->release) first->release(first->user_data);
    free(first);
  }
}

// Until import_release, each launch may have told the driver that it can reach the memory. One that
// another thread is still submitting is not yet in the epoch, so that takes another round.
static void outlast_launches(struct deferred *deferred) {
  struct import *import = CONTAINER_OF(deferred, struct import, deferred);
  anydev_device *device = import->slab->device;
  bool must_retry = !timeline_of(device)->ops->outlast_submissions(device, &import->queues_seen);
  if (must_retry) timeline_bump(device);
  timeline_defer(device, deferred, must_retry ? outlast_launches : tell_owners);
}

static void release_in_driver(struct deferred *deferred) {
  struct slab *slab = CONTAINER_OF(deferred, struct import, deferred)->slab;
  slab_unmap(slab);
  CALL_VOID_SLOT(slab->device, import_release, slab->device->native, &slab->driver);
  bool is_reachable = slab->device->has_driver && slab->flags & ANYDEV_POINTER_NATIVE;
  (is_reachable ? outlast_launches : tell_owners)(deferred);
}

void import_end(struct import *import) {
  anydev_device *device = import->slab->device;
  timeline_defer(device, &import->deferred, release_in_driver);
  // Its owner may be short of memory, and no pool of ours would notice that.
  timeline_advance(device);
}

static void end_together(struct import *first) {
  for (struct import *import = first; import; import = import->next) {
    import->first = first;
    atomic_fetch_add_explicit(&first->waits, 1, memory_order_relaxed);
  }
  for (struct import *import = first, *next; import; import = next) {
    next = import->next;
    if (!block_leave_to_holders(import->slab->blocks)) import_end(import);
  }
}

bool import_free(const anydev_device *device, const void *pointer) {
  struct import *ended = NULL;
  bool is_import = import_table_free(device, pointer, &ended);
  end_together(ended);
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

static anydev_status publish(struct import *import, void **pointer) {
  struct slab *slab = import->slab;
  TRY(slab_adopt_driver_memory(slab));
  slab->blocks->slab = slab;
  slab->blocks->address = slab->base;
  atomic_init(&slab->blocks->size, slab->size);
  void *base = slab->base;
  if (!import_table_insert(import)) return fail_no_memory();
  *pointer = base;
  return ANYDEV_OK;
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
  *slab = (struct slab){.device = device,
                        .kind = foreign.kind,
                        .size = foreign.size,
                        .driver = driver,
                        .import = import};
  *import =
      (struct import){.slab = slab, .release = foreign.release, .user_data = foreign.user_data};
  status = publish(import, pointer);
  if (status != ANYDEV_OK) {
    import->release = NULL;
    end_together(import);
  }
  return status;
}
