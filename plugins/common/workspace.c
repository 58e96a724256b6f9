// The folders of builds, none of which outlives the process.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugins/common/host.h"
#include "plugins/common/process.h"

// A program that has just been killed may yet finish creating a file.
enum { REMOVAL_ATTEMPTS = 100, REMOVAL_PAUSE_US = 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct workspace *workspaces;
static bool is_exiting;
static pthread_t exiting_thread;

// ---- Creating and removing

// The process may end at any moment after exit has cleaned up, unless the exit itself is building.
static anydev_status check_not_exiting(void) {
  if (!is_exiting || pthread_equal(exiting_thread, pthread_self())) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_SHUTDOWN, "the process is exiting");
}

static anydev_status create_locked(struct workspace *workspace) {
  TRY(check_not_exiting());
  const char *parents[] = {secure_getenv("TMPDIR"), "/tmp", secure_getenv("XDG_RUNTIME_DIR"),
                           "/var/tmp", "/dev/shm"};
  for (size_t i = 0; i < COUNT_OF(parents); i++) {
    struct statvfs volume;
    if (!parents[i] || parents[i][0] != '/' || statvfs(parents[i], &volume) != 0) continue;
    if (volume.f_flag & ST_NOEXEC) continue;
    snprintf(workspace->folder, sizeof workspace->folder, "%s/anydev-XXXXXX", parents[i]);
    if (!mkdtemp(workspace->folder)) continue;
    workspace->janitor = 0;
    workspace->next = workspaces;
    workspaces = workspace;
    return ANYDEV_OK;
  }
  return fail(ANYDEV_ERROR_BACKEND,
              "no temporary folder is both writable and executable; set TMPDIR to one that is");
}

anydev_status workspace_create(struct workspace *workspace) {
  pthread_mutex_lock(&lock);
  anydev_status status = create_locked(workspace);
  pthread_mutex_unlock(&lock);
  return status;
}

// opendir would need memory, and a build that ran out of it must still clean up.
void workspace_visit(const struct workspace *workspace, workspace_visitor visit, void *context) {
  int folder = open(workspace->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  struct dirent64 entries[8];
  for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
    const struct dirent64 *entry;
    for (ssize_t at = 0; at < size; at += entry->d_reclen) {
      entry = (const void *)((const char *)entries + at);
      visit(workspace, entry->d_name, context);
    }
  }
  close(folder);
}

static void remove_file(const struct workspace *workspace, const char *name, void *unused) {
  (void)unused;
  char path[PATH_MAX + NAME_MAX];
  snprintf(path, sizeof path, "%s/%s", workspace->folder, name);
  unlink(path);
}

static void remove_locked(struct workspace *workspace) {
  if (workspace->janitor) {
    kill(-workspace->janitor, SIGKILL);
    while (waitpid(workspace->janitor, NULL, 0) < 0 && errno == EINTR) {
    }
    close(workspace->lifeline);
    workspace->janitor = 0;
  }
  for (int i = 0; i < REMOVAL_ATTEMPTS; i++) {
    workspace_visit(workspace, remove_file, NULL);
    if (rmdir(workspace->folder) == 0 || errno != ENOTEMPTY) return;
    usleep(REMOVAL_PAUSE_US);
  }
}

void workspace_remove(struct workspace *workspace) {
  pthread_mutex_lock(&lock);
  struct workspace **link = &workspaces;
  while (*link && *link != workspace) {
    link = &(*link)->next;
  }
  if (*link) {
    *link = workspace->next;
    remove_locked(workspace);
  }
  pthread_mutex_unlock(&lock);
}

anydev_status workspace_start(struct workspace *workspace,
                              anydev_status (*start)(struct workspace *workspace, void *context),
                              void *context) {
  pthread_mutex_lock(&lock);
  anydev_status status = check_not_exiting();
  if (status == ANYDEV_OK) status = start(workspace, context);
  pthread_mutex_unlock(&lock);
  return status;
}

// ---- Exit and fork

// It runs after the application's exit handlers, which may still build.
__attribute__((destructor)) static void remove_all(void) {
  // A signal handler may call exit on a thread that holds the lock.
  struct timespec deadline = {time(NULL) + 2, 0};
  if (pthread_mutex_timedlock(&lock, &deadline) != 0) return;
  is_exiting = true;
  exiting_thread = pthread_self();
  for (; workspaces; workspaces = workspaces->next) {
    remove_locked(workspaces);
  }
  pthread_mutex_unlock(&lock);
}

static void before_fork(void) {
  pthread_mutex_lock(&lock);
}

static void in_parent(void) {
  pthread_mutex_unlock(&lock);
}

static void in_child(void) {
  for (; workspaces; workspaces = workspaces->next) {
    if (workspaces->janitor) close(workspaces->lifeline);
  }
  pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(before_fork, in_parent, in_child);
}

// ---- Files

const char *workspace_path(const struct workspace *workspace, const char *name,
                           char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%.60s", workspace->folder, name);
  return path;
}

// Neither of these uses stdio: a child that another thread forks would flush our buffer at its
// exit.
anydev_status workspace_write(const struct workspace *workspace, const char *name, const void *data,
                              size_t size) {
  char path[PATH_MAX];
  int file =
      open(workspace_path(workspace, name, path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  int error = file < 0 ? errno : 0;
  for (size_t done = 0; !error && done < size;) {
    ssize_t count = write(file, (const char *)data + done, size - done);
    if (count >= 0) done += (size_t)count;
    if (count < 0 && errno != EINTR) error = errno;
  }
  if (file >= 0 && close(file) != 0 && !error) error = errno;
  return error ? fail(ANYDEV_ERROR_BACKEND, "cannot write %s: %s", path, strerror(error))
               : ANYDEV_OK;
}

bool workspace_read(const struct workspace *workspace, const char *name, struct buffer *contents) {
  char path[PATH_MAX];
  int file = open(workspace_path(workspace, name, path), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char chunk[8192];
  ssize_t count;
  while ((count = read(file, chunk, sizeof chunk)) > 0 || (count < 0 && errno == EINTR)) {
    if (count > 0) buffer_append(contents, chunk, (size_t)count);
  }
  close(file);
  return count == 0;
}
