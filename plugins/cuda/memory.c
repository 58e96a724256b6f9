// Allocating and importing memory. With unified addressing, the host and every device know an
// allocation by the same address.
#include <inttypes.h>

#include "plugins/cuda/backend.h"

static bool is_pinned_kind(const anydev_plugin_device *device, anydev_memory_kind kind) {
  return kind == ANYDEV_MEMORY_HOST ||
         (kind == ANYDEV_MEMORY_SHARED && !device->shares_by_managing);
}

bool is_pinned(const anydev_plugin_span *span) {
  return span->owner && is_pinned_kind(span->owner, span->kind);
}

anydev_status cuda_available_memory(anydev_plugin_device *device, uint64_t *bytes) {
  size_t available = 0;
  size_t total;
  TRY(CALL(device, cuMemGetInfo_v2, &available, &total));
  *bytes = available;
  return ANYDEV_OK;
}

// The driver grants more than the card has, and paging it can then hang the card. Pages that nobody
// has touched yet still count as free, so the sum of our allocations is bounded as well.
static anydev_status alloc_managed(anydev_plugin_device *device, size_t size, cu_address *address) {
  uint64_t available;
  TRY(cuda_available_memory(device, &available));
  uint64_t held = atomic_fetch_add_explicit(&device->managed_bytes, size, memory_order_relaxed);
  uint64_t unclaimed = held < device->memory_bytes ? device->memory_bytes - held : 0;
  if (unclaimed < available) available = unclaimed;
  anydev_status status =
      size <= available
          ? CALL(device, cuMemAllocManaged, address, size, CU_MEM_ATTACH_GLOBAL)
          : fail(ANYDEV_ERROR_OUT_OF_MEMORY,
                 "%zu bytes of managed memory are more than the %" PRIu64
                 " that the card has free; with shared = pinned they would be host memory",
                 size, available);
  if (status != ANYDEV_OK) {
    atomic_fetch_sub_explicit(&device->managed_bytes, size, memory_order_relaxed);
  }
  return status;
}

anydev_status cuda_alloc(anydev_plugin_device *device, size_t alignment,
                         anydev_plugin_memory *memory) {
  (void)alignment; // it is 256, which the driver guarantees
  if (is_pinned_kind(device, memory->kind)) {
    return CALL(device, cuMemHostAlloc, &memory->address, memory->size,
                CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  }
  cu_address address = 0;
  TRY(memory->kind == ANYDEV_MEMORY_SHARED ? alloc_managed(device, memory->size, &address)
                                           : CALL(device, cuMemAlloc_v2, &address, memory->size));
  memory->address = pointer_to(address);
  return ANYDEV_OK;
}

void cuda_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  if (is_pinned_kind(device, memory->kind)) {
    (void)IN_CONTEXT(device, cuMemFreeHost, memory->address);
    return;
  }
  (void)IN_CONTEXT(device, cuMemFree_v2, address_of(memory->address));
  if (memory->kind == ANYDEV_MEMORY_SHARED) {
    atomic_fetch_sub_explicit(&device->managed_bytes, memory->size, memory_order_relaxed);
  }
}

anydev_status cuda_pin(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  return CALL(device, cuMemHostRegister_v2, memory->address, memory->size,
              CU_MEMHOSTREGISTER_PORTABLE);
}

void cuda_unpin(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  (void)IN_CONTEXT(device, cuMemHostUnregister, memory->address);
}

// The driver copies between any two of its devices: directly once peer access is on, and otherwise
// through the host. So a failure to turn it on, or finding it on already, changes nothing here.
int cuda_can_reach(anydev_plugin_device *device, anydev_plugin_device *peer) {
  if (device->api.cuInit != peer->api.cuInit) return false;
  uint64_t bit = (uint64_t)1 << (peer->ordinal % 64);
  if (atomic_fetch_or_explicit(&device->peers_tried, bit, memory_order_relaxed) & bit) return true;
  int is_possible = 0;
  device->api.cuDeviceCanAccessPeer(&is_possible, device->handle, peer->handle);
  if (is_possible) (void)IN_CONTEXT(device, cuCtxEnablePeerAccess, peer->context, 0);
  return true;
}

// ---- Imports

// All zero for an address that the driver does not know.
struct pointer_facts {
  unsigned type;
  unsigned is_managed;
  int ordinal;
  cu_address on_device;
  cu_address start;
  size_t size;
};

static anydev_status ask_about(anydev_plugin_device *device, const void *pointer,
                               struct pointer_facts *facts) {
  unsigned questions[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *answers[] = {&facts->type,      &facts->is_managed, &facts->ordinal,
                     &facts->on_device, &facts->start,      &facts->size};
  return CALL(device, cuPointerGetAttributes, COUNT_OF(questions), questions, answers,
              address_of(pointer));
}

anydev_status cuda_import_memory(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  const void *pointer = memory->address;
  if (!pointer) return fail(ANYDEV_ERROR_UNSUPPORTED, "CUDA has no buffer objects");
  struct pointer_facts facts = {0};
  TRY(ask_about(device, pointer, &facts));
  if (!facts.type) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%p is not memory that CUDA allocated or registered",
                pointer);
  }
  bool is_on_card = facts.type == CU_MEMORYTYPE_DEVICE && !facts.is_managed;
  if (is_on_card && facts.ordinal != device->ordinal) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%p is memory of CUDA device %d", pointer,
                facts.ordinal);
  }
  if (facts.on_device != address_of(pointer)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "kernels cannot reach %p by that address", pointer);
  }
  return check_import(memory, is_on_card, pointer_to(facts.start), facts.size);
}
