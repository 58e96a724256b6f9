#include "base/os/file.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum os_file_type os_file_type(const char *path) {
  struct os_file_state state = {.type = OS_FILE_ABSENT};
  os_examine_file(path, &state);
  return state.type;
}

bool os_resolve_path(const char *path, char resolved[PATH_MAX]) {
  return realpath(path, resolved) != NULL;
}

bool os_is_link(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool os_print_path(char path[PATH_MAX], const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(path, PATH_MAX, format, arguments);
  va_end(arguments);
  return length < PATH_MAX;
}

static uint64_t nanoseconds_of(struct timespec time) {
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

int os_examine_file(const char *path, struct os_file_state *state) {
  struct stat status;
  if (stat(path, &status) != 0) return errno;
  enum os_file_type other = S_ISDIR(status.st_mode) ? OS_FILE_FOLDER : OS_FILE_SPECIAL;
  *state = (struct os_file_state){.id = {status.st_dev, status.st_ino},
                                  .type = S_ISREG(status.st_mode) ? OS_FILE_REGULAR : other,
                                  .size = (uint64_t)status.st_size,
                                  .modified_ns = nanoseconds_of(status.st_mtim),
                                  .changed_ns = nanoseconds_of(status.st_ctim)};
  return 0;
}

// Goes by what it reads and not by the stated size, which pipes and devices do not have.
static int read_to_end(int file, size_t limit, struct buffer *contents) {
  for (;;) {
    if (!buffer_reserve(contents, 4096)) return ENOMEM;
    ssize_t count = read(file, contents->data + contents->size, buffer_room(contents));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return errno;
    buffer_set_size(contents, contents->size + (size_t)count);
    if (contents->size > limit) return EFBIG;
    if (count == 0) return 0;
  }
}

int os_read_open_file(int file, size_t limit, struct buffer *contents) {
  assert(contents->size == 0);
  int error = read_to_end(file, limit, contents);
  if (error) buffer_free(contents);
  return error;
}

int os_read_file(const char *path, size_t limit, struct buffer *contents) {
  // Opening a FIFO that has no writer would block for ever; reading from one does not.
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return errno;
  fcntl(file, F_SETFL, 0);
  int error = os_read_open_file(file, limit, contents);
  close(file);
  return error;
}

int os_read_start(const char *path, char *text, size_t size) {
  text[0] = '\0';
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return errno;
  size_t length = 0;
  for (ssize_t count; (count = read(file, text + length, size - 1 - length)) > 0;) {
    length += (size_t)count;
  }
  close(file);
  text[length] = '\0';
  return 0;
}

int os_write_file(const char *path, const void *data, size_t size) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return errno;
  int error = os_write_open_file(file, data, size);
  return close(file) != 0 && !error ? errno : error;
}

// A device or a pipe cannot be replaced, and a link is followed.
int os_replace_file(const char *path, const void *data, size_t size) {
  if (os_file_type(path) == OS_FILE_SPECIAL) return os_write_file(path, data, size);
  char resolved[PATH_MAX];
  char partial[PATH_MAX];
  if (os_resolve_path(path, resolved)) path = resolved;
  const char *slash = strrchr(path, '/');
  int folder_length = slash ? (int)(slash + 1 - path) : 0;
  if (!os_print_path(partial, "%.*s.anydev-XXXXXX", folder_length, path)) return ENAMETOOLONG;
  int file = mkostemp(partial, O_CLOEXEC);
  if (file < 0) return errno;
  mode_t mask = umask(0);
  umask(mask);
  fchmod(file, DEFFILEMODE & ~mask);
  int error = os_write_open_file(file, data, size);
  if (close(file) != 0 && !error) error = errno;
  if (!error && rename(partial, path) != 0) error = errno;
  if (error) unlink(partial);
  return error;
}

bool os_is_terminal(FILE *stream) {
  return isatty(fileno(stream));
}

int os_write_open_file(int file, const void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = write(file, (const char *)data + done, size - done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count ? errno : ENOSPC;
    done += (size_t)count;
  }
  return 0;
}

int os_folder_open(struct os_folder *folder, const char *path) {
  folder->at = folder->size = 0;
  folder->file = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return folder->file < 0 ? errno : 0;
}

const char *os_folder_next(struct os_folder *folder) {
  if (folder->at == folder->size) {
    ssize_t size =
        folder->file < 0 ? 0 : getdents64(folder->file, folder->entries, sizeof folder->entries);
    if (size <= 0) return NULL;
    folder->at = 0;
    folder->size = (size_t)size;
  }
  const char *entry = folder->entries + folder->at;
  folder->at += ((const struct dirent64 *)(const void *)entry)->d_reclen;
  return entry + offsetof(struct dirent64, d_name);
}

void os_folder_close(const struct os_folder *folder) {
  if (folder->file >= 0) close(folder->file);
}

static int compare_paths(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}

int os_list_folder(const char *folder, const char *suffix, char **paths, size_t capacity,
                   size_t *count) {
  *count = 0;
  struct os_folder names;
  int error = os_folder_open(&names, folder);
  for (const char *name; !error && (name = os_folder_next(&names));) {
    if (name[0] == '.' || !text_ends_with(name + 1, suffix)) continue;
    char *path = *count < capacity ? text_format("%s/%s", folder, name) : NULL;
    if (path) {
      paths[(*count)++] = path;
    } else {
      error = *count < capacity ? ENOMEM : E2BIG;
    }
  }
  os_folder_close(&names);
  while (error && *count) {
    free(paths[--*count]);
  }
  qsort(paths, *count, sizeof *paths, compare_paths);
  return error;
}

char *os_absolute_path(const char *path) {
  if (path[0] == '/') return strdup(path);
  char *current = getcwd(NULL, 0);
  char *absolute = current ? text_format("%s/%s", current, path) : NULL;
  free(current);
  return absolute;
}

int os_scratch_create(const char *parent, const char *prefix, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%sXXXXXX", parent, prefix);
  return mkdtemp(path) ? 0 : errno;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

void os_scratch_remove(const char *path) {
  nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

bool os_enter_folder(const char *path) {
  return chdir(path) == 0;
}
