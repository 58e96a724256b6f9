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

// ---- A cohort is the probes of drivers that need the same large libraries, which one helper then
// loads once. It sends no greeting, since whoever gets no answer is asked again alone.

enum {
  MAX_COHORT = 16,
  COHORT_LOADING_SECONDS = 1, // for each library
  COHORT_MARGIN_MS = 3000,    // beyond the members' own time
};

struct cohort {
  const char *libraries; // each with a newline after it
  size_t count;
  struct slice requests[MAX_COHORT];
};

// The members' requests follow, each as wire bytes.
void cohort_put_start(struct buffer *writer, const char *libraries);

// The result points into `bytes`.
bool cohort_get(struct slice bytes, struct cohort *cohort);
