// Printing the rows of `anydev bench`, as text or as JSON.
#pragma once

#include "cli/bench/work.h"

// A device, as the command knows it without starting the library.
struct device_summary {
  char id[128];
  char name[256];
  char type[16];
  char driver[256];
  char driver_version[256];
  char memory_model[32];
  uint32_t compute_units;
};

void bench_report_begin(bool is_json, bool is_quick);
void bench_report_begin_device(bool is_json, const struct device_summary *device);
void bench_report_row(bool is_json, const struct work *work, const struct row *row);
void bench_report_end_device(bool is_json, bool has_passed);
