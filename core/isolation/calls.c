#include "core/isolation/calls.h"

#include <stdlib.h>

#include "core/common/locks.h"

struct call {
  struct call *next;
  uint64_t number;
  void (*function)(void *context);
  void *context;
};

void calls_init(struct calls *calls, struct link *link, uint16_t queue) {
  *calls = (struct calls){link, &link->area->queues[queue], .lock = OS_MUTEX_INIT(RANK_CALLS),
                          .has_returned = OS_CONDITION_INIT, .end = &calls->first};
}

void calls_forget(struct calls *calls) {
  calls_init(calls, calls->link, 0);
}

// Drops the calls up to a number, and returns the last of them.
static struct call drop_up_to(struct calls *calls, uint64_t number) {
  assert(os_holds_lock(&calls->lock));
  struct call last = {0};
  while (calls->first && calls->first->number <= number) {
    last = *calls->first;
    free(calls->first);
    calls->first = last.next;
  }
  if (!calls->first) calls->end = &calls->first;
  return last;
}

// ---- The thread

static bool has_news(void *context) {
  const struct calls *calls = context;
  return atomic_load(&calls->shared->call_due) != calls->last_due ||
         atomic_load(&calls->is_closing);
}

// A driver may skip a call that follows a failure.
static void make_call(struct calls *calls, uint64_t number) {
  os_lock(&calls->lock);
  struct call call = drop_up_to(calls, number);
  bool is_due = call.function && call.number == number && !link_is_lost(calls->link);
  if (is_due) calls->running = number;
  os_unlock(&calls->lock);
  if (!is_due) return;
  atomic_load(&calls->link->calls_made);
  call.function(call.context);
  atomic_fetch_add(&calls->link->calls_made, 1);
  os_lock(&calls->lock);
  calls->running = 0;
  os_condition_broadcast(&calls->has_returned);
  os_unlock(&calls->lock);
}

static void *serve(void *context) {
  struct calls *calls = context;
  struct shared_queue *shared = calls->shared;
  os_set_thread_name("anydev-calls");
  for (;;) {
    os_bell_wait(&shared->for_application, 0, has_news, calls);
    if (atomic_load(&calls->is_closing)) return NULL;
    calls->last_due = atomic_load(&shared->call_due);
    make_call(calls, calls->last_due);
    atomic_store(&shared->call_made, calls->last_due);
    os_bell_ring(&shared->for_worker);
  }
}

void calls_close(struct calls *calls) {
  calls_settle(calls, UINT64_MAX, true);
  if (!calls->has_thread) return;
  atomic_store(&calls->is_closing, true);
  os_bell_wake(&calls->shared->for_application);
  os_thread_join(calls->thread);
}

// ---- The list

anydev_status calls_add(struct calls *calls, uint64_t number, void (*function)(void *context),
                        void *context) {
  struct call *call = malloc(sizeof *call);
  if (!call) return fail_slot_no_memory();
  *call = (struct call){NULL, number, function, context};
  atomic_store_explicit(&calls->were_any, true, memory_order_relaxed);
  os_lock(&calls->lock);
  int error = calls->has_thread ? 0 : os_thread_start(&calls->thread, 0, serve, calls);
  if (!error) {
    calls->has_thread = true;
    *calls->end = call;
    calls->end = &call->next;
  }
  os_unlock(&calls->lock);
  if (!error) return ANYDEV_OK;
  free(call);
  return error_from_plugin(ANYDEV_ERROR_OUT_OF_MEMORY, "cannot start a thread: %s",
                           strerror(error));
}

void calls_take_back(struct calls *calls, uint64_t number) {
  os_lock(&calls->lock);
  struct call **link = &calls->first;
  while (*link && (*link)->number != number) {
    link = &(*link)->next;
  }
  free(*link);
  *link = NULL;
  calls->end = link;
  // A worker may be lost between calling back and saying that it took the call.
  while (calls->running == number) {
    os_condition_wait(&calls->has_returned, &calls->lock);
  }
  os_unlock(&calls->lock);
}

static bool is_running(const struct calls *calls, uint64_t up_to) {
  return calls->running && calls->running <= up_to;
}

bool calls_settle(struct calls *calls, uint64_t number, bool may_wait) {
  atomic_load(&calls->link->calls_made);
  if (!atomic_load_explicit(&calls->were_any, memory_order_relaxed)) return true;
  os_lock(&calls->lock);
  drop_up_to(calls, number);
  while (may_wait && is_running(calls, number)) {
    os_condition_wait(&calls->has_returned, &calls->lock);
  }
  bool is_settled = !is_running(calls, number);
  os_unlock(&calls->lock);
  return is_settled;
}
