// Sets of language features that more than one backend reports.
#pragma once

#include "anydev/anydev.h"

enum {
  // What OpenCL C 2.0 requires, and 3.0 made optional.
  FEATURES_OF_2_0 = ANYDEV_FEATURE_GENERIC_ADDRESS_SPACE | ANYDEV_FEATURE_C11_ATOMICS |
                    ANYDEV_FEATURE_WORK_GROUP_COLLECTIVES,

  // What anydev's own compiler has on each of its targets.
  COMPILER_FEATURES = FEATURES_OF_2_0 | ANYDEV_FEATURE_OPENCL_C_3 | ANYDEV_FEATURE_INT64_ATOMICS |
                      ANYDEV_FEATURE_FLOAT_ATOMICS | ANYDEV_FEATURE_SUB_GROUPS |
                      ANYDEV_FEATURE_SUB_GROUP_SHUFFLE | ANYDEV_FEATURE_SUB_GROUP_BALLOT |
                      ANYDEV_FEATURE_INTEGER_DOT_PRODUCT | ANYDEV_FEATURE_PRINTF |
                      ANYDEV_FEATURE_IMAGES | ANYDEV_FEATURE_MATRIX,
};
