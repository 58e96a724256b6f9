// The fake plugin's queues. It aborts if the core breaks a promise that plugin.h makes.
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "internal.h"

enum operation { COPY, FILL, LAUNCH, CALL, RECORD, WAIT };

struct command {
  struct command *next;
  enum operation operation;
  anydev_status result;
  uint64_t due_ns;
  anydev_plugin_event *event;
  anydev_plugin_kernel *kernel;
  anydev_host_share share;
  void (*function)(void *context);
  size_t size, pattern_size;
  void *args[FAKE_MAX_ARGS]; // or else the destination and the source, or a context
  _Alignas(16) char values[FAKE_MAX_ARGS][FAKE_MAX_VALUE];
};

struct anydev_plugin_queue {
  struct command *first, **end;
  anydev_status failure;
  uint64_t busy_until_ns;
  long delay_ms, event_count;
};

struct anydev_plugin_event {
  anydev_plugin_queue *queue;
  int pending_commands; // that refer to it
  uint64_t time_ns;     // 0 until it has finished
  anydev_status failure;
};

struct anydev_plugin_kernel {
  anydev_host_kernel host;
  int pending_commands;
};

struct anydev_plugin_program {
  size_t count;
  anydev_plugin_kernel kernels[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void insist(bool condition, const char *promise) {
  if (condition) return;
  fprintf(stderr, "fake plugin: the core broke its promise that %s\n", promise);
  abort();
}

// ---- Running, under the lock

static void execute(anydev_plugin_queue *queue, struct command *command) {
  if (command->operation == COPY) memcpy(command->args[0], command->args[1], command->size);
  for (size_t at = 0; command->operation == FILL && at < command->size;
       at += command->pattern_size) {
    memcpy((char *)command->args[0] + at, command->values[0], command->pattern_size);
  }
  if (command->function) command->function(command->args[0]);
  if (command->kernel) {
    command->kernel->pending_commands--;
    if (command->kernel->host.function(&command->share)) command->result = ANYDEV_ERROR_BACKEND;
  }
  if (queue->failure == ANYDEV_OK) queue->failure = command->result;
  if (command->event) command->event->pending_commands--;
  if (command->event && command->operation == RECORD) {
    command->event->time_ns = os_now_ns();
    command->event->failure = queue->failure;
  }
}

// Runs the one command that the queue needs next, which may be another queue's. False if it cannot.
static bool step(anydev_plugin_queue *queue) {
  while (queue->first->operation == WAIT && !queue->first->event->time_ns) {
    queue = queue->first->event->queue;
  }
  struct command *command = queue->first;
  if (fake_control.is_held || os_now_ns() < command->due_ns) return false;
  execute(queue, command);
  queue->first = command->next;
  if (!queue->first) queue->end = &queue->first;
  free(command);
  return true;
}

// Runs the queue until the event has finished, or with no event until it is empty.
static bool run(anydev_plugin_queue *queue, const anydev_plugin_event *event, bool blocks) {
  while (event ? !event->time_ns : queue->first != NULL) {
    if (step(queue)) continue;
    if (!blocks) return false;
    pthread_mutex_unlock(&lock);
    usleep(200);
    pthread_mutex_lock(&lock);
  }
  return true;
}

void fake_queue_drain(anydev_plugin_queue *queue) {
  pthread_mutex_lock(&lock);
  run(queue, NULL, true);
  pthread_mutex_unlock(&lock);
}

static anydev_status report_failure(anydev_status status) {
  return status == ANYDEV_OK ? ANYDEV_OK : fail(status, "a command failed, as the test asked");
}

static anydev_status fake_sync(anydev_plugin_device *device, anydev_plugin_queue *queue) {
  if (!queue) queue = device->implicit_queue;
  fake_control.syncs++;
  pthread_mutex_lock(&lock);
  run(queue, NULL, true);
  anydev_status status = queue->failure;
  queue->failure = ANYDEV_OK;
  pthread_mutex_unlock(&lock);
  void (*after_sync)(void) = atomic_exchange(&fake_control.after_sync, NULL);
  if (after_sync) after_sync();
  return report_failure(status);
}

static anydev_status fake_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  pthread_mutex_lock(&lock);
  bool has_finished = run(event->queue, event, timeout_ns == ANYDEV_FOREVER);
  pthread_mutex_unlock(&lock);
  return has_finished ? report_failure(event->failure) : ANYDEV_ERROR_TIMEOUT;
}

// ---- Submitting

static struct command *new_command(enum operation operation) {
  struct command *command = calloc(1, sizeof *command);
  if (!command) abort();
  command->operation = operation;
  return command;
}

static anydev_status submit(anydev_plugin_queue *queue, struct command *command) {
  pthread_mutex_lock(&lock);
  if (command->event) {
    command->event->pending_commands++;
  } else {
    command->result = atomic_exchange(&fake_control.next_result, ANYDEV_OK);
    if (queue->busy_until_ns < os_now_ns()) queue->busy_until_ns = os_now_ns();
    command->due_ns = queue->busy_until_ns += (uint64_t)queue->delay_ms * 1000000;
  }
  if (command->kernel) command->kernel->pending_commands++;
  *queue->end = command;
  queue->end = &command->next;
  pthread_mutex_unlock(&lock);
  return ANYDEV_OK;
}

static void *storage_of(const anydev_plugin_span *span) {
  return span->owner ? (char *)span->handle + span->offset : span->address;
}

anydev_status fake_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const anydev_plugin_span *from) {
  insist(to->size && to->size == from->size, "spans have one size, above 0");
  insist(to->owner || from->owner, "one span has an owner");
  insist(((!to->owner || to->owner == device) && (!from->owner || from->owner == device)) ||
             device->host->config(device->host, "peers"),
         "a device is given no memory that it cannot reach");
  struct command *command = new_command(COPY);
  command->args[0] = storage_of(to);
  command->args[1] = storage_of(from);
  command->size = to->size;
  fake_control.copies++;
  fake_control.copied_bytes += (long)to->size;
  return submit(queue ? queue : device->implicit_queue, command);
}

