#include "core/registry/registry.h"

#include <stdlib.h>
#include <string.h>

#include "core/common/log.h"
#include "core/config/layers.h"
#include "core/config/selector_parse.h"
#include "core/memory/pool.h"
#include "core/probe/inquiry.h"
#include "core/program/cache/cache.h"
#include "core/program/targets.h"
#include "core/queue/fence.h"
#include "core/queue/queue.h"
#include "core/registry/duplicates.h"

struct registry registry;

// Takes over `reason`, which is NULL if it could not be allocated.
static anydev_status skip(anydev_skip_cause cause, const char *name, char *reason) {
  anydev_skipped skipped = {sizeof skipped, cause, name, reason};
  if (!reason || !buffer_try_append(&registry.skipped, &skipped, sizeof skipped)) {
    free(reason);
    return fail_no_memory();
  }
  log_message(cause == ANYDEV_SKIP_FAILED ? ANYDEV_LOG_WARNING : ANYDEV_LOG_INFO, "skipped %s: %s",
              name, reason);
  return ANYDEV_OK;
}

static anydev_status hide(const char *name, const struct choice *choice) {
  const struct setting *setting = choice->setting;
  return skip(
      ANYDEV_SKIP_HIDDEN, name,
      text_format("hidden by %s \"%s\" from %s", setting->key, setting->value, setting->origin));
}

static anydev_status equip(anydev_device *device) {
  queues_init(device);
  timeline_init(device, &fence_ops);
  return pool_create(device);
}

// `numbered` counts the backend's devices as the selector numbers them.
static anydev_status add_device(const struct listed_device *listed, int *numbered) {
  const struct choice *choice = &registry.choices[CHOICE_SELECTOR];
  bool has_number = selector_numbers_device(&choice->selector, &listed->info);
  int number = has_number ? (*numbered)++ : SELECTOR_NO_NUMBER;
  if (!selector_matches(&choice->selector, &listed->info, number)) {
    return hide(listed->info.id, choice);
  }
  if (registry.device_count == MAX_DEVICES) {
    return skip(ANYDEV_SKIP_FAILED, listed->info.id,
                text_format("the list is at its limit of %d devices", MAX_DEVICES));
  }
  TRY(device_create(listed, registry.device_count, equip,
                    &registry.devices[registry.device_count]));
  log_message(ANYDEV_LOG_INFO, "device %d is %s, %s", registry.device_count, listed->info.id,
              listed->info.name);
  registry.device_count++;
  return ANYDEV_OK;
}

// ---- From probes to devices

// Records why, if the settings leave the plugin out.
static anydev_status add_probe(struct plugin *plugin) {
  const char *name = plugin->host.name;
  // A section with no path is more likely a misspelt name than a plugin that is switched off.
  if (!section_bool(plugin->section, "enabled", true) && section_find(plugin->section, "path")) {
    return skip(ANYDEV_SKIP_DISABLED, name,
                text_format("disabled by %s", section_find(plugin->section, "enabled")->origin));
  }
  for (int i = 0; i < CHOICE_COUNT; i++) {
    const struct choice *choice = &registry.choices[i];
    if (selector_excludes_backend(&choice->selector, name)) return hide(name, choice);
  }
  TRY(section_check_paths(plugin->section));
  return probes_add(&registry.probes, plugin);
}

static anydev_status skip_probe(const struct probe *probe) {
  const char *message = probe->outcome.message;
  if (probe->outcome.status == ANYDEV_ERROR_CONFIG) return fail(ANYDEV_ERROR_CONFIG, "%s", message);
  return skip(ANYDEV_SKIP_FAILED, probe->plugin->host.name,
              probe->driver ? text_format("%s: %s", probe->driver, message) : strdup(message));
}

