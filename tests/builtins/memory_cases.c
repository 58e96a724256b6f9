// Runs memory.cl for several types and widths.
#include <stdio.h>

#include "checks.h"

static void run_statements(const struct fixture *fixture, int index, int width,
                           const char *version) {
  const struct type *type = &types[index];
  char options[4096];
  snprintf(options, sizeof options,
           "-cl-std=%s -D E=%s -D N=%d -D SIZE=%d -D IS_FLOATING=%d -D MASK=%s -I \"%s\"", version,
           type->name, width, type->bits / 8, type->digits > 0,
           integer_type(type->bits, false)->name, BUILTINS_FOLDER);
  anydev_kernel *kernel = build_for_target(fixture, "#include \"memory.cl\"\n", options);
  uint32_t line = 0;
  void *failed_line = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, sizeof line);
  void *room = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, 1024);
  EXPECT_OK(anydev_copy(fixture->queue, failed_line, &line, sizeof line));
  EXPECT_OK(LAUNCH(fixture->queue, kernel, 1, ANYDEV_PTR(failed_line), ANYDEV_PTR(room), UINT(1)));
  EXPECT_OK(anydev_copy(fixture->queue, &line, failed_line, sizeof line));
  EXPECT_OK(anydev_queue_sync(fixture->queue));
  if (line) end_case(FAILED, "memory.cl:%u is not true with %s", line, options);
}

static void run_in_version(const struct fixture *fixture, const char *version) {
  static const int widths[] = {2, 3, 4, 8, 16};
  static const int some[][2] = {{UCHAR, 3}, {SHORT, 16}, {HALF, 2}, {FLOAT, 3}, {DOUBLE, 4}};
  for (size_t i = 0; i < COUNT_OF(some); i++) {
    run_statements(fixture, some[i][0], some[i][1], version);
  }
  for (size_t i = 0; round_count > 1 && i < TYPE_COUNT * COUNT_OF(widths); i++) {
    run_statements(fixture, (int)(i % TYPE_COUNT), widths[i / TYPE_COUNT], version);
  }
}

static void vectors_move_in_each_address_space(struct fixture *fixture) {
  run_in_version(fixture, "CL1.2");
}

static void vectors_move_through_generic_pointers(struct fixture *fixture) {
  run_in_version(fixture, "CL3.0");
}

const struct behaviour memory_cases[] = {
    BEHAVIOUR(vectors_move_in_each_address_space),
    BEHAVIOUR(vectors_move_through_generic_pointers),
    {0},
};
