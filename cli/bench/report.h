// Printing the rows of `anydev bench`, as text or as JSON.
#ifndef ANYDEV_CLI_BENCH_REPORT_H
#define ANYDEV_CLI_BENCH_REPORT_H

#include "cli/bench/row.h"
#include "cli/bench/works.h"

// A device, as the command knows it without starting the library.
struct subject {
  char id[128];
  char name[256];
  char type[16];
  char driver[256];
  char driver_version[256];
  char memory_model[32];
  uint32_t compute_units;
};

struct bench_report {
  bool is_json, is_quick;
};

void bench_report_begin(struct bench_report *report);
void bench_report_begin_device(struct bench_report *report, const struct subject *subject);
void bench_report_row(struct bench_report *report, const struct work *work, const struct row *row);
void bench_report_end_device(struct bench_report *report, bool has_passed);
void bench_report_end(struct bench_report *report);

#endif
