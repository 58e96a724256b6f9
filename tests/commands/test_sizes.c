// Sizes that no good work-group divides. However a plugin runs them, each work-item must run once,
// and see a launch such as OpenCL promises.
#include "commands/rig.h"

enum { MAX_ITEMS = 1 << 21 };

static const char source[] =
    "typedef struct { ulong size[3], offset[3]; } launch;\n"
    "#define INDEX(x, y, z) \\\n"
    "  (((z) * given.size[1] + (y) - given.offset[1]) * given.size[0] + (x) - given.offset[0])\n"
    "#define OWN INDEX(get_global_id(0), get_global_id(1), get_global_id(2) - given.offset[2])\n"
    "kernel void ids(global int *out, launch given) { out[OWN] += 1; }\n"
    "kernel void sizes(global int *out, launch given) {\n"
    "  bool is_right = true;\n"
    "  for (int d = 0; d < 3; d++) is_right &= get_global_size(d) == given.size[d];\n"
    "  out[OWN] += is_right;\n"
    "}\n"
    "kernel void groups(global int *out, launch given) {\n"
    "  bool is_right = true;\n"
    "  for (int d = 0; d < 3; d++) {\n"
    "    size_t id = get_group_id(d) * get_local_size(d) + get_local_id(d);\n"
    "    is_right &= get_num_groups(d) * get_local_size(d) == given.size[d] &&\n"
    "                get_global_offset(d) == given.offset[d] &&\n"
    "                id + given.offset[d] == get_global_id(d);\n"
    "  }\n"
    "  out[OWN] += is_right;\n"
    "}\n";

static const struct launch {
  uint64_t size[3], offset[3];
} launches[] = {
    {{8209, 1, 1}, {0, 0, 0}},  {{8209, 1, 1}, {1001, 0, 0}}, {{8209, 3, 1}, {0, 0, 0}},
    {{3, 10007, 1}, {0, 0, 0}}, {{3, 10007, 1}, {5, 7, 0}},   {{1, 8209, 1}, {0, 0, 0}},
    {{1031, 7, 5}, {0, 0, 0}},  {{257, 257, 19}, {0, 0, 0}},  {{2, 3, 8209}, {9, 0, 11}},
    {{1024, 2, 1}, {77, 1, 0}},
};

static void check(anydev_program *program, const char *name, struct launch given) {
  static int counts[MAX_ITEMS];
  static int *out;
  if (!out) out = allocate(device, ANYDEV_MEMORY_DEVICE, sizeof counts);
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, name, &kernel));
  anydev_range range = {given.size[2] > 1 ? 3 : 1 + (given.size[1] > 1),
                        {given.size[0], given.size[1], given.size[2]},
                        {0}};
  size_t offset[3] = {given.offset[0], given.offset[1], given.offset[2]};
  size_t items = range.global[0] * range.global[1] * range.global[2];
  size_t checked = items + 1024;
  ASSERT_OK(anydev_fill(queue, out, &(int){0}, sizeof(int), checked * sizeof *out));
  ASSERT_OK(anydev_launch_offset(queue, kernel, &range, offset,
                                 (anydev_arg[]){ANYDEV_PTR(out), ANYDEV_VALUE(given)}, 2));
  ASSERT_OK(anydev_copy(queue, counts, out, checked * sizeof *out));
  for (size_t i = 0; i < checked; i++) {
    if (counts[i] == (i < items)) continue;
    ck_abort_msg("%s on %zu x %zu x %zu from %zu: item %zu counted %d", name, range.global[0],
                 range.global[1], range.global[2], offset[0], i, counts[i]);
  }
}

TEST(each_work_item_runs_once_and_sees_the_whole_launch) {
  start();
  anydev_program *program;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program));
  for (size_t i = 0; i < COUNT_OF(launches); i++) {
    check(program, "ids", launches[i]);
    check(program, "groups", launches[i]);
    check(program, "sizes", launches[i]);
  }
  ASSERT_OK(anydev_program_destroy(program));
}
