// The CPU plugin's threads and queues.
#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/machine.h"
#include "support/harness.h"

static anydev_device *device;

static void use_threads(int count) {
  use_config(format("[plugin cpu]\nthreads = %d\n", count));
  device = anydev_default_device();
}

static void launch(anydev_queue *queue, anydev_kernel *kernel, anydev_range range) {
  ASSERT_OK(anydev_launch(queue, kernel, &range, NULL, 0));
}

static int post(const anydev_host_share *share) {
  return sem_post(share->user_data);
}

static int wait_for_post(const anydev_host_share *share) {
  return sem_wait(share->user_data);
}

static int count_call(const anydev_host_share *share) {
  ++*(int *)share->user_data;
  return 0;
}

TEST(work_starts_without_a_sync_even_after_idling) {
  use_threads(2);
  sem_t ran;
  sem_init(&ran, 0, 0);
  anydev_kernel *kernel = host_kernel(device, post, &ran);
  for (unsigned i = 0; i < 300; i++) {
    launch(anydev_default_queue(device), kernel, anydev_range_1d(1));
    ck_assert(sem_wait(&ran) == 0);
    usleep(i % 100);
  }
  ASSERT_OK(anydev_device_sync(device));
}

TEST(a_stalled_queue_takes_any_amount_of_work_and_stalls_only_its_waiters) {
  use_threads(2);
  sem_t gate;
  sem_t ran;
  sem_init(&gate, 0, 0);
  sem_init(&ran, 0, 0);
  int calls = 0;
  anydev_queue *stalled = create_queue(device);
  anydev_queue *waiter = create_queue(device);
  anydev_kernel *counter = host_kernel(device, count_call, &calls);
  launch(stalled, host_kernel(device, wait_for_post, &gate), anydev_range_1d(1));
  for (int i = 0; i < 50000; i++) {
    launch(stalled, counter, anydev_range_1d(1));
  }
  ASSERT_OK(anydev_queue_wait_event(waiter, record(stalled)));
  launch(waiter, counter, anydev_range_1d(1));
  launch(create_queue(device), host_kernel(device, post, &ran), anydev_range_1d(1));
  ck_assert(sem_wait(&ran) == 0);
  ASSERT_ERROR(anydev_event_wait(record(waiter), 2000000), TIMEOUT, "");
  ck_assert_int_eq(calls, 0);
  sem_post(&gate);
  ASSERT_OK(anydev_queue_sync(waiter));
  ck_assert_int_eq(calls, 50001);
  ASSERT_OK(anydev_device_sync(device));
}

TEST(one_thread_serves_a_long_chain_of_queues) {
  use_threads(1);
  int calls = 0;
  anydev_kernel *counter = host_kernel(device, count_call, &calls);
  anydev_queue *queues[20];
  for (size_t i = 0; i < COUNT_OF(queues); i++) {
    queues[i] = create_queue(device);
  }
  for (size_t i = 0; i < 4000; i++) {
    launch(queues[i * 7 % 20], counter, anydev_range_1d(1));
    ASSERT_OK(anydev_queue_wait_event(queues[(i + 1) * 7 % 20], record(queues[i * 7 % 20])));
  }
  for (size_t i = 0; i < COUNT_OF(queues); i++) {
    ASSERT_OK(anydev_queue_destroy(queues[i]));
  }
  ck_assert_int_eq(calls, 4000);
}

static int meet(const anydev_host_share *share) {
  pthread_barrier_wait(share->user_data);
  return 0;
}

TEST(one_launch_runs_on_all_the_threads_at_once) {
  use_threads(3);
  pthread_barrier_t meeting;
  pthread_barrier_init(&meeting, NULL, 3);
  anydev_kernel *kernel = host_kernel(device, meet, &meeting);
  for (unsigned i = 0; i < 100; i++) {
    launch(anydev_default_queue(device), kernel, anydev_range_1d(3));
    ASSERT_OK(anydev_device_sync(device));
    usleep(2 * i);
  }
}

