// What OpenCL C may use on a device, by what its driver says.
#pragma once

#include "plugins/opencl/api.h"

// Sets ANYDEV_FEATURE_ bits. `extensions` is the device's CL_DEVICE_EXTENSIONS.
anydev_status features_read(const struct opencl_api *api, cl_device_id device,
                            const char *extensions, uint64_t *features);
