// Shared libraries.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The folder of the library or program that this code is part of, or NULL.
const char *os_own_folder(void);

// Says what loading a file would not: the loader dies of SIGBUS on a truncated file, blocks on a
// FIFO, and reports a library for another processor as missing. Returns 0 or an errno value.
// `defect` is NULL, or completes a sentence that starts with the path.
int os_library_check(const char *path, const char **defect);

// Loads a library for good. On failure, returns NULL and the loader's reason, which lasts until
// this thread's next call. errno is then ENOMEM if that was the cause.
void *os_library_open(const char *name, const char **reason);

void *os_library_open_closable(const char *name, const char **reason);

// Loads one from memory, likewise. That takes /proc, and a system that lets such files run.
void *os_library_open_bytes(const void *data, size_t size, const char **reason);

void os_library_close(void *library);

// Whether it failed because it does not exist, and not, say, for want of a library that it needs.
bool os_library_was_absent(const char *name, const char *reason);

// The loaded library that a name leads to, or NULL. The result is only good for comparing.
const void *os_library_if_loaded(const char *name);

// NULL if the library lacks it.
typedef void (*os_function)(void);
os_function os_library_function(void *library, const char *name);
void *os_library_symbol(void *library, const char *name);

// The path by which the library that holds a function was loaded, or NULL.
const char *os_library_path(os_function function);
