#include "core/plugin/plugin.h"

#include <errno.h>
#include <string.h>

#include "base/os/environment.h"
#include "base/os/library.h"
#include "core/common/locks.h"
#include "core/common/log.h"
#include "core/common/sized.h"

// Held while any plugin is being loaded.
static os_mutex lock = OS_MUTEX_INIT(RANK_PLUGIN);

enum group { REQUIRED, QUEUES, KERNELS, NATIVE, GRAPHS, IMAGES, PINNING, GROUP_COUNT };

#define SLOT(group, name) \
  { group, #name, offsetof(anydev_plugin, name) }

static const struct slot {
  enum group group;
  const char *name;
  size_t offset;
} slots[] = {
    SLOT(REQUIRED, enumerate),      SLOT(REQUIRED, open),          SLOT(REQUIRED, close),
    SLOT(REQUIRED, alloc),          SLOT(REQUIRED, free),          SLOT(REQUIRED, copy),
    SLOT(REQUIRED, sync),           SLOT(QUEUES, queue_create),    SLOT(QUEUES, queue_destroy),
    SLOT(QUEUES, queue_wait_event), SLOT(QUEUES, event_record),    SLOT(QUEUES, event_destroy),
    SLOT(QUEUES, event_wait),       SLOT(QUEUES, event_elapsed),   SLOT(KERNELS, program_create),
    SLOT(KERNELS, program_destroy), SLOT(KERNELS, program_binary), SLOT(KERNELS, launch),
    SLOT(NATIVE, native_device),    SLOT(NATIVE, native_memory),   SLOT(NATIVE, native_run),
    SLOT(NATIVE, import_memory),    SLOT(NATIVE, import_release),  SLOT(NATIVE, import_queue),
    SLOT(GRAPHS, graph_create),     SLOT(GRAPHS, graph_destroy),   SLOT(GRAPHS, graph_update),
    SLOT(GRAPHS, graph_launch),     SLOT(IMAGES, image_support),   SLOT(IMAGES, image_create),
    SLOT(IMAGES, image_destroy),    SLOT(IMAGES, image_copy),      SLOT(PINNING, pin),
    SLOT(PINNING, unpin),
};

static const struct setting *find_setting(const anydev_plugin_host *host, const char *key) {
  return section_find(((const struct plugin *)host)->section, key);
}

static const char *serve_config(const anydev_plugin_host *host, const char *key) {
  const struct setting *setting = find_setting(host, key);
  return setting ? setting->value : NULL;
}

static const char *serve_config_path(const anydev_plugin_host *host, const char *key) {
  const struct setting *setting = find_setting(host, key);
  return setting ? setting->path : NULL;
}

static anydev_status serve_bad_config(const anydev_plugin_host *host, const char *key,
                                      const char *expected) {
  ((struct plugin *)host)->has_rejected_config = true;
  const struct setting *setting = find_setting(host, key);
  if (!setting) {
    return error_from_plugin(ANYDEV_ERROR_CONFIG, "%s: the key %s is missing: expected %s",
                             ((const struct plugin *)host)->section->origin, key, expected);
  }
  char *saved = error_save();
  anydev_status status = setting_reject(setting, expected);
  error_from_plugin(status, "%s", anydev_last_error());
  error_restore(saved, ANYDEV_OK);
  return status;
}

void plugin_init(struct plugin *plugin, const struct section *section) {
  *plugin = (struct plugin){.section = section};
  plugin->host = (anydev_plugin_host){
      .struct_size = sizeof plugin->host,
      .abi_major = ANYDEV_PLUGIN_ABI_MAJOR,
      .abi_minor = ANYDEV_PLUGIN_ABI_MINOR,
      .name = section->name,
      .fail = error_from_plugin,
      .log_message = log_message,
      .config = serve_config,
      .config_path = serve_config_path,
      .bad_config = serve_bad_config,
  };
}

static anydev_status check_slots(const anydev_plugin *table, const char *path) {
  const char *filled[GROUP_COUNT] = {NULL};
  const char *missing[GROUP_COUNT] = {NULL};
  for (size_t i = COUNT_OF(slots); i-- > 0;) {
    os_function function;
    memcpy(&function, (const char *)table + slots[i].offset, sizeof function);
    (function ? filled : missing)[slots[i].group] = slots[i].name;
  }
  if (missing[REQUIRED]) {
    return fail(ANYDEV_ERROR_BACKEND, "%s lacks the required slot \"%s\"", path, missing[REQUIRED]);
  }
  for (int group = QUEUES; group < GROUP_COUNT; group++) {
    if (!filled[group] || !missing[group]) continue;
    return fail(ANYDEV_ERROR_BACKEND, "%s has the slot \"%s\" but lacks \"%s\" of the same group",
                path, filled[group], missing[group]);
  }
  return ANYDEV_OK;
}

static anydev_status adopt_table(struct plugin *plugin, const anydev_plugin *table,
                                 const char *path) {
  if (!table) return fail(ANYDEV_ERROR_BACKEND, "%s returned no table", path);
  if (table->struct_size < offsetof(anydev_plugin, flags) ||
      table->struct_size % sizeof(void *) != 0) {
    return fail(ANYDEV_ERROR_BACKEND, "%s returned a table with the impossible size %zu", path,
                table->struct_size);
  }
  if (table->abi_major != ANYDEV_PLUGIN_ABI_MAJOR) {
    return fail(ANYDEV_ERROR_BACKEND,
                "%s was built for plugin ABI version %u.%u; this library takes major version %d",
                path, table->abi_major, table->abi_minor, ANYDEV_PLUGIN_ABI_MAJOR);
  }
  sized_read(&plugin->table, sizeof plugin->table, table);
  return check_slots(&plugin->table, path);
}

static anydev_status find_entry(const char *path, os_function *entry) {
  const char *problem;
  int error = os_library_check(path, &problem);
  if (error) return fail(ANYDEV_ERROR_BACKEND, "cannot open %s: %s", path, strerror(error));
  if (problem) return fail(ANYDEV_ERROR_BACKEND, "%s %s", path, problem);
  void *library = os_library_open(path, &problem);
  if (!library) {
    anydev_status status = errno == ENOMEM ? ANYDEV_ERROR_OUT_OF_MEMORY : ANYDEV_ERROR_BACKEND;
    return fail(status, "cannot load %s: %s", path, problem);
  }
  *entry = os_library_function(library, "anydev_plugin_entry");
  if (*entry) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BACKEND, "%s does not export anydev_plugin_entry", path);
}

