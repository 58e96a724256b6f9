// Leaving the drivers alone from the moment that the process begins to exit.
#ifndef ANYDEV_CORE_PROCESS_EXIT_H
#define ANYDEV_CORE_PROCESS_EXIT_H

#include <stdbool.h>
#include <stdint.h>

// Exit handlers run newest first, and ours has to run before any driver's. Call this whenever a
// driver may just have registered one: after it has been loaded, and after it has compiled.
void exit_watch(void);

// The part of that which does not take the dynamic loader's lock, for a caller that holds a
// queue's.
void exit_renew_handler(void);

bool exit_has_begun(void);

// Waits until exit has stopped waiting for the drivers' queued work. With a `timeout_ns` other than
// ANYDEV_FOREVER, it only says whether that is so.
bool exit_await_drivers(uint64_t timeout_ns);

#endif
