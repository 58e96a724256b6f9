// The worker's launches, copies, fills and graphs.
#pragma once

#include "core/isolation/helper/worker.h"

operation_server serve_command, serve_image_copy;
operation_server serve_graph_create, serve_graph_update, serve_graph_destroy, serve_graph_launch;
