#include "cli/conform/report.h"

#include <string.h>

#include "base/escape.h"

static const char *const words[] = {[PASSED] = "pass", [FAILED] = "fail", [SKIPPED] = "skip"};
static const char *const marks[] = {[PASSED] = "pass", [FAILED] = "FAIL", [SKIPPED] = "skip"};

static enum verdict sum_up(const size_t counts[VERDICT_COUNT]) {
  if (counts[FAILED]) return FAILED;
  return counts[PASSED] ? PASSED : SKIPPED;
}

void report_begin(struct report *report, bool is_json) {
  *report = (struct report){.is_json = is_json};
  if (!is_json) return;
  json_open(&report->json, NULL, '{');
  json_open(&report->json, "devices", '[');
}

void report_begin_device(struct report *report, const char *id, const char *name) {
  memset(report->counts, 0, sizeof report->counts);
  if (report->is_json) {
    json_open(&report->json, NULL, '{');
    json_string(&report->json, "id", id);
    json_string(&report->json, "name", name);
    json_open(&report->json, "capabilities", '[');
    return;
  }
  printf("%s  ", id);
  print_text(stdout, name);
  putchar('\n');
}

static void write_capability(struct json *json, const char *name, enum verdict verdict,
                             const struct outcome *outcomes, size_t count) {
  json_open(json, NULL, '{');
  json_string(json, "name", name);
  json_string(json, "result", words[verdict]);
  json_open(json, "cases", '[');
  for (const struct outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
    json_open(json, NULL, '{');
    json_string(json, "name", outcome->name);
    json_string(json, "result", words[outcome->verdict]);
    json_string(json, "reason", outcome->verdict == PASSED ? NULL : outcome->reason);
    json_close(json, '}');
  }
  json_close(json, ']');
  json_close(json, '}');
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
    write_capability(&report->json, name, sum_up(counts), outcomes, count);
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
  json_close(&report->json, ']');
  json_open(&report->json, "counts", '{');
  for (int i = 0; i < VERDICT_COUNT; i++) {
    json_number(&report->json, words[i], counts[i]);
  }
  json_close(&report->json, '}');
  json_bool(&report->json, "passed", verdict == PASSED);
  json_close(&report->json, '}');
}

bool report_end(struct report *report) {
  if (report->is_json) {
    json_close(&report->json, ']');
    json_bool(&report->json, "passed", !report->has_failed);
    json_close(&report->json, '}');
  }
  return !report->has_failed;
}
