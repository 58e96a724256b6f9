#include "core/isolation/queue.h"

#include <stdlib.h>

#include "core/common/locks.h"
#include "core/isolation/memory.h"

struct anydev_plugin_event {
  anydev_plugin_queue *queue;
  struct event_name name;
  struct ticket recorded;
  uint64_t command_count; // before it
  anydev_plugin_event *next_spare;
};

// ---- Requests, under the queue's lock

static anydev_status begin(anydev_plugin_queue *queue, enum operation operation, bool wants_reply) {
  assert(os_holds_lock(&queue->lock));
  if (UNLIKELY(link_is_lost(queue->link))) return link_fail(queue->link);
  if (UNLIKELY(!queue->channel)) {
    ticket_await(queue->last);
    TRY(link_borrow_channel(queue->link, &queue->channel));
  }
  request_begin(queue->channel, operation, queue->id, wants_reply);
  return ANYDEV_OK;
}

static anydev_status end(anydev_plugin_queue *queue) {
  struct channel *channel = queue->channel;
  TRY(request_send(channel));
  queue->last = ticket_of_last(channel);
  bool wants_reply = BUFFER_ITEMS(&channel->request, struct request_header)->wants_reply;
  return wants_reply ? request_await_reply(channel, NULL, NULL) : ANYDEV_OK;
}

static anydev_status send_number(anydev_plugin_queue *queue, enum operation operation,
                                 bool wants_reply, uint32_t number) {
  TRY(begin(queue, operation, wants_reply));
  operand_put(&queue->channel->request, &number, sizeof number);
  return end(queue);
}

// The worker counts the commands too, so one that is counted here must be sent.
static anydev_status send_command(anydev_plugin_queue *queue, const struct label *label) {
  TRY(request_check(queue->channel));
  if (!journal_add(&queue->journal, label)) return fail_slot_no_memory();
  return end(queue);
}

// ---- Commands

anydev_status command_begin(anydev_plugin_queue *queue, enum operation operation, bool wants_reply,
                            struct buffer **request) {
  os_lock(&queue->lock);
  anydev_status status = begin(queue, operation, wants_reply);
  if (status == ANYDEV_OK) {
    *request = &queue->channel->request;
  } else {
    os_unlock(&queue->lock);
  }
  return status;
}

anydev_status command_end(anydev_plugin_queue *queue, anydev_status status,
                          const struct label *label, struct ticket *ticket) {
  if (status == ANYDEV_OK) status = send_command(queue, label);
  if (ticket) *ticket = queue->last;
  os_unlock(&queue->lock);
  return status;
}

// Only submissions raise the count, and no two of them overlap.
anydev_status proxy_call(anydev_plugin_device *proxy, anydev_plugin_queue *queue,
                         void (*function)(void *context), void *context) {
  (void)proxy;
  static const struct label label = {"a call", .only_waits = true};
  uint64_t number = queue->journal.submitted + 1;
  struct buffer *request;
  TRY(command_begin(queue, DO_CALL, true, &request));
  anydev_status status = calls_add(&queue->calls, number, function, context);
  status = command_end(queue, status, &label, NULL);
  if (status != ANYDEV_OK) calls_take_back(&queue->calls, number);
  return status;
}

// ---- Queues

static void unlock_and_release(anydev_plugin_queue *queue) {
  bool was_last = --queue->references == 0;
  os_unlock(&queue->lock);
  if (!was_last) return;
  anydev_plugin_device *proxy = queue->proxy;
  calls_close(&queue->calls);
  if (queue->staging.size) proxy_free(proxy, &queue->staging);
  if (queue->channel) link_return_channel(queue->channel);
  link_remove_journal(queue->link, queue->id);
  os_lock(&proxy->lock);
  list_remove(&queue->among_queues);
  os_unlock(&proxy->lock);
  for (anydev_plugin_event *event = queue->spare_events, *next; event; event = next) {
    next = event->next_spare;
    free(event);
  }
  journal_free(&queue->journal);
  link_release(queue->link);
  free(queue);
}

anydev_status proxy_queue_create(anydev_plugin_device *proxy, unsigned flags,
                                 anydev_plugin_queue **queue) {
  anydev_plugin_queue *created = calloc(1, sizeof *created);
  if (!created) return fail_slot_no_memory();
  created->proxy = proxy;
  created->references = 1;
  created->link = proxy_link(proxy);
  anydev_status status = link_add_journal(created->link, &created->journal, &created->id);
  if (status != ANYDEV_OK) {
    link_release(created->link);
    free(created);
    return status;
  }
  calls_init(&created->calls, created->link, created->id);
  os_mutex_init(&created->lock, RANK_PROXY_QUEUE);
  os_lock(&proxy->lock);
  list_append(&proxy->queues, &created->among_queues);
  os_unlock(&proxy->lock);
  os_lock(&created->lock);
  status = send_number(created, DO_QUEUE_CREATE, true, flags);
  if (status == ANYDEV_OK) {
    *queue = created;
    os_unlock(&created->lock);
  } else {
    unlock_and_release(created);
  }
  return status;
}

