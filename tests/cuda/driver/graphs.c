// The fake's graphs, each of which must be one chain. It refuses every update that the manual of
// any driver since CUDA 11.4 lets it refuse.
#include <stdlib.h>

#include "driver.h"

// What a node does.
struct work {
  enum { KERNEL, COPY, FILL } kind;
  cu_module module;
  cu_function function;
  cu_copy copy;
  cu_fill fill;
  unsigned places;
};

struct CUgraphNode_st {
  struct object object;
  cu_graph graph;
  cu_node previous;
  size_t index;
  struct work work;
};

struct CUgraph_st {
  struct object object;
  cu_node last;
  size_t count;
};

struct CUgraphExec_st {
  struct object object;
  cu_graph source;
  size_t count;
  struct work works[];
};

static struct work kernel_work(const cu_grid *grid) {
  return (struct work){KERNEL, .module = accept_grid(grid, current()), .function = grid->function};
}

static struct work copy_work(const cu_copy *copy, cu_context context) {
  REQUIRE(context == current());
  return (struct work){COPY, .copy = *copy, .places = check_copy(copy)};
}

static struct work fill_work(const cu_fill *fill, cu_context context) {
  REQUIRE(context == current());
  return (struct work){FILL, .fill = *fill, .places = check_fill(fill)};
}

// ---- Building

cu_result cuGraphCreate(cu_graph *graph, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(flags == 0);
  *graph = object_create(GRAPH, sizeof(struct CUgraph_st));
  control.live_graphs++;
  return CUDA_SUCCESS;
}

static cu_result destroy(struct object *object, enum object_kind kind) {
  require_current(object, kind);
  object->is_live = false;
  control.live_graphs--;
  return CUDA_SUCCESS;
}

cu_result cuGraphDestroy(cu_graph graph) {
  ENTER(NEEDS_CONTEXT);
  return destroy(&graph->object, GRAPH);
}

static cu_result add(cu_node *node, cu_graph graph, const cu_node *after, size_t count,
                     struct work work) {
  require_current(graph, GRAPH);
  REQUIRE(count == 0 || (count == 1 && *after == graph->last));
  *node = object_create(NODE, sizeof(struct CUgraphNode_st));
  **node =
      (struct CUgraphNode_st){(*node)->object, graph, count ? *after : NULL, graph->count++, work};
  graph->last = *node;
  return CUDA_SUCCESS;
}

cu_result cuGraphAddKernelNode(cu_node *node, cu_graph graph, const cu_node *after, size_t count,
                               const cu_grid *grid) {
  ENTER(NEEDS_CONTEXT);
  return add(node, graph, after, count, kernel_work(grid));
}

cu_result cuGraphAddMemcpyNode(cu_node *node, cu_graph graph, const cu_node *after, size_t count,
                               const cu_copy *copy, cu_context context) {
  ENTER(NEEDS_CONTEXT);
  return add(node, graph, after, count, copy_work(copy, context));
}

cu_result cuGraphAddMemsetNode(cu_node *node, cu_graph graph, const cu_node *after, size_t count,
                               const cu_fill *fill, cu_context context) {
  ENTER(NEEDS_CONTEXT);
  return add(node, graph, after, count, fill_work(fill, context));
}

// Without its wait, a kernel that starts early would race with the one before.
cu_result cuGraphAddDependencies_v2(cu_graph graph, const cu_node *from, const cu_node *to,
                                    const cu_edge *edge, size_t count) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(count == 1 && *to == graph->last && !(*to)->previous &&
          (*from)->index + 1 == (*to)->index);
  REQUIRE(edge->from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC && edge->to_port == 0 &&
          edge->kind[0] == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
  REQUIRE((*from)->work.kind == KERNEL && (*to)->work.kind == KERNEL &&
          waits((*to)->work.function));
  (*to)->previous = *from;
  control.early_starts++;
  return CUDA_SUCCESS;
}

// ---- Executables

cu_result cuGraphInstantiateWithFlags(cu_executable *executable, cu_graph graph,
                                      unsigned long long flags) {
  ENTER(NEEDS_CONTEXT);
  require_current(graph, GRAPH);
  REQUIRE(flags == 0 && graph->count > 0);
  *executable = object_create(EXECUTABLE, sizeof **executable + graph->count * sizeof(struct work));
  (*executable)->source = graph;
  (*executable)->count = graph->count;
  for (cu_node node = graph->last; node; node = node->previous) {
    REQUIRE(node->previous || node->index == 0);
    (*executable)->works[node->index] = node->work;
  }
  control.live_graphs++;
  control.graphs_instantiated++;
  return CUDA_SUCCESS;
}

cu_result cuGraphExecDestroy(cu_executable executable) {
  ENTER(NEEDS_CONTEXT);
  return destroy(&executable->object, EXECUTABLE);
}

static cu_result patch(cu_executable executable, cu_node node, struct work work) {
  require_current(executable, EXECUTABLE);
  require_current(node, NODE);
  require_live(node->graph, GRAPH);
  REQUIRE(node->graph == executable->source);
  struct work *old = &executable->works[node->index];
  REQUIRE(work.kind == old->kind);
  if (work.places != old->places || work.copy.rows > 1 || old->copy.rows > 1) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *old = work;
  control.nodes_patched++;
  return CUDA_SUCCESS;
}

cu_result cuGraphExecKernelNodeSetParams(cu_executable executable, cu_node node,
                                         const cu_grid *grid) {
  ENTER(NEEDS_CONTEXT);
  return patch(executable, node, kernel_work(grid));
}

cu_result cuGraphExecMemcpyNodeSetParams(cu_executable executable, cu_node node,
                                         const cu_copy *copy, cu_context context) {
  ENTER(NEEDS_CONTEXT);
  return patch(executable, node, copy_work(copy, context));
}

cu_result cuGraphExecMemsetNodeSetParams(cu_executable executable, cu_node node,
                                         const cu_fill *fill, cu_context context) {
  ENTER(NEEDS_CONTEXT);
  return patch(executable, node, fill_work(fill, context));
}

cu_result cuGraphLaunch(cu_executable executable, cu_stream stream) {
  ENTER(NEEDS_CONTEXT);
  require_current(executable, EXECUTABLE);
  if (stream == control.captured_stream) violation("that ends the application's capture");
  for (size_t i = 0; i < executable->count; i++) {
    const struct work *work = &executable->works[i];
    if (work->kind == COPY) submit_copy(stream, &work->copy);
    if (work->kind == FILL) submit_fill(stream, &work->fill);
    if (work->kind != KERNEL) continue;
    require_live(work->module, MODULE);
    submit_kernel(stream, work->module);
  }
  control.graphs_launched++;
  return CUDA_SUCCESS;
}
