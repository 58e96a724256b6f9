// What a work-item on the CPU knows of its place in a launch. This is both OpenCL C and C++.
#pragma once

// Each of the first seven stands for three, one for each dimension.
enum Place {
  GLOBAL_ID = 0,
  GLOBAL_SIZE = 3,
  GLOBAL_OFFSET = 6,
  LOCAL_ID = 9,
  LOCAL_SIZE = 12,
  GROUP_ID = 15,
  GROUP_COUNT = 18,
  ITEM = 21, // its number in the group
  DIMENSIONS,

  // The rest are the compiler's own, and all but the first are addresses.
  LANE,           // its number among those that run as one vector
  SCRATCH,        // the group's local variables, and the values that work-items keep at a barrier
  PRIVATE_MEMORY, // of all its work-items
  LOCAL_ARGS_END,
  SHARED_BEFORE, // the values that the whole group kept at the last barrier
  SHARED_AFTER,  // and those that it keeps at the next
  PLACE_COUNT
};

enum { MAX_GROUP_SIZE = 1024, SUB_GROUP_SIZE = 8 };
