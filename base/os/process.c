#include "base/os/process.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/file.h"

// What C++ compilers call for a thread_local object.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library_address);

void os_before_thread_ends(void (*function)(void *)) {
  static char in_this_library;
  __cxa_thread_atexit_impl(function, NULL, &in_this_library);
}

bool os_is_main_thread(void) {
  return os_thread_id() == os_process_id();
}

void os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  pthread_atfork(before, in_parent, in_child);
}

unsigned os_process_id(void) {
  return (unsigned)getpid();
}

unsigned os_thread_id(void) {
  return (unsigned)syscall(SYS_gettid);
}

const char *os_program_name(void) {
  return program_invocation_short_name;
}

void os_get_thread_name(char name[OS_MAX_THREAD_NAME]) {
  if (prctl(PR_GET_NAME, name) != 0) name[0] = '\0';
}

void os_get_host_name(char name[OS_MAX_HOST_NAME]) {
  if (gethostname(name, OS_MAX_HOST_NAME) != 0) name[0] = '\0';
}

bool os_process_started_with(unsigned process, const char *name, const char *value) {
  enum { MAX_ENVIRONMENT_BYTES = 8 << 20 };
  char path[32];
  snprintf(path, sizeof path, "/proc/%u/environ", process);
  struct buffer entries = {0};
  os_read_file(path, MAX_ENVIRONMENT_BYTES, &entries);
  size_t length = strlen(name);
  bool is_found = false;
  for (size_t at = 0; at < entries.size; at += strlen(entries.data + at) + 1) {
    const char *entry = entries.data + at;
    is_found |= strncmp(entry, name, length) == 0 && entry[length] == '=' &&
                strcmp(entry + length + 1, value) == 0;
  }
  buffer_free(&entries);
  return is_found;
}
