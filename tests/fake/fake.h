// A plugin for tests, which pretends to be any devices and goes wrong on request. It is not
// hardware: its memory is malloc's, and its kernels are host functions.
//
// Keys, of which N stands for a device's number:
//   devices      a type for each device, as in "gpu, cpu", or a count of GPUs (default: one GPU)
//   nameN, driverN, uuidN (one hex byte, repeated), pciN, hostN (set for the host's processor)
//   memory       "buffer" (the default: no addresses) or "pointer"
//   pins         if set, it gives host memory even with buffers
//   adopts       if set, it pins memory that the core has mapped
//   memory_mib   the size that it reports (default 256)
//   delay_ms     how long each command takes
//   peers        if set, its devices reach each other
//   native       if set, it has native handles
//   images       "yes", or "host" for images that it copies only from and to the host
//   fail         "enumerate", "silently" or "open"
//   omit         slots to leave out of its table, by name or as "queues", "kernels", "graphs",
//                "images", "offset" and "rows"
//   abi_major, table_size
//
// It runs a command as late as the contract allows, which is when a wait or a poll needs it.
#pragma once

#include <anydev/anydev.h>
#include <stdatomic.h>

// Exported as `fake_control`, and common to all of its devices.
struct fake_control {
  atomic_bool is_held;               // no command runs until this is cleared
  _Atomic anydev_status next_result; // of the next command that is submitted, when it runs
  atomic_bool refuses_fills;
  atomic_long pins_until_failure;   // if above 0, the pin that takes it to 0 fails
  atomic_bool pins_run_short;       // and says that it is for want of memory
  void (*_Atomic after_sync)(void); // runs once, as a sync that has taken its failure returns
  atomic_long driver_limit;         // on the bytes allocated, if above 0

  atomic_long entries, opens, syncs, copies, copied_bytes;
  atomic_long graph_creations, graph_updates, graph_launches;
  atomic_long live_bytes, live_queues, live_events, live_programs, live_imports, live_graphs;
  atomic_long live_images, live_pins;
};
