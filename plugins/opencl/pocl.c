#include "opencl/pocl.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/standard_files.h"
#include "common/process.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned compile_count;

// ---- SIGCHLD. If it is ignored, or a handler reaps every child, nobody gets the linker's status.

static struct sigaction on_child; // the application's
static bool has_taken_sigchld;

static bool leaves_no_zombies(const struct sigaction *action) {
  return action->sa_handler == SIG_IGN || action->sa_flags & SA_NOCLDWAIT;
}

static void take_sigchld(void) {
  sigaction(SIGCHLD, NULL, &on_child);
  has_taken_sigchld = on_child.sa_handler != SIG_DFL || leaves_no_zombies(&on_child);
  if (has_taken_sigchld) sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

// The application's own children that ended meanwhile are then treated as it had asked.
static void give_back_sigchld(void) {
  struct sigaction now;
  if (!has_taken_sigchld || sigaction(SIGCHLD, NULL, &now) != 0 || now.sa_handler != SIG_DFL)
    return;
  sigaction(SIGCHLD, &on_child, NULL);
  siginfo_t news = {0};
  waitid(P_ALL, 0, &news, WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT);
  while (leaves_no_zombies(&on_child) && waitpid(-1, NULL, WNOHANG) > 0) {
  }
  if (news.si_pid) kill(getpid(), SIGCHLD);
}

// ---- PATH

static struct buffer longer_path;  // in force, or empty
static struct buffer shorter_path; // the application's; without data if it had none

static void extend_path(void) {
  const char *path = getenv("PATH");
  char linker[PATH_MAX];
  if (path && (strstr(path, ":/usr/bin:") || find_program("ld", linker))) return;
  if (path) buffer_print(&shorter_path, "%s", path);
  buffer_print(&longer_path, "%s%s" STANDARD_PATH, path ? path : "", path && *path ? ":" : "");
  if (!shorter_path.failed && !longer_path.failed) setenv("PATH", longer_path.data, true);
}

static void restore_path(void) {
  const char *path = longer_path.size ? getenv("PATH") : NULL;
  if (path && strcmp(path, longer_path.data) == 0) {
    shorter_path.data ? setenv("PATH", shorter_path.data, true) : unsetenv("PATH");
  }
  buffer_free(&longer_path);
  buffer_free(&shorter_path);
}

// ---- Compiling

void pocl_begin_compiling(void) {
  standard_files_reserve();
  pthread_mutex_lock(&lock);
  if (compile_count++ == 0) {
    take_sigchld();
    extend_path();
  }
  pthread_mutex_unlock(&lock);
}

void pocl_end_compiling(void) {
  pthread_mutex_lock(&lock);
  if (compile_count && --compile_count == 0) {
    give_back_sigchld();
    restore_path();
  }
  pthread_mutex_unlock(&lock);
  standard_files_release();
}

static void enter_child(void) {
  pthread_mutex_init(&lock, NULL);
  if (compile_count) give_back_sigchld();
  compile_count = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, enter_child);
}

// ---- Launching

// The code depends on the group size, and on whether the ids fit in 16 bits. Never 0.
static uint64_t shape_of(const anydev_range *range) {
  uint64_t shape = 0;
  for (int i = 0; i < 3; i++) {
    uint64_t global = range->global[i];
    if (range->local[0]) global = (uint64_t)__builtin_clzll(global + 1);
    shape = ((shape ^ range->local[i]) * 0x9e3779b97f4a7c15 ^ global) * 0x9e3779b97f4a7c15;
  }
  return shape << 1 | 1;
}

static bool has_shape(const struct pocl_shapes *shapes, uint64_t shape) {
  for (size_t i = 0; i < COUNT_OF(shapes->recent); i++) {
    if (shapes->recent[i] == shape) return true;
  }
  return false;
}

// Called once as the kernel starts and once as it ends, in case it never starts.
static void CL_CALLBACK note_progress(cl_event event, cl_int state, void *calls) {
  (void)event, (void)state;
  if (atomic_fetch_add((atomic_int *)calls, 1) == 0) {
    pocl_end_compiling();
  } else {
    free(calls);
  }
}

static anydev_status enqueue(const struct opencl_api *api, cl_command_queue queue, cl_kernel kernel,
                             const anydev_range *range, cl_event *event) {
  return CALL(api, clEnqueueNDRangeKernel, queue, kernel, range->dims, NULL, range->global,
              range->local[0] ? range->local : NULL, 0, NULL, event);
}

anydev_status pocl_enqueue(const struct opencl_api *api, cl_command_queue queue, cl_kernel kernel,
                           struct pocl_shapes *shapes, const anydev_range *range) {
  uint64_t shape = shape_of(range);
  if (has_shape(shapes, shape)) return enqueue(api, queue, kernel, range, NULL);
  atomic_int *calls = calloc(1, sizeof *calls);
  if (!calls) return fail_no_memory();
  pocl_begin_compiling();
  cl_event event = NULL;
  anydev_status status = enqueue(api, queue, kernel, range, &event);
  if (status == ANYDEV_OK) shapes->recent[shapes->count++ % COUNT_OF(shapes->recent)] = shape;
  static const cl_int states[] = {CL_RUNNING, CL_COMPLETE};
  for (size_t i = 0; i < COUNT_OF(states); i++) {
    if (status != ANYDEV_OK || api->clSetEventCallback(event, states[i], note_progress, calls)) {
      // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): only the second call frees it
      note_progress(event, states[i], calls);
    }
  }
  if (status == ANYDEV_OK) api->clReleaseEvent(event);
  return status;
}
