// The installed drivers. Each is known by the name of its library, as its ICD file gives it.
#pragma once

#include "plugins/opencl/api.h"

enum { MAX_DRIVER_NAME = 1000 };

PLUGIN_SLOT(list_drivers) opencl_list_drivers;

// Tells the core of every device node that a driver might use, and of a loader's ICD files.
void opencl_watch(const anydev_plugin_host *host, const char *name);

struct opencl_driver {
  __typeof__(clGetPlatformIDs) *list_platforms;
  cl_int (*set_dispatch_data)(cl_platform_id platform, void *data); // from cl_khr_icd 2.0
  struct opencl_api loader; // all NULL unless the library is a loader
};

// The library stays loaded for good.
anydev_status opencl_driver_open(const anydev_plugin_host *host, const char *name,
                                 struct opencl_driver *driver);

// Fails with NO_DEVICE if the devices of this open driver are listed under another of its names.
anydev_status opencl_refuse_alias(const anydev_plugin_host *host, const char *name);

// The functions for one of its platforms. NO_DEVICE if that is too old.
anydev_status opencl_driver_api(const struct opencl_driver *driver, cl_platform_id platform,
                                struct opencl_api *api);
