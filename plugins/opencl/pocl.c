#include "plugins/opencl/pocl.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/standard_files.h"
#include "plugins/common/host.h"
#include "plugins/common/process.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// ---- SIGCHLD. If it is ignored, or a handler reaps every child, nobody gets the linker's status.

static struct sigaction on_child; // the application's
static bool has_taken_sigchld;
static int sigchld_borrowers; // may dip below 0, since callbacks come in no set order

static bool leaves_no_zombies(const struct sigaction *action) {
  return action->sa_handler == SIG_IGN || action->sa_flags & SA_NOCLDWAIT;
}

static bool is_default(const struct sigaction *action) {
  return action->sa_handler == SIG_DFL && !leaves_no_zombies(action);
}

static void take_sigchld(void) {
  sigaction(SIGCHLD, NULL, &on_child);
  has_taken_sigchld = !is_default(&on_child);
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

void pocl_count_sigchld_borrowers(int change) {
  pthread_mutex_lock(&lock);
  if (sigchld_borrowers == 0 && change > 0) take_sigchld();
  sigchld_borrowers += change;
  if (sigchld_borrowers == 0 && change < 0) give_back_sigchld();
  pthread_mutex_unlock(&lock);
}

bool pocl_must_borrow_sigchld(void) {
  struct sigaction now;
  pthread_mutex_lock(&lock);
  sigaction(SIGCHLD, NULL, &now);
  bool uses_it = !is_default(&now) || (sigchld_borrowers > 0 && has_taken_sigchld);
  pthread_mutex_unlock(&lock);
  return uses_it;
}

// ---- PATH. Only the application's threads change it, since they may be reading the environment.

static struct buffer longer_path;  // in force, or empty
static struct buffer shorter_path; // the application's; without data if it had none
static unsigned path_borrowers;
static atomic_bool has_extended_path; // read without the lock only to skip taking it

static void extend_path(void) {
  const char *path = getenv("PATH");
  char linker[PATH_MAX];
  if (path && (strstr(path, ":/usr/bin:") || find_program("ld", linker))) return;
  if (path) buffer_print(&shorter_path, "%s", path);
  buffer_print(&longer_path, "%s%s" STANDARD_PATH, path ? path : "", path && *path ? ":" : "");
  if (!shorter_path.failed && !longer_path.failed) setenv("PATH", longer_path.data, true);
  has_extended_path = true;
}

static void restore_path(void) {
  const char *path = longer_path.size ? getenv("PATH") : NULL;
  if (path && strcmp(path, longer_path.data) == 0) {
    shorter_path.data ? setenv("PATH", shorter_path.data, true) : unsetenv("PATH");
  }
  buffer_free(&longer_path);
  buffer_free(&shorter_path);
  has_extended_path = false;
}

void pocl_restore_path(void) {
  if (!atomic_load_explicit(&has_extended_path, memory_order_relaxed)) return;
  pthread_mutex_lock(&lock);
  if (path_borrowers == 0) restore_path();
  pthread_mutex_unlock(&lock);
}

// ---- Compiling

void pocl_borrow_path_and_files(void) {
  standard_files_reserve();
  pthread_mutex_lock(&lock);
  if (path_borrowers++ == 0) {
    restore_path();
    extend_path();
  }
  pthread_mutex_unlock(&lock);
}

void pocl_return_path_and_files(void) {
  pthread_mutex_lock(&lock);
  if (path_borrowers) path_borrowers--;
  pthread_mutex_unlock(&lock);
  standard_files_release();
}

void pocl_begin_compiling(void) {
  pocl_borrow_path_and_files();
  pocl_count_sigchld_borrowers(+1);
}

void pocl_end_compiling(void) {
  pocl_count_sigchld_borrowers(-1);
  pocl_return_path_and_files();
  pocl_restore_path();
}

static void enter_child(void) {
  pthread_mutex_init(&lock, NULL);
  if (sigchld_borrowers > 0) give_back_sigchld();
  sigchld_borrowers = 0;
  path_borrowers = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, enter_child);
}
