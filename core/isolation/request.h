// Making requests of a worker.
#pragma once

#include "base/wire.h"
#include "core/isolation/link.h"

// Starts a request, to which the caller then adds the operands.
struct buffer *request_begin(struct channel *channel, enum operation operation, uint16_t queue,
                             bool wants_reply);

// Fails if it is not fit to be sent.
anydev_status request_check(const struct channel *channel);
anydev_status request_send(struct channel *channel);

// Takes in what a reply of OK holds. If that leaves `reply` failed, the worker is lost.
typedef anydev_status (*reply_reader)(void *context, struct wire_reader *reply);
anydev_status read_number(void *uint64, struct wire_reader *reply);

// `read` may be NULL.
anydev_status request_await_reply(struct channel *channel, reply_reader read, void *context);

// The two ends of a request that has a channel to itself. If begin succeeds, end must follow: with
// a `status` of OK it sends the request, and waits for the reply.
anydev_status question_begin(struct link *link, enum operation operation, struct channel **channel);
anydev_status question_end(struct channel *channel, anydev_status status, reply_reader read,
                           void *context);

// Both at once, for one operand.
anydev_status question_ask(struct link *link, enum operation operation, struct slice operand,
                           reply_reader read, void *context);

// Has an object destroyed, unless it went with its worker. False if it is still there.
bool question_destroy(struct link *link, enum operation operation, remote object);

// A request that has been sent. A zeroed one counts as served.
struct ticket {
  const struct channel *channel;
  uint64_t count;
};

static inline struct ticket ticket_of_last(const struct channel *channel) {
  return (struct ticket){channel, channel->sent_count};
}

// Also true once the worker is lost.
bool ticket_is_served(struct ticket ticket);
void ticket_await(struct ticket ticket);
