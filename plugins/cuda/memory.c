// Memory.
#include "plugins/cuda/backend.h"

#include "plugins/common/streams/memory.h"

static anydev_status ask_about(anydev_plugin_device *device, void *pointer,
                               struct pointer_facts *facts) {
  unsigned type = 0;
  unsigned is_managed = 0;
  unsigned questions[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *answers[] = {&type,         &is_managed, &facts->ordinal, &facts->on_device,
                     &facts->start, &facts->size};
  TRY(CALL(device, cuPointerGetAttributes, COUNT_OF(questions), questions, answers,
           address_of(pointer)));
  facts->is_known = type != 0;
  facts->is_on_card = type == CU_MEMORYTYPE_DEVICE && !is_managed;
  return ANYDEV_OK;
}

static void enable_peer_access(anydev_plugin_device *device, const anydev_plugin_device *peer) {
  (void)IN_CONTEXT(device, cuCtxEnablePeerAccess, peer->own.context, 0);
}
