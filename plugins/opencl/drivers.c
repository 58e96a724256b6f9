// Finding the installed drivers as an ICD loader does, and opening one without a loader. Through a
// loader, a driver that crashes takes every call with it, even those for other drivers.
#include "plugins/opencl/drivers.h"

#include <CL/cl_icd.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/environment.h"
#include "base/os/file.h"
#include "plugins/common/library.h"

#define USUAL_LOADER "libOpenCL.so.1"
#define INSTALL_A_DRIVER                                                                \
  "install your GPU's OpenCL driver: on Debian nvidia-opencl-icd, intel-opencl-icd or " \
  "mesa-opencl-icd, or pocl-opencl-icd for the processor"

// ---- Listing

struct driver_list {
  anydev_plugin_report_driver report;
  void *context;
  struct buffer names; // each with a newline before and after
  bool is_quiet;       // the diagnosis has heard of these files before
};

static void remark(const struct driver_list *drivers, const char *subject, const char *text,
                   const char *advice) {
  if (!drivers->is_quiet) core->remark(subject, text, advice);
}

static anydev_status add_driver(struct driver_list *drivers, struct slice name,
                                const char *origin) {
  char line[PATH_MAX + 2];
  int size = snprintf(line, sizeof line, "\n%.*s\n", (int)name.length, name.start);
  if (name.length == 0 || name.length >= PATH_MAX || strstr(buffer_text(&drivers->names), line)) {
    return ANYDEV_OK;
  }
  buffer_print(&drivers->names, "%s", line);
  TRY(buffer_status(&drivers->names));
  line[size - 1] = '\0';
  remark(drivers, origin, line + 1, NULL);
  return drivers->report(drivers->context, line + 1);
}

static anydev_status add_icd_file(struct driver_list *drivers, const char *path) {
  core->watch(path);
  struct os_file_state file = {0};
  char line[MAX_DRIVER_NAME];
  int error = os_examine_file(path, &file);
  if (file.type == OS_FILE_REGULAR) error = os_read_start(path, line, sizeof line);
  if (error == ENOMEM) return fail_no_memory();
  if (error || file.type != OS_FILE_REGULAR) {
    remark(drivers, path, error ? strerror(error) : "not a regular file",
           "repair or remove this file");
    return ANYDEV_OK;
  }
  const char *name = line + strspn(line, " \t");
  size_t length = strcspn(name, "\n");
  while (length && strchr(" \t\r", name[length - 1])) {
    length--;
  }
  if (length == 0) remark(drivers, path, "names no library", "repair or remove this file");
  return add_driver(drivers, (struct slice){name, length}, path);
}

struct icd_path {
  char text[PATH_MAX];
};

static int compare_paths(const void *left, const void *right) {
  return strcmp(left, right);
}

static anydev_status add_icd_folder(struct driver_list *drivers, const char *folder) {
  core->watch(folder);
  struct buffer paths = {0};
  struct os_folder files;
  paths.failed = os_folder_open(&files, folder) == ENOMEM;
  for (const char *name; (name = os_folder_next(&files));) {
    struct icd_path *path =
        text_ends_with(name, ".icd") ? buffer_extend(&paths, sizeof *path) : NULL;
    if (path) os_print_path(path->text, "%s/%s", folder, name);
  }
  os_folder_close(&files);
  size_t count = BUFFER_COUNT(&paths, struct icd_path);
  if (count) qsort(paths.data, count, sizeof(struct icd_path), compare_paths);
  anydev_status status = buffer_status(&paths);
  BUFFER_FOR_EACH (struct icd_path, path, &paths) {
    if (status == ANYDEV_OK) status = add_icd_file(drivers, path->text);
  }
  buffer_free(&paths);
  return status;
}

