// Environment variables, and whether they can be trusted.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// NULL if the variable is unset or empty, or if the process runs with raised privileges.
const char *os_getenv(const char *name);
const char *os_getenv_even_empty(const char *name);

// A NULL value unsets it.
void os_setenv(const char *name, const char *value);

// Gives variables a value until the second call, for a library that takes it in no other way.
// Unlike setenv, these let other threads go on reading. One thread at a time may use them.
bool os_mask_variables(const char *const *names, size_t count, const char *value);
void os_unmask_variables(void);

// Each variable as "NAME=value", and then NULL.
char *const *os_variables(void);

// From the user database; "" is the process's own user. Returns 0, ENOENT or another errno.
int os_find_home(const char *user, char *home, size_t size);

// Whether the program is setuid or setgid, or has capabilities from its file.
bool os_is_privileged(void);

// In such a program, an entry of the environment that still comes from whoever started it, or NULL.
const char *os_find_untrusted_variable(void);
