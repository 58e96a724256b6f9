// From a kernel's SPIR-V to pipelines. Vulkan fixes the size of a group and of its local memory in
// a pipeline, so each is made when a launch first needs it.
#include <stdlib.h>
#include <string.h>

#include "formats/vulkan_block.h"
#include "plugins/common/saved.h"
#include "plugins/common/spirv_encoding.h"
#include "plugins/vulkan/backend.h"

struct pipeline {
  struct pipeline *next;
  struct shape shape;
  VkPipeline handle;
};

enum {
  CAPABILITY_FLOAT_64 = 10,
  CAPABILITY_INT_64_ATOMICS = 12,
  CAPABILITY_SUB_GROUPS = 61,
  CAPABILITY_BALLOT = 64,
  CAPABILITY_SHUFFLE = 65,
  CAPABILITY_16_BIT_STORAGE = 4433,
  CAPABILITY_8_BIT_STORAGE = 4448,
  CAPABILITY_DOT_PRODUCT = 6019,
};

// ---- Checking

// NULL if the device has it.
static const char *lack_of(const struct abilities *has, uint32_t capability) {
  switch (capability) {
    case CAPABILITY_FLOAT_64:
      return has->features.features.shaderFloat64 ? NULL : "double precision (shaderFloat64)";
    case CAPABILITY_INT_64_ATOMICS:
      return has->features_12.shaderBufferInt64Atomics
                 ? NULL
                 : "64-bit atomics (shaderBufferInt64Atomics)";
    case CAPABILITY_SUB_GROUPS:
    case CAPABILITY_BALLOT:
    case CAPABILITY_SHUFFLE:
      return has->has_sub_groups ? NULL
                                 : "sub-groups of 8 to 32 work-items, with shuffles and ballots";
    case CAPABILITY_16_BIT_STORAGE:
      return has->features_11.storageBuffer16BitAccess
                 ? NULL
                 : "16-bit loads and stores (storageBuffer16BitAccess)";
    case CAPABILITY_8_BIT_STORAGE:
      return has->features_12.storageBuffer8BitAccess
                 ? NULL
                 : "8-bit loads and stores (storageBuffer8BitAccess)";
    case CAPABILITY_DOT_PRODUCT:
      return has->dot_products.shaderIntegerDotProduct
                 ? NULL
                 : "integer dot products (shaderIntegerDotProduct)";
    default:
      return NULL;
  }
}

// A module starts with its capabilities. Returns 0 after the last.
static uint32_t capability_at(struct slice spirv, size_t index) {
  size_t at = HEADER_WORDS + 2 * index;
  bool is_one =
      at + 2 <= spirv.length / 4 && vulkan_word_at(spirv, at) == (2 << 16 | OP_CAPABILITY);
  return is_one ? vulkan_word_at(spirv, at + 1) : 0;
}

// The index of the first word of the first such instruction, or 0.
static size_t find_instruction(struct slice spirv, uint32_t opcode) {
  for (size_t at = HEADER_WORDS; at < spirv.length / 4;) {
    uint32_t word = vulkan_word_at(spirv, at);
    if (!length_of(&word) || length_of(&word) > spirv.length / 4 - at) return 0;
    if (opcode_of(&word) == opcode) return length_of(&word) > 1 ? at : 0;
    at += length_of(&word);
  }
  return 0;
}

anydev_status check_kernel(const anydev_plugin_device *device, const struct vulkan_kernel *kernel) {
  if (kernel->problem[0])
    return fail(ANYDEV_ERROR_BUILD, "kernel \"%s\" %s", kernel->name, kernel->problem);
  if (!find_instruction(kernel->spirv, OP_EXECUTION_MODE)) return fail_damaged_binary();
  for (size_t i = 0; capability_at(kernel->spirv, i); i++) {
    const char *lack = lack_of(&device->has, capability_at(kernel->spirv, i));
    if (lack)
      return fail(ANYDEV_ERROR_BUILD, "kernel \"%s\" needs %s, which the device lacks",
                  kernel->name, lack);
  }
  return ANYDEV_OK;
}

// ---- The module

static bool uses_doubles(struct slice spirv) {
  size_t i = 0;
  while (capability_at(spirv, i) && capability_at(spirv, i) != CAPABILITY_FLOAT_64) {
    i++;
  }
  return capability_at(spirv, i);
}

// Unless it is told otherwise, a driver may round as it likes, and drop infinities, the sign of
// zero and denormals. It may only be told what it has offered.
static void ask_for_exactness(const struct abilities *has, struct slice spirv,
                              struct buffer *module) {
  const VkPhysicalDeviceVulkan12Properties *offer = &has->properties_12;
  const VkShaderFloatControlsIndependence tied = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  const struct {
    uint32_t capability, mode;
    bool for_floats, for_doubles, is_tied;
  } controls[] = {
      {4464, 4459, offer->shaderDenormPreserveFloat32, offer->shaderDenormPreserveFloat64,
       offer->denormBehaviorIndependence == tied},
      {4466, 4461, offer->shaderSignedZeroInfNanPreserveFloat32,
       offer->shaderSignedZeroInfNanPreserveFloat64, false},
      {4467, 4462, offer->shaderRoundingModeRTEFloat32, offer->shaderRoundingModeRTEFloat64,
       offer->roundingModeIndependence == tied},
  };
  size_t modes = find_instruction(spirv, OP_EXECUTION_MODE);
  uint32_t entry = vulkan_word_at(spirv, modes + 1);
  bool has_doubles = uses_doubles(spirv);
  buffer_append(module, spirv.start, spirv.length);
  for (size_t i = 0; i < COUNT_OF(controls); i++) {
    if (has_doubles && controls[i].is_tied && controls[i].for_floats != controls[i].for_doubles)
      continue;
    for (uint32_t bits = 32; bits <= (has_doubles ? 64 : 32); bits += 32) {
      if (!(bits == 32 ? controls[i].for_floats : controls[i].for_doubles)) continue;
      const uint32_t mode[] = {4 << 16 | OP_EXECUTION_MODE, entry, controls[i].mode, bits};
      const uint32_t capability[] = {2 << 16 | OP_CAPABILITY, controls[i].capability};
      void *room = buffer_insert(module, modes * 4, sizeof mode);
      if (room) memcpy(room, mode, sizeof mode);
      room = buffer_insert(module, HEADER_WORDS * sizeof(uint32_t), sizeof capability);
      if (room) memcpy(room, capability, sizeof capability);
      modes += COUNT_OF(capability);
    }
  }
}

