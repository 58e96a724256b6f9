// Hearing that a child dies as soon as it starts to. SIGCHLD comes only once the system has taken
// its memory and its drivers apart, which for some gigabytes takes most of a second.
#pragma once

#include "base/os/forked_worker.h"

// Before the fork. It lasts as long as both processes. NULL if memory runs out.
struct death_watch *death_watch_create(void);

// On the child's first thread.
void death_watch_join(struct death_watch *watch);

// Waits until the child starts to die, and sets `state` and `code`. False if the system does not
// tell the cause that early. If the child never joins, this never returns.
bool death_watch_wait(struct death_watch *watch, struct worker *child);
