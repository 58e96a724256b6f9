#include "plugins/opencl/views.h"

#include <stdlib.h>

#include "plugins/opencl/busy.h"

// Creating a sub-buffer costs as much as a launch, so a root keeps this many before it drops any.
enum { VIEWS_KEPT = 256 };

struct last_use {
  const anydev_plugin_queue *queue; // NULL if no command has used it
  uint64_t ticket;
};

struct view {
  size_t start, end;
  const void *owner; // the queue that uses it, or what exports it, or NULL once that is over
  cl_mem handle;
  uint64_t serial; // counts up as the root's views are created
  struct last_use last_use;
};

// Under the device's lock.
struct root {
  cl_mem handle;
  size_t size;
  unsigned references;
  struct root *next;

  struct buffer views; // by start
  uint64_t last_serial;
  size_t views_kept; // idle ones are dropped when there are this many, beside the stranded
  size_t stranded;   // idle ones that could not be dropped
  bool awaits_lull;  // to try those again, once the root's last command has ended
  struct last_use last_use;
  struct busy *busy;
};

#define VIEWS(root) BUFFER_ITEMS(&(root)->views, struct view)
#define VIEW_COUNT(root) BUFFER_COUNT(&(root)->views, struct view)

// ---- Releasing views
// NVIDIA's driver crashes if a sub-buffer is released while a newer one that overlaps it lives.

static int newest_first(const void *left, const void *right) {
  return ((const struct view *)left)->serial > ((const struct view *)right)->serial ? -1 : 1;
}

static int by_start(const void *left, const void *right) {
  size_t left_start = ((const struct view *)left)->start;
  size_t right_start = ((const struct view *)right)->start;
  return (left_start > right_start) - (left_start < right_start);
}

static void sort_views(struct root *root, int (*compare)(const void *, const void *)) {
  if (VIEW_COUNT(root)) qsort(VIEWS(root), VIEW_COUNT(root), sizeof(struct view), compare);
}

static bool has_ended(struct last_use use) {
  return use.queue && use.ticket <= atomic_load(&use.queue->finished);
}

static bool overlaps_any(const struct view *view, const struct view *others, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (view->start < others[i].end && others[i].start < view->end) return true;
  }
  return false;
}

static void drop_idle_views(const anydev_plugin_device *device, struct root *root) {
  size_t kept = 0;
  root->stranded = 0;
  sort_views(root, newest_first);
  BUFFER_FOR_EACH (struct view, view, &root->views) {
    bool is_idle = !view->owner || has_ended(view->last_use);
    if (is_idle && !overlaps_any(view, VIEWS(root), kept)) {
      device->api.clReleaseMemObject(view->handle);
    } else {
      root->stranded += is_idle;
      VIEWS(root)[kept++] = *view;
    }
  }
  buffer_set_size(&root->views, kept * sizeof(struct view));
  sort_views(root, by_start);
  if (kept - root->stranded >= root->views_kept / 2) root->views_kept *= 2;
}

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
  sort_views(root, newest_first);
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
  if (VIEW_COUNT(root) >= root->views_kept + root->stranded) {
    drop_idle_views(device, root);
    root->awaits_lull = root->stranded > 0;
  }
  if (!buffer_reserve(&root->views, sizeof **found)) return fail_no_memory();
  struct view view = {
      .start = use->start, .end = use->end, .owner = owner, .serial = ++root->last_serial};
  TRY(create_handle(&device->api, use, &view.handle));
  *found = buffer_insert(&root->views, count_before(root, use->start) * sizeof view, sizeof view);
  **found = view;
  return ANYDEV_OK;
}

// ---- Using them

static anydev_status claim(anydev_plugin_queue *queue, struct use *use) {
  struct root *root = use->root;
  if (root->awaits_lull && has_ended(root->last_use)) {
    drop_idle_views(queue->device, root);
    root->awaits_lull = false;
  }
  struct view *view;
  TRY(busy_claim(&root->busy, queue, use->start, use->end, use->writes));
  TRY(find_view(queue->device, queue, use, &view));
  root->last_use = view->last_use = (struct last_use){queue, queue->ticket};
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
static void end_outdated_export(const void *owner, const struct use *use) {
  struct root *root = use->root;
  for (size_t i = count_before(root, use->start);
       i < VIEW_COUNT(root) && VIEWS(root)[i].start == use->start; i++) {
    struct view *view = &VIEWS(root)[i];
    if (view->owner == owner && view->end != use->end) view->owner = NULL;
  }
}

anydev_status views_export(anydev_plugin_device *device, const void *owner, struct use *use) {
  struct view *view;
  os_lock(&device->lock);
  end_outdated_export(owner, use);
  anydev_status status = find_view(device, owner, use, &view);
  if (status == ANYDEV_OK) use->view = view->handle;
  os_unlock(&device->lock);
  return status;
}
