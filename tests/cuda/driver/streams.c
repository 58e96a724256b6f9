// The fake's streams and events. A command runs as late as the rules allow, which is when something
// waits for it, so that a missing dependency gives a wrong result every time.
#include <stdlib.h>
#include <string.h>

#include "driver.h"

// The end of a stream's first `count` commands.
struct position {
  cu_stream stream;
  uint64_t count;
};

struct command {
  struct command *next;
  enum { COPY, FILL, WAIT, CALL_HOST, KERNEL, MARK } kind;
  cu_address to, from;
  size_t size;
  void *staged; // a copy's pageable source, as it was at the call
  uint32_t pattern;
  size_t pattern_size;
  struct position awaited;
  void (*function)(void *);
  void *argument; // the function's, or a kernel's module
  cu_result fault;
};

struct CUstream_st {
  struct object object;
  struct command *first, *last;
  uint64_t submitted, finished;
};

struct CUevent_st {
  struct object object;
  bool has_timing;
  struct position position;
  uint64_t tick;
};

// ---- Running commands

static void run_until(struct position position);

static void execute(cu_stream stream, struct command *command) { // NOLINT(misc-no-recursion)
  enum place place;
  char *to = resolve(command->to, command->size, &place);
  if (command->kind == COPY) {
    memcpy(to, command->staged ? command->staged : resolve(command->from, command->size, &place),
           command->size);
  }
  for (size_t done = 0; command->kind == FILL && done < command->size;
       done += command->pattern_size) {
    memcpy(to + done, &command->pattern, command->pattern_size);
  }
  if (command->kind == WAIT) run_until(command->awaited);
  if (command->kind == CALL_HOST) command->function(command->argument);
  if (command->fault) stream->object.context->fault = command->fault;
}

static void run_until(struct position position) { // NOLINT(misc-no-recursion): through waits
  for (cu_stream stream = position.stream; stream && stream->finished < position.count;) {
    struct command *command = stream->first;
    if (!stream->object.context->fault) execute(stream, command);
    stream->first = command->next;
    stream->finished++;
    free(command->staged);
    free(command);
  }
}

static struct position end_of(cu_stream stream) {
  return (struct position){stream, stream->submitted};
}

static cu_result submit(cu_stream stream, struct command command) {
  struct command *kept = malloc(sizeof *kept);
  REQUIRE(kept);
  *kept = command;
  *(stream->first ? &stream->last->next : &stream->first) = kept;
  stream->last = kept;
  stream->submitted++;
  return CUDA_SUCCESS;
}

void require_unused(const void *module, cu_address start, size_t size) {
  for (struct object *object = objects; object; object = object->next) {
    if (object->kind != STREAM) continue;
    for (struct command *command = ((cu_stream)object)->first; command; command = command->next) {
      if (command->to - start < size || command->from - start < size ||
          (module && command->argument == module)) {
        violation("unfinished work uses it");
      }
    }
  }
}

// ---- Streams

static bool is_default(cu_stream stream) {
  return !stream || stream == pointer_to(CU_STREAM_LEGACY);
}

static cu_stream stream_named(cu_stream stream) {
  static cu_stream defaults[FAKE_DEVICE_COUNT];
  if (is_default(stream)) {
    cu_stream *slot = &defaults[current()->ordinal];
    if (!*slot) *slot = object_create(STREAM, sizeof(struct CUstream_st));
    return *slot;
  }
  if (current()) require_current(stream, STREAM);
  return stream;
}

cu_context context_of(cu_stream stream) {
  if (is_default(stream)) return current();
  require_live(stream, STREAM);
  return stream->object.context;
}

cu_result cuStreamCreate(cu_stream *stream, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(flags == CU_STREAM_NON_BLOCKING);
  *stream = object_create(STREAM, sizeof(struct CUstream_st));
  control.live_streams++;
  return CUDA_SUCCESS;
}

cu_result cuStreamDestroy_v2(cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(!is_default(stream));
  run_until(end_of(stream_named(stream)));
  stream->object.is_live = false;
  control.live_streams--;
  return CUDA_SUCCESS;
}

cu_result cuStreamGetCtx(cu_stream stream, cu_context *context) {
  ENTER(NEEDS_CONTEXT);
  *context = context_of(stream);
  return CUDA_SUCCESS;
}

cu_result cuStreamIsCapturing(cu_stream stream, unsigned *state) {
  ENTER(NEEDS_CONTEXT);
  *state = stream_named(stream) == control.captured_stream;
  return CUDA_SUCCESS;
}

cu_result cuStreamSynchronize(cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  run_until(end_of(stream_named(stream)));
  return current()->fault;
}

cu_result cuStreamWaitEvent(cu_stream stream, cu_event event, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  require_live(event, EVENT);
  REQUIRE(flags == 0);
  return submit(stream_named(stream), (struct command){.kind = WAIT, .awaited = event->position});
}

// ---- Commands

static void copy_row(cu_address to, cu_address from, size_t size, cu_stream stream) {
  stream = stream_named(stream);
  enum place to_place;
  enum place from_place;
  resolve(to, size, &to_place);
  const char *source = resolve(from, size, &from_place);
  REQUIRE(size > 0 && to - from >= size && from - to >= size);
  struct command command = {.kind = COPY, .to = to, .from = from, .size = size};
  if (from_place == PAGEABLE) {
    command.staged = malloc(size);
    REQUIRE(command.staged);
    memcpy(command.staged, source, size);
  }
  submit(stream, command);
  // These are the cases in which the real call blocks.
  if (to_place == PAGEABLE || (to_place == PINNED && from_place <= PINNED)) {
    run_until(end_of(stream));
  }
}

