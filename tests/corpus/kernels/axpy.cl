// y += alpha * x, with the vector width chosen at build time.
#include "common.h"

#ifndef WIDTH
#define WIDTH 4
#endif
#if WIDTH != 2 && WIDTH != 4 && WIDTH != 8 && WIDTH != 16
#error "WIDTH is not the width of a vector"
#endif
typedef PASTE(float, WIDTH) realV;

__kernel __attribute__((vec_type_hint(realV))) __attribute__((work_group_size_hint(64, 1, 1)))
void axpy(const float alpha, const __global float *restrict x, __global realV *y) {
  const size_t i = get_global_id(0);
  y[i] += alpha * PASTE(vload, WIDTH)(i, x);
}
