// The list of parameters for an entry, as formats/grid_geometry.h describes it. It is all inline,
// since it shows in the cost of a launch.
#pragma once

#include "formats/grid_geometry.h"
#include "plugins/common/host.h"

static inline void *value_of(const anydev_plugin_arg *arg) {
  return arg->kind == ANYDEV_ARG_POINTER ? (void *)&arg->memory.address : (void *)arg->value;
}

// Each array has a place for every argument. Returns how much dynamic shared memory they take.
static inline size_t list_params(const anydev_plugin_arg *args, size_t count, void **params,
                                 uint32_t *local_offsets) {
  size_t shared_bytes = 0;
  for (size_t i = 0; i < count; i++) {
    params[i] = value_of(&args[i]);
    if (args[i].kind != ANYDEV_ARG_LOCAL) continue;
    shared_bytes = round_up(shared_bytes, GRID_LOCAL_ALIGNMENT);
    local_offsets[i] = (uint32_t)shared_bytes;
    params[i] = &local_offsets[i];
    shared_bytes += args[i].size;
  }
  return shared_bytes;
}

static inline anydev_status check_shared_bytes(const char *kernel, size_t bytes, size_t limit) {
  if (bytes <= limit) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_TOO_LARGE,
              "kernel \"%s\" is given %zu bytes of local memory, padding included; it can have %zu",
              kernel, bytes, limit);
}
