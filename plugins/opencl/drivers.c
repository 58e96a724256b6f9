// Finding the installed drivers as an ICD loader does, and opening one without a loader. Through a
// loader, a driver that crashes takes every call with it, even those for other drivers.
#include "plugins/opencl/drivers.h"

#include <CL/cl_icd.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "plugins/common/host.h"
#include "plugins/common/library.h"

#define USUAL_LOADER "libOpenCL.so.1"
#define INSTALL_A_DRIVER                                                                \
  "install your GPU's OpenCL driver: on Debian nvidia-opencl-icd, intel-opencl-icd or " \
  "mesa-opencl-icd, or pocl-opencl-icd for the processor"

// ---- Listing

struct roster {
  anydev_plugin_report_driver report;
  void *context;
  struct buffer names; // each with a newline before and after
  bool is_quiet;       // the diagnosis has heard of these files before
};

static void remark(const struct roster *roster, const char *subject, const char *text,
                   const char *advice) {
  if (!roster->is_quiet) core->remark(subject, text, advice);
}

static anydev_status add_driver(struct roster *roster, const char *name, size_t length,
                                const char *origin) {
  char line[PATH_MAX + 2];
  int size = snprintf(line, sizeof line, "\n%.*s\n", (int)length, name);
  if (length == 0 || length >= PATH_MAX || strstr(buffer_text(&roster->names), line)) {
    return ANYDEV_OK;
  }
  buffer_print(&roster->names, "%s", line);
  TRY(buffer_status(&roster->names));
  line[size - 1] = '\0';
  remark(roster, origin, line + 1, NULL);
  return roster->report(roster->context, line + 1);
}

static anydev_status add_icd_file(struct roster *roster, const char *path) {
  core->watch(path);
  struct stat status;
  errno = 0;
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
  if (!file && errno == ENOMEM) return fail_no_memory();
  if (!file) {
    remark(roster, path, errno ? strerror(errno) : "not a regular file",
           "repair or remove this file");
    return ANYDEV_OK;
  }
  char line[MAX_DRIVER_NAME];
  if (!fgets(line, sizeof line, file)) line[0] = '\0';
  fclose(file);
  const char *name = line + strspn(line, " \t");
  size_t length = strlen(name);
  while (length && strchr(" \t\r\n", name[length - 1])) {
    length--;
  }
  if (length == 0) remark(roster, path, "names no library", "repair or remove this file");
  return add_driver(roster, name, length, path);
}

static bool is_icd_name(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot && strcmp(dot, ".icd") == 0;
}

static int is_icd_entry(const struct dirent *entry) {
  return is_icd_name(entry->d_name);
}

static int compare_entries(const struct dirent **left, const struct dirent **right) {
  return strcmp((*left)->d_name, (*right)->d_name);
}

static const char *join(const char *folder, const char *name, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%s", folder, name);
  return path;
}

static anydev_status add_icd_folder(struct roster *roster, const char *folder) {
  core->watch(folder);
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, is_icd_entry, compare_entries);
  anydev_status status = count < 0 && errno == ENOMEM ? fail_no_memory() : ANYDEV_OK;
  for (int i = 0; i < count; i++) {
    char path[PATH_MAX];
    if (status == ANYDEV_OK) status = add_icd_file(roster, join(folder, entries[i]->d_name, path));
    free(entries[i]);
  }
  free(entries);
  return status;
}

static const char *variable(const char *name, const char *fallback) {
  const char *value = secure_getenv(name);
  return value && *value ? value : fallback;
}

// As in libOpenCL(7), OCL_ICD_VENDORS is a folder, an ICD file or a library.
static anydev_status add_vendors(struct roster *roster) {
  const char *usual = variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const char *chosen = variable("OCL_ICD_VENDORS", NULL);
  if (!chosen) return add_icd_folder(roster, usual);
  core->watch(chosen);
  struct stat status;
  if (stat(chosen, &status) == 0 && S_ISDIR(status.st_mode)) return add_icd_folder(roster, chosen);
  if (!is_icd_name(chosen)) return add_driver(roster, chosen, strlen(chosen), "OCL_ICD_VENDORS");
  char path[PATH_MAX];
  core->watch(join(usual, chosen, path));
  return add_icd_file(roster, !strchr(chosen, '/') && stat(path, &status) == 0 ? path : chosen);
}

