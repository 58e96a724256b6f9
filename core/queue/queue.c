#include "core/queue/queue.h"

#include <stdlib.h>

#include "core/common/locks.h"
#include "core/common/log.h"
#include "core/device/current.h"
#include "core/device/exit_watch.h"
#include "core/memory/memory.h"

// ---- A device's queues

struct device_queues queues_by_device[MAX_DEVICES];

void queues_init(const anydev_device *device) {
  struct device_queues *queues = queues_of(device);
  os_mutex_init(&queues->lock, RANK_QUEUE_LIST);
  os_mutex_init(&queues->serial_lock, RANK_QUEUE);
  os_mutex_init(&queues->default_lock, RANK_DEFAULT_QUEUE);
  list_init(&queues->all);
  list_init(&queues->marks);
}

static void add_to_list(anydev_queue *queue) {
  struct device_queues *queues = queues_of(queue->device);
  stash_open(&queue->stash, queue->device);
  os_lock(&queues->lock);
  queue->serial = ++queues->created_count;
  list_append(&queues->all, &queue->link);
  os_unlock(&queues->lock);
}

void queue_unlist(anydev_queue *queue) {
  struct device_queues *queues = queues_of(queue->device);
  stash_close(&queue->stash);
  os_lock(&queues->lock);
  list_remove(&queue->link);
  os_unlock(&queues->lock);
}

bool queues_next(const anydev_device *device, anydev_queue **queue) {
  struct device_queues *queues = queues_of(device);
  anydev_queue *current = *queue;
  if (!current && device_is_detached(device)) return false;
  *queue = NULL;
  os_lock(&queues->lock);
  // The current queue may have left the list, and then only its serial says where it was.
  bool is_listed = current && !list_is_empty(&current->link);
  struct list *node = is_listed ? current->link.next : queues->all.next;
  for (; !*queue && node != &queues->all; node = node->next) {
    anydev_queue *next = CONTAINER_OF(node, anydev_queue, link);
    if (!current || next->serial > current->serial) *queue = queue_retain(next);
  }
  os_unlock(&queues->lock);
  if (current) queue_release(current);
  return *queue != NULL;
}

// ---- Lifetime

// Several drivers give each queue a thread, or a file.
static anydev_status create_in_plugin(anydev_device *device, void *const *foreign, unsigned flags,
                                      anydev_plugin_queue **native) {
  if (foreign) return CALL_SLOT(device, import_queue, device->native, *foreign, flags, native);
  if (!device->has_driver) return device->table->queue_create(device->native, flags, native);
  struct app_state state;
  app_state_save(&state, device_has_driver_here(device) ? MAY_START_THREADS : 0);
  anydev_status status = CALL_SLOT(device, queue_create, device->native, flags, native);
  app_state_restore(&state);
  return status;
}

// `foreign` points to the native queue to wrap, or is NULL for a new one.
static anydev_status create(anydev_device *device, void *const *foreign, unsigned flags,
                            anydev_queue **queue) {
  if (flags & ~(unsigned)ANYDEV_QUEUE_PROFILING) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "unknown queue flags 0x%x", flags);
  }
  anydev_queue *created = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  atomic_init(&created->generation, device_generation(device));
  created->flags = flags;
  created->is_timed = log_is_verbose() || trace_is_on();
  if (device_has_queues(device)) {
    anydev_status status =
        create_in_plugin(device, foreign, queue_native_flags(created), &created->native);
    if (status != ANYDEV_OK) {
      free(created);
      return device_fail(device, status);
    }
  }
  created->device = device;
  created->lock = device_has_queues(device) ? &created->own_lock : &queues_of(device)->serial_lock;
  atomic_init(&created->references, 1);
  atomic_init(&created->mentions, 1);
  os_mutex_init(&created->own_lock, RANK_QUEUE);
  os_mutex_init(&created->sync_lock, RANK_SYNC);
  atomic_init(&created->syncing_to, NO_SYNC);
  failures_init(&created->failures);
  os_mutex_init(&created->dependency_lock, RANK_DEPENDENCIES);
  list_init(&created->dependencies);
  list_init(&created->timings);
  add_to_list(created);
  *queue = created;
  return ANYDEV_OK;
}

anydev_queue *queue_retain(anydev_queue *queue) {
  atomic_fetch_add_explicit(&queue->references, 1, memory_order_relaxed);
  return queue;
}

void queue_release(anydev_queue *queue) {
  if (atomic_fetch_sub_explicit(&queue->references, 1, memory_order_acq_rel) != 1) return;
  assert(list_is_empty(&queue->link) && list_is_empty(&queue->dependencies) && !queue->checked_out);
  if (device_has_queues(queue->device)) CALL_VOID_SLOT(queue->device, queue_destroy, queue->native);
  failure_clear(&queue->failures.first);
  queue_drop_mention(queue);
}

anydev_queue *queue_mention(anydev_queue *queue) {
  atomic_fetch_add_explicit(&queue->mentions, 1, memory_order_relaxed);
  return queue;
}

void queue_drop_mention(anydev_queue *queue) {
  if (atomic_fetch_sub_explicit(&queue->mentions, 1, memory_order_acq_rel) == 1) free(queue);
}

anydev_queue *queue_try_retain(anydev_queue *queue) {
  unsigned count = atomic_load(&queue->references);
  while (count && !atomic_compare_exchange_weak(&queue->references, &count, count + 1)) {
  }
  return count ? queue : NULL;
}

