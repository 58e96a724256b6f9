// What `anydev conform` prints, as text or as JSON. Each capability is printed as it finishes.
#pragma once

#include "conformance/suite.h"

struct outcome {
  const char *name;
  enum verdict verdict;
  char reason[MAX_REASON];
};

struct report {
  bool is_json;
  bool has_failed;
  size_t counts[VERDICT_COUNT]; // of the current device's cases
};

void report_begin(struct report *report, bool is_json);
void report_begin_device(struct report *report, const char *id, const char *name);
void report_capability(struct report *report, const char *name, const struct outcome *outcomes,
                       size_t count);
void report_end_device(struct report *report);

// Returns whether every device passed: some case passed on it, and none failed.
bool report_end(struct report *report);
