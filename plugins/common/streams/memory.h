// Allocating and importing memory. With unified addressing, the host and every device know an
// allocation by the same address.
#pragma once

#include <inttypes.h>

#include "plugins/common/streams/backend.h"

// All zero for an address that the driver does not know.
struct pointer_facts {
  bool is_known, is_on_card;
  int ordinal;
  gpu_address on_device;
  gpu_address start;
  size_t size;
};

static anydev_status ask_about(anydev_plugin_device *device, void *pointer,
                               struct pointer_facts *facts);
static void enable_peer_access(anydev_plugin_device *device, const anydev_plugin_device *peer);

static bool is_pinned_kind(const anydev_plugin_device *device, anydev_memory_kind kind) {
  return kind == ANYDEV_MEMORY_HOST ||
         (kind == ANYDEV_MEMORY_SHARED && !device->shares_by_managing);
}

bool is_pinned(const anydev_plugin_span *span) {
  return span->owner && is_pinned_kind(span->owner, span->kind);
}

anydev_status gpu_available_memory(anydev_plugin_device *device, uint64_t *bytes) {
  size_t available = 0;
  size_t total;
  TRY(CALL(device, gpuMemGetInfo, &available, &total));
  *bytes = available;
  return ANYDEV_OK;
}

// A driver grants more than the card has, and paging it can then hang the card. Pages that nobody
// has touched yet still count as free, so the sum of our allocations is bounded as well.
static anydev_status alloc_managed(anydev_plugin_device *device, size_t size,
                                   gpu_address *address) {
  uint64_t available;
  TRY(gpu_available_memory(device, &available));
  uint64_t held = atomic_fetch_add_explicit(&device->managed_bytes, size, memory_order_relaxed);
  uint64_t unclaimed = held < device->memory_bytes ? device->memory_bytes - held : 0;
  if (unclaimed < available) available = unclaimed;
  anydev_status status =
      size <= available
          ? CALL(device, gpuMallocManaged, address, size, gpuMemAttachGlobal)
          : fail(ANYDEV_ERROR_OUT_OF_MEMORY,
                 "%zu bytes of managed memory are more than the %" PRIu64
                 " that the card has free; with shared = pinned they would be host memory",
                 size, available);
  if (status != ANYDEV_OK) {
    atomic_fetch_sub_explicit(&device->managed_bytes, size, memory_order_relaxed);
  }
  return status;
}

anydev_status gpu_alloc(anydev_plugin_device *device, size_t alignment,
                        anydev_plugin_memory *memory) {
  (void)alignment; // it is 256, which the driver guarantees
  if (is_pinned_kind(device, memory->kind)) {
    return CALL(device, gpuHostMalloc, &memory->address, memory->size, gpuHostMallocFlags);
  }
  gpu_address address = 0;
  TRY(memory->kind == ANYDEV_MEMORY_SHARED ? alloc_managed(device, memory->size, &address)
                                           : CALL(device, gpuMalloc, &address, memory->size));
  memory->address = pointer_to(address);
  return ANYDEV_OK;
}

void gpu_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  if (is_pinned_kind(device, memory->kind)) {
    (void)IN_CONTEXT(device, gpuHostFree, memory->address);
    return;
  }
  (void)IN_CONTEXT(device, gpuFree, address_of(memory->address));
  if (memory->kind == ANYDEV_MEMORY_SHARED) {
    atomic_fetch_sub_explicit(&device->managed_bytes, memory->size, memory_order_relaxed);
  }
}

anydev_status gpu_pin(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  return CALL(device, gpuHostRegister, memory->address, memory->size, gpuHostRegisterPortable);
}

void gpu_unpin(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  (void)IN_CONTEXT(device, gpuHostUnregister, memory->address);
}

// The driver copies between any two of its devices: directly once peer access is on, and otherwise
// through the host. So a failure to turn it on, or finding it on already, changes nothing here.
int gpu_can_reach(anydev_plugin_device *device, anydev_plugin_device *peer) {
  if (device->api.gpuInit != peer->api.gpuInit) return false;
  uint64_t bit = (uint64_t)1 << (peer->ordinal % 64);
  if (atomic_fetch_or_explicit(&device->peers_tried, bit, memory_order_relaxed) & bit) return true;
  int is_possible = 0;
  device->api.gpuDeviceCanAccessPeer(&is_possible, device->handle, peer->handle);
  if (is_possible) enable_peer_access(device, peer);
  return true;
}

anydev_status gpu_import_memory(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  void *pointer = memory->address;
  if (!pointer) return fail(ANYDEV_ERROR_UNSUPPORTED, GPU_DRIVER " has no buffer objects");
  struct pointer_facts facts = {0};
  TRY(ask_about(device, pointer, &facts));
  if (!facts.is_known) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%p is not memory that " GPU_DRIVER " allocated or registered", pointer);
  }
  if (facts.is_on_card && facts.ordinal != device->ordinal) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%p is memory of " GPU_DRIVER " device %d", pointer,
                facts.ordinal);
  }
  if (facts.on_device != address_of(pointer)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "kernels cannot reach %p by that address", pointer);
  }
  return check_import(memory, facts.is_on_card, pointer_to(facts.start), facts.size);
}
