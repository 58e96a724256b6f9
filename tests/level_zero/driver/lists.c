// The test driver's lists and events.
//
// Nothing runs until the host waits for it, and then only what that wait needs. The commands
// between two barriers run backwards, unless the list is in order and none is from a regular list.
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "driver.h"

enum { IN_ORDER_FLAG = 2, MAX_POOL_EVENTS = 1024 };
static const uint64_t HOST_PATIENCE_NS = 20000000000; // for it to signal an event

enum operation { COPY, FILL, IMAGE_COPY, LAUNCH, BARRIER, WAIT };

struct command {
  struct command *next;
  enum operation operation;
  char *to;
  const char *from; // read when the copy runs
  size_t size, pattern_size;
  size_t more_rows, to_pitch, from_pitch;
  char pattern[MAX_FILL_PATTERN];
  struct allocation *uses[2];
  struct image_copy image_copy;
  struct launch *launch;
  ze_event_handle_t event;         // to signal or to wait for
  ze_command_list_handle_t origin; // the regular list that it is from, or NULL
};

// NOLINTBEGIN(bugprone-reserved-identifier): the headers name these
struct _ze_command_list_handle_t {
  ze_context_handle_t context;
  ze_device_handle_t device;
  uint32_t group;
  bool is_in_order, is_regular, is_closed;
  size_t running; // copies of a regular list's commands
  atomic_int appenders;
  struct command *first, **end;
};

struct _ze_event_pool_handle_t {
  ze_context_handle_t context;
  ze_event_pool_flags_t flags;
  uint32_t capacity, event_count;
  bool is_taken[MAX_POOL_EVENTS];
};

struct _ze_event_handle_t {
  ze_event_pool_handle_t pool;
  uint32_t index;
  bool reaches_host, is_signalled;
  ze_command_list_handle_t signaller; // that has yet to
  int waiters;
  uint32_t timestamp;
};
// NOLINTEND(bugprone-reserved-identifier)

// ---- Running, under the lock

static bool is_lost(ze_command_list_handle_t list) {
  return driver_control.is_lost && list->device->ordinal == 0;
}

// The 32 bits wrap a millisecond after they are first read.
static uint32_t take_timestamp(void) {
  static uint64_t origin;
  if (!origin) origin = os_now_ns();
  uint64_t ticks = (1ULL << 32) - DRIVER_TICKS_PER_SECOND / 1000 +
                   (os_now_ns() - origin) * DRIVER_TICKS_PER_SECOND / 1000000000;
  driver_control.timestamps[0] = driver_control.timestamps[1];
  driver_control.timestamps[1] = ticks;
  return (uint32_t)(ticks % (1ULL << timer_bits));
}

static void execute(struct command *command) {
  for (size_t row = 0; command->operation == COPY && row <= command->more_rows; row++) {
    memcpy(command->to + row * command->to_pitch, command->from + row * command->from_pitch,
           command->size);
  }
  for (size_t at = 0; command->operation == FILL && at < command->size;
       at += command->pattern_size) {
    memcpy(command->to + at, command->pattern, command->pattern_size);
  }
  if (command->operation == IMAGE_COPY) image_copy_run(&command->image_copy);
  if (command->operation == LAUNCH) launch_run_and_free(command->launch);
  for (int i = 0; i < 2; i++) {
    if (command->uses[i]) command->uses[i]->pending_commands--;
  }
  if (command->origin) command->origin->running--;
  ze_event_handle_t event = command->event;
  if (event && command->operation == WAIT) event->waiters--;
  if (event && command->operation == BARRIER) {
    event->is_signalled = true;
    event->signaller = NULL;
    if (event->pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP)
      event->timestamp = take_timestamp();
  }
  free(command);
}

static bool may_be_overtaken(ze_command_list_handle_t list, const struct command *command) {
  const struct command *next = command->next;
  return next && command->operation < BARRIER && next->operation < BARRIER &&
         (!list->is_in_order || command->origin || next->origin);
}

