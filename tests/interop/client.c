#include "client.h"

#include <string.h>

anydev_native_device native_of(const struct fixture *fixture) {
  anydev_native_device native = {.struct_size = sizeof native};
  EXPECT_OK(anydev_device_get_native(fixture->device, &native));
  return native;
}

bool uses_model(const struct fixture *fixture, const char *model) {
  return strcmp(fixture->info->memory_model, model) == 0;
}

struct matrix {
  void *buffer;
  size_t offset; // in floats
};

static struct matrix matrix_at(const float *pointer) {
  struct matrix matrix;
  EXPECT_OK(anydev_pointer_get_native(pointer, &matrix.buffer, &matrix.offset));
  EXPECT_EQUAL(matrix.offset % sizeof(float), 0);
  matrix.offset /= sizeof(float);
  return matrix;
}

// c += a * b
static int submit_sgemm(void *native_queue, void *user_data) {
  const struct matrix *a = user_data;
  const struct matrix *b = a + 1;
  const struct matrix *c = a + 2;
  cl_command_queue queue = native_queue;
  return CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, SIDE, SIDE,
                      SIDE, 1, a->buffer, a->offset, SIDE, b->buffer, b->offset, SIDE, 1, c->buffer,
                      c->offset, SIDE, &queue, NULL);
}

// Small whole numbers, so that the product is exact.
static int cell(int index, int period) {
  return index % period - 3;
}

void expect_sgemm(const struct fixture *fixture, anydev_queue *queue, float *a, float *b,
                  float *c) {
  anydev_kernel *write_cells =
      build_kernel(fixture,
                   "kernel void test(global float *out, int period) {\n"
                   "  out[get_global_id(0)] = (int)get_global_id(0) % period - 3;\n"
                   "}",
                   NULL);
  struct matrix matrices[] = {matrix_at(a), matrix_at(b), matrix_at(c)};
  EXPECT_OK(anydev_fill(queue, c, &(float){100}, sizeof(float), MATRIX_BYTES));
  // The second round shows a driver that has kept its own copy of a buffer from the first.
  for (int round = 0; round < 2; round++) {
    EXPECT_OK(LAUNCH(queue, write_cells, CELLS, ANYDEV_PTR(a), UINT(7 + 4 * round)));
    EXPECT_OK(LAUNCH(queue, write_cells, CELLS, ANYDEV_PTR(b), UINT(5 + 8 * round)));
    EXPECT_OK(anydev_queue_run_native(queue, submit_sgemm, matrices, (const void *[]){a, b, c}, 3));
  }
  float product[CELLS];
  EXPECT_OK(anydev_copy(queue, product, c, sizeof product));
  for (int i = 0; i < CELLS; i++) {
    int sum = 100;
    for (int k = 0; k < SIDE; k++) {
      int in_a = i / SIDE * SIDE + k;
      int in_b = k * SIDE + i % SIDE;
      sum += cell(in_a, 7) * cell(in_b, 5) + cell(in_a, 11) * cell(in_b, 13);
    }
    if (product[i] != (float)sum) end_case(FAILED, "cell %d is %g, not %d", i, product[i], sum);
  }
}
