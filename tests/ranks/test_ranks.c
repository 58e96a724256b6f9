// Which device a rank gets, on fake devices and with the launchers' variables set here.
#include <unistd.h>

#include "support/harness.h"

#define OPEN_MPI "OMPI_COMM_WORLD_LOCAL_RANK"

// From the one that wins to the one that loses.
static const char *const variables[] = {
    "LOCAL_RANK",        OPEN_MPI,       "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
    "PALS_LOCAL_RANKID", "SLURM_LOCALID"};

// Four fake cards, which the second plugin lists in the opposite order.
static const char cards_seen_twice[] =
    FAKE("a") "devices = 4\nuuid0 = 10\nuuid1 = 11\nuuid2 = 12\nuuid3 = 13\n" //
    FAKE("b") "devices = 4\nuuid0 = 13\nuuid1 = 12\nuuid2 = 11\nuuid3 = 10\n";

// The tests themselves may be part of a job.
static void leave_any_job(void) {
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    unsetenv(variables[i]);
  }
  unsetenv("SLURM_TASK_PID");
}

static const char *id_for(const char *selector, int rank) {
  anydev_device *device;
  ASSERT_OK(anydev_device_for_rank(selector, rank, &device));
  return anydev_device_get_info(device)->id;
}

static const char *launchers_choice(void) {
  return id_for("*", ANYDEV_RANK_FROM_LAUNCHER);
}

// ---- From a rank to a device

static const struct {
  const char *config, *selector, *ids; // of ranks 0 to 4
} spreads[] = {
    {cards_seen_twice, "*", "a:0 a:1 a:2 a:3 a:0"},
    {cards_seen_twice, "b", "b:0 b:1 b:2 b:3 b:0"},
    {cards_seen_twice, "!a:1", "a:0 a:2 a:3 b:2 a:0"},
    {cards_seen_twice, "cpu", "cpu:0 cpu:0 cpu:0 cpu:0 cpu:0"},
    {FAKE("a") "devices = 1", "gpu", "a:0 a:0 a:0 a:0 a:0"},
    {FAKE("a") "devices = cpu, gpu, acc, gpu", "*", "a:1 a:3 a:1 a:3 a:1"},
    {FAKE("a") "devices = acc, cpu", "*", "a:1 cpu:0 a:1 cpu:0 a:1"},
    {FAKE("a") "devices = acc, custom, acc", "a", "a:0 a:2 a:0 a:2 a:0"},
    {FAKE("a") "devices = acc\nuuid0 = 7\n" FAKE("b") "uuid0 = 7", "*", "b:0 b:0 b:0 b:0 b:0"},
    {"[anydev]\ndevice_selector = a:1;a:3\n" FAKE("a") "devices = 4", "*", "a:1 a:3 a:1 a:3 a:1"},
};

TABLE_TEST(ranks_go_round_the_distinct_hardware_of_the_best_type, spreads) {
  use_config(spreads[_i].config);
  const char *ids = id_for(spreads[_i].selector, 0);
  for (int rank = 1; rank < 5; rank++) {
    ids = format("%s %s", ids, id_for(spreads[_i].selector, rank));
  }
  ck_assert_str_eq(ids, spreads[_i].ids);
}

TEST(a_failed_gpu_driver_leaves_the_cpu_unless_a_gpu_is_asked_for) {
  use_config(FAKE("a") "fail = enumerate");
  ck_assert_str_eq(id_for("*", 1), "cpu:0");
  anydev_device *device = anydev_default_device();
  ASSERT_ERROR(anydev_device_for_rank("gpu", 1, &device), NO_DEVICE, "the driver is on strike");
  ck_assert_ptr_null(device);
}

TEST(only_the_ranks_device_is_opened_and_only_by_its_use) {
  use_config(cards_seen_twice);
  anydev_device *device;
  ASSERT_OK(anydev_device_for_rank("*", 2, &device));
  ck_assert_int_eq(fake()->opens, 0);
  ck_assert_ptr_eq(anydev_get_device(), device_named("a:0"));
  ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, 64)));
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(fake()->opens, 1);
}

