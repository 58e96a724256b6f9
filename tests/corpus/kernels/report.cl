// printf, from one work-item so that the order is fixed.
#include "common.h"

#define SHOW(format, value) printf(#value " = " format "\n", value)

__kernel void report(int count, float ratio) {
  if (get_global_id(0) != 2) return;
  SHOW("%d", count);
  SHOW("%6.2f", ratio);
  printf("%s %c %#x %lu%%\n", QUOTE(PASTE(cor, pus)), 'k', 255u, (ulong)1 << 40);
  printf("%v4hld\n", (int4)(1, 2, 3, 4) * count);
}
