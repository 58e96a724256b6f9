// Hearing of exit before any driver does, and telling other threads how far it has got.
//
// Being first is the hard part, since LLVM registers destructors as it compiles, on any thread.
// Exit starts with the calling thread's thread-local destructors, so that is where we hook in. A
// plain exit handler, registered again and again, covers a thread that has never used a driver.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Has `shut_down` called once, as the process begins to exit. Call this as the library loads.
void exit_set_handler(void (*shut_down)(void));

// Exit handlers run newest first, and ours has to run before any driver's. Call this whenever a
// driver may just have registered one: after it has been loaded, and after it has compiled.
void exit_watch(void);

// The part of that which does not take the dynamic loader's lock, for a caller that holds a
// queue's.
void exit_renew_handler(void);

bool exit_has_begun(void);

// Set before the devices are shut down, and to 0 once their work has ended.
void exit_set_deadline(uint64_t deadline_ns);

// Waits until exit has stopped waiting for the drivers' queued work. With a `timeout_ns` other than
// ANYDEV_FOREVER, it only says whether that is so.
bool exit_await_drivers(uint64_t timeout_ns);
