// Allocating, freeing and querying memory.
#include <stdatomic.h>
#include <stdlib.h>

#include "base/os/thread.h"
#include "cli/bench/small_calls.h"
#include "cli/bench/tested_device.h"

// ---- Watching the pool

static anydev_pool_stats baseline;

static anydev_pool_stats pool_stats(void) {
  anydev_pool_stats stats = {.struct_size = sizeof stats};
  must(anydev_pool_get_stats(tested.device, &stats));
  return stats;
}

// The pool's own peak would include earlier works.
static void note_reserved(void *unused) {
  (void)unused;
  uint64_t reserved = pool_stats().reserved_bytes;
  if (reserved > baseline.reserved_bytes + tested.row.reserved_bytes) {
    tested.row.reserved_bytes = reserved - baseline.reserved_bytes;
  }
}

static void check_all_freed(void) {
  uint64_t live = pool_stats().live_count;
  if (live == baseline.live_count) return;
  give_up("wrong result from anydev: %lld allocations are left",
          (long long)(live - baseline.live_count));
}

// Frees it once a query of its last byte has given its base and size.
static void check_and_free(char *base, size_t size) {
  anydev_pointer_info info;
  must(anydev_pointer_query(base + size - 1, &info));
  if (info.base != base || info.size != size || info.device != tested.device) {
    give_up("wrong result from anydev: the %zu bytes at %p are said to be %zu at %p", size,
            (void *)base, info.size, info.base);
  }
  must(anydev_free(base));
}

static void race_pool(struct race *race) {
  baseline = pool_stats();
  record_race(race);
  check_all_freed();
}

// ---- Alloc + free

static void with_anydev(void *unused, size_t repeats) {
  (void)unused;
  alloc_and_free(tested.device, ANYDEV_MEMORY_DEVICE, repeats);
}

static void with_malloc(void *unused, size_t repeats) {
  (void)unused;
  while (repeats--) {
    void *memory = malloc(SMALL_SIZE);
    keep(memory);
    free(memory);
  }
}

// A driver has another block live throughout, or it would map and unmap memory for each.
struct driver_loop {
  struct api *api;
  void *(*alloc)(struct api *api, size_t size);
  void (*free)(struct api *api, void *memory);
  void *neighbour;
};

static void with_driver(void *context, size_t repeats) {
  struct driver_loop *loop = context;
  api_enter(loop->api);
  if (!loop->neighbour) loop->neighbour = loop->alloc(loop->api, SMALL_SIZE);
  while (repeats--) {
    loop->free(loop->api, loop->alloc(loop->api, SMALL_SIZE));
  }
  api_leave(loop->api);
}

static void race_with_drivers(struct race *race, size_t first, bool is_queued) {
  struct driver_loop loops[MAX_CONTENDERS];
  size_t count = 0;
  for (size_t i = 1; i < tested.api_count; i++) {
    struct api *api = tested.apis[i];
    if (is_queued && !api->calls->queue_alloc) continue;
    loops[count] =
        (struct driver_loop){api, is_queued ? api->calls->queue_alloc : api->calls->alloc,
                             .free = is_queued ? api->calls->queue_free : api->calls->free};
    race->contenders[first + count] =
        (struct contender){api->name, with_driver, .context = &loops[count]};
    count++;
  }
  race_pool(race);
  for (struct driver_loop *loop = loops; loop < loops + count; loop++) {
    api_enter(loop->api);
    loop->free(loop->api, loop->neighbour);
    loop->api->calls->sync(loop->api);
    api_leave(loop->api);
  }
}

static void measure_alloc(void) {
  struct race race = {
      .contenders = {{"anydev", .run = with_anydev}, {"malloc", .run = with_malloc}}};
  race_with_drivers(&race, 2, false);
}

static void in_queue_order(void *unused, size_t repeats) {
  (void)unused;
  while (repeats--) {
    void *memory;
    must(anydev_queue_alloc(tested.queue, ANYDEV_MEMORY_DEVICE, SMALL_SIZE, &memory));
    must(anydev_queue_free(tested.queue, memory));
  }
}

