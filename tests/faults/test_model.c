// Sixteen threads use the pools and queues at random, and pass allocations to each other. Each
// allocation has one value in all of its words, which kernels and reads check, and a claim.
//
// ANYDEV_TEST_SEED repeats each thread's choices, though not their timing. ANYDEV_TEST_MOVES sets
// how many each makes.
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "claims.h"
#include "random.h"
#include "support/harness.h"

enum { THREADS = 16, HELD = 8, MAX_DEVICES = 5, MAILBOXES = 8, DEFAULT_MOVES = 1500 };

#define CPU "[plugin cpu]\nthreads = 3\n"
#define PEERS FAKE("peers") "devices = 2\nmemory = pointer\npeers = yes\n"
#define SYNCHRONOUS FAKE("synchronous") "omit = queues, fill\n"

// The fake runs work late, so it finds early reuse. Its lock orders threads, so TSan sees more
// without it.
static const char *const configs[] = {
    CPU,
    FAKE("buffers") "[plugin cpu]\nenabled = no\n",
    CPU FAKE("buffers") PEERS SYNCHRONOUS,
};

struct allocation {
  uint32_t *words; // NULL in an empty place
  size_t count;
  uint32_t value; // once its work has run
  int device;
  anydev_memory_kind kind;
  struct claim *claim;
  // What its next use must follow, if anything: one of its holder's queues, or else an event.
  anydev_queue *queue;
  anydev_event *event;
};

struct actor {
  pthread_t thread;
  uint64_t random;
  anydev_queue *queues[MAX_DEVICES];
  struct allocation held[HELD];
};

static uint64_t seed, move_count;
static int device_count;
static anydev_device *devices[MAX_DEVICES];
static anydev_kernel *kernels[MAX_DEVICES];

static struct mailbox {
  pthread_mutex_t lock;
  struct allocation allocation;
} mailboxes[MAILBOXES];

static size_t choose(struct actor *actor, size_t limit) {
  return random_below(&actor->random, limit);
}

static size_t size_of(const struct allocation *allocation) {
  return allocation->count * sizeof(uint32_t);
}

// ---- Contents

static void check_words(const uint32_t *words, size_t count, uint32_t value) {
  for (size_t i = 0; i < count; i++) {
    if (words[i] != value) ck_abort_msg("word %zu of %zu is %x, not %x", i, count, words[i], value);
  }
}

static void set_words(uint32_t *words, size_t count, uint32_t value) {
  for (size_t i = 0; i < count; i++) {
    words[i] = value;
  }
}

static int check_and_count_up(const anydev_host_share *share) {
  const struct allocation *allocation = share->args[1];
  check_words(share->args[0], allocation->count, allocation->value);
  set_words(share->args[0], allocation->count, allocation->value + 1);
  claim_release(allocation->claim);
  return 0;
}

// ---- Order

static void turn_queue_into_event(struct allocation *allocation) {
  if (allocation->queue) ASSERT_OK(anydev_event_record(allocation->queue, &allocation->event));
  allocation->queue = NULL;
}

static void forget_order(struct allocation *allocation) {
  ASSERT_OK(anydev_event_destroy(allocation->event));
  allocation->event = NULL;
  allocation->queue = NULL;
}

static anydev_queue *bring_to(anydev_queue *queue, struct allocation *allocation) {
  if (allocation->queue == queue) return queue;
  turn_queue_into_event(allocation);
  if (allocation->event) ASSERT_OK(anydev_queue_wait_event(queue, allocation->event));
  forget_order(allocation);
  return allocation->queue = queue;
}

static anydev_queue *own_queue(struct actor *actor, struct allocation *allocation) {
  return bring_to(actor->queues[allocation->device], allocation);
}

static anydev_queue *any_queue(struct actor *actor, struct allocation *allocation) {
  if (choose(actor, 2)) return own_queue(actor, allocation);
  return bring_to(actor->queues[choose(actor, (size_t)device_count)], allocation);
}

// ---- Moves, each on an allocation that exists

static void fill(struct actor *actor, struct allocation *allocation) {
  allocation->value = (uint32_t)choose(actor, UINT32_MAX);
  ASSERT_OK(anydev_fill(any_queue(actor, allocation), allocation->words, &allocation->value,
                        sizeof allocation->value, size_of(allocation)));
}

static void launch(struct actor *actor, struct allocation *allocation) {
  anydev_queue *queue = own_queue(actor, allocation);
  anydev_range range = anydev_range_1d(1);
  anydev_arg args[] = {ANYDEV_PTR(allocation->words), ANYDEV_VALUE(*allocation)};
  claim_retain(allocation->claim);
  ASSERT_OK(anydev_launch(queue, kernels[allocation->device], &range, args, COUNT_OF(args)));
  allocation->value++;
}

