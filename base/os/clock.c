#include "base/os/clock.h"

#include <time.h>

static uint64_t read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * OS_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t os_now_ns(void) {
  return read_clock(CLOCK_MONOTONIC);
}

uint64_t os_date_ns(void) {
  return read_clock(CLOCK_REALTIME);
}

uint64_t os_uptime_ns(void) {
  return read_clock(CLOCK_BOOTTIME);
}

void os_sleep_ns(uint64_t nanoseconds) {
  struct timespec span = {(time_t)(nanoseconds / OS_NS_PER_SECOND),
                          (long)(nanoseconds % OS_NS_PER_SECOND)};
  nanosleep(&span, NULL);
}
