// The test driver's contexts and memory.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver.h"

static struct allocation *allocations;
static uint64_t allocations_made;

static size_t whole_pages(size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  return (size + page - 1) / page * page;
}

struct allocation *allocation_find(const void *address) {
  struct allocation *found = allocations;
  while (found && (uintptr_t)address - (uintptr_t)found->start >= found->size) {
    found = found->next;
  }
  return found;
}

static void expose(const struct allocation *allocation, bool is_exposed) {
  if (allocation->type != ZE_MEMORY_TYPE_DEVICE) return;
  mprotect(allocation->start, whole_pages(allocation->size),
           is_exposed ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void expose_device_memory(bool is_exposed) {
  for (const struct allocation *each = allocations; each; each = each->next) {
    expose(each, is_exposed);
  }
}

static void add_pending_command(uint64_t last_serial, int count) {
  for (struct allocation *each = allocations; each; each = each->next) {
    if (each->serial <= last_serial) each->pending_commands += count;
  }
}

uint64_t hold_all_allocations(void) {
  add_pending_command(allocations_made, 1);
  return allocations_made;
}

void release_all_allocations(uint64_t last_serial) {
  add_pending_command(last_serial, -1);
}

static ze_result_t allocate(ze_context_handle_t context, ze_memory_type_t type,
                            const void *extension, size_t size, size_t alignment, void **pointer) {
  LOCK_DRIVER();
  const ze_relaxed_allocation_limits_exp_desc_t *relaxed = extension;
  if (relaxed) DEMAND_PLAIN(relaxed, RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  DEMAND(size > 0 && alignment <= whole_pages(1), "size or alignment");
  if (size > DRIVER_MAX_ALLOC_BYTES && !(relaxed && relaxed->flags)) {
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  }
  char *block =
      (size_t)driver_control.live_bytes + size <= DRIVER_MEMORY_BYTES
          ? engine.api.clSVMAlloc(engine.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER,
                                  whole_pages(size) + whole_pages(1), 0)
          : NULL;
  if (!block) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  struct allocation *created = object_create(sizeof *created);
  char *start = block + (whole_pages((uintptr_t)block) - (uintptr_t)block);
  *created = (struct allocation){allocations, context,           type, block, start, size, 0,
                                 false,       ++allocations_made};
  allocations = created;
  *pointer = memset(start, 0xcd, size < DRIVER_MAX_ALLOC_BYTES ? size : 0);
  expose(created, false);
  driver_control.live_bytes += (long)size;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t allocate_device(ze_context_handle_t context,
                                   const ze_device_mem_alloc_desc_t *how, size_t size,
                                   size_t alignment, ze_device_handle_t device, void **pointer) {
  (void)device;
  DEMAND_TYPE(how, DEVICE_MEM_ALLOC_DESC);
  return allocate(context, ZE_MEMORY_TYPE_DEVICE, how->pNext, size, alignment, pointer);
}

static ze_result_t allocate_host(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *how,
                                 size_t size, size_t alignment, void **pointer) {
  DEMAND_TYPE(how, HOST_MEM_ALLOC_DESC);
  return allocate(context, ZE_MEMORY_TYPE_HOST, how->pNext, size, alignment, pointer);
}

static ze_result_t allocate_shared(ze_context_handle_t context,
                                   const ze_device_mem_alloc_desc_t *how,
                                   const ze_host_mem_alloc_desc_t *on_host, size_t size,
                                   size_t alignment, ze_device_handle_t device, void **pointer) {
  DEMAND_TYPE(how, DEVICE_MEM_ALLOC_DESC);
  DEMAND_TYPE(on_host, HOST_MEM_ALLOC_DESC);
  DEMAND(device->ordinal == 0 || getenv("ZE_TEST_INTEGRATED"),
         "the host could not touch any of it while a kernel used a part");
  return allocate(context, ZE_MEMORY_TYPE_SHARED, how->pNext, size, alignment, pointer);
}

static ze_result_t free_memory(ze_context_handle_t context, void *pointer) {
  LOCK_DRIVER();
  struct allocation **link = &allocations;
  while (*link && (*link)->start != pointer) {
    link = &(*link)->next;
  }
  struct allocation *allocation = *link;
  DEMAND(allocation && allocation->context == context, "not an allocation of this context");
  DEMAND(allocation->pending_commands == 0, "commands still use the memory");
  *link = allocation->next;
  expose(allocation, true);
  engine.api.clSVMFree(engine.context, allocation->block);
  if (allocation->is_resident) driver_control.resident_bytes -= (long)allocation->size;
  driver_control.live_bytes -= (long)allocation->size;
  return object_destroy(allocation);
}

static ze_result_t get_properties(ze_context_handle_t context, const void *pointer,
                                  ze_memory_allocation_properties_t *out,
                                  ze_device_handle_t *device) {
  (void)device;
  LOCK_DRIVER();
  DEMAND_PLAIN(out, MEMORY_ALLOCATION_PROPERTIES);
  const struct allocation *found = allocation_find(pointer);
  out->type = found && found->context == context ? found->type : ZE_MEMORY_TYPE_UNKNOWN;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_range(ze_context_handle_t context, const void *pointer, void **base,
                             size_t *size) {
  LOCK_DRIVER();
  const struct allocation *found = allocation_find(pointer);
  DEMAND(found && found->context == context, "not an allocation of this context");
  *base = found->start;
  *size = found->size;
  return ZE_RESULT_SUCCESS;
}

void add_memory_functions(ze_mem_dditable_t *table) {
  table->pfnAllocDevice = allocate_device;
  table->pfnAllocHost = allocate_host;
  table->pfnAllocShared = allocate_shared;
  table->pfnFree = free_memory;
  table->pfnGetAllocProperties = get_properties;
  table->pfnGetAddressRange = get_range;
}

static ze_result_t create_context(ze_driver_handle_t driver, const ze_context_desc_t *how,
                                  ze_context_handle_t *context) {
  (void)driver;
  DEMAND_PLAIN(how, CONTEXT_DESC);
  *context = object_create(1);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_context(ze_context_handle_t context) {
  return object_destroy(context);
}

static ze_result_t make_resident(ze_context_handle_t context, ze_device_handle_t device,
                                 void *pointer, size_t size) {
  (void)device;
  LOCK_DRIVER();
  struct allocation *found = allocation_find(pointer);
  DEMAND(found && found->context == context && (char *)pointer + size <= found->start + found->size,
         "not inside an allocation of this context");
  if (driver_control.refuses_residency) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  if (!found->is_resident) driver_control.resident_bytes += (long)found->size;
  found->is_resident = true;
  return ZE_RESULT_SUCCESS;
}

void add_context_functions(ze_context_dditable_t *table) {
  table->pfnMakeMemoryResident = make_resident;
  table->pfnCreate = create_context;
  table->pfnDestroy = destroy_context;
}
