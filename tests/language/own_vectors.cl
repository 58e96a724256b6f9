// Kernels that use a processor's vectors themselves.
#include "check.h"

#define ALONE __attribute__((reqd_work_group_size(1, 1, 1)))

// One instruction could do this, but it saturates, and takes whole bytes.
#define CHECK_BYTE_PRODUCTS(code_bits, low_bits, high_bits)                                         \
  for (int round = 0; round < 64 * one; round++) {                                                  \
    uint8 noise = ((uint8)(1, 2, 3, 4, 5, 6, 7, 8) + round) * 0x9e3779b1;                           \
    short16 codes = as_short16((round < 2 ? ~0u : noise) & code_bits);                              \
    short16 inputs = as_short16(round < 2 ? 0x7f7f7f7f + round * 0x01010101u : noise * noise);      \
    short sums[16];                                                                                 \
    vstore16((codes & (short)low_bits) * (inputs << 8 >> 8) +                                       \
             (as_short16(as_ushort16(codes) >> 8) & (short)high_bits) * (inputs >> 8), 0, sums);    \
    volatile uchar *left = (uchar *)&codes;                                                         \
    volatile char *right = (char *)&inputs;                                                         \
    for (int i = 0; i < 32 * one; i += 2)                                                           \
      CHECK(sums[i / 2] == (short)((left[i] & low_bits) * right[i] +                                \
                                   (left[i + 1] & high_bits) * right[i + 1]));                      \
  }

ALONE TEST(sums_of_byte_products_are_exact) {
  CHECK_BYTE_PRODUCTS(0x0f0f0f0f, 0xff, 0xff);
  CHECK_BYTE_PRODUCTS(0x7f7f7f7f, 0xff, 0xff);
  CHECK_BYTE_PRODUCTS(0xffffffff, 0x0f, 0x73);
  CHECK_BYTE_PRODUCTS(0xffffffff, 0xff, 0xff);
  CHECK_BYTE_PRODUCTS(0x7fff7fff, 0xff, 0xff);
}

ALONE TEST(any_address_may_be_prefetched) {
  global uchar *bytes = zeros;
  prefetch(bytes + ((size_t)one << 40), 100);
  prefetch(bytes, (size_t)one << 40);
  CHECK(bytes[one] == 0);
}

__attribute__((noinline)) void count_from(private int *words, int first) {
  for (int i = 0; i < 4; i++) words[i] = first + i;
}

__attribute__((noinline)) void count_locally_from(local int *words, int first) {
  for (int i = 0; i < 4; i++) words[i] = first + i;
}

ALONE TEST(a_private_array_is_read_again_after_each_call_that_writes_it) {
  int words[4];
  SYNC;
  count_from(words, one);
  int4 before = vload4(0, words);
  count_from(words, 10 * one);
  SAME(vload4(0, words) - before, 9);
}

ALONE TEST(a_local_array_is_read_again_after_each_call_that_writes_it) {
  local int words[4];
  count_locally_from(words, one);
  int4 before = vload4(0, words);
  count_locally_from(words, 10 * one);
  SAME(vload4(0, words) - before, 9);
}
