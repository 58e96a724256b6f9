#include "common/host.h"

#include <stdio.h>
#include <string.h>

const anydev_plugin_host *core;

anydev_status fail_format(anydev_format format, uint32_t formats) {
  static const char *const names[] = {"OpenCL C", "SPIR-V", "CUDA C", "binaries", "host functions"};
  char taken[80] = "";
  for (unsigned i = 0; i < COUNT_OF(names); i++) {
    if (!(formats & ANYDEV_FORMAT_BIT(i))) continue;
    size_t used = strlen(taken);
    snprintf(taken + used, sizeof taken - used, "%s%s", used ? ", " : "", names[i]);
  }
  return fail(ANYDEV_ERROR_UNSUPPORTED, "this device does not take %s; it takes %s",
              (size_t)format < COUNT_OF(names) ? names[format] : "that format",
              taken[0] ? taken : "no programs");
}
