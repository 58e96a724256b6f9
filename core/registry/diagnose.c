// Telling what start-up saw, with a next step for each problem.
#include <stdio.h>

#include "base/os/surroundings.h"
#include "core/common/error.h"
#include "core/registry/startup.h"

enum { LINE_SIZE = 512 };

struct audience {
  anydev_finding_callback callback;
  void *user_data;
  const char *backend; // that the findings are about, or NULL
};

static void tell(const struct audience *audience, anydev_finding finding) {
  finding.struct_size = sizeof finding;
  if (!finding.backend) finding.backend = audience->backend;
  const char **texts[] = {&finding.backend, &finding.subject, &finding.state,
                          &finding.detail,  &finding.origin,  &finding.advice};
  for (size_t i = 0; i < COUNT_OF(texts); i++) {
    if (!*texts[i]) *texts[i] = "";
  }
  audience->callback(&finding, audience->user_data);
}

// ---- Settings

static void tell_section(const struct audience *audience, const struct section *section) {
  for (size_t i = 0; i < section->count; i++) {
    const struct setting *setting = &section->settings[i];
    tell(audience, (anydev_finding){.topic = "setting",
                                    .backend = section->name,
                                    .subject = setting->key,
                                    .state = setting->value[0] ? "set" : "unset",
                                    .detail = setting->value,
                                    .origin = setting->origin});
  }
}

static void tell_config(const struct audience *audience, const struct config *config) {
  for (const struct config_place *place = config->places; place; place = place->next) {
    tell(audience, (anydev_finding){.topic = "config",
                                    .subject = place->path,
                                    .state = place->exists ? "read" : "absent"});
  }
  tell_section(audience, &config->general);
  for (size_t i = 0; i < config->plugin_count; i++) {
    tell_section(audience, config->plugins[i]);
  }
}

static void tell_left_out(const struct audience *audience) {
  BUFFER_FOR_EACH (const anydev_skipped, skipped, &registry.skipped) {
    if (skipped->cause == ANYDEV_SKIP_FAILED) continue;
    bool is_hidden = skipped->cause == ANYDEV_SKIP_HIDDEN;
    tell(audience, (anydev_finding){.topic = "left_out",
                                    .subject = skipped->name,
                                    .state = is_hidden ? "hidden" : "disabled",
                                    .detail = skipped->reason,
                                    .advice = is_hidden ? "to list it, change or unset that setting"
                                                        : "to use it, set enabled = yes"});
  }
}

// ---- Probes

static void tell_helper(const struct audience *audience) {
  for (const struct probe *probe = registry.probes.first; probe; probe = probe->next) {
    if (!probe->helper_error) continue;
    tell(audience, (anydev_finding){.topic = "helper",
                                    .subject = registry.probes.helper_path,
                                    .state = "failed",
                                    .detail = probe_helper_problem(probe),
                                    .advice = "probing is inline, where a broken driver can crash "
                                              "the program; reinstall anydev, and let the program "
                                              "run this file"});
    return;
  }
}

static void tell_compiler(const struct audience *audience,
                          const struct compiler_settings *compiler) {
  if (!compiler->advice) return; // start-up did not get that far
  char detail[LINE_SIZE] =
      "builds OpenCL C for the backends whose drivers do not, and makes bundles";
  if (compiler->problem) {
    snprintf(detail, sizeof detail,
             "the compiler %s, so the backends that need it take bundles but no OpenCL C",
             compiler->problem);
  }
  tell(audience, (anydev_finding){.topic = "compiler",
                                  .subject = compiler->path[0] ? compiler->path : "none",
                                  .state = compiler->problem ? "missing" : "ok",
                                  .detail = detail,
                                  .advice = compiler->problem ? compiler->advice : ""});
}

static size_t count_records(const struct probe *probe, enum record_kind kind) {
  size_t count = 0;
  struct record record;
  for (struct slice rest = probe->answer; answer_next(&rest, kind, &record);) {
    count++;
  }
  return count;
}

static bool gives_advice(const struct probe *probe) {
  struct record record;
  for (struct slice rest = probe->answer; answer_next(&rest, RECORD_REMARK, &record);) {
    if (record.remark.advice[0]) return true;
  }
  return false;
}

static const char replace_driver[] =
    "update or reinstall the driver, or remove it if it is not needed";

