// Opening a device, what it says of itself, and its native handles.
#include "conformance/suite.h"

static void the_device_opens(struct fixture *f) {
  EXPECT(anydev_default_queue(f->device));
}

static void the_device_has_a_name_and_limits_that_agree(struct fixture *f) {
  EXPECT(f->info->name[0]);
  EXPECT(!f->info->memory_bytes || f->info->max_alloc_bytes <= f->info->memory_bytes);
}

static void formats_that_are_not_listed_are_unsupported(struct fixture *f) {
  for (anydev_format format = 0; format <= ANYDEV_FORMAT_BUNDLE; format++) {
    if (f->info->formats & ANYDEV_FORMAT_BIT(format)) continue;
    anydev_program *program;
    EXPECT_ERROR(anydev_program_create(f->device, format, "text", 4, NULL, &program), UNSUPPORTED,
                 f->info->id);
  }
}

const struct behaviour device_behaviours[] = {
    BEHAVIOUR(the_device_opens),
    BEHAVIOUR(the_device_has_a_name_and_limits_that_agree),
    BEHAVIOUR(formats_that_are_not_listed_are_unsupported),
    {NULL, NULL},
};

static void the_native_device_names_its_api(struct fixture *f) {
  anydev_native_device native = {.struct_size = sizeof native};
  EXPECT_OK(skip_if_unsupported(anydev_device_get_native(f->device, &native)));
  EXPECT(native.api && native.api[0]);
}

static void a_native_offset_follows_the_pointer(struct fixture *f) {
  char *memory = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 1000);
  void *handles[2];
  size_t offsets[2];
  EXPECT_OK(skip_if_unsupported(anydev_pointer_get_native(memory, &handles[0], &offsets[0])));
  EXPECT_OK(anydev_pointer_get_native(memory + 100, &handles[1], &offsets[1]));
  EXPECT(handles[0] == handles[1]);
  EXPECT_EQUAL(offsets[1], offsets[0] + 100);
}

// Succeeds only the first time.
static int count_call(void *native_queue, void *calls) {
  (void)native_queue;
  return (*(int *)calls)++;
}

static void a_native_function_runs_once_and_can_fail(struct fixture *f) {
  int calls = 0;
  EXPECT_OK(skip_if_unsupported(anydev_queue_run_native(f->queue, count_call, &calls, NULL, 0)));
  EXPECT_EQUAL(calls, 1);
  EXPECT_ERROR(anydev_queue_run_native(f->queue, count_call, &calls, NULL, 0), BACKEND,
               "returned 1");
}

const struct behaviour native_behaviours[] = {
    BEHAVIOUR(the_native_device_names_its_api),
    BEHAVIOUR(a_native_offset_follows_the_pointer),
    BEHAVIOUR(a_native_function_runs_once_and_can_fail),
    {NULL, NULL},
};
