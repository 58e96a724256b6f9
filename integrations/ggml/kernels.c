#include "integrations/ggml/kernels.h"

#include "gpu_kernels.h"
#include "processor_kernels.h"

static bool has_wide_registers(const anydev_device_info *info) {
#if defined(__x86_64__)
  return info->is_host_processor && __builtin_cpu_supports("avx512vl");
#else
  (void)info;
  return false;
#endif
}

// Either form runs anywhere, and the variable lets a machine without a GPU test both.
static bool prefers_processor_form(const anydev_device_info *info) {
  const char *form = getenv("GGML_ANYDEV_KERNELS");
  return info->type == ANYDEV_DEVICE_CPU && !(form && strcmp(form, "gpu") == 0);
}

static anydev_status find_kernels(const anydev_device_info *device, struct kernels *kernels) {
#define NAMED(name) {#name, &kernels->name},
#define FOR_FORMAT(format) {"matvec_" #format, &kernels->matvec[format]},
  const struct {
    const char *name;
    anydev_kernel **kernel;
  } wanted[] = {EACH_PLAIN_KERNEL(NAMED) EACH_WEIGHT_FORMAT(FOR_FORMAT)};
  for (size_t i = 0; i < COUNT_OF(wanted); i++) {
    TRY(anydev_kernel_get(kernels->program, wanted[i].name, wanted[i].kernel));
  }
  if (kernels->are_for_processors && has_wide_registers(device)) {
    TRY(anydev_kernel_get(kernels->program, "wide_matmul", &kernels->matmul));
  }
  anydev_kernel_info info = {.struct_size = sizeof info};
  TRY(anydev_kernel_get_info(kernels->map, &info));
  kernels->lanes = info.required_group[0];
  return ANYDEV_OK;
}

anydev_status kernels_load(anydev_device *device, struct kernels *kernels) {
  const anydev_device_info *info = anydev_device_get_info(device);
  bool for_processors = kernels->are_for_processors = prefers_processor_form(info);
  TRY(anydev_program_create(
      device, ANYDEV_FORMAT_BUNDLE, for_processors ? processor_kernels : gpu_kernels,
      for_processors ? processor_kernels_size : gpu_kernels_size, NULL, &kernels->program));
  anydev_status status = find_kernels(info, kernels);
  if (status != ANYDEV_OK) kernels_unload(kernels);
  return status;
}

void kernels_unload(struct kernels *kernels) {
  anydev_program_destroy(kernels->program);
  kernels->program = NULL;
}
