// One buffer imported more than once, on fake devices whose work the test can hold up.
#include <anydev/rng.h>
#include <pthread.h>

#include "support/harness.h"

enum { WORDS = 64, DEVICES = 3 };

static anydev_device *devices[DEVICES];
static anydev_queue *queues[DEVICES];
static uint32_t words[WORDS];
static atomic_int releases[DEVICES];

static void start(void) {
  use_config(FAKE("acme") "devices = 2\nmemory = pointer\nnative = yes\n");
  for (int i = 0; i < DEVICES; i++) {
    devices[i] = device_named((const char *[]){"acme:0", "acme:1", "cpu:0"}[i]);
    queues[i] = anydev_default_queue(devices[i]);
  }
}

static void count_release(void *count) {
  ++*(atomic_int *)count;
}

static anydev_status try_import(int device, void *address, size_t size, atomic_int *count) {
  anydev_foreign_memory memory = {sizeof memory, ANYDEV_MEMORY_HOST, address, NULL,
                                  size,          count_release,      count};
  return anydev_memory_import(devices[device], &memory, &(void *){NULL});
}

static void import(int device, size_t first, size_t count) {
  ASSERT_OK(try_import(device, words + first, count * sizeof *words, &releases[device]));
}

static const char *release_counts(void) {
  return format("%d %d %d", releases[0], releases[1], releases[2]);
}

static int increment(const anydev_host_share *share) {
  ++*(uint32_t *)share->args[0];
  return 0;
}

static anydev_status launch_on(int device, uint32_t *word) {
  anydev_range range = anydev_range_1d(1);
  return anydev_launch(queues[device], host_kernel(devices[device], increment, NULL), &range,
                       (anydev_arg[]){ANYDEV_PTR(word)}, 1);
}

static int do_nothing(void *queue, void *user_data) {
  (void)queue, (void)user_data;
  return 0;
}

// The first word and the count of words of each device's import. All hold words 16 to 23.
static const size_t layouts[][DEVICES][2] = {
    {{0, 64}, {0, 64}, {0, 64}},
    {{0, 24}, {0, 32}, {0, 64}},
    {{16, 8}, {8, 24}, {0, 64}},
    {{0, 24}, {8, 24}, {16, 48}},
};

static void import_everywhere(int layout) {
  start();
  for (int i = 0; i < DEVICES; i++) {
    import(i, layouts[layout][i][0], layouts[layout][i][1]);
  }
}

TABLE_TEST(each_device_works_on_its_own_import, layouts) {
  import_everywhere(_i);
  for (int i = 0; i < DEVICES; i++) {
    anydev_rng *rng;
    ASSERT_OK(anydev_rng_create(devices[i], ANYDEV_RNG_MT19937, NULL, 0, &rng));
    ASSERT_OK(anydev_rng_bits(queues[i], rng, words + 20, 1));
    ASSERT_OK(launch_on(i, words + 16));
    ASSERT_OK(anydev_queue_sync(queues[i]));
    ASSERT_OK(anydev_rng_destroy(rng));
    ck_assert_int_eq(words[16], i + 1);
    ck_assert_uint_ne(words[20], 0);
    words[20] = 0;
  }
  for (int i = 0; i < 2; i++) {
    ASSERT_OK(
        anydev_queue_run_native(queues[i], do_nothing, NULL, (const void *[]){words + 16}, 1));
  }
}

// On another device's memory they would take a detour, or wait for the queue.
TABLE_TEST(a_fill_and_a_copy_are_the_devices_own_commands, layouts) {
  import_everywhere(_i);
  for (int i = 0; i < 2; i++) {
    ASSERT_OK(anydev_fill(queues[i], words + 16, &(uint32_t){7}, 4, 16));
    ASSERT_OK(anydev_copy(queues[i], words + 20, words + 16, 16));
    ASSERT_OK(anydev_queue_sync(queues[i]));
    ck_assert_uint_eq(stats_of(devices[i]).driver_allocs, 0);
  }
  ck_assert_int_eq(fake()->copies, 2);
  ck_assert_uint_eq(words[23], 7);
}

TABLE_TEST(a_query_describes_the_current_devices_import, layouts) {
  import_everywhere(_i);
  for (int i = 0; i < DEVICES; i++) {
    anydev_pointer_info info;
    ASSERT_OK(anydev_set_device(devices[i]));
    ASSERT_OK(anydev_pointer_query(words + 16, &info));
    ck_assert(info.device == devices[i] && info.base == words + layouts[_i][i][0]);
    ck_assert_uint_eq(info.size, layouts[_i][i][1] * sizeof *words);
  }
  void *handle;
  ASSERT_OK(anydev_set_device(devices[1]));
  ASSERT_OK(anydev_pointer_get_native(words + 16, &handle, &(size_t){0}));
  ck_assert_ptr_eq(handle, words + layouts[_i][1][0]);
}

TEST(only_a_copy_or_fill_reaches_another_devices_import) {
  start();
  import(0, 0, 8);
  import(1, 0, WORDS);
  ASSERT_ERROR(launch_on(0, words + 8), INVALID_ARGUMENT, "memory of acme:1");
  ASSERT_ERROR(anydev_queue_free(queues[2], words), INVALID_ARGUMENT, "belongs to acme:1");
  ASSERT_OK(anydev_fill(queues[0], words, &(uint32_t){7}, 4, sizeof words));
  ASSERT_OK(anydev_queue_sync(queues[0]));
  ck_assert_uint_eq(words[WORDS - 1], 7);
}

