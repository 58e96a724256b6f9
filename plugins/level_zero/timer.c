// The time between two events.
//
// The device's counter wraps, every six minutes on Intel's GPUs, so its ticks give a time only
// modulo that period. The host's clock settles the rest: an event happened after it was recorded,
// and before it was first seen to have finished.
#include "base/os/clock.h"
#include "plugins/level_zero/level_zero.h"

// ---- What the host saw. A queue lists its unseen events in order, under the device's event lock.

void timer_note_recorded(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  os_lock(&queue->device->event_lock);
  assert(event->recyclable.has_timing && !event->queue);
  event->queue = queue;
  event->serial = ++queue->timed_events;
  event->next_unseen = NULL;
  *(queue->first_unseen ? &queue->last_unseen->next_unseen : &queue->first_unseen) = event;
  queue->last_unseen = event;
  os_unlock(&queue->device->event_lock);
}

void timer_note_finished(anydev_plugin_queue *queue, uint64_t last_serial) {
  uint64_t now = os_now_ns();
  os_lock(&queue->device->event_lock);
  while (queue->first_unseen && queue->first_unseen->serial <= last_serial) {
    queue->first_unseen->seen_ns = now;
    queue->first_unseen = queue->first_unseen->next_unseen;
  }
  os_unlock(&queue->device->event_lock);
}

// ---- Measuring

struct bounds {
  double low, high;
};

static double from_to(uint64_t start_ns, uint64_t end_ns) {
  return (double)(int64_t)(end_ns - start_ns);
}

// The two clocks drift apart, and API 1.0 rounds the length of a tick.
static double slack(double nanoseconds) {
  return (nanoseconds < 0 ? -nanoseconds : nanoseconds) / 100 + 1e6;
}

static struct bounds bounds_by_host(const anydev_plugin_event *start,
                                    const anydev_plugin_event *end) {
  timer_note_finished(start->queue, start->serial);
  timer_note_finished(end->queue, end->serial);
  double low = from_to(start->seen_ns, end->recorded_ns);
  double high = from_to(start->recorded_ns, end->seen_ns);
  if (start->queue == end->queue && start->serial <= end->serial && low < 0) low = 0;
  if (start->queue == end->queue && start->serial >= end->serial && high > 0) high = 0;
  return (struct bounds){low - slack(low), high + slack(high)};
}

// The reading that is nearest to 0.
static anydev_status read_ticks(const anydev_plugin_event *start, const anydev_plugin_event *end,
                                uint64_t mask, double *ticks) {
  ze_kernel_timestamp_result_t first = {{0, 0}, {0, 0}};
  ze_kernel_timestamp_result_t second = first;
  TRY(CALL(start->device, zeEventQueryKernelTimestamp, start->handle, &first));
  TRY(CALL(start->device, zeEventQueryKernelTimestamp, end->handle, &second));
  uint64_t forward = (second.global.kernelEnd - first.global.kernelEnd) & mask;
  *ticks = forward <= mask / 2 ? (double)forward : -(double)(-forward & mask);
  return ANYDEV_OK;
}

anydev_status level_zero_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                       int64_t *nanoseconds) {
  const anydev_plugin_device *device = start->device;
  uint32_t bits = device->properties.kernelTimestampValidBits;
  if (bits == 0 || device->ns_per_tick <= 0) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the driver has no timer");
  }
  uint64_t mask = bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
  double ticks;
  TRY(read_ticks(start, end, mask, &ticks));
  struct bounds bounds = bounds_by_host(start, end);
  double period = ((double)mask + 1) * device->ns_per_tick;
  double elapsed = ticks * device->ns_per_tick;
  double wraps = ((bounds.low + bounds.high) / 2 - elapsed) / period;
  elapsed += (double)(int64_t)(wraps < 0 ? wraps - 0.5 : wraps + 0.5) * period;
  if (elapsed - period >= bounds.low || elapsed + period <= bounds.high) {
    return fail(ANYDEV_ERROR_UNSUPPORTED,
                "the device's timer wraps every %.3g s, and it is not known how often it did; wait "
                "for each event soon after recording it, or use the host's clock",
                period / 1e9);
  }
  *nanoseconds = (int64_t)elapsed;
  return ANYDEV_OK;
}