TEST(wrong_arguments_are_refused) {
  use_config("");
  anydev_device *device;
  ASSERT_ERROR(anydev_device_for_rank("*", -2, &device), INVALID_ARGUMENT, "-2 is negative");
  ASSERT_ERROR(anydev_device_for_rank(NULL, 0, &device), INVALID_ARGUMENT, "selector is NULL");
  ASSERT_ERROR(anydev_device_for_rank("*", 0, NULL), INVALID_ARGUMENT, "device is NULL");
  ASSERT_ERROR(anydev_device_for_rank("gpuu", 0, &device), CONFIG, "gpuu");
}

// ---- From a launcher to a rank

TEST(a_process_with_no_launcher_has_rank_0) {
  use_config(cards_seen_twice);
  ck_assert_str_eq(launchers_choice(), "a:0");
}

TABLE_TEST(a_launcher_wins_over_those_that_may_have_started_it, variables) {
  use_config(cards_seen_twice);
  setenv(variables[_i], "6", 1);
  for (size_t outer = (size_t)_i + 1; outer < COUNT_OF(variables); outer++) {
    setenv(variables[outer], "1", 1);
  }
  setenv("SLURM_TASK_PID", format("%d", getppid()), 1);
  ck_assert_str_eq(launchers_choice(), "a:2");
}

TEST(slurm_wins_in_a_process_that_it_started_itself) {
  use_config(cards_seen_twice);
  setenv("SLURM_TASK_PID", format("%d", getpid()), 1);
  setenv("LOCAL_RANK", "1", 1);
  setenv(OPEN_MPI, "2", 1);
  ck_assert_str_eq(launchers_choice(), "a:1");
  setenv("SLURM_LOCALID", "3", 1);
  ck_assert_str_eq(launchers_choice(), "a:3");
}

TEST(an_empty_variable_is_unset) {
  use_config(cards_seen_twice);
  setenv("LOCAL_RANK", "", 1);
  setenv(OPEN_MPI, "3", 1);
  ck_assert_str_eq(launchers_choice(), "a:3");
}

static const char *const bad_ranks[] = {"-1", "one", "1x", "1.0", "0x1", " ", "2147483648"};

TABLE_TEST(a_bad_rank_is_an_error_that_names_its_variable, bad_ranks) {
  use_config(cards_seen_twice);
  setenv(OPEN_MPI, bad_ranks[_i], 1);
  setenv("SLURM_LOCALID", "0", 1);
  anydev_device *device;
  ASSERT_ERROR(anydev_device_for_rank("*", ANYDEV_RANK_FROM_LAUNCHER, &device), CONFIG,
               format(OPEN_MPI ": a local rank is a number from 0, not \"%s\"", bad_ranks[_i]));
}

TEST(a_given_rank_ignores_the_launcher) {
  use_config(cards_seen_twice);
  setenv("LOCAL_RANK", "junk", 1);
  ck_assert_str_eq(id_for("*", 2147483647), "a:3");
}

TEST(the_log_gives_the_choice_and_where_the_rank_came_from) {
  use_config(cards_seen_twice);
  setenv("ANYDEV_VERBOSE", "1", 1);
  setenv("MPI_LOCALRANKID", "5", 1);
  const char *path = capture_stderr();
  launchers_choice();
  id_for("b", 2);
  size_t size;
  const char *log = read_file(path, &size);
  ASSERT_CONTAINS(log, "local rank 5 (from MPI_LOCALRANKID) gets a:1, one of 4 for \"*\"");
  ASSERT_CONTAINS(log, "local rank 2 (from the caller) gets b:2, one of 4 for \"b\"");
}

void add_tests(TCase *tests) {
  (void)tests;
  leave_any_job();
}
