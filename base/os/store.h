// A folder that only this user can write to, whose files appear whole or not at all.
//
// It is checked and then used through one open descriptor, so swapping a path for a link in between
// achieves nothing. Any number of threads and processes may use it at once, and none waits for
// another. Functions that return int give 0, an errno value or a STORE_* value.
#pragma once

#include "base/buffer.h"

enum { STORE_FOREIGN = -1, STORE_EXPOSED = -2, STORE_LINKED = -3, STORE_IRREGULAR = -4 };

// Valid for the life of the process.
const char *store_error_text(int error);

struct store {
  int folder;
};

// Opens the subfolder `name` of `root`. Both must be private. With `create` false, ENOENT if either
// is absent.
int store_open(const char *root, const char *name, bool create, struct store *store);
void store_close(const struct store *store);

// For a store that is absent: 0 if it looks as if it could be created.
int store_check_creatable(const char *root);

// 0 if files can be added.
int store_check_writable(const struct store *store);

// Like os_read_file, for a private regular file. It counts as a use.
int store_read(const struct store *store, const char *name, size_t limit, struct buffer *contents);

// Adds or replaces a file. It is not flushed, so a power cut can damage it: give it a checksum.
int store_write(const struct store *store, const char *name, const void *data, size_t size);

// A file that is already gone is no failure.
int store_remove(const struct store *store, const char *name);

// A mark is an empty file that shows whether those who set it still live. `store_mark` returns what
// to give to `store_unmark`, which removes it. Several may set one mark.
int store_mark(const struct store *store, const char *name);
void store_unmark(const struct store *store, const char *name, int mark);
bool store_has_abandoned_mark(const struct store *store, const char *name);

// Removes what writers that were killed have left behind.
void store_sweep(const struct store *store);

enum { STORE_NAME_SIZE = 64 };

struct store_file {
  char name[STORE_NAME_SIZE];
  uint64_t size;
  uint64_t used_ns; // when it was last read or written
};

// Adds a store_file for each of this user's regular files whose name is wanted.
int store_list(const struct store *store, bool (*is_wanted)(const char *name),
               struct buffer *files);
