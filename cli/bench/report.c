#include "cli/bench/report.h"

#include <anydev/anydev.h>
#include <string.h>

#include "base/escape.h"

static const char *const outcomes[] = {
    [MEASURED] = "measured", [SKIPPED] = "skipped", [FAILED] = "failed"};

// ---- JSON

static void write_timings(struct json *json, const struct row *row) {
  json_open(json, "contenders", '[');
  for (const struct timing *each = row->timings; each < row->timings + row->timing_count; each++) {
    json_open(json, NULL, '{');
    json_string(json, "name", each->name);
    json_real(json, "median_ns", each->median_ns);
    json_real(json, "low_ns", each->low_ns);
    json_real(json, "high_ns", each->high_ns);
    json_close(json, '}');
  }
  json_close(json, ']');
}

static void write_row(struct json *json, const struct work *work, const struct row *row) {
  json_open(json, NULL, '{');
  json_string(json, "work", work->name);
  json_string(json, "title", work->title);
  json_string(json, "outcome", outcomes[row->outcome]);
  json_string(json, "reason", row->outcome == MEASURED ? NULL : row->reason);
  json_number(json, "amount", (uint64_t)row->amount);
  json_string(json, "unit", row->unit);
  write_timings(json, row);
  if (row->reserved_bytes) json_number(json, "reserved_bytes", row->reserved_bytes);
  if (row->live_bytes) json_number(json, "live_bytes", row->live_bytes);
  json_close(json, '}');
}

// ---- Text

static void print_time(double time) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  size_t unit = 0;
  for (; time >= 999.5 && unit < 3; unit++) {
    time /= 1000;
  }
  printf("%6.*f %-2s", time < 9.995 ? 2 : time < 99.95, time, units[unit]);
}

static void print_timing(const struct row *row, const struct timing *timing) {
  printf("      %-26s", timing->name);
  print_time(timing->median_ns);
  printf("  +-%2.0f%%", 50 * (timing->high_ns - timing->low_ns) / timing->median_ns);
  if (row->unit) {
    printf("  %8.2f G%s/s", row->amount / timing->median_ns,
           strcmp(row->unit, "bytes") == 0 ? "B" : row->unit);
  }
  if (timing != row->timings) {
    printf("  anydev is %.2fx as fast", timing->median_ns / row->timings->median_ns);
  }
  putchar('\n');
}

static void print_row(const struct work *work, const struct row *row) {
  printf("  %s: %s", work->name, work->title);
  if (row->unit && strcmp(row->unit, "bytes") == 0) printf(" (%g MiB)", row->amount / (1 << 20));
  putchar('\n');
  if (row->outcome != MEASURED) {
    printf("      %s: ", row->outcome == FAILED ? "FAILED" : "skipped");
    print_text(stdout, row->reason);
    putchar('\n');
  }
  for (size_t i = 0; i < row->timing_count; i++) {
    print_timing(row, &row->timings[i]);
  }
  if (!row->reserved_bytes) return;
  printf("      the pool reserved at most %.1f MiB", (double)row->reserved_bytes / (1 << 20));
  if (row->live_bytes) {
    printf(", %.2fx the live peak", (double)row->reserved_bytes / (double)row->live_bytes);
  }
  putchar('\n');
}

// ---- Either

void bench_report_begin(struct bench_report *report) {
  if (!report->is_json) {
    puts(report->is_quick
             ? "A quick run checks results. Its times mean little."
             : "Times are medians, +- half the range of the middle half of the samples.");
    return;
  }
  json_open(&report->json, NULL, '{');
  json_string(&report->json, "version", anydev_version());
  json_bool(&report->json, "quick", report->is_quick);
  json_open(&report->json, "devices", '[');
}

void bench_report_begin_device(struct bench_report *report, const struct subject *subject) {
  if (!report->is_json) {
    printf("\n%s  ", subject->id);
    print_text(stdout, subject->name);
    putchar('\n');
    return;
  }
  struct json *json = &report->json;
  json_open(json, NULL, '{');
  json_string(json, "id", subject->id);
  json_string(json, "name", subject->name);
  json_string(json, "type", subject->type);
  json_string(json, "driver", subject->driver);
  json_string(json, "driver_version", subject->driver_version);
  json_string(json, "memory_model", subject->memory_model);
  json_number(json, "compute_units", subject->compute_units);
  json_open(json, "rows", '[');
}

void bench_report_row(struct bench_report *report, const struct work *work, const struct row *row) {
  if (report->is_json) {
    write_row(&report->json, work, row);
  } else {
    print_row(work, row);
  }
}

void bench_report_end_device(struct bench_report *report, bool has_passed) {
  if (!report->is_json) return;
  json_close(&report->json, ']');
  json_bool(&report->json, "passed", has_passed);
  json_close(&report->json, '}');
}

void bench_report_end(struct bench_report *report) {
  if (!report->is_json) return;
  json_close(&report->json, ']');
  json_close(&report->json, '}');
}
