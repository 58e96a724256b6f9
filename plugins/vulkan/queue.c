// Queues and events. Commands gather in numbered batches, and a queue's semaphore counts those that
// have finished.
//
// A submission costs as much as many commands. So a batch goes at once only if the queue is known
// to be idle, and otherwise when it is full, when somebody waits, or when a thread of ours finds
// it.
#include <stdlib.h>

#include "base/os/clock.h"
#include "base/os/thread.h"
#include "plugins/vulkan/backend.h"

enum { BATCH_COUNT = 32, MAX_BATCH_COMMANDS = 128, GATHERING_NS = 50000 };

struct anydev_plugin_queue {
  anydev_plugin_device *device;
  struct lane *lane;
  VkSemaphore semaphore;
  bool is_profiling;
  struct stage stages[2];

  os_mutex lock;                         // for the rest
  struct recording batches[BATCH_COUNT]; // by their numbers, from 1 on
  uint64_t submitted, finished;
  bool is_open;               // the batch after `submitted`
  size_t command_count;       // in that
  VkResult failure;           // of a submission, after which the queue's order cannot be kept
  struct buffer spare_clocks; // of VkQueryPool

  atomic_uint taken; // commands; it only paces the sender, and orders nothing
  os_thread sender;
  os_condition has_news;
  bool has_sender, is_stopping;
};

struct anydev_plugin_event {
  anydev_plugin_queue *queue;
  uint64_t number;
  VkQueryPool clock; // on a profiling queue
};

static struct recording *batch_of(anydev_plugin_queue *queue, uint64_t number) {
  return &queue->batches[number % BATCH_COUNT];
}

// ---- Submitting

// `after` may be NULL.
static void submit(anydev_plugin_queue *queue, const VkCommandBuffer *commands,
                   const anydev_plugin_event *after) {
  static const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  uint64_t number = queue->submitted + 1;
  VkTimelineSemaphoreSubmitInfo numbers = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
                                           .signalSemaphoreValueCount = 1,
                                           .pSignalSemaphoreValues = &number};
  VkSubmitInfo info = {TYPE(SUBMIT_INFO),         &numbers,
                       .commandBufferCount = 1,   .pCommandBuffers = commands,
                       .signalSemaphoreCount = 1, .pSignalSemaphores = &queue->semaphore};
  if (after) {
    numbers.waitSemaphoreValueCount = info.waitSemaphoreCount = 1;
    numbers.pWaitSemaphoreValues = &after->number;
    info.pWaitSemaphores = &after->queue->semaphore;
    info.pWaitDstStageMask = &stages;
  }
  os_lock(&queue->lane->lock);
  queue->failure = queue->device->api.vkQueueSubmit(queue->lane->queue, 1, &info, VK_NULL_HANDLE);
  os_unlock(&queue->lane->lock);
  if (queue->failure == VK_SUCCESS) queue->submitted = number;
}

// The open batch, if there is one, starts once `after` has finished.
static void send_batch(anydev_plugin_queue *queue, const anydev_plugin_event *after) {
  if (!queue->is_open) return;
  const struct recording *batch = batch_of(queue, queue->submitted + 1);
  queue->is_open = false;
  record_last_barrier(batch);
  queue->failure = queue->device->api.vkEndCommandBuffer(batch->commands);
  if (queue->failure == VK_SUCCESS) submit(queue, &batch->commands, after);
}

static anydev_status status_of(const anydev_plugin_queue *queue) {
  if (LIKELY(queue->failure == VK_SUCCESS)) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_DEVICE_LOST, "the driver refused a batch of commands, with result %d",
              queue->failure);
}

// While batches fill by themselves, taking the lock would only hold up the thread that fills them.
static void await_lull(const anydev_plugin_queue *queue) {
  unsigned before;
  do {
    before = atomic_load_explicit(&queue->taken, memory_order_relaxed);
    os_sleep_ns(GATHERING_NS);
  } while (atomic_load_explicit(&queue->taken, memory_order_relaxed) - before >
           MAX_BATCH_COMMANDS / 8);
}

static void *send_batches(void *context) {
  anydev_plugin_queue *queue = context;
  os_set_thread_name("anydev-vulkan");
  os_lock(&queue->lock);
  while (!queue->is_stopping) {
    if (!queue->is_open) {
      os_condition_wait(&queue->has_news, &queue->lock);
      continue;
    }
    uint64_t seen = queue->submitted;
    os_unlock(&queue->lock);
    await_lull(queue);
    os_lock(&queue->lock);
    if (queue->submitted == seen) send_batch(queue, NULL);
  }
  os_unlock(&queue->lock);
  return NULL;
}

// Returns false if the system has no thread for it.
static bool leave_to_sender(anydev_plugin_queue *queue) {
  if (!queue->has_sender)
    queue->has_sender = os_thread_start(&queue->sender, 0, send_batches, queue) == 0;
  atomic_store_explicit(&queue->taken, queue->taken + 1, memory_order_relaxed);
  if (queue->command_count == 1) os_condition_signal(&queue->has_news);
  return queue->has_sender;
}

