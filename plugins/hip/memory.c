// Memory, copies and fills.
#include "plugins/hip/backend.h"

#include "plugins/common/streams/memory.h"
#include "plugins/common/streams/transfers.h"

// For an address that it does not know, ROCm 5 fails, and later versions give zeros.
static anydev_status ask_about(anydev_plugin_device *device, void *pointer,
                               struct pointer_facts *facts) {
  hip_pointer_info info = {0};
  hip_result result = IN_CONTEXT(device, hipPointerGetAttributes, &info, pointer);
  if (result != hipErrorInvalidValue)
    TRY(hip_check(&device->api, "hipPointerGetAttributes", result));
  if (!info.on_device) return ANYDEV_OK;
  *facts = (struct pointer_facts){
      true, !info.on_host && !info.is_managed, info.ordinal, info.on_device, NULL, 0};
  TRY(CALL(device, hipMemGetAddressRange, &facts->start, &facts->size, pointer));
  if (!facts->start) facts->start = pointer; // it does not tell where registered memory starts
  return ANYDEV_OK;
}

static void enable_peer_access(anydev_plugin_device *device, const anydev_plugin_device *peer) {
  (void)IN_CONTEXT(device, hipDeviceEnablePeerAccess, peer->ordinal, 0);
}

static anydev_status copy_bytes(anydev_plugin_queue *queue, void *to, const void *from,
                                size_t size) {
  return CALL(queue->device, hipMemcpyAsync, to, from, size, hipMemcpyDefault, queue->stream);
}

static anydev_status copy_rows(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  return CALL(queue->device, hipMemcpy2DAsync, copy->to.address, copy->to_pitch, copy->from.address,
              copy->from_pitch, copy->row_bytes, copy->rows, hipMemcpyDefault, queue->stream);
}
