// One row a group.
#include "common.h"

DEFINE_GROUP_FOLD(max, float, fmax)
DEFINE_GROUP_FOLD(sum, float, PLUS)

#define EACH_COLUMN(i) for (int i = get_local_id(0); i < width; i += get_local_size(0))

kernel void softmax(global float *rows, int width, local float *scratch) {
  global float *const row = rows + get_group_id(0) * width;
  float top = -INFINITY, sum = 0.f;
  EACH_COLUMN(i) top = fmax(top, row[i]);
  top = group_max(top, scratch);
  EACH_COLUMN(i) sum += row[i] = exp(row[i] - top);
  sum = group_sum(sum, scratch);
  EACH_COLUMN(i) row[i] /= sum;
}
