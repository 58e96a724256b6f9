// The functions of libc that need memory, as the linker's --wrap sees them. CMakeLists.txt takes
// the list of them from this file. If the library frees memory from a function that is missing
// here, the count of allocations drifts, and the tests fail.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "injector.h"

struct injector injector;

static bool is_refused(const char *function) {
  if (!fault_strikes(FAULT_HOST, function)) return false;
  errno = ENOMEM;
  return true;
}

static bool is_refused_bytes(const char *function, size_t size) {
  injector.requested_bytes += (long)size;
  return is_refused(function);
}

static void *counted(void *allocation) {
  injector.allocations += allocation != NULL;
  return allocation;
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define WRAP(name, type, ...)                 \
  ANYDEV_API type __wrap_##name(__VA_ARGS__); \
  type __wrap_##name(__VA_ARGS__)

// ---- Memory for the caller to free

WRAP(malloc, void *, size_t size) {
  return is_refused_bytes("malloc", size) ? NULL : counted(malloc(size));
}

WRAP(calloc, void *, size_t count, size_t size) {
  return is_refused_bytes("calloc", count * size) ? NULL : counted(calloc(count, size));
}

WRAP(aligned_alloc, void *, size_t alignment, size_t size) {
  return is_refused_bytes("aligned_alloc", size) ? NULL : counted(aligned_alloc(alignment, size));
}

WRAP(realloc, void *, void *old, size_t size) {
  if (is_refused_bytes("realloc", size)) return NULL;
  return old ? realloc(old, size) : counted(malloc(size));
}

WRAP(strdup, char *, const char *text) {
  return is_refused("strdup") ? NULL : counted(strdup(text));
}

WRAP(strndup, char *, const char *text, size_t limit) {
  return is_refused("strndup") ? NULL : counted(strndup(text, limit));
}

WRAP(vasprintf, int, char **text, const char *format, va_list arguments) {
  int length = is_refused("vasprintf") ? -1 : vasprintf(text, format, arguments);
  injector.allocations += length >= 0;
  return length;
}

WRAP(getcwd, char *, char *buffer, size_t size) {
  if (buffer) return getcwd(buffer, size);
  return is_refused("getcwd") ? NULL : counted(getcwd(NULL, size));
}

WRAP(realpath, char *, const char *path, char *buffer) {
  if (buffer) return realpath(path, buffer);
  return is_refused("realpath") ? NULL : counted(realpath(path, NULL));
}

WRAP(open_memstream, FILE *, char **text, size_t *size) {
  return is_refused("open_memstream") ? NULL : counted(open_memstream(text, size));
}

WRAP(free, void, void *allocation) {
  injector.allocations -= allocation != NULL;
  free(allocation);
}

// ---- Mappings

static long in_whole_pages(size_t size) {
  long page = sysconf(_SC_PAGESIZE);
  return ((long)size + page - 1) / page * page;
}

WRAP(mmap, void *, void *place, size_t size, int protection, int flags, int file, off_t offset) {
  if (is_refused("mmap")) return MAP_FAILED;
  void *mapped = mmap(place, size, protection, flags, file, offset);
  if (mapped != MAP_FAILED) injector.mapped_bytes += in_whole_pages(size);
  return mapped;
}

WRAP(munmap, int, void *address, size_t size) {
  injector.mapped_bytes -= in_whole_pages(size);
  return munmap(address, size);
}

// ---- Memory that libc keeps

WRAP(fopen, FILE *, const char *path, const char *mode) {
  return is_refused("fopen") ? NULL : fopen(path, mode);
}

WRAP(opendir, DIR *, const char *path) {
  return is_refused("opendir") ? NULL : opendir(path);
}

WRAP(fdopendir, DIR *, int folder) {
  return is_refused("fdopendir") ? NULL : fdopendir(folder);
}

WRAP(pthread_create, int, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *context) {
  return is_refused("pthread_create") ? EAGAIN : pthread_create(thread, attributes, run, context);
}

WRAP(pthread_key_create, int, pthread_key_t *key, void (*finish)(void *)) {
  return is_refused("pthread_key_create") ? ENOMEM : pthread_key_create(key, finish);
}

WRAP(pthread_setspecific, int, pthread_key_t key, const void *value) {
  return is_refused("pthread_setspecific") ? ENOMEM : pthread_setspecific(key, value);
}

WRAP(posix_spawn_file_actions_adddup2, int, posix_spawn_file_actions_t *files, int from, int to) {
  return is_refused("adddup2") ? ENOMEM : posix_spawn_file_actions_adddup2(files, from, to);
}

WRAP(posix_spawn_file_actions_addopen, int, posix_spawn_file_actions_t *files, int file,
     const char *path, int flags, mode_t mode) {
  if (is_refused("addopen")) return ENOMEM;
  return posix_spawn_file_actions_addopen(files, file, path, flags, mode);
}

WRAP(socketpair, int, int domain, int type, int protocol, int ends[2]) {
  return is_refused("socketpair") ? -1 : socketpair(domain, type, protocol, ends);
}

WRAP(posix_spawn, int, pid_t *child, const char *path, const posix_spawn_file_actions_t *files,
     const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment) {
  if (is_refused("posix_spawn")) return ENOMEM;
  return posix_spawn(child, path, files, attributes, arguments, environment);
}

static _Thread_local bool was_load_refused;

WRAP(dlopen, void *, const char *path, int flags) {
  was_load_refused = is_refused("dlopen");
  return was_load_refused ? NULL : dlopen(path, flags);
}

// glibc's sets errno too.
WRAP(dlerror, char *, void) {
  static char message[] = "cannot create shared object descriptor: Cannot allocate memory";
  if (!was_load_refused) return dlerror();
  was_load_refused = false;
  errno = ENOMEM;
  return message;
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
