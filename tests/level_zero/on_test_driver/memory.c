// Allocating memory.
#include "conformance/spirv_iota.h"
#include "level_zero/on_test_driver/rig.h"

TEST(an_allocation_above_the_usual_limit_works_in_kernels) {
  start(3, "");
  size_t size = DRIVER_MAX_ALLOC_BYTES + 4096;
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  for (anydev_memory_kind kind = ANYDEV_MEMORY_DEVICE; kind <= ANYDEV_MEMORY_SHARED; kind++) {
    char *last = (char *)allocate(device, kind, size) + size - 4;
    ASSERT_OK(launch_iota(queue, program, anydev_range_1d(1), last));
    ck_assert_uint_eq(word_at(queue, last), 5);
  }
}

TEST(large_allocations_can_be_switched_off) {
  start(3, "large_allocations = No");
  ASSERT_ERROR(
      anydev_alloc(device, ANYDEV_MEMORY_DEVICE, DRIVER_MAX_ALLOC_BYTES + 1, &(void *){NULL}),
      TOO_LARGE, "limit");
  allocate(device, ANYDEV_MEMORY_DEVICE, DRIVER_MAX_ALLOC_BYTES);
}

LOOP_TEST(memory_that_would_be_unsafe_in_the_pool_is_emulated, 2) {
  if (_i) setenv("ZE_TEST_INTEGRATED", "1", 1);
  start(3, "");
  anydev_device *second = device_named("level_zero:1");
  const anydev_device_info *info = anydev_device_get_info(second);
  ck_assert(info->has_native_shared == _i && !info->has_native_host);
  allocate(second, ANYDEV_MEMORY_SHARED, 4);
  ck_assert_int_eq(driver->violations, 0);
}

TEST(idle_memory_is_freed_at_once_while_a_launch_is_queued) {
  start(3, "");
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  uint32_t *out = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  long needed = driver->live_bytes;
  for (anydev_memory_kind kind = ANYDEV_MEMORY_DEVICE; kind <= ANYDEV_MEMORY_SHARED; kind++) {
    ASSERT_OK(anydev_free(allocate(device, kind, 8 << 20)));
  }
  // Otherwise, a kernel could not follow a pointer to it.
  ck_assert(driver->resident_bytes == driver->live_bytes && driver->live_bytes > needed);
  driver->is_held = true;
  ASSERT_OK(launch_iota(queue, program, anydev_range_1d(1), out));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert(driver->violations == 0 && driver->live_bytes == needed);
  ck_assert_uint_eq(word_at(queue, out), 5);
}

TEST(memory_that_cannot_be_resident_is_not_handed_out) {
  start(3, "");
  driver->refuses_residency = true;
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 4, &(void *){NULL}), OUT_OF_MEMORY, "");
  ck_assert_int_eq(driver->live_bytes, 0);
}
