#include "base/os/standard_files.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned reservations;
static bool has_placeholder[STDERR_FILENO + 1];

void standard_files_reserve(void) {
  pthread_mutex_lock(&lock);
  reservations++;
  int file;
  while ((file = open("/", O_PATH | O_CLOEXEC)) >= 0 && file <= STDERR_FILENO) {
    has_placeholder[file] = true;
  }
  if (file >= 0) close(file);
  pthread_mutex_unlock(&lock);
}

// The application may have put a file of its own there meanwhile.
static void close_placeholders(void) {
  for (int file = 0; file <= STDERR_FILENO; file++) {
    if (has_placeholder[file] && fcntl(file, F_GETFL) & O_PATH) close(file);
    has_placeholder[file] = false;
  }
}

void standard_files_release(void) {
  pthread_mutex_lock(&lock);
  if (reservations && --reservations == 0) close_placeholders();
  pthread_mutex_unlock(&lock);
}

static void forget_other_threads(void) {
  pthread_mutex_init(&lock, NULL);
  reservations = 0;
  close_placeholders();
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, forget_other_threads);
}
