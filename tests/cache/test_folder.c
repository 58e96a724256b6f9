// The cache's folder and files, and all that can go wrong with them.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/hash.h"
#include "cache/rig.h"

// ---- These stand in for libc's functions, so that no test needs privileges or a small disk.

static bool poses_as_another_user, poses_as_setuid, is_disk_full;
static int signal_in_write;

ANYDEV_API uid_t geteuid(void) {
  return (uid_t)syscall(SYS_geteuid) + poses_as_another_user;
}

unsigned long libc_getauxval(unsigned long type) __asm__("__getauxval");

// Sanitizers call it before they are ready.
__attribute__((no_sanitize("address", "thread", "undefined"))) ANYDEV_API unsigned long getauxval(
    unsigned long type) {
  return type == AT_SECURE && poses_as_setuid ? 1 : libc_getauxval(type);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
ANYDEV_API ssize_t write(int file, const void *data, size_t size) {
  bool is_entry = size > 8 && memcmp(data, "\211anydevK", 8) == 0;
  if (!is_entry || !(is_disk_full || signal_in_write)) return syscall(SYS_write, file, data, size);
  ssize_t count = syscall(SYS_write, file, data, size / 2);
  if (signal_in_write) raise(signal_in_write);
  errno = ENOSPC;
  return is_disk_full ? -1 : count;
}

// ---- Where it is

static mode_t permissions_of(const char *path) {
  struct stat status;
  ck_assert_msg(lstat(path, &status) == 0, "there is no %s", path);
  return status.st_mode & 0777;
}

TEST(it_is_on_by_default_and_private_whatever_the_umask) {
  use_stub("");
  umask(0);
  ASSERT_NEW_ENTRY(build_sample());
  ck_assert(permissions_of(".cache/anydev") == 0700 && permissions_of(kernels_folder()) == 0700);
  ck_assert(permissions_of(only_file()) == 0600);
  size_t size;
  read_file(only_file(), &size);
  anydev_cache_info info = cache_info();
  ck_assert(info.is_enabled && !info.problem && info.entry_count == 1 && info.bytes == size);
}

static void expect_folder(const char *name) {
  anydev_cache_info info = cache_info();
  ck_assert_str_eq(info.folder, scratch_path(name));
}

TEST(each_layer_overrides_the_folder) {
  use_stub("");
  setenv("XDG_CACHE_HOME", "relative", 1);
  expect_folder(".cache/anydev");
  setenv("XDG_CACHE_HOME", scratch_path("xdg"), 1);
  expect_folder("xdg/anydev");
  use_stub("[anydev]\ncache_dir = from-file");
  expect_folder("from-file");
  setenv("ANYDEV_CACHE_DIR", "from-variable/", 1);
  expect_folder("from-variable");
  ck_assert(access("from-variable", F_OK) != 0);
  anydev_init_options options = {.struct_size = sizeof options, .cache_dir = "from/init"};
  ASSERT_OK(anydev_init(&options));
  ck_assert(chdir("/") == 0);
  expect_folder("from/init");
  ASSERT_NEW_ENTRY(build_sample());
  ck_assert(permissions_of(scratch_path("from/init/kernels")) == 0700);
}

TEST(it_can_be_switched_off) {
  use_stub("[anydev]\ncache = no");
  ASSERT_NOT_CACHED(build_sample());
  ck_assert(!cache_info().is_enabled && access(".cache", F_OK) != 0);
}

TEST(bad_settings_and_arguments_are_errors) {
  use_stub("[anydev]\ncache_size_mib = 0");
  ASSERT_ERROR(anydev_cache_clear(), CONFIG, "test.conf:4: bad value \"0\" for cache_size_mib");
  ASSERT_ERROR(anydev_cache_get_info(NULL), INVALID_ARGUMENT, "NULL");
  ASSERT_ERROR(anydev_cache_get_info(&(anydev_cache_info){0}), INVALID_ARGUMENT, "struct_size");
}

TEST(a_setuid_program_uses_no_cache) {
  use_stub("[anydev]\ncache_dir = chosen");
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  poses_as_setuid = true;
  const char *config = format("%s", getenv("ANYDEV_CONFIG"));
  clearenv();
  setenv("ANYDEV_CONFIG", config, 1);
  ASSERT_NOT_CACHED(build_sample());
  ASSERT_CONTAINS(cache_info().problem, "raised privileges");
}

// ---- Bad entries

static void overwrite(const char *path, const void *data, size_t size) {
  FILE *file = fopen(path, "wb");
  ck_assert(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void expect_rebuild_without_the_driver_seeing_it(void) {
  int loads = stub->loads;
  ck_assert(build_sample() == COMPILED && stub->loads == loads);
  ck_assert(build_sample() == LOADED);
}

TEST(an_entry_that_is_damaged_or_cut_anywhere_is_rebuilt) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  const char *path = only_file();
  size_t size;
  char *bytes = (char *)read_file(path, &size);
  for (size_t i = 0; i < size; i++) {
    overwrite(path, bytes, i);
    expect_rebuild_without_the_driver_seeing_it();
    bytes[i] ^= 1;
    overwrite(path, bytes, size);
    bytes[i] ^= 1;
    expect_rebuild_without_the_driver_seeing_it();
  }
}

static const struct {
  size_t offset;
  const char *reason;
} fields[] = {{8, "another format version"}, {16, "another build"}, {24, "another build"}};

TABLE_TEST(a_sound_entry_of_another_version_or_key_is_rebuilt, fields) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  size_t size;
  unsigned char *bytes = (unsigned char *)read_file(only_file(), &size);
  bytes[fields[_i].offset]++;
  uint64_t checksum = hash_bytes(bytes, size - 8);
  for (size_t i = 0; i < 8; i++) {
    bytes[size - 8 + i] = (unsigned char)(checksum >> (8 * i));
  }
  overwrite(only_file(), bytes, size);
  log_text();
  expect_rebuild_without_the_driver_seeing_it();
  ASSERT_CONTAINS(log_text(), fields[_i].reason);
}

TEST(an_entry_that_the_driver_rejects_is_rebuilt_and_replaced) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  uint64_t bytes = cache_info().bytes;
  stub->load_result = ANYDEV_ERROR_BUILD;
  stub->binary_size++;
  ck_assert(build_sample() == COMPILED && stub->loads == 2);
  ck_assert_uint_eq(cache_info().bytes, bytes + 1);
}

