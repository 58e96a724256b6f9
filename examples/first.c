#include <anydev/anydev.h>
#include <stdio.h>

static const char source[] =
    "kernel void square(global int *x) { int i = get_global_id(0); x[i] = i * i; }";

int main(void) {
  anydev_device *device = anydev_default_device(); // a GPU if there is one
  anydev_queue *queue = anydev_default_queue(device);
  anydev_range range = anydev_range_1d(100);
  anydev_program *program;
  anydev_kernel *square;
  void *x;
  if (anydev_alloc(device, ANYDEV_MEMORY_SHARED, 100 * sizeof(int), &x) ||
      anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program) ||
      anydev_kernel_get(program, "square", &square) ||
      anydev_launch(queue, square, &range, (anydev_arg[]){ANYDEV_PTR(x)}, 1) ||
      anydev_queue_sync(queue)) {
    fprintf(stderr, "%s\n", anydev_last_error());
    return 1;
  }
  printf("%s says 12 * 12 = %d\n", anydev_device_get_info(device)->id, ((int *)x)[12]);
  return anydev_free(x) || anydev_program_destroy(program);
}
