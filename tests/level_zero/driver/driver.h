// What the parts of the test driver share. One lock covers all of its state.
#pragma once

#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <pthread.h>
#include <stdbool.h>

#include "control.h"
#include "plugins/opencl/api.h"

extern ANYDEV_API struct driver_control driver_control;

enum { COPY_GROUP, COMPUTE_GROUP, GROUP_COUNT, MAX_FILL_PATTERN = 16, MAX_GROUP_SIZE = 256 };

struct _ze_device_handle_t { // NOLINT(bugprone-reserved-identifier): the headers name these
  uint32_t ordinal, model;
};

// PoCL.
extern struct engine {
  struct opencl_api api;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
} engine;

extern uint32_t api_minor, timer_bits;

pthread_mutex_t *driver_lock(void);
void driver_unlock(pthread_mutex_t **lock);

// Lets go of the lock for a moment, so that another thread may signal an event.
void driver_pause(void);

// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define LOCK_DRIVER() \
  __attribute__((cleanup(driver_unlock), unused)) pthread_mutex_t *lock_ = driver_lock()
// NOLINTEND(bugprone-macro-parentheses)

ze_result_t violation(const char *function, const char *rule);

#define DEMAND(condition, rule) \
  if (!(condition)) return violation(__func__, rule)
#define DEMAND_TYPE(structure, name) \
  DEMAND((structure)->stype == ZE_STRUCTURE_TYPE_##name, "stype must be " #name)
#define DEMAND_PLAIN(structure, name)                                           \
  DEMAND((structure)->stype == ZE_STRUCTURE_TYPE_##name && !(structure)->pNext, \
         "stype must be " #name " and pNext NULL")

// Zeroed, and counted in live_objects.
void *object_create(size_t size);
ze_result_t object_destroy(void *object);

// ---- memory.c

struct allocation {
  struct allocation *next;
  ze_context_handle_t context;
  ze_memory_type_t type;
  void *block;
  char *start;
  size_t size;
  int pending_commands;
  bool is_resident;
  uint64_t serial;
};

struct allocation *allocation_find(const void *address);

// Device memory faults when touched, except while a command runs.
void expose_device_memory(bool is_exposed);

// A launch with indirect access uses all the allocations that there are when it is appended. The
// first returns what the second needs to let go of them.
uint64_t hold_all_allocations(void);
void release_all_allocations(uint64_t last_serial);

// ---- images.c

ze_result_t get_image_limits(ze_device_handle_t device, ze_device_image_properties_t *out);

struct image_copy {
  ze_image_handle_t image;
  ze_image_region_t region;
  void *to; // one of these two is NULL
  const void *from;
};

// Each pair is for when a command is appended, and when it runs. The first returns the copy's
// bytes, or 0 if it is out of bounds.
size_t image_copy_capture(const struct image_copy *copy);
void image_copy_run(const struct image_copy *copy);
ze_result_t image_arg_capture(const anydev_param *param, ze_image_handle_t image);
cl_int image_arg_set(cl_kernel kernel, cl_uint index, anydev_arg_kind kind, void *handle);

// ---- modules.c

// A kernel with its arguments as they were when it was appended. The first gives one for
// object_destroy. The second gives a copy that holds what it uses, for the third.
struct launch;
ze_result_t launch_capture(ze_kernel_handle_t kernel, const ze_group_count_t *groups,
                           struct launch **launch);
ze_result_t launch_submit(const struct launch *captured, struct launch **launch);
void launch_run_and_free(struct launch *launch);
ze_result_t kernel_set_offset(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z);

void add_driver_functions(ze_driver_dditable_t *table);
void add_device_functions(ze_device_dditable_t *table);
void add_context_functions(ze_context_dditable_t *table);
void add_memory_functions(ze_mem_dditable_t *table);
void add_module_functions(ze_module_dditable_t *table);
void add_log_functions(ze_module_build_log_dditable_t *table);
void add_kernel_functions(ze_kernel_dditable_t *table);
void add_list_functions(ze_command_list_dditable_t *table);
void add_event_pool_functions(ze_event_pool_dditable_t *table);
void add_event_functions(ze_event_dditable_t *table);
void add_image_functions(ze_image_dditable_t *table);
void add_sampler_functions(ze_sampler_dditable_t *table);
void add_managed_device_functions(zes_device_dditable_t *table);
void add_managed_memory_functions(zes_memory_dditable_t *table);

ze_result_t driver_init(uint32_t flags);
ze_result_t driver_init_drivers(uint32_t *count, ze_driver_handle_t *drivers, const void *types);
ze_result_t driver_get(uint32_t *count, ze_driver_handle_t *drivers);
ze_result_t device_get(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *out);
ze_result_t list_synchronize(ze_command_list_handle_t list, uint64_t timeout_ns);
ze_result_t list_append_lists(ze_command_list_handle_t list, uint32_t count,
                              ze_command_list_handle_t *lists, ze_event_handle_t signal,
                              uint32_t wait_count, ze_event_handle_t *waits);