// ---- Waiting

static void note_finished(anydev_plugin_queue *queue, uint64_t number) {
  while (queue->finished < number) {
    struct recording *batch = batch_of(queue, ++queue->finished);
    if (!batch->prints.buffer) continue;
    print_all((const uint64_t *)batch->prints.mapped, &batch->strings);
    release(queue->device, &batch->prints);
    batch->prints = (struct allocation){0};
  }
}

anydev_status queue_await(anydev_plugin_queue *queue, uint64_t number, uint64_t timeout_ns) {
  anydev_plugin_device *device = queue->device;
  VkSemaphoreWaitInfo info = {TYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1,
                              .pSemaphores = &queue->semaphore, .pValues = &number};
  VkResult result = device->api.vkWaitSemaphores(device->handle, &info, timeout_ns);
  if (result == VK_TIMEOUT) return ANYDEV_ERROR_TIMEOUT;
  TRY(vulkan_check("vkWaitSemaphores", result));
  os_lock(&queue->lock);
  note_finished(queue, number);
  os_unlock(&queue->lock);
  if (!*(volatile uint32_t *)device->fault.mapped) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_DEVICE_LOST,
              "this software driver ends a kernel's loops after 65,535 turns, and has cut one "
              "short; use the cpu backend");
}

// ---- Taking commands

static anydev_status open_batch(anydev_plugin_queue *queue) {
  while (queue->submitted - queue->finished == BATCH_COUNT) {
    uint64_t oldest = queue->finished + 1;
    os_unlock(&queue->lock);
    anydev_status status = queue_await(queue, oldest, UINT64_MAX);
    os_lock(&queue->lock);
    TRY(status);
  }
  TRY(status_of(queue));
  TRY(recording_begin(batch_of(queue, queue->submitted + 1), queue->device, false));
  queue->is_open = true;
  queue->command_count = 0;
  return ANYDEV_OK;
}

anydev_status queue_enter(anydev_plugin_queue *queue, enum stages stages,
                          struct recording **recording) {
  os_lock(&queue->lock);
  anydev_status status = queue->is_open ? ANYDEV_OK : open_batch(queue);
  if (status != ANYDEV_OK) {
    os_unlock(&queue->lock);
    return status;
  }
  *recording = batch_of(queue, queue->submitted + 1);
  record_barrier(*recording, stages);
  return ANYDEV_OK;
}

anydev_status queue_leave(anydev_plugin_queue *queue, anydev_status status) {
  bool is_due = ++queue->command_count == MAX_BATCH_COMMANDS ||
                queue->finished == queue->submitted ||
                batch_of(queue, queue->submitted + 1)->prints.buffer;
  if (is_due || !leave_to_sender(queue)) send_batch(queue, NULL);
  if (status == ANYDEV_OK) status = status_of(queue);
  os_unlock(&queue->lock);
  return status;
}

// Sends the open batch, and unlocks the queue.
static anydev_status finish_batch(anydev_plugin_queue *queue, const anydev_plugin_event *after,
                                  uint64_t *number) {
  send_batch(queue, after);
  *number = queue->submitted;
  anydev_status status = status_of(queue);
  os_unlock(&queue->lock);
  return status;
}

anydev_status queue_flush(anydev_plugin_queue *queue, uint64_t *number) {
  os_lock(&queue->lock);
  return finish_batch(queue, NULL, number);
}

struct stage *queue_stages(anydev_plugin_queue *queue) {
  return queue->stages;
}

// ---- The slots for queues

anydev_status vulkan_queue_create(anydev_plugin_device *device, unsigned flags,
                                  anydev_plugin_queue **queue) {
  bool is_profiling = flags & ANYDEV_QUEUE_PROFILING;
  if (is_profiling && !device->has.timestamp_bits)
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the device has no clock");
  anydev_plugin_queue *created = *queue = malloc(sizeof *created);
  if (!created) return fail_no_memory();
  *created =
      (anydev_plugin_queue){.device = device,
                            .lane = &device->lanes[device->next_lane++ % device->has.lane_count],
                            .is_profiling = is_profiling,
                            .lock = OS_MUTEX_INIT(RANK_BATCH),
                            .has_news = OS_CONDITION_INIT};
  VkSemaphoreTypeCreateInfo timeline = {TYPE(SEMAPHORE_TYPE_CREATE_INFO),
                                        .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  VkSemaphoreCreateInfo info = {TYPE(SEMAPHORE_CREATE_INFO), .pNext = &timeline};
  anydev_status status = CALL(device, vkCreateSemaphore, &info, NULL, &created->semaphore);
  if (status != ANYDEV_OK) free(created);
  return status;
}

void vulkan_queue_destroy(anydev_plugin_queue *queue) {
  anydev_plugin_device *device = queue->device;
  os_lock(&queue->lock);
  queue->is_stopping = true;
  os_condition_signal(&queue->has_news);
  os_unlock(&queue->lock);
  if (queue->has_sender) os_thread_join(queue->sender);
  if (queue->finished != queue->submitted) queue_await(queue, queue->submitted, UINT64_MAX);
  for (size_t i = 0; i < BATCH_COUNT; i++) {
    recording_destroy(&queue->batches[i]);
  }
  BUFFER_FOR_EACH (VkQueryPool, clock, &queue->spare_clocks) {
    DESTROY(device, QueryPool, *clock);
  }
  buffer_free(&queue->spare_clocks);
  release(device, &queue->stages[0].allocation);
  release(device, &queue->stages[1].allocation);
  DESTROY(device, Semaphore, queue->semaphore);
  free(queue);
}

anydev_status vulkan_sync(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  (void)device;
  uint64_t number;
  anydev_status status = queue_flush(queue, &number);
  TRY(queue_await(queue, number, UINT64_MAX));
  return status;
}

// An event's batch has always been submitted. On one lane, the barrier before each command is
// enough.
anydev_status vulkan_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  if (event->queue->lane == queue->lane) return ANYDEV_OK;
  uint64_t number;
  struct recording *batch;
  TRY(queue_flush(queue, &number));
  TRY(queue_enter(queue, ANY_STAGE, &batch));
  return finish_batch(queue, event, &number);
}

