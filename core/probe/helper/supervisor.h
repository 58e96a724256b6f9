// The helper is two processes. The worker loads the plugin and its driver. The supervisor loads
// neither, so it can always say how the worker ended, which the application could not learn for
// itself if it ignores SIGCHLD or reaps every child.
#pragma once

#include "core/probe/request.h"

// Runs a worker and appends its answer, or nothing if none could be started.
void supervise(const struct request *request, struct buffer *answer);
