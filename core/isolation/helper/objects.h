// The worker's device, programs and images.
#pragma once

#include "core/isolation/helper/worker.h"

operation_server serve_open;
operation_server serve_build_identity, serve_program_create, serve_program_binary,
    serve_program_destroy;
operation_server serve_image_support, serve_image_create, serve_image_destroy;