static void measure_alloc_in_queue_order(void) {
  race_with_drivers(&(struct race){.contenders = {{"anydev", .run = in_queue_order}}}, 1, true);
}

static void twice_with_anydev(void *unused, size_t repeats) {
  run_on_two_threads(with_anydev, with_anydev, unused, repeats);
}

static void twice_with_malloc(void *unused, size_t repeats) {
  run_on_two_threads(with_malloc, with_malloc, unused, repeats);
}

static void measure_alloc_on_two_threads(void) {
  race_pool(&(struct race){
      .contenders = {{"anydev", .run = twice_with_anydev}, {"malloc", .run = twice_with_malloc}}});
}

// ---- While a queue is busy

enum { PAIRS_PER_POLL = 1024, TRIES = 8 };

// Two fills are in flight, so that the queue has the second while the first is replaced.
struct load {
  void *memory;
  size_t size;
  anydev_event *older, *newer;
};

static bool is_running(anydev_event *event) {
  anydev_status status = event ? anydev_event_wait(event, 0) : ANYDEV_OK;
  if (status != ANYDEV_ERROR_TIMEOUT) must(status);
  return status == ANYDEV_ERROR_TIMEOUT;
}

static void top_up(struct load *load) {
  if (is_running(load->older)) return;
  must(anydev_event_destroy(load->older));
  load->older = load->newer;
  must(anydev_fill(tested.queue, load->memory, &(char){0}, 1, load->size));
  must(anydev_event_record(tested.queue, &load->newer));
}

static void make_busy(void *load) {
  note_reserved(NULL);
  top_up(load);
  top_up(load);
}

static void make_idle(void *unused) {
  note_reserved(unused);
  must(anydev_queue_sync(tested.queue));
}

static void while_busy(void *load, size_t repeats) {
  for (; repeats > PAIRS_PER_POLL; repeats -= PAIRS_PER_POLL) {
    with_anydev(NULL, PAIRS_PER_POLL);
    top_up(load);
  }
  with_anydev(NULL, repeats);
}

static bool can_be_busy(struct load *load) {
  for (int i = 0; i < TRIES; i++) {
    top_up(load);
    if (is_running(load->newer)) return true;
  }
  return false;
}

// A fill takes in the order of a millisecond.
static void measure_alloc_while_busy(void) {
  bool is_large = tested.info->type == ANYDEV_DEVICE_GPU && !tested.is_quick;
  struct load load = {.size = is_large ? large_array_size() : 16 << 20};
  must(anydev_alloc(tested.device, ANYDEV_MEMORY_DEVICE, load.size, &load.memory));
  if (needs(can_be_busy(&load), "its work has finished by the time that a call returns")) {
    race_pool(&(struct race){.contenders = {{"anydev", while_busy, &load, .prepare = make_busy},
                                            {"anydev, idle", with_anydev, .prepare = make_idle}}});
    note_reserved(NULL);
  }
  must(anydev_event_destroy(load.older));
  must(anydev_event_destroy(load.newer));
  must(anydev_free(load.memory));
}

// ---- Freed by another thread

enum { BATCH = 256, BATCHES = 4 };

struct handover {
  bool uses_malloc;
  void *blocks[BATCHES][BATCH];
  // Counts of batches. Each is raised with release by one thread, and read with acquire by the
  // other, which then owns that batch.
  _Alignas(CACHE_LINE) atomic_size_t filled;
  _Alignas(CACHE_LINE) atomic_size_t emptied;
};

static void produce(void *context, size_t repeats) {
  struct handover *handover = context;
  for (size_t batch = 0; batch * BATCH < repeats; batch++) {
    while (batch - atomic_load_explicit(&handover->emptied, memory_order_acquire) == BATCHES) {
      os_yield();
    }
    void **blocks = handover->blocks[batch % BATCHES];
    for (size_t i = 0; i < BATCH && batch * BATCH + i < repeats; i++) {
      if (handover->uses_malloc) {
        blocks[i] = malloc(SMALL_SIZE);
      } else {
        must(anydev_alloc(tested.device, ANYDEV_MEMORY_DEVICE, SMALL_SIZE, &blocks[i]));
      }
    }
    atomic_store_explicit(&handover->filled, batch + 1, memory_order_release);
  }
}

