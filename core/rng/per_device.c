#include "core/rng/per_device.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/common/error.h"
#include "core/device/device.h"
#include "core/program/targets.h"
#include "core/rng/bundles.h"
#include "core/rng/host.h"

// formulas.h, soft_double.cl and kernels.cl, embedded by the build.
extern const char rng_source[];

struct rng_device *rng_device_of(const anydev_device *device) {
  static struct rng_device all[MAX_DEVICES];
  return &all[device->index];
}

enum route route_for(const anydev_device *device) {
  uint32_t formats = anydev_device_get_info(device)->formats;
  if (formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST)) return BY_HOST_FUNCTIONS;
  return formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_BUNDLE) ? BY_OPENCL_C : BY_COPIES;
}

static size_t usual_width(enum engine engine) {
  return engine == MT19937 ? TWISTER_LAG : WIDEST_GROUP;
}

// CMakeLists.txt gives the bundles the same options.
static anydev_status compile(const anydev_rng *rng, enum output output, struct rng_kernel *built) {
  enum engine engine = rng->stream.engine;
  const char *type = output_size(output) == sizeof(double) ? "double" : "float";
  if (output == BITS) type = "uint";
  char options[256];
  snprintf(
      options, sizeof options,
      "-DENGINE=%d -DIS_TWISTER=%d -DOUTPUT=%d -DVALUE=%s -DQUAD=%s4 -DHAS_FP64=%d -DWIDTH=%zu "
      "-DIS_PTX=%d -w",
      engine, engine == MT19937, output, type, type, anydev_device_get_info(rng->device)->has_fp64,
      built->width, targets_include(rng->device, "ptx"));
  return anydev_program_create(rng->device, ANYDEV_FORMAT_OPENCL_C, rng_source, 0, options,
                               &built->program);
}

// Makes no program for a device that takes neither the bundle nor source.
static anydev_status create(const anydev_rng *rng, enum output output, struct rng_kernel *built) {
  TRY(device_require(rng->device));
  const anydev_device_info *info = anydev_device_get_info(rng->device);
  const struct rng_bundle *bundle = &rng_bundles[rng->stream.engine][output];
  if (bundle->data && info->has_fp64 && built->width == usual_width(rng->stream.engine) &&
      targets_include(rng->device, "ptx")) {
    return anydev_program_create(rng->device, ANYDEV_FORMAT_BUNDLE, bundle->data, *bundle->size,
                                 NULL, &built->program);
  }
  return info->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C) ? compile(rng, output, built)
                                                                   : ANYDEV_OK;
}

// A driver tells how wide a kernel's groups may be only once it has built it.
static anydev_status build(const anydev_rng *rng, enum output output, struct rng_kernel *built) {
  if (rng->route == BY_HOST_FUNCTIONS) {
    built->width = 1;
    TRY(host_program_create(rng->device, rng->stream.engine, output, &built->program));
    return anydev_kernel_get(built->program, "generate", &built->kernel);
  }
  bool is_twister = rng->stream.engine == MT19937;
  uint64_t widest = anydev_device_get_info(rng->device)->max_group_dims[0];
  built->width = usual_width(rng->stream.engine);
  if (widest && widest < built->width) built->width = widest;
  while (!is_twister || built->width == TWISTER_LAG) {
    anydev_kernel_info info = {.struct_size = sizeof info};
    TRY(create(rng, output, built));
    if (!built->program) break;
    TRY(anydev_kernel_get(built->program, "generate", &built->kernel));
    TRY(anydev_kernel_get_info(built->kernel, &info));
    if (!info.max_group_size || built->width <= info.max_group_size) return ANYDEV_OK;
    anydev_program_destroy(built->program);
    *built = (struct rng_kernel){.width = info.max_group_size};
  }
  return ANYDEV_OK;
}

static void destroy(struct rng_kernel *kernel) {
  for (struct rng_kernel *earlier; kernel; kernel = earlier) {
    earlier = atomic_load(&kernel->earlier);
    anydev_program_destroy(kernel->program);
    free(kernel);
  }
}

anydev_status rng_kernel_get(const anydev_rng *rng, enum output output,
                             struct rng_kernel **kernel) {
  struct rng_device *kept = rng_device_of(rng->device);
  _Atomic(struct rng_kernel *) *slot = &kept->kernels[rng->stream.engine][output];
  if (rng->device->info.is_isolated) atomic_fetch_add(&kept->users, 1);
  unsigned generation = device_generation(rng->device);
  *kernel = atomic_load(slot);
  if (*kernel && (*kernel)->generation == generation) return ANYDEV_OK;
  struct rng_kernel *built = calloc(1, sizeof *built);
  if (!built) return fail_no_memory();
  anydev_status status = build(rng, output, built);
  built->generation = generation;
  atomic_init(&built->earlier, *kernel);
  if (status == ANYDEV_OK && atomic_compare_exchange_strong(slot, kernel, built)) {
    *kernel = built;
    return ANYDEV_OK;
  }
  atomic_init(&built->earlier, NULL);
  destroy(built);
  return status;
}

void rng_kernel_put(const anydev_rng *rng, struct rng_kernel *kernel) {
  if (!rng->device->info.is_isolated) return;
  atomic_uint *users = &rng_device_of(rng->device)->users;
  if (kernel && atomic_load(users) == 1) destroy(atomic_exchange(&kernel->earlier, NULL));
  atomic_fetch_sub(users, 1);
}
