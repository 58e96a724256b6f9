// The target for Vulkan, whose code formats/vulkan_code.h describes.
#pragma once

#include "compiler/target.h"

void generate_for_vulkan(const Build &build, buffer *code);
