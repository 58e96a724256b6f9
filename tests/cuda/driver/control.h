// How a test steers and watches the fake libcuda, which exports one of these as fake_cuda_control.
//
// The fake has two devices and no GPU behind them: it copies and fills, and runs no kernel. It ends
// the process with a "violation" for a call that the real driver forbids or punishes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { FAKE_DEVICE_COUNT = 2, FAKE_MEMORY_BYTES = 1 << 30, FAKE_SHARED_BYTES = 99 << 10 };
enum { FAKE_MAX_PITCH = 1 << 20 };

struct fake_launch {
  const char *symbol;
  bool is_from_cubin;
  unsigned grid[3], block[3];
  unsigned shared_bytes;
  void **params;
};

struct fake_cuda_control {
  // Set by the test.
  const char *failing_call; // the next call of this name returns `failure`
  unsigned failure;
  unsigned next_fault; // the next kernel fails with it when it runs, and its context is lost
  int driver_version;  // at first CUDA_FAKE_VERSION, if that is set
  int capability;      // as 86 for 8.6
  bool lacks_concurrent_managed_access;
  bool refuses_cubins;
  bool launches_need_a_context; // as the manual has it; driver 580 takes the stream's
  size_t bytes_used_by_others;
  const void *captured_stream;                         // the application is making a graph of it
  void (*on_launch)(const struct fake_launch *launch); // also when a node is given one

  // Kept by the driver.
  pid_t starter; // the process that called cuInit; in a child of it, cuInit fails
  int retains;
  int live_allocations, live_streams, live_modules, live_graphs;
  int live_registrations;
  int managed_requests;
  int events_created;
  int peers_enabled;
  int pitched_copies;
  int graphs_instantiated, graphs_launched, nodes_patched, early_starts;
  const char *last_image; // of a module
};