static anydev_finding judge(const struct probe *probe) {
  static const anydev_finding verdicts[FATE_COUNT] = {
      [FATE_RETURNED] = {.state = "failed", .advice = replace_driver},
      [FATE_REFUSED] = {.state = "refused",
                        .advice = "correct the plugin's section of the config or reinstall the "
                                  "plugin, or set enabled = no"},
      [FATE_CRASHED] = {.state = "crashed", .advice = replace_driver},
      [FATE_EXITED] = {.state = "exited", .advice = replace_driver},
      [FATE_TIMED_OUT] = {.state = "timed_out",
                          .advice =
                              "if the driver is only slow, raise ANYDEV_PROBE_TIMEOUT_MS; "
                              "otherwise look for its errors in dmesg, and update or remove it"},
  };
  anydev_finding verdict = verdicts[probe->outcome.fate];
  if (probe->outcome.fate != FATE_RETURNED) return verdict;
  if (probe->outcome.status == ANYDEV_OK) return (anydev_finding){.state = "ok"};
  if (probe->outcome.status == ANYDEV_ERROR_NO_DEVICE)
    return (anydev_finding){.state = "no_device"};
  if (probe->outcome.status == ANYDEV_ERROR_CONFIG) verdict.advice = "correct that setting";
  if (gives_advice(probe)) verdict.advice = NULL;
  return verdict;
}

static void tell_outcome(const struct audience *audience, const struct probe *probe) {
  static const char *const routes[] = {
      [ROUTE_CACHE] = "cache", [ROUTE_HELPER] = "helper", [ROUTE_INLINE] = "inline"};
  size_t drivers = count_records(probe, RECORD_DRIVER);
  size_t count = drivers ? drivers : count_records(probe, RECORD_DEVICE);
  char found[LINE_SIZE];
  snprintf(found, sizeof found, "%zu %s%s", count, drivers ? "driver" : "device",
           count == 1 ? "" : "s");
  anydev_finding finding = judge(probe);
  finding.topic = "probe";
  finding.subject = probe->driver;
  finding.detail = probe->outcome.status == ANYDEV_OK ? found : probe->outcome.message;
  finding.origin = routes[probe->route];
  finding.nanoseconds = probe->outcome.nanoseconds;
  tell(audience, finding);
}

static void tell_node(void *audience, const struct device_node *node) {
  char advice[LINE_SIZE] = "ask for read and write access to it, as a udev rule can give";
  if (node->group[0]) {
    snprintf(advice, sizeof advice, "join its group (sudo usermod -aG %s $USER), and log in again",
             node->group);
  }
  tell(audience,
       (anydev_finding){.topic = "node",
                        .subject = node->path,
                        .state = node->is_accessible ? "ok" : "denied",
                        .detail = node->is_accessible ? "accessible" : "no permission to use it",
                        .advice = node->is_accessible ? "" : advice});
}

static void tell_probe(struct audience audience, const struct probe *probe) {
  audience.backend = probe->plugin->host.name;
  tell_outcome(&audience, probe);
  struct record record;
  for (struct slice rest = probe->answer; answer_next(&rest, RECORD_REMARK, &record);) {
    tell(&audience, (anydev_finding){.topic = "remark",
                                     .subject = record.remark.subject,
                                     .state = record.remark.advice[0] ? "problem" : "ok",
                                     .detail = record.remark.text,
                                     .advice = record.remark.advice});
  }
  for (struct slice rest = probe->answer; answer_next(&rest, RECORD_OUTPUT, &record);) {
    tell(&audience,
         (anydev_finding){.topic = "output", .subject = probe->driver, .detail = record.text});
  }
  // A plugin's drivers would each repeat its nodes.
  if (probe->driver) return;
  for (struct slice rest = probe->answer; answer_next(&rest, RECORD_PATH, &record);) {
    os_visit_device_nodes(record.dependency.pattern, tell_node, &audience);
  }
}

anydev_status anydev_diagnose(anydev_finding_callback callback, void *user_data) {
  if (!callback) return fail_null("callback");
  atomic_store_explicit(&registry.wants_fresh_probes, true, memory_order_relaxed);
  anydev_status status = registry_require();
  if (status == ANYDEV_ERROR_OUT_OF_MEMORY) return status;
  struct audience audience = {callback, user_data, NULL};
  tell_config(&audience, &registry.config);
  tell_helper(&audience);
  for (const struct probe *probe = registry.probes.first; probe; probe = probe->next) {
    tell_probe(audience, probe);
  }
  tell_compiler(&audience, &registry.compiler);
  tell_left_out(&audience);
  // The callback may have replaced the message.
  return registry_require();
}
