#include "cli/bench/tested_device.h"

#include <stdio.h>
#include <string.h>

#include "cli/bench/give_up.h"

// malloc takes one more place in the race for alloc + free.
enum { MAX_APIS = MAX_CONTENDERS - 1 };

struct tested_device tested;

bool needs(bool condition, const char *reason) {
  if (condition) return true;
  tested.row.outcome = SKIPPED;
  snprintf(tested.row.reason, sizeof tested.row.reason, "%s", reason);
  return false;
}

bool needs_opencl_c(void) {
  return needs(tested.info->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C),
               "it has no compiler for OpenCL C");
}

bool needs_kernels(void) {
  return tested.info->formats & ANYDEV_FORMAT_BIT(OWN_KERNELS_FORMAT) || needs_opencl_c();
}

void record_race(struct race *race) {
  race->is_quick = tested.is_quick;
  race_run(race);
  struct row *row = &tested.row;
  row->amount = race->amount;
  row->unit = race->unit;
  for (const struct contender *each = race->contenders; each->name; each++) {
    struct timing *timing = &row->timings[row->timing_count++];
    *timing = (struct timing){"", each->median_ns, each->low_ns, each->high_ns};
    snprintf(timing->name, sizeof timing->name, "%s", each->name);
  }
}

// Each API may hold four arrays.
size_t large_array_size(void) {
  const anydev_device_info *info = tested.info;
  if (tested.is_quick) return 64 << 10;
  size_t size = info->type == ANYDEV_DEVICE_CPU || !info->memory_bytes ? 128 << 20 : 1 << 30;
  uint64_t room = info->memory_bytes ? info->memory_bytes / 8 / tested.api_count : size;
  while (size > 1 << 20 && (size > room || size > info->max_alloc_bytes)) {
    size /= 2;
  }
  return size;
}

struct api *raw_api_of(anydev_device *device) {
  anydev_native_device native = {.struct_size = sizeof native};
  anydev_status status = anydev_device_get_native(device, &native);
  if (status == ANYDEV_ERROR_UNSUPPORTED) return NULL;
  must(status);
  struct api *api = NULL;
  if (strcmp(native.api, "cuda") == 0) api = api_of_cuda(&native);
  if (strcmp(native.api, "opencl") == 0) api = api_of_opencl(&native);
  if (api) snprintf(api->name, sizeof api->name, "raw %s", anydev_device_get_info(device)->id);
  return api;
}

static void add_apis_beside(const char *selector) {
  anydev_device *devices[MAX_APIS];
  int count;
  must(anydev_device_select(selector, 0, devices, MAX_APIS, &count));
  for (int i = 0; i < count; i++) {
    if (i == MAX_APIS || (tested.api_count == MAX_APIS && devices[i] != tested.device)) {
      give_up("--beside matches too many devices: a race takes %d drivers", MAX_APIS - 1);
    }
    if (devices[i] == tested.device) continue;
    struct api *api = raw_api_of(devices[i]);
    if (!api) give_up("%s has no raw driver to race", anydev_device_get_info(devices[i])->id);
    tested.apis[tested.api_count++] = api;
  }
}

void tested_device_open(const char *id, const char *beside) {
  must(anydev_device_find(id, &tested.device));
  tested.info = anydev_device_get_info(tested.device);
  tested.queue = anydev_default_queue(tested.device);
  if (!tested.queue) give_up("%s", anydev_last_error());
  tested.apis[0] = api_of_anydev(tested.device);
  tested.apis[1] = tested.driver = raw_api_of(tested.device);
  tested.api_count = tested.driver ? 2 : 1;
  if (beside) add_apis_beside(beside);
}