cu_result cuMemcpyAsync(cu_address to, cu_address from, size_t size, cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  copy_row(to, from, size, stream);
  return CUDA_SUCCESS;
}

unsigned check_copy(const cu_copy *copy) {
  REQUIRE(copy->from_type == CU_MEMORYTYPE_UNIFIED && copy->to_type == CU_MEMORYTYPE_UNIFIED);
  REQUIRE(copy->rows > 0 && copy->planes == 1);
  REQUIRE(copy->row_bytes <= copy->from_pitch && copy->from_pitch <= FAKE_MAX_PITCH);
  REQUIRE(copy->row_bytes <= copy->to_pitch && copy->to_pitch <= FAKE_MAX_PITCH);
  enum place to;
  enum place from;
  resolve(copy->to, (copy->rows - 1) * copy->to_pitch + copy->row_bytes, &to);
  resolve(copy->from, (copy->rows - 1) * copy->from_pitch + copy->row_bytes, &from);
  return to << 8 | from;
}

void submit_copy(cu_stream stream, const cu_copy *copy) {
  check_copy(copy);
  for (size_t row = 0; row < copy->rows; row++) {
    copy_row(copy->to + row * copy->to_pitch, copy->from + row * copy->from_pitch, copy->row_bytes,
             stream);
  }
}

cu_result cuMemcpy3DAsync_v2(const cu_copy *copy, cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  submit_copy(stream, copy);
  control.pitched_copies++;
  return CUDA_SUCCESS;
}

// The real one too may return before a copy from pageable memory has arrived.
cu_result cuMemcpy(cu_address to, cu_address from, size_t size) {
  return cuMemcpyAsync(to, from, size, NULL);
}

unsigned check_fill(const cu_fill *fill) {
  enum place place;
  size_t width = fill->pattern_size;
  resolve(fill->to, width * fill->count, &place);
  REQUIRE(width == 1 || width == 2 || width == 4);
  REQUIRE(place != PAGEABLE && fill->to % width == 0 && fill->rows == 1);
  return place;
}

void submit_fill(cu_stream stream, const cu_fill *fill) {
  check_fill(fill);
  submit(stream_named(stream), (struct command){.kind = FILL,
                                                .to = fill->to,
                                                .size = fill->pattern_size * fill->count,
                                                .pattern = fill->pattern,
                                                .pattern_size = fill->pattern_size});
}

static cu_result fill(cu_address to, uint32_t pattern, unsigned width, size_t count,
                      cu_stream stream) {
  submit_fill(stream, &(cu_fill){to, 0, pattern, width, count, 1});
  return CUDA_SUCCESS;
}

cu_result cuMemsetD8Async(cu_address to, unsigned char value, size_t count, cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  return fill(to, value, sizeof value, count, stream);
}

cu_result cuMemsetD16Async(cu_address to, unsigned short value, size_t count, cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  return fill(to, value, sizeof value, count, stream);
}

cu_result cuMemsetD32Async(cu_address to, unsigned value, size_t count, cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  return fill(to, value, sizeof value, count, stream);
}

cu_result cuLaunchHostFunc(cu_stream stream, void (*function)(void *), void *argument) {
  ENTER(NEEDS_CONTEXT);
  return submit(stream_named(stream),
                (struct command){.kind = CALL_HOST, .function = function, .argument = argument});
}

void submit_kernel(cu_stream stream, cu_module module) {
  submit(stream_named(stream),
         (struct command){.kind = KERNEL, .argument = module, .fault = control.next_fault});
  control.next_fault = CUDA_SUCCESS;
}

// ---- Events

cu_result cuEventCreate(cu_event *event, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  *event = object_create(EVENT, sizeof(struct CUevent_st));
  (*event)->has_timing = !(flags & CU_EVENT_DISABLE_TIMING);
  control.events_created++;
  return CUDA_SUCCESS;
}

cu_result cuEventDestroy_v2(cu_event event) {
  ENTER(NEEDS_CONTEXT);
  require_current(event, EVENT);
  event->object.is_live = false;
  return CUDA_SUCCESS;
}

// Each record is a millisecond after the one before.
cu_result cuEventRecord(cu_event event, cu_stream stream) {
  static uint64_t ticks;
  ENTER(NEEDS_CONTEXT);
  require_current(event, EVENT);
  stream = stream_named(stream);
  submit(stream, (struct command){.kind = MARK});
  event->position = end_of(stream);
  event->tick = ++ticks;
  return CUDA_SUCCESS;
}

static bool has_happened(cu_event event) {
  require_current(event, EVENT);
  REQUIRE(event->position.stream);
  return event->position.stream->finished >= event->position.count;
}

// A poll moves the stream on by one command, so that polling ends.
cu_result cuEventQuery(cu_event event) {
  ENTER(NEEDS_CONTEXT);
  if (has_happened(event)) return CUDA_SUCCESS;
  cu_stream stream = event->position.stream;
  run_until((struct position){stream, stream->finished + 1});
  return CUDA_ERROR_NOT_READY;
}

cu_result cuEventSynchronize(cu_event event) {
  ENTER(NEEDS_CONTEXT);
  if (!has_happened(event)) run_until(event->position);
  return current()->fault;
}

cu_result cuEventElapsedTime(float *milliseconds, cu_event start, cu_event end) {
  ENTER(NEEDS_CONTEXT);
  if (!has_happened(start) || !has_happened(end)) return CUDA_ERROR_NOT_READY;
  REQUIRE(start->has_timing && end->has_timing);
  *milliseconds = (float)((double)end->tick - (double)start->tick);
  return CUDA_SUCCESS;
}
