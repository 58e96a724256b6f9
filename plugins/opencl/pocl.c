#include "plugins/opencl/pocl.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/environment.h"
#include "base/os/process.h"
#include "base/os/spawn.h"
#include "base/os/standard_files.h"
#include "plugins/common/locks.h"

static os_mutex lock = OS_MUTEX_INIT(RANK_LEAF);

// ---- SIGCHLD

static int sigchld_borrowers; // may dip below 0, since callbacks come in no set order

void pocl_count_sigchld_borrowers(int change) {
  os_lock(&lock);
  if (sigchld_borrowers == 0 && change > 0) os_take_sigchld();
  sigchld_borrowers += change;
  if (sigchld_borrowers == 0 && change < 0) os_give_back_sigchld();
  os_unlock(&lock);
}

bool pocl_must_borrow_sigchld(void) {
  os_lock(&lock);
  bool uses_it = os_application_uses_sigchld();
  os_unlock(&lock);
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
  if (path && (strstr(path, ":/usr/bin:") || os_find_program("ld", linker))) return;
  if (path) buffer_print(&shorter_path, "%s", path);
  buffer_print(&longer_path, "%s%s" OS_STANDARD_PATH, path ? path : "", path && *path ? ":" : "");
  if (!shorter_path.failed && !longer_path.failed) os_setenv("PATH", longer_path.data);
  has_extended_path = true;
}

static void restore_path(void) {
  assert(os_holds_lock(&lock));
  const char *path = longer_path.size ? getenv("PATH") : NULL;
  if (path && strcmp(path, longer_path.data) == 0) os_setenv("PATH", shorter_path.data);
  buffer_free(&longer_path);
  buffer_free(&shorter_path);
  has_extended_path = false;
}

void pocl_restore_path(void) {
  if (!atomic_load_explicit(&has_extended_path, memory_order_relaxed)) return;
  os_lock(&lock);
  if (path_borrowers == 0) restore_path();
  os_unlock(&lock);
}

// ---- Compiling

void pocl_borrow_path_and_files(void) {
  standard_files_reserve();
  os_lock(&lock);
  if (path_borrowers++ == 0) {
    restore_path();
    extend_path();
  }
  os_unlock(&lock);
}

void pocl_return_path_and_files(void) {
  os_lock(&lock);
  if (path_borrowers) path_borrowers--;
  os_unlock(&lock);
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
  os_mutex_init(&lock, RANK_LEAF);
  if (sigchld_borrowers > 0) os_give_back_sigchld();
  sigchld_borrowers = 0;
  path_borrowers = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
  os_at_fork(NULL, NULL, enter_child);
}
