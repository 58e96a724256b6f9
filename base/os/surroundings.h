// What a driver can see of its process and machine, in forms that can be compared later.
#pragma once

#include "base/wire.h"

// In a pattern, a final '*' stands for the rest of a name.

// A hash of the variables that match, and their values.
uint64_t state_of_variables(const char *pattern);

// A hash that changes when a match appears, goes or is written to, or when this process gains or
// loses access to it.
uint64_t state_of_paths(const char *pattern);

struct device_node {
  const char *path;
  bool is_accessible; // for reading and writing
  char group[64];     // the name or number of a group that may, or ""
};

void os_visit_device_nodes(const char *pattern,
                           void (*visit)(void *context, const struct device_node *node),
                           void *context);

// Writes the host, the boot, the container, the user, the processors and the limits on memory.
// False if the system does not tell them.
bool os_describe_process(struct buffer *description);

// What decides which library a name leads to. The patterns end with NULL.
extern const char *const os_loader_variables[];
bool os_visit_loader_paths(void (*visit)(const char *path));

void os_visit_loaded_libraries(void (*visit)(const char *path));
