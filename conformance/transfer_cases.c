// Copies and fills, on one device and with its partners.
#include <string.h>

#include "conformance/suite.h"

// Sends noise through `first` and `second` at odd offsets, and checks that no other byte changed.
static void relay_noise(anydev_queue *queue, char *first, char *second, size_t size) {
  unsigned char *noise = new_noise(size, (uint32_t)(uintptr_t)first);
  unsigned char *seen = new_plain_memory(size);
  EXPECT_OK(anydev_copy(queue, first, noise, size));
  EXPECT_OK(anydev_fill(queue, second, "\x5a", 1, size));
  EXPECT_OK(anydev_copy(queue, second + 3, first + 7, size - 12));
  EXPECT_OK(anydev_copy(queue, seen, second, size));
  EXPECT(memcmp(seen + 3, noise + 7, size - 12) == 0);
  EXPECT(seen[0] == 0x5a && seen[2] == 0x5a && seen[size - 9] == 0x5a && seen[size - 1] == 0x5a);
}

static void copies_work_between_all_kinds_at_any_offset(struct fixture *f) {
  for (size_t i = 0; i < 9; i++) {
    relay_noise(f->queue, new_memory(f->device, all_kinds[i / 3], 10007),
                new_memory(f->device, all_kinds[i % 3], 10007), 10007);
  }
}

static void short_copies_move_exactly_their_bytes(struct fixture *f) {
  enum { SIZE = 48 };
  unsigned char *noise = new_noise(2 * SIZE, 3);
  char *memory = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 2 * SIZE);
  for (size_t length = 1; length <= 17; length++) {
    unsigned char expected[2 * SIZE];
    unsigned char seen[2 * SIZE];
    memcpy(expected, noise, sizeof expected);
    memcpy(seen, noise, sizeof seen);
    EXPECT_OK(anydev_copy(f->queue, memory, noise, sizeof expected));
    // In from the host, across the device, and out again.
    EXPECT_OK(anydev_copy(f->queue, memory + length, noise + SIZE, length));
    EXPECT_OK(anydev_copy(f->queue, memory + SIZE + 1, memory + length, length));
    EXPECT_OK(anydev_copy(f->queue, seen + length, memory + SIZE + 1, length));
    memcpy(expected + length, noise + SIZE, length);
    EXPECT(memcmp(seen, expected, sizeof seen) == 0);
    EXPECT_OK(anydev_copy(f->queue, seen, memory, sizeof seen));
    memcpy(expected + SIZE + 1, noise + SIZE, length);
    EXPECT(memcmp(seen, expected, sizeof seen) == 0);
  }
}

static void a_large_copy_arrives_whole(struct fixture *f) {
  size_t size = (9 << 20) + 5;
  relay_noise(f->queue, new_memory(f->device, ANYDEV_MEMORY_DEVICE, size),
              new_memory(f->device, ANYDEV_MEMORY_DEVICE, size), size);
}

static void a_copy_within_one_allocation_works(struct fixture *f) {
  unsigned char *noise = new_noise(200, 1);
  for (size_t i = 0; i < COUNT_OF(all_kinds); i++) {
    char *memory = new_memory(f->device, all_kinds[i], 200);
    unsigned char seen[200];
    EXPECT_OK(anydev_copy(f->queue, memory, noise, 200));
    EXPECT_OK(anydev_copy(f->queue, memory + 100, memory, 100));
    EXPECT_OK(anydev_copy(f->queue, seen, memory, 200));
    EXPECT(memcmp(seen, noise, 100) == 0 && memcmp(seen + 100, noise, 100) == 0);
  }
}

static void a_copy_is_done_with_plain_memory_when_it_returns(struct fixture *f) {
  uint32_t rounds = slow_rounds(f);
  uint32_t *words = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 8);
  uint32_t plain = 41;
  EXPECT_OK(anydev_copy(f->queue, words, &plain, 4));
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(words), UINT(rounds)));
  EXPECT_OK(anydev_copy(f->queue, words + 1, &plain, 4));
  memset(&plain, 0, sizeof plain);
  EXPECT_OK(anydev_copy(f->queue, &plain, words, 4));
  EXPECT_EQUAL(plain, churned(41, rounds));
  expect_sequence(f->queue, words + 1, 1, 41);
}

