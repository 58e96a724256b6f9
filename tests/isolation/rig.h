// An isolated device of the backend that the variable BACKEND names, and the processes behind it.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "support/harness.h"

enum { COUNT = 1024, BYTES = COUNT * sizeof(uint32_t) };

// It is "apart:0", with the plugin of aborting.c. `settings` go under [anydev]. cpu:0 is listed
// too.
anydev_device *isolated_device(const char *settings);

// "add" takes words and a number. "scribble", "spin" and "slow" take words; the last ends once the
// first of them is not 0.
extern const char kernels_source[];
anydev_program *build_kernels(anydev_device *device);
anydev_status launch_add(anydev_queue *queue, anydev_program *program, void *words, uint32_t step);
anydev_status launch_one(anydev_queue *queue, anydev_program *program, const char *name,
                         void *words);

// Fails unless the default queue computes the right answer with new objects.
void assert_works(anydev_device *device);

pid_t child_of(pid_t parent); // or 0
pid_t find_worker(void);
void wait_until_gone(pid_t process);

size_t count_open_files(void);
size_t count_mappings(const char *mention);
