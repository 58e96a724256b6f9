// The sub-buffers through which commands use a buffer. OpenCL leaves it undefined what happens when
// one queue writes to a memory object while another uses that object, its parent or a sub-buffer
// that overlaps it. So a command gets a view of its own range, and waits for other queues' commands
// on views that overlap it, unless both only read.
#pragma once

#include "plugins/opencl/opencl.h"

// A buffer that is no sub-buffer, with its views. All imports of one buffer share it.
struct root;

// NULL if there is no memory.
struct root *root_retain(anydev_plugin_device *device, cl_mem buffer);
void root_release(anydev_plugin_device *device, struct root *root);

struct use {
  struct root *root; // NULL for a use of nothing
  size_t start, end;
  bool writes;
  cl_mem view; // the result
};

// Begins a command, even if it fails, and enqueues its waits. The views last until it has ended.
anydev_status views_claim(anydev_plugin_queue *queue, struct use *uses, size_t count);

// The view is for the application. It lasts until `owner` exports another from the same start.
anydev_status views_export(anydev_plugin_device *device, const void *owner, struct use *use);