void proxy_queue_destroy(anydev_plugin_queue *queue) {
  os_lock(&queue->lock);
  if (!link_is_lost(queue->link)) send_number(queue, DO_QUEUE_DESTROY, true, 0);
  unlock_and_release(queue);
}

// Its work counts as finished after any result, so one that cannot reach the worker ends that.
static anydev_status give_up_waiting(const anydev_plugin_queue *queue) {
  link_cut(queue->link, "could not be waited for, for want of memory, and was ended");
  return link_fail(queue->link);
}

static void give_channel_back(anydev_plugin_queue *queue, struct channel *channel) {
  os_lock(&queue->lock);
  bool has_another = queue->channel != NULL;
  if (!has_another) queue->channel = channel;
  os_unlock(&queue->lock);
  if (has_another) link_return_channel(channel);
}

anydev_status proxy_sync(anydev_plugin_device *proxy, anydev_plugin_queue *queue) {
  (void)proxy;
  os_lock(&queue->lock);
  uint64_t command_count = queue->journal.submitted;
  bool was_sent =
      begin(queue, DO_SYNC, true) == ANYDEV_OK && request_send(queue->channel) == ANYDEV_OK;
  struct channel *channel = queue->channel;
  if (was_sent) queue->channel = NULL;
  os_unlock(&queue->lock);
  anydev_status status =
      was_sent ? request_await_reply(channel, NULL, NULL) : give_up_waiting(queue);
  if (was_sent) give_channel_back(queue, channel);
  journal_note_finished(&queue->journal, command_count);
  calls_settle(&queue->calls, command_count, true);
  return status;
}

void queues_disown(anydev_plugin_device *proxy) {
  LIST_FOR_EACH (node, &proxy->queues) {
    anydev_plugin_queue *queue = CONTAINER_OF(node, anydev_plugin_queue, among_queues);
    link_disown(queue->link);
    calls_forget(&queue->calls);
    os_mutex_init(&queue->journal.lock, RANK_JOURNAL);
    fork_reset(&queue->lock, ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD);
  }
}

// ---- Events. The application names them, so that recording one needs no reply.

static anydev_status record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  if (!queue->spare_events) {
    anydev_plugin_event *created = malloc(sizeof *created);
    if (!created) return fail_slot_no_memory();
    *created = (anydev_plugin_event){queue, .name = {queue->id, queue->event_count++}};
    queue->spare_events = created;
  }
  TRY(send_number(queue, DO_EVENT_RECORD, false, queue->spare_events->name.id));
  *event = queue->spare_events;
  queue->spare_events = (*event)->next_spare;
  queue->references++;
  (*event)->recorded = queue->last;
  (*event)->command_count = queue->journal.submitted;
  return ANYDEV_OK;
}

anydev_status proxy_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event) {
  os_lock(&queue->lock);
  anydev_status status = record(queue, event);
  os_unlock(&queue->lock);
  return status;
}

void proxy_event_destroy(anydev_plugin_event *event) {
  anydev_plugin_queue *queue = event->queue;
  os_lock(&queue->lock);
  if (!link_is_lost(queue->link)) send_number(queue, DO_EVENT_DESTROY, false, event->name.id);
  event->next_spare = queue->spare_events;
  queue->spare_events = event;
  unlock_and_release(queue);
}

anydev_status proxy_event_wait(anydev_plugin_event *event, uint64_t timeout_ns) {
  anydev_plugin_queue *queue = event->queue;
  bool may_wait = timeout_ns == ANYDEV_FOREVER;
  if (!may_wait && !ticket_is_served(event->recorded)) return ANYDEV_ERROR_TIMEOUT;
  ticket_await(event->recorded);
  struct event_wait_operands operands = {event->name, may_wait ? ANYDEV_FOREVER : 0};
  struct channel *channel;
  anydev_status status = question_begin(queue->link, DO_EVENT_WAIT, &channel);
  if (status == ANYDEV_OK) {
    operand_put(&channel->request, &operands, sizeof operands);
    if (channel->request.failed) status = give_up_waiting(queue);
    status = question_end(channel, status, NULL, NULL);
  } else {
    status = give_up_waiting(queue);
  }
  if (status == ANYDEV_ERROR_TIMEOUT) return status;
  journal_note_finished(&queue->journal, event->command_count);
  return calls_settle(&queue->calls, event->command_count, may_wait) ? status
                                                                     : ANYDEV_ERROR_TIMEOUT;
}

anydev_status proxy_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                  int64_t *nanoseconds) {
  if (start->queue->link != end->queue->link) return fail_outdated("one of the events");
  struct event_name names[] = {start->name, end->name};
  return question_ask(end->queue->link, DO_EVENT_ELAPSED, BYTES_OF(names), read_number,
                      nanoseconds);
}

anydev_status proxy_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event) {
  static const struct label label = {"a wait", .only_waits = true};
  if (event->queue->link != queue->link) return ANYDEV_ERROR_UNSUPPORTED;
  ticket_await(event->recorded);
  struct buffer *request;
  TRY(command_begin(queue, DO_WAIT_EVENT, false, &request));
  operand_put(request, &event->name, sizeof event->name);
  return command_end(queue, ANYDEV_OK, &label, NULL);
}
