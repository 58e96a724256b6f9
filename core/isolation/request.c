#include "core/isolation/request.h"

#include "core/common/error.h"
#include "core/common/log.h"

// ---- Sending

struct buffer *request_begin(struct channel *channel, enum operation operation, uint16_t queue,
                             bool wants_reply) {
  struct request_header header = {0, (uint16_t)operation, queue, wants_reply};
  message_reset(&channel->request);
  operand_put(&channel->request, &header, sizeof header);
  return &channel->request;
}

anydev_status request_check(const struct channel *channel) {
  if (UNLIKELY(channel->request.failed)) return fail_slot_no_memory();
  if (LIKELY(channel->request.size <= MAX_MESSAGE_BYTES)) return ANYDEV_OK;
  return error_from_plugin(ANYDEV_ERROR_TOO_LARGE,
                           "an isolated device takes at most %d MiB of a program or a graph",
                           MAX_MESSAGE_BYTES >> 20);
}

// A message that was cut short leaves the channel beyond repair.
static anydev_status give_up(const struct channel *channel) {
  link_cut(channel->link, channel->reply.failed ? "sent more than there was memory for"
                                                : "overwrote its channel, and was ended");
  return link_fail(channel->link);
}

anydev_status request_send(struct channel *channel) {
  TRY(request_check(channel));
  channel->sent_count++;
  return endpoint_send(&channel->endpoint, &channel->request) ? ANYDEV_OK : give_up(channel);
}

// ---- Replies

anydev_status read_number(void *uint64, struct wire_reader *reply) {
  *(uint64_t *)uint64 = wire_get_number(reply);
  return ANYDEV_OK;
}

static void pass_on_log(struct slice log) {
  struct wire_reader reader = {log, false};
  while (reader.rest.length && !reader.failed) {
    uint64_t level = wire_get_number(&reader);
    const char *text = wire_get_string(&reader);
    if (level <= ANYDEV_LOG_DEBUG && !reader.failed)
      log_message((anydev_log_level)level, "%s", text);
  }
}

// The core takes these three to be about itself. A worker that loses its device ends instead.
static anydev_status read_failure(uint64_t status, const char *message) {
  bool is_reserved = status == ANYDEV_ERROR_DEVICE_LOST || status == ANYDEV_ERROR_FORKED ||
                     status == ANYDEV_ERROR_SHUTDOWN;
  if (is_reserved || status > ANYDEV_ERROR_BACKEND) status = ANYDEV_ERROR_BACKEND;
  if (status == ANYDEV_ERROR_TIMEOUT && !message[0]) return ANYDEV_ERROR_TIMEOUT;
  return error_from_plugin((anydev_status)status, "%s", message);
}

anydev_status request_await_reply(struct channel *channel, reply_reader read, void *context) {
  if (!endpoint_receive(&channel->endpoint, &channel->reply)) return give_up(channel);
  struct wire_reader reply = {buffer_slice(&channel->reply), false};
  wire_get_number(&reply); // its size
  pass_on_log(wire_get_bytes(&reply));
  uint64_t outcome = wire_get_number(&reply);
  anydev_status status = ANYDEV_OK;
  if (outcome != ANYDEV_OK) {
    status = read_failure(outcome, wire_get_string(&reply));
  } else if (read) {
    status = read(context, &reply);
  }
  return reply.failed ? give_up(channel) : status;
}

// ---- Questions

anydev_status question_begin(struct link *link, enum operation operation,
                             struct channel **channel) {
  static const char *const activities[OPERATION_COUNT] = {
      [DO_OPEN] = "the opening of the device",
      [DO_ALLOC] = "an allocation",
      [DO_FREE] = "a free",
      [DO_PROGRAM_CREATE] = "a build",
      [DO_PROGRAM_BINARY] = "the saving of a program",
      [DO_IMAGE_CREATE] = "the creation of an image",
      [DO_GRAPH_CREATE] = "the creation of a graph",
  };
  TRY(link_borrow_channel(link, channel));
  atomic_store_explicit(&(*channel)->activity, activities[operation], memory_order_relaxed);
  request_begin(*channel, operation, 0, true);
  return ANYDEV_OK;
}

anydev_status question_end(struct channel *channel, anydev_status status, reply_reader read,
                           void *context) {
  if (status == ANYDEV_OK) status = request_send(channel);
  if (status == ANYDEV_OK) status = request_await_reply(channel, read, context);
  atomic_store_explicit(&channel->activity, NULL, memory_order_relaxed);
  link_return_channel(channel);
  return status;
}

anydev_status question_ask(struct link *link, enum operation operation, struct slice operand,
                           reply_reader read, void *context) {
  struct channel *channel;
  TRY(question_begin(link, operation, &channel));
  operand_put(&channel->request, operand.start, operand.length);
  return question_end(channel, ANYDEV_OK, read, context);
}

// It keeps the message of an earlier failure, which the core may have yet to read.
bool question_destroy(struct link *link, enum operation operation, remote object) {
  return link_is_lost(link) ||
         question_ask(link, operation, BYTES_OF(object), NULL, NULL) == ANYDEV_OK ||
         link_is_lost(link);
}

// ---- Tickets

bool ticket_is_served(struct ticket ticket) {
  return !ticket.channel || link_is_lost(ticket.channel->link) ||
         atomic_load(&ticket.channel->shared->served) >= ticket.count;
}

static bool is_served(void *ticket) {
  return ticket_is_served(*(struct ticket *)ticket);
}

void ticket_await(struct ticket ticket) {
  if (!ticket.channel) return;
  const struct endpoint *endpoint = &ticket.channel->endpoint;
  os_bell_wait(endpoint->own_bell, endpoint->spin_ns, is_served, &ticket);
}