// As in libOpenCL(7), OCL_ICD_VENDORS is a folder, an ICD file or a library.
static anydev_status add_vendors(struct driver_list *drivers) {
  const char *usual = os_getenv("OPENCL_VENDOR_PATH");
  if (!usual) usual = "/etc/OpenCL/vendors";
  const char *chosen = os_getenv("OCL_ICD_VENDORS");
  if (!chosen) return add_icd_folder(drivers, usual);
  core->watch(chosen);
  if (os_file_type(chosen) == OS_FILE_FOLDER) return add_icd_folder(drivers, chosen);
  if (!text_ends_with(chosen, ".icd"))
    return add_driver(drivers, slice_of(chosen), "OCL_ICD_VENDORS");
  char path[PATH_MAX];
  os_print_path(path, "%s/%s", usual, chosen);
  core->watch(path);
  bool is_in_usual = !strchr(chosen, '/') && os_file_type(path) != OS_FILE_ABSENT;
  return add_icd_file(drivers, is_in_usual ? path : chosen);
}

static anydev_status add_all(const anydev_plugin_host *host, struct driver_list *drivers) {
  const char *loader = config_file_name(host, "loader", NULL);
  if (loader) return drivers->report(drivers->context, loader);
  // Khronos's loader takes these ahead of the folder.
  const char *names = os_getenv("OCL_ICD_FILENAMES");
  for (struct slice rest = slice_of(names ? names : ""); rest.length;) {
    TRY(add_driver(drivers, slice_split(&rest, ':'), "OCL_ICD_FILENAMES"));
  }
  TRY(add_vendors(drivers));
  if (drivers->names.size) return ANYDEV_OK;
  // A loader may know of other folders, or be a driver itself.
  core->remark("ICD files", "there are none", INSTALL_A_DRIVER);
  return drivers->report(drivers->context, USUAL_LOADER);
}

anydev_status opencl_list_drivers(const anydev_plugin_host *host,
                                  anydev_plugin_report_driver report, void *context) {
  watch_device_nodes();
  struct driver_list drivers = {.report = report, .context = context};
  anydev_status status = add_all(host, &drivers);
  buffer_free(&drivers.names);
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
  watch_device_nodes();
  if (!is_loader(host, name)) return;
  struct driver_list drivers = {.report = ignore_driver};
  add_vendors(&drivers);
  buffer_free(&drivers.names);
}

// ---- One library under several names. Only the dynamic linker knows what a bare name leads to.

struct alias_search {
  const char *name;
  const void *library;
  bool has_passed_itself;
};

static bool leads_to(const char *name, const void *library) {
  library_watch(name);
  if (strchr(name, '/') && os_file_type(name) != OS_FILE_REGULAR) return false;
  return os_library_if_loaded(name) == library;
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
  if (!os_resolve_path(name, file)) return FAR_LINK;
  os_print_path(neighbour, "%.*s%s", (int)(slash - name), name, strrchr(file, '/'));
  return os_file_type(neighbour) == OS_FILE_REGULAR && !os_is_link(neighbour) ? PATH : FAR_LINK;
}

static anydev_status yield_to_better_name(void *context, const char *other) {
  struct alias_search *search = context;
  search->has_passed_itself |= strcmp(other, search->name) == 0;
  int lead = rank_of(other) - rank_of(search->name);
  bool outranks = lead ? lead > 0 : !search->has_passed_itself;
  if (!outranks || !leads_to(other, search->library)) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_NO_DEVICE, "it is the same driver as %s", other);
}

anydev_status opencl_refuse_alias(const anydev_plugin_host *host, const char *name) {
  if (is_loader(host, name)) return ANYDEV_OK;
  struct alias_search search = {.name = name, .library = os_library_if_loaded(name)};
  struct driver_list drivers = {
      .report = yield_to_better_name, .context = &search, .is_quiet = true};
  anydev_status status = add_all(host, &drivers);
  buffer_free(&drivers.names);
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
  bool is_version = text_starts_with(text, "OpenCL ") && text[7] && text[8] == '.';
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
