// The probe cache: when it answers, and everything that must make it ask again.
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "rig.h"

static time_t seconds_ahead;

// Takes the place of libc's in the library, so that a test can age an entry.
ANYDEV_API int clock_gettime(clockid_t clock, struct timespec *now) { // NOLINT(readability-inc*)
  int result = (int)syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_BOOTTIME) now->tv_sec += seconds_ahead;
  return result;
}

static void use_plugin(const char *keys) {
  use_config(format("[plugin acme]\npath = plugin/acme.so\ntally = tally\n%s\n", keys));
}

static void start(void) {
  copy_file(UNRULY_PLUGIN, "plugin/acme.so");
  write_text("tally", "");
  use_plugin("");
}

static size_t tally(void) {
  return strlen(read_file(scratch_path("tally"), NULL));
}

// How many enumerations a new process causes, which first calls `prepare` and lastly `use`.
static size_t probes_of(void (*prepare)(void), void (*use)(void)) {
  size_t before = tally();
  pid_t child = fork();
  if (child == 0) {
    if (prepare) prepare();
    listed_ids();
    if (use) use();
    _exit(0);
  }
  int status;
  ck_assert(waitpid(child, &status, 0) == child && status == 0);
  return tally() - before;
}

static size_t probes(void) {
  return probes_of(NULL, NULL);
}

#define ASSERT_PROBES(first, second)     \
  do {                                   \
    ck_assert_uint_eq(probes(), first);  \
    ck_assert_uint_eq(probes(), second); \
  } while (0)
#define ASSERT_PROBES_ONCE() ASSERT_PROBES(1, 0)

static const char *only_entry(void) {
  glob_t found;
  ck_assert(glob(scratch_path(".cache/anydev/probes/*"), 0, NULL, &found) == 0);
  ck_assert_uint_eq(found.gl_pathc, 1);
  const char *path = format("%s", found.gl_pathv[0]);
  globfree(&found);
  return path;
}

TEST(a_warm_listing_is_the_same_and_loads_nothing) {
  use_plugin("pci = 0000:0A:00.0");
  setenv("UNRULY_NAME", "Warm \xff", 1);
  ASSERT_PROBES_ONCE();
  setenv("UNRELATED", "1", 1);
  const anydev_device_info *info = anydev_device_get_info(device_named("acme"));
  ck_assert_str_eq(info->name, "Warm \xff");
  ck_assert_str_eq(info->pci_address, "0000:0a:00.0");
  ck_assert(tally() == 1 && !is_mapped("acme.so"));
}

static const char *const variables[] = {"UNRULY_NAME", "UNRULY_ANY", "LD_LIBRARY_PATH"};

TABLE_TEST(a_declared_variable_counts_even_when_empty, variables) {
  unsetenv(variables[_i]);
  ASSERT_PROBES_ONCE();
  setenv(variables[_i], "", 1);
  ASSERT_PROBES_ONCE();
  setenv(variables[_i], "/other", 1);
  ASSERT_PROBES_ONCE();
}

TEST(the_config_and_the_plugins_file_count) {
  ASSERT_PROBES_ONCE();
  use_plugin("tiles = 2");
  ASSERT_PROBES_ONCE();
  ck_assert(rename(copy_file(UNRULY_PLUGIN, "new.so"), scratch_path("plugin/acme.so")) == 0);
  ASSERT_PROBES_ONCE();
}

LOOP_TEST(a_watched_file_counts_when_it_comes_changes_or_goes, 2) {
  write_text("dev/other", "");
  use_plugin(_i ? "watch = dev/acme*" : "watch = dev/acme0");
  ASSERT_PROBES_ONCE();
  write_text("dev/unrelated", "");
  ck_assert_uint_eq(probes(), 0);
  const char *path = write_text("dev/acme0", "a");
  ASSERT_PROBES_ONCE();
  write_text("dev/acme0", "ab");
  ASSERT_PROBES_ONCE();
  ck_assert(chmod(path, 0400) == 0);
  ASSERT_PROBES_ONCE();
  ck_assert(unlink(path) == 0);
  ASSERT_PROBES_ONCE();
}

TEST(a_library_counts_once_it_can_be_found_and_when_it_is_rewritten) {
  write_text("first/empty", "");
  write_text("second/empty", "");
  setenv("LD_LIBRARY_PATH", format("%s:%s", scratch_path("first"), scratch_path("second")), 1);
  use_plugin("load = libdriver.so");
  ASSERT_PROBES_ONCE();
  copy_file(FAKE_PLUGIN, "second/libdriver.so");
  ASSERT_PROBES_ONCE();
  copy_file(UNRULY_PLUGIN, "second/libdriver.so");
  ASSERT_PROBES_ONCE();
  copy_file(FAKE_PLUGIN, "first/libdriver.so");
  ASSERT_PROBES_ONCE();
}

static void use_one_processor(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  ck_assert(sched_setaffinity(0, sizeof one, &one) == 0);
}

static void limit_memory(void) {
  ck_assert(setrlimit(RLIMIT_DATA, &(struct rlimit){1ULL << 60, 1ULL << 60}) == 0);
}

