// ggml moves its slots and operations between releases, sometimes under one API version.
#pragma once

#include <stdbool.h>

// Whether the ggml that loaded us is one that we were built for. If not, it logs both names. It
// uses nothing that differs between releases.
bool release_is_ours(void);
