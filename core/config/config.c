#include "core/config/config.h"

#include <stdlib.h>
#include <string.h>

#include "core/common/error.h"
#include "core/common/log.h"
#include "core/config/path.h"
#include "core/config/selector.h"

enum value_type { TEXT, PATH, PATTERN, BOOLEAN, INTEGER, POSITIVE, MODE };

struct known_key {
  const char *name;
  enum value_type type;
};

static const struct known_key general_keys[] = {
    {"backend", TEXT},
    {"device_selector", TEXT},
    {"verbose", BOOLEAN},
    {"cache", BOOLEAN},
    {"cache_dir", PATH},
    {"cache_size_mib", POSITIVE},
    {"probe", MODE},
    {"probe_timeout_ms", POSITIVE},
    {"isolate", TEXT},
    {"hang_timeout_ms", POSITIVE},
    {"trace", PATTERN},
    {"compiler", PATH},
    {"compile_timeout_ms", POSITIVE},
    {"compile_memory_mib", POSITIVE},
    {NULL, TEXT},
};

static const struct known_key plugin_keys[] = {
    {"path", PATH}, {"priority", INTEGER}, {"enabled", BOOLEAN}, {"probe", MODE}, {NULL, TEXT},
};

static const struct known_key *find_key(const struct known_key *keys, struct slice key) {
  while (keys->name && !slice_is(key, keys->name)) {
    keys++;
  }
  return keys->name ? keys : NULL;
}

static struct suggestion nearest_key(const struct known_key *keys, struct slice key) {
  struct suggestion suggestion = {.word = key};
  for (; keys->name; keys++) {
    suggestion_offer(&suggestion, keys->name);
  }
  return suggestion;
}

// The section in which the core or a shipped plugin reads a key, or NULL.
static const char *home_of(struct slice key) {
  static const struct {
    const char *key, *home;
  } homes[] = {
      {"threads", "[plugin cpu]"},
      {"memory", "[plugin opencl]"},
      {"shared", "[plugin cuda] or [plugin hip]"},
      {"large_allocations", "[plugin level_zero]"},
      {"loader", "the section of any shipped plugin but cpu"},
      {"compiler", "[anydev], [plugin cuda] or [plugin level_zero]"},
  };
  for (size_t i = 0; i < COUNT_OF(homes); i++) {
    if (slice_is(key, homes[i].key)) return homes[i].home;
  }
  if (find_key(general_keys, key)) return "[anydev]";
  return find_key(plugin_keys, key) ? "[plugin NAME]" : NULL;
}

static bool read_probe_mode(struct slice value, enum probe_mode *mode) {
  static const char *const words[] = {
      [PROBE_CACHED] = "cached", [PROBE_FRESH] = "fresh", [PROBE_INLINE] = "inline"};
  for (*mode = PROBE_CACHED; *mode < COUNT_OF(words); ++*mode) {
    if (slice_is(value, words[*mode])) return true;
  }
  return false;
}

static bool is_name(struct slice name) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  for (size_t i = 0; i < name.length; i++) {
    if (!slice_has(slice_of(allowed), name.start[i])) return false;
  }
  return name.length > 0 && name.length <= CONFIG_MAX_NAME;
}

static anydev_status reject_name(const char *origin, const char *what, struct slice name) {
  return fail(ANYDEV_ERROR_CONFIG,
              "%s: \"%.*s\" cannot be %s: use 1 to %d letters, digits, '_', '-' or '.'", origin,
              SLICE_ARGS(name), what, CONFIG_MAX_NAME);
}

static anydev_status reject_value(const char *origin, struct slice key, struct slice value,
                                  const char *expected) {
  return fail(ANYDEV_ERROR_CONFIG, "%s: bad value \"%.*s\" for %.*s: expected %s", origin,
              SLICE_ARGS(value), SLICE_ARGS(key), expected);
}

anydev_status setting_reject(const struct setting *setting, const char *expected) {
  return reject_value(setting->origin, slice_of(setting->key), slice_of(setting->value), expected);
}

static anydev_status reject_key(const char *origin, const struct suggestion *suggestion) {
  return fail(ANYDEV_ERROR_CONFIG, "%s: unknown key \"%.*s\"; the nearest is \"%s\"", origin,
              SLICE_ARGS(suggestion->word), suggestion->nearest);
}

static anydev_status reject_place(const char *origin, const struct section *section,
                                  struct slice key) {
  return fail(ANYDEV_ERROR_CONFIG, "%s: nothing reads \"%.*s\" under [%s%s]; move it under %s",
              origin, SLICE_ARGS(key), section->name ? "plugin " : "anydev",
              section->name ? section->name : "", home_of(key));
}

