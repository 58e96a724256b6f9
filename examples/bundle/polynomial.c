// Evaluates a polynomial on the default device, with a kernel that is part of this program.
#include <anydev/anydev.h>
#include <stdio.h>

#include "coefficients.h"
#include "kernels.h" // written by anydev_embed_bundle

int main(void) {
  anydev_device *device = anydev_default_device();
  anydev_queue *queue = anydev_default_queue(device);
  anydev_range range = anydev_range_1d(100);
  anydev_program *program;
  anydev_kernel *evaluate;
  void *values;
  if (anydev_alloc(device, ANYDEV_MEMORY_SHARED, 100 * sizeof(int), &values) ||
      anydev_program_create(device, ANYDEV_FORMAT_BUNDLE, kernels, kernels_size, NULL, &program) ||
      anydev_kernel_get(program, "evaluate", &evaluate) ||
      anydev_launch(queue, evaluate, &range, (anydev_arg[]){ANYDEV_PTR(values)}, 1) ||
      anydev_queue_sync(queue)) {
    fprintf(stderr, "%s\n", anydev_last_error());
    return 1;
  }
  printf("%s says %d * 10^2 + %d * 10 + 1 = %d\n", anydev_device_get_info(device)->id, SQUARE_TERM,
         LINEAR_TERM, ((int *)values)[10]);
  return anydev_free(values) || anydev_program_destroy(program);
}
