// Clocks and sleep.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define OS_NS_PER_MS 1000000
#define OS_NS_PER_SECOND 1000000000

uint64_t os_now_ns(void);    // monotonic
uint64_t os_date_ns(void);   // since 1970, as files are dated
uint64_t os_uptime_ns(void); // counts the time in which the machine sleeps
void os_sleep_ns(uint64_t nanoseconds);

// For poll: rounded up, 0 once the deadline has passed, and at most `longest`.
static inline int os_milliseconds_until(uint64_t deadline_ns, int longest) {
  uint64_t now = os_now_ns();
  uint64_t left = now < deadline_ns ? (deadline_ns - now) / OS_NS_PER_MS + 1 : 0;
  return left < (uint64_t)longest ? (int)left : longest;
}

// One step of polling, for a wait that might never end. False, with no pause, once time is up.
static inline bool os_pause_before(uint64_t deadline_ns) {
  if (os_now_ns() >= deadline_ns) return false;
  os_sleep_ns(OS_NS_PER_MS / 5);
  return true;
}

static inline double os_now_seconds(void) {
  return (double)os_now_ns() / OS_NS_PER_SECOND;
}
