// anydev-worker: serves each of the application's channels on a thread.
#include <stdio.h>

#include "base/os/memory.h"
#include "base/os/peer.h"
#include "base/os/shared_memory.h"
#include "base/os/supervisor.h"
#include "base/wire.h"
#include "core/common/locks.h"
#include "core/isolation/helper/commands.h"
#include "core/isolation/helper/memory.h"
#include "core/isolation/helper/objects.h"
#include "core/isolation/helper/queue.h"

enum { MAX_LOG_BYTES = 1 << 20 };

static operation_server *const servers[OPERATION_COUNT] = {
    [DO_OPEN] = serve_open,
    [DO_ALLOC] = serve_alloc,
    [DO_FREE] = serve_free,
    [DO_AVAILABLE_MEMORY] = serve_available_memory,
    [DO_BUILD_IDENTITY] = serve_build_identity,
    [DO_PROGRAM_CREATE] = serve_program_create,
    [DO_PROGRAM_BINARY] = serve_program_binary,
    [DO_PROGRAM_DESTROY] = serve_program_destroy,
    [DO_IMAGE_SUPPORT] = serve_image_support,
    [DO_IMAGE_CREATE] = serve_image_create,
    [DO_IMAGE_DESTROY] = serve_image_destroy,
    [DO_GRAPH_CREATE] = serve_graph_create,
    [DO_GRAPH_UPDATE] = serve_graph_update,
    [DO_GRAPH_DESTROY] = serve_graph_destroy,
    [DO_EVENT_WAIT] = serve_event_wait,
    [DO_EVENT_ELAPSED] = serve_event_elapsed,
    [DO_QUEUE_CREATE] = serve_queue_create,
    [DO_QUEUE_DESTROY] = serve_queue_destroy,
    [DO_SYNC] = serve_sync,
    [DO_EVENT_RECORD] = serve_event_record,
    [DO_EVENT_DESTROY] = serve_event_destroy,
    [DO_COMMAND] = serve_command,
    [DO_IMAGE_COPY] = serve_image_copy,
    [DO_GRAPH_LAUNCH] = serve_graph_launch,
    [DO_WAIT_EVENT] = serve_wait_event,
    [DO_CALL] = serve_call,
};

// ---- What the plugin logs goes with the next reply

static os_mutex log_lock = OS_MUTEX_INIT(RANK_TRANSCRIPT);
static struct buffer unsent_log;
static atomic_bool has_unsent_log; // written under the lock, and read first to avoid taking it

static void keep_for_reply(anydev_log_level level, const char *message, void *unused) {
  (void)unused;
  os_lock(&log_lock);
  if (unsent_log.size < MAX_LOG_BYTES) {
    wire_put_number(&unsent_log, level);
    wire_put_string(&unsent_log, message);
  }
  atomic_store(&has_unsent_log, true);
  os_unlock(&log_lock);
}

static void put_log(struct buffer *reply) {
  if (!atomic_load(&has_unsent_log)) {
    wire_put_number(reply, 0); // no bytes
    return;
  }
  os_lock(&log_lock);
  wire_put_bytes(reply, unsent_log.data, unsent_log.size);
  message_reset(&unsent_log);
  atomic_store(&has_unsent_log, false);
  os_unlock(&log_lock);
}

static void put_reply(struct buffer *reply, anydev_status status, const struct buffer *results) {
  message_reset(reply);
  wire_put_number(reply, 0); // room for its size
  put_log(reply);
  wire_put_number(reply, status);
  if (status == ANYDEV_OK) {
    buffer_append(reply, results->data, results->size);
  } else {
    wire_put_string(reply, anydev_last_error());
  }
  if (reply->failed || results->failed) worker_give_up("ran out of memory");
}

// ---- A channel

// The application orders the requests of different channels, but not in a way that a race detector
// can see. So each acquires this first, and releases it last.
static atomic_uint served_by_all;

static anydev_status serve_request(const struct request_header *header, struct job *job) {
  atomic_load_explicit(&served_by_all, memory_order_acquire);
  operation_server *server = servers[header->operation];
  anydev_status status =
      header->operation >= DO_COMMAND ? queue_serve_command(job, server) : server(job);
  if (!header->wants_reply) queue_keep_failure(queue_of(job), status);
  atomic_fetch_add_explicit(&served_by_all, 1, memory_order_release);
  return status;
}

static void *serve_channel(void *context) {
  static const atomic_bool never;
  struct shared_channel *shared = context;
  struct endpoint endpoint = {&shared->replies,
                              &shared->requests,
                              &shared->for_worker,
                              &shared->for_application,
                              &never,
                              .spin_ns = worker.greeting.spin_ns};
  struct buffer request = {0};
  struct buffer results = {0};
  struct buffer reply = {0};
  for (uint64_t count = 1; endpoint_receive(&endpoint, &request); count++) {
    struct job job = {request.data, request.data + request.size, .results = &results};
    const struct request_header *header = TAKE(&job.operands, struct request_header);
    job.queue = header->queue;
    message_reset(&results);
    anydev_status status = serve_request(header, &job);
    if (header->wants_reply) {
      put_reply(&reply, status, &results);
      if (!endpoint_send(&endpoint, &reply)) break;
    }
    atomic_store(&shared->served, count);
    os_bell_ring(&shared->for_application);
  }
  worker_give_up(request.failed ? "ran out of memory" : "found its channel overwritten");
}

// ---- The process

static void set_up(void) {
  int files[PEER_FILES];
  struct greeting *greeting = &worker.greeting;
  if (!peer_receive_greeting(worker.socket, files, greeting, sizeof *greeting) ||
      greeting->protocol != PROTOCOL_VERSION ||
      strcmp(greeting->version, ANYDEV_VERSION_STRING) != 0) {
    worker_give_up("is from another version of anydev");
  }
  os_keep_clear_of(greeting->area);
  worker.segments_file = files[SEGMENTS_FILE];
  worker.area = os_map(sizeof *worker.area, 1, false);
  if (!worker.area || os_shared_map(files[AREA_FILE], 0, worker.area, sizeof *worker.area) != 0 ||
      !allocations_init()) {
    worker_give_up("ran out of memory");
  }
  os_shared_close(files[AREA_FILE]);
  anydev_log_add(ANYDEV_LOG_DEBUG, keep_for_reply, NULL);
}

static void serve(int socket) {
  worker.socket = socket;
  set_up();
  for (uint32_t number; channel_receive(socket, &number, sizeof number);) {
    os_thread thread;
    int error = os_thread_start(&thread, 0, serve_channel, &worker.area->channels[number]);
    if (error) worker_give_up("could not start a thread (%s)", strerror(error));
  }
}

int main(void) {
  if (supervisor_begin()) supervisor_guard(serve);
  fputs("anydev-worker is run by libanydev, for a device that is isolated\n", stderr);
  return 2;
}
