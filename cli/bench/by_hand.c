#include "cli/bench/by_hand.h"

#include "base/numbers.h"
#include "base/os/clock.h"
#include "base/os/memory.h"
#include "cli/bench/give_up.h"

enum {
  SMALLEST_CHUNK = 256 << 10,
  LARGEST_CHUNK = 8 << 20,
  BUFFER_BYTES = MAX_TRANSFERS * LARGEST_CHUNK,
  TRIES = 3,
};

static void start_chunk(const struct by_hand *copy, size_t index, bool is_write) {
  struct api *api = is_write ? copy->to_api : copy->from_api;
  size_t number = index % MAX_TRANSFERS;
  size_t offset = index * copy->chunk;
  api->calls->start_transfer(
      api, &(struct transfer){is_write ? copy->to : copy->from, offset,
                              copy->buffer + number * copy->chunk,
                              MIN(copy->size - offset, copy->chunk), is_write, number});
}

static void copy_once(const struct by_hand *copy) {
  size_t count = divide_up(copy->size, copy->chunk);
  size_t lead = MAX_TRANSFERS / 2;
  for (size_t i = 0; i < count + MAX_TRANSFERS; i++) {
    if (i >= MAX_TRANSFERS) copy->to_api->calls->await_transfer(copy->to_api, i % MAX_TRANSFERS);
    if (i < count) start_chunk(copy, i, false);
    if (i < lead || i - lead >= count) continue;
    copy->from_api->calls->await_transfer(copy->from_api, (i - lead) % MAX_TRANSFERS);
    start_chunk(copy, i - lead, true);
  }
}

static void enter_both(const struct by_hand *copy) {
  api_enter(copy->from_api);
  api_enter(copy->to_api);
}

static void leave_both(const struct by_hand *copy) {
  api_leave(copy->to_api);
  api_leave(copy->from_api);
}

void by_hand_run(void *copy, size_t repeats) {
  enter_both(copy);
  while (repeats--) {
    copy_once(copy);
  }
  leave_both(copy);
}

static size_t fastest_chunk(struct by_hand trial) {
  size_t fastest = SMALLEST_CHUNK;
  uint64_t least_ns = UINT64_MAX;
  for (trial.chunk = SMALLEST_CHUNK; trial.chunk <= LARGEST_CHUNK; trial.chunk *= 2) {
    for (int i = 0; i < TRIES; i++) {
      uint64_t started_ns = os_now_ns();
      by_hand_run(&trial, 1);
      uint64_t taken_ns = os_now_ns() - started_ns;
      if (taken_ns < least_ns) fastest = trial.chunk;
      least_ns = MIN(least_ns, taken_ns);
    }
  }
  return fastest;
}

void by_hand_start(struct by_hand *copy) {
  copy->buffer = os_map(BUFFER_BYTES, LARGEST_CHUNK, true);
  if (!copy->buffer) give_up("cannot map %d bytes", BUFFER_BYTES);
  enter_both(copy);
  copy->pins[0] = copy->from_api->calls->adopt(copy->from_api, copy->buffer, BUFFER_BYTES);
  copy->pins[1] = copy->to_api->calls->adopt(copy->to_api, copy->buffer, BUFFER_BYTES);
  leave_both(copy);
  copy->chunk = fastest_chunk(*copy);
}

void by_hand_end(struct by_hand *copy) {
  enter_both(copy);
  copy->to_api->calls->disown(copy->to_api, copy->pins[1]);
  copy->from_api->calls->disown(copy->from_api, copy->pins[0]);
  leave_both(copy);
  os_unmap(copy->buffer, BUFFER_BYTES);
}
