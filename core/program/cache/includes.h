// The files that a build might include. We find them ourselves, since asking a compiler would start
// one.
#pragma once

#include "anydev/plugin.h"
#include "base/buffer.h"

// Writes to `inputs` every path that an include could lead to, with what is there, and to
// `file_states` what changes when one of those files is touched. Fails if it cannot be sure of
// them.
anydev_status includes_describe(const anydev_plugin_source *source, struct buffer *inputs,
                                struct buffer *file_states);
