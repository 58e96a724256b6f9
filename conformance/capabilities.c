#include "conformance/capabilities.h"

// Each is at the end of its file of cases.
extern const struct behaviour device_behaviours[], memory_behaviours[], copy_behaviours[],
    fill_behaviours[], queue_behaviours[], event_behaviours[], profiling_behaviours[],
    kernel_behaviours[], host_function_behaviours[], opencl_c_behaviours[], language_behaviours[],
    image_behaviours[], binary_behaviours[], bundle_behaviours[], spirv_behaviours[],
    native_behaviours[], row_behaviours[], call_behaviours[], graph_behaviours[],
    range_behaviours[], partner_behaviours[];

const struct capability capabilities[] = {
    {"device", device_behaviours},
    {"memory", memory_behaviours},
    {"copies", copy_behaviours},
    {"copies_2d", row_behaviours},
    {"fills", fill_behaviours},
    {"queues", queue_behaviours},
    {"events", event_behaviours},
    {"calls", call_behaviours},
    {"profiling", profiling_behaviours},
    {"kernels", kernel_behaviours},
    {"ranges", range_behaviours},
    {"graphs", graph_behaviours},
    {"host_functions", host_function_behaviours},
    {"opencl_c", opencl_c_behaviours},
    {"language", language_behaviours},
    {"images", image_behaviours},
    {"binaries", binary_behaviours},
    {"bundles", bundle_behaviours},
    {"spirv", spirv_behaviours},
    {"native_handles", native_behaviours},
    {"other_devices", partner_behaviours},
    {NULL, NULL},
};

const struct behaviour *behaviour_get(size_t index) {
  for (size_t i = 0; capabilities[i].name; i++) {
    for (const struct behaviour *each = capabilities[i].behaviours; each->name; each++) {
      if (index-- == 0) return each;
    }
  }
  return NULL;
}
