#include "core/isolation/memory.h"

#include <errno.h>
#include <stdlib.h>

#include "base/os/memory.h"
#include "base/os/shared_memory.h"
#include "core/common/locks.h"
#include "core/isolation/renewed.h"

#define SEGMENTS_NAME "anydev-memory"

enum { MAX_TRIES = 16 };

struct memory {
  struct allocation allocation;
  struct link *link; // NULL if it is lasting
  struct list among_lasting, among_segments;

  // The worker's address for device memory, if it has one that we could reserve.
  char *address;
  bool collides; // it has one, but the application has something else there
};

// ---- In the application

anydev_status memory_require_file(anydev_plugin_device *proxy) {
  int *file = &proxy->settings.segments_file;
  if (*file >= 0) return ANYDEV_OK;
  if (proxy->snapshot.error) {
    return error_from_plugin(ANYDEV_ERROR_FORKED, "its memory could not be copied at the fork: %s",
                             strerror(proxy->snapshot.error));
  }
  int error = os_shared_create(SEGMENTS_NAME, file);
  if (!error) return ANYDEV_OK;
  return error_from_plugin(ANYDEV_ERROR_BACKEND, "cannot share memory: %s", strerror(error));
}

void memory_close_file(anydev_plugin_device *proxy) {
  if (proxy->settings.segments_file >= 0) os_shared_close(proxy->settings.segments_file);
  proxy->settings.segments_file = -1;
}

static anydev_status take_id(anydev_plugin_device *proxy, uintptr_t *id) {
  size_t spare_count = BUFFER_COUNT(&proxy->spare_ids, uintptr_t);
  if (spare_count) {
    *id = BUFFER_ITEMS(&proxy->spare_ids, uintptr_t)[spare_count - 1];
    buffer_set_size(&proxy->spare_ids, (spare_count - 1) * sizeof *id);
    return ANYDEV_OK;
  }
  if (proxy->id_count + 1 == MAX_ALLOCATIONS) return fail_slot_no_memory();
  *id = ++proxy->id_count;
  return ANYDEV_OK;
}

// The first gap will do. The file cannot shrink, and a limit on the size of files applies to it.
static void find_room_in_file(anydev_plugin_device *proxy, struct memory *memory) {
  struct allocation *allocation = &memory->allocation;
  struct list *next = proxy->segments.next;
  for (; next != &proxy->segments; next = next->next) {
    const struct allocation *each = &CONTAINER_OF(next, struct memory, among_segments)->allocation;
    if (each->file_offset - allocation->file_offset >= allocation->size) break;
    allocation->file_offset = each->file_offset + each->size;
  }
  list_append(next, &memory->among_segments);
}

// The system would take any size for the file, and refuses an absurd one for the first mapping.
static int map_segment(anydev_plugin_device *proxy, struct memory *memory) {
  struct allocation *allocation = &memory->allocation;
  allocation->segment = os_map(allocation->size, allocation->alignment, true);
  if (!allocation->segment) return errno;
  find_room_in_file(proxy, memory);
  int file = proxy->settings.segments_file;
  TRY(os_shared_grow(file, allocation->file_offset + allocation->size));
  return os_shared_map(file, allocation->file_offset, allocation->segment, allocation->size);
}

static bool move_segment(anydev_plugin_device *proxy, struct allocation *allocation, char *to) {
  if (os_claim_range(to, allocation->size) != 0) return false;
  os_lock(&proxy->memory_lock);
  int error =
      os_shared_map(proxy->settings.segments_file, allocation->file_offset, to, allocation->size);
  os_unlock(&proxy->memory_lock);
  os_unmap(error ? to : allocation->segment, allocation->size);
  if (!error) allocation->segment = to;
  return !error;
}

static anydev_status prepare(anydev_plugin_device *proxy, struct memory *memory, bool is_segment) {
  struct allocation *allocation = &memory->allocation;
  os_lock(&proxy->memory_lock);
  anydev_status status = take_id(proxy, &allocation->id);
  int error = status == ANYDEV_OK && is_segment ? map_segment(proxy, memory) : 0;
  os_unlock(&proxy->memory_lock);
  if (!error) return status;
  return error_from_plugin(ANYDEV_ERROR_OUT_OF_MEMORY, "cannot share %zu bytes with its worker: %s",
                           allocation->size, strerror(error));
}

// The pages that hold the device memory at an address.
static struct slice pages_of(const char *address, size_t size) {
  size_t inside = (uintptr_t)address % os_page_size();
  return (struct slice){address - inside, round_up(inside + size, os_page_size())};
}