static void copy(struct actor *actor, struct allocation *to) {
  struct allocation *from = &actor->held[choose(actor, HELD)];
  if (from == to || from->count < to->count) return;
  anydev_queue *queue = bring_to(any_queue(actor, to), from);
  size_t offset = choose(actor, from->count - to->count + 1);
  ASSERT_OK(anydev_copy(queue, to->words, from->words + offset, size_of(to)));
  to->value = from->value;
}

static void read_back(struct actor *actor, struct allocation *allocation) {
  uint32_t *words = malloc(size_of(allocation));
  ASSERT_OK(
      anydev_copy(any_queue(actor, allocation), words, allocation->words, size_of(allocation)));
  check_words(words, allocation->count, allocation->value);
  free(words);
}

static void wait_and_touch(struct actor *actor, struct allocation *allocation) {
  if (choose(actor, 2)) turn_queue_into_event(allocation);
  if (allocation->queue) ASSERT_OK(anydev_queue_sync(allocation->queue));
  if (allocation->event) ASSERT_OK(anydev_event_wait(allocation->event, ANYDEV_FOREVER));
  forget_order(allocation);
  if (allocation->kind == ANYDEV_MEMORY_DEVICE) return;
  check_words(allocation->words, allocation->count, allocation->value);
  set_words(allocation->words, allocation->count, ++allocation->value);
}

static void free_at_once(struct actor *actor, struct allocation *allocation) {
  (void)actor;
  forget_order(allocation);
  claim_release(allocation->claim);
  ASSERT_OK(anydev_free(allocation->words));
  *allocation = (struct allocation){0};
}

static void free_behind_a_kernel(struct actor *actor, struct allocation *allocation) {
  launch(actor, allocation);
  free_at_once(actor, allocation);
}

static void free_in_queue_order(struct actor *actor, struct allocation *allocation) {
  launch(actor, allocation);
  claim_note_queue_free(allocation->claim);
  claim_release(allocation->claim);
  ASSERT_OK(anydev_queue_free(allocation->queue, allocation->words));
  *allocation = (struct allocation){0};
}

// A temporary of any device is freed while this one's queue has yet to read it. Its successor is
// likely to be given the same memory if the pool forgets that.
static void copy_from_a_temporary(struct actor *actor, struct allocation *to) {
  anydev_device *owner = devices[choose(actor, (size_t)device_count)];
  uint32_t *temporary = allocate(owner, ANYDEV_MEMORY_HOST, size_of(to));
  set_words(temporary, to->count, ++to->value);
  ASSERT_OK(anydev_copy(own_queue(actor, to), to->words, temporary, size_of(to)));
  ASSERT_OK(anydev_free(temporary));
  uint32_t *successor = allocate(owner, ANYDEV_MEMORY_HOST, size_of(to));
  set_words(successor, to->count, ~to->value);
  ASSERT_OK(anydev_free(successor));
}

static void hand_over(struct actor *actor, struct allocation *allocation) {
  turn_queue_into_event(allocation);
  struct mailbox *mailbox = &mailboxes[choose(actor, MAILBOXES)];
  pthread_mutex_lock(&mailbox->lock);
  struct allocation received = mailbox->allocation;
  mailbox->allocation = *allocation;
  pthread_mutex_unlock(&mailbox->lock);
  *allocation = received;
}

// Its events outlive it, and some are another thread's by now.
static void drop_queue(struct actor *actor, int device) {
  anydev_queue *queue = actor->queues[device];
  for (struct allocation *held = actor->held; held < actor->held + HELD; held++) {
    if (held->queue == queue) turn_queue_into_event(held);
  }
  if (queue != anydev_default_queue(devices[device])) ASSERT_OK(anydev_queue_destroy(queue));
}

static void pick_queue(struct actor *actor, int device) {
  actor->queues[device] =
      choose(actor, 4) ? create_queue(devices[device]) : anydev_default_queue(devices[device]);
}

static void replace_queue(struct actor *actor, struct allocation *allocation) {
  drop_queue(actor, allocation->device);
  pick_queue(actor, allocation->device);
}

static void act_on_the_device(struct actor *actor, struct allocation *allocation) {
  anydev_device *device = devices[allocation->device];
  size_t choice = choose(actor, 4);
  if (choice == 0) ASSERT_OK(anydev_device_sync(device));
  if (choice == 1 && stats_of(device).live_bytes < size_of(allocation)) ck_abort_msg("too few");
  if (choice > 1) ASSERT_OK(anydev_pool_trim(device));
}

typedef void (*move)(struct actor *actor, struct allocation *allocation);

static move choose_move(struct actor *actor) {
  static const move common[] = {fill,
                                launch,
                                copy,
                                hand_over,
                                free_at_once,
                                free_behind_a_kernel,
                                free_in_queue_order,
                                copy_from_a_temporary};
  static const move waiting[] = {read_back, wait_and_touch, replace_queue, act_on_the_device};
  if (choose(actor, 6)) return common[choose(actor, COUNT_OF(common))];
  return waiting[choose(actor, COUNT_OF(waiting))];
}

// ---- Threads

