#include "core/memory/import_table.h"

#include "core/common/locks.h"

// The imports that start at one address. A free has only that address, so it may not show which of
// them the application has finished with. Each owner then keeps one until `holders` is 0.
struct entry {
  uintptr_t start;
  struct import *imports; // from the largest to the smallest
  size_t holders;         // how many more frees are to come
  size_t furthest;        // the position, up to this one, of the entry with the greatest end
};

static os_mutex lock = OS_MUTEX_INIT(RANK_IMPORTS);
static struct buffer table;
static struct entry *entries;      // those in the table, by start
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
  if (!buffer_reserve(&table, sizeof *entries)) return false;
  buffer_insert(&table, position * sizeof *entries, sizeof *entries);
  entries = BUFFER_ITEMS(&table, struct entry);
  entry_count++;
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

// Such imports hold the memory in the same way, so any one of them keeps it for the others.
static bool have_one_owner(const struct import *left, const struct import *right) {
  return left->slab->device == right->slab->device && left->release == right->release;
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

// However unclear the frees were, no owner still needs more imports than there are frees to come.
// Each keeps its largest.
static struct import *take_surplus(struct entry *entry) {
  struct import *surplus = NULL;
  for (struct import **link = &entry->imports, *import; (import = *link);) {
    size_t larger = 0;
    for (const struct import *other = entry->imports; other != import; other = other->next) {
      larger += have_one_owner(other, import);
    }
    if (larger < entry->holders) {
      link = &import->next;
    } else {
      *link = import->next;
      import->next = surplus;
      surplus = import;
    }
  }
  return surplus;
}

static bool count_free(const anydev_device *device, uintptr_t start, struct import **ended) {
  size_t after = count_up_to(start);
  if (after == 0 || entries[after - 1].start != start) return false;
  struct entry *entry = &entries[after - 1];
  struct import **link = first_of(device, &entry->imports);
  if (!*link) return false;
  if (--entry->holders) {
    *ended = take_if_certain(device, link);
    if (!*ended) *ended = take_surplus(entry);
  } else {
    *ended = entry->imports;
    buffer_remove(&table, (after - 1) * sizeof *entry, sizeof *entry);
    entry_count--;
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

// ---- Taking the lock

static SLOW_PATH struct block *search(const anydev_device *device, const void *pointer,
                                      size_t size) {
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

HOT_PATH struct block *import_find(const anydev_device *device, const void *pointer, size_t size) {
  bool is_empty = atomic_load_explicit(&entry_count, memory_order_relaxed) == 0;
  return is_empty ? NULL : search(device, pointer, size);
}

bool import_table_insert(struct import *import) {
  os_lock(&lock);
  bool is_inserted = insert(import);
  os_unlock(&lock);
  return is_inserted;
}

bool import_table_free(const anydev_device *device, const void *pointer, struct import **ended) {
  os_lock(&lock);
  bool is_import = count_free(device, (uintptr_t)pointer, ended);
  os_unlock(&lock);
  return is_import;
}

void import_table_at_fork(anydev_plugin_fork_stage stage) {
  fork_hold(&lock, stage);
}