static anydev_status add_all(const anydev_plugin_host *host, struct roster *roster) {
  const char *loader = config_file_name(host, "loader", NULL);
  if (loader) return roster->report(roster->context, loader);
  // Khronos's loader takes these ahead of the folder.
  for (const char *names = variable("OCL_ICD_FILENAMES", ""); *names; names += *names == ':') {
    size_t length = strcspn(names, ":");
    TRY(add_driver(roster, names, length, "OCL_ICD_FILENAMES"));
    names += length;
  }
  TRY(add_vendors(roster));
  if (roster->names.size) return ANYDEV_OK;
  // A loader may know of other folders, or be a driver itself.
  core->remark("ICD files", "there are none", INSTALL_A_DRIVER);
  return roster->report(roster->context, USUAL_LOADER);
}

static void watch_nodes(void) {
  static const char *const nodes[] = {"/dev/dri/renderD*", "/dev/nvidia*", "/dev/kfd",
                                      "/dev/accel/*",      "/dev/mali*",   "/dev/dxg"};
  for (size_t i = 0; i < COUNT_OF(nodes); i++) {
    core->watch(nodes[i]);
  }
}

anydev_status opencl_list_drivers(const anydev_plugin_host *host,
                                  anydev_plugin_report_driver report, void *context) {
  watch_nodes();
  struct roster roster = {.report = report, .context = context};
  anydev_status status = add_all(host, &roster);
  buffer_free(&roster.names);
  return status;
}

static bool is_loader(const anydev_plugin_host *host, const char *name) {
  return host->config(host, "loader") || strcmp(name, USUAL_LOADER) == 0;
}

static anydev_status ignore_driver(void *context, const char *name) {
  (void)context, (void)name;
  return ANYDEV_OK;
}

void opencl_watch(const anydev_plugin_host *host, const char *name) {
  watch_nodes();
  if (!is_loader(host, name)) return;
  struct roster roster = {.report = ignore_driver};
  add_vendors(&roster);
  buffer_free(&roster.names);
}

// ---- One library under several names. Only the dynamic linker knows what a bare name leads to.

struct rivalry {
  const char *name;
  void *library;
  bool has_passed_itself;
};

static bool leads_to(const char *name, const void *library) {
  struct stat status;
  if (strchr(name, '/')) {
    core->watch(name);
    if (stat(name, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  }
  void *found = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (found) dlclose(found);
  return found == library;
}

// A path outranks a bare name, because the linker matches that to a loaded library's soname even if
// a search would find another file. A link from another folder comes last: PoCL looks for its parts
// beside the name that it was loaded by.
static int rank_of(const char *name) {
  enum { FAR_LINK, BARE_NAME, PATH };
  const char *slash = strrchr(name, '/');
  if (!slash) return BARE_NAME;
  char file[PATH_MAX];
  char neighbour[PATH_MAX];
  if (!realpath(name, file)) return FAR_LINK;
  snprintf(neighbour, sizeof neighbour, "%.*s%s", (int)(slash - name), name, strrchr(file, '/'));
  struct stat status;
  return lstat(neighbour, &status) == 0 && S_ISREG(status.st_mode) ? PATH : FAR_LINK;
}

static anydev_status yield_to_rival(void *context, const char *other) {
  struct rivalry *rivalry = context;
  rivalry->has_passed_itself |= strcmp(other, rivalry->name) == 0;
  int lead = rank_of(other) - rank_of(rivalry->name);
  bool outranks = lead ? lead > 0 : !rivalry->has_passed_itself;
  if (!outranks || !leads_to(other, rivalry->library)) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_NO_DEVICE, "it is the same driver as %s", other);
}

anydev_status opencl_refuse_alias(const anydev_plugin_host *host, const char *name) {
  if (is_loader(host, name)) return ANYDEV_OK;
  struct rivalry rivalry = {.name = name, .library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)};
  struct roster roster = {.report = yield_to_rival, .context = &rivalry, .is_quiet = true};
  anydev_status status = add_all(host, &roster);
  buffer_free(&roster.names);
  dlclose(rivalry.library);
  return status;
}

// ---- Opening

static anydev_status open_loader(const char *name, struct opencl_driver *driver) {
#define REQUIRED(name) {#name, offsetof(struct opencl_api, name), true},
#define OPTIONAL(name) {#name, offsetof(struct opencl_api, name), false},
  static const struct symbol symbols[] = {REQUIRED(clGetPlatformIDs) OPENCL_1_2_FUNCTIONS(
      REQUIRED) OPENCL_2_FUNCTIONS(OPTIONAL) OPTIONAL(clCreateProgramWithIL)};
  TRY(library_load(name, "OpenCL loader", symbols, COUNT_OF(symbols), &driver->loader));
  driver->list_platforms = driver->loader.clGetPlatformIDs;
  return ANYDEV_OK;
}

