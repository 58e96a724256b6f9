// What the public API cannot reach all of: the arithmetic of memory, and a race between processes.
#include <pthread.h>
#include <unistd.h>

#include "base/os/store.h"
#include "core/memory/address_map.h"
#include "core/memory/size_class.h"
#include "support/harness.h"

TEST(a_size_class_fits_closely_and_keeps_alignment) {
  for (unsigned size_class = 0; size_class < CLASS_COUNT; size_class++) {
    size_t below = size_class ? size_class_bytes(size_class - 1) : 0;
    size_t bytes = size_class_bytes(size_class);
    ck_assert(size_class_of(below + 1) == size_class && size_class_of(bytes) == size_class);
    ck_assert(bytes - below == 256 || bytes - below <= below / 8);
  }
  ck_assert_uint_eq(size_class_bytes(SMALL_CLASS_COUNT - 1), SMALL_MAX);
  for (size_t size = 512; size <= SMALL_MAX; size += 512) {
    if (size_class_bytes(size_class_of(size)) % 512) ck_abort_msg("%zu loses its alignment", size);
  }
}

static const void *at(uint64_t address) {
  return (const void *)address; // NOLINT(performance-no-int-to-ptr): it is never followed
}

// Unaligned, across the edge of a leaf and of a node, and with the top bits set.
static const uint64_t bases[] = {0x7f0000000100, 0x1ffff0100, 0xfffffffff0100, 0xff00000000000000};

TABLE_TEST(neighbours_in_one_granule_are_told_apart, bases) {
  char slabs[2];
  struct slab *first = (struct slab *)&slabs[0];
  struct slab *second = (struct slab *)&slabs[1];
  uint64_t base = bases[_i];
  uint64_t border = base + GRANULE + 512;
  uint64_t end = border + 3ULL * GRANULE;
  ck_assert(address_map_insert(at(base), border - base, first) == MAP_INSERTED);
  ck_assert(address_map_insert(at(border - 1), GRANULE, second) == MAP_OVERLAPS);
  ck_assert(address_map_insert(at(base + 1 - GRANULE), GRANULE, second) == MAP_OVERLAPS);
  ck_assert(address_map_insert(at(border), end - border, second) == MAP_INSERTED);
  ck_assert(!address_map_find(at(base - 1)) && !address_map_find(at(end)));
  ck_assert(address_map_find(at(base)) == first && address_map_find(at(border - 1)) == first);
  ck_assert(address_map_find(at(border)) == second && address_map_find(at(end - 1)) == second);
  ck_assert(!address_map_find(at(base ^ 1ULL << 60)));
  address_map_remove(at(base), border - base);
  ck_assert(!address_map_find(at(base)) && !address_map_find(at(border - 1)));
  ck_assert(address_map_find(at(border)) == second);
}

// Removal leaves the pointer, which goes only with its page.
static bool takes_memory(uint64_t address) {
  return address_map_entry(address)->head != NULL;
}

TEST(addresses_that_are_no_longer_used_take_no_memory) {
  const uint64_t kept = 1ULL << 44;
  const uint64_t step = (uint64_t)GRANULE * MAP_NODE_SIZE;
  char slab_bytes;
  struct slab *slab = (struct slab *)&slab_bytes;
  ck_assert(address_map_insert(at(kept), GRANULE, slab) == MAP_INSERTED);
  address_map_remove(at(kept), GRANULE);
  ck_assert(address_map_insert(at(kept), GRANULE, slab) == MAP_INSERTED);
  for (uint64_t base = kept + step; base < kept + 10 * step; base += step) {
    ck_assert(address_map_insert(at(base), 3ULL * GRANULE, slab) == MAP_INSERTED);
    ck_assert(takes_memory(base));
    address_map_remove(at(base), 3ULL * GRANULE);
    ck_assert(takes_memory(base - step) == (base - step == kept));
  }
  ck_assert(address_map_find(at(kept)) == slab && !address_map_find(at(kept + step)));
}

static struct store marks;
static atomic_bool is_marking = true;

static void *mark_and_unmark(void *unused) {
  for (int i = 0; i < 20000; i++) {
    store_unmark(&marks, "mark", store_mark(&marks, "mark"));
  }
  is_marking = false;
  return unused;
}

// The ranks of a job all open one driver at once.
TEST(a_mark_is_abandoned_only_when_its_holder_has_gone) {
  ck_assert_int_eq(store_open(scratch_path("cache"), "marks", true, &marks), 0);
  pthread_t thread;
  ck_assert(pthread_create(&thread, NULL, mark_and_unmark, NULL) == 0);
  int false_alarms = 0;
  while (is_marking) {
    false_alarms += store_has_abandoned_mark(&marks, "mark");
  }
  pthread_join(thread, NULL);
  ck_assert_int_eq(false_alarms, 0);
  close(store_mark(&marks, "mark"));
  ck_assert(store_has_abandoned_mark(&marks, "mark"));
}
