#include "core/isolation/helper/memory.h"

#include "base/os/memory.h"
#include "base/os/shared_memory.h"
#include "base/wire.h"

struct entry {
  anydev_plugin_memory memory; // of size 0 for none
  anydev_plugin_memory pinned; // likewise
  void *segment;
};

// By id. The application lets no two requests for one id overlap.
static struct entry *entries;

bool allocations_init(void) {
  entries = os_map_sparse(MAX_ALLOCATIONS * sizeof *entries);
  return entries != NULL;
}

static void release(struct entry *entry) {
  const anydev_plugin *table = worker.table;
  if (!entry->segment && entry->memory.size) table->free(worker.device, &entry->memory);
  if (entry->segment && plugin_imports_host_memory(table))
    table->import_release(worker.device, &entry->memory);
  if (entry->pinned.size) table->unpin(worker.device, &entry->pinned);
  if (entry->segment) os_release_range(entry->segment, entry->memory.size);
  *entry = (struct entry){0};
}

// Copies work without the pinning, only more slowly.
static anydev_status adopt_segment(const struct allocation *wanted, struct entry *entry) {
  anydev_plugin_memory memory = {sizeof memory, wanted->size, ANYDEV_MEMORY_HOST,
                                 .address = wanted->segment};
  anydev_plugin_memory pinned = memory;
  int error =
      os_shared_map(worker.segments_file, wanted->file_offset, wanted->segment, wanted->size);
  if (error) {
    return fail(ANYDEV_ERROR_OUT_OF_MEMORY, "its worker cannot map %zu bytes: %s", wanted->size,
                strerror(error));
  }
  if (plugin_imports_host_memory(worker.table)) {
    TRY(slot_result(worker.table->import_memory(worker.device, &memory)));
  } else if (OPTIONAL_SLOT(pin, worker.device, &pinned) == ANYDEV_OK) {
    entry->pinned = pinned;
  }
  entry->memory = memory;
  entry->segment = wanted->segment;
  return ANYDEV_OK;
}

static anydev_status place_segment(const struct allocation *wanted, struct entry *entry) {
  if (os_claim_range(wanted->segment, wanted->size) != 0) return ANYDEV_OK;
  anydev_status status = adopt_segment(wanted, entry);
  if (status != ANYDEV_OK) os_release_range(wanted->segment, wanted->size);
  return status;
}

static anydev_status alloc_on_device(const struct allocation *wanted, struct entry *entry) {
  anydev_plugin_memory memory = {sizeof memory, wanted->size, .kind = ANYDEV_MEMORY_DEVICE};
  TRY(slot_result(worker.table->alloc(worker.device, wanted->alignment, &memory)));
  entry->memory = memory;
  return ANYDEV_OK;
}

// An address that is only the worker's view of the memory is of no use to the application.
anydev_status serve_alloc(struct job *job) {
  const struct allocation *wanted = TAKE(&job->operands, struct allocation);
  struct entry *entry = &entries[wanted->id];
  TRY(wanted->segment ? place_segment(wanted, entry) : alloc_on_device(wanted, entry));
  bool is_view = worker.table->flags & ANYDEV_PLUGIN_MAPS_MEMORY;
  wire_put_number(job->results, entry->memory.size != 0);
  wire_put_number(job->results, is_view ? 0 : (uintptr_t)entry->memory.address);
  return ANYDEV_OK;
}

anydev_status serve_free(struct job *job) {
  release(&entries[*TAKE(&job->operands, uintptr_t)]);
  return ANYDEV_OK;
}

anydev_status serve_available_memory(struct job *job) {
  uint64_t bytes = ANYDEV_UNKNOWN_BYTES;
  if (worker.table->available_memory) {
    TRY(slot_result(worker.table->available_memory(worker.device, &bytes)));
  }
  wire_put_number(job->results, bytes);
  return ANYDEV_OK;
}

void span_resolve(anydev_plugin_span *span) {
  if (!span->owner) return;
  const anydev_plugin_memory *memory = &entries[(uintptr_t)span->handle].memory;
  span->owner = worker.device;
  span->handle = memory->handle;
  span->kind = memory->kind;
  if (memory->address) span->address = (char *)memory->address + span->offset;
}