// Runs one command: the list's own, or one that it waits for. False if only the host can help.
static bool step(ze_command_list_handle_t list) {
  while (list->first->operation == WAIT && !list->first->event->is_signalled) {
    list = list->first->event->signaller;
    if (!list) return false;
  }
  struct command **link = &list->first;
  while (may_be_overtaken(list, *link)) {
    link = &(*link)->next;
  }
  struct command *command = *link;
  *link = command->next;
  if (!*link) list->end = link;
  execute(command);
  return true;
}

// Until the event is signalled, or with none until the list is empty. Returns whether it got there.
static bool run_what_can(ze_command_list_handle_t list, ze_event_handle_t event) {
  bool can_go_on = true;
  expose_device_memory(true);
  while (can_go_on && (event ? !event->is_signalled : list->first != NULL)) {
    can_go_on = step(list);
  }
  expose_device_memory(false);
  return can_go_on;
}

static ze_result_t run(ze_command_list_handle_t list, ze_event_handle_t event,
                       uint64_t timeout_ns) {
  if (driver_control.is_held && timeout_ns != UINT64_MAX) return ZE_RESULT_NOT_READY;
  for (uint64_t deadline = os_now_ns() + HOST_PATIENCE_NS; !run_what_can(list, event);) {
    if (timeout_ns != UINT64_MAX) return ZE_RESULT_NOT_READY;
    DEMAND(os_now_ns() < deadline, "a list waits for an event that nothing signals");
    driver_pause();
  }
  return is_lost(list) ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t list_synchronize(ze_command_list_handle_t list, uint64_t timeout_ns) {
  LOCK_DRIVER();
  DEMAND(!list->is_regular, "only an immediate list can be waited for");
  driver_control.list_syncs++;
  return run(list, NULL, timeout_ns);
}

// ---- Appending

// Gives a second thread, which is forbidden, its chance to show up.
static bool is_only_appender(ze_command_list_handle_t list) {
  bool is_alone = list->appenders++ == 0;
  sched_yield();
  list->appenders--;
  return is_alone;
}

#define BEGIN_APPEND(list, is_supported)                                           \
  DEMAND(is_only_appender(list), "one thread at a time on a list");                \
  DEMAND(is_supported, "the test driver takes events only in barriers and waits"); \
  LOCK_DRIVER()

// A regular list's commands hold nothing until it is submitted.
static ze_result_t append(ze_command_list_handle_t list, struct command command) {
  DEMAND(!list->is_closed, "the list is closed");
  DEMAND(!list->is_regular || (!command.event && command.operation != IMAGE_COPY),
         "the test driver takes no events or images in a regular list");
  if (command.launch && !list->is_regular) {
    ze_result_t result = launch_submit(command.launch, &command.launch);
    if (result) return result;
  }
  struct command *copy = malloc(sizeof *copy);
  if (!copy) abort();
  *copy = command;
  copy->next = NULL;
  for (int i = 0; i < 2 && !list->is_regular; i++) {
    if (copy->uses[i]) copy->uses[i]->pending_commands++;
  }
  *list->end = copy;
  list->end = &copy->next;
  return ZE_RESULT_SUCCESS;
}

// Host memory of anybody will do. Device memory must be of the list's context.
static bool may_use(ze_command_list_handle_t list, const struct allocation *allocation,
                    const char *address, size_t size) {
  return !allocation ||
         (address + size <= allocation->start + allocation->size &&
          (allocation->context == list->context || allocation->type != ZE_MEMORY_TYPE_DEVICE));
}

static ze_result_t append_rows(ze_command_list_handle_t list, struct command copy) {
  copy.operation = COPY;
  copy.uses[0] = allocation_find(copy.to);
  copy.uses[1] = allocation_find(copy.from);
  DEMAND(may_use(list, copy.uses[0], copy.to, copy.more_rows * copy.to_pitch + copy.size) &&
             may_use(list, copy.uses[1], copy.from, copy.more_rows * copy.from_pitch + copy.size),
         "memory is out of bounds, or of another context");
  return append(list, copy);
}

static ze_result_t append_copy(ze_command_list_handle_t list, void *to, const void *from,
                               size_t size, ze_event_handle_t signal, uint32_t wait_count,
                               ze_event_handle_t *waits) {
  (void)waits;
  BEGIN_APPEND(list, !signal && !wait_count);
  return append_rows(list, (struct command){.to = to, .from = from, .size = size});
}

static ze_result_t append_region(ze_command_list_handle_t list, void *to,
                                 const ze_copy_region_t *region, uint32_t to_pitch,
                                 uint32_t to_slice_pitch, const void *from,
                                 const ze_copy_region_t *from_region, uint32_t from_pitch,
                                 uint32_t from_slice_pitch, ze_event_handle_t signal,
                                 uint32_t wait_count, ze_event_handle_t *waits) {
  (void)waits, (void)to_slice_pitch, (void)from_slice_pitch;
  BEGIN_APPEND(list, !signal && !wait_count);
  DEMAND(memcmp(region, from_region, sizeof *region) == 0 && !region->originX && !region->originY &&
             !region->originZ && !region->depth,
         "the test driver copies only two-dimensional regions from the origin");
  DEMAND(region->width && region->height && region->width <= MIN(to_pitch, from_pitch),
         "the region is empty, or wider than a pitch");
  driver_control.region_copies++;
  return append_rows(list, (struct command){.to = to,
                                            .from = from,
                                            .size = region->width,
                                            .more_rows = region->height - 1,
                                            .to_pitch = to_pitch,
                                            .from_pitch = from_pitch});
}

static ze_result_t append_fill(ze_command_list_handle_t list, void *to, const void *pattern,
                               size_t pattern_size, size_t size, ze_event_handle_t signal,
                               uint32_t wait_count, ze_event_handle_t *waits) {
  (void)waits;
  BEGIN_APPEND(list, !signal && !wait_count);
  struct command fill = {.operation = FILL,
                         .to = to,
                         .size = size,
                         .pattern_size = pattern_size,
                         .uses = {allocation_find(to)}};
  DEMAND(pattern_size && pattern_size <= (list->group == COMPUTE_GROUP ? MAX_FILL_PATTERN : 1) &&
             ((pattern_size | (uintptr_t)to | size) & (pattern_size - 1)) == 0,
         "the pattern does not suit the queue group, the address or the size");
  DEMAND(fill.uses[0] && may_use(list, fill.uses[0], to, size), "not memory of this context");
  memcpy(fill.pattern, pattern, pattern_size);
  return append(list, fill);
}

static ze_result_t append_image_copy(ze_command_list_handle_t list, struct image_copy copy) {
  const char *memory = copy.to ? copy.to : copy.from;
  struct command command = {
      .operation = IMAGE_COPY, .uses = {allocation_find(memory)}, .image_copy = copy};
  size_t size = image_copy_capture(&copy);
  DEMAND(size && may_use(list, command.uses[0], memory, size),
         "the region or the memory is out of bounds");
  return append(list, command);
}

static ze_result_t append_image_write(ze_command_list_handle_t list, ze_image_handle_t image,
                                      const void *from, const ze_image_region_t *region,
                                      ze_event_handle_t signal, uint32_t wait_count,
                                      ze_event_handle_t *waits) {
  (void)waits;
  BEGIN_APPEND(list, !signal && !wait_count);
  return append_image_copy(list, (struct image_copy){image, *region, NULL, from});
}

static ze_result_t append_image_read(ze_command_list_handle_t list, void *to,
                                     ze_image_handle_t image, const ze_image_region_t *region,
                                     ze_event_handle_t signal, uint32_t wait_count,
                                     ze_event_handle_t *waits) {
  (void)waits;
  BEGIN_APPEND(list, !signal && !wait_count);
  return append_image_copy(list, (struct image_copy){image, *region, to, NULL});
}

static ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                 const ze_group_count_t *groups, ze_event_handle_t signal,
                                 uint32_t wait_count, ze_event_handle_t *waits) {
  (void)waits;
  BEGIN_APPEND(list, !signal && !wait_count);
  DEMAND(list->group == COMPUTE_GROUP, "this queue group only copies");
  struct command command = {.operation = LAUNCH};
  ze_result_t result = launch_capture(kernel, groups, &command.launch);
  if (result) return result;
  result = append(list, command);
  if (result || !list->is_regular) object_destroy(command.launch);
  return result;
}