anydev_plugin_span fake_row_of(anydev_plugin_span span, size_t offset, size_t size) {
  span.address = (char *)span.address + offset;
  span.offset += offset;
  span.size = size;
  return span;
}

anydev_status fake_copy_2d(anydev_plugin_device *device, anydev_plugin_queue *queue,
                           const anydev_plugin_copy *copy) {
  insist(copy->to.size == (copy->rows - 1) * copy->to_pitch + copy->row_bytes &&
             copy->from.size == (copy->rows - 1) * copy->from_pitch + copy->row_bytes,
         "a span runs to the end of its last row");
  insist(copy->rows == 1 || copy->to_pitch + copy->from_pitch > 2 * copy->row_bytes,
         "several rows have gaps");
  for (size_t row = 0; row < copy->rows; row++) {
    anydev_plugin_span to = fake_row_of(copy->to, row * copy->to_pitch, copy->row_bytes);
    anydev_plugin_span from = fake_row_of(copy->from, row * copy->from_pitch, copy->row_bytes);
    TRY(fake_copy(device, queue, &to, &from));
  }
  return ANYDEV_OK;
}

anydev_status fake_call(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        void (*function)(void *context), void *context) {
  struct command *command = new_command(CALL);
  command->function = function;
  command->args[0] = context;
  return submit(queue ? queue : device->implicit_queue, command);
}

anydev_status fake_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const void *pattern, size_t pattern_size) {
  if (fake_control.refuses_fills) return fail(ANYDEV_ERROR_UNSUPPORTED, "not this pattern");
  struct command *command = new_command(FILL);
  command->args[0] = storage_of(to);
  command->size = to->size;
  command->pattern_size = pattern_size;
  memcpy(command->values[0], pattern, pattern_size);
  return submit(queue ? queue : device->implicit_queue, command);
}

anydev_status fake_launch_offset(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 const anydev_plugin_launch *launch) {
  const anydev_range *range = &launch->range;
  const anydev_plugin_arg *args = launch->args;
  size_t arg_count = launch->arg_count;
  if (arg_count > FAKE_MAX_ARGS) return fail(ANYDEV_ERROR_UNSUPPORTED, "too many arguments");
  struct command *command = new_command(LAUNCH);
  command->kernel = launch->kernel;
  command->share = (anydev_host_share){.struct_size = sizeof command->share,
                                       .range = *range,
                                       .args = command->args,
                                       .arg_count = arg_count,
                                       .user_data = launch->kernel->host.user_data};
  for (int i = 0; i < 3; i++) {
    command->share.begin[i] = launch->offset[i];
    command->share.end[i] = launch->offset[i] + range->global[i];
  }
  if (!range->local[0])
    memcpy(command->share.range.local, (size_t[]){1, 1, 1}, sizeof range->local);
  for (size_t i = 0; i < arg_count; i++) {
    size_t size = args[i].size < FAKE_MAX_VALUE ? args[i].size : FAKE_MAX_VALUE;
    command->args[i] = args[i].kind == ANYDEV_ARG_VALUE
                           ? memcpy(command->values[i], args[i].value, size)
                           : storage_of(&args[i].memory);
  }
  return submit(queue ? queue : device->implicit_queue, command);
}

