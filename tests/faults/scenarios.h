// Short uses of the library, for sweeps. They work on the backend "subject", and those that need a
// second device use "subject:1" if there is one, and "partner:0".
#pragma once

#include "sweep.h"

void use_memory(struct props *props);
void use_queues(struct props *props);
void use_graphs(struct props *props);
void use_images(struct props *props);
void use_other_devices(struct props *props);
void use_native_handles(struct props *props);

// These need the file factor.h, in the working directory, to define FACTOR as 3.
void use_compiler(struct props *props);
void use_bundles(struct props *props);
