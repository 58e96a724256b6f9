// From a shader's functions to SPIR-V.
#pragma once

#include "compiler/vulkan/shader.h"
#include "compiler/vulkan/spirv.h"

// The result is of no use if the shader has a problem afterwards.
Words write_spirv(Shader &shader);