static ze_result_t append_barrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                                  uint32_t wait_count, ze_event_handle_t *waits) {
  (void)waits;
  BEGIN_APPEND(list, !wait_count);
  if (signal) {
    DEMAND(signal->pool->context == list->context, "the event is of another context");
    DEMAND(!signal->is_signalled && !signal->signaller, "the event has not been reset");
    signal->signaller = list;
  } else {
    driver_control.barriers++;
  }
  return append(list, (struct command){.operation = BARRIER, .event = signal});
}

static ze_result_t append_wait(ze_command_list_handle_t list, uint32_t count,
                               ze_event_handle_t *events) {
  BEGIN_APPEND(list, count == 1);
  DEMAND(events[0]->pool->context == list->context, "the event is of another context");
  events[0]->waiters++;
  return append(list, (struct command){.operation = WAIT, .event = events[0]});
}

static ze_result_t append_copy_of(ze_command_list_handle_t list, ze_command_list_handle_t origin,
                                  struct command command) {
  DEMAND((!command.uses[0] || command.uses[0] == allocation_find(command.to)) &&
             (!command.uses[1] || command.uses[1] == allocation_find(command.from)),
         "the list names memory that has been freed");
  command.origin = origin;
  ze_result_t result = append(list, command);
  origin->running += !result;
  return result;
}

