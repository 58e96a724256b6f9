// Copies and fills.
#include "plugins/cuda/backend.h"

#include "plugins/common/streams/transfers.h"

static anydev_status copy_bytes(anydev_plugin_queue *queue, void *to, const void *from,
                                size_t size) {
  return CALL(queue->device, cuMemcpyAsync, address_of(to), address_of(from), size, queue->stream);
}

bool describe_copy(const anydev_plugin_device *device, const anydev_plugin_copy *copy,
                   cu_copy *described) {
  bool has_rows = copy->rows > 1;
  *described = (cu_copy){.from_type = CU_MEMORYTYPE_UNIFIED,
                         .from = address_of(copy->from.address),
                         .from_pitch = has_rows ? copy->from_pitch : copy->row_bytes,
                         .to_type = CU_MEMORYTYPE_UNIFIED,
                         .to = address_of(copy->to.address),
                         .to_pitch = has_rows ? copy->to_pitch : copy->row_bytes,
                         .row_bytes = copy->row_bytes,
                         .rows = copy->rows,
                         .planes = 1};
  return MAX(described->from_pitch, described->to_pitch) <= device->max_pitch &&
         !is_within_host(&copy->to, &copy->from);
}

anydev_status submit_copy(anydev_plugin_queue *queue, const cu_copy *copy) {
  return CALL(queue->device, cuMemcpy3DAsync_v2, copy, queue->stream);
}

static anydev_status copy_rows(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  cu_copy described;
  describe_copy(queue->device, copy, &described);
  return submit_copy(queue, &described);
}