static void consume(void *context, size_t repeats) {
  struct handover *handover = context;
  for (size_t batch = 0; batch * BATCH < repeats; batch++) {
    while (atomic_load_explicit(&handover->filled, memory_order_acquire) == batch) {
      os_yield();
    }
    void **blocks = handover->blocks[batch % BATCHES];
    for (size_t i = 0; i < BATCH && batch * BATCH + i < repeats; i++) {
      if (handover->uses_malloc) {
        free(blocks[i]);
      } else {
        must(anydev_free(blocks[i]));
      }
    }
    atomic_store_explicit(&handover->emptied, batch + 1, memory_order_release);
  }
}

static void hand_over_with_anydev(void *unused, size_t repeats) {
  (void)unused;
  run_on_two_threads(produce, consume, &(struct handover){.uses_malloc = false}, repeats);
}

static void hand_over_with_malloc(void *unused, size_t repeats) {
  (void)unused;
  run_on_two_threads(produce, consume, &(struct handover){.uses_malloc = true}, repeats);
}

static void measure_alloc_handed_over(void) {
  race_pool(
      &(struct race){.contenders = {{"anydev", hand_over_with_anydev, .prepare = note_reserved},
                                    {"anydev, one thread", .run = with_anydev},
                                    {"malloc", .run = hand_over_with_malloc}}});
  note_reserved(NULL);
}

// ---- A random mix of sizes

enum { MOST_BLOCKS = 256, MEAN_SIZE = 5 << 20 };

// Each doubling from 64 B to 64 MiB is as likely as the next.
static size_t random_size(size_t step) {
  size_t least = (size_t)64 << scramble(3 * step) % 20;
  return least + scramble(3 * step + 1) % least;
}

static void measure_pool_overhead(void) {
  struct {
    void *base;
    size_t size;
  } blocks[MOST_BLOCKS] = {0};
  size_t count = tested.is_quick ? 8 : MOST_BLOCKS;
  while (count > 8 && count * MEAN_SIZE > tested.info->memory_bytes / 3) {
    count /= 2;
  }
  baseline = pool_stats();
  uint64_t live = 0;
  for (size_t step = 0; step < 40 * count; step++) {
    size_t i = (scramble(3 * step + 2) >> 16) % count;
    if (blocks[i].base) check_and_free(blocks[i].base, blocks[i].size);
    live -= blocks[i].size;
    blocks[i].size = random_size(step);
    must(anydev_alloc(tested.device, ANYDEV_MEMORY_DEVICE, blocks[i].size, &blocks[i].base));
    live += blocks[i].size;
    if (live > tested.row.live_bytes) tested.row.live_bytes = live;
    note_reserved(NULL);
  }
  for (size_t i = 0; i < count; i++) {
    if (blocks[i].base) check_and_free(blocks[i].base, blocks[i].size);
  }
  check_all_freed();
}

// ---- Queries

static void measure_pointer_query(void) {
  struct queries *queries = must_malloc(sizeof *queries);
  queries->asked = 0;
  for (size_t i = 0; i < QUERIED_COUNT; i++) {
    queries->bases[i] = tested.apis[0]->calls->alloc(tested.apis[0], QUERIED_SIZE);
  }
  record_race(&(struct race){.contenders = {{"anydev", query_pointers, .context = queries}}});
  for (size_t i = 0; i < QUERIED_COUNT; i++) {
    check_and_free(queries->bases[i], QUERIED_SIZE);
  }
  free(queries);
}

const struct work pool_works[] = {
    {"alloc-free", "alloc + free of 4 KiB", measure_alloc},
    {"alloc-threads", "alloc + free on each of two threads", measure_alloc_on_two_threads},
    {"alloc-busy", "alloc + free while a queue is busy", measure_alloc_while_busy},
    {"alloc-handover", "alloc, and free on another thread", measure_alloc_handed_over},
    {"alloc-queued", "alloc + free in queue order", measure_alloc_in_queue_order},
    {"pool-overhead", "a random mix of 64 B to 64 MiB", measure_pool_overhead},
    {"pool-query", "pointer query among 100,000 allocations", measure_pointer_query},
    {0},
};