static anydev_status fake_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 anydev_plugin_kernel *kernel, const anydev_range *range,
                                 const anydev_plugin_arg *args, size_t arg_count) {
  return fake_launch_offset(device, queue,
                            &(anydev_plugin_launch){kernel, *range, {0}, args, arg_count});
}

static anydev_status submit_event(anydev_plugin_queue *queue, enum operation operation,
                                  anydev_plugin_event *event) {
  struct command *command = new_command(operation);
  command->event = event;
  return submit(queue, command);
}

static anydev_status fake_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  return submit_event(queue, WAIT, event);
}

// ---- Objects

anydev_status fake_queue_create(anydev_plugin_device *device, unsigned flags,
                                anydev_plugin_queue **queue) {
  (void)flags;
  *queue = calloc(1, sizeof **queue);
  if (!*queue) return fail_no_memory();
  (*queue)->end = &(*queue)->first;
  (*queue)->delay_ms = device->delay_ms;
  fake_control.live_queues++;
  return ANYDEV_OK;
}

void fake_queue_destroy(anydev_plugin_queue *queue) {
  pthread_mutex_lock(&lock);
  insist(!queue->first && !queue->event_count, "a queue outlives its work and its events");
  pthread_mutex_unlock(&lock);
  fake_control.live_queues--;
  free(queue);
}

static anydev_status fake_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  *event = calloc(1, sizeof **event);
  if (!*event) return fail_no_memory();
  (*event)->queue = queue;
  pthread_mutex_lock(&lock);
  queue->event_count++;
  pthread_mutex_unlock(&lock);
  fake_control.live_events++;
  return submit_event(queue, RECORD, *event);
}

static void fake_event_destroy(anydev_plugin_event *event) {
  pthread_mutex_lock(&lock);
  insist(!event->pending_commands, "an event outlives the work that refers to it");
  event->queue->event_count--;
  pthread_mutex_unlock(&lock);
  fake_control.live_events--;
  free(event);
}

static anydev_status fake_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                        int64_t *nanoseconds) {
  insist(start->time_ns && end->time_ns, "timed events have finished");
  *nanoseconds = (int64_t)(end->time_ns - start->time_ns);
  return ANYDEV_OK;
}

static void fake_program_destroy(anydev_plugin_program *program) {
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < program->count; i++) {
    insist(!program->kernels[i].pending_commands, "a program outlives its launches");
  }
  pthread_mutex_unlock(&lock);
  fake_control.live_programs--;
  free(program);
}

static anydev_status fake_program_create(anydev_plugin_device *device,
                                         const anydev_plugin_source *source,
                                         anydev_plugin_report_kernel report, void *context,
                                         anydev_plugin_program **program) {
  (void)device;
  if (source->format != ANYDEV_FORMAT_HOST) {
    return fail_format(source->format, ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST));
  }
  size_t count = source->size / sizeof(anydev_host_kernel);
  *program = calloc(1, sizeof **program + count * sizeof(anydev_plugin_kernel));
  if (!*program) return fail_no_memory();
  (*program)->count = count;
  fake_control.live_programs++;
  // It ignores a failed report, which the core must notice by itself.
  for (size_t i = 0; i < count; i++) {
    anydev_plugin_kernel *kernel = &(*program)->kernels[i];
    kernel->host = ((const anydev_host_kernel *)source->data)[i];
    size_t param_count = kernel->host.params ? kernel->host.param_count : ANYDEV_UNKNOWN_COUNT;
    report(context, &(anydev_plugin_kernel_info){.struct_size = sizeof(anydev_plugin_kernel_info),
                                                 .name = kernel->host.name,
                                                 .kernel = kernel,
                                                 .params = kernel->host.params,
                                                 .param_count = param_count});
  }
  return ANYDEV_OK;
}

static anydev_status fake_program_binary(anydev_plugin_program *program,
                                         anydev_plugin_report_binary report, void *context) {
  (void)program;
  (void)report;
  (void)context;
  return fail(ANYDEV_ERROR_UNSUPPORTED, "host functions have no binary");
}

void fake_add_work_slots(anydev_plugin *table) {
  table->copy = fake_copy;
  table->sync = fake_sync;
  table->fill = fake_fill;
  table->queue_create = fake_queue_create;
  table->queue_destroy = fake_queue_destroy;
  table->queue_wait_event = fake_queue_wait_event;
  table->event_record = fake_event_record;
  table->event_destroy = fake_event_destroy;
  table->event_wait = fake_event_wait;
  table->event_elapsed = fake_event_elapsed;
  table->program_create = fake_program_create;
  table->program_destroy = fake_program_destroy;
  table->program_binary = fake_program_binary;
  table->launch = fake_launch;
  table->launch_offset = fake_launch_offset;
  table->copy_2d = fake_copy_2d;
  table->call = fake_call;
}
