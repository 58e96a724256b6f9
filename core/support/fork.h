// The two ways in which a lock gets across a fork. process/fork.c says which takes which, and when.
#ifndef ANYDEV_SUPPORT_FORK_H
#define ANYDEV_SUPPORT_FORK_H

#include "anydev/plugin.h"
#include "support/os.h"

// For a lock that is held briefly: the child then gets what it guards in one piece.
static inline void fork_hold(os_mutex *mutex, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_BEFORE_FORK) {
    os_lock(mutex);
  } else {
    os_unlock(mutex);
  }
}

// For a lock that may be held for long, and guards nothing that the child could find half done.
static inline void fork_reset(os_mutex *mutex, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) os_mutex_init(mutex);
}

#endif
