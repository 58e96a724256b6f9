// Records a year of interest as a graph, replays it, and changes its rate half-way.
#include <anydev/anydev.h>
#include <stdio.h>
#include <stdlib.h>

enum { ACCOUNTS = 1000, MONTHS = 12, YEARS = 4 };

static const char source[] =
    "kernel void grow(global float *money, float rate) { money[get_global_id(0)] *= 1 + rate; }";

static void check(anydev_status status) {
  if (status == ANYDEV_OK) return;
  fprintf(stderr, "%s\n", anydev_last_error());
  exit(1);
}

static int print_balance(void *balance) {
  return printf("%.0f\n", *(float *)balance) < 0;
}

// The same code would submit the work to a queue that is not recording.
static void submit_year(anydev_queue *queue, anydev_kernel *grow, void *money, void *balance,
                        float rate) {
  anydev_range range = anydev_range_1d(ACCOUNTS);
  anydev_arg args[] = {ANYDEV_PTR(money), ANYDEV_VALUE(rate)};
  for (int month = 0; month < MONTHS; month++) {
    check(anydev_launch(queue, grow, &range, args, 2));
  }
  check(anydev_copy(queue, balance, money, sizeof(float)));
  check(anydev_queue_call(queue, print_balance, balance));
}

int main(void) {
  anydev_device *device = anydev_default_device();
  anydev_queue *queue; // the default queue cannot record
  anydev_program *program;
  anydev_kernel *grow;
  void *money;
  void *balance; // a graph cannot copy to the stack
  check(anydev_queue_create(device, 0, &queue));
  check(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program));
  check(anydev_kernel_get(program, "grow", &grow));
  check(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, ACCOUNTS * sizeof(float), &money));
  check(anydev_alloc(device, ANYDEV_MEMORY_HOST, sizeof(float), &balance));
  check(anydev_fill(queue, money, &(float){100}, sizeof(float), ACCOUNTS * sizeof(float)));

  anydev_graph *year;
  check(anydev_graph_begin(queue));
  submit_year(queue, grow, money, balance, 0.01F);
  check(anydev_graph_end(queue, &year));
  for (int i = 0; i < YEARS; i++) {
    if (i == YEARS / 2) {
      check(anydev_graph_begin(queue));
      submit_year(queue, grow, money, balance, 0.02F);
      check(anydev_graph_update(queue, year));
    }
    check(anydev_graph_launch(queue, year));
  }
  check(anydev_queue_sync(queue)); // it has printed 113, 127, 161 and 204

  return anydev_graph_destroy(year) || anydev_free(money) || anydev_free(balance) ||
         anydev_program_destroy(program) || anydev_queue_destroy(queue);
}
