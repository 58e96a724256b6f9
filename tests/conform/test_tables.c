// Plugins whose table or device info is of another age, or incomplete.
#include <anydev/plugin.h>

#include "support/harness.h"

#define AT(slot) offsetof(anydev_plugin, slot)
#define AFTER(slot) (AT(slot) + SLOT_SIZE)

enum { SLOT_SIZE = sizeof(void *) };

// Each group's slots are neighbours.
static const struct group {
  size_t start;
  const char *slots[8];
} groups[] = {
    {AT(enumerate), {"enumerate", "open", "close", "alloc", "free", "copy", "sync"}},
    {AT(queue_create),
     {"queue_create", "queue_destroy", "queue_wait_event", "event_record", "event_destroy",
      "event_wait", "event_elapsed"}},
    {AT(program_create), {"program_create", "program_destroy", "program_binary", "launch"}},
    {AT(native_device),
     {"native_device", "native_memory", "native_run", "import_memory", "import_release",
      "import_queue"}},
    {AT(graph_create), {"graph_create", "graph_destroy", "graph_update", "graph_launch"}},
    {AT(pin), {"pin", "unpin"}},
};

static const struct group *const required = &groups[0];

static size_t end_of(const struct group *group) {
  size_t count = 0;
  while (group->slots[count]) {
    count++;
  }
  return group->start + count * SLOT_SIZE;
}

// NULL for an offset that is in no group.
static const struct group *group_at(size_t offset) {
  for (const struct group *group = groups; group < groups + COUNT_OF(groups); group++) {
    if (offset >= group->start && offset < end_of(group)) return group;
  }
  return NULL;
}

static const char *slot_at(size_t offset) {
  return group_at(offset)->slots[(offset - group_at(offset)->start) / SLOT_SIZE];
}

static const char *complaint_about(size_t offset) {
  return format(group_at(offset) == required ? "lacks the required slot \"%s\""
                                             : "lacks \"%s\" of the same group",
                slot_at(offset));
}

static void use_plugin(const char *keys) {
  use_config(format("[plugin odd]\npath = " RESHAPED_PLUGIN "\nadopts = yes\n%s", keys));
}

static void assert_refused(const char *reason) {
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ck_assert_int_eq(skipped_named("odd")->cause, ANYDEV_SKIP_FAILED);
  ASSERT_CONTAINS(skipped_named("odd")->reason, reason);
}

static int store_seven(const anydev_host_share *share) {
  *(int *)share->args[0] = 7;
  return 0;
}

// The device works, with the groups whose slots lie below `table_size` and no others.
static void assert_works(size_t table_size) {
  anydev_device *device = device_named("odd:0");
  anydev_queue *queue = anydev_default_queue(device);
  int *word = allocate(device, ANYDEV_MEMORY_SHARED, sizeof *word);
  ASSERT_OK(anydev_fill(queue, word, &(int){5}, sizeof *word, sizeof *word));
  bool has_kernels = table_size >= AFTER(launch);
  ck_assert_int_eq(anydev_device_get_info(device)->formats != 0, has_kernels);
  if (has_kernels) {
    ASSERT_OK(anydev_launch(queue, host_kernel(device, store_seven, NULL),
                            &(anydev_range){1, {1}, {0}}, (anydev_arg[]){ANYDEV_PTR(word)}, 1));
  }
  ASSERT_OK(anydev_event_wait(record(queue), ANYDEV_FOREVER));
  ck_assert_int_eq(*word, has_kernels ? 7 : 5);
  anydev_native_device native = {.struct_size = sizeof native};
  ck_assert_int_eq(anydev_device_get_native(device, &native),
                   table_size >= AFTER(import_queue) ? ANYDEV_OK : ANYDEV_ERROR_UNSUPPORTED);
  ASSERT_OK(anydev_free(word));
}

START_TEST(a_table_of_any_length_works_unless_it_ends_inside_a_group) {
  size_t size = (size_t)_i * SLOT_SIZE;
  // Where the table ends before its queues, the fake must be told to keep one for itself.
  use_plugin(
      format("table_bytes = %zu\n%s", size, size <= AT(queue_create) ? "omit = queues" : ""));
  const struct group *cut = group_at(size);
  if (size < AT(flags)) {
    assert_refused(format("impossible size %zu", size));
  } else if (size < end_of(required)) {
    assert_refused(complaint_about(cut ? size : required->start));
  } else if (cut && size > cut->start) {
    assert_refused(complaint_about(size));
  } else {
    assert_works(size);
  }
}
END_TEST

