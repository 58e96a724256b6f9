// The order of the core's locks, and the two ways in which one gets across a fork.
#ifndef ANYDEV_CORE_COMMON_LOCKS_H
#define ANYDEV_CORE_COMMON_LOCKS_H

#include "anydev/plugin.h"
#include "base/os/lock.h"

// A thread that holds one of these may take only those below it.
enum lock_rank {
  RANK_TODO,
};

// For a lock that is held briefly: the child then gets what it guards in one piece.
static inline void fork_hold(os_mutex *mutex, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_BEFORE_FORK) {
    os_lock_peer(mutex);
  } else {
    os_unlock(mutex);
  }
}

// For a lock that may be held for long, and guards nothing that the child could find half done.
static inline void fork_reset(os_mutex *mutex, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) os_mutex_init(mutex, mutex->rank);
}

#endif