static void plain_memory_can_be_at_both_ends(struct fixture *f) {
  relay_noise(f->queue, new_plain_memory(1001), new_plain_memory(1001), 1001);
}

static void bad_copies_are_refused_and_change_nothing(struct fixture *f) {
  char *memory = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 100);
  char plain[200] = {0};
  void *freed;
  EXPECT_OK(anydev_fill(f->queue, memory, &(uint32_t){5}, 4, 100));
  EXPECT_OK(anydev_alloc(f->device, ANYDEV_MEMORY_DEVICE, 100, &freed));
  EXPECT_OK(anydev_free(freed));
  EXPECT_ERROR(anydev_copy(f->queue, memory, plain, 101), INVALID_ARGUMENT, "out of bounds");
  EXPECT_ERROR(anydev_copy(f->queue, plain, memory + 99, 2), INVALID_ARGUMENT, "out of bounds");
  EXPECT_ERROR(anydev_copy(f->queue, memory + 1, plain, SIZE_MAX), INVALID_ARGUMENT, "bounds");
  EXPECT_ERROR(anydev_copy(f->queue, memory + 10, memory, 11), INVALID_ARGUMENT, "overlap");
  EXPECT_ERROR(anydev_copy(f->queue, plain, plain + 10, 11), INVALID_ARGUMENT, "overlap");
  EXPECT_ERROR(anydev_copy(f->queue, NULL, plain, 1), INVALID_ARGUMENT, "NULL");
  EXPECT_ERROR(anydev_copy(f->queue, plain, freed, 1), INVALID_ARGUMENT, "freed");
  EXPECT_OK(anydev_copy(f->queue, NULL, NULL, 0));
  expect_sequence(f->queue, memory, 1, 5);
}

static void fills_take_every_pattern_size(struct fixture *f) {
  enum { SIZE = 4096, MARGIN = 384 };
  unsigned char *pattern = new_noise(128, 2);
  unsigned char *seen = new_plain_memory(SIZE);
  for (size_t i = 0; i < COUNT_OF(all_kinds); i++) {
    char *memory = new_memory(f->device, all_kinds[i], SIZE);
    for (size_t width = 1; width <= 128; width *= 2) {
      unsigned char lent[128];
      EXPECT_OK(anydev_fill(f->queue, memory, "", 1, SIZE));
      EXPECT_OK(anydev_fill(f->queue, memory + MARGIN + width, memcpy(lent, pattern, width), width,
                            SIZE - 2 * MARGIN - width));
      memset(lent, 0, sizeof lent);
      EXPECT_OK(anydev_copy(f->queue, seen, memory, SIZE));
      for (size_t at = 0; at < SIZE; at++) {
        bool is_inside = at >= MARGIN + width && at < SIZE - MARGIN;
        EXPECT_EQUAL(seen[at], is_inside ? pattern[at % width] : 0);
      }
    }
  }
}

static void a_large_fill_covers_everything(struct fixture *f) {
  size_t count = (3 << 17) + 3;
  uint64_t *words = new_memory(f->device, ANYDEV_MEMORY_SHARED, count * 8);
  EXPECT_OK(anydev_fill(f->queue, words, &(uint64_t){0x0102030405060708}, 8, count * 8));
  EXPECT_OK(anydev_queue_sync(f->queue));
  for (size_t i = 0; i < count; i++) {
    EXPECT_EQUAL(words[i], 0x0102030405060708);
  }
}

static void bad_fills_are_refused(struct fixture *f) {
  char *memory = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 1024);
  char pattern[256] = {0};
  EXPECT_ERROR(anydev_fill(f->queue, memory, pattern, 3, 9), INVALID_ARGUMENT, "power of two");
  EXPECT_ERROR(anydev_fill(f->queue, memory, pattern, 0, 8), INVALID_ARGUMENT, "power of two");
  EXPECT_ERROR(anydev_fill(f->queue, memory, pattern, 256, 512), INVALID_ARGUMENT, "128");
  EXPECT_ERROR(anydev_fill(f->queue, memory + 2, pattern, 4, 8), INVALID_ARGUMENT, "divide");
  EXPECT_ERROR(anydev_fill(f->queue, memory, pattern, 4, 6), INVALID_ARGUMENT, "divide");
  EXPECT_ERROR(anydev_fill(f->queue, memory, pattern, 4, 1028), INVALID_ARGUMENT, "out of bounds");
  EXPECT_ERROR(anydev_fill(f->queue, memory, NULL, 4, 8), INVALID_ARGUMENT, "NULL");
}

