#include "cli/doctor/hardware.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/os/pci_bus.h"

enum { DISPLAY_CLASS = 0x03, ACCELERATOR_CLASS = 0x12 };

// Others make display chips that cannot compute, such as a server's console.
static const struct maker {
  unsigned number;
  const char *name;
  const char *advice;
} makers[] = {
    {0x10de, "NVIDIA",
     "install NVIDIA's driver (Debian's nvidia-driver and libcuda1) and check it with nvidia-smi;"
     " a container must be started with the GPU passed in"},
    {0x8086, "Intel",
     "install Intel's compute runtime (Debian's intel-opencl-icd and libze1); a container needs "
     "/dev/dri"},
    {0x1002, "AMD",
     "install ROCm's HIP runtime, or Debian's mesa-vulkan-drivers; a container "
     "needs /dev/dri and /dev/kfd"},
};

static const struct maker *maker_of(const struct pci_card *card) {
  if (card->base_class != DISPLAY_CLASS && card->base_class != ACCELERATOR_CLASS) return NULL;
  for (size_t i = 0; i < COUNT_OF(makers); i++) {
    if (makers[i].number == card->vendor) return &makers[i];
  }
  return NULL;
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

static void diagnose_card(const struct pci_card *card, void *callback) {
  const struct maker *maker = maker_of(card);
  if (!maker) return;
  const char *route = listed_route_to(card->address, maker);
  char detail[512];
  snprintf(detail, sizeof detail, "%s device %04x, kernel driver %.64s, %s%s", maker->name,
           card->device, card->kernel_driver ? card->kernel_driver : "none",
           route ? "listed as " : "not listed", route ? route : "");
  char advice[512];
  snprintf(advice, sizeof advice, "%s%s",
           is_anything_left_out() ? "unless your settings leave it out, " : "", maker->advice);
  anydev_finding finding = {
      sizeof finding,      "hardware", "", card->address, route ? "ok" : "missing", detail, "",
      route ? "" : advice, 0};
  (*(anydev_finding_callback *)callback)(&finding, NULL);
}

void diagnose_hardware(anydev_finding_callback callback) {
  os_visit_pci_cards(diagnose_card, &callback);
}