static anydev_status load(struct plugin *plugin) {
  const struct setting *path = section_find(plugin->section, "path");
  if (!path) {
    TRY(section_check_spelling(plugin->section, NULL));
    return fail(ANYDEV_ERROR_BACKEND, "%s: [plugin %s] has no path; is its name misspelt?",
                plugin->section->origin, plugin->host.name);
  }
  // If this fails then so does loading, with a better message.
  os_examine_file(path->path, &plugin->file);
  os_function entry;
  TRY(find_entry(path->path, &entry));
  typedef const anydev_plugin *(*entry_function)(const anydev_plugin_host *);
  TRY(adopt_table(plugin, ((entry_function)entry)(&plugin->host), path->path));
  TRY(section_check_spelling(plugin->section, plugin->table.config_keys));
  log_message(ANYDEV_LOG_INFO, "loaded plugin %s (ABI %u.%u) from %s", plugin->host.name,
              plugin->table.abi_major, plugin->table.abi_minor, path->path);
  return ANYDEV_OK;
}

anydev_status plugin_require(struct plugin *plugin) {
  os_lock(&lock);
  anydev_status status = plugin->is_loaded ? ANYDEV_OK : load(plugin);
  plugin->is_loaded = status == ANYDEV_OK;
  os_unlock(&lock);
  return status;
}

anydev_status plugin_check_trust(const struct plugin *plugin) {
  const char *variable = os_find_untrusted_variable();
  if (!variable || plugin->table.flags & ANYDEV_PLUGIN_DRIVERLESS) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_CONFIG,
              "a driver obeys variables, and this privileged program still has %.*s from its user; "
              "it must call clearenv first",
              (int)strcspn(variable, "="), variable);
}

void plugins_at_fork(anydev_plugin_fork_stage stage) {
  fork_reset(&lock, stage);
}
