// A Vulkan device: its launches against the raw driver's, and three kernels against another route
// to the same card. Usage: vulkan SOURCE_FOLDER SELECTOR [PEER]
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "peer.h"

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

// ---- The raw driver. As in anydev, each dispatch waits for the one before, and they go in
// batches.

enum { BATCH_COUNT = 32, BATCH_LENGTH = 128, PUSHED_BYTES = 12 };

struct raw {
  VkDevice device;
  VkQueue queue;
  VkSemaphore semaphore;
  uint64_t submitted;
  VkPipelineLayout layout;
  VkPipeline pipeline;
  VkCommandPool pools[BATCH_COUNT];
  VkCommandBuffer batches[BATCH_COUNT];
};

// clang-format off
static const uint32_t empty_shader[] = {
    0x07230203, 0x10000, 0, 5, 0,
    2 << 16 | 17, 1,                   // OpCapability Shader
    3 << 16 | 14, 0, 1,                // OpMemoryModel Logical GLSL450
    5 << 16 | 15, 5, 1, 0x6e69616d, 0, // OpEntryPoint GLCompute %1 "main"
    6 << 16 | 16, 1, 17, 1, 1, 1,      // OpExecutionMode %1 LocalSize 1 1 1
    2 << 16 | 19, 2,                   // %2 = OpTypeVoid
    3 << 16 | 33, 3, 2,                // %3 = OpTypeFunction %2
    5 << 16 | 54, 2, 1, 0, 3,          // %1 = OpFunction %2 None %3
    2 << 16 | 248, 4, 1 << 16 | 253, 1 << 16 | 56};
// clang-format on

// The same as the plugin takes: one that only computes, if there is one.
static uint32_t choose_family(VkPhysicalDevice physical) {
  VkQueueFamilyProperties families[16];
  uint32_t count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  for (uint32_t i = 0; i < count; i++) {
    if ((families[i].queueFlags & (VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT)) ==
        VK_QUEUE_COMPUTE_BIT)
      return i;
  }
  return 0;
}

static void create_pipeline(struct raw *raw) {
  VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSHED_BYTES};
  VkPipelineLayoutCreateInfo layout = {TYPE(PIPELINE_LAYOUT_CREATE_INFO),
                                       .pushConstantRangeCount = 1, .pPushConstantRanges = &pushed};
  MUST(vkCreatePipelineLayout(raw->device, &layout, NULL, &raw->layout));
  VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO),
                                     .codeSize = sizeof empty_shader, .pCode = empty_shader};
  VkComputePipelineCreateInfo info = {
      TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = raw->layout,
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = "main"}};
  MUST(vkCreateShaderModule(raw->device, &module, NULL, &info.stage.module));
  MUST(vkCreateComputePipelines(raw->device, VK_NULL_HANDLE, 1, &info, NULL, &raw->pipeline));
}

static void open_raw(struct raw *raw, VkPhysicalDevice physical) {
  uint32_t family = choose_family(physical);
  VkPhysicalDeviceVulkan12Features features = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                               .timelineSemaphore = VK_TRUE};
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = family,
                                   .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), &features, .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &queue};
  MUST(vkCreateDevice(physical, &info, NULL, &raw->device));
  vkGetDeviceQueue(raw->device, family, 0, &raw->queue);
  VkSemaphoreTypeCreateInfo timeline = {TYPE(SEMAPHORE_TYPE_CREATE_INFO),
                                        .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  MUST(vkCreateSemaphore(raw->device,
                         &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO), .pNext = &timeline},
                         NULL, &raw->semaphore));
  for (int i = 0; i < BATCH_COUNT; i++) {
    VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = family};
    MUST(vkCreateCommandPool(raw->device, &pool, NULL, &raw->pools[i]));
    VkCommandBufferAllocateInfo batch = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
                                         .commandPool = raw->pools[i], .commandBufferCount = 1};
    MUST(vkAllocateCommandBuffers(raw->device, &batch, &raw->batches[i]));
  }
  create_pipeline(raw);
}

static void await_raw(const struct raw *raw, uint64_t number) {
  VkSemaphoreWaitInfo info = {TYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1,
                              .pSemaphores = &raw->semaphore, .pValues = &number};
  MUST(vkWaitSemaphores(raw->device, &info, UINT64_MAX));
}

static void order_before(VkCommandBuffer batch, VkPipelineStageFlags stage,
                         VkAccessFlags accesses) {
  VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_SHADER_WRITE_BIT, accesses};
  vkCmdPipelineBarrier(batch, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, stage, 0, 1, &barrier, 0, NULL,
                       0, NULL);
}

static void submit_raw(struct raw *raw, size_t count) {
  uint64_t number = ++raw->submitted;
  VkCommandBuffer batch = raw->batches[number % BATCH_COUNT];
  if (number % (BATCH_COUNT / 2) == 0) await_raw(raw, number - BATCH_COUNT / 2);
  MUST(vkResetCommandPool(raw->device, raw->pools[number % BATCH_COUNT], 0));
  MUST(vkBeginCommandBuffer(
      batch, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                         .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT}));
  vkCmdBindPipeline(batch, VK_PIPELINE_BIND_POINT_COMPUTE, raw->pipeline);
  while (count--) {
    order_before(batch, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                 VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
    vkCmdPushConstants(batch, raw->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSHED_BYTES,
                       (char[PUSHED_BYTES]){0});
    vkCmdDispatch(batch, 1, 1, 1);
  }
  order_before(batch, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  MUST(vkEndCommandBuffer(batch));
  VkTimelineSemaphoreSubmitInfo numbers = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
                                           .signalSemaphoreValueCount = 1,
                                           .pSignalSemaphoreValues = &number};
  VkSubmitInfo info = {TYPE(SUBMIT_INFO),         &numbers,
                       .commandBufferCount = 1,   .pCommandBuffers = &batch,
                       .signalSemaphoreCount = 1, .pSignalSemaphores = &raw->semaphore};
  MUST(vkQueueSubmit(raw->queue, 1, &info, VK_NULL_HANDLE));
}

