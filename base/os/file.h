// Files and paths. Functions that return int give 0 or an errno value.
#ifndef ANYDEV_BASE_OS_FILE_H
#define ANYDEV_BASE_OS_FILE_H

#include <stdint.h>

#include "base/buffer.h"

struct os_file_id {
  uint64_t volume, number;
};

struct os_file_state {
  struct os_file_id id;
  bool is_regular, is_folder;
  uint64_t size;
  uint64_t modified_ns;
  uint64_t changed_ns; // unlike the time of modification, it cannot be set back
};

// These follow symbolic links.
int os_examine_file(const char *path, struct os_file_state *state);
enum os_file_type { OS_FILE_ABSENT, OS_FILE_FOLDER, OS_FILE_OTHER };
enum os_file_type os_file_type(const char *path);

// Fills an empty buffer, which a failure leaves empty. EFBIG if the file is above `limit`.
int os_read_file(const char *path, size_t limit, struct buffer *contents);
int os_read_open_file(int file, size_t limit, struct buffer *contents);

int os_write_open_file(int file, const void *data, size_t size);

// The sorted paths in `folder` that end in `suffix` and are not hidden. The caller frees each of
// them. E2BIG if there are more than `capacity`.
int os_list_folder(const char *folder, const char *suffix, char **paths, size_t capacity,
                   size_t *count);

// The absolute path of the folder that `path` names a file in, for the caller to free, or NULL.
char *os_folder_of(const char *path);

// The path as from the working directory, for the caller to free, or NULL.
char *os_absolute_path(const char *path);

#endif