static int tally_items(const anydev_host_share *share) {
  const size_t *global = share->range.global;
  for (int i = 0; i < 3; i++) {
    if (share->begin[i] % share->range.local[i] || share->begin[i] >= share->end[i]) return 1;
  }
  for (size_t z = share->begin[2]; z < share->end[2]; z++) {
    for (size_t y = share->begin[1]; y < share->end[1]; y++) {
      for (size_t x = share->begin[0]; x < share->end[0]; x++) {
        ((char *)share->user_data)[(z * global[1] + y) * global[0] + x]++;
      }
    }
  }
  return 0;
}

static const anydev_range ranges[] = {
    {1, {1, 1, 1}, {0}},         {1, {100003, 1, 1}, {0}},  {1, {1000, 1, 1}, {250}},
    {2, {70001, 2, 1}, {0}},     {2, {3, 1001, 1}, {3, 7}}, {3, {5, 3, 2}, {0}},
    {3, {64, 6, 50}, {8, 2, 5}},
};

TABLE_TEST(shares_cover_the_range_exactly_once_in_whole_groups, ranges) {
  use_threads(3);
  size_t count = ranges[_i].global[0] * ranges[_i].global[1] * ranges[_i].global[2];
  static char tallies[150000];
  launch(anydev_default_queue(device), host_kernel(device, tally_items, tallies), ranges[_i]);
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_uint_eq(strspn(tallies, "\1"), count);
  ck_assert_int_eq(tallies[count], 0);
}

static int use_stack_and_round(const anydev_host_share *share) {
  volatile char private_array[1 << 20];
  for (size_t i = sizeof private_array; i > 0; i -= 1024) {
    private_array[i - 1] = 1;
  }
  volatile float tiny = 1e-10F;
  (void)share;
  return (float)private_array[1023] + tiny != 1;
}

static void *launch_and_sync_often(void *kernel) {
  for (int i = 0; i < 100; i++) {
    launch(anydev_default_queue(device), kernel, anydev_range_1d(1));
    ASSERT_OK(anydev_device_sync(device));
  }
  return NULL;
}

TEST(a_kernel_gets_neither_the_callers_rounding_nor_its_small_stack) {
  use_threads(2);
  fesetround(FE_UPWARD);
  anydev_kernel *kernel = host_kernel(device, use_stack_and_round, NULL);
  launch_and_sync_often(kernel);
  volatile float tiny = 1e-10F;
  ck_assert_msg(1 + tiny > 1, "the caller no longer rounds upward");
  fesetround(FE_TONEAREST);
  pthread_t thread;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  ck_assert(!pthread_create(&thread, &small, launch_and_sync_often, kernel));
  pthread_join(thread, NULL);
}

// Joins one field of /proc/self/task/*/status for all of the plugin's threads.
static const char *worker_field(const char *key) {
  const char *joined = "";
  DIR *tasks = opendir("/proc/self/task");
  ck_assert(tasks);
  for (struct dirent *task; (task = readdir(tasks));) {
    const char *path = format("/proc/self/task/%s/status", task->d_name);
    char value[64];
    if (!machine_read_field(path, "Name", value, sizeof value)) continue;
    if (strcmp(value, "anydev-cpu") != 0) continue;
    ck_assert(machine_read_field(path, key, value, sizeof value));
    joined = format("%s%s,", joined, value);
  }
  closedir(tasks);
  return joined;
}

TEST(idle_threads_sleep_and_leave_signals_to_the_application) {
  use_threads(2);
  ASSERT_OK(anydev_fill(anydev_default_queue(device),
                        allocate(device, ANYDEV_MEMORY_DEVICE, 1 << 22), "", 1, 1 << 22));
  ASSERT_OK(anydev_device_sync(device));
  const char *switches;
  do {
    switches = worker_field("voluntary_ctxt_switches");
    usleep(200000);
  } while (strcmp(worker_field("State"), "S (sleeping),S (sleeping),") != 0 ||
           strcmp(worker_field("voluntary_ctxt_switches"), switches) != 0);
  unsigned long long blocked = strtoull(worker_field("SigBlk"), NULL, 16);
  ck_assert(blocked >> (SIGINT - 1) & 1 && !(blocked >> (SIGSEGV - 1) & 1));
}

TEST(the_pool_follows_the_affinity_mask) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  ck_assert(sched_setaffinity(0, sizeof one, &one) == 0);
  ck_assert_uint_eq(anydev_device_get_info(anydev_default_device())->compute_units, 1);
}

