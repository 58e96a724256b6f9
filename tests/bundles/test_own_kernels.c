// Random numbers on cuda with no compiler. The driver is the fake, which loads PTX and runs none,
// so the values are left to tools/test-gpu.
#include <anydev/rng.h>

#include "cache/rig.h"

static int count_loads(void) {
  int count = 0;
  for (const char *at = log_text(); (at = strstr(at, "cuda:0: loading code for ptx")); at++) {
    count++;
  }
  return count;
}

static const anydev_rng_engine engines[] = {ANYDEV_RNG_MT19937, ANYDEV_RNG_MCG59,
                                            ANYDEV_RNG_PHILOX4X32_10};

TABLE_TEST(each_distribution_has_a_bundle, engines) {
  use_config("[anydev]\ncompiler = none\n[plugin cuda]\nenabled = yes\nloader = " FAKE_CUDA "\n");
  anydev_device *device = device_named("cuda:0");
  anydev_queue *queue = anydev_default_queue(device);
  void *out = allocate(device, ANYDEV_MEMORY_DEVICE, 64);
  anydev_rng *rng;
  ASSERT_OK(anydev_rng_create(device, engines[_i], NULL, 0, &rng));
  ck_assert_int_eq(count_loads(), 0);
  ASSERT_OK(anydev_rng_bits(queue, rng, out, 8));
  ASSERT_OK(anydev_rng_uniform_f32(queue, rng, out, 8, 0, 1));
  ASSERT_OK(anydev_rng_uniform_f32(queue, rng, out, 8, 2, 3));
  ASSERT_OK(anydev_rng_uniform_f64(queue, rng, out, 8, 2, 3));
  ASSERT_OK(anydev_rng_normal_f32(queue, rng, out, 8, 0, 1));
  ASSERT_OK(anydev_rng_normal_f64(queue, rng, out, 8, 0, 1));
  ck_assert_int_eq(count_loads(), 6);
  ASSERT_OK(anydev_rng_destroy(rng));
}