static anydev_status create_module(const anydev_plugin_kernel *kernel, VkShaderModule *module) {
  anydev_plugin_device *device = kernel->program->device;
  struct buffer words = {0};
  ask_for_exactness(&device->has, kernel->code.spirv, &words);
  VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = words.size,
                                   .pCode = BUFFER_ITEMS(&words, uint32_t)};
  anydev_status status = buffer_status(&words);
  if (status == ANYDEV_OK) status = CALL(device, vkCreateShaderModule, &info, NULL, module);
  buffer_free(&words);
  return status;
}

// ---- Pipelines

static anydev_status compile(const anydev_plugin_kernel *kernel, struct shape shape,
                             VkPipeline *pipeline) {
  anydev_plugin_device *device = kernel->program->device;
  const struct abilities *has = &device->has;
  VkDriverId driver = has->properties_12.driverID;
  const uint32_t settings[VULKAN_SETTING_COUNT] = {
      [VULKAN_group_x] = shape.group[0],
      [VULKAN_group_y] = shape.group[1],
      [VULKAN_group_z] = shape.group[2],
      [VULKAN_group_size] = shape.group[0] * shape.group[1] * shape.group[2],
      [VULKAN_local_words] = shape.local_words,
      [VULKAN_sub_group_size] = has->sub_group_size,
      [VULKAN_is_known_to_fuse] = driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY,
      [VULKAN_leaves_loops_late] = driver == VK_DRIVER_ID_MESA_LLVMPIPE,
      [VULKAN_loads_unasked] = driver == VK_DRIVER_ID_MESA_LLVMPIPE,
      [VULKAN_may_cut_loops] = driver == VK_DRIVER_ID_MESA_LLVMPIPE,
  };
  VkSpecializationMapEntry entries[VULKAN_SETTING_COUNT];
  for (uint32_t i = 0; i < VULKAN_SETTING_COUNT; i++) {
    entries[i] = (VkSpecializationMapEntry){i, i * 4, 4};
  }
  VkSpecializationInfo specialised = {VULKAN_SETTING_COUNT, entries, sizeof settings, settings};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
      TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO),
      .requiredSubgroupSize = has->sub_group_size};
  VkComputePipelineCreateInfo info = {
      TYPE(COMPUTE_PIPELINE_CREATE_INFO),
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                .pNext = has->sets_sub_group_size ? &size : NULL,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main",
                .pSpecializationInfo = &specialised},
      .layout = device->layout};
  TRY(create_module(kernel, &info.stage.module));
  VkResult result = device->api.vkCreateComputePipelines(device->handle, kernel->program->cache, 1,
                                                         &info, NULL, pipeline);
  DESTROY(device, ShaderModule, info.stage.module);
  if (result != VK_ERROR_UNKNOWN) return vulkan_check("vkCreateComputePipelines", result);
  return fail(ANYDEV_ERROR_BUILD,
              "the driver could not compile kernel \"%s\"; it gives no reason, but this is how it "
              "refuses more than a few KiB of private memory",
              kernel->code.name);
}

static bool find_pipeline(anydev_plugin_kernel *kernel, struct shape shape, VkPipeline *pipeline) {
  for (const struct pipeline *each = kernel->pipelines; each; each = each->next) {
    if (memcmp(&each->shape, &shape, sizeof shape) != 0) continue;
    *pipeline = each->handle;
    return true;
  }
  return false;
}

static anydev_status add_pipeline(anydev_plugin_kernel *kernel, struct shape shape,
                                  VkPipeline *pipeline) {
  struct pipeline *added = malloc(sizeof *added);
  if (!added) return fail_no_memory();
  anydev_status status = compile(kernel, shape, pipeline);
  if (status != ANYDEV_OK) {
    free(added);
    return status;
  }
  *added = (struct pipeline){kernel->pipelines, shape, *pipeline};
  kernel->pipelines = added;
  return ANYDEV_OK;
}

anydev_status pipeline_for(anydev_plugin_kernel *kernel, struct shape shape, VkPipeline *pipeline) {
  if (find_pipeline(kernel, shape, pipeline)) return ANYDEV_OK;
  os_lock(&kernel->lock);
  anydev_status status =
      find_pipeline(kernel, shape, pipeline) ? ANYDEV_OK : add_pipeline(kernel, shape, pipeline);
  os_unlock(&kernel->lock);
  return status;
}

void pipelines_destroy(anydev_plugin_kernel *kernel) {
  for (struct pipeline *each = kernel->pipelines, *next; each; each = next) {
    next = each->next;
    DESTROY(kernel->program->device, Pipeline, each->handle);
    free(each);
  }
}
