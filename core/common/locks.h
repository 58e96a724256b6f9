// The order of the core's locks, and the two ways in which one gets across a fork.
#pragma once

#include "anydev/plugin.h"
#include "base/os/lock.h"

// A thread that holds one of these may take only those that come after it.
enum lock_rank {
  RANK_RNG_LIST,
  RANK_RNG,
  RANK_FORK,
  RANK_LOADING,
  RANK_STARTUP,
  RANK_OPEN,
  RANK_PLUGIN,
  RANK_DEFAULT_QUEUE,
  RANK_MIRROR, // those of two devices in the order of their indices
  RANK_SYNC,
  RANK_QUEUE_LIST,
  RANK_QUEUE,
  RANK_GRAPH,
  RANK_DEPENDENCIES,
  RANK_FAILURES,
  RANK_PROXY_MEMORY,
  RANK_PROXY_QUEUE,
  RANK_CALLS,
  RANK_LINK,
  RANK_JOURNAL,
  RANK_PROXY,
  RANK_TIMELINE,
  RANK_STASH,
  RANK_THREAD_CACHES,
  RANK_POOL,
  RANK_IMPORTS,
  RANK_ADDRESS_MAP,
  RANK_TRACE,
  RANK_LOG,
  RANK_TRANSCRIPT, // in a helper
};

// For a lock that is held briefly: the child then gets what it guards in one piece. The order is
// not checked, since a driver may fork under one of its own device's locks, which no fork takes.
static inline void fork_hold(os_mutex *mutex, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_BEFORE_FORK) {
    os_lock_out_of_order(mutex);
  } else {
    os_unlock(mutex);
  }
}

// For a lock that may be held for long, and guards nothing that the child could find half done.
static inline void fork_reset(os_mutex *mutex, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) os_mutex_init(mutex, mutex->rank);
}
