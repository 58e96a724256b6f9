// Native handles and imports, with the test itself as the driver's other client.
#include <level_zero/ze_api.h>

#include "conformance/spirv_iota.h"
#include "level_zero/on_test_driver/rig.h"

static int copy_first_word_to_second(void *list, void *words) {
  return (int)zeCommandListAppendMemoryCopy(list, (uint32_t *)words + 1, words, 4, NULL, 0, NULL);
}

TEST(a_native_call_is_ordered_like_a_launch) {
  start(3, "");
  allocate(device, ANYDEV_MEMORY_DEVICE, 12);
  uint32_t *words = allocate(device, ANYDEV_MEMORY_DEVICE, 12);
  void *handle;
  void *base;
  size_t offset;
  size_t size;
  ASSERT_OK(anydev_pointer_get_native(words + 1, &handle, &offset));
  ck_assert(!zeMemGetAddressRange(native_device().context, words, &base, &size));
  ck_assert(handle == base && (char *)handle + offset == (char *)(words + 1));
  ASSERT_OK(anydev_fill(queue, words, &(uint32_t){7}, 4, 4));
  ASSERT_OK(
      anydev_queue_run_native(queue, copy_first_word_to_second, words, (const void *[]){words}, 1));
  ASSERT_OK(anydev_copy(queue, words + 2, words + 1, 4));
  ck_assert_uint_eq(word_at(queue, words + 2), 7);
}

static void free_foreign_memory(void *pointer) {
  ck_assert(!zeMemFree(native_device().context, pointer));
}

TEST(foreign_memory_and_a_foreign_list_can_be_imported) {
  start(3, "");
  anydev_native_device native = native_device();
  ze_device_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ze_command_queue_desc_t how = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                 .ordinal = 1,
                                 .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_list_handle_t list;
  void *theirs;
  void *ours;
  ck_assert(!zeMemAllocDevice(native.context, &memory, 12, 0, native.device, &theirs));
  ck_assert(!zeCommandListCreateImmediate(native.context, native.device, &how, &list));
  ck_assert(!zeCommandListReset(list));
  anydev_foreign_memory foreign = {sizeof foreign, ANYDEV_MEMORY_HOST, theirs, NULL, 13, NULL,
                                   theirs};
  ASSERT_ERROR(anydev_memory_import(device, &foreign, &ours), INVALID_ARGUMENT, "is device memory");
  foreign.kind = ANYDEV_MEMORY_DEVICE;
  ASSERT_ERROR(anydev_memory_import(device, &foreign, &ours), INVALID_ARGUMENT, "only 12 bytes");
  foreign.size = 12;
  ASSERT_ERROR(anydev_memory_import(device_named("level_zero:1"), &foreign, &ours),
               INVALID_ARGUMENT, "context");
  ASSERT_OK(anydev_memory_import(device, &foreign, &ours));
  ck_assert_int_eq(driver->resident_bytes, 12);
  ASSERT_OK(anydev_queue_import(device, list, 0, &queue));

  ASSERT_OK(anydev_fill(queue, ours, &(uint32_t){7}, 4, 4));
  ck_assert(!copy_first_word_to_second(list, theirs));
  ASSERT_OK(anydev_copy(queue, (uint32_t *)ours + 2, (uint32_t *)ours + 1, 4));
  ck_assert_uint_eq(word_at(queue, (uint32_t *)ours + 2), 7);
  ASSERT_OK(anydev_free(ours));
  ASSERT_OK(anydev_queue_destroy(queue));
  free_foreign_memory(theirs);
  ck_assert(!zeCommandListDestroy(list) && driver->violations == 0);
}

static void count_release(void *count) {
  ++*(int *)count;
}

static char *import_host_memory(char *address, size_t size, int *releases) {
  anydev_foreign_memory foreign = {sizeof foreign, ANYDEV_MEMORY_HOST, address, NULL,
                                   size,           count_release,      releases};
  void *pointer;
  ASSERT_OK(anydev_memory_import(device, &foreign, &pointer));
  return pointer;
}

TEST(imports_may_overlap_and_are_released_after_their_work) {
  start(3, "");
  ze_host_mem_alloc_desc_t how = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory;
  ck_assert(!zeMemAllocHost(native_device().context, &how, 100, 0, &memory));
  int releases[3] = {0, 0, 0};
  char *head = import_host_memory(memory, 10, &releases[0]);
  char *whole = import_host_memory(memory, 100, &releases[1]);
  char *middle = import_host_memory(whole + 20, 10, &releases[2]);
  driver->is_held = true;
  ASSERT_OK(anydev_fill(queue, middle, "x", 1, 80));
  ASSERT_OK(anydev_free(head));
  ASSERT_OK(anydev_fill(queue, whole, "y", 1, 20));
  ASSERT_ERROR(anydev_free(whole + 1), INVALID_ARGUMENT, "inside");
  ASSERT_OK(anydev_free(whole));
  ASSERT_ERROR(anydev_fill(queue, middle, "z", 1, 11), INVALID_ARGUMENT, "out of bounds");
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert(releases[0] == 0 && releases[1] == 0);
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(releases[0] == 1 && releases[1] == 1 && releases[2] == 0 && whole[99] == 'x');
  ASSERT_OK(anydev_free(middle));
  ASSERT_ERROR(anydev_free(middle), INVALID_ARGUMENT, "did not allocate");
  ck_assert_int_eq(releases[2], 1);

  anydev_foreign_memory own = {
      sizeof own, ANYDEV_MEMORY_HOST, allocate(device, ANYDEV_MEMORY_HOST, 8), NULL, 8, NULL, NULL};
  ASSERT_ERROR(anydev_memory_import(device, &own, &memory), INVALID_ARGUMENT,
               "anydev allocated it");
}

TEST(an_import_that_has_ended_may_be_freed_while_a_launch_is_queued) {
  start(3, "");
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  ze_host_mem_alloc_desc_t how = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory;
  int releases = 0;
  ck_assert(!zeMemAllocHost(native_device().context, &how, 100, 0, &memory));
  ASSERT_OK(anydev_free(import_host_memory(memory, 100, &releases)));
  ASSERT_OK(
      launch_iota(queue, program, anydev_range_1d(1), allocate(device, ANYDEV_MEMORY_DEVICE, 4)));
  ck_assert_int_eq(releases, 1);
  free_foreign_memory(memory);
}
