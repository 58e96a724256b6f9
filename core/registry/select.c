// Looking devices up in the list.
#include "core/common/error.h"
#include "core/config/selector_parse.h"
#include "core/device/current.h"
#include "core/registry/duplicates.h"
#include "core/registry/startup.h"

// Adds to the last error all that may explain why a device is missing.
static anydev_status fail_no_device(void) {
  struct buffer why = {0};
  for (int i = 0; i < CHOICE_COUNT; i++) {
    const struct setting *setting = registry.choices[i].setting;
    if (!setting) continue;
    buffer_print(&why, "; %s is \"%s\" from %s", setting->key, setting->value, setting->origin);
  }
  BUFFER_FOR_EACH (const anydev_skipped, skipped, &registry.skipped) {
    if (skipped->cause == ANYDEV_SKIP_HIDDEN) continue;
    buffer_print(&why, "; %s was skipped (%s)", skipped->name, skipped->reason);
  }
  error_set("%s%s", anydev_last_error(), buffer_text(&why));
  buffer_free(&why);
  return ANYDEV_ERROR_NO_DEVICE;
}

anydev_status anydev_device_count(int *count) {
  if (!count) return fail_null("count");
  *count = 0;
  TRY(registry_require());
  *count = registry.device_count;
  return ANYDEV_OK;
}

anydev_status anydev_device_from_index(int index, anydev_device **device) {
  if (!device) return fail_null("device");
  *device = NULL;
  TRY(registry_require());
  if (index < 0 || index >= registry.device_count) {
    error_set("there is no device with index %d: the list has %d", index, registry.device_count);
    return fail_no_device();
  }
  *device = registry.devices[index];
  return ANYDEV_OK;
}

// Free the result even if it fails.
static anydev_status parse(const char *text, struct selector *selector) {
  TRY(selector_parse(text, &registry.config, "selector", selector));
  return registry_check_numbers(selector, text);
}

anydev_status anydev_device_find(const char *selector, anydev_device **device) {
  if (!device) return fail_null("device");
  *device = NULL;
  TRY(registry_require());
  if (!selector) return fail_null("selector");
  struct selector parsed;
  anydev_status status = parse(selector, &parsed);
  if (status == ANYDEV_OK) *device = registry_best_match(&parsed);
  selector_free(&parsed);
  if (status != ANYDEV_OK || *device) return status;
  error_set("no device matches \"%s\"", selector);
  return fail_no_device();
}

static int collect_matches(const struct selector *selector, bool distinct, anydev_device **devices,
                           int capacity) {
  anydev_device *found[MAX_DEVICES];
  int count = 0;
  for (int i = 0; i < registry.device_count; i++) {
    if (device_matches(selector, registry.devices[i])) found[count++] = registry.devices[i];
  }
  if (distinct) count = keep_distinct(found, count);
  for (int i = 0; i < count && i < capacity; i++) {
    devices[i] = found[i];
  }
  return count;
}

anydev_status anydev_device_select(const char *selector, unsigned flags, anydev_device **devices,
                                   int capacity, int *count) {
  if (!count) return fail_null("count");
  *count = 0;
  TRY(registry_require());
  if (!selector) return fail_null("selector");
  if (capacity > 0 && !devices) return fail_null("devices");
  if (capacity < 0 || flags & ~(unsigned)ANYDEV_SELECT_DISTINCT) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "anydev_device_select: %s",
                capacity < 0 ? "capacity is negative" : "unknown flags");
  }
  struct selector parsed;
  anydev_status status = parse(selector, &parsed);
  if (status == ANYDEV_OK) {
    *count = collect_matches(&parsed, flags & ANYDEV_SELECT_DISTINCT, devices, capacity);
  }
  selector_free(&parsed);
  return status;
}

static anydev_status get_default(anydev_device **device) {
  TRY(registry_require());
  *device = registry.default_device;
  if (*device) return ANYDEV_OK;
  error_set("no device is available");
  return fail_no_device();
}

__attribute__((constructor)) static void provide_default(void) {
  find_default_device = get_default;
}

anydev_status anydev_skipped_count(int *count) {
  if (!count) return fail_null("count");
  *count = 0;
  TRY(registry_require());
  *count = (int)BUFFER_COUNT(&registry.skipped, anydev_skipped);
  return ANYDEV_OK;
}

const anydev_skipped *anydev_skipped_get(int index) {
  int count;
  if (anydev_skipped_count(&count) != ANYDEV_OK) return NULL;
  if (index >= 0 && index < count) return BUFFER_ITEMS(&registry.skipped, anydev_skipped) + index;
  error_set("there is no skipped entry with index %d: there are %d", index, count);
  return NULL;
}
