// Ranges, arguments, and the memory that kernels see.
#include <string.h>

#include "suite.h"

static void a_kernel_writes_every_kind_of_memory(struct fixture *f) {
  for (size_t i = 0; i < COUNT_OF(all_kinds); i++) {
    void *words = new_memory(f->device, all_kinds[i], 4000);
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), 1000, ANYDEV_PTR(words), UINT(i)));
    expect_sequence(f->queue, words, 1000, (uint32_t)i);
  }
}

static void the_host_and_kernels_take_turns_on_shared_and_host_memory(struct fixture *f) {
  for (size_t i = 1; i < COUNT_OF(all_kinds); i++) {
    uint32_t *words = new_memory(f->device, all_kinds[i], 12);
    memset(words, 0, 12);
    for (int turn = 0; turn < 3; turn++) {
      words[0] += 100;
      words[2]++;
      EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "add"), 2, ANYDEV_PTR(words), ANYDEV_PTR(words),
                       UINT(1)));
      if (turn == 0) EXPECT_OK(anydev_queue_sync(f->queue));
      if (turn == 1) EXPECT_OK(anydev_event_wait(new_event(f->queue), ANYDEV_FOREVER));
      if (turn == 2) EXPECT_OK(anydev_device_sync(f->device));
    }
    EXPECT(words[0] == 303 && words[1] == 3 && words[2] == 3);
  }
}

static void the_host_may_use_one_allocation_while_a_kernel_has_its_neighbour(struct fixture *f) {
  uint32_t rounds = slow_rounds(f);
  uint32_t *busy = new_memory(f->device, ANYDEV_MEMORY_SHARED, 4);
  uint32_t *idle = new_memory(f->device, ANYDEV_MEMORY_SHARED, 4);
  *busy = 1;
  *idle = 2;
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(busy), UINT(rounds)));
  *idle = 3;
  EXPECT_OK(anydev_queue_sync(f->queue));
  EXPECT(*busy == churned(1, rounds) && *idle == 3);
}

static void two_queues_can_write_halves_of_one_allocation(struct fixture *f) {
  size_t half = f->info->arg_alignment > 256 ? f->info->arg_alignment : 256;
  uint32_t *words = new_memory(f->device, ANYDEV_MEMORY_SHARED, 8 * half);
  anydev_queue *other = new_queue(f->device, 0);
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), half, ANYDEV_PTR(words), UINT(0)));
  EXPECT_OK(LAUNCH(other, basic_kernel(f, "iota"), half, ANYDEV_PTR(words + half), UINT(half)));
  EXPECT_OK(anydev_queue_sync(other));
  EXPECT_OK(anydev_queue_sync(f->queue));
  for (size_t i = 0; i < 2 * half; i++) {
    EXPECT_EQUAL(words[i], i);
  }
}

static void a_pointer_may_have_an_aligned_offset(struct fixture *f) {
  size_t offset = f->info->arg_alignment > 4 ? f->info->arg_alignment : 4;
  char *memory = new_memory(f->device, ANYDEV_MEMORY_DEVICE, offset + 400);
  anydev_kernel *iota = basic_kernel(f, "iota");
  EXPECT_OK(anydev_fill(f->queue, memory, &(uint32_t){77}, 4, offset));
  EXPECT_OK(LAUNCH(f->queue, iota, 100, ANYDEV_PTR(memory + offset), UINT(78)));
  expect_sequence(f->queue, memory + offset - 4, 101, 77);
  if (f->info->arg_alignment == 1) return;
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, ANYDEV_PTR(memory + 1), UINT(0)), INVALID_ARGUMENT,
               "arg_alignment");
}

static void the_global_size_is_never_rounded_up(struct fixture *f) {
  static const size_t sizes[] = {0, 1, 257, 10007};
  uint32_t *words = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof(uint32_t[11000]));
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    memset(words, 0, sizeof(uint32_t[11000]));
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), sizes[i], ANYDEV_PTR(words), UINT(1)));
    EXPECT_OK(anydev_queue_sync(f->queue));
    for (size_t at = 0; at < 11000; at++) {
      EXPECT_EQUAL(words[at], at < sizes[i] ? at + 1 : 0);
    }
  }
}

