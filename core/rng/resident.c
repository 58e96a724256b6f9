#include "core/rng/resident.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/common/error.h"
#include "core/device/device.h"
#include "core/rng/twister.h"

enum {
  STATE_BYTES = TWISTER_WORDS * sizeof(uint32_t),
  LONGEST_DISCARD = 1 << 18, // beyond it, a jump on the host is quicker
};

// The terms for a jump of 1 to MAX_SEGMENTS - 1 segments, or NULL without memory.
static const uint32_t *jump_terms(size_t segments) { // NOLINT(misc-no-recursion): 8 deep at most
  static _Atomic(uint32_t *) known[MAX_SEGMENTS];    // each set once by exchange, which releases it
  uint32_t *terms = atomic_load_explicit(&known[segments], memory_order_acquire);
  if (terms) return terms;
  uint32_t *computed = malloc(STATE_BYTES);
  if (!computed) return NULL;
  const uint32_t *half = segments % 2 ? NULL : jump_terms(segments / 2);
  if (half) {
    twister_double_jump(half, computed);
  } else {
    twister_jump_terms(segments * TWISTER_SEGMENT, computed);
  }
  if (atomic_compare_exchange_strong(&known[segments], &terms, computed)) return computed;
  free(computed);
  return terms;
}

// By way of host memory, since a copy from plain memory would wait for the queue.
static anydev_status upload(anydev_queue *queue, uint32_t *to, const uint32_t *const *rows,
                            size_t row_count) {
  void *staged;
  size_t size = row_count * STATE_BYTES;
  TRY(anydev_alloc(anydev_queue_device(queue), ANYDEV_MEMORY_HOST, size, &staged));
  for (size_t i = 0; i < row_count; i++) {
    memcpy((char *)staged + i * STATE_BYTES, rows[i], STATE_BYTES);
  }
  anydev_status status = anydev_copy(queue, to, staged, size);
  anydev_free(staged);
  return status;
}

static anydev_status provide_jumps(anydev_queue *queue, struct resident_twister *twister,
                                   size_t count) {
  const uint32_t *rows[MAX_SEGMENTS];
  for (size_t i = 0; i < count; i++) {
    rows[i] = jump_terms(i + 1);
    if (!rows[i]) return fail_no_memory();
  }
  void *jumps;
  TRY(anydev_alloc(anydev_queue_device(queue), ANYDEV_MEMORY_DEVICE, count * STATE_BYTES, &jumps));
  anydev_free(twister->jumps);
  twister->jumps = jumps;
  twister->jump_count = 0;
  TRY(upload(queue, jumps, rows, count));
  twister->jump_count = count;
  return ANYDEV_OK;
}

static anydev_status bring_into_step(anydev_queue *queue, anydev_rng *rng) {
  struct resident_twister *twister = &rng->twister;
  if (!twister->states) {
    void *states;
    TRY(anydev_alloc(rng->device, ANYDEV_MEMORY_DEVICE, 2 * (size_t)STATE_BYTES, &states));
    twister->states = states;
  }
  rng_catch_up(rng);
  twister->current = 0;
  twister->discard = 0;
  TRY(upload(queue, twister->states, &(const uint32_t *){rng->stream.twister}, 1));
  twister->is_in_step = true;
  return ANYDEV_OK;
}

// A queue that waited for a failed event would fail, and so would each after it. The failure may
// have spoilt the state on the device, but the host's copy can make a new one.
static anydev_status follow_last_use(anydev_queue *queue, struct resident_twister *twister) {
  char *saved = error_save();
  anydev_status outcome = anydev_event_wait(twister->last, 0);
  error_restore(saved, ANYDEV_OK);
  if (outcome == ANYDEV_ERROR_TIMEOUT) return anydev_queue_wait_event(queue, twister->last);
  if (outcome != ANYDEV_OK) resident_free(twister);
  return ANYDEV_OK;
}

anydev_status resident_prepare(anydev_queue *queue, anydev_rng *rng, size_t segments) {
  struct resident_twister *twister = &rng->twister;
  unsigned generation = device_generation(rng->device);
  if (twister->generation != generation) resident_free(twister);
  if (twister->last) TRY(follow_last_use(queue, twister));
  twister->generation = generation;
  if (!twister->is_in_step) TRY(bring_into_step(queue, rng));
  return segments > twister->jump_count + 1 ? provide_jumps(queue, twister, segments - 1)
                                            : ANYDEV_OK;
}

anydev_status resident_mark(anydev_queue *queue, struct resident_twister *twister) {
  anydev_event *event;
  TRY(anydev_event_record(queue, &event));
  anydev_event_destroy(twister->last);
  twister->last = event;
  return ANYDEV_OK;
}

void resident_skip(struct resident_twister *twister, uint64_t words) {
  if (words > LONGEST_DISCARD - twister->discard) {
    twister->is_in_step = false;
  } else {
    twister->discard += (uint32_t)words;
  }
}

void resident_free(struct resident_twister *twister) {
  anydev_event_destroy(twister->last);
  anydev_free(twister->states);
  anydev_free(twister->jumps);
  *twister = (struct resident_twister){0};
}
