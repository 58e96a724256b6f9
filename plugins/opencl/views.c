#include "plugins/opencl/views.h"

#include <stdlib.h>

#include "plugins/opencl/busy.h"

// Creating a sub-buffer costs as much as a launch, so a root keeps this many before it drops any.
enum { VIEWS_KEPT = 256 };

struct view {
  size_t start, end;
  const void *owner;                // a queue, or what exported it
  const anydev_plugin_queue *queue; // NULL if the application has it
  cl_mem handle;
  uint64_t last_use; // a ticket
};

// Under the device's lock.
struct root {
  cl_mem handle;
  size_t size;
  unsigned references;
  struct root *next;

  struct buffer views; // by start
  size_t views_kept;   // idle ones are dropped when there are this many
  struct busy *busy;
};

#define VIEWS(root) BUFFER_ITEMS(&(root)->views, struct view)
#define VIEW_COUNT(root) BUFFER_COUNT(&(root)->views, struct view)

// ---- Roots

static struct root *create_root(anydev_plugin_device *device, cl_mem buffer) {
  struct root *root = calloc(1, sizeof *root);
  if (!root) return NULL;
  device->api.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof root->size, &root->size, NULL);
  device->api.clRetainMemObject(buffer);
  root->handle = buffer;
  root->views_kept = VIEWS_KEPT;
  root->next = device->roots;
  device->roots = root;
  return root;
}

static struct root **find_root(anydev_plugin_device *device, cl_mem buffer) {
  struct root **link = &device->roots;
  while (*link && (*link)->handle != buffer) {
    link = &(*link)->next;
  }
  return link;
}

struct root *root_retain(anydev_plugin_device *device, cl_mem buffer) {
  os_lock(&device->lock);
  struct root *root = *find_root(device, buffer);
  if (!root) root = create_root(device, buffer);
  if (root) root->references++;
  os_unlock(&device->lock);
  return root;
}

void root_release(anydev_plugin_device *device, struct root *root) {
  os_lock(&device->lock);
  assert(root->references > 0);
  bool is_last = --root->references == 0;
  if (is_last) *find_root(device, root->handle) = root->next;
  os_unlock(&device->lock);
  if (!is_last) return;
  BUFFER_FOR_EACH (struct view, view, &root->views) {
    device->api.clReleaseMemObject(view->handle);
  }
  device->api.clReleaseMemObject(root->handle);
  busy_free(root->busy);
  buffer_free(&root->views);
  free(root);
}

// ---- Finding and making views

static size_t count_before(const struct root *root, size_t start) {
  size_t low = 0;
  for (size_t high = VIEW_COUNT(root); low < high;) {
    size_t middle = low + (high - low) / 2;
    if (VIEWS(root)[middle].start < start) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void drop_idle_views(const anydev_plugin_device *device, struct root *root) {
  size_t kept = 0;
  BUFFER_FOR_EACH (struct view, view, &root->views) {
    if (view->queue && view->last_use <= atomic_load(&view->queue->finished)) {
      device->api.clReleaseMemObject(view->handle);
    } else {
      VIEWS(root)[kept++] = *view;
    }
  }
  buffer_set_size(&root->views, kept * sizeof(struct view));
  if (kept >= root->views_kept / 2) root->views_kept *= 2;
}

static anydev_status create_handle(const struct opencl_api *api, const struct use *use,
                                   cl_mem *handle) {
  *handle = use->root->handle;
  if (use->end - use->start == use->root->size) return CALL(api, clRetainMemObject, *handle);
  const cl_mem_flags inherited = 0; // an import may be read-only
  cl_buffer_region region = {use->start, use->end - use->start};
  cl_int error;
  *handle =
      api->clCreateSubBuffer(*handle, inherited, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
  return opencl_check("clCreateSubBuffer", error);
}

static anydev_status find_view(const anydev_plugin_device *device, const void *owner,
                               const struct use *use, struct view **found) {
  assert(os_holds_lock(&device->lock));
  struct root *root = use->root;
  for (size_t i = count_before(root, use->start);
       i < VIEW_COUNT(root) && VIEWS(root)[i].start == use->start; i++) {
    *found = &VIEWS(root)[i];
    if ((*found)->end == use->end && (*found)->owner == owner) return ANYDEV_OK;
  }
  if (VIEW_COUNT(root) == root->views_kept) drop_idle_views(device, root);
  if (!buffer_reserve(&root->views, sizeof **found)) return fail_no_memory();
  struct view view = {.start = use->start, .end = use->end, .owner = owner};
  TRY(create_handle(&device->api, use, &view.handle));
  *found = buffer_insert(&root->views, count_before(root, use->start) * sizeof view, sizeof view);
  **found = view;
  return ANYDEV_OK;
}

// ---- Using them

static anydev_status claim(anydev_plugin_queue *queue, struct use *use) {
  struct view *view;
  TRY(busy_claim(&use->root->busy, queue, use->start, use->end, use->writes));
  TRY(find_view(queue->device, queue, use, &view));
  view->queue = queue;
  view->last_use = queue->ticket;
  use->view = view->handle;
  return ANYDEV_OK;
}

anydev_status views_claim(anydev_plugin_queue *queue, struct use *uses, size_t count) {
  anydev_status status = ANYDEV_OK;
  os_lock(&queue->device->lock);
  order_begin(queue);
  for (size_t i = 0; status == ANYDEV_OK && i < count; i++) {
    if (uses[i].root) status = claim(queue, &uses[i]);
  }
  os_unlock(&queue->device->lock);
  TRY(status);
  return order_enqueue_waits(queue);
}

// An export of another size from the same start was for an allocation that has been freed.
static void drop_outdated_export(const anydev_plugin_device *device, const void *owner,
                                 const struct use *use) {
  struct root *root = use->root;
  for (size_t i = count_before(root, use->start);
       i < VIEW_COUNT(root) && VIEWS(root)[i].start == use->start; i++) {
    struct view *view = &VIEWS(root)[i];
    if (view->owner != owner || view->end == use->end) continue;
    device->api.clReleaseMemObject(view->handle);
    buffer_remove(&root->views, i * sizeof *view, sizeof *view);
    return;
  }
}

anydev_status views_export(anydev_plugin_device *device, const void *owner, struct use *use) {
  struct view *view;
  os_lock(&device->lock);
  drop_outdated_export(device, owner, use);
  anydev_status status = find_view(device, owner, use, &view);
  if (status == ANYDEV_OK) use->view = view->handle;
  os_unlock(&device->lock);
  return status;
}
