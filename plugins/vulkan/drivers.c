// Finding the manifests of the installed drivers, where the loader looks for them.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/environment.h"
#include "base/os/file.h"
#include "plugins/vulkan/backend.h"

enum { MAX_MANIFESTS = 256 }; // in a folder

struct search {
  anydev_plugin_report_driver report;
  void *context;
  struct buffer found; // each file's true path, with a newline before and after
};

static anydev_status add_manifest(struct search *search, const char *path) {
  char file[PATH_MAX];
  char line[PATH_MAX + 2];
  core->watch(path);
  if (os_file_type(path) != OS_FILE_REGULAR || !os_resolve_path(path, file)) return ANYDEV_OK;
  snprintf(line, sizeof line, "\n%s\n", file);
  if (strstr(buffer_text(&search->found), line)) return ANYDEV_OK;
  buffer_print(&search->found, "%s", line);
  TRY(buffer_status(&search->found));
  return search->report(search->context, path);
}

static anydev_status add_folder(struct search *search, const char *folder) {
  char *paths[MAX_MANIFESTS];
  size_t count = 0;
  core->watch(folder);
  int error = os_list_folder(folder, ".json", paths, COUNT_OF(paths), &count);
  anydev_status status = error == ENOMEM ? fail_no_memory() : ANYDEV_OK;
  for (size_t i = 0; i < count; i++) {
    if (status == ANYDEV_OK) status = add_manifest(search, paths[i]);
    free(paths[i]);
  }
  return status;
}

// Each of the list's paths, with `suffix` after it, is a manifest or a folder of them.
static anydev_status add_list(struct search *search, const char *list, const char *suffix) {
  for (struct slice rest = slice_of(list ? list : ""); rest.length;) {
    struct slice start = slice_split(&rest, ':');
    char path[PATH_MAX];
    if (!start.length || !os_print_path(path, "%.*s%s", (int)start.length, start.start, suffix))
      continue;
    TRY(text_ends_with(path, ".json") ? add_manifest(search, path) : add_folder(search, path));
  }
  return ANYDEV_OK;
}

#define DRIVER_FOLDER "/vulkan/icd.d"

static anydev_status add_xdg(struct search *search, const char *variable, const char *usual,
                             const char *usual_suffix) {
  const char *chosen = os_getenv(variable);
  return chosen ? add_list(search, chosen, DRIVER_FOLDER) : add_list(search, usual, usual_suffix);
}

static anydev_status add_all(struct search *search) {
  const char *only = os_getenv("VK_DRIVER_FILES");
  if (!only) only = os_getenv("VK_ICD_FILENAMES");
  if (only) return add_list(search, only, "");
  const char *home = os_getenv("HOME");
  TRY(add_list(search, os_getenv("VK_ADD_DRIVER_FILES"), ""));
  TRY(add_xdg(search, "XDG_CONFIG_HOME", home, "/.config" DRIVER_FOLDER));
  TRY(add_xdg(search, "XDG_CONFIG_DIRS", "/etc/xdg", DRIVER_FOLDER));
  TRY(add_folder(search, "/etc" DRIVER_FOLDER));
  TRY(add_xdg(search, "XDG_DATA_HOME", home, "/.local/share" DRIVER_FOLDER));
  return add_xdg(search, "XDG_DATA_DIRS", "/usr/local/share:/usr/share", DRIVER_FOLDER);
}

anydev_status vulkan_list_drivers(const anydev_plugin_host *host,
                                  anydev_plugin_report_driver report, void *context) {
  (void)host;
  struct search search = {.report = report, .context = context};
  anydev_status status = add_all(&search);
  if (status == ANYDEV_OK && !search.found.size) {
    core->remark(
        "drivers", "there are none",
        "install your GPU's Vulkan driver: on Debian nvidia-vulkan-icd or mesa-vulkan-drivers");
    status = fail(ANYDEV_ERROR_NO_DEVICE, "no Vulkan driver is installed");
  }
  buffer_free(&search.found);
  return status;
}
