// The plugin that `--plugin` names.
#ifndef ANYDEV_CLI_CONFORM_CANDIDATE_H
#define ANYDEV_CLI_CONFORM_CANDIDATE_H

#include <anydev/anydev.h>

// Its backend's name.
#define CANDIDATE "candidate"

// Sets `options` to list the plugin's devices and the CPU plugin's, whatever the user's settings
// say. They are valid in this process and its children. Returns 0 or an errno value.
int candidate_configure(const char *path, anydev_init_options *options);

#endif