static anydev_status add_devices(void) {
  struct listed_device **link = &registry.listed;
  int number = 0;
  int numbered = 0;
  for (const struct probe *probe = registry.probes.first; probe; probe = probe->next) {
    if (!probe->driver) number = numbered = 0;
    if (probe->outcome.status != ANYDEV_OK) {
      TRY(skip_probe(probe));
      continue;
    }
    struct record record;
    for (struct slice rest = probe->answer; answer_next(&rest, RECORD_DEVICE, &record);) {
      *link = listed_device_create(probe, &record, number++);
      if (!*link) return fail_no_memory();
      (*link)->info.formats = targets_complete_formats((*link)->info.formats);
      TRY(add_device(*link, &numbered));
      link = &(*link)->next;
    }
  }
  return ANYDEV_OK;
}

// The first driver that failed ahead of the device's own, or NULL.
static const struct probe *failure_before(const struct listed_device *listed) {
  for (const struct probe *probe = registry.probes.first; probe != listed->probe;
       probe = probe->next) {
    if (probe->plugin == listed->probe->plugin && probe_has_failed(probe)) return probe;
  }
  return NULL;
}

anydev_status registry_check_numbers(const struct selector *selector, const char *text) {
  // DPC++ does not count a driver that fails either.
  if (selector->is_oneapi) return ANYDEV_OK;
  for (const struct listed_device *listed = registry.listed; listed; listed = listed->next) {
    if (!selector_counts_to(selector, listed->info.backend, listed->number)) continue;
    const struct probe *failure = failure_before(listed);
    if (!failure) continue;
    return fail(ANYDEV_ERROR_NO_DEVICE,
                "\"%s\" may mean another device than usual: the numbers from %s on have shifted if "
                "the driver %s has a device, and it failed (%s); select by type, uuid= or pci=, or "
                "see anydev doctor",
                text, listed->id, failure->driver, failure->outcome.message);
  }
  return ANYDEV_OK;
}

// ---- The whole

static int preference(const anydev_device *device) {
  if (device->info.type == ANYDEV_DEVICE_GPU) return 2;
  return device->info.type == ANYDEV_DEVICE_CPU ? 1 : 0;
}

static bool is_better(const anydev_device *device, const anydev_device *earlier) {
  if (preference(device) != preference(earlier)) return preference(device) > preference(earlier);
  return earlier->info.duplicate_of == device->index;
}

anydev_device *registry_best_match(const struct selector *selector) {
  anydev_device *best = NULL;
  for (int i = 0; i < registry.device_count; i++) {
    anydev_device *device = registry.devices[i];
    if (device_matches(selector, device) && (!best || is_better(device, best))) best = device;
  }
  return best;
}

static int compare_sections(const void *left_entry, const void *right_entry) {
  const struct section *left = *(struct section *const *)left_entry;
  const struct section *right = *(struct section *const *)right_entry;
  int left_priority = section_int(left, "priority", CONFIG_DEFAULT_PRIORITY);
  int right_priority = section_int(right, "priority", CONFIG_DEFAULT_PRIORITY);
  if (left_priority != right_priority) return left_priority > right_priority ? -1 : 1;
  return strcmp(left->name, right->name);
}

typedef anydev_status (*choice_parser)(const char *text, const struct config *config,
                                       const char *origin, struct selector *selector);

static anydev_status read_choice(const char *key, choice_parser parse, struct choice *choice) {
  const struct setting *setting = choice->setting = section_find(&registry.config.general, key);
  if (!setting) return ANYDEV_OK;
  if (strcmp(setting->origin, oneapi_variable) == 0) parse = selector_parse_oneapi;
  return parse(setting->value, &registry.config, setting->origin, &choice->selector);
}

// Helpers work side by side, which one track cannot show, so each answer is only a mark.
static void trace_answers(void) {
  static const char *const routes[] = {[ROUTE_CACHE] = "from the cache",
                                       [ROUTE_HELPER] = "in the helper",
                                       [ROUTE_INLINE] = "inline"};
  for (const struct probe *probe = registry.probes.first; probe; probe = probe->next) {
    uint64_t began = trace_begin();
    TRACE_END(began, .name = "probed", .subject = probe_name(probe),
              .unit = probe->route == ROUTE_CACHE ? NULL : "nanoseconds",
              .amount = probe->outcome.nanoseconds, .note = routes[probe->route]);
  }
}

