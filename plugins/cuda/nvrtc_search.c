// Finding NVRTC: among pip's packages, on the library path, or in the toolkit.
//
// The probe helper and the application each search, and must agree. So the search depends only on
// the plugin's own place, on the table's variables, and on paths that it watches.
#include <stdio.h>
#include <string.h>

#include "base/os/environment.h"
#include "base/os/file.h"
#include "plugins/common/library.h"
#include "plugins/cuda/nvrtc.h"

enum { MAX_TARGETS = 128 };

static const struct release {
  int major;
  int oldest_capability;
  const char *library;
  const char *package, *package_folder; // pip's
} releases[] = {
    {13, 75, "libnvrtc.so.13", "'nvidia-cuda-nvrtc==13.*'", "nvidia/cu13/lib"},
    {12, 50, "libnvrtc.so.12", "nvidia-cuda-nvrtc-cu12", "nvidia/cuda_nvrtc/lib"},
    {11, 35, "libnvrtc.so.11.2", "nvidia-cuda-nvrtc-cu11", "nvidia/cuda_nvrtc/lib"},
};

// ---- One library

static int newest_target(const struct nvrtc *nvrtc) {
  int targets[MAX_TARGETS];
  int count = 0;
  if (nvrtc->nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > MAX_TARGETS ||
      nvrtc->nvrtcGetSupportedArchs(targets) != NVRTC_SUCCESS) {
    return 0;
  }
  int newest = 0;
  for (int i = 0; i < count; i++) {
    if (targets[i] <= nvrtc->capability && targets[i] > newest) newest = targets[i];
  }
  return newest;
}

// NVRTC opens its built-ins by name, and not every release looks in its own folder. It does get a
// library of that name that is already loaded.
static void load_built_ins(const struct nvrtc *nvrtc) {
  const char *library = os_library_path((os_function)nvrtc->nvrtcVersion);
  char folder[PATH_MAX];
  char path[PATH_MAX];
  if (!library || !os_resolve_path(library, folder)) return;
  *strrchr(folder, '/') = '\0';
  if (os_print_path(path, "%s/libnvrtc-builtins.so.%d.%d", folder, nvrtc->major, nvrtc->minor)) {
    os_library_open(path, &(const char *){NULL});
  }
}

static bool try_library(const char *name, struct nvrtc *nvrtc) {
#define REQUIRED(name, parameters) {#name, offsetof(struct nvrtc, name), true},
  static const struct symbol symbols[] = {NVRTC_FUNCTIONS(REQUIRED)};
  library_watch(name);
  // Its absence is no failure, so it must leave no message.
  const char *reason;
  void *library = os_library_open(name, &reason);
  if (library) reason = symbols_fill(os_library_symbol, library, symbols, COUNT_OF(symbols), nvrtc);
  if (!library || reason) {
    core->log_message(ANYDEV_LOG_DEBUG, "no NVRTC: %s%s", library ? "it lacks " : "", reason);
    return false;
  }
  nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor);
  nvrtc->target = newest_target(nvrtc);
  if (nvrtc->target) load_built_ins(nvrtc);
  return nvrtc->target != 0;
}

// ---- Python's folders of packages

static bool try_site(struct slice site, const struct release *release, struct nvrtc *nvrtc) {
  char path[PATH_MAX];
  return site.start[0] == '/' &&
         os_print_path(path, "%.*s/%s/%s", (int)site.length, site.start, release->package_folder,
                       release->library) &&
         try_library(path, nvrtc);
}

static bool try_listed_sites(const struct release *release, struct nvrtc *nvrtc) {
  const char *sites = os_getenv("ANYDEV_PYTHON_PATH");
  for (struct slice rest = slice_of(sites ? sites : ""); rest.length;) {
    if (try_site(slice_split(&rest, ':'), release, nvrtc)) return true;
  }
  return false;
}

// The wheel has this plugin in SITE/anydev/lib/anydev. Any other install says nothing about who may
// write to the folders above it.
static bool try_own_site(const struct release *release, struct nvrtc *nvrtc) {
  const char *folder = os_own_folder();
  char path[PATH_MAX];
  return folder && os_print_path(path, "%s/../../_native.abi3.so", folder) &&
         os_file_type(path) != OS_FILE_ABSENT && os_print_path(path, "%s/../../..", folder) &&
         try_site(slice_of(path), release, nvrtc);
}

static bool try_active_environment(const struct release *release, struct nvrtc *nvrtc) {
  const char *root = os_getenv("VIRTUAL_ENV");
  char path[PATH_MAX];
  if (!root || root[0] != '/' || !os_print_path(path, "%s/lib", root)) return false;
  core->watch(path);
  struct os_folder folder;
  os_folder_open(&folder, path);
  bool is_found = false;
  for (const char *name; !is_found && (name = os_folder_next(&folder));) {
    is_found = text_starts_with(name, "python3") &&
               os_print_path(path, "%s/lib/%s/site-packages", root, name) &&
               try_site(slice_of(path), release, nvrtc);
  }
  os_folder_close(&folder);
  return is_found;
}

// ---- The search

// pip's come first. A library that is loaded answers to its name, so the system's would otherwise
// take the place of the one that PyTorch was built for.
static bool try_release(const struct release *release, struct nvrtc *nvrtc) {
  char in_toolkit[PATH_MAX];
  os_print_path(in_toolkit, "/usr/local/cuda/lib64/%s", release->library);
  return try_listed_sites(release, nvrtc) || try_own_site(release, nvrtc) ||
         try_active_environment(release, nvrtc) || try_library(release->library, nvrtc) ||
         try_library(in_toolkit, nvrtc);
}

// A driver loads nothing from a later major version.
static bool suits(const struct release *release, const struct nvrtc *nvrtc) {
  return release->major <= nvrtc->driver_major && release->oldest_capability <= nvrtc->capability;
}

bool nvrtc_find(const anydev_plugin_host *host, int driver_major, int capability,
                struct nvrtc *nvrtc) {
  nvrtc->driver_major = driver_major;
  nvrtc->capability = capability;
  const char *chosen = config_file_name(host, "compiler", NULL);
  if (chosen) return try_library(chosen, nvrtc);
  for (size_t i = 0; i < COUNT_OF(releases); i++) {
    if (suits(&releases[i], nvrtc) && try_release(&releases[i], nvrtc)) return true;
  }
  return false;
}

const char *nvrtc_advice(const struct nvrtc *nvrtc, char text[NVRTC_ADVICE_SIZE]) {
  const struct release *release = releases;
  while (!suits(release, nvrtc) && release + 1 < releases + COUNT_OF(releases)) {
    release++;
  }
  snprintf(text, NVRTC_ADVICE_SIZE,
           "run pip install %s beside anydev's Python package or in the active virtual "
           "environment, or put %s on the library path; the key compiler, if set, must name it",
           release->package, release->library);
  return text;
}
