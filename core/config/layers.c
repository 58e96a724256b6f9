#include "core/config/layers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/environment.h"
#include "base/os/file.h"
#include "base/os/library.h"
#include "core/common/error.h"
#include "core/config/parse.h"
#include "core/config/path.h"

// conf/anydev.conf, embedded by the build.
extern const char builtin_config[];

const char oneapi_variable[] = "ONEAPI_DEVICE_SELECTOR";

typedef anydev_status (*path_loader)(struct config *config, const char *path);

static anydev_status fail_to_read(const char *path, int error) {
  if (error == ENOMEM) return fail_no_memory();
  if (error == EFBIG) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: too large; a config file may have at most %d KiB", path,
                CONFIG_MAX_FILE_BYTES >> 10);
  }
  if (error == E2BIG) {
    return fail(ANYDEV_ERROR_CONFIG, "%s: a folder may have at most %d config files", path,
                CONFIG_MAX_FILES_IN_FOLDER);
  }
  return fail(ANYDEV_ERROR_CONFIG, "%s: cannot read the config: %s", path, strerror(error));
}

static anydev_status note_place(struct config *config, const char *path, bool exists) {
  struct config_place **link = &config->places;
  while (*link) {
    link = &(*link)->next;
  }
  *link = calloc(1, sizeof **link + strlen(path) + 1);
  if (!*link) return fail_no_memory();
  (*link)->exists = exists;
  stpcpy((*link)->path, path);
  return ANYDEV_OK;
}

static anydev_status load_file(struct config *config, const char *path) {
  struct buffer text = {0};
  int error = os_read_file(path, CONFIG_MAX_FILE_BYTES, &text);
  if (error) return fail_to_read(path, error);
  char *folder = os_absolute_path(path);
  if (folder) *strrchr(folder, '/') = '\0';
  anydev_status status = folder ? note_place(config, path, true) : fail_no_memory();
  if (status == ANYDEV_OK) status = config_parse(config, buffer_slice(&text), path, folder);
  free(folder);
  buffer_free(&text);
  return status;
}

static anydev_status load_file_if_present(struct config *config, const char *path) {
  return os_file_type(path) >= OS_FILE_REGULAR ? load_file(config, path)
                                               : note_place(config, path, false);
}

static anydev_status load_drop_ins(struct config *config, const char *folder) {
  if (os_file_type(folder) != OS_FILE_FOLDER) return note_place(config, folder, false);
  char *paths[CONFIG_MAX_FILES_IN_FOLDER];
  size_t count;
  int error = os_list_folder(folder, ".conf", paths, COUNT_OF(paths), &count);
  anydev_status status = error ? fail_to_read(folder, error) : ANYDEV_OK;
  for (size_t i = 0; i < count; i++) {
    if (status == ANYDEV_OK) status = load_file_if_present(config, paths[i]);
    free(paths[i]);
  }
  return status;
}

static anydev_status load_under(struct config *config, const char *folder, const char *name,
                                path_loader load) {
  char *path = text_format("%s/%s", folder, name);
  anydev_status status = path ? load(config, path) : fail_no_memory();
  free(path);
  return status;
}

static anydev_status load_folder(struct config *config, const char *folder) {
  TRY(load_under(config, folder, "anydev.conf", load_file_if_present));
  return load_under(config, folder, "conf.d", load_drop_ins);
}

// A folder that is named outright and has no anydev.conf may itself hold the drop-ins.
static anydev_status load_named(struct config *config, const char *path) {
  if (os_file_type(path) != OS_FILE_FOLDER) return load_file(config, path);
  char *main_file = text_format("%s/anydev.conf", path);
  if (!main_file) return fail_no_memory();
  bool has_main_file = os_file_type(main_file) != OS_FILE_ABSENT;
  free(main_file);
  if (!has_main_file) TRY(load_drop_ins(config, path));
  return load_folder(config, path);
}

static anydev_status load_list(struct config *config, const char *list, const char *origin) {
  anydev_status status = ANYDEV_OK;
  for (struct slice rest = slice_of(list); status == ANYDEV_OK && rest.start;) {
    struct slice item = slice_split(&rest, ':');
    if (item.length == 0) continue;
    char *path;
    status = path_expand(item, 0, origin, &path);
    if (status == ANYDEV_OK) status = load_named(config, path);
    free(path);
  }
  return status;
}

static anydev_status load_builtin(struct config *config, const char *plugin_folder) {
  return config_parse(config, slice_of(builtin_config), CONFIG_BUILT_IN, plugin_folder);
}