static void change_group(void) {
  ck_assert(setresgid(1234, 1234, 1234) == 0);
}

static void enter_a_namespace(void) {
  ck_assert(unshare(CLONE_NEWIPC) == 0);
}

// The next three happen inside namespaces that the test has already entered.
static void rename_the_host(void) {
  ck_assert(sethostname("elsewhere", 9) == 0);
}

static void pose_as(const char *path, const char *text) {
  ck_assert(mount(write_text("stand-in", text), path, "", MS_BIND, NULL) == 0);
}

static void reboot(void) {
  pose_as("/proc/sys/kernel/random/boot_id", "another boot\n");
}

static void move_to_a_cgroup(void) {
  pose_as("/proc/self/cgroup", "0::/another\n");
}

static bool enter_own_namespaces(void) {
  return unshare(CLONE_NEWNS | CLONE_NEWUTS) == 0 &&
         mount("", "/", "", MS_REC | MS_PRIVATE, NULL) == 0;
}

static void (*const moves[])(void) = {limit_memory,      use_one_processor, change_group,
                                      enter_a_namespace, rename_the_host,   reboot,
                                      move_to_a_cgroup};

TABLE_TEST(another_process_context_has_its_own_answer, moves) {
  cpu_set_t all;
  ck_assert(sched_getaffinity(0, sizeof all, &all) == 0);
  if ((_i == 1 && CPU_COUNT(&all) == 1) || (_i > 1 && !enter_own_namespaces())) {
    printf("skipped move %d: it needs %s\n", _i, _i == 1 ? "two processors" : "root");
    return;
  }
  ASSERT_PROBES_ONCE();
  ck_assert_uint_eq(probes_of(moves[_i], NULL), 1);
}

static const struct {
  const char *keys;
  time_t seconds;
} lives[] = {{"", 3600},
             {"deed = empty", 60},
             {"deed = hang\n[anydev]\nprobe_timeout_ms = 1500", 60},
             {"deed = crash", 10},
             {"deed = refuse", 10}};

TABLE_TEST(a_failure_is_remembered_only_briefly, lives) {
  use_plugin(lives[_i].keys);
  ASSERT_PROBES_ONCE();
  seconds_ahead = lives[_i].seconds - 8;
  ck_assert_uint_eq(probes(), 0);
  seconds_ahead = lives[_i].seconds;
  ck_assert_uint_eq(probes(), 1);
}

TEST(only_the_driver_that_failed_is_asked_again) {
  use_plugin("drivers = a,crash,b");
  ck_assert_uint_eq(probes(), 3);
  seconds_ahead = 10;
  ck_assert_uint_eq(probes(), 1);
}

static const char *const uncached[] = {"variables = none", "probe = fresh", "probe = inline",
                                       "[anydev]\nprobe = fresh", "[anydev]\ncache = no"};

TABLE_TEST(some_answers_are_never_taken_from_it, uncached) {
  use_plugin(uncached[_i]);
  ASSERT_PROBES(1, 1);
}

static void ask_afresh(void) {
  setenv("ANYDEV_PROBE", "fresh", 1);
}

TEST(a_fresh_answer_is_kept_and_clearing_drops_it) {
  ck_assert(probes_of(ask_afresh, NULL) == 1 && probes() == 0);
  ASSERT_OK(anydev_cache_clear());
  ASSERT_PROBES_ONCE();
}

static void open_the_device(void) {
  anydev_default_queue(device_named("acme"));
}

static const char *const openings[] = {"", "gone = yes", "on_open = exit-0"};

TABLE_TEST(an_answer_is_dropped_if_opening_fails_or_ends_the_process, openings) {
  use_plugin(openings[_i]);
  ASSERT_PROBES_ONCE();
  ck_assert_uint_eq(probes_of(NULL, open_the_device), 0);
  ASSERT_PROBES(_i > 0, 0);
}

TEST(a_damaged_or_untrusted_entry_is_replaced) {
  ASSERT_PROBES_ONCE();
  const char *path = only_entry();
  const char *name = path + strlen(scratch_path(""));
  for (size_t damage = 0; damage < 8; damage++) {
    size_t size;
    char *bytes = (char *)read_file(path, &size);
    bytes[damage * (size - 1) / 7] ^= 1;
    write_bytes(name, bytes, damage % 3 ? size : damage * size / 8);
    ASSERT_PROBES_ONCE();
  }
  ck_assert(chmod(path, 0666) == 0);
  ASSERT_PROBES_ONCE();
  ck_assert(chmod(scratch_path(".cache/anydev/probes"), 0777) == 0);
  ASSERT_PROBES(1, 1);
}

TEST(a_write_removes_the_entries_that_have_expired) {
  ASSERT_PROBES_ONCE();
  const char *old = only_entry();
  ck_assert(utimensat(0, old, (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0);
  use_plugin("tiles = 2");
  ASSERT_PROBES_ONCE();
  ck_assert_str_ne(only_entry(), old);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
}
