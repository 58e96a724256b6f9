// Running anydev's compiler, which is a program of its own.
#pragma once

#include "core/config/compiler_settings.h"
#include "formats/request.h"

// UNSUPPORTED if the compiler is missing, and BUILD if the source is beyond its limit.
anydev_status compiler_check(const struct compiler_settings *settings, size_t source_size);

// On success the answer has a bundle, and points into `storage`, which starts empty and which the
// caller frees whatever the result. The limits come from the settings, and not from the request.
anydev_status compiler_run(const struct compiler_settings *settings,
                           struct compiler_request request, struct buffer *storage,
                           struct compiler_answer *answer);

// Writes what changes when the compiler is replaced, without starting it.
void compiler_describe(const struct compiler_settings *settings, struct buffer *identity);
