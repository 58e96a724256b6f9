#include "core/probe/inquiry.h"

#include <assert.h>
#include <string.h>

#include "base/os/clock.h"
#include "base/os/surroundings.h"
#include "core/common/sized.h"

struct inquiry {
  record_sink sink;
  void *context;
  const anydev_plugin *table;
  size_t count;         // of drivers or devices
  anydev_status status; // of the reports, kept in case the plugin ignores what they return
  uint64_t started_ns;  // by the clock that dates files
  bool may_be_cached;
};

// Set only while start-up holds its lock, when no device exists that could run another slot.
static struct inquiry *current;

static uint64_t first_load_ns; // or 0

void inquiry_note_first_load(void) {
  first_load_ns = os_date_ns();
}

static anydev_status emit(struct inquiry *inquiry, struct record record) {
  if (inquiry->sink(inquiry->context, &record)) return ANYDEV_OK;
  inquiry->may_be_cached = false;
  return fail_no_memory();
}

// ---- What the answer depends on

static void watch_path(const char *path) {
  if (!current || !path) return;
  emit(current, (struct record){RECORD_PATH, .dependency = {path, state_of_paths(path)}});
}

static void watch_variables(struct inquiry *inquiry, const char *const *patterns) {
  for (; *patterns; patterns++) {
    emit(inquiry, (struct record){RECORD_VARIABLE,
                                  .dependency = {*patterns, state_of_variables(*patterns)}});
  }
}

// A library is seen only after its use, so one that has changed meanwhile may not be what was used.
static void watch_loaded_library(const char *path) {
  watch_path(path);
  struct os_file_state file;
  if (os_examine_file(path, &file) != 0 || file.changed_ns >= current->started_ns) {
    current->may_be_cached = false;
  }
}

static void add_remark(const char *subject, const char *text, const char *advice) {
  if (current) emit(current, (struct record){RECORD_REMARK, .remark = {subject, text, advice}});
}

void inquiry_init_plugin(struct plugin *plugin, const struct section *section) {
  plugin_init(plugin, section);
  plugin->host.watch = watch_path;
  plugin->host.remark = add_remark;
}

// ---- What the plugin reports

static bool is_too_long(const char *name) {
  return name && strnlen(name, ANSWER_MAX_NAME + 1) > ANSWER_MAX_NAME;
}

static anydev_status add_driver(struct inquiry *inquiry, const char *driver) {
  if (inquiry->count++ == ANSWER_MAX_DRIVERS) {
    return fail(ANYDEV_ERROR_BACKEND, "it reports more than the limit of %d drivers",
                ANSWER_MAX_DRIVERS);
  }
  if (!driver || !driver[0] || is_too_long(driver)) {
    return fail(ANYDEV_ERROR_BACKEND, "it reports a driver whose name is not 1 to %d bytes long",
                ANSWER_MAX_NAME);
  }
  return emit(inquiry, (struct record){RECORD_DRIVER, .text = driver});
}

// These hold whether or not the compiler is installed.
static uint32_t formats_of(const anydev_plugin *table, uint32_t reported) {
  if (!table->launch) return 0;
  reported &= ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST + 1) - 1;
  if (!table->targets) return reported;
  return (reported & ~ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C)) |
         ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_BUNDLE);
}

