// The order in which a plugin takes its locks. The core's ranks are counted apart from these.
#pragma once

#include "base/os/lock.h"

enum {
  RANK_DRIVER, // around every call to a driver that is not thread-safe
  RANK_GATE,   // while a host call's gate is being opened
  RANK_BATCH,  // while a command is recorded, which may compile its kernel
  RANK_PROGRAM,
  RANK_KERNEL,
  RANK_DEVICE, // a fork holds those of all the CPU plugin's devices at once
  RANK_QUEUE,
  RANK_LEAF, // no other lock is taken under it
};
