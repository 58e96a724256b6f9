#include "plugins/opencl/features.h"

#include "plugins/common/features.h"

// Of cl_ext_float_atomics, which older headers lack. The bits are add and min_max, in global and
// in local memory.
enum { DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES = 0x4231, FP_ATOMIC_ARITHMETIC = 6 << 16 | 6 };

// A device has a feature if it has all the extensions and optional features of one of its rows.
static const struct {
  uint64_t feature;
  const char *names[4];
} needs[] = {
    {ANYDEV_FEATURE_GENERIC_ADDRESS_SPACE, {"__opencl_c_generic_address_space"}},
    {ANYDEV_FEATURE_C11_ATOMICS,
     {"__opencl_c_atomic_order_acq_rel", "__opencl_c_atomic_order_seq_cst",
      "__opencl_c_atomic_scope_device"}},
    {ANYDEV_FEATURE_INT64_ATOMICS, {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}},
    {ANYDEV_FEATURE_SUB_GROUPS, {"__opencl_c_subgroups"}},
    {ANYDEV_FEATURE_SUB_GROUPS, {"cl_khr_subgroups"}},
    {ANYDEV_FEATURE_SUB_GROUP_SHUFFLE, {"cl_khr_subgroup_shuffle"}},
    {ANYDEV_FEATURE_SUB_GROUP_BALLOT, {"cl_khr_subgroup_ballot"}},
    {ANYDEV_FEATURE_WORK_GROUP_COLLECTIVES, {"__opencl_c_work_group_collective_functions"}},
    {ANYDEV_FEATURE_INTEGER_DOT_PRODUCT,
     {"__opencl_c_integer_dot_product_input_4x8bit",
      "__opencl_c_integer_dot_product_input_4x8bit_packed"}},
};

static uint64_t features_in(const char *names) {
  uint64_t features = 0;
  for (size_t i = 0; i < COUNT_OF(needs); i++) {
    const char *const *name = needs[i].names;
    while (*name && text_has_word(names, *name)) {
      name++;
    }
    if (!*name) features |= needs[i].feature;
  }
  return features;
}

static bool has_float_atomics(const struct opencl_api *api, cl_device_id device,
                              const char *extensions) {
  cl_bitfield abilities = 0;
  if (!text_has_word(extensions, "cl_ext_float_atomics")) return false;
  api->clGetDeviceInfo(device, DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES, sizeof abilities, &abilities,
                       NULL);
  return (abilities & FP_ATOMIC_ARITHMETIC) == FP_ATOMIC_ARITHMETIC;
}

// Only a driver of OpenCL 3.0 has the list of versions. In the older text, it names the last one
// that is compatible with all before it, which 3.0 need not be.
static anydev_status read_versions(const struct opencl_api *api, cl_device_id device,
                                   uint64_t *features) {
  struct buffer text = {0};
  struct buffer versions = {0};
  opencl_query_device(api, device, CL_DEVICE_OPENCL_C_VERSION, &text);
  opencl_query_device(api, device, CL_DEVICE_OPENCL_C_ALL_VERSIONS, &versions);
  if (text_starts_with(buffer_text(&text), "OpenCL C 2.")) *features |= FEATURES_OF_2_0;
  const cl_name_version *each = BUFFER_ITEMS(&versions, cl_name_version);
  for (size_t i = 0; i < BUFFER_COUNT(&versions, cl_name_version); i++) {
    if (CL_VERSION_MAJOR(each[i].version) == 3) *features |= ANYDEV_FEATURE_OPENCL_C_3;
  }
  bool failed = text.failed || versions.failed;
  buffer_free(&text);
  buffer_free(&versions);
  return failed ? fail_no_memory() : ANYDEV_OK;
}

static anydev_status read_names(const struct opencl_api *api, cl_device_id device,
                                const char *extensions, uint64_t *features) {
  struct buffer options = {0};
  struct buffer names = {0};
  if (*features & ANYDEV_FEATURE_OPENCL_C_3) {
    opencl_query_device(api, device, CL_DEVICE_OPENCL_C_FEATURES, &options);
  }
  buffer_print(&names, "%s", extensions);
  const cl_name_version *each = BUFFER_ITEMS(&options, cl_name_version);
  for (size_t i = 0; i < BUFFER_COUNT(&options, cl_name_version); i++) {
    buffer_print(&names, " %.*s", (int)sizeof each[i].name, each[i].name);
  }
  *features |= features_in(buffer_text(&names));
  bool failed = options.failed || names.failed;
  buffer_free(&options);
  buffer_free(&names);
  return failed ? fail_no_memory() : ANYDEV_OK;
}

anydev_status features_read(const struct opencl_api *api, cl_device_id device,
                            const char *extensions, uint64_t *features) {
  size_t printf_bytes = 0;
  api->clGetDeviceInfo(device, CL_DEVICE_PRINTF_BUFFER_SIZE, sizeof printf_bytes, &printf_bytes,
                       NULL);
  *features = printf_bytes ? ANYDEV_FEATURE_PRINTF : 0;
  cl_bool has_images = CL_FALSE;
  api->clGetDeviceInfo(device, CL_DEVICE_IMAGE_SUPPORT, sizeof has_images, &has_images, NULL);
  if (has_images) *features |= ANYDEV_FEATURE_IMAGES;
  if (has_float_atomics(api, device, extensions)) *features |= ANYDEV_FEATURE_FLOAT_ATOMICS;
  TRY(read_versions(api, device, features));
  return read_names(api, device, extensions, features);
}