static void launch_raw(void *context, size_t repeats) {
  struct raw *raw = context;
  for (size_t done = 0; done < repeats; done += BATCH_LENGTH) {
    submit_raw(raw, repeats - done < BATCH_LENGTH ? repeats - done : BATCH_LENGTH);
  }
  await_raw(raw, raw->submitted);
}

static void launch_raw_and_sync(void *context, size_t repeats) {
  while (repeats--) {
    launch_raw(context, 1);
  }
}

// ---- anydev, with a kernel as empty as that shader, and those of `anydev bench`

struct work {
  const char *kernel;
  anydev_range range;
  size_t array_count, floats; // in each
  uint32_t value;
  float expected; // at the start of the first array, if the others are all 1
};

struct job {
  const struct work *work;
  anydev_queue *queue;
  anydev_kernel *kernel;
  anydev_arg args[4];
};

static char source[8192];

static void launch(void *context, size_t repeats) {
  const struct job *job = context;
  while (repeats--) {
    MUST(anydev_launch(job->queue, job->kernel, &job->work->range, job->args,
                       job->work->array_count + 1));
  }
  MUST(anydev_queue_sync(job->queue));
}

static void launch_and_sync(void *context, size_t repeats) {
  while (repeats--) {
    launch(context, 1);
  }
}

static struct job start_job(anydev_device *device, const struct work *work) {
  struct job job = {.work = work, .queue = anydev_default_queue(device)};
  anydev_program *program;
  MUST(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program));
  MUST(anydev_kernel_get(program, work->kernel, &job.kernel));
  void *array = NULL;
  for (size_t i = work->array_count; i--;) {
    MUST(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, work->floats * sizeof(float), &array));
    MUST(anydev_fill(job.queue, array, &(float){1}, sizeof(float), work->floats * sizeof(float)));
    job.args[i] = ANYDEV_PTR(array);
  }
  job.args[work->array_count] = anydev_arg_make(ANYDEV_ARG_VALUE, sizeof work->value, &work->value);
  launch(&job, 1);
  float first;
  MUST(anydev_copy(job.queue, &first, array, sizeof first) || anydev_queue_sync(job.queue));
  REQUIRE(first == work->expected);
  return job;
}

static void race_launches(anydev_device *device, const char *id) {
  static const struct work empty = {"nothing", {1, {1}, {1}}, 1, 1, 0, 1};
  static struct raw raw;
  struct job job = start_job(device, &empty);
  anydev_native_device native = {.struct_size = sizeof native};
  MUST(anydev_device_get_native(device, &native) || strcmp(native.api, "vulkan") != 0);
  open_raw(&raw, native.device);
  race_and_print(&(struct race){"launch on vulkan", id,
                                .contenders = {{"anydev", launch, .context = &job},
                                               {"raw Vulkan", launch_raw, .context = &raw}}});
  race_and_print(
      &(struct race){"launch + sync on vulkan", id,
                     .contenders = {{"anydev", launch_and_sync, .context = &job},
                                    {"raw Vulkan", launch_raw_and_sync, .context = &raw}}});
}

static void race_kernels(anydev_device *device, const char *id, anydev_device *peer) {
  bool is_gpu = anydev_device_get_info(device)->type == ANYDEV_DEVICE_GPU;
  uint32_t count = is_gpu ? 1 << 26 : 1 << 20;
  uint32_t order = is_gpu ? 2048 : 128;
  const struct work works[] = {
      {"triad", {1, {count}, {0}}, 3, count, 3, 4},
      {"reduce", {1, {count}, {256}}, 2, count, count, 256},
      {"gemm", {2, {order, order}, {16, 16}}, 3, (size_t)order * order, order, (float)order}};
  for (size_t i = 0; i < sizeof works / sizeof *works; i++) {
    struct job jobs[] = {start_job(device, &works[i]), start_job(peer, &works[i])};
    char name[32];
    snprintf(name, sizeof name, "%s on vulkan", works[i].kernel);
    race_and_print(&(struct race){
        name, id,
        .contenders = {{"anydev", launch, .context = &jobs[0]},
                       {anydev_device_get_info(peer)->id, launch, .context = &jobs[1]}}});
  }
}

int main(int argc, char **argv) {
  require_that(argc == 3 || argc == 4, "usage: vulkan SOURCE_FOLDER SELECTOR [PEER]");
  snprintf(source, sizeof source,
           "#include \"%s/cli/bench/kernels.cl\"\n"
           "kernel void nothing(global float *out, uint mark) {}\n",
           argv[1]);
  anydev_device *device;
  anydev_device *peer;
  MUST(anydev_device_find(argv[2], &device));
  const char *id = anydev_device_get_info(device)->id;
  race_launches(device, id);
  if (argc == 3) return EXIT_SUCCESS;
  MUST(anydev_device_find(argv[3], &peer));
  race_kernels(device, id, peer);
  return EXIT_SUCCESS;
}
