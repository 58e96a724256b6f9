#include "integrations/ggml/kernels.h"

#include "gpu_kernels.h"
#include "processor_kernels.h"
#include "tensor_core_kernels.h"

#if defined(__x86_64__)
#define HOST_HAS(instructions) __builtin_cpu_supports(instructions)
#else
#define HOST_HAS(instructions) false
#endif

static bool is_processor_through(anydev_device *device, const char *api) {
  anydev_native_device native = {.struct_size = sizeof native};
  return anydev_device_get_info(device)->is_host_processor &&
         anydev_device_get_native(device, &native) == ANYDEV_OK && strcmp(native.api, api) == 0;
}

bool is_cpu_backend(anydev_device *device) {
  return is_processor_through(device, "host");
}

// The variable lets a machine test the kernels that are meant for others.
static bool is_asked_for(const char *form) {
  const char *value = getenv("GGML_ANYDEV_KERNELS");
  return value && strcmp(value, form) == 0;
}

struct wanted {
  const char *name;
  struct kernel *kernel;
  bool is_optional;
};
#define NEEDED(name) {#name, &kernels->name, false},

static bool fits(const anydev_kernel_info *kernel, const anydev_device_info *device) {
  return kernel->local_memory_bytes <= device->local_memory_bytes &&
         (!kernel->max_group_size || kernel->required_group[0] <= kernel->max_group_size);
}

static anydev_status find_all(anydev_device *device, struct kernels *kernels,
                              anydev_program *program, const struct wanted *wanted, size_t count) {
  for (size_t i = 0; i < count; i++) {
    struct kernel *kernel = wanted[i].kernel;
    anydev_kernel_info info = {.struct_size = sizeof info};
    TRY(anydev_kernel_get(program, wanted[i].name, &kernel->handle));
    TRY(anydev_kernel_get_info(kernel->handle, &info));
    kernel->lanes = info.required_group[0];
    if (fits(&info, anydev_device_get_info(device))) continue;
    kernel->handle = NULL;
    if (!wanted[i].is_optional) kernels->misfit = wanted[i].name;
  }
  return ANYDEV_OK;
}

static anydev_status find_for_processor(anydev_device *device, struct kernels *kernels) {
  bool is_wide = anydev_device_get_info(device)->is_host_processor && HOST_HAS("avx512vl") &&
                 !is_asked_for("narrow");
  bool multiplies_bytes = is_cpu_backend(device) && HOST_HAS("avx2");
  const struct wanted wanted[] = {
      {"attend_strips", &kernels->attend_strips, true},
      {is_wide ? "wide_matmul" : "matmul", &kernels->matmul, false},
      {is_wide ? "wide_byte_matmul" : "byte_matmul", &kernels->byte_matmul, true}};
  return find_all(device, kernels, kernels->program, wanted, COUNT_OF(wanted) - !multiplies_bytes);
}

static anydev_status load_plain(anydev_device *device, struct kernels *kernels) {
  bool for_processors = kernels->are_for_processors;
  TRY(anydev_program_create(
      device, ANYDEV_FORMAT_BUNDLE, for_processors ? processor_kernels : gpu_kernels,
      for_processors ? processor_kernels_size : gpu_kernels_size, NULL, &kernels->program));
#define MATVEC(format) {"matvec_" #format, &kernels->matvec[format], false},
  const struct wanted wanted[] = {EACH_PLAIN_KERNEL(NEEDED) EACH_WEIGHT_FORMAT(MATVEC)};
  TRY(find_all(device, kernels, kernels->program, wanted, COUNT_OF(wanted)));
  if (for_processors) return find_for_processor(device, kernels);
#define SIBLINGS(format) {"siblings_" #format, &kernels->siblings[format], false},
  const struct wanted for_gpus[] = {NEEDED(attend_halves) NEEDED(join_spans) NEEDED(rope_and_cache)
                                        EACH_WEIGHT_FORMAT(SIBLINGS)};
  return find_all(device, kernels, kernels->program, for_gpus, COUNT_OF(for_gpus));
}

static anydev_status load_for_tensor_cores(anydev_device *device, struct kernels *kernels) {
  // A second stage pays only if a compute unit still has room for three teams.
  const anydev_device_info *info = anydev_device_get_info(device);
  bool is_roomy = info->local_memory_bytes >= MATRIX_STAGE_BYTES(TILE_ROWS) * 2 * 3;
  kernels->matrix_stages = is_roomy && info->type == ANYDEV_DEVICE_GPU ? 2 : 1;
  TRY(anydev_program_create(device, ANYDEV_FORMAT_BUNDLE, tensor_core_kernels,
                            tensor_core_kernels_size, NULL, &kernels->matrix_program));
#define MATMUL(format) {"matmul_" #format, &kernels->matrix_matmul[format], true},
  const struct wanted wanted[] = {
      {"halve_inputs", &kernels->halve_inputs, false},
      {"attend_tiles", &kernels->attend_tiles, true},
      EACH_MATRIX_FORMAT(MATMUL){"matmul_wide", &kernels->matmul_wide, true}};
  return find_all(device, kernels, kernels->matrix_program, wanted, COUNT_OF(wanted) - !is_roomy);
}

anydev_status kernels_load(anydev_device *device, struct kernels *kernels) {
  const anydev_device_info *info = anydev_device_get_info(device);
  // Vulkan's software drivers have the limits of a GPU.
  bool is_processor = info->type == ANYDEV_DEVICE_CPU && !is_processor_through(device, "vulkan");
  kernels->are_for_processors = is_processor && !is_asked_for("gpu");
  kernels->compute_units = info->compute_units ? info->compute_units : 16; // if it does not say
  anydev_status status = load_plain(device, kernels);
  uint64_t needed = is_asked_for("matrix") ? ANYDEV_FEATURE_MATRIX : ANYDEV_FEATURE_TENSOR_CORES;
  if (status == ANYDEV_OK && info->features & needed)
    status = load_for_tensor_cores(device, kernels);
  if (status != ANYDEV_OK) kernels_unload(kernels);
  return status;
}

void kernels_unload(struct kernels *kernels) {
  anydev_program_destroy(kernels->program);
  anydev_program_destroy(kernels->matrix_program);
  *kernels = (struct kernels){0};
}
