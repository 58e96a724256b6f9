// A process that ends in the middle of a build, or of opening a driver.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/temp_folder.h"
#include "guest/guest.h"

static const char *temporary_folder, *endless_header, *source = "kernel void k() {}";
static int header_writer = -1;

static bool happens_soon(bool (*has_happened)(void)) {
  for (int i = 0; i < 20000 && !has_happened(); i++) {
    usleep(1000);
  }
  return has_happened();
}

// The compiler waits for a pipe that nobody writes to.
static void use_endless_source(void) {
  endless_header = scratch_path("endless.h");
  ck_assert(mkfifo(endless_header, 0600) == 0);
  source = format("#include \"%s\"\n", endless_header);
}

static void use_temporary_folder(void) {
  temporary_folder = scratch_path("tmp dir");
  ck_assert(mkdir(temporary_folder, 0700) == 0);
  setenv("TMPDIR", temporary_folder, 1);
}

// A pipe opens without waiting only if it has a reader.
static bool compiler_has_started(void) {
  if (header_writer < 0) header_writer = open(endless_header, O_WRONLY | O_NONBLOCK);
  return header_writer >= 0;
}

static bool compiler_has_ended(void) {
  return poll(&(struct pollfd){header_writer, 0, 0}, 1, 0) == 1;
}

static bool folder_is_removed(void) {
  return rmdir(temporary_folder) == 0 || access(temporary_folder, F_OK) != 0;
}

static anydev_status build(void) {
  anydev_program *program;
  anydev_status status = anydev_program_create(anydev_default_device(), ANYDEV_FORMAT_OPENCL_C,
                                               source, 0, NULL, &program);
  anydev_program_destroy(program);
  return status;
}

static void *build_for_ever(void *unused) {
  while (build() == ANYDEV_OK) {
  }
  return unused;
}

// As the Level Zero plugin runs its compiler. This one makes a temporary file of its own.
static void *build_in_a_folder(void *unused) {
  static struct temp_folder folder;
  const char *arguments[] = {"/bin/sh", "-c", "mktemp; exec cat \"$0\"", endless_header, NULL};
  ck_assert(temp_folder_create(&folder) == 0);
  temp_folder_run(&folder, arguments, NULL, &(int){0});
  return unused;
}

static void start_thread(void *(*run)(void *)) {
  pthread_t thread;
  ck_assert(pthread_create(&thread, NULL, run, NULL) == 0);
  pthread_detach(thread);
}

static bool is_time_to_end(void) {
  return access(scratch_path("end"), F_OK) == 0;
}

enum ending { BY_EXIT, BY_QUICK_EXIT, BY_CTRL_C, BY_KILL, ENDING_COUNT };

LOOP_TEST(a_build_leaves_neither_files_nor_a_compiler_however_the_process_ends, 2 * ENDING_COUNT) {
  enum ending ending = (enum ending)(_i % ENDING_COUNT);
  use_endless_source();
  use_temporary_folder();
  pid_t child = fork_child();
  if (child == 0) {
    setpgid(0, 0);
    signal(SIGINT, SIG_DFL);
    start_thread(_i < ENDING_COUNT ? build_for_ever : build_in_a_folder);
    ck_assert(happens_soon(is_time_to_end));
    if (ending == BY_EXIT) exit(EXIT_SUCCESS);
    if (ending != BY_QUICK_EXIT) kill(0, ending == BY_CTRL_C ? SIGINT : SIGKILL);
    _exit(EXIT_SUCCESS);
  }
  ck_assert(happens_soon(compiler_has_started));
  write_text("end", "");
  waitpid(child, NULL, 0);
  ck_assert(ending == BY_EXIT ? folder_is_removed() : happens_soon(folder_is_removed));
  ck_assert(happens_soon(compiler_has_ended));
}

// As a sandbox may.
static void refuse_files_in_memory(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  ck_assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  ck_assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){COUNT_OF(steps), steps}) == 0);
}

static bool folder_was_used(void) {
  struct stat folder;
  return stat(temporary_folder, &folder) == 0 && folder.st_mtime != 1;
}

TEST(code_needs_a_temporary_folder_only_where_it_cannot_load_from_memory) {
  use_temporary_folder();
  ck_assert(utimensat(AT_FDCWD, temporary_folder, (struct timespec[2]){{1, 0}, {1, 0}}, 0) == 0);
  ASSERT_OK(build());
  ck_assert(!folder_was_used());
  refuse_files_in_memory();
  ASSERT_OK(build());
  ck_assert(folder_was_used() && folder_is_removed());
}

TEST(exit_leaves_no_files_while_another_thread_loads_code_through_them) {
  use_temporary_folder();
  // The compiler needs files in memory too, so the cache is filled first. Doing that here would
  // start threads, after which ThreadSanitizer allows a child none.
  pid_t filler = fork_child();
  if (filler == 0) exit(build() == ANYDEV_OK ? EXIT_SUCCESS : EXIT_FAILURE);
  assert_succeeds(filler);
  refuse_files_in_memory();
  for (unsigned round = 0; round < 20; round++) {
    pid_t child = fork_child();
    if (child == 0) {
      ASSERT_OK(build());
      start_thread(build_for_ever);
      usleep(2000 + 137 * round);
      exit(EXIT_SUCCESS);
    }
    assert_succeeds(child);
  }
  ck_assert(folder_is_removed());
}

TEST(a_child_that_exits_leaves_its_parents_build_alone) {
  use_endless_source();
  start_thread(build_for_ever);
  ck_assert(happens_soon(compiler_has_started));
  pid_t child = fork_child();
  if (child == 0) exit(EXIT_SUCCESS);
  assert_succeeds(child);
  ck_assert(!compiler_has_ended());
}

static const char *opening;

static bool is_opening(void) {
  return access(opening, F_OK) == 0;
}

static void note_opening(anydev_log_level level, const char *message, void *user_data) {
  (void)level, (void)user_data;
  if (strstr(message, "loaded plugin stuck")) write_text("opening", "");
}

TEST(a_driver_that_hangs_as_it_opens_does_not_block_sigterm) {
  use_config("[plugin stuck]\npath = " UNRULY_PLUGIN "\non_open = wait\n");
  opening = scratch_path("opening");
  pid_t child = fork_child();
  if (child == 0) {
    signal(SIGTERM, SIG_DFL);
    anydev_device *device = device_named("stuck");
    ASSERT_OK(anydev_log_add(ANYDEV_LOG_INFO, note_opening, NULL));
    anydev_default_queue(device);
    _exit(EXIT_FAILURE);
  }
  ck_assert(happens_soon(is_opening));
  usleep(100000);
  int status;
  ck_assert(kill(child, SIGTERM) == 0 && waitpid(child, &status, 0) == child);
  ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}
