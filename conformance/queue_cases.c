// Order, events, time and lifetimes.
#include "base/os/clock.h"
#include "conformance/suite.h"

static const uint64_t A_MINUTE = 60000000000;

static uint32_t *new_shared_word(struct fixture *f, uint32_t value) {
  uint32_t *word = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof *word);
  *word = value;
  return word;
}

static void churn_slowly(struct fixture *f, anydev_queue *queue, void *word) {
  uint32_t rounds = slow_rounds(f);
  EXPECT_OK(LAUNCH(queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(word), UINT(rounds)));
}

// Keeps the queue busy with copies, for a device that runs no kernel, and returns the device word
// in which they leave `value`. Until then it is 0.
static uint32_t *copy_slowly(struct fixture *f, uint32_t value) {
  enum { WORDS = 1 << 20, HOPS = 8 };
  uint32_t *ends[] = {new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[WORDS])),
                      new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[WORDS]))};
  uint32_t *word = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof *word);
  EXPECT_OK(anydev_copy(f->queue, word, &(uint32_t){0}, sizeof *word));
  EXPECT_OK(anydev_copy(f->queue, ends[0] + WORDS - 1, &value, sizeof value));
  for (int hop = 0; hop < HOPS; hop++) {
    EXPECT_OK(anydev_copy(f->queue, ends[1 - hop % 2], ends[hop % 2], sizeof(uint32_t[WORDS])));
  }
  EXPECT_OK(anydev_copy(f->queue, word, ends[HOPS % 2] + WORDS - 1, sizeof *word));
  return word;
}

// Reading through another queue shows whether the first had finished.
static void a_sync_waits_for_copies(struct fixture *f) {
  anydev_queue *other = new_queue(f->device, 0);
  uint32_t *word = copy_slowly(f, 21);
  EXPECT_OK(anydev_queue_sync(f->queue));
  expect_sequence(other, word, 1, 21);
}

static void timed_and_endless_waits_see_copies_end(struct fixture *f) {
  anydev_queue *other = new_queue(f->device, 0);
  const uint64_t timeouts[] = {A_MINUTE, ANYDEV_FOREVER};
  for (uint32_t i = 0; i < COUNT_OF(timeouts); i++) {
    uint32_t *word = copy_slowly(f, 22 + i);
    EXPECT_OK(anydev_event_wait(new_event(f->queue), timeouts[i]));
    expect_sequence(other, word, 1, 22 + i);
  }
}

static void an_event_orders_another_queue_after_copies(struct fixture *f) {
  anydev_queue *other = new_queue(f->device, 0);
  uint32_t *word = copy_slowly(f, 24);
  EXPECT_OK(anydev_queue_wait_event(other, new_event(f->queue)));
  expect_sequence(other, word, 1, 24);
}

static void copies_and_fills_run_in_order(struct fixture *f) {
  enum { STEPS = 100 };
  uint32_t *cell = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
  uint32_t *log = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[STEPS]));
  for (uint32_t i = 0; i < STEPS; i++) {
    EXPECT_OK(anydev_fill(f->queue, cell, &i, 4, 4));
    EXPECT_OK(anydev_copy(f->queue, log + i, cell, 4));
  }
  expect_sequence(f->queue, log, STEPS, 0);
}

static void kernels_run_in_order(struct fixture *f) {
  void *left = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 400);
  void *right = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 400);
  anydev_kernel *add = basic_kernel(f, "add");
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), 100, ANYDEV_PTR(left), UINT(0)));
  for (uint32_t i = 1; i <= 100; i++) {
    EXPECT_OK(LAUNCH(f->queue, add, 100, ANYDEV_PTR(right), ANYDEV_PTR(left), UINT(i)));
    EXPECT_OK(LAUNCH(f->queue, add, 100, ANYDEV_PTR(left), ANYDEV_PTR(right), UINT(1)));
  }
  expect_sequence(f->queue, left, 100, 5050 + 100);
}

static void work_finishes_with_only_polling(struct fixture *f) {
  uint32_t *word = new_shared_word(f, 0);
  EXPECT_OK(anydev_fill(f->queue, word, &(uint32_t){9}, 4, 4));
  anydev_event *event = new_event(f->queue);
  EXPECT_OK(anydev_event_wait(event, A_MINUTE));
  EXPECT_EQUAL(*word, 9);
  EXPECT_OK(anydev_event_wait(event, 0));
  EXPECT_OK(anydev_event_wait(event, ANYDEV_FOREVER));
}