static const struct {
  const char *membership;
  const char *files[3][2];
  uint64_t processors, bytes;
} cgroups[] = {
    {"0::/\n", {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}}, UINT64_MAX, UINT64_MAX},
    {"0::/\n", {{"cpu.max", "150000 100000\n"}, {"memory.max", "4096\n"}}, 2, 4096},
    {"0::/a/b\n",
     {{"a/b/cpu.max", "800000 100000\n"}, {"a/cpu.max", "300000 100000\n"}},
     3,
     UINT64_MAX},
    {"0::/a/b\n", {{"a/b/cpu.max", "1000 100000\n"}, {"other/memory.max", "1\n"}}, 1, UINT64_MAX},
    {"3:cpuset:/x\n2:cpu,cpuacct:/docker/unseen\n1:memory:/m\n",
     {{"cpu/cpu.cfs_quota_us", "400000\n"},
      {"cpu/cpu.cfs_period_us", "100000\n"},
      {"memory/m/memory.limit_in_bytes", "8192\n"}},
     4,
     8192},
    {"1:cpu:/\n",
     {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}},
     UINT64_MAX,
     UINT64_MAX},
};

static void write_cgroups(const char *membership, const char *const (*files)[2], size_t count) {
  write_text("proc/self/cgroup", membership);
  for (size_t i = 0; i < count && files[i][0]; i++) {
    write_text(format("sys/fs/cgroup/%s", files[i][0]), files[i][1]);
  }
}

TABLE_TEST(cgroup_limits_are_read_in_both_versions, cgroups) {
  write_cgroups(cgroups[_i].membership, cgroups[_i].files, COUNT_OF(cgroups[_i].files));
  ck_assert_uint_eq(cgroup_processors(scratch_path(".")), cgroups[_i].processors);
  ck_assert_uint_eq(cgroup_memory_bytes(scratch_path(".")), cgroups[_i].bytes);
}

static const struct {
  const char *membership;
  const char *files[4][2];
  uint64_t bytes;
} usages[] = {
    {"0::/\n", {{"memory.max", "max\n"}, {"memory.current", "700\n"}}, UINT64_MAX},
    {"0::/\n", {{"memory.max", "1000\n"}, {"memory.current", "0\n"}}, 1000},
    {"0::/\n", {{"memory.max", "1000\n"}, {"memory.current", "700\n"}}, 300},
    {"0::/\n", {{"memory.max", "1000\n"}, {"memory.current", "1001\n"}}, 0},
    // The counters are not read at one moment.
    {"0::/\n",
     {{"memory.max", "1000\n"}, {"memory.current", "5\n"}, {"memory.stat", "active_file 9\n"}},
     1000},
    {"0::/\n",
     {{"memory.max", "1000\n"},
      {"memory.current", "900\n"},
      {"memory.stat",
       "anon 300\nfile 530\nshmem 200\ninactive_file 300\nactive_file 30\n"
       "slab_reclaimable 3\nslab_unreclaimable 67\n"}},
     433},
    // A sibling has filled the parent.
    {"0::/a/b\n",
     {{"a/b/memory.max", "1000\n"},
      {"a/b/memory.current", "100\n"},
      {"a/memory.max", "5000\n"},
      {"a/memory.current", "4800\n"}},
     200},
    {"4:memory:/a/b\n0::/\n",
     {{"memory/a/b/memory.limit_in_bytes", "9223372036854771712\n"},
      {"memory/a/memory.limit_in_bytes", "1000\n"},
      {"memory/a/memory.usage_in_bytes", "900\n"},
      {"memory/a/memory.stat",
       "cache 7\ninactive_file 5\nactive_file 2\ntotal_cache 600\n"
       "total_inactive_file 400\ntotal_active_file 40\n"}},
     540},
};

TABLE_TEST(free_memory_is_the_limit_less_what_cannot_be_reclaimed, usages) {
  write_cgroups(usages[_i].membership, usages[_i].files, COUNT_OF(usages[_i].files));
  ck_assert_uint_eq(cgroup_available_bytes(scratch_path(".")), usages[_i].bytes);
}
