// Pitched copies, checked against the same copy made by the host.
#include <string.h>

#include "conformance/suite.h"

struct shape {
  size_t to_offset, to_pitch, from_offset, from_pitch, row_bytes, rows;
};

static const struct shape shapes[] = {
    {3, 41, 7, 64, 37, 19}, {0, 16, 0, 48, 16, 30}, {5, 48, 1, 16, 16, 30},
    {2, 7, 4, 1, 1, 100},   {1, 20, 9, 20, 20, 9},  {6, 900, 2, 700, 300, 1},
};

enum { SMALL_BYTES = 1500 };

static anydev_status copy_shape(anydev_queue *queue, char *to, const char *from,
                                const struct shape *shape) {
  return anydev_copy_2d(queue, to + shape->to_offset, shape->to_pitch, from + shape->from_offset,
                        shape->from_pitch, shape->row_bytes, shape->rows);
}

// Both ends have `size` bytes, and may be the same memory. Every byte of `to` is checked.
static void expect_rows_to_arrive(anydev_queue *queue, char *to, char *from, size_t size,
                                  const struct shape *some, size_t count) {
  unsigned char *source = new_noise(size, 1);
  unsigned char *expected = to == from ? source : new_noise(size, 2);
  unsigned char *seen = new_plain_memory(size);
  EXPECT_OK(anydev_copy(queue, from, source, size));
  EXPECT_OK(anydev_copy(queue, to, expected, size));
  for (const struct shape *shape = some; shape < some + count; shape++) {
    EXPECT_OK(copy_shape(queue, to, from, shape));
    for (size_t row = 0; row < shape->rows; row++) {
      memcpy(expected + shape->to_offset + row * shape->to_pitch,
             source + shape->from_offset + row * shape->from_pitch, shape->row_bytes);
    }
    EXPECT_OK(anydev_copy(queue, seen, to, size));
    EXPECT(memcmp(seen, expected, size) == 0);
  }
}

// The kind after the last is plain memory.
static char *new_end(anydev_device *device, size_t kind) {
  if (kind == COUNT_OF(all_kinds)) return new_plain_memory(SMALL_BYTES);
  return new_memory(device, all_kinds[kind], SMALL_BYTES);
}

static void rows_move_between_all_kinds_and_leave_the_gaps(struct fixture *f) {
  for (size_t i = 0; i < 16; i++) {
    expect_rows_to_arrive(f->queue, new_end(f->device, i / 4), new_end(f->device, i % 4),
                          SMALL_BYTES, shapes, COUNT_OF(shapes));
  }
}

static void rows_may_interleave_in_one_allocation(struct fixture *f) {
  static const struct shape woven[] = {
      {32, 64, 0, 64, 32, 20}, {65, 64, 20, 64, 19, 20}, {10, 120, 40, 60, 25, 12}};
  for (size_t kind = 0; kind <= COUNT_OF(all_kinds); kind++) {
    char *memory = new_end(f->device, kind);
    expect_rows_to_arrive(f->queue, memory, memory, SMALL_BYTES, woven, COUNT_OF(woven));
  }
}

static void rows_follow_the_queues_earlier_work(struct fixture *f) {
  for (size_t kind = 0; kind < COUNT_OF(all_kinds); kind++) {
    uint32_t *table = new_memory(f->device, all_kinds[kind], sizeof(uint32_t[40][3]));
    uint32_t *column = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof(uint32_t[40]));
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), 120, ANYDEV_PTR(table), UINT(0)));
    EXPECT_OK(anydev_copy_2d(f->queue, column, 4, table + 1, 12, 4, 40));
    EXPECT_OK(anydev_queue_sync(f->queue));
    for (uint32_t row = 0; row < 40; row++) {
      EXPECT_EQUAL(column[row], 3 * row + 1);
    }
  }
}

static void bad_rows_are_refused(struct fixture *f) {
  char *left = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 1000);
  char *right = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 1000);
  EXPECT_OK(anydev_copy_2d(f->queue, left, 330, right, 10, 10, 4));
  EXPECT_OK(anydev_copy_2d(f->queue, NULL, 0, NULL, 0, 10, 0));
  EXPECT_OK(anydev_copy_2d(f->queue, NULL, 0, NULL, 0, 0, 10));
  static const struct {
    struct shape shape;
    const char *mention;
  } refusals[] = {
      {{1, 330, 0, 10, 10, 4}, "destination is out of bounds"},
      {{0, 10, 1, 330, 10, 4}, "source is out of bounds"},
      {{0, 9, 0, 10, 10, 4}, "destination has a pitch of 9"},
      {{0, 10, 0, 0, 10, 4}, "source has a pitch of 0"},
      {{0, SIZE_MAX / 2 + 1, 0, 10, 10, 3}, "cannot have 3 rows"},
  };
  for (size_t i = 0; i < COUNT_OF(refusals); i++) {
    EXPECT_ERROR(copy_shape(f->queue, left, right, &refusals[i].shape), INVALID_ARGUMENT,
                 refusals[i].mention);
  }
  // Only the last row of each meets the other.
  EXPECT_ERROR(copy_shape(f->queue, left, left, &(struct shape){0, 100, 51, 86, 10, 4}),
               INVALID_ARGUMENT, "overlap");
}

static void rows_cross_to_every_other_device(struct fixture *f) {
  anydev_device *others[MAX_PARTNERS];
  for (int other = find_partners(f, others); other-- > 0;) {
    for (size_t i = 0; i < 3; i++) {
      char *ours = new_end(f->device, i == 2 ? i : 0);
      char *theirs = new_end(others[other], i);
      expect_rows_to_arrive(f->queue, ours, theirs, SMALL_BYTES, shapes, 2);
      expect_rows_to_arrive(f->queue, theirs, ours, SMALL_BYTES, shapes, 2);
    }
  }
}

const struct behaviour row_behaviours[] = {
    BEHAVIOUR(rows_move_between_all_kinds_and_leave_the_gaps),
    BEHAVIOUR(rows_may_interleave_in_one_allocation),
    BEHAVIOUR(rows_follow_the_queues_earlier_work),
    BEHAVIOUR(bad_rows_are_refused),
    BEHAVIOUR(rows_cross_to_every_other_device),
    {NULL, NULL},
};