static anydev_status load_install(struct config *config) {
  const char *library_folder = os_own_folder();
  if (!library_folder) {
    return fail(ANYDEV_ERROR_CONFIG, "cannot tell which folder libanydev.so was loaded from");
  }
  TRY(load_under(config, library_folder, "anydev", load_builtin));
  return load_under(config, library_folder, ANYDEV_LIBDIR_TO_DATADIR "/anydev", load_folder);
}

static anydev_status load_system_and_user(struct config *config) {
  TRY(load_folder(config, "/etc/anydev"));
  // A relative path would reach into the working directory.
  const char *xdg = os_getenv("XDG_CONFIG_HOME");
  if (xdg && xdg[0] == '/') return load_under(config, xdg, "anydev", load_folder);
  const char *home = os_getenv("HOME");
  if (home && home[0] == '/') return load_under(config, home, ".config/anydev", load_folder);
  return ANYDEV_OK;
}

static anydev_status override(struct config *config, const char *key, const char *value,
                              const char *origin) {
  struct slice text = slice_unquote(slice_of(value ? value : ""));
  return text.length ? section_set(&config->general, slice_of(key), text, origin, NULL) : ANYDEV_OK;
}

static anydev_status load_environment(struct config *config) {
  static const struct {
    const char *variable, *key;
  } variables[] = {
      {"ANYDEV_BACKEND", "backend"}, {"ANYDEV_DEVICE_SELECTOR", "device_selector"},
      {"ANYDEV_VERBOSE", "verbose"}, {"ANYDEV_CACHE_DIR", "cache_dir"},
      {"ANYDEV_PROBE", "probe"},     {"ANYDEV_PROBE_TIMEOUT_MS", "probe_timeout_ms"},
      {"ANYDEV_TRACE", "trace"},     {"ANYDEV_COMPILER", "compiler"},
      {"ANYDEV_ISOLATE", "isolate"}, {"ANYDEV_HANG_TIMEOUT_MS", "hang_timeout_ms"},
  };
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    TRY(override(config, variables[i].key, os_getenv(variables[i].variable),
                 variables[i].variable));
  }
  return ANYDEV_OK;
}

static anydev_status override_number(struct config *config, const char *key, long long number) {
  char text[24];
  snprintf(text, sizeof text, "%lld", number);
  return override(config, key, number ? text : NULL, "anydev_init");
}

static anydev_status load_options(struct config *config, const anydev_init_options *options) {
  const char *verbose = options->verbose > 0 ? "yes" : "no";
  TRY(override(config, "verbose", options->verbose ? verbose : NULL, "anydev_init"));
  TRY(override(config, "backend", options->backend, "anydev_init"));
  TRY(override(config, "cache_dir", options->cache_dir, "anydev_init"));
  TRY(override(config, "probe", options->probe, "anydev_init"));
  TRY(override(config, "trace", options->trace, "anydev_init"));
  TRY(override(config, "isolate", options->isolate, "anydev_init"));
  TRY(override_number(config, "probe_timeout_ms", options->probe_timeout_ms));
  TRY(override_number(config, "hang_timeout_ms", options->hang_timeout_ms));
  return override(config, "device_selector", options->device_selector, "anydev_init");
}

static anydev_status load_files(struct config *config, const anydev_init_options *options) {
  TRY(load_install(config));
  if (options->config && *options->config) return load_list(config, options->config, "anydev_init");
  const char *list = os_getenv("ANYDEV_CONFIG");
  return list ? load_list(config, list, "ANYDEV_CONFIG") : load_system_and_user(config);
}

static anydev_status load_layers(struct config *config, const anydev_init_options *options) {
  TRY(load_files(config, options));
  TRY(load_environment(config));
  TRY(load_options(config, options));
  if (section_find(&config->general, "backend") ||
      section_find(&config->general, "device_selector")) {
    return ANYDEV_OK;
  }
  return override(config, "device_selector", os_getenv(oneapi_variable), oneapi_variable);
}

static anydev_status check_whole(struct config *config) {
  for (size_t i = 0; i < config->plugin_count; i++) {
    TRY(section_check_strays(config->plugins[i]));
  }
  // Such a program uses no cache, so the system's ~/folder must not stop it.
  if (os_is_privileged()) {
    TRY(section_set(&config->general, slice_of("cache_dir"), slice_of(""), "raised privileges",
                    NULL));
  }
  return section_check_paths(&config->general);
}

anydev_status config_load(struct config *config, const anydev_init_options *options) {
  // A value that is no path leaves a message when it fails to expand.
  char *saved = error_save();
  TRY(error_restore(saved, load_layers(config, options)));
  return check_whole(config);
}