anydev_status vulkan_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                anydev_native_function function, void *user_data, int *result) {
  (void)device;
  struct recording *batch;
  TRY(queue_enter(queue, ANY_STAGE, &batch));
  *result = function(batch->commands, user_data);
  batch->pipeline = VK_NULL_HANDLE;
  return queue_leave(queue, ANYDEV_OK);
}

anydev_status vulkan_import_queue(anydev_plugin_device *device, void *native_queue, unsigned flags,
                                  anydev_plugin_queue **queue) {
  (void)device, (void)native_queue, (void)flags, (void)queue;
  return fail(ANYDEV_ERROR_UNSUPPORTED,
              "a VkQueue cannot be shared, since only one thread at a time may submit to it");
}

// ---- The slots for events

static anydev_status take_clock(anydev_plugin_queue *queue, VkQueryPool *clock) {
  struct buffer *spares = &queue->spare_clocks;
  size_t count = BUFFER_COUNT(spares, VkQueryPool);
  if (count) {
    *clock = BUFFER_ITEMS(spares, VkQueryPool)[count - 1];
    buffer_set_size(spares, spares->size - sizeof(VkQueryPool));
    return ANYDEV_OK;
  }
  VkQueryPoolCreateInfo info = {TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                .queryCount = 1};
  return CALL(queue->device, vkCreateQueryPool, &info, NULL, clock);
}

static anydev_status record_time(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  const struct vulkan_api *api = &queue->device->api;
  struct recording *batch;
  TRY(queue_enter(queue, ANY_STAGE, &batch));
  anydev_status status = take_clock(queue, &event->clock);
  if (status != ANYDEV_OK) return queue_leave(queue, status);
  api->vkCmdResetQueryPool(batch->commands, event->clock, 0, 1);
  api->vkCmdWriteTimestamp(batch->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, event->clock, 0);
  return finish_batch(queue, NULL, &event->number);
}

anydev_status vulkan_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  *event = calloc(1, sizeof **event);
  if (!*event) return fail_no_memory();
  (*event)->queue = queue;
  anydev_status status =
      queue->is_profiling ? record_time(queue, *event) : queue_flush(queue, &(*event)->number);
  if (status != ANYDEV_OK) vulkan_event_destroy(*event);
  return status;
}

// Its queue may have yet to write the time, so the clock stays with that.
void vulkan_event_destroy(anydev_plugin_event *event) {
  anydev_plugin_queue *queue = event->queue;
  if (event->clock) {
    os_lock(&queue->lock);
    buffer_try_append(&queue->spare_clocks, &event->clock, sizeof(VkQueryPool));
    os_unlock(&queue->lock);
  }
  free(event);
}

anydev_status vulkan_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  return queue_await(event->queue, event->number, timeout_ns == ANYDEV_FOREVER ? UINT64_MAX : 0);
}

static anydev_status read_clock(const anydev_plugin_event *event, uint64_t *ticks) {
  return CALL(event->queue->device, vkGetQueryPoolResults, event->clock, 0, 1, sizeof *ticks, ticks,
              sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

anydev_status vulkan_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                   int64_t *nanoseconds) {
  const struct abilities *has = &start->queue->device->has;
  uint64_t first = 0;
  uint64_t last = 0;
  TRY(read_clock(start, &first));
  TRY(read_clock(end, &last));
  unsigned spare_bits = 64 - has->timestamp_bits;
  int64_t ticks = (int64_t)((last - first) << spare_bits) >> spare_bits;
  *nanoseconds = (int64_t)((double)ticks * has->properties.properties.limits.timestampPeriod);
  return ANYDEV_OK;
}
