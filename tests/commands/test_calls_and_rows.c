// Host calls that block, and copies with enough rows to take each plugin's own path.
#include <semaphore.h>

#include "commands/rig.h"

// ---- Calls

struct blocker {
  sem_t has_begun, may_end;
  uint32_t *word;
};

static int block_and_add(void *context) {
  struct blocker *blocker = context;
  sem_post(&blocker->has_begun);
  sem_wait(&blocker->may_end);
  *blocker->word += 1;
  return 0;
}

// If a call held up its caller, or another queue, this would never end.
TEST(calls_that_block_hold_up_only_their_own_queues) {
  enum { QUEUES = 5 };
  start();
  anydev_queue *queues[QUEUES];
  anydev_event *ends[QUEUES];
  struct blocker blockers[QUEUES];
  for (uint32_t i = 0; i < QUEUES; i++) {
    queues[i] = create_queue(device);
    blockers[i].word = allocate(device, ANYDEV_MEMORY_HOST, 4);
    *blockers[i].word = i;
    sem_init(&blockers[i].has_begun, 0, 0);
    sem_init(&blockers[i].may_end, 0, 0);
  }
  uint32_t *on_device = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  uint32_t *on_host = allocate(device, ANYDEV_MEMORY_HOST, 4);
  for (int i = 0; i < QUEUES; i++) {
    ASSERT_OK(anydev_queue_call(queues[i], block_and_add, &blockers[i]));
    ASSERT_OK(anydev_queue_call(queues[i], block_and_add, &blockers[i]));
    ends[i] = record(queues[i]);
    sem_wait(&blockers[i].has_begun);
  }
  ASSERT_OK(anydev_fill(queue, on_device, &(uint32_t){77}, 4, 4));
  ASSERT_OK(anydev_copy(queue, on_host, on_device, 4));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_uint_eq(*on_host, 77);
  for (uint32_t i = QUEUES; i-- > 0;) {
    ASSERT_ERROR(anydev_event_wait(ends[i], 0), TIMEOUT, "");
    ASSERT_OK(anydev_copy(queues[i], on_host, on_device, 4));
    sem_post(&blockers[i].may_end);
    sem_post(&blockers[i].may_end);
    ASSERT_OK(anydev_queue_sync(queues[i]));
    ck_assert_uint_eq(*blockers[i].word, i + 2);
    ASSERT_OK(anydev_event_destroy(ends[i]));
    ASSERT_OK(anydev_queue_destroy(queues[i]));
  }
}

// ---- Rows

static const struct rectangle {
  size_t row_bytes, rows, to_pitch, from_pitch;
} rectangles[] = {{1, 4500, 3, 2}, {1001, 300, 1001, 1500}, {40001, 9, 40007, 40001}};

static unsigned char noise(size_t position) {
  return (unsigned char)(position * 2654435761U >> 11);
}

static void check_rows(const unsigned char *bytes, size_t size, size_t start, size_t source_start,
                       const struct rectangle *shape) {
  for (size_t i = 0; i < size; i++) {
    size_t row = (i - start) / shape->to_pitch;
    size_t column = (i - start) % shape->to_pitch;
    bool is_written = i >= start && row < shape->rows && column < shape->row_bytes;
    unsigned char expected =
        noise(is_written ? source_start + row * shape->from_pitch + column : i);
    if (bytes[i] != expected) ck_abort_msg("byte %zu is %u, not %u", i, bytes[i], expected);
  }
}

static void *new_noise(bool is_on_device, size_t size) {
  unsigned char *bytes = allocate(device_named("cpu:0"), ANYDEV_MEMORY_HOST, size);
  for (size_t i = 0; i < size; i++) {
    bytes[i] = noise(i);
  }
  if (!is_on_device) return bytes;
  void *memory = allocate(device, ANYDEV_MEMORY_DEVICE, size);
  ASSERT_OK(anydev_copy(queue, memory, bytes, size));
  return memory;
}

static void copy_and_check(char *to, size_t size, size_t start, const char *from,
                           size_t source_start, const struct rectangle *shape) {
  ASSERT_OK(anydev_copy_2d(queue, to + start, shape->to_pitch, from + source_start,
                           shape->from_pitch, shape->row_bytes, shape->rows));
  unsigned char *result = malloc(size);
  ASSERT_OK(anydev_copy(queue, result, to, size));
  check_rows(result, size, start, source_start, shape);
  free(result);
}

// The last row ends where its allocation does.
TEST(many_rows_go_to_the_device_from_it_and_within_it) {
  start();
  for (size_t i = 0; i < 3 * COUNT_OF(rectangles); i++) {
    const struct rectangle *shape = &rectangles[i / 3];
    size_t size = 4099 + (shape->rows - 1) * shape->to_pitch + shape->row_bytes;
    size_t source_size = 7 + (shape->rows - 1) * shape->from_pitch + shape->row_bytes;
    copy_and_check(new_noise(i % 3 != 0, size), size, 4099, new_noise(i % 3 != 1, source_size), 7,
                   shape);
  }
}

TEST(rows_may_interleave_in_one_allocation) {
  static const struct rectangle shapes[] = {{24, 100, 64, 64}, {24, 100, 64, 128}};
  start();
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    char *memory = new_noise(true, 100 * 128);
    copy_and_check(memory, 100 * 128, 33, memory, 3, &shapes[i]);
  }
}

// NVIDIA's OpenCL crashes if the sub-buffers behind these are released in the wrong order.
TEST(many_ranges_that_overlap_can_be_used_and_freed) {
  enum { RANGES = 1500, STEP = 256, WORDS = (RANGES + 2) * STEP };
  start();
  uint32_t *words = allocate(device, ANYDEV_MEMORY_DEVICE, WORDS * sizeof *words);
  for (uint32_t i = 0; i < RANGES; i++) {
    uint32_t *range = words + (size_t)i * STEP;
    ASSERT_OK(anydev_fill(queue, range, &i, sizeof i, (1 + i % 3) * STEP * sizeof i));
    if (i % 100 == 99) ASSERT_OK(anydev_queue_sync(queue));
  }
  static uint32_t found[RANGES * STEP];
  ASSERT_OK(anydev_copy(queue, found, words, sizeof found));
  ASSERT_OK(anydev_queue_sync(queue));
  for (uint32_t i = 0; i < RANGES; i++) {
    ck_assert_uint_eq(found[(size_t)i * STEP], i);
  }
  ASSERT_OK(anydev_free(words));
  ASSERT_OK(anydev_device_sync(device));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_uint_eq(stats_of(device).reserved_bytes, 0);
}
