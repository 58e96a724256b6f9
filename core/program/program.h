// A program that a plugin has built, and its list of kernels.
#pragma once

#include "core/memory/resource.h"
#include "formats/bundle.h"

struct anydev_program {
  anydev_device *device;
  anydev_plugin_program *native;
  anydev_kernel *kernels, **kernels_end;

  // Made on request, and released by the thread that made it. There is no lock for a fork to
  // inherit.
  _Atomic(struct buffer *) binary;

  struct resource resource;
};

// Hands the source to the plugin, past the cache.
anydev_status program_build(anydev_device *device, const anydev_plugin_source *source,
                            anydev_program **program);

// Gives a new program's kernels what the bundle says of them. A failure discards the program, and
// leaves NULL in its place.
anydev_status program_describe_kernels(anydev_program **program, const struct bundle *bundle);

// For a program that no work can have used.
void program_discard(anydev_program *program);

// NULL if there is none of that name.
anydev_kernel *program_find_kernel(const anydev_program *program, const char *name);