ze_result_t list_append_lists(ze_command_list_handle_t list, uint32_t count,
                              ze_command_list_handle_t *lists, ze_event_handle_t signal,
                              uint32_t wait_count, ze_event_handle_t *waits) {
  (void)waits;
  BEGIN_APPEND(list, count == 1 && !signal && !wait_count);
  ze_command_list_handle_t regular = lists[0];
  DEMAND(!list->is_regular && regular->is_closed, "an immediate list runs closed, regular ones");
  DEMAND(regular->context == list->context && regular->group == list->group,
         "the list is of another context or queue group");
  DEMAND(!regular->running, "the list is still running");
  driver_control.lists_run++;
  ze_result_t result = ZE_RESULT_SUCCESS;
  for (const struct command *each = regular->first; each && !result; each = each->next) {
    result = append_copy_of(list, regular, *each);
  }
  return result;
}

// ---- Lists

// Like Intel's, a driver from before the in-order flag accepts it and ignores it.
static ze_result_t create_list(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_command_queue_desc_t *how, ze_command_list_handle_t *list) {
  DEMAND_PLAIN(how, COMMAND_QUEUE_DESC);
  DEMAND(how->ordinal < GROUP_COUNT && how->index == 0, "no such queue");
  DEMAND(how->mode == ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS, "any other mode may block in appends");
  *list = object_create(sizeof **list);
  (*list)->context = context;
  (*list)->device = device;
  (*list)->group = how->ordinal;
  (*list)->is_in_order = api_minor >= 7 && how->flags & IN_ORDER_FLAG;
  (*list)->end = &(*list)->first;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_regular_list(ze_context_handle_t context, ze_device_handle_t device,
                                       const ze_command_list_desc_t *how,
                                       ze_command_list_handle_t *list) {
  DEMAND_PLAIN(how, COMMAND_LIST_DESC);
  DEMAND(how->commandQueueGroupOrdinal < GROUP_COUNT, "no such queue group");
  *list = object_create(sizeof **list);
  **list = (struct _ze_command_list_handle_t){.context = context,
                                              .device = device,
                                              .group = how->commandQueueGroupOrdinal,
                                              .is_regular = true,
                                              .end = &(*list)->first};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t close_list(ze_command_list_handle_t list) {
  LOCK_DRIVER();
  DEMAND(list->is_regular && !list->is_closed, "the list is immediate, or closed already");
  list->is_closed = true;
  driver_control.lists_closed++;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t reset_list(ze_command_list_handle_t list) {
  LOCK_DRIVER();
  DEMAND(list->is_regular ? !list->running : !list->first, "the list has unfinished commands");
  for (struct command *command; (command = list->first); free(command)) {
    list->first = command->next;
    if (command->launch) object_destroy(command->launch);
  }
  list->end = &list->first;
  list->is_closed = false;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_list(ze_command_list_handle_t list) {
  ze_result_t result = reset_list(list);
  return result ? result : object_destroy(list);
}

void add_list_functions(ze_command_list_dditable_t *table) {
  table->pfnCreateImmediate = create_list;
  table->pfnCreate = create_regular_list;
  table->pfnClose = close_list;
  table->pfnReset = reset_list;
  table->pfnDestroy = destroy_list;
  table->pfnAppendMemoryCopy = append_copy;
  table->pfnAppendMemoryCopyRegion = append_region;
  table->pfnAppendMemoryFill = append_fill;
  table->pfnAppendImageCopyFromMemory = append_image_write;
  table->pfnAppendImageCopyToMemory = append_image_read;
  table->pfnAppendLaunchKernel = append_launch;
  table->pfnAppendBarrier = append_barrier;
  table->pfnAppendWaitOnEvents = append_wait;
}

// ---- Events

static ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *how,
                               uint32_t device_count, ze_device_handle_t *devices,
                               ze_event_pool_handle_t *pool) {
  DEMAND_PLAIN(how, EVENT_POOL_DESC);
  DEMAND(how->count && how->count <= MAX_POOL_EVENTS && (!device_count || devices), "counts");
  *pool = object_create(sizeof **pool);
  **pool = (struct _ze_event_pool_handle_t){context, how->flags, how->count, 0, {false}};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t pool) {
  DEMAND(pool->event_count == 0, "the pool still has events");
  return object_destroy(pool);
}

void add_event_pool_functions(ze_event_pool_dditable_t *table) {
  table->pfnCreate = create_pool;
  table->pfnDestroy = destroy_pool;
}

static ze_result_t create_event(ze_event_pool_handle_t pool, const ze_event_desc_t *how,
                                ze_event_handle_t *event) {
  LOCK_DRIVER();
  DEMAND_PLAIN(how, EVENT_DESC);
  DEMAND(how->index < pool->capacity && !pool->is_taken[how->index], "the index is not free");
  pool->is_taken[how->index] = true;
  pool->event_count++;
  driver_control.events_created++;
  *event = object_create(sizeof **event);
  (*event)->pool = pool;
  (*event)->index = how->index;
  (*event)->reaches_host =
      pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE && how->signal & ZE_EVENT_SCOPE_FLAG_HOST;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t reset_event(ze_event_handle_t event) {
  LOCK_DRIVER();
  DEMAND(!event->signaller && !event->waiters, "commands still use the event");
  event->is_signalled = false;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_event(ze_event_handle_t event) {
  LOCK_DRIVER();
  DEMAND(!event->signaller && !event->waiters, "commands still use the event");
  event->pool->is_taken[event->index] = false;
  event->pool->event_count--;
  return object_destroy(event);
}

static ze_result_t signal_event(ze_event_handle_t event) {
  LOCK_DRIVER();
  DEMAND(event->pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE, "the event is not the host's");
  DEMAND(!event->is_signalled && !event->signaller, "the event has not been reset");
  event->is_signalled = true;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t wait_for_event(ze_event_handle_t event, uint64_t timeout_ns) {
  LOCK_DRIVER();
  DEMAND(event->reaches_host, "the event is not visible to the host, or flushes no cache for it");
  if (event->is_signalled) return ZE_RESULT_SUCCESS;
  DEMAND(event->signaller, "nothing will signal the event");
  return run(event->signaller, event, timeout_ns);
}

static ze_result_t get_timestamp(ze_event_handle_t event, ze_kernel_timestamp_result_t *out) {
  LOCK_DRIVER();
  DEMAND(event->pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, "the pool has no timestamps");
  if (!event->is_signalled) return ZE_RESULT_NOT_READY;
  *out = (ze_kernel_timestamp_result_t){.global = {event->timestamp, event->timestamp}};
  return ZE_RESULT_SUCCESS;
}

void add_event_functions(ze_event_dditable_t *table) {
  table->pfnCreate = create_event;
  table->pfnDestroy = destroy_event;
  table->pfnHostReset = reset_event;
  table->pfnHostSignal = signal_event;
  table->pfnHostSynchronize = wait_for_event;
  table->pfnQueryKernelTimestamp = get_timestamp;
}
