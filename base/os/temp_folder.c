#include "base/os/temp_folder.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/os/environment.h"
#include "base/os/spawn.h"

// A program that has just been killed may yet finish creating a file.
enum { REMOVAL_ATTEMPTS = 100, REMOVAL_PAUSE_US = 1000 };

// No other lock is taken under it, but by a fork.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list folders = {&folders, &folders};
static bool is_exiting;
static pthread_t exiting_thread;

// The process may end at any moment after exit has cleaned up, unless the exit itself is at work.
static bool is_too_late(void) {
  return is_exiting && !pthread_equal(exiting_thread, pthread_self());
}

// ---- Creating and removing

static int create_locked(struct temp_folder *folder) {
  const char *parents[] = {os_getenv("TMPDIR"), "/tmp", os_getenv("XDG_RUNTIME_DIR"), "/var/tmp",
                           "/dev/shm"};
  for (size_t i = 0; i < COUNT_OF(parents); i++) {
    struct statvfs volume;
    if (!parents[i] || parents[i][0] != '/' || statvfs(parents[i], &volume) != 0) continue;
    if (volume.f_flag & ST_NOEXEC) continue;
    snprintf(folder->path, sizeof folder->path, "%s/anydev-XXXXXX", parents[i]);
    if (!mkdtemp(folder->path)) continue;
    folder->cleaner = 0;
    list_prepend(&folders, &folder->link);
    return 0;
  }
  return ENOENT;
}

int temp_folder_create(struct temp_folder *folder) {
  pthread_mutex_lock(&lock);
  int error = is_too_late() ? ECANCELED : create_locked(folder);
  pthread_mutex_unlock(&lock);
  return error;
}

static void remove_locked(struct temp_folder *folder) {
  list_remove(&folder->link);
  if (folder->cleaner) {
    kill(-folder->cleaner, SIGKILL);
    os_wait_for_process(folder->cleaner);
    close(folder->cleaner_input);
    folder->cleaner = 0;
  }
  for (int i = 0; i < REMOVAL_ATTEMPTS; i++) {
    struct os_folder files;
    os_folder_open(&files, folder->path);
    for (const char *name; (name = os_folder_next(&files));) {
      unlinkat(files.file, name, 0);
    }
    os_folder_close(&files);
    if (rmdir(folder->path) == 0 || errno != ENOTEMPTY) return;
    usleep(REMOVAL_PAUSE_US);
  }
}

// Exit may have removed it already, and after a fork it is the parent's.
void temp_folder_remove(struct temp_folder *folder) {
  pthread_mutex_lock(&lock);
  if (!list_is_empty(&folder->link)) remove_locked(folder);
  pthread_mutex_unlock(&lock);
}

// ---- Running a program

// A signal or _exit ends the process with no chance to clean up. The cleaner sees its input end,
// and stops the rest of its group and removes the folder. A run does not depend on having one.
static void start_cleaner(struct temp_folder *folder) {
  static const char script[] =
      "read -r _; trap '' TERM; kill 0; rm -rf -- \"$0\" || { sleep 1; rm -rf -- \"$0\"; }";
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  struct os_program shell = {
      .arguments = (const char *[]){"/bin/sh", "-c", script, folder->path, NULL},
      .variables = (char *[]){"PATH=" OS_STANDARD_PATH, NULL},
      .input = ends[1]};
  folder->cleaner_input = ends[0];
  if (os_spawn(&shell, &folder->cleaner) != 0) {
    folder->cleaner = 0;
    close(ends[0]);
  }
  close(ends[1]);
}

// Under the lock, so that exit finds the program.
static int start(struct temp_folder *folder, struct os_program program, int *process) {
  pthread_mutex_lock(&lock);
  if (!is_too_late() && !folder->cleaner) start_cleaner(folder);
  program.group = folder->cleaner;
  int error = is_too_late() ? ECANCELED : os_spawn(&program, process);
  pthread_mutex_unlock(&lock);
  return error;
}

// The application's, but that the program's temporary files go in the folder, and that it finds the
// system's tools, such as the linker, whatever PATH has.
static int make_variables(const struct temp_folder *folder, struct buffer *text,
                          struct buffer *list) {
  const char *path = os_getenv("PATH");
  buffer_print(text, "TMPDIR=%s%cPATH=%s%s" OS_STANDARD_PATH, folder->path, '\0', path ? path : "",
               path ? ":" : "");
  if (text->failed) return ENOMEM;
  buffer_append(list, (char *[]){text->data, strchr(text->data, '\0') + 1}, 2 * sizeof(char *));
  for (char *const *entry = os_inheritable_variables(); *entry; entry++) {
    if (text_starts_with(*entry, "PATH=") || text_starts_with(*entry, "TMPDIR=")) continue;
    buffer_append(list, entry, sizeof *entry);
  }
  buffer_append(list, &(char *){NULL}, sizeof(char *));
  return list->failed ? ENOMEM : 0;
}

int temp_folder_run(struct temp_folder *folder, const char *const *arguments, const char *log,
                    int *ending) {
  struct buffer text = {0};
  struct buffer variables = {0};
  int process;
  int error = make_variables(folder, &text, &variables);
  struct os_program program = {arguments, BUFFER_ITEMS(&variables, char *), -1, .output = log};
  if (!error) error = start(folder, program, &process);
  buffer_free(&text);
  buffer_free(&variables);
  if (!error) *ending = os_wait_for_process(process);
  return error;
}

// ---- Exit and fork

// It runs after the application's exit handlers, which may still use a folder.
__attribute__((destructor)) static void remove_all(void) {
  // A signal handler may call exit on a thread that holds the lock.
  struct timespec deadline = {time(NULL) + 2, 0};
  if (pthread_mutex_timedlock(&lock, &deadline) != 0) return;
  is_exiting = true;
  exiting_thread = pthread_self();
  while (!list_is_empty(&folders)) {
    remove_locked(CONTAINER_OF(folders.next, struct temp_folder, link));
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
  for (struct list *node; (node = list_pop(&folders));) {
    const struct temp_folder *folder = CONTAINER_OF(node, struct temp_folder, link);
    if (folder->cleaner) close(folder->cleaner_input);
  }
  pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(before_fork, in_parent, in_child);
}