// An address that the application cannot have at all is left for the core to stand in for.
static void claim_address(struct memory *memory, char *address) {
  struct slice pages = pages_of(address, memory->allocation.size);
  int error = os_claim_range((char *)pages.start, pages.length);
  memory->address = error ? NULL : address;
  memory->collides = error == EEXIST;
}

// ---- In the worker

struct placement {
  bool is_placed;
  uint64_t address;
};

static anydev_status read_placement(void *context, struct wire_reader *reply) {
  struct placement *placement = context;
  placement->is_placed = wire_get_number(reply) != 0;
  placement->address = wire_get_number(reply);
  return ANYDEV_OK;
}

static anydev_status place(struct link *link, const struct memory *memory,
                           struct placement *placement) {
  return question_ask(link, DO_ALLOC, BYTES_OF(memory->allocation), read_placement, placement);
}

anydev_status memory_restore(anydev_plugin_device *proxy, struct link *link, bool *fits) {
  assert(os_holds_lock(&proxy->memory_lock));
  struct placement placement = {.is_placed = true};
  for (struct list *node = proxy->lasting.next; node != &proxy->lasting && placement.is_placed;
       node = node->next) {
    TRY(place(link, CONTAINER_OF(node, struct memory, among_lasting), &placement));
  }
  *fits = placement.is_placed;
  return ANYDEV_OK;
}

// ---- In both

static void destroy(anydev_plugin_device *proxy, struct memory *memory) {
  const struct allocation *allocation = &memory->allocation;
  os_lock(&proxy->memory_lock);
  list_remove(&memory->among_lasting);
  struct link *link = memory->link ? memory->link : proxy_link(proxy);
  os_unlock(&proxy->memory_lock);
  bool is_gone = allocation->id && question_destroy(link, DO_FREE, allocation->id);
  link_release(link);

  if (memory->address) {
    struct slice pages = pages_of(memory->address, allocation->size);
    os_release_range((char *)pages.start, pages.length);
  }
  os_lock(&proxy->memory_lock);
  if (allocation->segment) {
    os_unmap(allocation->segment, allocation->size);
    os_shared_discard(proxy->settings.segments_file, allocation->file_offset, allocation->size);
    list_remove(&memory->among_segments);
  }
  if (is_gone) buffer_try_append(&proxy->spare_ids, &allocation->id, sizeof allocation->id);
  os_unlock(&proxy->memory_lock);
  free(memory);
}

// A restart comes after a loss, so either it finds the memory listed or this fails.
static anydev_status make_lasting(anydev_plugin_device *proxy, struct memory *memory) {
  struct link *link = memory->link;
  os_lock(&proxy->memory_lock);
  bool is_lost = link_is_lost(link);
  if (!is_lost) list_append(&proxy->lasting, &memory->among_lasting);
  os_unlock(&proxy->memory_lock);
  if (is_lost) return link_fail(link);
  memory->link = NULL;
  link_release(link);
  return ANYDEV_OK;
}

// What is in the worker's way may be of any size, so each try goes about twice as far down. With
// fixed distances, the segments that went before would come to take every place that is tried.
static anydev_status establish_segment(anydev_plugin_device *proxy, struct memory *memory) {
  struct allocation *allocation = &memory->allocation;
  struct placement placement;
  TRY(prepare(proxy, memory, true));
  TRY(place(memory->link, memory, &placement));
  char *first = allocation->segment;
  for (size_t distance = allocation->size; !placement.is_placed && distance < (uintptr_t)first / 2;
       distance *= 2) {
    char *next = os_pick_address_below(first, distance, allocation->alignment);
    if (move_segment(proxy, allocation, next)) TRY(place(memory->link, memory, &placement));
  }
  if (placement.is_placed) return make_lasting(proxy, memory);
  return error_from_plugin(ANYDEV_ERROR_OUT_OF_MEMORY,
                           "found no address for %zu bytes that its worker has free too",
                           allocation->size);
}

static anydev_status establish(anydev_plugin_device *proxy, struct memory *memory,
                               const anydev_plugin_memory *wanted) {
  if (wanted->kind != ANYDEV_MEMORY_DEVICE) return establish_segment(proxy, memory);
  struct placement placement;
  TRY(prepare(proxy, memory, false));
  TRY(place(memory->link, memory, &placement));
  if (wanted->flags & MEMORY_IS_RENEWED) return make_lasting(proxy, memory);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the worker's
  if (placement.address) claim_address(memory, (char *)(uintptr_t)placement.address);
  return ANYDEV_OK;
}

