// In-order queues and their events.
//
// No thread belongs to a queue. Whoever wins `is_running` executes its commands: a worker, or a
// thread that would otherwise only wait for them.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/os/clock.h"
#include "base/os/float_mode.h"
#include "plugins/cpu/cpu.h"
#include "plugins/cpu/ring.h"

struct outcome {
  anydev_status status;
  char message[124];
};

// The atomics are sequentially consistent. Each hand-over has one side store A and then load B
// while the other stores B and then loads A, so that at least one of them acts:
//   submitted / task.is_listed    a new command gets a worker
//   is_running / submitted        a runner that leaves sees a command that others left to it
//   is_running / is_blocked       likewise for the end of a wait
//   is_running / is_paused        a fork knows whether a command may be under way
//   completed / wake_at           a sleeper is woken, or does not sleep
struct anydev_plugin_queue {
  struct task task; // first, so that a task is its queue
  anydev_plugin_device *device;
  struct workers *workers;
  _Atomic uint64_t submitted, completed; // counts of commands, on the task's cache line
  _Atomic uint64_t wake_at;              // the least count that anybody sleeps for
  atomic_bool is_running;
  atomic_bool is_blocked;  // it is among another queue's `blocked`
  atomic_bool is_paused;   // for a fork
  atomic_bool has_failure; // written under the lock, and read first to avoid taking it
  bool is_profiling;
  struct ring ring;

  os_mutex lock;
  os_condition progressed;
  anydev_plugin_queue *blocked;      // the queues that wait for this one
  anydev_plugin_queue *next_blocked; // under the lock of the queue that this one waits for
  struct outcome failure;            // the first since the last sync

  // Under the device's lock.
  struct list link;
  bool is_mid_command; // at the fork
};

struct anydev_plugin_event {
  anydev_plugin_queue *queue;
  uint64_t count; // it has finished once the queue has completed this many commands
  uint64_t time_ns;
  struct outcome outcome;
};

static anydev_plugin_queue *queue_at(struct list *node) {
  return CONTAINER_OF(node, anydev_plugin_queue, link);
}

// ---- Running

static inline bool is_runnable(anydev_plugin_queue *queue) {
  return atomic_load(&queue->completed) < atomic_load(&queue->submitted) &&
         !atomic_load(&queue->is_blocked) && !atomic_load(&queue->is_paused);
}

static void wake_waiters(anydev_plugin_queue *queue) {
  os_lock(&queue->lock);
  atomic_store(&queue->wake_at, UINT64_MAX);
  os_condition_broadcast(&queue->progressed);
  while (queue->blocked) {
    anydev_plugin_queue *waiter = queue->blocked;
    queue->blocked = waiter->next_blocked;
    atomic_store(&waiter->is_blocked, false);
    workers_schedule(waiter->workers, &waiter->task);
  }
  os_unlock(&queue->lock);
}

// Runs commands until `goal` are complete or it can go no further. False if another thread is.
static bool try_run(anydev_plugin_queue *queue, uint64_t goal) {
  if (atomic_load(&queue->is_running) || atomic_exchange(&queue->is_running, true)) return false;
  for (uint64_t count = atomic_load(&queue->completed); count < goal && is_runnable(queue);) {
    assert(count == atomic_load(&queue->completed)); // only the runner moves it
    struct command *command = ring_front(&queue->ring);
    if (!command->run(queue, command)) break;
    ring_pop(&queue->ring);
    atomic_store(&queue->completed, ++count);
    if (count >= atomic_load(&queue->wake_at)) wake_waiters(queue);
  }
  atomic_store(&queue->is_running, false);
  if (is_runnable(queue)) workers_schedule(queue->workers, &queue->task);
  return true;
}

// A turn ends with the commands that were there at its start, so that other queues get theirs.
static void run_task(struct task *task) {
  anydev_plugin_queue *queue = (anydev_plugin_queue *)task;
  if (is_runnable(queue)) try_run(queue, atomic_load(&queue->submitted));
}

struct workers *queue_workers(const anydev_plugin_queue *queue) {
  return queue->workers;
}

bool queue_is_paused(const anydev_plugin_queue *queue) {
  return atomic_load(&queue->is_paused);
}

void queue_fail(anydev_plugin_queue *queue, anydev_status status, const char *format, ...) {
  os_lock(&queue->lock);
  if (queue->failure.status == ANYDEV_OK) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(queue->failure.message, sizeof queue->failure.message, format, arguments);
    va_end(arguments);
    queue->failure.status = status;
    atomic_store(&queue->has_failure, true);
  }
  os_unlock(&queue->lock);
}

// ---- Forking
//
// A fork comes between two commands of each queue, and both processes then run the rest, each on
// its own copy of memory. The core keeps submissions out meanwhile.

