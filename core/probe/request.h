// All that the helper is told about one probe.
#pragma once

#include "base/buffer.h"
#include "core/config/config.h"

// The helper sends this before it loads a plugin, and then the answer. A helper that ends without
// it has come to no harm from a driver.
#define PROBE_GREETING "anydev-probe\n"

struct request {
  const struct section *section;
  const char *driver; // NULL for the plugin itself
  uint64_t timeout_ms;
};

void request_put(struct buffer *writer, const struct request *request);

// `section` is zeroed room for the result, which points into `bytes`. False if they are no request
// from this version of the library.
bool request_get(struct slice bytes, struct section *section, struct request *request);