// Few sizes, so that blocks are soon reused, and rarely one that has a slab to itself.
static size_t choose_count(struct actor *actor) {
  static const size_t counts[] = {64, 128, 1024};
  return (choose(actor, 64) ? counts[choose(actor, COUNT_OF(counts))] : 70000) - choose(actor, 64);
}

static void create(struct actor *actor, struct allocation *allocation) {
  struct allocation made = {.claim = claim_create()};
  made.count = choose_count(actor);
  made.device = (int)choose(actor, (size_t)device_count);
  made.kind = (anydev_memory_kind)choose(actor, 3);
  made.queue = choose(actor, 2) ? actor->queues[made.device] : NULL;
  if (!made.claim) {
    ASSERT_OK(anydev_device_sync(devices[made.device]));
    return;
  }
  void *pointer;
  ASSERT_OK(made.queue ? anydev_queue_alloc(made.queue, made.kind, size_of(&made), &pointer)
                       : anydev_alloc(devices[made.device], made.kind, size_of(&made), &pointer));
  if (!claim_addresses(made.claim, pointer, size_of(&made), made.queue)) {
    ck_abort_msg("%p was handed out while it was in use", pointer);
  }
  made.words = pointer;
  *allocation = made;
  if (made.queue || made.kind == ANYDEV_MEMORY_DEVICE) {
    fill(actor, allocation);
  } else {
    set_words(made.words, made.count, allocation->value = (uint32_t)choose(actor, UINT32_MAX));
  }
}

static void *act(void *context) {
  struct actor *actor = context;
  for (int device = 0; device < device_count; device++) {
    pick_queue(actor, device);
  }
  for (uint64_t i = 0; i < move_count; i++) {
    struct allocation *allocation = &actor->held[choose(actor, HELD)];
    (allocation->words ? choose_move(actor) : create)(actor, allocation);
  }
  for (int device = 0; device < device_count; device++) {
    drop_queue(actor, device);
  }
  return NULL;
}

// ---- The end

// Takes back what is still held, and counts it against the devices' statistics.
static void collect(struct allocation *allocation, anydev_pool_stats *stats) {
  if (!allocation->words) return;
  struct actor collector = {0};
  for (int device = 0; device < device_count; device++) {
    collector.queues[device] = anydev_default_queue(devices[device]);
  }
  stats[allocation->device].live_count--;
  stats[allocation->device].live_bytes -= size_of(allocation);
  read_back(&collector, allocation);
  free_at_once(&collector, allocation);
}

static void check_statistics(struct actor *actors) {
  anydev_pool_stats stats[MAX_DEVICES] = {{0}};
  for (int device = 0; device < device_count; device++) {
    stats[device] = stats_of(devices[device]);
  }
  for (int i = 0; i < THREADS * HELD; i++) {
    collect(&actors[i / HELD].held[i % HELD], stats);
  }
  for (int i = 0; i < MAILBOXES; i++) {
    collect(&mailboxes[i].allocation, stats);
  }
  for (int device = 0; device < device_count; device++) {
    ck_assert(stats[device].live_count == 0 && stats[device].live_bytes == 0);
    ASSERT_OK(anydev_device_sync(devices[device]));
  }
  for (int device = 0; device < device_count; device++) {
    ASSERT_OK(anydev_pool_trim(devices[device]));
    anydev_pool_stats last = stats_of(devices[device]);
    ck_assert_uint_eq(last.reserved_bytes, 0);
    ck_assert_uint_eq(last.driver_frees, last.driver_allocs);
  }
  ck_assert_int_eq(fake()->live_bytes, 0);
  ck_assert_int_eq(fake()->live_events, 0);
}

TABLE_TEST(the_pools_and_queues_follow_the_model, configs) {
  static struct actor actors[THREADS];
  use_config(configs[_i]);
  ASSERT_OK(anydev_device_select("*", 0, devices, MAX_DEVICES, &device_count));
  for (int device = 0; device < device_count; device++) {
    kernels[device] = host_kernel(devices[device], check_and_count_up, NULL);
  }
  for (int i = 0; i < MAILBOXES; i++) {
    pthread_mutex_init(&mailboxes[i].lock, NULL);
  }
  for (int i = 0; i < THREADS; i++) {
    actors[i].random = random_below(&seed, SIZE_MAX);
    ck_assert(pthread_create(&actors[i].thread, NULL, act, &actors[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(actors[i].thread, NULL);
  }
  check_statistics(actors);
}

static uint64_t number_from(const char *variable, uint64_t fallback) {
  const char *text = getenv(variable);
  return text && *text ? strtoull(text, NULL, 10) : fallback;
}

void add_tests(TCase *tests) {
  (void)tests;
  seed = number_from("ANYDEV_TEST_SEED", (uint64_t)time(NULL));
  move_count = number_from("ANYDEV_TEST_MOVES", DEFAULT_MOVES);
  printf("ANYDEV_TEST_SEED=%" PRIu64 "\n", seed);
  fflush(stdout);
}
