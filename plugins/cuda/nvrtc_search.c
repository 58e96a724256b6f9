// Finding NVRTC: among pip's packages, on the library path, or in the toolkit.
//
// The probe helper and the application each search, and must agree. So the search depends only on
// the plugin's own place, on the table's variables, and on paths that it watches.
#include <dirent.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

// False if it does not fit.
ANYDEV_PRINTF(2, 3) static bool print_path(char path[PATH_MAX], const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(path, PATH_MAX, format, arguments);
  va_end(arguments);
  return length < PATH_MAX;
}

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
  char folder[PATH_MAX];
  char path[PATH_MAX];
  if (library_folder(&nvrtc->nvrtcVersion, folder) &&
      print_path(path, "%s/libnvrtc-builtins.so.%d.%d", folder, nvrtc->major, nvrtc->minor)) {
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
  }
}

static bool try_library(const char *name, struct nvrtc *nvrtc) {
#define REQUIRED(name, parameters) {#name, offsetof(struct nvrtc, name), true},
  static const struct symbol symbols[] = {NVRTC_FUNCTIONS(REQUIRED)};
  if (strchr(name, '/')) core->watch(name);
  // Its absence is no failure, so it must leave no message.
  if (!dlopen(name, RTLD_NOW | RTLD_LOCAL)) {
    core->log_message(ANYDEV_LOG_DEBUG, "no NVRTC: %s", dlerror());
    return false;
  }
  if (library_load(name, "NVRTC", symbols, COUNT_OF(symbols), nvrtc) != ANYDEV_OK) return false;
  nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor);
  nvrtc->target = newest_target(nvrtc);
  if (nvrtc->target) load_built_ins(nvrtc);
  return nvrtc->target != 0;
}

// ---- Python's folders of packages

static bool try_site(const char *site, const struct release *release, struct nvrtc *nvrtc) {
  char path[PATH_MAX];
  return site[0] == '/' &&
         print_path(path, "%s/%s/%s", site, release->package_folder, release->library) &&
         try_library(path, nvrtc);
}

static bool try_listed_sites(const struct release *release, struct nvrtc *nvrtc) {
  const char *sites = secure_getenv("ANYDEV_PYTHON_PATH");
  while (sites && *sites) {
    int length = (int)strcspn(sites, ":");
    char site[PATH_MAX];
    if (print_path(site, "%.*s", length, sites) && try_site(site, release, nvrtc)) return true;
    sites += length + (sites[length] == ':');
  }
  return false;
}

// The wheel has this plugin in SITE/anydev/lib/anydev. Any other install says nothing about who may
// write to the folders above it.
static bool try_own_site(const struct release *release, struct nvrtc *nvrtc) {
  bool (*own_function)(const struct release *, struct nvrtc *) = try_own_site;
  char folder[PATH_MAX];
  char path[PATH_MAX];
  return library_folder(&own_function, folder) &&
         print_path(path, "%s/../../_native.abi3.so", folder) && access(path, F_OK) == 0 &&
         print_path(path, "%s/../../..", folder) && try_site(path, release, nvrtc);
}

static bool try_active_environment(const struct release *release, struct nvrtc *nvrtc) {
  const char *root = secure_getenv("VIRTUAL_ENV");
  char path[PATH_MAX];
  if (!root || root[0] != '/' || !print_path(path, "%s/lib", root)) return false;
  core->watch(path);
  DIR *folder = opendir(path);
  if (!folder) return false;
  bool is_found = false;
  for (const struct dirent *entry; !is_found && (entry = readdir(folder));) {
    is_found = strncmp(entry->d_name, "python3", strlen("python3")) == 0 &&
               print_path(path, "%s/lib/%s/site-packages", root, entry->d_name) &&
               try_site(path, release, nvrtc);
  }
  closedir(folder);
  return is_found;
}

// ---- The search

// pip's come first. A library that is loaded answers to its name, so the system's would otherwise
// take the place of the one that PyTorch was built for.
static bool try_release(const struct release *release, struct nvrtc *nvrtc) {
  char in_toolkit[PATH_MAX];
  print_path(in_toolkit, "/usr/local/cuda/lib64/%s", release->library);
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
