// The syntax of selectors, such as "opencl:gpu;!*:0", and of lists of backends.
#pragma once

#include "core/config/config.h"
#include "core/config/selector.h"

enum { SELECTOR_MAX_LENGTH = 4096 };

// Parse a selector, and a list of backends. Names come from `config`, which must outlive the
// result, and `origin` starts any error message. Free the result even if parsing fails.
anydev_status selector_parse(const char *text, const struct config *config, const char *origin,
                             struct selector *selector);
anydev_status selector_parse_backends(const char *text, const struct config *config,
                                      const char *origin, struct selector *selector);

// For ONEAPI_DEVICE_SELECTOR. No value that DPC++ takes is an error.
anydev_status selector_parse_oneapi(const char *text, const struct config *config,
                                    const char *origin, struct selector *selector);
