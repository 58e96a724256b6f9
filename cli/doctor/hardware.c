#include "cli/doctor/hardware.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "cli/command.h"

enum { DISPLAY_CLASS = 0x03, ACCELERATOR_CLASS = 0x12 };

// Others make display chips that cannot compute, such as a server's console.
static const struct maker {
  unsigned long number;
  const char *name;
  const char *advice;
} makers[] = {
    {0x10de, "NVIDIA",
     "install NVIDIA's driver (Debian's nvidia-driver and libcuda1) and check it with nvidia-smi; "
     "a "
     "container must be started with the GPU passed in"},
    {0x8086, "Intel",
     "install Intel's compute runtime (Debian's intel-opencl-icd and libze1); a container needs "
     "/dev/dri"},
    {0x1002, "AMD",
     "install ROCm's OpenCL, or Debian's mesa-opencl-icd with RUSTICL_ENABLE=radeonsi; a container "
     "needs /dev/dri and /dev/kfd"},
};

static unsigned long read_number(const char *folder, const char *name) {
  char path[PATH_MAX];
  char text[32] = "";
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  if (!fgets(text, sizeof text, file)) text[0] = '\0';
  fclose(file);
  return strtoul(text, NULL, 16);
}

static const struct maker *maker_of(const char *folder) {
  unsigned long kind = read_number(folder, "class") >> 16;
  if (kind != DISPLAY_CLASS && kind != ACCELERATOR_CLASS) return NULL;
  unsigned long vendor = read_number(folder, "vendor");
  for (size_t i = 0; i < COUNT_OF(makers); i++) {
    if (makers[i].number == vendor) return &makers[i];
  }
  return NULL;
}

static const char *kernel_driver_of(const char *folder, char target[PATH_MAX]) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/driver", folder);
  ssize_t length = readlink(path, target, PATH_MAX - 1);
  if (length < 0) return "none";
  target[length] = '\0';
  return basename(target);
}

// A GPU whose driver gives no address is taken for any card of its maker.
static const char *listed_route_to(const char *address, const struct maker *maker) {
  anydev_device *device;
  for (int i = 0; anydev_device_from_index(i, &device) == ANYDEV_OK; i++) {
    const anydev_device_info *info = anydev_device_get_info(device);
    bool is_by_maker = strstr(info->vendor, maker->name) || strstr(info->name, maker->name);
    if (info->pci_address[0] ? strcmp(info->pci_address, address) == 0
                             : info->type == ANYDEV_DEVICE_GPU && is_by_maker) {
      return info->id;
    }
  }
  return NULL;
}

static bool is_anything_left_out(void) {
  const anydev_skipped *skipped;
  for (int i = 0; (skipped = anydev_skipped_get(i)); i++) {
    if (skipped->cause != ANYDEV_SKIP_FAILED) return true;
  }
  return false;
}

static void diagnose_card(const char *folder, const struct maker *maker,
                          anydev_finding_callback callback, void *user_data) {
  const char *address = basename(folder);
  const char *route = listed_route_to(address, maker);
  char target[PATH_MAX];
  char detail[512];
  snprintf(detail, sizeof detail, "%s device %04lx, kernel driver %.64s, %s%s", maker->name,
           read_number(folder, "device"), kernel_driver_of(folder, target),
           route ? "listed as " : "not listed", route ? route : "");
  char advice[512];
  snprintf(advice, sizeof advice, "%s%s",
           is_anything_left_out() ? "unless your settings leave it out, " : "", maker->advice);
  callback(&(anydev_finding){sizeof(anydev_finding), "hardware", "", address,
                             route ? "ok" : "missing", detail, "", route ? "" : advice, 0},
           user_data);
}

void diagnose_hardware(anydev_finding_callback callback, void *user_data) {
  glob_t folders;
  if (glob("/sys/bus/pci/devices/*", 0, NULL, &folders) != 0) return;
  for (size_t i = 0; i < folders.gl_pathc; i++) {
    const struct maker *maker = maker_of(folders.gl_pathv[i]);
    if (maker) diagnose_card(folders.gl_pathv[i], maker, callback, user_data);
  }
  globfree(&folders);
}