static anydev_status run_probes(void) {
  bool is_fresh = atomic_load_explicit(&registry.wants_fresh_probes, memory_order_relaxed);
  uint64_t began = trace_begin();
  TRY(probes_run(&registry.probes, &registry.config.general, &registry.cache, is_fresh));
  trace_answers();
  TRACE_END(began, .name = "probe");
  return ANYDEV_OK;
}

static anydev_status isolate_devices(void) {
  const struct choice *choice = &registry.isolation;
  const struct section *general = &registry.config.general;
  if (choice->setting) TRY(registry_check_numbers(&choice->selector, choice->setting->value));
  const struct setting *timeout = section_find(general, "hang_timeout_ms");
  if (timeout && !choice->setting) {
    log_message(ANYDEV_LOG_WARNING, "%s: hang_timeout_ms has no effect, as no device is isolated",
                timeout->origin);
  }
  for (int i = 0; choice->setting && i < registry.device_count; i++) {
    if (!device_matches(&choice->selector, registry.devices[i])) continue;
    TRY(device_isolate(registry.devices[i], (uint64_t)section_int(general, "hang_timeout_ms", 0)));
  }
  return ANYDEV_OK;
}

static anydev_status build(const anydev_init_options *options) {
  struct config *config = &registry.config;
  TRY(config_load(config, options));
  log_set_verbose(section_bool(&config->general, "verbose", false));
  TRY(trace_start(section_find(&config->general, "trace")));
  TRY(cache_settings_read(config, &registry.cache));
  cache_configure(&registry.cache);
  TRY(compiler_settings_read(config, &registry.compiler));
  targets_configure(&registry.compiler);
  TRY(read_choice("backend", selector_parse_backends, &registry.choices[CHOICE_BACKEND]));
  TRY(read_choice("device_selector", selector_parse, &registry.choices[CHOICE_SELECTOR]));
  TRY(read_choice("isolate", selector_parse, &registry.isolation));
  qsort(config->plugins, config->plugin_count, sizeof(struct section *), compare_sections);
  for (size_t i = 0; i < config->plugin_count; i++) {
    inquiry_init_plugin(&registry.plugins[i], config->plugins[i]);
    TRY(add_probe(&registry.plugins[i]));
  }
  TRY(run_probes());
  TRY(add_devices());
  const struct choice *choice = &registry.choices[CHOICE_SELECTOR];
  if (choice->setting) TRY(registry_check_numbers(&choice->selector, choice->setting->value));
  TRY(isolate_devices());
  mark_duplicates(registry.devices, registry.device_count);
  registry.default_device = registry_best_match(&(struct selector){0});
  log_message(ANYDEV_LOG_INFO, "the default device is %s",
              registry.default_device ? registry.default_device->info.id : "none");
  return ANYDEV_OK;
}

static void discard(void) {
  while (registry.device_count) {
    device_discard(registry.devices[--registry.device_count]);
  }
  BUFFER_FOR_EACH (anydev_skipped, skipped, &registry.skipped) {
    free((char *)skipped->reason);
  }
  buffer_free(&registry.skipped);
  while (registry.listed) {
    struct listed_device *listed = registry.listed;
    registry.listed = listed->next;
    free(listed);
  }
  probes_free(&registry.probes);
  for (size_t i = 0; i < registry.config.plugin_count; i++) {
    // A plugin may have kept its host, which must not lead to a freed section.
    static const struct section empty = {.name = "", .origin = ""};
    inquiry_init_plugin(&registry.plugins[i], &empty);
  }
  for (int i = 0; i < CHOICE_COUNT; i++) {
    selector_free(&registry.choices[i].selector);
  }
  selector_free(&registry.isolation.selector);
  config_free(&registry.config);
}

anydev_status registry_build(const anydev_init_options *options) {
  uint64_t began = os_now_ns(); // before it is known whether there is a trace
  anydev_status status = build(options);
  if (trace_is_on()) TRACE_END(began, .name = "start-up");
  if (status == ANYDEV_ERROR_OUT_OF_MEMORY) discard();
  return status;
}
