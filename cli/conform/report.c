#include "cli/conform/report.h"

#include <string.h>

#include "base/escape.h"
#include "cli/json.h"

static const char *const words[] = {[PASSED] = "pass", [FAILED] = "fail", [SKIPPED] = "skip"};
static const char *const marks[] = {[PASSED] = "pass", [FAILED] = "FAIL", [SKIPPED] = "skip"};

static enum verdict sum_up(const size_t counts[VERDICT_COUNT]) {
  if (counts[FAILED]) return FAILED;
  return counts[PASSED] ? PASSED : SKIPPED;
}

void report_begin(struct report *report, bool is_json) {
  *report = (struct report){.is_json = is_json};
  if (!is_json) return;
  json_object(NULL);
  json_array("devices");
}

void report_begin_device(struct report *report, const char *id, const char *name) {
  memset(report->counts, 0, sizeof report->counts);
  if (report->is_json) {
    json_object(NULL);
    json_string("id", id);
    json_string("name", name);
    json_array("capabilities");
    return;
  }
  printf("%s  ", id);
  print_text(stdout, name);
  putchar('\n');
}

static void write_capability(const char *name, enum verdict verdict, const struct outcome *outcomes,
                             size_t count) {
  json_object(NULL);
  json_string("name", name);
  json_string("result", words[verdict]);
  json_array("cases");
  for (const struct outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
    json_object(NULL);
    json_string("name", outcome->name);
    json_string("result", words[outcome->verdict]);
    json_string("reason", outcome->verdict == PASSED ? NULL : outcome->reason);
    json_end();
  }
  json_end();
  json_end();
}

static void print_capability(const char *name, enum verdict verdict, const struct outcome *outcomes,
                             size_t count) {
  printf("  %s  %s\n", marks[verdict], name);
  for (const struct outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
    printf("        %s  %s%s", marks[outcome->verdict], outcome->name,
           outcome->verdict == PASSED ? "" : ": ");
    print_lines(stdout, outcome->reason);
    putchar('\n');
  }
  fflush(stdout);
}

void report_capability(struct report *report, const char *name, const struct outcome *outcomes,
                       size_t count) {
  size_t counts[VERDICT_COUNT] = {0};
  for (size_t i = 0; i < count; i++) {
    counts[outcomes[i].verdict]++;
    report->counts[outcomes[i].verdict]++;
  }
  if (report->is_json) {
    write_capability(name, sum_up(counts), outcomes, count);
  } else {
    print_capability(name, sum_up(counts), outcomes, count);
  }
}

void report_end_device(struct report *report) {
  static const char *const conclusions[] = {
      [PASSED] = "It conforms", [FAILED] = "It does not conform", [SKIPPED] = "No case ran"};
  const size_t *counts = report->counts;
  enum verdict verdict = sum_up(counts);
  report->has_failed |= verdict != PASSED;
  if (!report->is_json) {
    printf("  %s: %zu passed, %zu failed, %zu skipped\n", conclusions[verdict], counts[PASSED],
           counts[FAILED], counts[SKIPPED]);
    return;
  }
  json_end();
  json_object("counts");
  for (int i = 0; i < VERDICT_COUNT; i++) {
    json_number(words[i], counts[i]);
  }
  json_end();
  json_bool("passed", verdict == PASSED);
  json_end();
}

bool report_end(struct report *report) {
  if (report->is_json) {
    json_end();
    json_bool("passed", !report->has_failed);
    json_end();
  }
  return !report->has_failed;
}
