#include "plugins/common/caller.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/thread.h"
#include "plugins/common/locks.h"

struct caller {
  os_thread thread;
  os_mutex opening; // held while it opens a gate

  os_mutex lock; // for the rest
  os_condition has_news, has_returned;
  struct list calls;
  uint64_t posted_count, returned_count;
  bool is_stopping;
};

// NULL once it is to stop.
static struct host_call *await_call(struct caller *caller) {
  os_lock(&caller->lock);
  while (list_is_empty(&caller->calls) && !caller->is_stopping) {
    os_condition_wait(&caller->has_news, &caller->lock);
  }
  struct list *node = list_pop(&caller->calls);
  os_unlock(&caller->lock);
  return node ? CONTAINER_OF(node, struct host_call, link) : NULL;
}

static void note_return(struct caller *caller) {
  os_lock(&caller->lock);
  caller->returned_count++;
  os_condition_broadcast(&caller->has_returned);
  os_unlock(&caller->lock);
}

static void *make_calls(void *context) {
  struct caller *caller = context;
  os_set_thread_name("anydev-call");
  for (struct host_call *call; (call = await_call(caller));) {
    call->await_arrival(call);
    call->function(call->context);
    os_lock(&caller->opening);
    note_return(caller); // first, so that a poll that finds the gate open finds this too
    call->open_gate(call);
    os_unlock(&caller->opening);
    free(call);
  }
  return NULL;
}

anydev_status caller_require(caller_place *place) {
  if (atomic_load(place)) return ANYDEV_OK;
  struct caller *caller = malloc(sizeof *caller);
  if (!caller) return fail_no_memory();
  *caller = (struct caller){.opening = OS_MUTEX_INIT(RANK_GATE),
                            .lock = OS_MUTEX_INIT(RANK_LEAF),
                            .has_news = OS_CONDITION_INIT,
                            .has_returned = OS_CONDITION_INIT};
  list_init(&caller->calls);
  int error = os_thread_start(&caller->thread, 0, make_calls, caller);
  if (error) {
    free(caller);
    return fail(ANYDEV_ERROR_UNSUPPORTED, "cannot start a thread: %s", strerror(error));
  }
  atomic_store(place, caller);
  return ANYDEV_OK;
}

void caller_post(caller_place *place, struct host_call *call) {
  struct caller *caller = atomic_load(place);
  os_lock(&caller->lock);
  list_append(&caller->calls, &call->link);
  caller->posted_count++;
  os_condition_signal(&caller->has_news);
  os_unlock(&caller->lock);
}

struct caller_mark caller_mark(caller_place *place) {
  struct caller_mark mark = {atomic_load(place), 0};
  if (!mark.caller) return mark;
  os_lock(&mark.caller->lock);
  mark.count = mark.caller->posted_count;
  os_unlock(&mark.caller->lock);
  return mark;
}

bool caller_settle(struct caller_mark mark, bool may_wait) {
  struct caller *caller = mark.caller;
  if (!caller) return true;
  os_lock(&caller->lock);
  while (may_wait && caller->returned_count < mark.count) {
    os_condition_wait(&caller->has_returned, &caller->lock);
  }
  bool have_returned = caller->returned_count >= mark.count;
  os_unlock(&caller->lock);
  if (!have_returned) return false;
  os_lock(&caller->opening);
  os_unlock(&caller->opening);
  return true;
}

void caller_stop(caller_place *place) {
  struct caller *caller = atomic_exchange(place, NULL);
  if (!caller) return;
  os_lock(&caller->lock);
  caller->is_stopping = true;
  os_condition_signal(&caller->has_news);
  os_unlock(&caller->lock);
  os_thread_join(caller->thread);
  free(caller);
}
