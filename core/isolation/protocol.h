// What an application and the worker of an isolated device say to each other.
//
// They share a number of channels, and the worker gives each a thread that serves its requests in
// order. A request is plain structs, since both are of one build and the worker trusts the
// application. A reply is in the encoding of wire.h, since the application trusts nothing back.
#pragma once

#include <string.h>

#include "anydev/plugin.h"
#include "base/numbers.h"
#include "core/isolation/lane.h"

// Raise it with any change to this file or to what an operation means.
enum { PROTOCOL_VERSION = 2 };

enum {
  MAX_QUEUES = 1024,
  MAX_CHANNELS = MAX_QUEUES + 512, // one for each queue, and for each thread that is waiting
  MAX_ALLOCATIONS = 1 << 20,
};

// ---- In shared memory

struct shared_channel {
  struct lane requests, replies;
  _Alignas(CACHE_LINE) _Atomic uint64_t served; // the number of requests that have been
  _Alignas(CACHE_LINE) os_bell for_application;
  _Alignas(CACHE_LINE) os_bell for_worker;
};

// Each of these is the number of a command in the queue, from 1.
struct shared_queue {
  _Alignas(CACHE_LINE) _Atomic uint64_t finished; // as far as the worker keeps track
  _Atomic uint64_t call_due, call_made;
  os_bell for_application, for_worker;
};

struct shared_area {
  struct shared_queue queues[MAX_QUEUES];
  struct shared_channel channels[MAX_CHANNELS];
};

// ---- On the socket
//
// The greeting brings the shared area and the file of the segments. After it, the application sends
// the number of each channel that it starts to use. Whatever comes back is the worker's fate.

enum { AREA_FILE, SEGMENTS_FILE };

struct greeting {
  uint64_t protocol;
  char version[24];
  uintptr_t area; // the application's address of it
  uint64_t spin_ns;
  bool has_deadline;
};

// ---- Requests

// Beside each are its operands, and then what a reply of OK holds.
enum operation {
  DO_OPEN,             // as wire bytes: a probe's request, a device's record and its id; a portrait
  DO_ALLOC,            // allocation; whether it was placed, and its address
  DO_FREE,             // its id
  DO_AVAILABLE_MEMORY, // nothing; the bytes
  DO_BUILD_IDENTITY,   // the format; wire bytes for each report
  DO_PROGRAM_CREATE,   // a folder, the source, its options and data; the program and kernels
  DO_PROGRAM_BINARY,   // the program; wire bytes for each report
  DO_PROGRAM_DESTROY,  // the program
  DO_IMAGE_SUPPORT,    // anydev_image_desc; the access and the three limits
  DO_IMAGE_CREATE,     // anydev_image_info; the image
  DO_IMAGE_DESTROY,    // the image
  DO_GRAPH_CREATE,     // a count and that many commands; the number taken, and the graph
  DO_GRAPH_UPDATE,     // the graph, an index and a command
  DO_GRAPH_DESTROY,    // the graph
  DO_EVENT_WAIT,       // event_wait_operands
  DO_EVENT_ELAPSED,    // two event_name; the nanoseconds

  // The rest are about the queue in their header.
  DO_QUEUE_CREATE, // the flags
  DO_QUEUE_DESTROY,
  DO_SYNC,
  DO_EVENT_RECORD,  // its id
  DO_EVENT_DESTROY, // its id

  // And these are its commands.
  DO_COMMAND,      // anydev_plugin_command, and what that points to
  DO_IMAGE_COPY,   // anydev_plugin_image_copy
  DO_GRAPH_LAUNCH, // the graph
  DO_WAIT_EVENT,   // event_name
  DO_CALL,
  OPERATION_COUNT
};

// A reply has its size too, and then as wire: what the plugin has logged, the status, and either
// the above or a message. Without one, the failure of a request becomes that of its queue.
struct request_header {
  uint64_t size;
  uint16_t operation, queue;
  bool wants_reply;
};

// In a span, `handle` is the id. A segment is memory that both processes map, at one address.
struct allocation {
  uintptr_t id;
  size_t size, alignment;
  void *segment; // or NULL for device memory
  uint64_t file_offset;
};

struct event_name {
  uint32_t queue, id;
};

struct event_wait_operands {
  struct event_name event;
  uint64_t timeout_ns;
};

// A portrait is these bits, the size and date of the plugin's file, and its targets and variables
// as two lists of strings that each end with "".
enum trait {
  HAS_KERNELS = 1,
  HAS_OFFSET = 2,
  HAS_GRAPHS = 4,
  HAS_IMAGES = 8,
  HAS_TARGETS = 16,
  HAS_IDENTITY = 32,
  TRACKS_EXACTLY = 64, // a command is known to have finished before the next one starts
};

// Programs, kernels, images and graphs go by their addresses in the worker.
typedef uintptr_t remote;

// ---- Operands, each of which is aligned for any type

enum { OPERAND_ALIGNMENT = 16 };

// Returns the copy, which lasts until the next one, or NULL.
static inline void *operand_put(struct buffer *request, const void *data, size_t size) {
  void *room = buffer_extend(request, round_up(size, OPERAND_ALIGNMENT));
  return room && size ? memcpy(room, data, size) : room;
}

static inline void *operand_take(char **cursor, size_t size) {
  char *operand = *cursor;
  *cursor += round_up(size, OPERAND_ALIGNMENT);
  return operand;
}

#define TAKE(cursor, type) ((type *)operand_take(cursor, sizeof(type)))
#define BYTES_OF(object) ((struct slice){(const char *)&(object), sizeof(object)})
