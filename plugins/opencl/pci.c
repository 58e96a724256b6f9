#include "plugins/opencl/pci.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/os/file.h"

bool pci_find_domain(const char *folder, unsigned vendor, cl_device_pci_bus_info_khr *pci) {
  char ending[32];
  snprintf(ending, sizeof ending, ":%02x:%02x.%x", pci->pci_bus, pci->pci_device,
           pci->pci_function);
  pci->pci_domain = 0;
  size_t count = 0;
  struct os_folder devices;
  int error = os_folder_open(&devices, folder);
  for (const char *name; (name = os_folder_next(&devices));) {
    char path[PATH_MAX];
    char text[16];
    if (!text_ends_with(name, ending) || !os_print_path(path, "%s/%s/vendor", folder, name))
      continue;
    if (os_read_start(path, text, sizeof text) || strtoul(text, NULL, 16) != vendor) continue;
    pci->pci_domain = (cl_uint)strtoul(name, NULL, 16);
    count++;
  }
  os_folder_close(&devices);
  return error != ENOMEM && count <= 1;
}
