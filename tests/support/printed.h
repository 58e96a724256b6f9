// What a kernel prints.
#pragma once

#include "conformance/suite.h"

// Launches it on `count` work-items, and fails the case unless it writes just that to stdout.
void expect_printed(const struct fixture *fixture, anydev_kernel *kernel, size_t count,
                    const anydev_arg *args, size_t arg_count, const char *expected);
