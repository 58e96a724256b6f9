#include "plugins/opencl/pci.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long read_number(const char *path) {
  char text[16] = "";
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  if (!fgets(text, sizeof text, file)) text[0] = '\0';
  fclose(file);
  return strtoul(text, NULL, 16);
}

bool pci_find_domain(const char *folder, unsigned vendor, cl_device_pci_bus_info_khr *pci) {
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/*:%02x:%02x.%x/vendor", folder, pci->pci_bus,
           pci->pci_device, pci->pci_function);
  pci->pci_domain = 0;
  glob_t found;
  int error = glob(pattern, 0, NULL, &found);
  size_t count = 0;
  for (size_t i = 0; !error && i < found.gl_pathc; i++) {
    if (read_number(found.gl_pathv[i]) != vendor) continue;
    pci->pci_domain = (cl_uint)strtoul(found.gl_pathv[i] + strlen(folder) + 1, NULL, 16);
    count++;
  }
  globfree(&found);
  return error ? error == GLOB_NOMATCH : count <= 1;
}