static anydev_status check_setting(const struct section *section, struct slice key,
                                   struct slice value, const char *origin) {
  if (!is_name(key)) return reject_name(origin, "a key", key);
  const struct known_key *known = find_key(section->name ? plugin_keys : general_keys, key);
  if (!known && section->name) return ANYDEV_OK;
  if (!known) {
    struct suggestion suggestion = nearest_key(general_keys, key);
    return home_of(key) ? reject_place(origin, section, key) : reject_key(origin, &suggestion);
  }
  if (value.length == 0) return ANYDEV_OK;
  bool flag;
  if (known->type == BOOLEAN && !slice_to_bool(value, &flag)) {
    return reject_value(origin, key, value, "yes or no (also true, false, on, off, 1, 0)");
  }
  int number;
  if (known->type == INTEGER && !slice_to_int(value, &number)) {
    return reject_value(origin, key, value, "a whole number that fits in 32 bits");
  }
  if (known->type == POSITIVE && (!slice_to_int(value, &number) || number < 1)) {
    return reject_value(origin, key, value, "a whole number from 1 to 2147483647");
  }
  enum probe_mode mode;
  if (known->type == MODE && !read_probe_mode(value, &mode)) {
    return reject_value(origin, key, value, "cached, fresh or inline");
  }
  return ANYDEV_OK;
}

static void setting_free(struct setting *setting) {
  free(setting->key);
  free(setting->value);
  free(setting->path);
  free(setting->path_error);
  free(setting->origin);
}

static size_t position_of(const struct section *section, struct slice key) {
  size_t position = 0;
  while (position < section->count && !slice_is(key, section->settings[position].key)) {
    position++;
  }
  return position;
}

// A plugin's own key may hold anything, so only its looks can say that it is meant as a path.
static bool is_meant_as_path(const struct known_key *known, const char *value) {
  if (known) return known->type == PATH || known->type == PATTERN;
  return (value[0] == '~' || value[0] == '$') && strchr(value, '/');
}

static anydev_status set_path(struct setting *setting, const struct known_key *known,
                              const char *folder) {
  bool is_pattern = known && known->type == PATTERN;
  unsigned flags = (folder ? PATH_IS_FROM_FILE : 0) | (is_pattern ? PATH_IS_PATTERN : 0);
  char *expanded;
  anydev_status status = path_expand(slice_of(setting->value), flags, setting->origin, &expanded);
  if (status == ANYDEV_ERROR_OUT_OF_MEMORY) return status;
  if (status != ANYDEV_OK && is_meant_as_path(known, setting->value)) {
    setting->path_error = strdup(anydev_last_error());
    if (!setting->path_error) return fail_no_memory();
  }
  const char *text = expanded ? expanded : setting->value;
  bool is_relative = folder && text[0] && text[0] != '/';
  setting->path = text_format("%s%s%s", is_relative ? folder : "", is_relative ? "/" : "", text);
  // A pattern's reader takes its placeholders from the value, with which the path must end.
  if (is_pattern && expanded) {
    free(setting->value);
    setting->value = expanded;
  } else {
    free(expanded);
  }
  return setting->path ? ANYDEV_OK : fail_no_memory();
}

anydev_status section_set(struct section *section, struct slice key, struct slice value,
                          const char *origin, const char *folder) {
  TRY(check_setting(section, key, value, origin));
  size_t position = position_of(section, key);
  if (position == CONFIG_MAX_KEYS) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: a section may have at most %d keys", origin,
                CONFIG_MAX_KEYS);
  }
  struct setting setting = {
      .key = slice_copy_lower(key), .value = slice_copy(value), .origin = strdup(origin)};
  const struct known_key *known = find_key(section->name ? plugin_keys : general_keys, key);
  anydev_status status = setting.key && setting.value && setting.origin
                             ? set_path(&setting, known, folder)
                             : fail_no_memory();
  if (status != ANYDEV_OK) {
    setting_free(&setting);
    return status;
  }
  if (position == section->count) section->count++;
  setting_free(&section->settings[position]);
  section->settings[position] = setting;
  return ANYDEV_OK;
}

const struct setting *section_find(const struct section *section, const char *key) {
  size_t position = position_of(section, slice_of(key));
  bool is_set = position < section->count && section->settings[position].value[0];
  return is_set ? &section->settings[position] : NULL;
}

bool section_bool(const struct section *section, const char *key, bool fallback) {
  const struct setting *setting = section_find(section, key);
  if (setting) slice_to_bool(slice_of(setting->value), &fallback);
  return fallback;
}

