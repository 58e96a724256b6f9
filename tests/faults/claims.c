#include "claims.h"

#include <stdint.h>

enum { MAX_CLAIMS = 512, UNIT = 256, LENGTH_BITS = 14, WAS_QUEUE_FREED = 1 << LENGTH_BITS };

struct claim {
  atomic_int holders;
  // One word, so that it is read whole: the start and the length in units, with that flag between.
  // It is 0 in an unused claim, and covers only NULL in a new one.
  _Atomic uint64_t range;
};

static struct claim claims[MAX_CLAIMS];

static uint64_t start_of(uint64_t range) {
  return range >> (LENGTH_BITS + 1);
}

static uint64_t end_of(uint64_t range) {
  return start_of(range) + range % (1 << LENGTH_BITS);
}

struct claim *claim_create(void) {
  for (struct claim *claim = claims; claim < claims + MAX_CLAIMS; claim++) {
    uint64_t unused = 0;
    if (atomic_load_explicit(&claim->range, memory_order_relaxed) == unused &&
        atomic_compare_exchange_strong_explicit(&claim->range, &unused, 1, memory_order_relaxed,
                                                memory_order_relaxed)) {
      claim_retain(claim);
      return claim;
    }
  }
  return NULL;
}

bool claim_addresses(struct claim *claim, const void *start, size_t size, bool in_queue_order) {
  uint64_t range = (uintptr_t)start / UNIT << (LENGTH_BITS + 1) | (size + UNIT - 1) / UNIT;
  atomic_store_explicit(&claim->range, range, memory_order_relaxed);
  for (struct claim *other = claims; other < claims + MAX_CLAIMS; other++) {
    uint64_t taken = atomic_load_explicit(&other->range, memory_order_relaxed);
    if (other == claim || (in_queue_order && taken & WAS_QUEUE_FREED)) continue;
    if (start_of(taken) < end_of(range) && start_of(range) < end_of(taken)) return false;
  }
  return true;
}

void claim_note_queue_free(struct claim *claim) {
  atomic_fetch_or_explicit(&claim->range, WAS_QUEUE_FREED, memory_order_relaxed);
}

void claim_retain(struct claim *claim) {
  atomic_fetch_add_explicit(&claim->holders, 1, memory_order_relaxed);
}

void claim_release(struct claim *claim) {
  if (atomic_fetch_sub_explicit(&claim->holders, 1, memory_order_relaxed) != 1) return;
  atomic_store_explicit(&claim->range, 0, memory_order_relaxed);
}
