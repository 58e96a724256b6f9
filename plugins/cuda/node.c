#include "plugins/cuda/node.h"

#include <string.h>

#include "formats/grid_geometry.h"

// ---- Describing

struct description {
  struct node *node;
  const anydev_plugin_launch *launch;
};

static size_t param_count_of(const anydev_plugin_launch *launch) {
  size_t count = launch->arg_count;
  if (launch->kernel->is_opencl) return count + 1;
  return count && launch->args[count - 1].kind == ANYDEV_ARG_LOCAL ? count - 1 : count;
}

static size_t param_size_of(const anydev_plugin_launch *launch, size_t index) {
  if (index == launch->arg_count) return sizeof(struct grid_geometry);
  const anydev_plugin_arg *arg = &launch->args[index];
  if (arg->kind == ANYDEV_ARG_LOCAL) return sizeof(uint32_t);
  return arg->kind == ANYDEV_ARG_POINTER ? sizeof(void *) : arg->size;
}

static anydev_status keep_grid(void *context, const cu_grid *grid) {
  const struct description *description = context;
  struct node *node = description->node;
  if (node->as.grid.function)
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the range takes several grids");
  size_t count = param_count_of(description->launch);
  size_t size = count * sizeof(void *);
  for (size_t i = 0; i < count; i++) {
    size += param_size_of(description->launch, i);
  }
  if (!buffer_reserve(&node->params, size)) return fail_no_memory();
  node->as.grid = *grid;
  node->as.grid.params = BUFFER_ITEMS(&node->params, void *);
  char *value = node->params.data + count * sizeof(void *);
  for (size_t i = 0; i < count; i++) {
    size_t value_size = param_size_of(description->launch, i);
    node->as.grid.params[i] = memcpy(value, grid->params[i], value_size);
    value += value_size;
  }
  return ANYDEV_OK;
}

anydev_status node_describe(struct node *node, const anydev_plugin_device *device,
                            const anydev_plugin_command *command) {
  node->kind = command->kind;
  if (command->kind == ANYDEV_PLUGIN_LAUNCH) {
    const anydev_plugin_launch *launch = &command->as.launch;
    node->as.grid.function = NULL;
    node->starts_early = launch->kernel->starts_early;
    return for_each_grid(device, launch, keep_grid, &(struct description){node, launch});
  }
  // The driver patches no copy of several rows, and building a graph again takes a millisecond.
  if ((command->kind == ANYDEV_PLUGIN_COPY && command->as.copy.rows == 1 &&
       describe_copy(device, &command->as.copy, &node->as.copy)) ||
      (command->kind == ANYDEV_PLUGIN_FILL && describe_fill(&command->as.fill, &node->as.fill))) {
    return ANYDEV_OK;
  }
  return fail(ANYDEV_ERROR_UNSUPPORTED, "no node of a CUDA graph does that");
}

void node_free(struct node *node) {
  buffer_free(&node->params);
}

// ---- Calling the driver

static cu_fill fill_of(const struct node *node) {
  const struct narrow_fill *fill = &node->as.fill;
  return (cu_fill){address_of(fill->to), 0, fill->pattern, fill->pattern_size, fill->count, 1};
}

static double thread_count(const cu_grid *grid) {
  double count = 1;
  for (int i = 0; i < 3; i++) {
    count *= (double)grid->blocks[i] * grid->threads[i];
  }
  return count;
}

// Blocks that start early go wherever there is room. Behind a grid that fills the card, they crowd
// onto the first units to be free, and a long kernel may then take twice its time.
static bool gains_by_starting_early(const struct node *node, const anydev_plugin_device *device,
                                    const struct node *previous) {
  enum { LIGHT_LOAD = 128, FEW_THREADS = 4096 }; // for a unit, and in all
  if (!node->starts_early || !previous || previous->kind != ANYDEV_PLUGIN_LAUNCH) return false;
  return thread_count(&previous->as.grid) <= (double)device->unit_count * LIGHT_LOAD ||
         thread_count(&node->as.grid) <= FEW_THREADS;
}

anydev_status node_add(struct node *node, const anydev_plugin_device *device, cu_graph graph,
                       const struct node *previous) {
  if (gains_by_starting_early(node, device, previous)) {
    static const cu_edge early = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                  .kind = {CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC}};
    TRY(CALL(device, cuGraphAddKernelNode, &node->handle, graph, NULL, 0, &node->as.grid));
    return CALL(device, cuGraphAddDependencies_v2, graph, &previous->handle, &node->handle, &early,
                1);
  }
  const cu_node *after = previous ? &previous->handle : NULL;
  size_t count = previous ? 1 : 0;
  if (node->kind == ANYDEV_PLUGIN_LAUNCH) {
    return CALL(device, cuGraphAddKernelNode, &node->handle, graph, after, count, &node->as.grid);
  }
  if (node->kind == ANYDEV_PLUGIN_COPY) {
    return CALL(device, cuGraphAddMemcpyNode, &node->handle, graph, after, count, &node->as.copy,
                device->own.context);
  }
  cu_fill fill = fill_of(node);
  return CALL(device, cuGraphAddMemsetNode, &node->handle, graph, after, count, &fill,
              device->own.context);
}

cu_result node_patch(const struct node *node, const anydev_plugin_device *device,
                     cu_executable executable) {
  const struct cuda_api *api = &device->api;
  if (node->kind == ANYDEV_PLUGIN_LAUNCH) {
    return api->cuGraphExecKernelNodeSetParams(executable, node->handle, &node->as.grid);
  }
  if (node->kind == ANYDEV_PLUGIN_COPY) {
    return api->cuGraphExecMemcpyNodeSetParams(executable, node->handle, &node->as.copy,
                                               device->own.context);
  }
  cu_fill fill = fill_of(node);
  return api->cuGraphExecMemsetNodeSetParams(executable, node->handle, &fill, device->own.context);
}

anydev_status node_submit(const struct node *node, anydev_plugin_queue *queue) {
  if (node->kind == ANYDEV_PLUGIN_LAUNCH) return submit_grid(queue, &node->as.grid);
  if (node->kind == ANYDEV_PLUGIN_COPY) return submit_copy(queue, &node->as.copy);
  return submit_fill(queue, &node->as.fill);
}
