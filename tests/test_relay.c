// Large copies that go through pinned memory in chunks, on the fake plugin.
#include <sched.h>
#include <stdio.h>

#include "support/harness.h"

enum { MIB = 1 << 20, SIZE = 33 * MIB + 77, CHUNKS = 17 };

// Native host memory, host memory that is only pinned, and neither.
static const char *const kinds_of_device[] = {"memory = pointer", "pins = yes", ""};

static unsigned char *patterned(void) {
  static unsigned char bytes[SIZE + 8];
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = (unsigned char)(i + i / 251 + i / 65521);
  }
  return bytes;
}

static bool has_two_processors(void) {
  cpu_set_t allowed;
  ck_assert(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  if (CPU_COUNT(&allowed) < 2) puts("skipped: a relay to plain memory needs two processors");
  return CPU_COUNT(&allowed) > 1;
}

static void assert_holds(anydev_queue *queue, const void *memory, const unsigned char *expected) {
  static unsigned char back[SIZE + 6];
  memset(back, 0xee, sizeof back);
  ASSERT_OK(anydev_copy(queue, back + 5, memory, SIZE));
  ck_assert(memcmp(back + 5, expected, SIZE) == 0 && back[4] == 0xee && back[SIZE + 5] == 0xee);
}

TABLE_TEST(plain_memory_goes_in_chunks_where_there_is_pinned_memory, kinds_of_device) {
  if (!has_two_processors()) return;
  use_config(format(FAKE("acme") "%s", kinds_of_device[_i]));
  anydev_queue *queue = anydev_default_queue(device_named("acme"));
  char *memory = allocate(device_named("acme"), ANYDEV_MEMORY_DEVICE, SIZE + 3);
  // The fake would run this last, if nothing waited for it.
  ASSERT_OK(anydev_fill(queue, memory, "x", 1, SIZE + 3));
  const unsigned char *source = patterned() + 1;
  ASSERT_OK(anydev_copy(queue, memory + 3, source, SIZE));
  ck_assert_int_eq(fake()->copies, _i < 2 ? CHUNKS : 1);
  assert_holds(queue, memory + 3, source);
  ck_assert_uint_eq(stats_of(device_named("acme")).live_count, 1);
  ASSERT_OK(anydev_free(memory));
  ASSERT_OK(anydev_device_sync(device_named("acme")));
  ASSERT_OK(anydev_pool_trim(device_named("acme")));
  ck_assert_int_eq(fake()->live_bytes, 0);
}

LOOP_TEST(any_two_backends_are_joined, 9) {
  use_config(
      format(FAKE("a") "%s\n" FAKE("b") "%s", kinds_of_device[_i / 3], kinds_of_device[_i % 3]));
  anydev_queue *queue = anydev_default_queue(device_named("a"));
  char *from = allocate(device_named("a"), ANYDEV_MEMORY_DEVICE, SIZE);
  char *to = allocate(device_named("b"), ANYDEV_MEMORY_DEVICE, SIZE + 1);
  const unsigned char *source = patterned();
  ASSERT_OK(anydev_copy(queue, from, source, SIZE));
  long before = fake()->copied_bytes;
  ASSERT_OK(anydev_copy(queue, to + 1, from, SIZE));
  ck_assert_int_eq(fake()->copied_bytes - before, 2L * SIZE);
  assert_holds(anydev_default_queue(device_named("b")), to + 1, source);
}

TEST(a_failed_chunk_fails_the_copy_and_not_the_next) {
  use_config(FAKE("acme") "memory = pointer");
  anydev_queue *queue = anydev_default_queue(device_named("acme"));
  void *memory = allocate(device_named("acme"), ANYDEV_MEMORY_DEVICE, SIZE);
  const unsigned char *source = patterned();
  fake()->next_result = ANYDEV_ERROR_BACKEND;
  ASSERT_ERROR(anydev_copy(queue, memory, source, SIZE), BACKEND, "acme:0");
  anydev_queue_sync(queue);
  ASSERT_OK(anydev_copy(queue, memory, source, SIZE));
  assert_holds(queue, memory, source);
}

LOOP_TEST(with_little_or_no_pinned_memory_the_copy_still_succeeds, 2) {
  use_config(FAKE("acme") "memory = pointer");
  anydev_queue *queue = anydev_default_queue(device_named("acme"));
  void *memory = allocate(device_named("acme"), ANYDEV_MEMORY_DEVICE, SIZE);
  fake()->driver_limit = fake()->live_bytes + _i * 2L * MIB;
  const unsigned char *source = patterned();
  ASSERT_OK(anydev_copy(queue, memory, source, SIZE));
  ck_assert_str_eq(anydev_last_error(), "");
  assert_holds(queue, memory, source);
}