static void bad_ranges_are_refused(struct fixture *f) {
  anydev_kernel *iota = basic_kernel(f, "iota");
  anydev_arg args[] = {ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4096)), UINT(0)};
  size_t too_many = 2 * f->info->max_group_size;
  const struct {
    anydev_range range;
    const char *mention;
  } cases[] = {
      {{0, {8}, {0}}, "dimensions"},
      {{4, {8, 1, 1}, {0}}, "dimensions"},
      {{1, {10}, {4}}, "does not divide"},
      {{2, {8, 8}, {4, 0}}, "every local size"},
      {{3, {SIZE_MAX / 2, 4, 4}, {0}}, "work-items"},
      {{1, {too_many}, {too_many}}, "allows"},
  };
  for (size_t i = 0; i < COUNT_OF(cases) - (too_many == 0); i++) {
    EXPECT_ERROR(anydev_launch(f->queue, iota, &cases[i].range, args, 2), INVALID_ARGUMENT,
                 cases[i].mention);
  }
}

static void bad_arguments_are_refused_by_name(struct fixture *f) {
  anydev_kernel *iota = basic_kernel(f, "iota");
  anydev_arg memory = ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 64));
  uint64_t wide = 0;
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, memory), INVALID_ARGUMENT, "takes 2 arguments, not 1");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, memory, ANYDEV_VALUE(wide)), INVALID_ARGUMENT,
               "kernel \"iota\" argument 1 is 8 bytes, the kernel takes 4 (uint)");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, ANYDEV_VALUE(wide), UINT(0)), INVALID_ARGUMENT,
               "argument 0 is a value, the kernel takes a pointer");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, memory, memory), INVALID_ARGUMENT,
               "argument 1 is a pointer");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, ANYDEV_LOCAL(4), UINT(0)), INVALID_ARGUMENT,
               "local memory");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, ANYDEV_PTR(&wide), UINT(0)), INVALID_ARGUMENT,
               "not inside a live allocation");
  EXPECT_OK(LAUNCH(f->queue, iota, 16, memory, UINT(4)));
  expect_sequence(f->queue, memory.data, 16, 4);
}

static void another_devices_memory_and_kernels_are_refused(struct fixture *f) {
  anydev_kernel *iota = basic_kernel(f, "iota");
  anydev_device *other;
  if (anydev_device_from_index(anydev_device_to_index(f->device) == 0, &other) != ANYDEV_OK) {
    end_case(SKIPPED, "no other device is listed");
  }
  anydev_arg theirs = ANYDEV_PTR(new_memory(other, ANYDEV_MEMORY_HOST, 64));
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, theirs, UINT(0)), INVALID_ARGUMENT,
               anydev_device_get_info(other)->id);
  EXPECT_ERROR(LAUNCH(new_queue(other, 0), iota, 1, theirs, UINT(0)), INVALID_ARGUMENT,
               "built for");
}

static void work_items_know_their_place_in_three_dimensions(struct fixture *f) {
  anydev_kernel *kernel = build_kernel(
      f,
      "uint place(uint d) {\n"
      "  if (get_group_id(d) * get_local_size(d) + get_local_id(d) != get_global_id(d)) return "
      "9999;\n"
      "  if (get_num_groups(d) * get_local_size(d) != get_global_size(d)) return 9999;\n"
      "  return get_global_id(d);\n"
      "}\n"
      "kernel void test(global uint *out, global uint *shape) {\n"
      "  uint at = (place(2) * get_global_size(1) + place(1)) * get_global_size(0) + place(0);\n"
      "  if (at < 720) out[at] = at + get_work_dim();\n"
      "  if (at == 0) *shape = get_local_size(0) * 100 + get_local_size(1) * 10 + "
      "get_local_size(2);\n"
      "}\n",
      NULL);
  static const anydev_range ranges[] = {{3, {12, 10, 6}, {3, 5, 2}},
                                        {3, {12, 10, 6}, {0}},
                                        {2, {24, 30, 0}, {3, 2, 7}},
                                        {1, {720}, {0}}};
  static const uint32_t shapes[] = {352, 0, 321, 0};
  for (size_t i = 0; i < COUNT_OF(ranges); i++) {
    void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[720]));
    void *shape = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
    EXPECT_OK(
        anydev_launch(f->queue, kernel, &ranges[i], ARGS(ANYDEV_PTR(out), ANYDEV_PTR(shape))));
    expect_sequence(f->queue, out, 720, ranges[i].dims);
    if (shapes[i]) expect_sequence(f->queue, shape, 1, shapes[i]);
  }
}

