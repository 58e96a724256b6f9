// Reading what program_binary reported.
#pragma once

#include "formats/saved.h"
#include "plugins/common/host.h"

#define fail_damaged_binary() fail(ANYDEV_ERROR_BUILD, "the saved program is truncated or damaged")

// Once all fields have been read.
static inline anydev_status saved_close(const struct saved *saved) {
  return saved_is_whole(saved) ? ANYDEV_OK : fail_damaged_binary();
}
