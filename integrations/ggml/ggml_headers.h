// ggml's headers for backends, from the tree that the build was given.
#pragma once

#include <ggml-backend-impl.h>
#include <ggml-impl.h>

#undef MIN
#undef MAX
#include "base/macros.h"
#include "base/numbers.h"

#include <anydev/anydev.h>
