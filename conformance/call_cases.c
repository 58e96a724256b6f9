// Calls of the application's functions in a queue's order.
#include <string.h>

#include "conformance/suite.h"

int double_word(void *word) {
  *(uint32_t *)word *= 2;
  return 0;
}

int return_seven(void *unused) {
  (void)unused;
  return 7;
}

static void calls_take_turns_with_copies_and_fills(struct fixture *f) {
  for (size_t kind = 1; kind < COUNT_OF(all_kinds); kind++) {
    uint32_t *word = new_memory(f->device, all_kinds[kind], 4);
    void *away = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
    *word = 0;
    EXPECT_OK(anydev_fill(f->queue, away, &(uint32_t){3}, 4, 4));
    for (int i = 0; i < 10; i++) {
      EXPECT_OK(anydev_copy(f->queue, word, away, 4));
      EXPECT_OK(anydev_queue_call(f->queue, double_word, word));
      EXPECT_OK(anydev_copy(f->queue, away, word, 4));
    }
    expect_sequence(f->queue, away, 1, 3 << 10);
  }
}

// Some drivers take the source of a copy from memory that is not theirs as it is submitted.
static void a_copy_from_plain_memory_takes_what_a_call_wrote(struct fixture *f) {
  uint32_t *words = new_plain_memory(12);
  void *away = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 8);
  anydev_queue *other = new_queue(f->device, 0);
  words[0] = 3;
  words[2] = 13;
  EXPECT_OK(anydev_queue_call(f->queue, double_word, words));
  EXPECT_OK(anydev_copy(f->queue, away, words, 4));
  expect_sequence(f->queue, away, 1, 6);
  EXPECT_OK(anydev_queue_call(other, double_word, words));
  EXPECT_OK(anydev_queue_wait_event(f->queue, new_event(other)));
  EXPECT_OK(anydev_copy_2d(f->queue, away, 4, words, 8, 4, 2));
  expect_sequence(f->queue, away, 2, 12);
}

static void a_call_sees_what_kernels_wrote_and_they_see_what_it_wrote(struct fixture *f) {
  uint32_t rounds = slow_rounds(f);
  for (size_t kind = 1; kind < COUNT_OF(all_kinds); kind++) {
    uint32_t *word = new_memory(f->device, all_kinds[kind], 4);
    *word = 5;
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(word), UINT(rounds)));
    EXPECT_OK(anydev_queue_call(f->queue, double_word, word));
    EXPECT_OK(anydev_queue_call(f->queue, double_word, word));
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(word), UINT(1)));
    EXPECT_OK(anydev_queue_sync(f->queue));
    EXPECT_EQUAL(*word, churned(churned(5, rounds) * 4, 1));
  }
}

static void an_event_waits_for_a_call(struct fixture *f) {
  uint32_t *word = new_plain_memory(4);
  anydev_queue *other = new_queue(f->device, 0);
  *word = 21;
  EXPECT_OK(anydev_queue_call(f->queue, double_word, word));
  EXPECT_OK(anydev_queue_wait_event(other, new_event(f->queue)));
  EXPECT_OK(anydev_queue_call(other, double_word, word));
  EXPECT_OK(anydev_event_wait(new_event(other), 60000000000));
  EXPECT_EQUAL(*word, 84);
}

static void a_call_that_fails_fails_its_queue_from_there_on(struct fixture *f) {
  uint32_t *word = new_plain_memory(4);
  anydev_queue *other = new_queue(f->device, 0);
  *word = 1;
  anydev_event *before = new_event(f->queue);
  EXPECT_OK(anydev_queue_call(f->queue, return_seven, NULL));
  EXPECT_OK(anydev_queue_call(f->queue, double_word, word));
  anydev_event *after = new_event(f->queue);
  EXPECT_OK(anydev_queue_wait_event(other, after));
  EXPECT_ERROR(anydev_event_wait(after, ANYDEV_FOREVER), BACKEND, "returned 7");
  EXPECT_OK(anydev_event_wait(before, ANYDEV_FOREVER));
  EXPECT_ERROR(anydev_queue_sync(other), BACKEND, "returned 7");
  EXPECT_ERROR(anydev_queue_sync(f->queue), BACKEND, "anydev_queue_call returned 7");
  EXPECT_OK(anydev_queue_sync(f->queue));
  EXPECT_EQUAL(*word, 2);
}

static bool was_refused(anydev_status status, const char *function) {
  return status == ANYDEV_ERROR_INVALID_ARGUMENT && strstr(anydev_last_error(), function);
}

static int wait_for_own_queue(void *queue) {
  anydev_event *event;
  return !was_refused(anydev_queue_sync(queue), "anydev_queue_sync cannot be called from") ||
         !was_refused(anydev_device_sync(anydev_queue_device(queue)), "anydev_device_sync") ||
         !was_refused(anydev_event_record(queue, &event), "anydev_event_record") ||
         !was_refused(anydev_queue_call(queue, return_seven, NULL), "anydev_queue_call") ||
         !was_refused(anydev_queue_destroy(queue), "anydev_queue_destroy");
}

static void a_call_that_would_wait_for_itself_is_refused(struct fixture *f) {
  EXPECT_ERROR(anydev_queue_call(f->queue, NULL, NULL), INVALID_ARGUMENT, "function is NULL");
  EXPECT_OK(anydev_queue_call(f->queue, wait_for_own_queue, f->queue));
  EXPECT_OK(anydev_queue_sync(f->queue));
}

const struct behaviour call_behaviours[] = {
    BEHAVIOUR(calls_take_turns_with_copies_and_fills),
    BEHAVIOUR(a_copy_from_plain_memory_takes_what_a_call_wrote),
    BEHAVIOUR(a_call_sees_what_kernels_wrote_and_they_see_what_it_wrote),
    BEHAVIOUR(an_event_waits_for_a_call),
    BEHAVIOUR(a_call_that_fails_fails_its_queue_from_there_on),
    BEHAVIOUR(a_call_that_would_wait_for_itself_is_refused),
    {NULL, NULL},
};
