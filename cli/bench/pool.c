// The works that allocate and free.
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "cli/bench/loops.h"
#include "cli/bench/session.h"
#include "cli/bench/works.h"

// ---- Watching the pool

static anydev_pool_stats baseline;

static anydev_pool_stats pool_stats(void) {
  anydev_pool_stats stats = {.struct_size = sizeof stats};
  must(anydev_pool_get_stats(session.device, &stats));
  return stats;
}

// The pool's own peak would include earlier works.
static void note_reserved(void *unused) {
  (void)unused;
  uint64_t reserved = pool_stats().reserved_bytes;
  if (reserved > baseline.reserved_bytes + session.row.reserved_bytes) {
    session.row.reserved_bytes = reserved - baseline.reserved_bytes;
  }
}

static void check_all_freed(void) {
  uint64_t live = pool_stats().live_count;
  if (live == baseline.live_count) return;
  give_up("wrong result from anydev: %lld allocations are left",
          (long long)(live - baseline.live_count));
}

static void race_pool(struct race *race) {
  baseline = pool_stats();
  session_race(race);
  check_all_freed();
}

// ---- Alloc + free

static void with_anydev(void *unused, size_t repeats) {
  (void)unused;
  alloc_and_free(session.device, ANYDEV_MEMORY_DEVICE, repeats);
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
  struct side *side;
  void *(*alloc)(struct side *side, size_t size);
  void (*free)(struct side *side, void *memory);
  void *neighbour;
};

static void with_driver(void *context, size_t repeats) {
  struct driver_loop *loop = context;
  side_enter(loop->side);
  if (!loop->neighbour) loop->neighbour = loop->alloc(loop->side, SMALL_SIZE);
  while (repeats--) {
    loop->free(loop->side, loop->alloc(loop->side, SMALL_SIZE));
  }
  side_leave(loop->side);
}

static void race_with_drivers(struct race *race, size_t first, bool is_queued) {
  struct driver_loop loops[MAX_CONTENDERS];
  size_t count = 0;
  for (size_t i = 1; i < session.side_count; i++) {
    struct side *side = session.sides[i];
    if (is_queued && !side->calls->queue_alloc) continue;
    loops[count] =
        (struct driver_loop){side, is_queued ? side->calls->queue_alloc : side->calls->alloc,
                             .free = is_queued ? side->calls->queue_free : side->calls->free};
    race->contenders[first + count] =
        (struct contender){side->name, with_driver, .context = &loops[count]};
    count++;
  }
  race_pool(race);
  for (struct driver_loop *loop = loops; loop < loops + count; loop++) {
    side_enter(loop->side);
    loop->free(loop->side, loop->neighbour);
    loop->side->calls->sync(loop->side);
    side_leave(loop->side);
  }
}

void measure_alloc(void) {
  struct race race = {
      .contenders = {{"anydev", .run = with_anydev}, {"malloc", .run = with_malloc}}};
  race_with_drivers(&race, 2, false);
}

static void in_queue_order(void *unused, size_t repeats) {
  (void)unused;
  while (repeats--) {
    void *memory;
    must(anydev_queue_alloc(session.queue, ANYDEV_MEMORY_DEVICE, SMALL_SIZE, &memory));
    must(anydev_queue_free(session.queue, memory));
  }
}

void measure_alloc_in_queue_order(void) {
  race_with_drivers(&(struct race){.contenders = {{"anydev", .run = in_queue_order}}}, 1, true);
}

static void twice_with_anydev(void *unused, size_t repeats) {
  run_on_two_threads(with_anydev, with_anydev, unused, repeats);
}

static void twice_with_malloc(void *unused, size_t repeats) {
  run_on_two_threads(with_malloc, with_malloc, unused, repeats);
}

void measure_alloc_on_two_threads(void) {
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
  must(anydev_fill(session.queue, load->memory, &(char){0}, 1, load->size));
  must(anydev_event_record(session.queue, &load->newer));
}

static void make_busy(void *load) {
  note_reserved(NULL);
  top_up(load);
  top_up(load);
}

static void make_idle(void *unused) {
  note_reserved(unused);
  must(anydev_queue_sync(session.queue));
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
void measure_alloc_while_busy(void) {
  bool is_large = session.info->type == ANYDEV_DEVICE_GPU && !session.is_quick;
  struct load load = {.size = is_large ? session_array_size() : 16 << 20};
  must(anydev_alloc(session.device, ANYDEV_MEMORY_DEVICE, load.size, &load.memory));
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
  _Alignas(64) atomic_size_t filled;
  _Alignas(64) atomic_size_t emptied;
};

static void produce(void *context, size_t repeats) {
  struct handover *handover = context;
  for (size_t batch = 0; batch * BATCH < repeats; batch++) {
    while (batch - atomic_load_explicit(&handover->emptied, memory_order_acquire) == BATCHES) {
      sched_yield();
    }
    void **blocks = handover->blocks[batch % BATCHES];
    for (size_t i = 0; i < BATCH && batch * BATCH + i < repeats; i++) {
      if (handover->uses_malloc) {
        blocks[i] = malloc(SMALL_SIZE);
      } else {
        must(anydev_alloc(session.device, ANYDEV_MEMORY_DEVICE, SMALL_SIZE, &blocks[i]));
      }
    }
    atomic_store_explicit(&handover->filled, batch + 1, memory_order_release);
  }
}

static void consume(void *context, size_t repeats) {
  struct handover *handover = context;
  for (size_t batch = 0; batch * BATCH < repeats; batch++) {
    while (atomic_load_explicit(&handover->filled, memory_order_acquire) == batch) {
      sched_yield();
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

void measure_alloc_handed_over(void) {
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

void measure_pool_overhead(void) {
  struct {
    void *base;
    size_t size;
  } blocks[MOST_BLOCKS] = {0};
  size_t count = session.is_quick ? 8 : MOST_BLOCKS;
  while (count > 8 && count * MEAN_SIZE > session.info->memory_bytes / 3) {
    count /= 2;
  }
  baseline = pool_stats();
  uint64_t live = 0;
  for (size_t step = 0; step < 40 * count; step++) {
    size_t i = (scramble(3 * step + 2) >> 16) % count;
    if (blocks[i].base) check_and_free(blocks[i].base, blocks[i].size);
    live -= blocks[i].size;
    blocks[i].size = random_size(step);
    must(anydev_alloc(session.device, ANYDEV_MEMORY_DEVICE, blocks[i].size, &blocks[i].base));
    live += blocks[i].size;
    if (live > session.row.live_bytes) session.row.live_bytes = live;
    note_reserved(NULL);
  }
  for (size_t i = 0; i < count; i++) {
    if (blocks[i].base) check_and_free(blocks[i].base, blocks[i].size);
  }
  check_all_freed();
}
