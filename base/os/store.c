#include "base/os/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/file.h"

#define PARTIAL_PREFIX ".anydev-partial-"

enum { LONGEST_WRITE_SECONDS = 3600 };

// Without O_NONBLOCK, opening a FIFO would wait for a writer.
enum { READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY };

const char *store_error_text(int error) {
  static const char *const texts[] = {
      [-STORE_FOREIGN] = "it belongs to another user, so it is not trusted",
      [-STORE_EXPOSED] = "others can write to it, so it is not trusted",
      [-STORE_LINKED] = "a symbolic link leads to it, so it is not trusted",
      [-STORE_IRREGULAR] = "it is not a regular file",
  };
  return error < 0 ? texts[-error] : strerror(error);
}

// The group's bits also bound what an access control list can grant.
static int check_private(int file, struct stat *status) {
  if (fstat(file, status) != 0) return errno;
  if (status->st_uid != geteuid()) return STORE_FOREIGN;
  return status->st_mode & (S_IWGRP | S_IWOTH) ? STORE_EXPOSED : 0;
}

// ---- Folders

static int make_folders(const char *path) {
  char *copy = strdup(path);
  if (!copy) return ENOMEM;
  for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(copy, S_IRWXU);
    *slash = '/';
  }
  free(copy);
  return mkdir(path, S_IRWXU) == 0 || errno == EEXIST ? 0 : errno;
}

// Only the root may be a link, and only the user's own: that is how a cache is moved to another
// disk.
static int open_folder(int parent, const char *path, int *folder) {
  struct stat status;
  if (fstatat(parent, path, &status, AT_SYMLINK_NOFOLLOW) != 0) return errno;
  bool is_link = S_ISLNK(status.st_mode);
  if (is_link && (parent != AT_FDCWD || status.st_uid != geteuid())) return STORE_LINKED;
  *folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_link ? 0 : O_NOFOLLOW));
  if (*folder < 0) return errno;
  int error = check_private(*folder, &status);
  if (error) close(*folder);
  return error;
}

static int open_root(const char *root, bool create, int *folder) {
  int error = open_folder(AT_FDCWD, root, folder);
  if (error != ENOENT || !create) return error;
  error = make_folders(root);
  return error ? error : open_folder(AT_FDCWD, root, folder);
}

int store_open(const char *root, const char *name, bool create, struct store *store) {
  int parent = -1;
  int error = open_root(root, create, &parent);
  if (error) return error;
  if (create && mkdirat(parent, name, S_IRWXU) != 0 && errno != EEXIST) error = errno;
  if (!error) error = open_folder(parent, name, &store->folder);
  close(parent);
  return error;
}

void store_close(const struct store *store) {
  close(store->folder);
}

int store_check_creatable(const char *root) {
  char *path = strdup(root);
  if (!path) return ENOMEM;
  int error = ENOENT;
  for (char *end = strchr(path, '\0'); end && error == ENOENT; end = strrchr(path, '/')) {
    *end = '\0';
    error = access(path[0] ? path : "/", W_OK) == 0 ? 0 : errno;
  }
  free(path);
  return error;
}

int store_check_writable(const struct store *store) {
  return faccessat(store->folder, ".", W_OK, 0) == 0 ? 0 : errno;
}

// ---- Files

// Access times are often not kept, and the kernel's own stamps are too coarse to order uses by.
static void mark_used(int file) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  futimens(file, (struct timespec[]){now, now});
}

int store_read(const struct store *store, const char *name, size_t limit, struct buffer *contents) {
  int file = openat(store->folder, name, READ_FLAGS);
  if (file < 0) return errno == ELOOP ? STORE_LINKED : errno;
  struct stat status;
  int error = check_private(file, &status);
  if (!error && !S_ISREG(status.st_mode)) error = STORE_IRREGULAR;
  if (!error) error = os_read_open_file(file, limit, contents);
  if (!error) mark_used(file);
  close(file);
  return error;
}

