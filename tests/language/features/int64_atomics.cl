// Atomics of 64 bits.
#include "check.h"
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define IN_MEMORY(space, words)                                                                    \
  long n = GROUP_SIZE, high = (long)one << 40;                                                     \
  if (OWN_ID == 0) for (int i = 0; i < 8; i++) words[i] = 0;                                       \
  SYNC;                                                                                            \
  atom_add(&words[0], high), atom_sub(&words[0], 3L), atom_inc(&words[0]), atom_dec(&words[1]);    \
  atom_min(&words[2], -OWN_ID * high), atom_max((space ulong *)&words[3], (ulong)-OWN_ID);         \
  atom_or(&words[4], high << OWN_ID % 2), atom_xor(&words[5], high);                               \
  atom_cmpxchg(&words[6], 0L, high), atom_cmpxchg(&words[6], 1L, 2L), atom_xchg(&words[7], -high); \
  atom_and(&words[7], 3 * high);                                                                   \
  SYNC;                                                                                            \
  CHECK(words[0] == n * (high - 2) && words[1] == -n && words[2] == (1 - n) * high);               \
  CHECK(words[3] == -1 && words[4] == 3 * high && words[5] == n % 2 * high);                       \
  CHECK(words[6] == high && words[7] == 3 * high)

TEST(in_global_memory) {
  global long *words = (global long *)zeros + 8 * get_group_id(0);
  IN_MEMORY(global, words);
}

TEST(in_local_memory) {
  local long words[8];
  IN_MEMORY(local, words);
}