static void count_another_release(void *count) {
  count_release(count);
}

static void import_for_another_owner(int device) {
  anydev_foreign_memory memory = {sizeof memory, ANYDEV_MEMORY_HOST,    words,       NULL,
                                  sizeof words,  count_another_release, &releases[1]};
  ASSERT_OK(anydev_memory_import(devices[device], &memory, &(void *){NULL}));
}

LOOP_TEST(no_callback_runs_while_a_free_could_have_meant_another_import, 2) {
  start();
  int second = _i; // the same device, or another
  import(0, 0, 8);
  import_for_another_owner(second);
  ASSERT_OK(anydev_free(words));
  for (int i = 0; i <= second; i++) {
    ASSERT_OK(launch_on(i, words));
    ASSERT_OK(anydev_device_sync(devices[i]));
  }
  ck_assert_str_eq(release_counts(), "0 0 0");
  ASSERT_OK(anydev_free(words));
  ck_assert_str_eq(release_counts(), "1 1 0");
  ck_assert_int_eq(fake()->live_imports, 0);
  ASSERT_ERROR(anydev_free(words), INVALID_ARGUMENT, "already freed");
}

LOOP_TEST(imports_that_end_together_wait_for_both_devices, 2) {
  start();
  import(0, 0, WORDS);
  import(1, 0, WORDS);
  fake()->is_held = true;
  ASSERT_OK(launch_on(_i, words));
  ASSERT_OK(anydev_free(words));
  ASSERT_OK(anydev_free(words));
  ck_assert_str_eq(release_counts(), "0 0 0");
  fake()->is_held = false;
  ASSERT_OK(anydev_queue_sync(queues[_i]));
  ck_assert_str_eq(release_counts(), "1 1 0");
}

LOOP_TEST(a_free_in_queue_order_ends_its_own_devices_import, 2) {
  import_everywhere(0);
  ASSERT_OK(anydev_queue_free(queues[_i], words));
  ck_assert_str_eq(release_counts(), _i ? "0 1 0" : "1 0 0");
  ASSERT_ERROR(launch_on(_i, words), INVALID_ARGUMENT, "is memory of");
  ASSERT_ERROR(anydev_queue_free(queues[_i], words), INVALID_ARGUMENT, "belongs to");
  ASSERT_OK(anydev_free(words));
  ck_assert_str_eq(release_counts(), _i ? "0 1 0" : "1 0 0");
  ASSERT_OK(anydev_queue_free(queues[2], words));
  ck_assert_str_eq(release_counts(), "1 1 1");
}

TEST(imports_with_one_callback_do_not_pile_up) {
  start();
  import(0, 0, WORDS);
  for (int i = 1; i <= 3; i++) {
    ASSERT_OK(try_import(0, words, 8, &releases[1]));
    ASSERT_OK(anydev_free(words));
    ck_assert_str_eq(release_counts(), format("0 %d 0", i));
  }
  ASSERT_OK(launch_on(0, words + WORDS - 1));
  ASSERT_OK(anydev_queue_sync(queues[0]));
}

LOOP_TEST(imports_do_not_pile_up_beside_another_owners, 2) {
  start();
  import_for_another_owner(_i);
  for (int i = 0; i <= 3; i++) {
    import(0, 0, 8);
    ASSERT_OK(anydev_free(words));
    ck_assert_str_eq(release_counts(), format("%d 0 0", i));
  }
  ASSERT_OK(anydev_free(words));
  ck_assert_str_eq(release_counts(), "4 1 0");
}

TEST(a_range_that_meets_an_allocation_is_refused) {
  enum { MARGIN = 64 << 20 };
  start();
  char *own = allocate(devices[2], ANYDEV_MEMORY_HOST, 1 << 20);
  ASSERT_ERROR(try_import(2, own, 1, releases), INVALID_ARGUMENT, "for cpu:0; use it as it is");
  ASSERT_ERROR(try_import(0, own, 1, releases), INVALID_ARGUMENT, "for cpu:0; copy it");
  ASSERT_ERROR(try_import(0, own - MARGIN, 2UL * MARGIN, releases), INVALID_ARGUMENT, "for cpu:0");
}

enum { ROUNDS = 2000 };

static void *import_use_and_free(void *count) {
  int device = (int)((atomic_int *)count - releases);
  for (int i = 0; i < ROUNDS; i++) {
    if (try_import(device, words, sizeof words, count) ||
        anydev_fill(queues[device], words + device, "x", 1, 1) || anydev_free(words)) {
      return NULL;
    }
  }
  return count;
}

TEST(threads_on_two_devices_get_each_callback_once) {
  start();
  pthread_t thread;
  void *result;
  ck_assert(pthread_create(&thread, NULL, import_use_and_free, &releases[1]) == 0);
  ck_assert_ptr_nonnull(import_use_and_free(&releases[0]));
  ck_assert(pthread_join(thread, &result) == 0 && result);
  ASSERT_OK(anydev_device_sync(devices[0]));
  ASSERT_OK(anydev_device_sync(devices[1]));
  ck_assert_str_eq(release_counts(), format("%d %d 0", ROUNDS, ROUNDS));
}