static void values_of_every_width_and_null_pointers_arrive(struct fixture *f) {
  anydev_kernel *kernel = build_kernel(
      f,
      "typedef struct { char tag; long big; float scale[4]; } record;\n"
      "kernel void test(global long *out, char a, short b, long c, float d, record e,\n"
      "                 global int *absent) {\n"
      "  out[0] = a; out[1] = b; out[2] = c; out[3] = d * 4;\n"
      "  out[4] = e.tag + e.big + (long)e.scale[2]; out[5] = absent == 0;\n"
      "}\n",
      NULL);
  int64_t *out = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof(int64_t[6]));
  int8_t a = -3;
  int16_t b = -300;
  int64_t c = -5000000000;
  float d = 2.25F;
  struct {
    int8_t tag;
    int64_t big;
    float scale[4];
  } e = {1, 20, {0, 0, 300}};
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(out), ANYDEV_VALUE(a), ANYDEV_VALUE(b),
                   ANYDEV_VALUE(c), ANYDEV_VALUE(d), ANYDEV_VALUE(e), ANYDEV_PTR(NULL)));
  memset(&e, 0, sizeof e);
  EXPECT_OK(anydev_queue_sync(f->queue));
  static const int64_t expected[] = {-3, -300, -5000000000, 9, 321, 1};
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    EXPECT_EQUAL(out[i], expected[i]);
  }
}

static void local_memory_comes_as_an_argument(struct fixture *f) {
  anydev_kernel *kernel = build_kernel(
      f,
      "kernel void test(global uint *out, local uint *first, local volatile uint *second) {\n"
      "  first[get_local_id(0)] = get_global_id(0);\n"
      "  second[get_local_id(0)] = 10;\n"
      "  out[get_global_id(0)] = first[get_local_id(0)] + second[get_local_id(0)];\n"
      "}\n",
      NULL);
  anydev_arg out = ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 2048));
  anydev_range range = {1, {512}, {16}};
  EXPECT_OK(anydev_launch(f->queue, kernel, &range, ARGS(out, ANYDEV_LOCAL(64), ANYDEV_LOCAL(64))));
  expect_sequence(f->queue, out.data, 512, 10);
  EXPECT_ERROR(
      anydev_launch(f->queue, kernel, &range,
                    ARGS(out, ANYDEV_LOCAL(64), ANYDEV_LOCAL(f->info->local_memory_bytes))),
      TOO_LARGE, "local memory");
}

static void a_required_group_size_is_used_and_enforced(struct fixture *f) {
  anydev_kernel *kernel =
      build_kernel(f,
                   "kernel __attribute__((reqd_work_group_size(8, 1, 1)))\n"
                   "void test(global uint *out) {\n"
                   "  out[get_global_id(0)] = get_global_id(0) + get_local_size(0);\n"
                   "}\n",
                   NULL);
  anydev_arg out = ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 256));
  EXPECT_OK(LAUNCH(f->queue, kernel, 64, out));
  expect_sequence(f->queue, out.data, 64, 8);
  EXPECT_ERROR(anydev_launch(f->queue, kernel, &(anydev_range){1, {64}, {16}}, &out, 1),
               INVALID_ARGUMENT, "requires");
}

static void a_kernel_can_follow_a_native_pointer_stored_in_memory(struct fixture *f) {
  void *target = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
  anydev_pointer_info info;
  EXPECT_OK(anydev_pointer_query(target, &info));
  if (!(info.flags & ANYDEV_POINTER_NATIVE)) end_case(SKIPPED, "its pointers are stand-ins");
  anydev_kernel *kernel =
      build_kernel(f, "kernel void test(global ulong *link) { *(global uint *)*link = 42; }", NULL);
  uint64_t *link = new_memory(f->device, ANYDEV_MEMORY_SHARED, 8);
  *link = (uintptr_t)target;
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(link)));
  expect_sequence(f->queue, target, 1, 42);
}

const struct behaviour launch_behaviours[] = {
    BEHAVIOUR(a_kernel_writes_every_kind_of_memory),
    BEHAVIOUR(the_host_and_kernels_take_turns_on_shared_and_host_memory),
    BEHAVIOUR(the_host_may_use_one_allocation_while_a_kernel_has_its_neighbour),
    BEHAVIOUR(two_queues_can_write_halves_of_one_allocation),
    BEHAVIOUR(a_pointer_may_have_an_aligned_offset),
    BEHAVIOUR(the_global_size_is_never_rounded_up),
    BEHAVIOUR(bad_ranges_are_refused),
    BEHAVIOUR(bad_arguments_are_refused_by_name),
    BEHAVIOUR(another_devices_memory_and_kernels_are_refused),
    BEHAVIOUR(work_items_know_their_place_in_three_dimensions),
    BEHAVIOUR(values_of_every_width_and_null_pointers_arrive),
    BEHAVIOUR(local_memory_comes_as_an_argument),
    BEHAVIOUR(a_required_group_size_is_used_and_enforced),
    BEHAVIOUR(a_kernel_can_follow_a_native_pointer_stored_in_memory),
    {NULL, NULL},
};
