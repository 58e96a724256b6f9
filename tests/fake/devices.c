// The fake plugin's table, devices and memory.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

struct fake_control fake_control;

static bool says(const anydev_plugin_host *host, const char *key, const char *word) {
  const char *value = host->config(host, key);
  return value && strstr(value, word);
}

static long number(const anydev_plugin_host *host, const char *key, long fallback) {
  const char *value = host->config(host, key);
  return value ? strtol(value, NULL, 10) : fallback;
}

static const char *device_key(const anydev_plugin_host *host, const char *stem, int device) {
  char key[32];
  snprintf(key, sizeof key, "%s%d", stem, device);
  return host->config(host, key);
}

static anydev_status report_one(const anydev_plugin_host *host, int device, const char *type,
                                anydev_plugin_report_device report, void *context) {
  const char *name = device_key(host, "name", device);
  const char *uuid = device_key(host, "uuid", device);
  bool has_pointers = says(host, "memory", "pointer");
  anydev_device_info info = {
      .struct_size = sizeof info,
      .name = name ? name : "Fake device",
      .driver = device_key(host, "driver", device),
      .pci_address = device_key(host, "pci", device),
      .memory_bytes = (uint64_t)number(host, "memory_mib", 256) << 20,
      .arg_alignment = has_pointers ? 1 : 512,
      .has_native_host = has_pointers,
      .has_native_shared = has_pointers,
      .is_host_processor = device_key(host, "host", device) != NULL,
      .has_uuid = uuid != NULL,
      .formats = ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST),
      .max_group_size = 256,
      .features = host->config(host, "images") ? ANYDEV_FEATURE_IMAGES : 0,
  };
  while (info.type < ANYDEV_DEVICE_CUSTOM &&
         strncmp(type, (const char *[]){"cpu", "gpu", "acc"}[info.type], 3) != 0) {
    info.type++;
  }
  if (uuid) memset(info.uuid, (int)strtol(uuid, NULL, 16), sizeof info.uuid);
  return report(context, "fake", &info);
}

static anydev_status fake_enumerate(const anydev_plugin_host *host, const char *driver,
                                    anydev_plugin_report_device report, void *context) {
  (void)driver;
  if (says(host, "fail", "enumerate")) return fail(ANYDEV_ERROR_BACKEND, "the driver is on strike");
  if (says(host, "fail", "silently")) return ANYDEV_ERROR_BACKEND;
  const char *types = host->config(host, "devices");
  if (!types || strchr("0123456789", types[0])) {
    for (int i = 0; i < number(host, "devices", 1); i++) {
      TRY(report_one(host, i, "gpu", report, context));
    }
    return ANYDEV_OK;
  }
  for (int i = 0; *types; i++, types += strspn(types, ", ")) {
    TRY(report_one(host, i, types, report, context));
    types += strcspn(types, ",");
  }
  return ANYDEV_OK;
}

static anydev_status fake_open(const anydev_plugin_host *host, const char *key,
                               const anydev_device_info *listed, anydev_plugin_device **device) {
  if (says(host, "fail", "open"))
    return fail(ANYDEV_ERROR_BACKEND, "%s is switched off", listed->name);
  if (strcmp(key, "fake") != 0) return fail(ANYDEV_ERROR_BACKEND, "wrong key");
  *device = malloc(sizeof **device);
  if (!*device) return fail_no_memory();
  **device = (anydev_plugin_device){host, NULL, number(host, "delay_ms", 0)};
  fake_control.opens++;
  if (!says(host, "omit", "queues")) return ANYDEV_OK;
  anydev_status status = fake_queue_create(*device, 0, &(*device)->implicit_queue);
  if (status != ANYDEV_OK) free(*device);
  return status;
}

static void fake_close(anydev_plugin_device *device) {
  if (device->implicit_queue) fake_queue_destroy(device->implicit_queue);
  free(device);
}

