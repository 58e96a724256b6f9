// Pinned memory. OpenCL has no such word, but the drivers of cards pin a buffer that they are asked
// to keep on the host. Its mapping then serves as the host's end of copies to other buffers.
#pragma once

#include "plugins/opencl/opencl.h"

// New memory, which pinned_release frees.
PLUGIN_SLOT(alloc) pinned_alloc;

// Memory that exists, which pinned_release leaves alone.
PLUGIN_SLOT(pin) pinned_adopt;

PLUGIN_SLOT(unpin) pinned_release;