TEST(a_device_that_is_lost_while_loading_builds_nothing_more) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  stub->load_result = ANYDEV_ERROR_DEVICE_LOST;
  anydev_program *program;
  ASSERT_ERROR(anydev_program_create(device_named("stub"), ANYDEV_FORMAT_OPENCL_C, "sample", 0, "",
                                     &program),
               DEVICE_LOST, "stub:0");
  ck_assert_int_eq(stub->builds, 1);
}

TEST(a_driver_that_gives_no_binary_only_costs_time) {
  use_stub("");
  stub->binary_result = ANYDEV_ERROR_UNSUPPORTED;
  ASSERT_NOT_CACHED(build_sample());
  ck_assert_int_eq(count_files(), 0);
}

// ---- Trust

static void expect_distrust(const char *reason) {
  int loads = stub->loads;
  log_text();
  ck_assert(build_sample() == COMPILED && build("other", NULL) == COMPILED);
  ck_assert_int_eq(stub->loads, loads);
  ASSERT_CONTAINS(log_text(), reason);
  ASSERT_CONTAINS(cache_info().problem, reason);
  ASSERT_ERROR(anydev_cache_clear(), CONFIG, reason);
  ck_assert_int_eq(count_files(), 1);
}

static const struct {
  const char *path;
  mode_t mode;
} exposures[] = {{".cache/anydev", 0770},
                 {".cache/anydev", 01777},
                 {".cache/anydev/kernels", 0720},
                 {".cache/anydev/kernels", 0702}};

TABLE_TEST(a_folder_that_others_can_write_to_is_neither_read_nor_written, exposures) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  ck_assert(chmod(exposures[_i].path, exposures[_i].mode) == 0);
  expect_distrust("others can write to it");
  ck_assert(chmod(exposures[_i].path, 0755) == 0 && build_sample() == LOADED);
}

TEST(another_users_folder_is_not_trusted) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  poses_as_another_user = true;
  expect_distrust("belongs to another user");
}