// Whole pages, so that no two reservations meet.
static anydev_status create(anydev_plugin_device *proxy, size_t alignment,
                            const anydev_plugin_memory *wanted, struct memory **memory) {
  *memory = calloc(1, sizeof **memory);
  if (!*memory) return fail_slot_no_memory();
  size_t page = os_page_size();
  (*memory)->allocation.size = round_up(wanted->size, page);
  (*memory)->allocation.alignment = MAX(alignment, page);
  (*memory)->link = proxy_link(proxy);
  list_init(&(*memory)->among_lasting);
  anydev_status status = establish(proxy, *memory, wanted);
  if (status != ANYDEV_OK) destroy(proxy, *memory);
  return status;
}

// Device memory that collides is kept meanwhile, so that the driver gives each try another address.
// If none is better, it does without one, at the price of ANYDEV_POINTER_NATIVE.
anydev_status proxy_alloc(anydev_plugin_device *proxy, size_t alignment,
                          anydev_plugin_memory *memory) {
  struct memory *tries[MAX_TRIES];
  TRY(create(proxy, alignment, memory, &tries[0]));
  size_t count = 1;
  while (tries[count - 1]->collides && count < MAX_TRIES &&
         create(proxy, alignment, memory, &tries[count]) == ANYDEV_OK) {
    count++;
  }
  struct memory *made = tries[--count];
  while (count) {
    destroy(proxy, tries[--count]);
  }
  error_forget_from_plugin();
  memory->address = made->allocation.segment ? made->allocation.segment : made->address;
  memory->handle = made;
  memory->flags = 0;
  return ANYDEV_OK;
}

void proxy_free(anydev_plugin_device *proxy, const anydev_plugin_memory *memory) {
  destroy(proxy, memory->handle);
}

// ---- Spans

anydev_status span_name(anydev_plugin_span *span, const struct link *link) {
  const struct memory *memory = span->handle;
  span->handle = (void *)memory->allocation.id; // NOLINT(performance-no-int-to-ptr)
  if (LIKELY(memory->link == link || !memory->link)) return ANYDEV_OK;
  return fail_outdated("the device memory");
}

// The segment that is found goes to the front, where the next copy is likely to want it.
bool span_is_shared(anydev_plugin_device *proxy, const anydev_plugin_span *span) {
  if (span->owner) return true;
  struct list *found = NULL;
  os_lock(&proxy->memory_lock);
  for (struct list *node = proxy->lasting.next; !found && node != &proxy->lasting;
       node = node->next) {
    const struct allocation *each = &CONTAINER_OF(node, struct memory, among_lasting)->allocation;
    if (each->segment && (uintptr_t)span->address - (uintptr_t)each->segment < each->size) {
      found = node;
    }
  }
  if (found) {
    list_remove(found);
    list_prepend(&proxy->lasting, found);
  }
  os_unlock(&proxy->memory_lock);
  return found != NULL;
}

// ---- Forks

// Without a snapshot, the child can at least not change what its parent sees.
static void adopt_snapshot(anydev_plugin_device *proxy) {
  int *file = &proxy->settings.segments_file;
  LIST_FOR_EACH (node, &proxy->lasting) {
    const struct allocation *each = &CONTAINER_OF(node, struct memory, among_lasting)->allocation;
    if (!each->segment) continue;
    if (proxy->snapshot.error) {
      os_shared_map_privately(*file, each->file_offset, each->segment, each->size);
    } else {
      os_shared_map(proxy->snapshot.file, each->file_offset, each->segment, each->size);
    }
  }
  os_shared_close(*file);
  *file = proxy->snapshot.error ? -1 : proxy->snapshot.file;
}

void memory_at_fork(anydev_plugin_device *proxy, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_BEFORE_FORK) fork_hold(&proxy->memory_lock, stage);
  int file = proxy->settings.segments_file;
  if (file >= 0 && stage == ANYDEV_PLUGIN_BEFORE_FORK) {
    proxy->snapshot.error = os_shared_duplicate(SEGMENTS_NAME, file, &proxy->snapshot.file);
  } else if (file >= 0 && stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) {
    adopt_snapshot(proxy);
  } else if (file >= 0 && !proxy->snapshot.error) {
    os_shared_close(proxy->snapshot.file);
  }
  if (stage != ANYDEV_PLUGIN_BEFORE_FORK) fork_hold(&proxy->memory_lock, stage);
}
