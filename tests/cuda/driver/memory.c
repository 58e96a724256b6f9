// The fake's memory. An address on the card is one that the host faults on.
#include <string.h>
#include <sys/mman.h>

#include "driver.h"

struct allocation {
  struct object object;
  struct allocation *next_live;
  enum place place;
  cu_address start;
  size_t size;
  char *bytes;
  bool is_registered; // the bytes are the caller's
};

static struct allocation *live;

static struct allocation *find(cu_address address) {
  struct allocation *found = live;
  while (found && address - found->start >= found->size) {
    found = found->next_live;
  }
  return found;
}

char *resolve(cu_address address, size_t size, enum place *place) {
  const struct allocation *allocation = find(address);
  *place = allocation ? allocation->place : PAGEABLE;
  if (!allocation) return pointer_to(address);
  size_t offset = address - allocation->start;
  REQUIRE(size <= allocation->size - offset);
  return allocation->bytes + offset;
}

static void *map(size_t size, int protection) {
  void *pages = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(pages != MAP_FAILED);
  return pages;
}

static cu_address allocate(enum place place, size_t size) {
  struct allocation *allocation = object_create(ALLOCATION, sizeof *allocation);
  allocation->place = place;
  allocation->size = size;
  allocation->bytes = map(size, PROT_READ | PROT_WRITE);
  allocation->start = address_of(place == ON_CARD ? map(size, PROT_NONE) : allocation->bytes);
  allocation->next_live = live;
  live = allocation;
  if (place == ON_CARD) current()->used_bytes += size;
  control.live_allocations++;
  return allocation->start;
}

static struct allocation *unlist(cu_address address) {
  struct allocation *allocation = find(address);
  require_current(allocation, ALLOCATION);
  REQUIRE(allocation->start == address);
  require_unused(NULL, address, allocation->size);
  struct allocation **link = &live;
  while (*link != allocation) {
    link = &(*link)->next_live;
  }
  *link = allocation->next_live;
  return allocation;
}

static cu_result release(cu_address address, bool is_pinned) {
  struct allocation *allocation = unlist(address);
  REQUIRE((allocation->place == PINNED) == is_pinned && !allocation->is_registered);
  munmap(allocation->bytes, allocation->size);
  if (allocation->place == ON_CARD) {
    munmap(pointer_to(address), allocation->size);
    current()->used_bytes -= allocation->size;
  }
  control.live_allocations--;
  return CUDA_SUCCESS;
}

// Managed memory that nobody has touched takes none of it, as on a real card.
static size_t free_bytes(void) {
  return FAKE_MEMORY_BYTES - control.bytes_used_by_others - current()->used_bytes;
}

cu_result cuMemGetInfo_v2(size_t *available, size_t *total) {
  ENTER(NEEDS_CONTEXT);
  *available = free_bytes();
  *total = FAKE_MEMORY_BYTES;
  return CUDA_SUCCESS;
}

cu_result cuMemAlloc_v2(cu_address *address, size_t size) {
  ENTER(NEEDS_CONTEXT);
  if (size > free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = allocate(ON_CARD, size);
  return CUDA_SUCCESS;
}

cu_result cuMemAllocManaged(cu_address *address, size_t size, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(flags == CU_MEM_ATTACH_GLOBAL && !control.lacks_concurrent_managed_access);
  if (size > free_bytes()) violation("more managed memory than is free can hang a card");
  control.managed_requests++;
  *address = allocate(MANAGED, size);
  return CUDA_SUCCESS;
}

cu_result cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(flags == (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
  *pointer = pointer_to(allocate(PINNED, size));
  return CUDA_SUCCESS;
}

cu_result cuMemFree_v2(cu_address address) {
  ENTER(NEEDS_CONTEXT);
  return release(address, false);
}

// These two take effect at once, so no unfinished work may use the memory.
cu_result cuMemAllocAsync(cu_address *address, size_t size, cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(context_of(stream) == current());
  if (size > free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = allocate(ON_CARD, size);
  return CUDA_SUCCESS;
}

cu_result cuMemFreeAsync(cu_address address, cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(context_of(stream) == current());
  return release(address, false);
}

cu_result cuMemFreeHost(void *pointer) {
  ENTER(NEEDS_CONTEXT);
  return release(address_of(pointer), true);
}

cu_result cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(flags == CU_MEMHOSTREGISTER_PORTABLE && !find(address_of(pointer)));
  struct allocation *allocation = object_create(ALLOCATION, sizeof *allocation);
  *allocation = (struct allocation){
      allocation->object, live, PINNED, address_of(pointer), size, pointer, true};
  live = allocation;
  control.live_registrations++;
  return CUDA_SUCCESS;
}

cu_result cuMemHostUnregister(void *pointer) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(unlist(address_of(pointer))->is_registered);
  control.live_registrations--;
  return CUDA_SUCCESS;
}

static void answer(const struct allocation *allocation, cu_address address, unsigned question,
                   void *value) {
  if (question == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
    *(unsigned *)value = allocation->place == PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  } else if (question == CU_POINTER_ATTRIBUTE_IS_MANAGED) {
    *(unsigned *)value = allocation->place == MANAGED;
  } else if (question == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
    *(int *)value = allocation->object.context->ordinal;
  } else if (question == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) {
    *(cu_address *)value = address;
  } else if (question == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
    *(cu_address *)value = allocation->start;
  } else {
    REQUIRE(question == CU_POINTER_ATTRIBUTE_RANGE_SIZE);
    *(size_t *)value = allocation->size;
  }
}

cu_result cuPointerGetAttributes(unsigned count, unsigned *questions, void **answers,
                                 cu_address address) {
  ENTER(NEEDS_CONTEXT);
  const struct allocation *allocation = find(address);
  for (unsigned i = 0; allocation && i < count; i++) {
    answer(allocation, address, questions[i], answers[i]);
  }
  return CUDA_SUCCESS;
}