static anydev_status fake_alloc(anydev_plugin_device *device, size_t alignment,
                                anydev_plugin_memory *memory) {
  long limit = fake_control.driver_limit;
  if (limit > 0 && fake_control.live_bytes + (long)memory->size > limit) {
    return fail(ANYDEV_ERROR_OUT_OF_MEMORY, "the fake driver is full");
  }
  memory->handle = aligned_alloc(alignment, memory->size);
  if (!memory->handle) return fail_no_memory();
  if (says(device->host, "memory", "pointer") || memory->kind == ANYDEV_MEMORY_HOST) {
    memory->address = memory->handle;
  }
  fake_control.live_bytes += (long)memory->size;
  return ANYDEV_OK;
}

static void fake_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  (void)device;
  fake_control.live_bytes -= (long)memory->size;
  free(memory->handle);
}

static anydev_status fake_pin(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  (void)device;
  if (fake_control.pins_until_failure > 0 && --fake_control.pins_until_failure == 0) {
    return fail(fake_control.pins_run_short ? ANYDEV_ERROR_OUT_OF_MEMORY : ANYDEV_ERROR_BACKEND,
                "the fake driver cannot pin it");
  }
  memory->handle = memory->address;
  fake_control.live_pins++;
  return ANYDEV_OK;
}

static void fake_unpin(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  (void)device;
  if (memory->handle == memory->address) fake_control.live_pins--;
}

static int fake_can_reach(anydev_plugin_device *device, anydev_plugin_device *peer) {
  (void)peer;
  return device->host->config(device->host, "peers") != NULL;
}

static void omit_slots(const anydev_plugin_host *host, anydev_plugin *table) {
#define OMIT(slot, group) \
  if (says(host, "omit", #slot) || says(host, "omit", group)) table->slot = NULL
  OMIT(copy, "copy");
  OMIT(fill, "fill");
  OMIT(queue_create, "queues");
  OMIT(queue_destroy, "queues");
  OMIT(queue_wait_event, "queues");
  OMIT(event_record, "queues");
  OMIT(event_destroy, "queues");
  OMIT(event_wait, "queues");
  OMIT(event_elapsed, "queues");
  OMIT(program_create, "kernels");
  OMIT(program_destroy, "kernels");
  OMIT(program_binary, "kernels");
  OMIT(launch, "kernels");
  OMIT(launch_offset, "offset");
  OMIT(copy_2d, "rows");
  OMIT(call, "call");
  OMIT(graph_create, "graphs");
  OMIT(graph_destroy, "graphs");
  OMIT(graph_update, "graphs");
  OMIT(graph_launch, "graphs");
  OMIT(image_support, "images");
  OMIT(image_create, "images");
  OMIT(image_destroy, "images");
  OMIT(image_copy, "images");
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  // One for each name that it is configured under, with room to pose as a later version.
  static struct {
    anydev_plugin table;
    void *later_slots[8];
  } tables[128];
  if (!core) core = host;
  anydev_plugin *table = &tables[(size_t)fake_control.entries++ % COUNT_OF(tables)].table;
  *table = (anydev_plugin){
      .struct_size = (size_t)number(host, "table_size", sizeof *table),
      .abi_major = (uint32_t)number(host, "abi_major", ANYDEV_PLUGIN_ABI_MAJOR),
      .flags = host->config(host, "pins") ? ANYDEV_PLUGIN_PINS_HOST_MEMORY : 0,
      .enumerate = fake_enumerate,
      .open = fake_open,
      .close = fake_close,
      .alloc = fake_alloc,
      .free = fake_free,
      .can_reach = fake_can_reach,
  };
  fake_add_work_slots(table);
  fake_add_graph_slots(table);
  if (host->config(host, "native")) fake_add_native_slots(table);
  if (host->config(host, "images")) fake_add_image_slots(table);
  if (host->config(host, "adopts")) {
    table->pin = fake_pin;
    table->unpin = fake_unpin;
  }
  omit_slots(host, table);
  return table;
}
