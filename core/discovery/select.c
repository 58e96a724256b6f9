// Looking devices up in the list, and each thread's current one.
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/os/thread.h"
#include "core/common/error.h"
#include "core/discovery/config.h"
#include "core/discovery/device.h"
#include "core/discovery/listing.h"
#include "core/discovery/registry.h"
#include "core/discovery/selector.h"

static OS_THREAD_LOCAL anydev_device *current_device;

static void explain_absence(FILE *stream) {
  for (int i = 0; i < CHOICE_COUNT; i++) {
    const struct setting *setting = registry.choices[i].setting;
    if (!setting) continue;
    fprintf(stream, "; %s is \"%s\" from %s", setting->key, setting->value, setting->origin);
  }
  for (int i = 0; i < registry.skipped_count; i++) {
    const anydev_skipped *skipped = &registry.skipped[i];
    if (skipped->cause == ANYDEV_SKIP_HIDDEN) continue;
    fprintf(stream, "; %s was skipped (%s)", skipped->name, skipped->reason);
  }
}

// Adds to the last error all that may explain why a device is missing.
static anydev_status fail_no_device(void) {
  char *why = NULL;
  size_t size;
  FILE *stream = open_memstream(&why, &size);
  if (stream) {
    explain_absence(stream);
    fclose(stream);
  }
  error_set("%s%s", anydev_last_error(), why ? why : "");
  free(why);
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

static bool matches(const struct selector *selector, const anydev_device *device) {
  return selector_matches(selector, &device->info, device->listed->number);
}

static int preference(const anydev_device *device) {
  if (device->info.type == ANYDEV_DEVICE_GPU) return 2;
  return device->info.type == ANYDEV_DEVICE_CPU ? 1 : 0;
}

anydev_device *registry_best_match(const struct selector *selector) {
  anydev_device *best = NULL;
  for (int i = 0; i < registry.device_count; i++) {
    anydev_device *device = registry.devices[i];
    if (matches(selector, device) && (!best || preference(device) > preference(best))) {
      best = device;
    }
  }
  return best;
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

int registry_keep_distinct(anydev_device **devices, int count) {
  bool has_route[MAX_DEVICES] = {false};
  int kept = 0;
  for (int i = 0; i < count; i++) {
    anydev_device *device = devices[i];
    int hardware = device->info.duplicate_of < 0 ? device->index : device->info.duplicate_of;
    if (!has_route[hardware]) devices[kept++] = device;
    has_route[hardware] = true;
  }
  return kept;
}

static int collect_matches(const struct selector *selector, bool distinct, anydev_device **devices,
                           int capacity) {
  anydev_device *found[MAX_DEVICES];
  int count = 0;
  for (int i = 0; i < registry.device_count; i++) {
    if (matches(selector, registry.devices[i])) found[count++] = registry.devices[i];
  }
  if (distinct) count = registry_keep_distinct(found, count);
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

static anydev_status require_a_device(void) {
  TRY(registry_require());
  if (registry.default_device) return ANYDEV_OK;
  error_set("no device is available");
  return fail_no_device();
}

anydev_device *anydev_default_device(void) {
  return require_a_device() == ANYDEV_OK ? registry.default_device : NULL;
}

anydev_status fail_null_handle(const char *function, const char *what) {
  // The handle is most likely NULL because there was no device to get it from.
  TRY(require_a_device());
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s is NULL", function, what);
}

static SLOW_PATH anydev_device *start_on_default_device(void) {
  current_device = anydev_default_device();
  return current_device;
}

anydev_device *anydev_get_device(void) {
  return LIKELY(current_device) ? current_device : start_on_default_device();
}

anydev_status anydev_set_device(anydev_device *device) {
  REQUIRE_HANDLE(device);
  current_device = device;
  return ANYDEV_OK;
}

anydev_status anydev_skipped_count(int *count) {
  if (!count) return fail_null("count");
  *count = 0;
  TRY(registry_require());
  *count = registry.skipped_count;
  return ANYDEV_OK;
}

const anydev_skipped *anydev_skipped_get(int index) {
  if (registry_require() != ANYDEV_OK) return NULL;
  if (index >= 0 && index < registry.skipped_count) return &registry.skipped[index];
  error_set("there is no skipped entry with index %d: there are %d", index, registry.skipped_count);
  return NULL;
}