TEST(a_link_in_place_of_the_subfolder_is_not_trusted) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  ck_assert(rename(kernels_folder(), "moved") == 0);
  ck_assert(symlink(scratch_path("moved"), kernels_folder()) == 0);
  expect_distrust("symbolic link");
}

TEST(the_folder_may_be_a_link_of_the_users_own) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  ck_assert(rename(".cache/anydev", "moved") == 0 && symlink("../moved", ".cache/anydev") == 0);
  ck_assert(build_sample() == LOADED);
  poses_as_another_user = true;
  expect_distrust("symbolic link");
}

TEST(an_entry_that_is_not_a_private_file_is_replaced) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  const char *path = only_file();
  ck_assert(chmod(path, 0666) == 0);
  expect_rebuild_without_the_driver_seeing_it();
  ck_assert(rename(path, "target") == 0 && symlink(scratch_path("target"), path) == 0);
  expect_rebuild_without_the_driver_seeing_it();
  ck_assert(permissions_of(path) == 0600);
  ck_assert(unlink(path) == 0 && mkfifo(path, 0600) == 0);
  expect_rebuild_without_the_driver_seeing_it();
  // Only root can give a file away.
  if (chown(path, geteuid() + 1, (gid_t)-1) == 0) expect_rebuild_without_the_driver_seeing_it();
}

// ---- Folders and disks that do not serve

LOOP_TEST(an_unusable_folder_only_costs_time, 4) {
  use_stub("");
  write_text("file", "");
  const char *folders[] = {"file", "file/below", format("%05000d", 0), ""};
  setenv("ANYDEV_CACHE_DIR", folders[_i], 1);
  unsetenv("HOME");
  ASSERT_NOT_CACHED(build_sample());
  ck_assert(cache_info().problem);
}

// Permissions do not bind root, which therefore becomes nobody. That user can write to none of the
// scratch folder.
TEST(a_folder_that_cannot_be_made_only_costs_time) {
  use_stub("[anydev]\ncache_dir = locked/a/b");
  ck_assert(mkdir("locked", 0500) == 0);
  ck_assert(anydev_default_queue(device_named("stub")));
  ck_assert(geteuid() != 0 || setuid(65534) == 0);
  ASSERT_NOT_CACHED(build_sample());
  ck_assert_str_eq(cache_info().problem, strerror(EACCES));
}

TEST(a_full_disk_only_costs_time) {
  use_stub("");
  is_disk_full = true;
  log_text();
  ASSERT_NOT_CACHED(build_sample());
  ASSERT_CONTAINS(log_text(), strerror(ENOSPC));
  ck_assert_int_eq(count_files(), 0);
  is_disk_full = false;
  ASSERT_NEW_ENTRY(build_sample());
}

TEST(a_limit_on_file_size_does_not_kill_the_process) {
  use_stub("");
  ck_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}) == 0);
  signal(SIGXFSZ, SIG_DFL);
  stub->binary_size = 2 << 20;
  ASSERT_NOT_CACHED(build_sample());
  ck_assert_int_eq(count_files(), 0);
}

// ---- The size cap

TEST(the_least_recently_used_entries_are_evicted) {
  use_stub("[anydev]\ncache_size_mib = 1");
  stub->binary_size = 300 << 10;
  ck_assert(build("a", "") == COMPILED && build("b", "") == COMPILED && build("c", "") == COMPILED);
  ck_assert(build("a", "") == LOADED && build("d", "") == COMPILED);
  anydev_cache_info info = cache_info();
  ck_assert(info.entry_count == 3 && info.bytes <= info.max_bytes && info.max_bytes == 1 << 20);
  ck_assert(build("a", "") == LOADED && build("c", "") == LOADED && build("d", "") == LOADED);
  ck_assert(build("b", "") == COMPILED);
}

TEST(a_program_above_the_cap_evicts_nothing) {
  use_stub("[anydev]\ncache_size_mib = 1");
  ASSERT_NEW_ENTRY(build_sample());
  stub->binary_size = 1 << 20;
  ASSERT_NOT_CACHED(build("huge", NULL));
  ck_assert(build_sample() == LOADED);
}

