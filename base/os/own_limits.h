// Limits that a program of anydev's own puts on itself. Neither can rise above one that the user
// has made hard.
#pragma once

#include <stdint.h>

// Beyond this much, allocations fail. Returns the limit that is in force.
uint64_t os_limit_memory(uint64_t bytes);

// Lets the main thread's stack grow to `bytes`, whatever was inherited. If it overflows, a signal
// handler calls `on_overflow`, which ends the process. Call this near the stack's top.
void os_limit_stack(uint64_t bytes, void (*on_overflow)(void));