static void copies_cross_to_every_other_device(struct fixture *f) {
  anydev_device *others[MAX_PARTNERS];
  for (int other = find_partners(f, others); other-- > 0;) {
    anydev_queue *their_queue = new_queue(others[other], 0);
    for (size_t i = 0; i < 9; i++) {
      char *ours = new_memory(f->device, all_kinds[i / 3], 5003);
      char *theirs = new_memory(others[other], all_kinds[i % 3], 5003);
      relay_noise(i % 2 ? f->queue : their_queue, ours, theirs, 5003);
      relay_noise(i % 2 ? their_queue : f->queue, theirs, ours, 5003);
    }
  }
}

static void a_large_copy_crosses_to_every_other_device(struct fixture *f) {
  anydev_device *others[MAX_PARTNERS];
  size_t size = (13 << 20) + 1;
  char *ours = new_memory(f->device, ANYDEV_MEMORY_DEVICE, size);
  for (int other = find_partners(f, others); other-- > 0;) {
    char *theirs = new_memory(others[other], ANYDEV_MEMORY_DEVICE, size);
    relay_noise(f->queue, ours, theirs, size);
    relay_noise(f->queue, theirs, ours, size);
  }
}

static void every_other_device_can_wait_for_an_event(struct fixture *f) {
  anydev_device *others[MAX_PARTNERS];
  uint32_t rounds = slow_rounds(f);
  for (int other = find_partners(f, others); other-- > 0;) {
    anydev_queue *their_queue = new_queue(others[other], 0);
    void *ours = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
    void *theirs = new_memory(others[other], ANYDEV_MEMORY_DEVICE, 4);
    EXPECT_OK(anydev_fill(their_queue, theirs, &(uint32_t){3}, 4, 4));
    EXPECT_OK(anydev_queue_wait_event(f->queue, new_event(their_queue)));
    EXPECT_OK(anydev_copy(f->queue, ours, theirs, 4));
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(ours), UINT(rounds)));
    EXPECT_OK(anydev_queue_wait_event(their_queue, new_event(f->queue)));
    EXPECT_OK(anydev_copy(their_queue, theirs, ours, 4));
    expect_sequence(their_queue, theirs, 1, churned(3, rounds));
  }
}

static void another_devices_memory_and_kernels_are_refused(struct fixture *f) {
  anydev_kernel *iota = basic_kernel(f, "iota");
  anydev_device *others[MAX_PARTNERS];
  find_partners(f, others);
  anydev_device *other = others[0];
  anydev_arg theirs = ANYDEV_PTR(new_memory(other, ANYDEV_MEMORY_HOST, 64));
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, theirs, UINT(0)), INVALID_ARGUMENT,
               anydev_device_get_info(other)->id);
  EXPECT_ERROR(LAUNCH(new_queue(other, 0), iota, 1, theirs, UINT(0)), INVALID_ARGUMENT,
               "built for");
}

const struct behaviour copy_behaviours[] = {
    BEHAVIOUR(copies_work_between_all_kinds_at_any_offset),
    BEHAVIOUR(short_copies_move_exactly_their_bytes),
    BEHAVIOUR(a_large_copy_arrives_whole),
    BEHAVIOUR(a_copy_within_one_allocation_works),
    BEHAVIOUR(a_copy_is_done_with_plain_memory_when_it_returns),
    BEHAVIOUR(plain_memory_can_be_at_both_ends),
    BEHAVIOUR(bad_copies_are_refused_and_change_nothing),
    {NULL, NULL},
};

const struct behaviour fill_behaviours[] = {
    BEHAVIOUR(fills_take_every_pattern_size),
    BEHAVIOUR(a_large_fill_covers_everything),
    BEHAVIOUR(bad_fills_are_refused),
    {NULL, NULL},
};

const struct behaviour partner_behaviours[] = {
    BEHAVIOUR(copies_cross_to_every_other_device),
    BEHAVIOUR(a_large_copy_crosses_to_every_other_device),
    BEHAVIOUR(every_other_device_can_wait_for_an_event),
    BEHAVIOUR(another_devices_memory_and_kernels_are_refused),
    {NULL, NULL},
};
