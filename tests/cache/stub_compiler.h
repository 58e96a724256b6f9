// A plugin that takes any source at once, and counts what it is asked to do. It runs nothing. Like
// many drivers, it knows a kernel's parameters only when it builds from source.
//
// Keys: name, vendor, driver, driver_version and fp64 give its device's info. With `anonymous` set,
// it has no build_identity. With `has_targets` it names ptx and x86-64, and otherwise its table
// ends as that of release 0.1 did. With `takes_source`, its device lists OpenCL C.
#pragma once

#include <anydev/anydev.h>
#include <stdatomic.h>

// Exported as `stub_control`. It is in memory that forked children share.
struct stub_control {
  atomic_int builds, loads;
  int identity;
  size_t binary_size;
  anydev_status identity_result, build_result, binary_result, load_result;
  char given[32], options[32]; // the start of what it last built or loaded
  void (*during_build)(void);
};
