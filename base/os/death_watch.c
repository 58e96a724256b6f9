#include "base/os/death_watch.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/memory.h"

// Linux hands on a dying thread's robust locks before it releases anything else of the process's.
struct death_watch {
  pthread_mutex_t life; // the child holds it for good
  sem_t is_held;
};

struct death_watch *death_watch_create(void) {
  struct death_watch *watch = os_map_for_children(sizeof *watch);
  if (!watch) return NULL;
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&watch->life, &attributes);
  pthread_mutexattr_destroy(&attributes);
  sem_init(&watch->is_held, true, 0);
  return watch;
}

void death_watch_join(struct death_watch *watch) {
  pthread_mutex_lock(&watch->life);
  sem_post(&watch->is_held);
}

// What waitpid is going to give, or 0. proc_pid_stat(5) numbers the fields, and only the second, a
// name in brackets, can hold a space.
static int read_ending(int process) {
  enum { NAME_FIELD = 2, ENDING_FIELD = 52 };
  char path[PATH_MAX];
  struct buffer text = {0};
  os_print_path(path, "/proc/%d/stat", process);
  if (os_read_file(path, 4096, &text) != 0) return 0;
  const char *field = strrchr(text.data, ')');
  for (int i = NAME_FIELD; field && i < ENDING_FIELD; i++) {
    field = strchr(field + 1, ' ');
  }
  int ending = field ? (int)strtol(field, NULL, 10) : 0;
  buffer_free(&text);
  return ending;
}

bool death_watch_wait(struct death_watch *watch, struct worker *child) {
  TEMP_FAILURE_RETRY(sem_wait(&watch->is_held));
  if (pthread_mutex_lock(&watch->life) != EOWNERDEAD) return false;
  int ending = read_ending(child->process);
  child->state = WIFEXITED(ending) ? WORKER_EXITED : WORKER_CRASHED;
  child->code = WIFEXITED(ending) ? WEXITSTATUS(ending) : WTERMSIG(ending);
  return ending != 0;
}
