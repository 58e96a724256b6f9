// Files and paths. Functions that return int give 0 or an errno value.
#pragma once

#include <limits.h>
#include <stdio.h>

#include "base/buffer.h"

struct os_file_id {
  uint64_t volume, number;
};

enum os_file_type { OS_FILE_ABSENT, OS_FILE_FOLDER, OS_FILE_REGULAR, OS_FILE_SPECIAL };

struct os_file_state {
  struct os_file_id id;
  enum os_file_type type;
  uint64_t size;
  uint64_t modified_ns;
  uint64_t changed_ns; // unlike the time of modification, it cannot be set back
};

// These follow symbolic links.
int os_examine_file(const char *path, struct os_file_state *state);
enum os_file_type os_file_type(const char *path);
bool os_resolve_path(const char *path, char resolved[PATH_MAX]);

bool os_is_link(const char *path);

// False if it does not fit.
bool os_print_path(char path[PATH_MAX], const char *format, ...) PRINTF_LIKE(2, 3);

// Fills an empty buffer, which a failure leaves empty. EFBIG if the file is above `limit`.
int os_read_file(const char *path, size_t limit, struct buffer *contents);
int os_read_open_file(int file, size_t limit, struct buffer *contents);

// As much of a file as fits, with a NUL after it, or "". It needs no memory, so a shortage cannot
// pass for a missing file.
int os_read_start(const char *path, char *text, size_t size);

// The first creates a private file, or replaces its contents. Unlike stdio, they leave no buffer
// for a forked child to flush at its exit.
int os_write_file(const char *path, const void *data, size_t size);
int os_write_open_file(int file, const void *data, size_t size);

// Writes a file for the user, which appears whole or leaves the old one as it was. It reads the
// umask by setting it, so it is for anydev's own programs and not for the library.
int os_replace_file(const char *path, const void *data, size_t size);

// Whether a person is watching a stream.
bool os_is_terminal(FILE *stream);

// Reads the names in a folder, in no order and with "." and "..". Unlike opendir it needs no
// memory, so it can clean up after a shortage. A folder that did not open is empty, and may be
// closed.
struct os_folder {
  int file;
  size_t at, size;
  _Alignas(8) char entries[4096];
};

int os_folder_open(struct os_folder *folder, const char *path);
const char *os_folder_next(struct os_folder *folder); // NULL at the end
void os_folder_close(const struct os_folder *folder);

// The sorted paths in `folder` that end in `suffix` and are not hidden. The caller frees each of
// them. E2BIG if there are more than `capacity`.
int os_list_folder(const char *folder, const char *suffix, char **paths, size_t capacity,
                   size_t *count);

// The path as from the working directory, for the caller to free, or NULL.
char *os_absolute_path(const char *path);

// Changes the working directory. Returns whether it could.
bool os_enter_folder(const char *path);

#define OS_SCRATCH_PARENT "/tmp" // unless the user names another

// Make a private folder whose name starts with `prefix`, and remove it with all that it holds.
// These suit anydev's own programs; the library needs the guarantees of temp_folder.h.
int os_scratch_create(const char *parent, const char *prefix, char path[PATH_MAX]);
void os_scratch_remove(const char *path);
