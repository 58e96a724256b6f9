#include "cli/bench/report.h"

#include <anydev/anydev.h>
#include <string.h>

#include "base/escape.h"
#include "cli/json.h"

static const char *const outcomes[] = {
    [MEASURED] = "measured", [SKIPPED] = "skipped", [FAILED] = "failed"};

// ---- JSON

static void write_timings(const struct row *row) {
  json_array("contenders");
  for (const struct timing *each = row->timings; each < row->timings + row->timing_count; each++) {
    json_object(NULL);
    json_string("name", each->name);
    json_real("median_ns", each->median_ns);
    json_real("low_ns", each->low_ns);
    json_real("high_ns", each->high_ns);
    json_end();
  }
  json_end();
}

static void write_row(const struct work *work, const struct row *row) {
  json_object(NULL);
  json_string("work", work->name);
  json_string("title", work->title);
  json_string("outcome", outcomes[row->outcome]);
  json_string("reason", row->outcome == MEASURED ? NULL : row->reason);
  json_number("amount", (uint64_t)row->amount);
  json_string("unit", row->unit);
  write_timings(row);
  if (row->reserved_bytes) json_number("reserved_bytes", row->reserved_bytes);
  if (row->live_bytes) json_number("live_bytes", row->live_bytes);
  json_end();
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

void bench_report_begin(bool is_json, bool is_quick) {
  if (!is_json) {
    puts(is_quick ? "A quick run checks results. Its times mean little."
                  : "Times are medians, +- half the range of the middle half of the samples.");
    return;
  }
  json_object(NULL);
  json_string("version", anydev_version());
  json_bool("quick", is_quick);
  json_array("devices");
}

void bench_report_begin_device(bool is_json, const struct device_summary *device) {
  if (!is_json) {
    printf("\n%s  ", device->id);
    print_text(stdout, device->name);
    putchar('\n');
    return;
  }
  json_object(NULL);
  json_string("id", device->id);
  json_string("name", device->name);
  json_string("type", device->type);
  json_string("driver", device->driver);
  json_string("driver_version", device->driver_version);
  json_string("memory_model", device->memory_model);
  json_number("compute_units", device->compute_units);
  json_array("rows");
}

void bench_report_row(bool is_json, const struct work *work, const struct row *row) {
  (is_json ? write_row : print_row)(work, row);
}

void bench_report_end_device(bool is_json, bool has_passed) {
  if (!is_json) return;
  json_end();
  json_bool("passed", has_passed);
  json_end();
}
