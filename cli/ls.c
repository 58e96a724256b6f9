// `anydev ls`: the device list, what the usual selectors pick, and what is missing from it.
#include <string.h>

#include "base/escape.h"
#include "cli/command.h"
#include "cli/json.h"

static const struct {
  const char *label, *selector;
} defaults[] = {{"default", "*"}, {"gpu", "gpu"}, {"cpu", "cpu"}, {"accelerator", "acc"}};

static const anydev_device *find(const char *selector) {
  anydev_device *device;
  return anydev_device_find(selector, &device) == ANYDEV_OK ? device : NULL;
}

// Steps through what failed, or through what the user's settings leave out.
static const anydev_skipped *next_skipped(int *position, bool failed) {
  int count;
  anydev_skipped_count(&count);
  while (*position < count) {
    const anydev_skipped *skipped = anydev_skipped_get((*position)++);
    if ((skipped->cause == ANYDEV_SKIP_FAILED) == failed) return skipped;
  }
  return NULL;
}

// ---- JSON

static void write_identity(const anydev_device_info *info) {
  char uuid[37];
  for (int i = 0, length = 0; i < 16; i++) {
    bool has_dash = i == 4 || i == 6 || i == 8 || i == 10;
    length += snprintf(uuid + length, sizeof uuid - (size_t)length, "%s%02x", has_dash ? "-" : "",
                       info->uuid[i]);
  }
  json_string("vendor", info->vendor);
  json_string("driver", info->driver);
  json_string("driver_version", info->driver_version);
  json_string("uuid", info->has_uuid ? uuid : NULL);
  json_bool("host_processor", info->is_host_processor);
  json_bool("isolated", info->is_isolated);
  json_string("pci_address", info->pci_address[0] ? info->pci_address : NULL);
}

static void write_abilities(const anydev_device_info *info) {
  static const char *const formats[] = {"opencl_c", "spirv", "cuda_c", "native", "host", "bundle"};
  json_bool("fp16", info->has_fp16);
  json_number("compute_units", info->compute_units);
  json_number("max_group_size", info->max_group_size);
  json_number("local_memory_bytes", info->local_memory_bytes);
  json_number("max_alloc_bytes", info->max_alloc_bytes);
  json_number("arg_alignment", info->arg_alignment);
  json_string("memory_model", info->memory_model);
  json_bool("native_host", info->has_native_host);
  json_bool("native_shared", info->has_native_shared);
  json_array("formats");
  for (unsigned i = 0; i < COUNT_OF(formats); i++) {
    if (info->formats & ANYDEV_FORMAT_BIT(i)) json_string(NULL, formats[i]);
  }
  json_end();
  json_array("features");
  for (uint64_t feature = 1; anydev_feature_name(feature); feature <<= 1) {
    if (info->features & feature) json_string(NULL, anydev_feature_name(feature));
  }
  json_end();
}

static void write_device(const anydev_device *device) {
  const anydev_device_info *info = anydev_device_get_info(device);
  json_object(NULL);
  json_index("index", anydev_device_to_index(device));
  json_string("id", info->id);
  json_string("backend", info->backend);
  json_string("type", anydev_device_type_name(info->type));
  json_string("name", info->name);
  json_number("memory_bytes", info->memory_bytes);
  json_bool("fp64", info->has_fp64);
  json_index("duplicate_of", info->duplicate_of);
  write_identity(info);
  write_abilities(info);
  json_end();
}

static void write_skipped(const char *key, bool failed) {
  json_array(key);
  int position = 0;
  for (const anydev_skipped *skipped; (skipped = next_skipped(&position, failed));) {
    json_object(NULL);
    json_string("name", skipped->name);
    json_string("reason", skipped->reason);
    json_end();
  }
  json_end();
}

static void write_json(const struct request *request) {
  json_object(NULL);
  json_array("devices");
  for (int i = 0; i < request->device_count; i++) {
    write_device(request->devices[i]);
  }
  json_end();
  json_object("defaults");
  for (size_t i = 0; i < COUNT_OF(defaults); i++) {
    const anydev_device *device = find(defaults[i].selector);
    json_index(defaults[i].label, device ? anydev_device_to_index(device) : -1);
  }
  json_end();
  write_skipped("skipped", true);
  write_skipped("hidden", false);
  json_end();
}

// ---- The table

static void print_memory(uint64_t bytes) {
  static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
  double amount = (double)bytes / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++) {
    amount /= 1024;
  }
  if (bytes) {
    printf("%6.1f %s", amount, units[unit]);
  } else {
    printf("%10s", "unknown");
  }
}

static void print_device(const anydev_device *device, int id_width) {
  const anydev_device_info *info = anydev_device_get_info(device);
  printf("%5d  %-*s  %-11s  ", anydev_device_to_index(device), id_width, info->id,
         anydev_device_type_name(info->type));
  print_memory(info->memory_bytes);
  printf("  %-4s  ", info->has_fp64 ? "yes" : "no");
  print_text(stdout, info->name);
  if (info->driver[0] && !strstr(info->name, info->driver)) {
    fputs(" [", stdout);
    print_text(stdout, info->driver);
    putchar(']');
  }
  anydev_device *preferred;
  if (info->duplicate_of >= 0 && !anydev_device_from_index(info->duplicate_of, &preferred)) {
    printf(" (same hardware as %s)", anydev_device_get_info(preferred)->id);
  }
  putchar('\n');
}

static void print_devices(const struct request *request) {
  int id_width = 2;
  for (int i = 0; i < request->device_count; i++) {
    int width = (int)strlen(anydev_device_get_info(request->devices[i])->id);
    if (width > id_width) id_width = width;
  }
  printf("INDEX  %-*s  %-11s  %10s  FP64  NAME\n", id_width, "ID", "TYPE", "MEMORY");
  for (int i = 0; i < request->device_count; i++) {
    print_device(request->devices[i], id_width);
  }
  putchar('\n');
  for (size_t i = 0; i < COUNT_OF(defaults); i++) {
    const anydev_device *device = find(defaults[i].selector);
    printf("%s: %s%s", defaults[i].label, device ? anydev_device_get_info(device)->id : "none",
           i + 1 < COUNT_OF(defaults) ? "   " : "\n");
  }
}

// Returns whether `anydev ls --all` would list more.
static bool print_skipped(const char *heading, bool failed) {
  bool is_hiding = false;
  int position = 0;
  for (const anydev_skipped *skipped; (skipped = next_skipped(&position, failed)); heading = "") {
    printf("%s  %s: ", heading, skipped->name);
    print_text(stdout, skipped->reason);
    putchar('\n');
    is_hiding |= skipped->cause == ANYDEV_SKIP_HIDDEN;
  }
  return is_hiding;
}

enum exit_code run_ls(const struct request *request) {
  if (request->json) {
    write_json(request);
    return EXIT_OK;
  }
  if (request->device_count) {
    print_devices(request);
  } else {
    puts("No devices.");
  }
  print_skipped("\nSkipped:\n", true);
  if (next_skipped(&(int){0}, true)) puts("If a device is missing, run: anydev doctor");
  if (print_skipped("\nLeft out by your settings:\n", false)) {
    puts("To list what is hidden too, run: anydev ls --all");
  }
  return EXIT_OK;
}
