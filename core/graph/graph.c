// The public functions of graphs.
#include <stdlib.h>

#include "core/common/locks.h"
#include "core/device/current.h"
#include "core/graph/plan.h"
#include "core/queue/submit.h"

struct anydev_graph {
  anydev_device *device;

  // Guards `plan`, and keeps the slots of its parts from overlapping. It is only ever taken under a
  // queue's lock, so a fork that holds those finds it free.
  os_mutex lock;
  struct plan *plan;
};

#define reject(queue, format, ...) \
  fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s" format, (queue)->device->info.id, __VA_ARGS__)

static anydev_status check_device(const anydev_queue *queue, const anydev_graph *graph,
                                  const char *function) {
  if (graph->device == queue->device) return ANYDEV_OK;
  return reject(queue, ": the graph was recorded on %s", function, graph->device->info.id);
}

// ---- Recording

static anydev_status start_recording(anydev_queue *queue, const char *function) {
  if (queue_recording(queue)) return reject(queue, ": the queue is already recording", function);
  struct recording *recording = recording_create(queue->last_recording_bytes);
  if (!recording) return fail_no_memory();
  atomic_store_explicit(&queue->recording, recording, memory_order_relaxed);
  return ANYDEV_OK;
}

anydev_status anydev_graph_begin(anydev_queue *queue) {
  REQUIRE_HANDLE(queue);
  if (queue_is_default(queue)) {
    return reject(queue,
                  ": the default queue is shared by all threads, so it cannot record; use one from "
                  "anydev_queue_create",
                  __func__);
  }
  TRY(queue_lock_open(queue, __func__));
  anydev_status status = start_recording(queue, __func__);
  os_unlock(queue->lock);
  return status;
}

// A recording outlasts a shortage of memory here, so that the caller can try again.
static anydev_status end_recording(anydev_queue *queue, const char *function, struct plan **plan) {
  struct recording *recording = queue_recording(queue);
  if (!recording) {
    return reject(queue, ": the queue is not recording; call anydev_graph_begin first", function);
  }
  *plan = plan_create(queue->device, recording);
  if (!*plan) return fail_no_memory();
  queue->last_recording_bytes = recording->bytes;
  atomic_store_explicit(&queue->recording, NULL, memory_order_relaxed);
  return ANYDEV_OK;
}

// Puts the recording in the place of the graph's plan, if it has one.
static anydev_status adopt_recording(anydev_queue *queue, anydev_graph *graph,
                                     const char *function) {
  struct plan *plan;
  struct plan *earlier = NULL;
  TRY(queue_lock_open(queue, function));
  anydev_status status = end_recording(queue, function, &plan);
  if (status == ANYDEV_OK) {
    os_lock(&graph->lock);
    earlier = graph->plan;
    // A replay that another thread is half-way through submitting must not meet patched parts.
    bool may_patch = earlier && !resource_is_shared(&earlier->resource);
    if (!may_patch || !plan_inherit(plan, earlier)) plan_build(plan);
    graph->plan = plan;
    os_unlock(&graph->lock);
  }
  os_unlock(queue->lock);
  if (earlier) plan_release(earlier);
  return status;
}

anydev_status anydev_graph_end(anydev_queue *queue, anydev_graph **graph) {
  if (!graph) return fail_null("graph");
  *graph = NULL;
  REQUIRE_HANDLE(queue);
  anydev_graph *created = malloc(sizeof *created);
  if (!created) return fail_no_memory();
  *created = (anydev_graph){queue->device, OS_MUTEX_INIT(RANK_GRAPH), NULL};
  anydev_status status = adopt_recording(queue, created, __func__);
  if (status == ANYDEV_OK) {
    *graph = created;
  } else {
    free(created);
  }
  return status;
}

anydev_status anydev_graph_update(anydev_queue *queue, anydev_graph *graph) {
  REQUIRE_HANDLE(queue);
  REQUIRE_HANDLE(graph);
  TRY(check_device(queue, graph, __func__));
  return adopt_recording(queue, graph, __func__);
}

anydev_status anydev_graph_destroy(anydev_graph *graph) {
  if (graph) plan_release(graph->plan);
  free(graph);
  return ANYDEV_OK;
}

// ---- Replaying

static anydev_status run_commands(anydev_queue *queue, const struct plan *plan, size_t first,
                                  size_t end) {
  for (size_t i = first; i < end; i++) {
    const struct command *command = recording_command(plan->recording, i);
    TRY(command->run(queue, command));
  }
  return ANYDEV_OK;
}

static anydev_status launch_part(anydev_queue *queue, anydev_graph *graph,
                                 const struct part *part) {
  static const struct command command = {.verb = "graph"};
  TRY(queue_begin(queue, &command));
  os_lock(&graph->lock);
  anydev_status status = CALL_SLOT(queue->device, graph_launch, queue->native, part->native);
  os_unlock(&graph->lock);
  return queue_end(queue, device_result(queue->device, status));
}

static anydev_status replay(anydev_queue *queue, anydev_graph *graph, const struct plan *plan) {
  size_t done = 0;
  // A plugin's graph would hide its commands from the log and the trace.
  if (!queue->is_timed) {
    BUFFER_FOR_EACH (const struct part, part, &plan->parts) {
      TRY(run_commands(queue, plan, done, part->first));
      TRY(launch_part(queue, graph, part));
      done = part->first + part->count;
    }
  }
  return run_commands(queue, plan, done, recording_count(plan->recording));
}

anydev_status anydev_graph_launch(anydev_queue *queue, anydev_graph *graph) {
  REQUIRE_HANDLE(queue);
  REQUIRE_HANDLE(graph);
  TRY(check_device(queue, graph, __func__));
  TRY(queue_require_running(queue, __func__));
  uint64_t began = trace_begin();
  TRY(queue_lock_open(queue, __func__));
  os_lock(&graph->lock);
  struct plan *plan = graph->plan;
  resource_retain(&plan->resource);
  os_unlock(&graph->lock);
  os_unlock(queue->lock);
  anydev_status status = replay(queue, graph, plan);
  TRACE_END(began, .name = "graph", .device = queue->device->info.id, .unit = "commands",
            .amount = recording_count(plan->recording));
  plan_release(plan);
  return status;
}
