// What several kernels share.
#pragma once

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define QUOTE_TOKENS(text) #text
#define QUOTE(text) QUOTE_TOKENS(text)

#define SYNC_LOCAL() barrier(CLK_LOCAL_MEM_FENCE)
#define AT(row, column, width) ((row) * (width) + (column))

// The whole group calls it, and each work-item gets the result.
#define DEFINE_GROUP_FOLD(name, type, combine)                                   \
  type group_##name(type value, __local type *scratch) {                         \
    const uint id = get_local_id(0);                                             \
    scratch[id] = value;                                                         \
    for (uint stride = get_local_size(0) / 2; stride > 0; stride >>= 1) {        \
      SYNC_LOCAL();                                                              \
      if (id < stride) scratch[id] = combine(scratch[id], scratch[id + stride]); \
    }                                                                            \
    SYNC_LOCAL();                                                                \
    const type result = scratch[0];                                              \
    SYNC_LOCAL();                                                                \
    return result;                                                               \
  }

#define PLUS(a, b) ((a) + (b))
