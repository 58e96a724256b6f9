// The kernels that most cases use, from kernels/basic.cl or as host functions.
#include <string.h>

#include "base/os/clock.h"
#include "basic_kernels.h"
#include "conformance/suite.h"

uint32_t churned(uint32_t value, uint32_t rounds) {
  for (uint32_t i = 0; i < rounds; i++) {
    value = (value ^ value >> 13) * 2654435761U + 1;
  }
  return value;
}

static int iota(const anydev_host_share *share) {
  for (size_t i = share->begin[0]; i < share->end[0]; i++) {
    ((uint32_t *)share->args[0])[i] = *(uint32_t *)share->args[1] + (uint32_t)i;
  }
  return 0;
}

static int add(const anydev_host_share *share) {
  const uint32_t *in = share->args[1];
  for (size_t i = share->begin[0]; i < share->end[0]; i++) {
    ((uint32_t *)share->args[0])[i] = in[i] + *(uint32_t *)share->args[2];
  }
  return 0;
}

static int churn(const anydev_host_share *share) {
  uint32_t *out = share->args[0];
  for (size_t i = share->begin[0]; i < share->end[0]; i++) {
    out[i] = churned(out[i], *(uint32_t *)share->args[1]);
  }
  return 0;
}

static const anydev_param params[] = {{ANYDEV_ARG_POINTER, 0, "uint*", 0},
                                      {ANYDEV_ARG_POINTER, 0, "uint*", 0},
                                      {ANYDEV_ARG_VALUE, 4, "uint", 0}};

static const anydev_host_kernel host_kernels[] = {
    {sizeof(anydev_host_kernel), "iota", iota, params + 1, 2, NULL},
    {sizeof(anydev_host_kernel), "add", add, params, 3, NULL},
    {sizeof(anydev_host_kernel), "churn", churn, params + 1, 2, NULL},
};

anydev_program *create_basic_program(const struct fixture *fixture) {
  anydev_program *program;
  if (fixture->info->formats & ANYDEV_FORMAT_BIT(OWN_KERNELS_FORMAT)) {
    EXPECT_OK(anydev_program_create(fixture->device, OWN_KERNELS_FORMAT, basic_kernels,
                                    basic_kernels_size, NULL, &program));
    return program;
  }
  if (!(fixture->info->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST))) {
    end_case(SKIPPED, "the device takes neither OpenCL C nor host functions");
  }
  EXPECT_OK(anydev_program_create(fixture->device, ANYDEV_FORMAT_HOST, host_kernels,
                                  sizeof host_kernels, NULL, &program));
  return program;
}

// Kept from one case to the next, since building and timing are slow.
static struct {
  anydev_device *device;
  anydev_program *program;
  uint32_t slow_rounds;
} cached;

anydev_kernel *basic_kernel(const struct fixture *fixture, const char *name) {
  if (cached.device != fixture->device) {
    anydev_program_destroy(cached.program);
    cached.device = NULL;
    cached.program = NULL;
    cached.slow_rounds = 0;
    cached.program = create_basic_program(fixture);
    cached.device = fixture->device;
  }
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(cached.program, name, &kernel));
  return kernel;
}

static double seconds_for(struct fixture *fixture, void *word, uint32_t rounds) {
  double start = os_now_seconds();
  EXPECT_OK(
      LAUNCH(fixture->queue, basic_kernel(fixture, "churn"), 1, ANYDEV_PTR(word), UINT(rounds)));
  EXPECT_OK(anydev_queue_sync(fixture->queue));
  return os_now_seconds() - start;
}

// A slow kernel only makes a missing dependency likely to show. No case passes or fails by time.
uint32_t slow_rounds(struct fixture *fixture) {
  basic_kernel(fixture, "churn");
  if (cached.slow_rounds) return cached.slow_rounds;
  void *word = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, 4);
  EXPECT_OK(anydev_fill(fixture->queue, word, "", 1, 4));
  seconds_for(fixture, word, 1);
  uint32_t rounds = 256;
  // Mesa's llvmpipe ends any loop after 65,535 rounds.
  uint32_t limit = strstr(fixture->info->name, "llvmpipe") ? 1U << 15 : 1U << 26;
  while (rounds < limit && seconds_for(fixture, word, rounds) < 0.01) {
    rounds *= 2;
  }
  return cached.slow_rounds = rounds;
}
