#include "integrations/ggml/kernels.h"

#include "gpu_kernels.h"
#include "processor_kernels.h"
#include "tensor_core_kernels.h"

static bool has_wide_registers(const anydev_device_info *info) {
#if defined(__x86_64__)
  return info->is_host_processor && __builtin_cpu_supports("avx512vl");
#else
  (void)info;
  return false;
#endif
}

// The variable lets a machine without a GPU test the kernels that are meant for one.
static bool is_asked_for(const char *form) {
  const char *value = getenv("GGML_ANYDEV_KERNELS");
  return value && strcmp(value, form) == 0;
}

struct wanted {
  const char *name;
  struct kernel *kernel;
};
#define NAMED(name) {#name, &kernels->name},

static anydev_status find_all(anydev_program *program, const struct wanted *wanted, size_t count) {
  for (size_t i = 0; i < count; i++) {
    struct kernel *kernel = wanted[i].kernel;
    anydev_kernel_info info = {.struct_size = sizeof info};
    TRY(anydev_kernel_get(program, wanted[i].name, &kernel->handle));
    TRY(anydev_kernel_get_info(kernel->handle, &info));
    kernel->lanes = info.required_group[0];
  }
  return ANYDEV_OK;
}

static anydev_status load_plain(anydev_device *device, struct kernels *kernels) {
  bool for_processors = kernels->are_for_processors;
  TRY(anydev_program_create(
      device, ANYDEV_FORMAT_BUNDLE, for_processors ? processor_kernels : gpu_kernels,
      for_processors ? processor_kernels_size : gpu_kernels_size, NULL, &kernels->program));
#define MATVEC(format) {"matvec_" #format, &kernels->matvec[format]},
  const struct wanted wanted[] = {EACH_PLAIN_KERNEL(NAMED) EACH_WEIGHT_FORMAT(MATVEC)};
  TRY(find_all(kernels->program, wanted, COUNT_OF(wanted)));
  if (!for_processors || !has_wide_registers(anydev_device_get_info(device))) return ANYDEV_OK;
  return find_all(kernels->program, &(struct wanted){"wide_matmul", &kernels->matmul}, 1);
}

static anydev_status load_for_tensor_cores(anydev_device *device, struct kernels *kernels) {
  TRY(anydev_program_create(device, ANYDEV_FORMAT_BUNDLE, tensor_core_kernels,
                            tensor_core_kernels_size, NULL, &kernels->matrix_program));
#define MATMUL(format) {"matmul_" #format, &kernels->matrix_matmul[format]},
  const struct wanted wanted[] = {NAMED(halve_inputs) NAMED(attend_tiles)
                                      EACH_MATRIX_FORMAT(MATMUL)};
  return find_all(kernels->matrix_program, wanted, COUNT_OF(wanted));
}

anydev_status kernels_load(anydev_device *device, struct kernels *kernels) {
  const anydev_device_info *info = anydev_device_get_info(device);
  bool is_processor = info->type == ANYDEV_DEVICE_CPU;
  kernels->are_for_processors = is_processor && !is_asked_for("gpu");
  anydev_status status = load_plain(device, kernels);
  if (status == ANYDEV_OK && info->features & ANYDEV_FEATURE_MATRIX &&
      (!is_processor || is_asked_for("matrix"))) {
    status = load_for_tensor_cores(device, kernels);
  }
  if (status != ANYDEV_OK) kernels_unload(kernels);
  return status;
}

void kernels_unload(struct kernels *kernels) {
  anydev_program_destroy(kernels->program);
  anydev_program_destroy(kernels->matrix_program);
  *kernels = (struct kernels){0};
}
