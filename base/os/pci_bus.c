#include "base/os/pci_bus.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os/file.h"

static unsigned read_number(const char *folder, const char *name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  char text[32];
  os_read_start(path, text, sizeof text);
  return (unsigned)strtoul(text, NULL, 16);
}

void os_visit_pci_cards(void (*visit)(const struct pci_card *card, void *context), void *context) {
  glob_t folders;
  if (glob("/sys/bus/pci/devices/*", 0, NULL, &folders) != 0) return;
  for (char **folder = folders.gl_pathv; *folder; folder++) {
    char link[PATH_MAX];
    char driver[PATH_MAX] = "";
    snprintf(link, sizeof link, "%s/driver", *folder);
    bool has_driver = readlink(link, driver, sizeof driver - 1) > 0;
    struct pci_card card = {basename(*folder), has_driver ? basename(driver) : NULL,
                            read_number(*folder, "class") >> 16, read_number(*folder, "vendor"),
                            read_number(*folder, "device")};
    visit(&card, context);
  }
  globfree(&folders);
}
