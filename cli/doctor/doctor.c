// `anydev doctor`: why the device list is what it is, and what to do about it.
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "cli/command.h"
#include "cli/doctor/hardware.h"
#include "cli/json.h"

// ---- The command's own findings, which follow the library's

static anydev_finding finding_of(const char *topic, const char *subject, const char *state,
                                 const char *detail, const char *advice) {
  return (anydev_finding){sizeof(anydev_finding), topic, "", subject, state, detail, "", advice, 0};
}

static void diagnose_devices(anydev_finding_callback callback) {
  anydev_device *device;
  for (int i = 0; anydev_device_from_index(i, &device) == ANYDEV_OK; i++) {
    const anydev_device_info *info = anydev_device_get_info(device);
    anydev_finding finding =
        finding_of("device", info->id, device == anydev_default_device() ? "default" : "listed",
                   info->name, "");
    finding.backend = info->backend;
    callback(&finding, NULL);
  }
}

static void diagnose_cache(anydev_finding_callback callback) {
  anydev_cache_info info = {.struct_size = sizeof info};
  if (anydev_cache_get_info(&info) != ANYDEV_OK) return;
  char use[96];
  snprintf(use, sizeof use, "%" PRIu64 " programs in %" PRIu64 " KiB, of at most %" PRIu64 " MiB",
           info.entry_count, (info.bytes + 1023) >> 10, info.max_bytes >> 20);
  anydev_finding finding = finding_of("cache", info.folder, "ok", use, "");
  if (!info.is_enabled) {
    finding =
        finding_of("cache", info.folder, "off", "every start probes, and every build compiles",
                   "to keep the results, set cache = yes");
  } else if (info.problem) {
    finding = finding_of("cache", info.folder, "problem", info.problem,
                         "set ANYDEV_CACHE_DIR to a folder of your own that only you can write to");
  }
  callback(&finding, NULL);
}

static anydev_status diagnose(anydev_finding_callback callback) {
  anydev_status status = anydev_diagnose(callback, NULL);
  if (status != ANYDEV_OK) {
    anydev_finding finding = finding_of("start", "", "failed", anydev_last_error(),
                                        "correct the setting that this names");
    callback(&finding, NULL);
    return status;
  }
  diagnose_devices(callback);
  diagnose_hardware(callback);
  diagnose_cache(callback);
  return ANYDEV_OK;
}

// ---- JSON

static void write_finding(const anydev_finding *finding, void *unused) {
  (void)unused;
  const struct {
    const char *key, *value;
  } fields[] = {{"topic", finding->topic},     {"backend", finding->backend},
                {"subject", finding->subject}, {"state", finding->state},
                {"detail", finding->detail},   {"origin", finding->origin},
                {"advice", finding->advice}};
  json_object(NULL);
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    json_string(fields[i].key, fields[i].value[0] ? fields[i].value : NULL);
  }
  json_number("nanoseconds", finding->nanoseconds);
  json_end();
}

// ---- Text

// In a layout, %B is the backend, %U the subject, %S the state, %D the detail, %O the origin and %T
// the time.
static const struct topic {
  const char *name, *heading, *layout;
} topics[] = {
    {"config", "Config files, after the built-in one", "  %U: %S"},
    {"setting", "Settings", "  %B%U = %D  (%O)"},
    {"helper", "Backends", "  The helper %U did not start: %D"},
    {"probe", "Backends", "  %B%U\n      %S: %D (%O, %T)"},
    {"remark", "Backends", "      %U: %D"},
    {"output", "Backends", "      it printed: %D"},
    {"node", "Backends", "      %U: %D"},
    {"compiler", "Compiler", "  %U: %D"},
    {"left_out", "Left out by your settings", "  %U: %D"},
    {"start", "anydev cannot start", "  %D"},
    {"device", "Devices", "  %U: %D (%S)"},
    {"hardware", "Hardware", "  %U: %D"},
    {"cache", "Cache", "  %U: %D"},
};

static void print_field(const anydev_finding *finding, char field) {
  if (field == 'B' && finding->backend[0]) {
    printf("[%s]%s", finding->backend, finding->subject[0] ? " " : "");
  }
  if (field == 'U') print_text(stdout, finding->subject);
  if (field == 'S') print_text(stdout, finding->state);
  if (field == 'D') print_text(stdout, finding->detail);
  if (field == 'O') print_text(stdout, finding->origin);
  if (field == 'T') printf("%.1f ms", (double)finding->nanoseconds / 1e6);
}

static void print_finding(const anydev_finding *finding, void *unused) {
  (void)unused;
  static const char *heading = "";
  const struct topic *topic = topics;
  while (topic < topics + COUNT_OF(topics) && strcmp(topic->name, finding->topic) != 0) {
    topic++;
  }
  if (topic == topics + COUNT_OF(topics)) return;
  if (strcmp(heading, topic->heading) != 0) printf("\n%s:\n", topic->heading);
  heading = topic->heading;
  for (const char *at = topic->layout; *at; at++) {
    if (*at == '%') {
      print_field(finding, *++at);
    } else {
      putchar(*at);
    }
  }
  if (finding->advice[0]) fputs("\n      -> ", stdout);
  print_text(stdout, finding->advice);
  putchar('\n');
}

enum exit_code run_doctor(const struct request *request) {
  if (request->json) {
    json_object(NULL);
    json_string("version", anydev_version());
    json_array("findings");
  } else {
    printf("anydev %s\n", anydev_version());
  }
  anydev_status status = diagnose(request->json ? write_finding : print_finding);
  json_end_all();
  return status == ANYDEV_OK ? EXIT_OK : report_last_error();
}