static anydev_status add_device(struct inquiry *inquiry, const char *key,
                                const anydev_device_info *reported) {
  if (inquiry->count++ == ANSWER_MAX_DEVICES) {
    return fail(ANYDEV_ERROR_BACKEND, "it reports more than the limit of %d devices",
                ANSWER_MAX_DEVICES);
  }
  if (!reported || reported->struct_size < offsetof(anydev_device_info, memory_bytes)) {
    return fail(ANYDEV_ERROR_BACKEND, "it reports a device whose struct_size is not set");
  }
  if (is_too_long(key)) {
    return fail(ANYDEV_ERROR_BACKEND, "it reports a key longer than %d bytes", ANSWER_MAX_NAME);
  }
  struct record record = {RECORD_DEVICE, .device = {.key = key}};
  record.device.is_driverless = inquiry->table->flags & ANYDEV_PLUGIN_DRIVERLESS;
  record.device.imports_host_memory = plugin_imports_host_memory(inquiry->table);
  anydev_device_info *info = &record.device.info;
  sized_read(info, sizeof *info, reported);
  if (info->arg_alignment > ANSWER_MAX_ALIGNMENT ||
      info->arg_alignment & (info->arg_alignment - 1)) {
    return fail(ANYDEV_ERROR_BACKEND,
                "it reports an arg_alignment that is not a power of two up to %d",
                ANSWER_MAX_ALIGNMENT);
  }
  if ((unsigned)info->type > ANYDEV_DEVICE_CUSTOM) info->type = ANYDEV_DEVICE_CUSTOM;
  info->formats = formats_of(inquiry->table, info->formats);
  return emit(inquiry, record);
}

static anydev_status receive_driver(void *context, const char *driver) {
  struct inquiry *inquiry = context;
  if (inquiry->status == ANYDEV_OK) inquiry->status = add_driver(inquiry, driver);
  return inquiry->status;
}

static anydev_status receive_device(void *context, const char *key,
                                    const anydev_device_info *info) {
  struct inquiry *inquiry = context;
  if (inquiry->status == ANYDEV_OK) inquiry->status = add_device(inquiry, key, info);
  return inquiry->status;
}

static anydev_status ask(struct inquiry *inquiry, const struct plugin *plugin, const char *driver) {
  const anydev_plugin *table = inquiry->table = &plugin->table;
  if (plugin_check_trust(plugin) != ANYDEV_OK) return ANYDEV_ERROR_BACKEND; // skips only this one
  bool wants_drivers = table->list_drivers && !driver;
  anydev_status status = wants_drivers
                             ? table->list_drivers(&plugin->host, receive_driver, inquiry)
                             : table->enumerate(&plugin->host, driver, receive_device, inquiry);
  if (inquiry->status != ANYDEV_OK) {
    status = inquiry->status;
  } else if (status != ANYDEV_OK) {
    status = error_adopt_from_plugin(status, NULL);
    // CONFIG stops the whole library, which takes a setting that the user can be shown.
    if (status == ANYDEV_ERROR_CONFIG && !plugin->has_rejected_config)
      status = ANYDEV_ERROR_BACKEND;
  } else if (inquiry->count == 0) {
    status = fail(ANYDEV_ERROR_NO_DEVICE, "it found no %s", wants_drivers ? "driver" : "device");
  }
  error_forget_from_plugin();
  return status;
}

struct outcome inquiry_run(struct plugin *plugin, const char *driver, bool for_cache,
                           record_sink sink, void *context) {
  struct inquiry inquiry = {.sink = sink,
                            .context = context,
                            .started_ns = first_load_ns ? first_load_ns : os_date_ns(),
                            .may_be_cached = for_cache};
  uint64_t started = os_now_ns();
  assert(!current);
  current = &inquiry;
  if (for_cache) {
    const struct setting *path = section_find(plugin->section, "path");
    if (path) watch_path(path->path);
    inquiry.may_be_cached &= os_visit_loader_paths(watch_path);
  }
  struct outcome outcome = {.fate = FATE_REFUSED, .status = plugin_require(plugin)};
  inquiry.may_be_cached &= outcome.status == ANYDEV_OK && plugin->table.variables;
  if (inquiry.may_be_cached) {
    watch_variables(&inquiry, os_loader_variables);
    watch_variables(&inquiry, plugin->table.variables);
  }
  if (outcome.status == ANYDEV_OK) {
    outcome.fate = FATE_RETURNED;
    outcome.status = ask(&inquiry, plugin, driver);
  }
  if (inquiry.may_be_cached) os_visit_loaded_libraries(watch_loaded_library);
  current = NULL;
  outcome.message = outcome.status == ANYDEV_OK ? "" : anydev_last_error();
  outcome.nanoseconds = os_now_ns() - started;
  outcome.may_be_cached = inquiry.may_be_cached;
  return outcome;
}