static void a_wait_that_succeeds_has_seen_the_work_end(struct fixture *f) {
  uint32_t *word = new_shared_word(f, 5);
  churn_slowly(f, f->queue, word);
  anydev_event *event = new_event(f->queue);
  anydev_status status = anydev_event_wait(event, 0);
  for (int i = 0; status == ANYDEV_ERROR_TIMEOUT && i < 600000; i++) {
    status = anydev_event_wait(event, 100000);
  }
  EXPECT_OK(status);
  EXPECT_EQUAL(*word, churned(5, slow_rounds(f)));
}

static void an_event_orders_another_queue(struct fixture *f) {
  anydev_queue *other = new_queue(f->device, 0);
  void *word = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
  uint32_t *result = new_shared_word(f, 0);
  EXPECT_OK(anydev_fill(f->queue, word, &(uint32_t){11}, 4, 4));
  churn_slowly(f, f->queue, word);
  anydev_event *event;
  EXPECT_OK(anydev_event_record(f->queue, &event));
  EXPECT_OK(anydev_queue_wait_event(other, event));
  EXPECT_OK(anydev_event_destroy(event));
  EXPECT_OK(anydev_copy(other, result, word, 4));
  EXPECT_OK(anydev_queue_sync(other));
  EXPECT_EQUAL(*result, churned(11, slow_rounds(f)));
}

static void two_queues_can_take_turns(struct fixture *f) {
  anydev_queue *queues[] = {f->queue, new_queue(f->device, 0)};
  uint32_t *word = new_shared_word(f, 0);
  for (int turn = 0; turn < 100; turn++) {
    EXPECT_OK(LAUNCH(queues[turn % 2], basic_kernel(f, "add"), 1, ANYDEV_PTR(word),
                     ANYDEV_PTR(word), UINT(turn)));
    EXPECT_OK(anydev_queue_wait_event(queues[1 - turn % 2], new_event(queues[turn % 2])));
  }
  EXPECT_OK(anydev_queue_sync(queues[0]));
  EXPECT_EQUAL(*word, 4950);
}

static void a_copy_from_host_memory_reads_what_the_copy_before_it_wrote(struct fixture *f) {
  void *first = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
  void *second = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
  uint32_t *middle = new_memory(f->device, ANYDEV_MEMORY_HOST, 4);
  *middle = 0;
  EXPECT_OK(anydev_fill(f->queue, first, &(uint32_t){6}, 4, 4));
  churn_slowly(f, f->queue, first);
  EXPECT_OK(anydev_copy(f->queue, middle, first, 4));
  EXPECT_OK(anydev_copy(f->queue, second, middle, 4));
  expect_sequence(f->queue, second, 1, churned(6, slow_rounds(f)));
}

static void an_event_between_launches_loses_nothing_of_shared_memory(struct fixture *f) {
  uint32_t *word = new_shared_word(f, 4);
  for (int i = 0; i < 3; i++) {
    churn_slowly(f, f->queue, word);
    new_event(f->queue);
  }
  EXPECT_OK(anydev_queue_sync(f->queue));
  EXPECT_EQUAL(*word, churned(4, 3 * slow_rounds(f)));
}

static void device_sync_waits_for_every_queue(struct fixture *f) {
  uint32_t *words[] = {new_shared_word(f, 1), new_shared_word(f, 2), new_shared_word(f, 3)};
  churn_slowly(f, f->queue, words[0]);
  churn_slowly(f, anydev_default_queue(f->device), words[1]);
  churn_slowly(f, new_queue(f->device, 0), words[2]);
  EXPECT_OK(anydev_device_sync(f->device));
  for (uint32_t i = 0; i < COUNT_OF(words); i++) {
    EXPECT_EQUAL(*words[i], churned(i + 1, slow_rounds(f)));
  }
}

static void destroying_a_queue_waits_and_its_events_live_on(struct fixture *f) {
  uint32_t *word = new_shared_word(f, 8);
  uint32_t rounds = slow_rounds(f);
  anydev_queue *queue;
  EXPECT_OK(anydev_queue_create(f->device, 0, &queue));
  churn_slowly(f, queue, word);
  anydev_event *event = new_event(queue);
  EXPECT_OK(anydev_queue_destroy(queue));
  EXPECT_EQUAL(*word, churned(8, rounds));
  EXPECT_OK(anydev_event_wait(event, 0));
  EXPECT_OK(anydev_queue_wait_event(f->queue, event));
}

static void the_default_queue_is_one_and_cannot_be_destroyed(struct fixture *f) {
  anydev_queue *queue = anydev_default_queue(f->device);
  EXPECT(queue && queue == anydev_default_queue(f->device));
  EXPECT(anydev_queue_device(queue) == f->device);
  EXPECT_ERROR(anydev_queue_destroy(queue), INVALID_ARGUMENT, "default queue");
  EXPECT_OK(anydev_queue_sync(queue));
}

