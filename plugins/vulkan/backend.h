// What the parts of the Vulkan plugin share.
#pragma once

#include <stdatomic.h>

#include "formats/vulkan_code.h"
#include "plugins/common/locks.h"
#include "plugins/common/prints.h"
#include "plugins/common/slots.h"
#include "plugins/vulkan/api.h"

DECLARE_USUAL_SLOTS(vulkan)
DECLARE_GRAPH_SLOTS(vulkan)
DECLARE_SLOT(vulkan, list_drivers)
DECLARE_SLOT(vulkan, available_memory)
DECLARE_SLOT(vulkan, native_memory)
DECLARE_SLOT(vulkan, import_release)
DECLARE_SLOT(vulkan, targets)
DECLARE_SLOT(vulkan, launch_offset)
DECLARE_SLOT(vulkan, copy_2d)

// A buffer with memory of its own. What is handed out starts at `skew`, to be aligned.
struct allocation {
  VkBuffer buffer;
  VkDeviceMemory memory; // none if it was imported
  size_t skew, size;
  VkDeviceAddress address;
  char *mapped; // or NULL
};

// What a device has. Its structs point at each other.
struct abilities {
  VkPhysicalDeviceFeatures2 features;
  VkPhysicalDeviceVulkan11Features features_11;
  VkPhysicalDeviceVulkan12Features features_12;
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot_products;
  VkPhysicalDeviceSubgroupSizeControlFeatures size_control;

  VkPhysicalDeviceProperties2 properties;
  VkPhysicalDeviceVulkan11Properties properties_11;
  VkPhysicalDeviceVulkan12Properties properties_12;
  VkPhysicalDeviceSubgroupSizeControlProperties sizes;
  VkPhysicalDevicePCIBusInfoPropertiesEXT bus;
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia_units;
  VkPhysicalDeviceShaderCoreProperties2AMD amd_units;

  VkPhysicalDeviceMemoryProperties memory;
  bool has_bus, has_budget;
  uint32_t family, lane_count, timestamp_bits; // of its queues that compute
  uint32_t heap;                               // of its own memory
  uint32_t sub_group_size;
  bool has_sub_groups, sets_sub_group_size;
  size_t max_group_size;
};

enum { MAX_LANES = 4 };

// One of the driver's queues. They are few, so ours share them.
struct lane {
  os_mutex lock;
  VkQueue queue;
};

struct anydev_plugin_device {
  // Filled in by discovery.
  struct vulkan_api api;
  VkInstance instance;
  VkPhysicalDevice physical;
  uint32_t ordinal;
  struct abilities has;

  VkDevice handle;
  VkPipelineLayout layout; // that of every kernel
  struct allocation fault; // see formats/vulkan_block.h
  struct lane lanes[MAX_LANES];
  atomic_uint next_lane;
};

#define CALL(device, function, ...) ASK(&(device)->api, function, (device)->handle, __VA_ARGS__)
#define DESTROY(device, kind, object) (device)->api.vkDestroy##kind((device)->handle, object, NULL)

// ---- discovery.c

// After a failure there is no instance.
anydev_status vulkan_find_device(const anydev_plugin_host *host, const char *key,
                                 const anydev_device_info *listed, anydev_plugin_device *device);

// ---- memory.c

enum purpose {
  FOR_DEVICE,
  FOR_HOST,    // mapped, and quick for the host to read
  FOR_SENDING, // mapped, and quick for the device to read
};

anydev_status allocate(anydev_plugin_device *device, enum purpose purpose, size_t size,
                       size_t alignment, struct allocation *allocation);
void release(anydev_plugin_device *device, const struct allocation *allocation); // may be all zero

// A place in a buffer.
struct place {
  const struct allocation *allocation;
  size_t offset;
};

static inline struct place place_of(const anydev_plugin_span *span) {
  return (struct place){span->handle, span->offset};
}

// ---- recording.c

// The kinds of command. A barrier costs less if it names only those that it stands between.
enum stages {
  LAUNCHES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
  TRANSFERS = VK_PIPELINE_STAGE_TRANSFER_BIT,
  ANY_STAGE = LAUNCHES | TRANSFERS,
};

// A command buffer, and the memory that only its commands use. It starts zeroed.
struct recording {
  anydev_plugin_device *device;
  VkCommandPool pool;
  VkCommandBuffer commands;
  VkPipeline pipeline; // that is bound
  enum stages latest;  // of the commands since the last barrier

  struct buffer chunks; // of struct allocation
  size_t chunks_used, bytes_used;

  struct allocation prints; // of its last launch, which is the only one that may print
  struct strings strings;
};

enum { MAX_SCRATCH_BYTES = 64 << 10 };

// Forgets what it had, which must have finished. A graph's is `reusable`.
anydev_status recording_begin(struct recording *recording, anydev_plugin_device *device,
                              bool is_reusable);
void recording_destroy(struct recording *recording);

// Has the next command wait for all that came before. The second is for the host's sake.
void record_barrier(struct recording *recording, enum stages next);
void record_last_barrier(const struct recording *recording);

// Copies bytes to where the device can read them. `place` is valid until the next call.
anydev_status recording_keep(struct recording *recording, const void *data, size_t size,
                             struct place *place);

// ---- queue.c

// Between these two, the queue is locked and takes commands of those stages. The second returns
// `status` if that is a failure.
anydev_status queue_enter(anydev_plugin_queue *queue, enum stages stages,
                          struct recording **recording);
anydev_status queue_leave(anydev_plugin_queue *queue, anydev_status status);

// Submits all that the queue has, and gives the number to wait for.
anydev_status queue_flush(anydev_plugin_queue *queue, uint64_t *number);
anydev_status queue_await(anydev_plugin_queue *queue, uint64_t number, uint64_t timeout_ns);

// Memory through which plain host memory is copied, a piece at a time.
struct stage {
  struct allocation allocation;
  uint64_t last_use;
};

struct stage *queue_stages(anydev_plugin_queue *queue); // two

// ---- transfer.c

bool can_record_fill(const anydev_plugin_fill *fill);
void record_fill(const struct recording *recording, const anydev_plugin_fill *fill);
void record_copy(const struct recording *recording, const anydev_plugin_copy *copy);

// ---- program.c

struct anydev_plugin_program {
  anydev_plugin_device *device;
  struct buffer saved;
  struct vulkan_code code; // points into `saved`
  struct allocation constants;
  VkPipelineCache cache;
  anydev_plugin_kernel *kernels; // a list
};

struct anydev_plugin_kernel {
  anydev_plugin_kernel *next;
  anydev_plugin_program *program;
  struct vulkan_kernel code;
  os_mutex lock; // for adding a pipeline
  _Atomic(struct pipeline *) pipelines;
};

// ---- pipeline.c

// What is fixed when the driver compiles a kernel.
struct shape {
  uint32_t group[3], local_words;
};

// Fails with BUILD, naming what the device lacks.
anydev_status check_kernel(const anydev_plugin_device *device, const struct vulkan_kernel *kernel);
anydev_status pipeline_for(anydev_plugin_kernel *kernel, struct shape shape, VkPipeline *pipeline);
void pipelines_destroy(anydev_plugin_kernel *kernel);

// ---- launch.c

anydev_status record_launch(struct recording *recording, const anydev_plugin_launch *launch);