static const char dropped[] = "the queue's work was cut short by the fork that made this process";

static void resume(anydev_plugin_queue *queue) {
  atomic_store(&queue->is_paused, false);
  if (is_runnable(queue)) workers_schedule(queue->workers, &queue->task);
}

// A kernel may run for hours, or be waiting for the very thread that forks.
static void pause_all(anydev_plugin_device *device) {
  LIST_FOR_EACH (node, &device->queues) {
    atomic_store(&queue_at(node)->is_paused, true);
  }
  uint64_t deadline = os_now_ns() + FORK_PATIENCE_NS;
  LIST_FOR_EACH (node, &device->queues) {
    anydev_plugin_queue *queue = queue_at(node);
    while ((queue->is_mid_command = atomic_load(&queue->is_running)) && os_now_ns() < deadline) {
      os_sleep_ns(FORK_POLL_NS);
    }
  }
}

static void drop_work(anydev_plugin_queue *queue) {
  ring_abandon_records(&queue->ring);
  queue_fail(queue, ANYDEV_ERROR_FORKED, "%s", dropped);
  atomic_store(&queue->completed, atomic_load(&queue->submitted));
}

// A queue that was blocked finds that out again when it runs.
static void forget_threads(anydev_plugin_queue *queue) {
  workers_reset_task(&queue->task);
  os_mutex_init(&queue->lock, RANK_QUEUE);
  queue->progressed = (os_condition)OS_CONDITION_INIT;
  queue->blocked = NULL;
  atomic_store(&queue->wake_at, UINT64_MAX);
  atomic_store(&queue->is_blocked, false);
  atomic_store(&queue->is_running, false);
  atomic_store(&queue->is_paused, false);
  if (queue->is_mid_command) drop_work(queue);
}

void queues_at_fork(anydev_plugin_device *device, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_BEFORE_FORK) {
    os_lock_out_of_order(&device->lock);
    pause_all(device);
    return;
  }
  bool is_child = stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD;
  if (is_child) atomic_store(&device->lacks_workers, true);
  LIST_FOR_EACH (node, &device->queues) {
    (is_child ? forget_threads : resume)(queue_at(node));
  }
  os_unlock(&device->lock);
}

// If no thread can be started, the inherited work is dropped, so that nobody waits for it in vain.
__attribute__((noinline, cold)) static bool restart_workers(anydev_plugin_device *device) {
  os_lock(&device->lock);
  bool has_workers = workers_restart(device->workers);
  LIST_FOR_EACH (node, &device->queues) {
    if (is_runnable(queue_at(node))) (has_workers ? resume : drop_work)(queue_at(node));
  }
  atomic_store(&device->lacks_workers, !has_workers);
  os_unlock(&device->lock);
  return has_workers;
}

static inline bool require_workers(const anydev_plugin_queue *queue) {
  return !atomic_load(&queue->device->lacks_workers) || restart_workers(queue->device);
}

// ---- Waiting

// Returns whether `count` is reached, and if not asks to be woken for it.
static bool has_reached_or_arm(anydev_plugin_queue *queue, uint64_t count) {
  assert(os_holds_lock(&queue->lock));
  if (atomic_load(&queue->completed) >= count) return true;
  if (count < atomic_load(&queue->wake_at)) atomic_store(&queue->wake_at, count);
  return atomic_load(&queue->completed) >= count;
}

static bool has_finished(void *context) {
  const anydev_plugin_event *event = context;
  return atomic_load(&event->queue->completed) >= event->count;
}

// On an application's thread, which may round differently or flush tiny numbers to zero.
static bool try_run_on_caller(anydev_plugin_queue *queue, uint64_t count) {
  struct float_mode saved = float_mode_reset();
  bool has_run = try_run(queue, count);
  float_mode_restore(saved);
  return has_run;
}

static void wait_for(anydev_plugin_event *event) {
  anydev_plugin_queue *queue = event->queue;
  if (has_finished(event)) return;
  bool may_run = thread_has_stack_for_kernels();
  if (may_run && try_run_on_caller(queue, event->count) && has_finished(event)) return;
  if (spin_briefly(has_finished, event)) return;
  // Every worker may be busy with other queues.
  if (may_run) try_run_on_caller(queue, event->count);
  os_lock(&queue->lock);
  while (!has_reached_or_arm(queue, event->count)) {
    os_condition_wait(&queue->progressed, &queue->lock);
  }
  os_unlock(&queue->lock);
}

static void read_failure(anydev_plugin_queue *queue, bool clears, struct outcome *outcome) {
  outcome->status = ANYDEV_OK;
  if (!atomic_load(&queue->has_failure)) return;
  os_lock(&queue->lock);
  *outcome = queue->failure;
  if (clears) {
    queue->failure.status = ANYDEV_OK;
    atomic_store(&queue->has_failure, false);
  }
  os_unlock(&queue->lock);
}