static const struct {
  const char *keys, *reason;
} refusals[] = {
    {"no_table = 1", "returned no table"},
    {"table_bytes = 101", "impossible size 101"},
    {"major = 0", "plugin ABI version 0.1; this library takes major version 1"},
    {"major = 2\nminor = 3", "plugin ABI version 2.3; this library takes major version 1"},
    {"major = 2\ntable_bytes = 16", "plugin ABI version 2."},
    {"major = 65537", "plugin ABI version 65537."},
    {"info_bytes = 0", "struct_size is not set"},
    {"info_bytes = 32", "struct_size is not set"},
};

TABLE_TEST(another_major_or_an_impossible_size_is_refused, refusals) {
  use_plugin(refusals[_i].keys);
  assert_refused(refusals[_i].reason);
}

static const char *const later_versions[] = {"minor = 1", "minor = 4294967295",
                                             "minor = 9\ntable_bytes = 2048\ninfo_bytes = 2048"};

TABLE_TEST(a_later_minor_works, later_versions) {
  use_plugin(later_versions[_i]);
  assert_works(sizeof(anydev_plugin));
}

START_TEST(a_missing_slot_is_refused_by_name_unless_it_stands_alone) {
  size_t offset = (size_t)_i * SLOT_SIZE;
  use_plugin(format("empty_from = %zu\nempty_to = %zu", offset, offset + SLOT_SIZE));
  if (group_at(offset)) {
    assert_refused(complaint_about(offset));
  } else {
    assert_works(sizeof(anydev_plugin));
  }
}
END_TEST

START_TEST(one_slot_of_a_group_is_refused_by_name) {
  size_t offset = (size_t)_i * SLOT_SIZE;
  const struct group *group = group_at(offset);
  use_plugin(
      format("empty_from = %zu\nempty_to = %zu\nkeep = %zu", group->start, end_of(group), offset));
  assert_refused(format("has the slot \"%s\" but lacks", slot_at(offset)));
}
END_TEST

START_TEST(device_info_of_any_length_is_read_up_to_its_end) {
  size_t size = (size_t)_i * SLOT_SIZE;
  use_plugin(format("info_bytes = %zu", size));
  anydev_device *device = device_named("odd:0");
  const anydev_device_info *info = anydev_device_get_info(device);
  ck_assert_uint_eq(info->struct_size, sizeof *info);
  ck_assert_str_eq(info->name, "Reshaped");
  ck_assert_int_eq(info->type, ANYDEV_DEVICE_GPU);
  ck_assert_uint_eq(info->memory_bytes,
                    size > offsetof(anydev_device_info, memory_bytes) ? 1 << 28 : 0);
  ck_assert_int_eq(info->formats != 0, size > offsetof(anydev_device_info, formats));
  ck_assert_str_eq(info->memory_model,
                   size > offsetof(anydev_device_info, memory_model) ? "last" : "");
  ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, 100)));
}
END_TEST

// `_i` counts slots.
#define ADD_OFFSET_TEST(test, start, end) \
  tcase_add_loop_test(tests, test, (start) / SLOT_SIZE, (end) / SLOT_SIZE)

void add_tests(TCase *tests) {
  ADD_OFFSET_TEST(a_table_of_any_length_works_unless_it_ends_inside_a_group, 0,
                  sizeof(anydev_plugin) + 3 * SLOT_SIZE);
  ADD_OFFSET_TEST(a_missing_slot_is_refused_by_name_unless_it_stands_alone, AT(enumerate),
                  sizeof(anydev_plugin));
  ADD_OFFSET_TEST(one_slot_of_a_group_is_refused_by_name, AT(queue_create), AFTER(import_queue));
  ADD_OFFSET_TEST(device_info_of_any_length_is_read_up_to_its_end,
                  offsetof(anydev_device_info, memory_bytes),
                  sizeof(anydev_device_info) + 3 * SLOT_SIZE);
}