anydev_status anydev_queue_create(anydev_device *device, unsigned flags, anydev_queue **queue) {
  if (!queue) return fail_null("queue");
  *queue = NULL;
  REQUIRE_HANDLE(device);
  TRY(device_require(device));
  return create(device, NULL, flags, queue);
}

anydev_status anydev_queue_import(anydev_device *device, void *native_queue, unsigned flags,
                                  anydev_queue **queue) {
  if (!queue) return fail_null("queue");
  *queue = NULL;
  REQUIRE_HANDLE(device);
  TRY(device_require_native(device));
  if (device_has_queues(device)) return create(device, &native_queue, flags, queue);
  return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: this backend has no queues", device->info.id);
}

static SLOW_PATH anydev_queue *create_default_queue(anydev_device *device) {
  if (device_require(device) != ANYDEV_OK) return NULL;
  struct device_queues *queues = queues_of(device);
  os_lock(&queues->default_lock);
  anydev_queue *queue = atomic_load_explicit(&queues->default_queue, memory_order_relaxed);
  unsigned flags = log_is_verbose() ? ANYDEV_QUEUE_PROFILING : 0;
  if (!queue && create(device, NULL, flags, &queue) == ANYDEV_OK) {
    atomic_store_explicit(&queues->default_queue, queue, memory_order_release);
  }
  os_unlock(&queues->default_lock);
  return queue;
}

anydev_queue *anydev_default_queue(anydev_device *device) {
  if (UNLIKELY(!device)) {
    fail_null_handle(__func__, "device");
    return NULL;
  }
  anydev_queue *queue =
      atomic_load_explicit(&queues_of(device)->default_queue, memory_order_acquire);
  return LIKELY(queue) ? queue : create_default_queue(device);
}

anydev_device *anydev_queue_device(const anydev_queue *queue) {
  if (LIKELY(queue)) return queue->device;
  fail_null_handle(__func__, "queue");
  return NULL;
}

// ---- What it may be asked just now

OS_THREAD_LOCAL bool is_in_callback;

anydev_status require_no_callback(const anydev_device *device, const char *function) {
  if (LIKELY(!is_in_callback)) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
              "%s: %s cannot be called from a function given to anydev_queue_call", device->info.id,
              function);
}

anydev_status queue_require_running(const anydev_queue *queue, const char *function) {
  TRY(require_no_callback(queue->device, function));
  if (LIKELY(!queue_recording(queue))) return ANYDEV_OK;
  TRY(device_require(queue->device));
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
              "%s: %s cannot be recorded in a graph; call it before anydev_graph_begin, or once "
              "the recording has ended",
              queue->device->info.id, function);
}

anydev_status queue_refuse_outdated(const anydev_queue *queue) {
  TRY(device_require(queue->device));
  return fail(ANYDEV_ERROR_DEVICE_LOST,
              "%s: the queue is from before anydev_device_reset; make a new one",
              queue->device->info.id);
}

anydev_status queue_lock_open(anydev_queue *queue, const char *function) {
  TRY(require_no_callback(queue->device, function));
  return queue_lock_for_work(queue);
}

// ---- Memory in the queue's order
//
// A graph may be replayed on any queue, so what is recorded has no place in this one's order.

anydev_status anydev_queue_alloc(anydev_queue *queue, anydev_memory_kind kind, size_t size,
                                 void **pointer) {
  if (pointer) *pointer = NULL;
  REQUIRE_HANDLE(queue);
  if (UNLIKELY(queue_is_outdated(queue))) return queue_refuse_outdated(queue);
  if (queue_recording(queue)) return anydev_alloc(queue->device, kind, size, pointer);
  return memory_alloc_in_order(&queue->stash, kind, size, pointer);
}

anydev_status anydev_queue_free(anydev_queue *queue, void *pointer) {
  REQUIRE_HANDLE(queue);
  return memory_free_in_order(&queue->stash, pointer);
}

// ---- Progress

static SLOW_PATH void keep_plugin_failure(anydev_queue *queue, anydev_status status,
                                          uint64_t position) {
  // The work may be using the caller's own memory.
  if (device_is_detached(queue->device)) exit_await_drivers(ANYDEV_FOREVER);
  char *saved = error_save();
  failures_add(&queue->failures, device_fail(queue->device, status), position);
  error_restore(saved, ANYDEV_OK);
}

void queue_sync_in_plugin(anydev_queue *queue, uint64_t position) {
  anydev_device *device = queue->device;
  bool has_finished = device->table->sync_finished && position != 0 &&
                      position == atomic_load_explicit(&queue->succeeded, memory_order_acquire);
  anydev_status status = has_finished
                             ? CALL_SLOT(device, sync_finished, device->native, queue->native)
                             : CALL_SLOT(device, sync, device->native, queue->native);
  if (UNLIKELY(status != ANYDEV_OK)) keep_plugin_failure(queue, status, position);
}

void queue_note_completed(anydev_queue *queue, uint64_t position) {
  assert(position <= queue_position(queue));
  uint64_t known = atomic_load_explicit(&queue->completed, memory_order_relaxed);
  while (known < position &&
         !atomic_compare_exchange_weak_explicit(&queue->completed, &known, position,
                                                memory_order_release, memory_order_relaxed)) {
  }
  uint64_t first_launch = atomic_load_explicit(&queue->first_launch, memory_order_relaxed);
  if (UNLIKELY(known < first_launch && first_launch <= position)) exit_renew_handler();
}