// cl_khr_icd has a loader ask for the function by name. Some drivers only export it.
static anydev_status open_icd(const char *name, struct opencl_driver *driver) {
  struct icd {
    void *(*find)(const char *name);
    __typeof__(clGetPlatformIDs) *list_platforms;
  } icd;
  static const struct symbol symbols[] = {
      {"clGetExtensionFunctionAddress", offsetof(struct icd, find), false},
      {"clIcdGetPlatformIDsKHR", offsetof(struct icd, list_platforms), false}};
  anydev_status status = library_load(name, "such driver", symbols, COUNT_OF(symbols), &icd);
  if (status == ANYDEV_ERROR_NO_DEVICE) {
    core->remark("library", "it is named as a driver, but does not exist",
                 "reinstall the driver, or correct the ICD file or variable that names it");
  }
  TRY(status);
  void *found = icd.find ? icd.find("clIcdGetPlatformIDsKHR") : NULL;
  driver->list_platforms = icd.list_platforms;
  if (found) memcpy(&driver->list_platforms, &found, sizeof found);
  found = icd.find ? icd.find("clIcdSetPlatformDispatchDataKHR") : NULL;
  memcpy(&driver->set_dispatch_data, &found, sizeof found);
  if (driver->list_platforms) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BACKEND, "it is no OpenCL driver: it lacks clIcdGetPlatformIDsKHR");
}

anydev_status opencl_driver_open(const anydev_plugin_host *host, const char *name,
                                 struct opencl_driver *driver) {
  *driver = (struct opencl_driver){0};
  return is_loader(host, name) ? open_loader(name, driver) : open_icd(name, driver);
}

// A table ends with the functions of its platform's version.
static unsigned version_of(const cl_icd_dispatch *table, cl_platform_id platform) {
  char text[1024] = "";
  table->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof text - 1, text, NULL);
  bool is_version = strncmp(text, "OpenCL ", 7) == 0 && text[7] && text[8] == '.';
  return is_version ? (unsigned)(text[7] - '0') * 10 + (unsigned)(text[9] - '0') : 0;
}

// Under cl_khr_icd 2.0, a loader calls through the table in an object's second word. It gives that
// to the platform when it starts, and objects inherit it when they are made. Ours may be made
// before the application's loader has started, so they get the driver's own table.
static void prepare_for_loaders(const struct opencl_driver *driver, cl_platform_id platform) {
  const intptr_t tag = (intptr_t)(sizeof tag == 8 ? 0x4F50454E434C3331 : 0x434C3331);
  const struct {
    cl_icd_dispatch *table;
    void *dispatch_data;
  } *object = (void *)platform;
  if (!driver->set_dispatch_data || (intptr_t)object->table->clGetPlatformIDs != tag) return;
  if (!object->dispatch_data) driver->set_dispatch_data(platform, object->table);
}

anydev_status opencl_driver_api(const struct opencl_driver *driver, cl_platform_id platform,
                                struct opencl_api *api) {
  *api = driver->loader;
  if (api->clGetPlatformIDs) return ANYDEV_OK;
  const cl_icd_dispatch *table = *(const cl_icd_dispatch **)platform;
  prepare_for_loaders(driver, platform);
  unsigned version = version_of(table, platform);
  if (version < 12) {
    core->remark("platform", "older than OpenCL 1.2",
                 "use a newer driver; for Mesa, that is rusticl");
    return fail(ANYDEV_ERROR_NO_DEVICE, "it is older than OpenCL 1.2");
  }
#define TAKE(name) api->name = table->name;
#define CHECK(name) missing = api->name ? missing : #name;
  OPENCL_1_2_FUNCTIONS(TAKE)
  if (version >= 20) {
    OPENCL_2_FUNCTIONS(TAKE)
  }
  if (version >= 21) TAKE(clCreateProgramWithIL)
  const char *missing = NULL;
  OPENCL_1_2_FUNCTIONS(CHECK)
  return missing ? fail(ANYDEV_ERROR_BACKEND, "its dispatch table lacks %s", missing) : ANYDEV_OK;
}
