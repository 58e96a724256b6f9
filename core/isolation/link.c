#include "core/isolation/link.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/library.h"
#include "base/os/memory.h"
#include "base/os/shared_memory.h"
#include "base/os/spawn.h"
#include "core/common/error.h"
#include "core/common/locks.h"

enum { LOOK_EVERY_MS = 20, MAX_FATE = 512 };

// ---- Losing it

static void wake_all(struct link *link) {
  for (uint32_t i = 0; i < link->channel_count; i++) {
    os_bell_wake(&link->area->channels[i].for_application);
  }
}

static void lose(struct link *link, const char *reason) {
  assert(os_holds_lock(&link->lock));
  if (link_is_lost(link)) return;
  snprintf(link->reason, sizeof link->reason, "%s", reason);
  peer_hang_up(&link->peer); // first, since whoever hears of the loss may touch shared memory
  link->settings.on_loss(link->settings.owner, link->reason);
  atomic_store(&link->is_lost, true);
  wake_all(link);
}

static void lose_during(struct link *link, const char *fate, const struct suspects *suspects) {
  struct buffer reason = {0};
  buffer_print(&reason, "its worker %s%s", fate, suspects->count ? " during " : "");
  suspects_print(suspects, &reason);
  lose(link, reason.failed ? fate : reason.data);
  buffer_free(&reason);
}

void link_cut(struct link *link, const char *fate) {
  if (link_is_lost(link)) return;
  struct suspects suspects = {0};
  os_lock(&link->lock);
  for (size_t i = 0; i < MAX_QUEUES; i++) {
    if (link->journals[i]) {
      journal_name_suspects(link->journals[i], link->traits & TRACKS_EXACTLY, &suspects);
    }
  }
  for (uint32_t i = 0; i < link->channel_count; i++) {
    const char *activity = atomic_load_explicit(&link->channels[i].activity, memory_order_relaxed);
    if (activity) suspects_add(&suspects, activity);
  }
  lose_during(link, fate, &suspects);
  os_unlock(&link->lock);
}

void link_disown(struct link *link) {
  os_mutex_init(&link->lock, RANK_LINK);
  if (link->is_attached) peer_close(&link->peer);
  link->is_attached = false;
  if (link_is_lost(link)) return;
  stpcpy(link->reason, "its worker stayed with the parent of this process");
  atomic_store(&link->is_lost, true);
}

anydev_status link_fail(const struct link *link) {
  assert(link_is_lost(link));
  return error_from_plugin(ANYDEV_ERROR_DEVICE_LOST, "%s", link->reason);
}

anydev_status fail_outdated(const char *what) {
  return error_from_plugin(ANYDEV_ERROR_DEVICE_LOST,
                           "%s is from before anydev_device_reset; make a new one", what);
}

// ---- Watching it

static void check_deadlines(struct link *link, uint64_t now_ns) {
  uint64_t timeout_ms = link->settings.hang_timeout_ms;
  os_lock(&link->lock);
  for (size_t i = 0; i < MAX_QUEUES && !link_is_lost(link); i++) {
    struct journal *journal = link->journals[i];
    if (!journal || !journal_is_overdue(journal, now_ns, timeout_ms * OS_NS_PER_MS)) continue;
    struct suspects suspects = {0};
    journal_name_suspects(journal, true, &suspects);
    char fate[MAX_FATE];
    snprintf(fate, sizeof fate, "passed hang_timeout_ms = %" PRIu64 " and was ended with SIGKILL",
             timeout_ms);
    lose_during(link, fate, &suspects);
  }
  os_unlock(&link->lock);
}

// A look that comes very late means that this process was paused, and perhaps the worker with it.
static void keep_deadlines(struct link *link) {
  uint64_t watched_ns = 0;
  for (uint64_t before = os_now_ns(); !peer_has_news(link->peer.socket, LOOK_EVERY_MS);) {
    uint64_t now = os_now_ns();
    watched_ns += MIN(now - before, (uint64_t)2 * LOOK_EVERY_MS * OS_NS_PER_MS);
    before = now;
    check_deadlines(link, watched_ns);
  }
}

static void *watch(void *context) {
  struct link *link = context;
  os_set_thread_name("anydev-watch");
  if (link->settings.hang_timeout_ms) keep_deadlines(link);
  char fate[MAX_FATE];
  fate[channel_receive_up_to(link->peer.socket, fate, sizeof fate - 1)] = '\0';
  link_cut(link, fate[0] ? fate : "was killed together with its supervisor");
  os_wait_for_process(link->peer.process);
  // It may have overwritten a bell as it died.
  os_lock(&link->lock);
  wake_all(link);
  os_unlock(&link->lock);
  return NULL;
}

// ---- Its life

static int start_peer(struct link *link, const char *path, int area_file) {
  TRY(os_shared_grow(area_file, sizeof *link->area));
  TRY(os_shared_map(area_file, 0, link->area, sizeof *link->area));
  struct greeting greeting;
  memset(&greeting, 0, sizeof greeting);
  greeting.protocol = PROTOCOL_VERSION;
  stpcpy(greeting.version, ANYDEV_VERSION_STRING);
  greeting.area = (uintptr_t)link->area;
  greeting.spin_ns = link->settings.spin_ns;
  greeting.has_deadline = link->settings.hang_timeout_ms != 0;
  int files[] = {[AREA_FILE] = area_file, [SEGMENTS_FILE] = link->settings.segments_file};
  return peer_start(&link->peer, path, files, BYTES_OF(greeting));
}