static void profiling_measures_the_work_between_events(struct fixture *f) {
  anydev_queue *queue = new_queue(f->device, ANYDEV_QUEUE_PROFILING);
  uint32_t *word = new_shared_word(f, 1);
  slow_rounds(f);
  double started = os_now_seconds();
  anydev_event *start = new_event(queue);
  churn_slowly(f, queue, word);
  anydev_event *end = new_event(queue);
  uint64_t elapsed;
  EXPECT_ERROR(anydev_event_elapsed(start, new_event(f->queue), &elapsed), INVALID_ARGUMENT,
               "ANYDEV_QUEUE_PROFILING");
  EXPECT_OK(skip_if_unsupported(anydev_event_elapsed(start, end, &elapsed)));
  // The work lies within what the host saw, however slow either is. The rest allows for a coarse
  // clock.
  EXPECT(elapsed > 0 && (double)elapsed / 1e9 < 2 * (os_now_seconds() - started) + 0.02);
  EXPECT_ERROR(anydev_event_elapsed(end, start, &elapsed), INVALID_ARGUMENT, "before");
}

struct teamwork {
  anydev_queue *common_queue;
  anydev_kernel *iota, *add;
};

static bool do_one_round(const struct teamwork *work, anydev_queue *queue, uint32_t tag) {
  enum { COUNT = 32 };
  anydev_device *device = anydev_queue_device(queue);
  void *middle = NULL;
  void *result = NULL;
  bool is_right = !anydev_alloc(device, all_kinds[tag % 3], sizeof(uint32_t[COUNT]), &middle) &&
                  !anydev_alloc(device, ANYDEV_MEMORY_SHARED, sizeof(uint32_t[COUNT]), &result) &&
                  !LAUNCH(queue, work->iota, COUNT, ANYDEV_PTR(middle), UINT(tag)) &&
                  !LAUNCH(queue, work->add, COUNT, ANYDEV_PTR(result), ANYDEV_PTR(middle), UINT(1));
  is_right = !anydev_free(middle) && is_right && !anydev_queue_sync(queue);
  for (uint32_t i = 0; is_right && i < COUNT; i++) {
    is_right = ((uint32_t *)result)[i] == tag + i + 1;
  }
  return !anydev_free(result) && is_right;
}

static bool do_rounds(const void *context, int thread) {
  const struct teamwork *work = context;
  anydev_queue *own;
  bool is_right = !anydev_queue_create(anydev_queue_device(work->common_queue), 0, &own);
  for (uint32_t round = 0; is_right && round < 40; round++) {
    is_right =
        do_one_round(work, round % 2 ? own : work->common_queue, (uint32_t)thread << 16 | round);
  }
  return !anydev_queue_destroy(own) && is_right;
}

static void threads_can_share_a_queue_and_kernels(struct fixture *f) {
  struct teamwork work = {f->queue, basic_kernel(f, "iota"), basic_kernel(f, "add")};
  expect_on_threads(4, do_rounds, &work);
}

const struct behaviour queue_behaviours[] = {
    BEHAVIOUR(a_sync_waits_for_copies),
    BEHAVIOUR(copies_and_fills_run_in_order),
    BEHAVIOUR(kernels_run_in_order),
    BEHAVIOUR(a_copy_from_host_memory_reads_what_the_copy_before_it_wrote),
    BEHAVIOUR(device_sync_waits_for_every_queue),
    BEHAVIOUR(destroying_a_queue_waits_and_its_events_live_on),
    BEHAVIOUR(the_default_queue_is_one_and_cannot_be_destroyed),
    BEHAVIOUR(threads_can_share_a_queue_and_kernels),
    {NULL, NULL},
};

const struct behaviour event_behaviours[] = {
    BEHAVIOUR(work_finishes_with_only_polling),
    BEHAVIOUR(timed_and_endless_waits_see_copies_end),
    BEHAVIOUR(a_wait_that_succeeds_has_seen_the_work_end),
    BEHAVIOUR(an_event_orders_another_queue_after_copies),
    BEHAVIOUR(an_event_orders_another_queue),
    BEHAVIOUR(two_queues_can_take_turns),
    BEHAVIOUR(an_event_between_launches_loses_nothing_of_shared_memory),
    {NULL, NULL},
};

const struct behaviour profiling_behaviours[] = {
    BEHAVIOUR(profiling_measures_the_work_between_events),
    {NULL, NULL},
};