static anydev_status report(const struct outcome *outcome) {
  if (outcome->status == ANYDEV_OK) return ANYDEV_OK;
  // The event of a dropped command has a status, and no message.
  bool was_dropped = outcome->status == ANYDEV_ERROR_FORKED;
  return fail(outcome->status, "%s", was_dropped ? dropped : outcome->message);
}

anydev_status cpu_sync(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  (void)device;
  require_workers(queue);
  anydev_plugin_event end;
  end.queue = queue;
  end.count = atomic_load(&queue->submitted);
  wait_for(&end);
  read_failure(queue, true, &end.outcome);
  return report(&end.outcome);
}

// ---- Queues

anydev_status cpu_queue_create(anydev_plugin_device *device, unsigned flags,
                               anydev_plugin_queue **queue) {
  anydev_plugin_queue *created = aligned_alloc(_Alignof(anydev_plugin_queue), sizeof *created);
  if (!created) return fail_no_memory();
  *created = (anydev_plugin_queue){
      .task.run = run_task,
      .device = device,
      .workers = device->workers,
      .is_profiling = flags & ANYDEV_QUEUE_PROFILING,
      .wake_at = UINT64_MAX,
      .lock = OS_MUTEX_INIT(RANK_QUEUE),
      .progressed = OS_CONDITION_INIT,
  };
  if (!ring_init(&created->ring)) {
    free(created);
    return fail_no_memory();
  }
  os_lock(&device->lock);
  list_prepend(&device->queues, &created->link);
  os_unlock(&device->lock);
  *queue = created;
  return ANYDEV_OK;
}

void cpu_queue_destroy(anydev_plugin_queue *queue) {
  os_lock(&queue->device->lock);
  list_remove(&queue->link);
  os_unlock(&queue->device->lock);
  workers_forget(queue->workers, &queue->task);
  ring_destroy(&queue->ring);
  free(queue);
}

void *queue_reserve(anydev_plugin_queue *queue, size_t size) {
  return require_workers(queue) ? ring_push(&queue->ring, size) : NULL;
}

void queue_submit(anydev_plugin_queue *queue) {
  atomic_fetch_add(&queue->submitted, 1);
  workers_schedule(queue->workers, &queue->task);
}

// ---- Events

struct event_command {
  struct command command;
  anydev_plugin_event *event;
};

static bool run_record(anydev_plugin_queue *queue, struct command *command) {
  anydev_plugin_event *event = ((struct event_command *)command)->event;
  if (queue->is_profiling) event->time_ns = os_now_ns();
  read_failure(queue, false, &event->outcome);
  return true;
}

// Steps aside rather than hold a thread. It takes the other queue's lock even when the event has
// finished, so that our queue cannot end, and be destroyed, while wake_waiters is still using it.
static bool run_wait(anydev_plugin_queue *queue, struct command *command) {
  const anydev_plugin_event *event = ((struct event_command *)command)->event;
  anydev_plugin_queue *other = event->queue;
  os_lock(&other->lock);
  bool is_over = has_reached_or_arm(other, event->count);
  if (!is_over) {
    assert(!atomic_load(&queue->is_blocked));
    atomic_store(&queue->is_blocked, true);
    queue->next_blocked = other->blocked;
    other->blocked = queue;
  }
  os_unlock(&other->lock);
  return is_over;
}

static anydev_status submit_event_command(anydev_plugin_queue *queue,
                                          struct event_command command) {
  struct event_command *record = queue_reserve(queue, sizeof *record);
  if (!record) return fail_no_memory();
  *record = command;
  queue_submit(queue);
  return ANYDEV_OK;
}

anydev_status cpu_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  return submit_event_command(queue, (struct event_command){{run_wait}, event});
}

anydev_status cpu_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  anydev_plugin_event *created = *event = malloc(sizeof *created);
  if (!created) return fail_no_memory();
  created->queue = queue;
  created->count = atomic_load(&queue->submitted) + 1;
  created->time_ns = 0;
  created->outcome.status = ANYDEV_ERROR_FORKED; // unless its command runs
  anydev_status status = submit_event_command(queue, (struct event_command){{run_record}, created});
  if (status != ANYDEV_OK) free(created);
  return status;
}

void cpu_event_destroy(anydev_plugin_event *event) {
  free(event);
}

anydev_status cpu_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  require_workers(event->queue);
  if (timeout_ns == ANYDEV_FOREVER) wait_for(event);
  return has_finished(event) ? report(&event->outcome) : ANYDEV_ERROR_TIMEOUT;
}

anydev_status cpu_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                int64_t *nanoseconds) {
  *nanoseconds = (int64_t)(end->time_ns - start->time_ns);
  return ANYDEV_OK;
}
