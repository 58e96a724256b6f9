// What this process may use of the machine.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The limits of the process's cgroup and its ancestors, version 1 or 2, or UINT64_MAX. A part of a
// processor counts as one. `root` stands before /proc and /sys, and is "" except in tests.
uint64_t cgroup_processors(const char *root);
uint64_t cgroup_memory_bytes(const char *root);

// The least that any of those cgroups has left under its memory limit, or UINT64_MAX.
uint64_t cgroup_available_bytes(const char *root);

unsigned machine_processors(void);
uint64_t machine_memory_bytes(void);
uint64_t machine_available_bytes(void);

// Copies the value of the first "key : value" line of a file such as /proc/cpuinfo.
bool machine_read_field(const char *path, const char *key, char *value, size_t size);

// Leaves alone what the system does not tell.
void machine_name_processor(char *model, char *vendor, size_t size);

// From 0 for x86-64 to 3 for x86-64-v4, and 0 for any other processor.
unsigned machine_x86_level(void);