static int attach(struct link *link, const char *path) {
  int area_file;
  TRY(os_shared_create("anydev-channels", &area_file));
  int error = start_peer(link, path, area_file);
  os_shared_close(area_file);
  TRY(error);
  error = os_thread_start(&link->watcher, 0, watch, link);
  link->is_attached = !error;
  if (!error) return 0;
  peer_hang_up(&link->peer);
  os_wait_for_process(link->peer.process);
  peer_close(&link->peer);
  return error;
}

anydev_status link_start(const struct link_settings *settings, struct link **link) {
  struct link *created = calloc(1, sizeof *created);
  struct shared_area *area = created ? os_map(sizeof *area, 1, false) : NULL;
  if (!area) {
    free(created);
    return fail_slot_no_memory();
  }
  created->references = 1;
  created->settings = *settings;
  created->area = area;
  os_mutex_init(&created->lock, RANK_LINK);
  char path[PATH_MAX];
  os_print_path(path, "%s/anydev/anydev-worker", os_own_folder());
  int error = attach(created, path);
  if (error) {
    link_release(created);
    return error_from_plugin(ANYDEV_ERROR_BACKEND, "cannot start %s: %s", path, strerror(error));
  }
  *link = created;
  return ANYDEV_OK;
}

void link_await_end(struct link *link) {
  assert(link_is_lost(link));
  if (!link->is_attached) return;
  os_thread_join(link->watcher);
  link->is_attached = false;
  peer_close(&link->peer);
}

struct link *link_retain(struct link *link) {
  atomic_fetch_add_explicit(&link->references, 1, memory_order_relaxed);
  return link;
}

void link_release(struct link *link) {
  if (atomic_fetch_sub_explicit(&link->references, 1, memory_order_acq_rel) != 1) return;
  assert(!link->is_attached);
  for (uint32_t i = 0; i < link->channel_count; i++) {
    buffer_free(&link->channels[i].request);
    buffer_free(&link->channels[i].reply);
  }
  os_unmap(link->area, sizeof *link->area);
  free(link);
}

// ---- Journals

anydev_status link_add_journal(struct link *link, struct journal *journal, uint16_t *queue) {
  if (link_is_lost(link)) return link_fail(link);
  os_lock(&link->lock);
  for (*queue = 0; *queue < MAX_QUEUES && link->journals[*queue];) {
    ++*queue;
  }
  if (*queue < MAX_QUEUES) {
    struct shared_queue *shared = memset(&link->area->queues[*queue], 0, sizeof *shared);
    bool is_tracked = link->traits & TRACKS_EXACTLY || link->settings.hang_timeout_ms;
    journal_init(journal, &shared->finished, is_tracked);
    link->journals[*queue] = journal;
  }
  os_unlock(&link->lock);
  if (*queue < MAX_QUEUES) return ANYDEV_OK;
  return error_from_plugin(ANYDEV_ERROR_OUT_OF_MEMORY, "an isolated device has at most %d queues",
                           MAX_QUEUES);
}

void link_remove_journal(struct link *link, uint16_t queue) {
  os_lock(&link->lock);
  link->journals[queue] = NULL;
  os_unlock(&link->lock);
}

// ---- Channels

// If the worker does not hear of it, the first wait ends with the worker's fate.
static struct channel *add_channel(struct link *link) {
  uint32_t number = link->channel_count++;
  struct shared_channel *shared = &link->area->channels[number];
  struct channel *channel = &link->channels[number];
  channel->link = link;
  channel->shared = shared;
  channel->endpoint =
      (struct endpoint){&shared->requests,   &shared->replies, &shared->for_application,
                        &shared->for_worker, &link->is_lost,   .spin_ns = link->settings.spin_ns};
  channel_send(link->peer.socket, &number, sizeof number);
  return channel;
}

// The one that came back last is the likeliest to have its thread awake.
anydev_status link_borrow_channel(struct link *link, struct channel **channel) {
  if (link_is_lost(link)) return link_fail(link);
  os_lock(&link->lock);
  *channel = link->spare_channels;
  if (*channel) {
    link->spare_channels = (*channel)->next_spare;
  } else if (link->channel_count < MAX_CHANNELS && !link_is_lost(link)) {
    *channel = add_channel(link);
  }
  os_unlock(&link->lock);
  if (*channel) return ANYDEV_OK;
  if (link_is_lost(link)) return link_fail(link);
  return error_from_plugin(ANYDEV_ERROR_OUT_OF_MEMORY,
                           "at most %d threads can wait for an isolated device at once",
                           MAX_CHANNELS - MAX_QUEUES);
}

void link_return_channel(struct channel *channel) {
  struct link *link = channel->link;
  if (link_is_lost(link)) return;
  message_reset(&channel->request);
  message_reset(&channel->reply);
  os_lock(&link->lock);
  channel->next_spare = link->spare_channels;
  link->spare_channels = channel;
  os_unlock(&link->lock);
}