int section_int(const struct section *section, const char *key, int fallback) {
  const struct setting *setting = section_find(section, key);
  if (setting) slice_to_int(slice_of(setting->value), &fallback);
  return fallback;
}

enum probe_mode section_probe_mode(const struct section *section) {
  const struct setting *setting = section_find(section, "probe");
  enum probe_mode mode;
  return setting && read_probe_mode(slice_of(setting->value), &mode) ? mode : PROBE_CACHED;
}

static bool is_shipped(const struct section *section) {
  const struct setting *path = section_find(section, "path");
  return path && strncmp(path->origin, CONFIG_BUILT_IN, strlen(CONFIG_BUILT_IN)) == 0;
}

// A key that has no other home stays valid: it may be for another release of the plugin.
static anydev_status check_undeclared(const struct section *section, const struct setting *setting,
                                      const struct suggestion *suggestion) {
  // Release 0.1 named a C++ compiler so for the CPU plugin, and under [anydev] that would be run.
  if (slice_is(suggestion->word, "compiler")) {
    log_message(ANYDEV_LOG_WARNING, "%s: plugin %s has no compiler of its own; remove this line",
                setting->origin, section->name);
    return ANYDEV_OK;
  }
  if (home_of(suggestion->word)) return reject_place(setting->origin, section, suggestion->word);
  log_message(ANYDEV_LOG_WARNING, "%s: plugin %s does not declare the key \"%s\"", setting->origin,
              section->name, setting->key);
  return ANYDEV_OK;
}

anydev_status section_check_spelling(const struct section *section, const char *const *declared) {
  for (size_t i = 0; i < section->count; i++) {
    const struct setting *setting = &section->settings[i];
    if (!setting->value[0] || find_key(plugin_keys, slice_of(setting->key))) continue;
    struct suggestion suggestion = nearest_key(plugin_keys, slice_of(setting->key));
    for (const char *const *key = declared; key && *key; key++) {
      suggestion_offer(&suggestion, *key);
    }
    if (suggestion.distance == 0) continue;
    if (suggestion_is_close(&suggestion)) return reject_key(setting->origin, &suggestion);
    if (declared) TRY(check_undeclared(section, setting, &suggestion));
  }
  return ANYDEV_OK;
}

anydev_status section_check_strays(const struct section *section) {
  if (!is_shipped(section)) return ANYDEV_OK;
  for (const struct known_key *known = general_keys; known->name; known++) {
    struct slice key = slice_of(known->name);
    const struct setting *stray = section_find(section, known->name);
    bool is_also_a_plugins = find_key(plugin_keys, key) || slice_is(key, "compiler");
    if (stray && !is_also_a_plugins) return reject_place(stray->origin, section, key);
  }
  return ANYDEV_OK;
}

anydev_status section_check_paths(const struct section *section) {
  for (size_t i = 0; i < section->count; i++) {
    const char *error = section->settings[i].path_error;
    if (error) return fail(ANYDEV_ERROR_CONFIG, "%s", error);
  }
  return ANYDEV_OK;
}

anydev_status config_plugin_section(struct config *config, struct slice name, const char *origin,
                                    struct section **section) {
  name = selector_canonical_backend(name);
  for (size_t i = 0; i < config->plugin_count; i++) {
    *section = config->plugins[i];
    if (slice_is(name, (*section)->name)) return ANYDEV_OK;
  }
  if (!is_name(name)) return reject_name(origin, "a plugin's name", name);
  if (selector_reserves(name)) {
    return fail(ANYDEV_ERROR_CONFIG,
                "%s: \"%.*s\" cannot be a plugin's name: in a selector it means a device", origin,
                SLICE_ARGS(name));
  }
  if (config->plugin_count == CONFIG_MAX_PLUGINS) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: at most %d plugins may be configured", origin,
                CONFIG_MAX_PLUGINS);
  }
  *section = calloc(1, sizeof **section);
  if (!*section) return fail_no_memory();
  config->plugins[config->plugin_count++] = *section;
  (*section)->name = slice_copy_lower(name);
  (*section)->origin = strdup(origin);
  return (*section)->name && (*section)->origin ? ANYDEV_OK : fail_no_memory();
}

static void section_free(struct section *section) {
  for (size_t i = 0; i < section->count; i++) {
    setting_free(&section->settings[i]);
  }
  free(section->name);
  free(section->origin);
}

void config_free(struct config *config) {
  section_free(&config->general);
  for (size_t i = 0; i < config->plugin_count; i++) {
    section_free(config->plugins[i]);
    free(config->plugins[i]);
  }
  while (config->places) {
    struct config_place *place = config->places;
    config->places = place->next;
    free(place);
  }
  memset(config, 0, sizeof *config);
}
