// Shared libraries.
#ifndef ANYDEV_BASE_OS_LIBRARY_H
#define ANYDEV_BASE_OS_LIBRARY_H

// The folder of the library or program that this code is part of, or NULL.
const char *os_own_folder(void);

// Says what loading a file would not: the loader dies of SIGBUS on a truncated file, blocks on a
// FIFO, and reports a library for another processor as missing. Returns 0 or an errno value.
// `defect` is NULL, or completes a sentence that starts with the path.
int os_library_check(const char *path, const char **defect);

// Loads a library for good. On failure, returns NULL and the loader's reason, which lasts until
// this thread's next call. errno is then ENOMEM if that was the cause.
void *os_library_open(const char *name, const char **reason);

typedef void (*os_function)(void);
os_function os_library_function(void *library, const char *name);

#endif