int store_write(const struct store *store, const char *name, const void *data, size_t size) {
  // A write beyond this limit would kill the process with SIGXFSZ.
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
  char partial[STORE_NAME_SIZE];
  snprintf(partial, sizeof partial, PARTIAL_PREFIX "%x-%" PRIx64, (unsigned)getpid(), os_now_ns());
  int file =
      openat(store->folder, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return errno;
  // This tells a sweep that the writer lives. One that comes first only makes the rename fail.
  flock(file, LOCK_EX | LOCK_NB);
  int error = os_write_open_file(file, data, size);
  mark_used(file);
  if (!error && renameat(store->folder, partial, store->folder, name) != 0) error = errno;
  if (error) store_remove(store, partial);
  close(file);
  return error;
}

int store_remove(const struct store *store, const char *name) {
  return unlinkat(store->folder, name, 0) == 0 || errno == ENOENT ? 0 : errno;
}

// ---- Marks

// A mark has no lock for a moment after it is made, and again after it is removed. So it counts
// only from when it is writable, which follows the lock, and only while it has a name.
static bool is_set(int mark) {
  struct stat status;
  return fstat(mark, &status) == 0 && status.st_mode & S_IWUSR && status.st_nlink > 0;
}

int store_mark(const struct store *store, const char *name) {
  int mark = openat(store->folder, name, READ_FLAGS | O_CREAT, S_IRUSR);
  if (mark < 0) return mark;
  flock(mark, LOCK_SH | LOCK_NB);
  fchmod(mark, S_IRUSR | S_IWUSR);
  return mark;
}

void store_unmark(const struct store *store, const char *name, int mark) {
  store_remove(store, name);
  if (mark >= 0) close(mark);
}

bool store_has_abandoned_mark(const struct store *store, const char *name) {
  int mark = openat(store->folder, name, READ_FLAGS);
  if (mark < 0) return false;
  bool is_abandoned =
      is_set(mark) && (flock(mark, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && is_set(mark);
  close(mark);
  return is_abandoned;
}

// ---- Listing

static int add_file(const struct store *store, const char *name, struct buffer *files) {
  struct stat status;
  if (strlen(name) >= STORE_NAME_SIZE) return 0;
  if (fstatat(store->folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0) return 0;
  if (!S_ISREG(status.st_mode) || status.st_uid != geteuid()) return 0;
  struct store_file *file = buffer_extend(files, sizeof *file);
  if (!file) return ENOMEM;
  stpcpy(file->name, name);
  file->size = (uint64_t)status.st_size;
  file->used_ns =
      (uint64_t)status.st_mtim.tv_sec * OS_NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
  return 0;
}

int store_list(const struct store *store, bool (*is_wanted)(const char *name),
               struct buffer *files) {
  struct os_folder names = {.file = openat(store->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  int error = names.file < 0 ? errno : 0;
  for (const char *name; !error && (name = os_folder_next(&names));) {
    if (is_wanted(name)) error = add_file(store, name, files);
  }
  os_folder_close(&names);
  return error;
}

static bool is_partial(const char *name) {
  return strncmp(name, PARTIAL_PREFIX, strlen(PARTIAL_PREFIX)) == 0;
}

// Age decides on a file system that has no locks.
static bool is_abandoned(const struct store *store, const struct store_file *partial) {
  if (partial->used_ns / OS_NS_PER_SECOND + LONGEST_WRITE_SECONDS < (uint64_t)time(NULL))
    return true;
  int file = openat(store->folder, partial->name, READ_FLAGS);
  if (file < 0) return false;
  bool is_unlocked = flock(file, LOCK_SH | LOCK_NB) == 0;
  close(file);
  return is_unlocked;
}

void store_sweep(const struct store *store) {
  struct buffer list = {0};
  store_list(store, is_partial, &list);
  BUFFER_FOR_EACH (struct store_file, file, &list) {
    if (is_abandoned(store, file)) store_remove(store, file->name);
  }
  buffer_free(&list);
}
