// The application's hold on one worker, from its start until nothing refers to it. A thread watches
// it, and once it is lost every wait ends and every request fails.
#pragma once

#include "base/os/peer.h"
#include "base/os/thread.h"
#include "core/common/error.h"
#include "core/isolation/journal.h"
#include "core/isolation/protocol.h"

enum { MAX_REASON = 1024 };

struct link_settings {
  int segments_file;
  uint64_t spin_ns;
  uint64_t hang_timeout_ms; // or 0

  // Runs once, before any wait ends because of the loss.
  void (*on_loss)(void *owner, const char *reason);
  void *owner;
};

// For one thread at a time, but for the last field.
struct channel {
  struct link *link;
  struct shared_channel *shared;
  struct endpoint endpoint;
  struct buffer request, reply;
  uint64_t sent_count;
  struct channel *next_spare;
  _Atomic(const char *) activity; // for the reason of a loss; it orders nothing
};

struct link {
  atomic_uint references; // subtracting acquires and releases, so the last sees what the others did
  atomic_bool is_lost;    // releases `reason`
  char reason[MAX_REASON];
  struct link_settings settings;
  struct shared_area *area;
  _Atomic uint64_t traits; // set before the link has any journal

  // Raised after each call of the application's function, and read before the next and after each
  // wait. The worker orders those already, but not in a way that a race detector can see.
  atomic_uint calls_made;

  struct peer peer;
  os_thread watcher;
  bool is_attached; // to those two

  os_mutex lock; // guards the rest
  struct journal *journals[MAX_QUEUES];
  struct channel *spare_channels;
  uint32_t channel_count;
  struct channel channels[MAX_CHANNELS];
};

// Throughout this folder, functions fail as a plugin's slots do.
anydev_status link_start(const struct link_settings *settings, struct link **link);

// Has the worker killed, unless it is lost already. `fate` completes the words "its worker ...".
void link_cut(struct link *link, const char *fate);

// Waits until the worker of a lost link has gone. One thread at a time may call it.
void link_await_end(struct link *link);

// In the child of a fork, where the worker is the parent's.
void link_disown(struct link *link);

struct link *link_retain(struct link *link);
void link_release(struct link *link);

static inline bool link_is_lost(const struct link *link) {
  return atomic_load(&link->is_lost);
}

#define fail_slot_no_memory() \
  (error_from_plugin(ANYDEV_ERROR_OUT_OF_MEMORY, "out of host memory"), ANYDEV_ERROR_OUT_OF_MEMORY)

// For a lost link.
anydev_status link_fail(const struct link *link);

// For a caller that uses an object of an earlier worker, such as "the kernel".
anydev_status fail_outdated(const char *what);

// Gives the journal a queue's number, under which the link watches it.
anydev_status link_add_journal(struct link *link, struct journal *journal, uint16_t *queue);
void link_remove_journal(struct link *link, uint16_t queue);

anydev_status link_borrow_channel(struct link *link, struct channel **channel);
void link_return_channel(struct channel *channel);
