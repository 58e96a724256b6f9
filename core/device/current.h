// The device that a thread uses when it names none, and what a NULL handle means.
#pragma once

#include "anydev/anydev.h"
#include "base/macros.h"

// Starts the library, and gives its default device or says why there is none. The registry sets
// this as the library loads.
extern anydev_status (*find_default_device)(anydev_device **device);

// Returns the error for a NULL handle from a public function.
#define REQUIRE_HANDLE(handle) \
  if (UNLIKELY(!(handle))) return fail_null_handle(__func__, #handle)

// INVALID_ARGUMENT, or the reason why there is no device at all.
__attribute__((cold)) anydev_status fail_null_handle(const char *function, const char *what);