TEST(eviction_and_clearing_remove_only_the_caches_own_files) {
  use_stub("[anydev]\ncache_size_mib = 1");
  static const char *const others[] = {"notes", "kernels/notes.kernel", "kernels/.hidden",
                                       "kernels/0123456789abcdef0123456789abcdef.kernel.bak",
                                       "kernels/0123456789abcdef0123456789abcdef.kernel/inside"};
  for (size_t i = 0; i < COUNT_OF(others); i++) {
    write_text(format(".cache/anydev/%s", others[i]), "mine");
  }
  stub->binary_size = 600 << 10;
  ck_assert(build("a", "") == COMPILED && build("b", "") == COMPILED);
  ck_assert_uint_eq(cache_info().entry_count, 1);
  ASSERT_OK(anydev_cache_clear());
  ck_assert(cache_info().entry_count == 0 && build("b", "") == COMPILED);
  for (size_t i = 0; i < COUNT_OF(others); i++) {
    ck_assert_str_eq(read_file(format(".cache/anydev/%s", others[i]), NULL), "mine");
  }
}

// ---- Races and kills

enum { RACERS = 16, SOURCES = 12 };
static int starting_gate[2];

static int race(void) {
  char byte;
  close(starting_gate[1]);
  if (read(starting_gate[0], &byte, 1) != 0) return 1;
  log_text();
  for (int i = 0; i < 4 * SOURCES; i++) {
    build(format("source %d", i % SOURCES), NULL);
  }
  return strstr(log_text(), "rebuilding") != NULL;
}

// The second round has room for only five entries, so evictions race too.
LOOP_TEST(sixteen_racing_processes_never_see_a_bad_entry, 2) {
  use_stub(_i ? "[anydev]\ncache_size_mib = 1" : "");
  stub->binary_size = 200 << 10;
  ck_assert(pipe(starting_gate) == 0);
  pid_t racers[RACERS];
  for (int i = 0; i < RACERS; i++) {
    racers[i] = start_process(race);
  }
  close(starting_gate[1]);
  for (int i = 0; i < RACERS; i++) {
    ck_assert_int_eq(finish_process(racers[i]), 0);
  }
  anydev_cache_info info = cache_info();
  ck_assert(info.bytes <= info.max_bytes && info.entry_count == (uint64_t)count_files());
  for (int i = 0; _i == 0 && i < SOURCES; i++) {
    ck_assert(build(format("source %d", i), NULL) == LOADED);
  }
}

static void *build_and_clear(void *failures) {
  for (int i = 0; i < 50; i++) {
    anydev_program *program;
    *(atomic_int *)failures += anydev_program_create(anydev_default_device(), ANYDEV_FORMAT_CUDA_C,
                                                     "sample", 0, NULL, &program) ||
                               anydev_program_destroy(program) || (i % 5 && anydev_cache_clear());
  }
  return NULL;
}

TEST(threads_may_build_and_clear_at_once) {
  use_stub("");
  atomic_int failures = 0;
  pthread_t threads[4];
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    ck_assert(pthread_create(&threads[i], NULL, build_and_clear, &failures) == 0);
  }
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    pthread_join(threads[i], NULL);
  }
  ck_assert_int_eq(failures, 0);
}

TEST(what_a_killed_writer_leaves_is_never_read_and_is_cleaned_up) {
  use_stub("");
  signal_in_write = SIGKILL;
  ck_assert_int_eq(in_new_process(build_sample), -SIGKILL);
  ASSERT_CONTAINS(only_file(), "partial");
  ASSERT_OK(anydev_cache_clear());
  ck_assert_int_eq(count_files(), 0);
  ck_assert_int_eq(in_new_process(build_sample), -SIGKILL);
  signal_in_write = 0;
  ck_assert(count_files() == 1 && cache_info().entry_count == 0);
  expect_rebuild_without_the_driver_seeing_it();
  ASSERT_CONTAINS(only_file(), ".kernel");
}

TEST(a_stalled_writer_blocks_nobody_and_keeps_its_file) {
  use_stub("");
  signal_in_write = SIGSTOP;
  pid_t writer = start_process(build_sample);
  ck_assert(waitpid(writer, NULL, WUNTRACED) == writer);
  signal_in_write = 0;
  ASSERT_NEW_ENTRY(build("other", NULL));
  ck_assert(kill(writer, SIGCONT) == 0 && finish_process(writer) == COMPILED);
  ck_assert(build_sample() == LOADED && count_files() == 2);
}
