// Random floats on an NVIDIA GPU, against cuRAND. The two share a context and the memory.
#include <cuda_runtime_api.h>
#include <curand.h>

#include "random.h"

enum { POWER = 28, CHECKED = 1 << 16 };

struct their_floats {
  curandGenerator_t generator;
  const struct our_floats *like;
};

static void draw_their_floats(void *context, size_t repeats) {
  const struct their_floats *theirs = context;
  const struct our_floats *like = theirs->like;
  while (repeats--) {
    MUST(like->is_normal ? curandGenerateNormal(theirs->generator, like->out, like->count, 0, 1)
                         : curandGenerateUniform(theirs->generator, like->out, like->count));
  }
  MUST(cudaDeviceSynchronize());
}

// The last values, which depend on all before them, must be those that the CPU plugin gives.
static void verify(struct our_floats *ours, anydev_rng_engine engine) {
  static float last[CHECKED];
  draw_our_floats(ours, 1);
  MUST(anydev_copy(ours->queue, last, ours->out + ours->count - CHECKED, sizeof last));
  anydev_device *cpu;
  MUST(anydev_device_find("cpu:0", &cpu));
  struct our_floats host = {anydev_default_queue(cpu), .count = CHECKED,
                            .is_normal = ours->is_normal};
  MUST(anydev_alloc(cpu, ANYDEV_MEMORY_SHARED, sizeof last, (void **)&host.out));
  MUST(anydev_rng_create(cpu, engine, NULL, 0, &host.rng));
  MUST(anydev_rng_skip(host.rng, ours->count - CHECKED));
  draw_our_floats(&host, 1);
  for (size_t i = 0; i < CHECKED; i++) {
    float difference = last[i] - host.out[i];
    REQUIRE(difference * difference <= (ours->is_normal ? 8e-6F * 8e-6F : 0));
  }
  MUST(anydev_rng_destroy(host.rng) || anydev_free(host.out));
}

static void race_engine(struct our_floats ours, const char *name, anydev_rng_engine engine) {
  bool is_twister = engine == ANYDEV_RNG_MT19937;
  struct their_floats theirs = {.like = &ours};
  MUST(anydev_rng_create(anydev_queue_device(ours.queue), engine, NULL, 0, &ours.rng));
  MUST(curandCreateGenerator(
      &theirs.generator, is_twister ? CURAND_RNG_PSEUDO_MT19937 : CURAND_RNG_PSEUDO_PHILOX4_32_10));
  verify(&ours, engine);
  char work[64];
  snprintf(work, sizeof work, "%s: 2^%d %s floats", name, POWER,
           ours.is_normal ? "normal" : "uniform");
  race_and_print(&(struct race){work, "cuda:0", (double)ours.count, "values",
                                .contenders = {{"anydev", draw_our_floats, .context = &ours},
                                               {is_twister ? "cuRAND MT19937" : "cuRAND Philox",
                                                draw_their_floats, .context = &theirs}}});
  MUST(curandDestroyGenerator(theirs.generator) || anydev_rng_destroy(ours.rng));
}

int main(void) {
  anydev_device *device;
  MUST(anydev_device_find("cuda:0", &device));
  struct our_floats ours = {anydev_default_queue(device), .count = 1 << POWER};
  MUST(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, ours.count * sizeof(float), (void **)&ours.out));
  race_engine(ours, "mt19937", ANYDEV_RNG_MT19937);
  race_engine(ours, "mcg59", ANYDEV_RNG_MCG59);
  race_engine(ours, "philox", ANYDEV_RNG_PHILOX4X32_10);
  ours.is_normal = true;
  race_engine(ours, "philox", ANYDEV_RNG_PHILOX4X32_10);
  return 0;
}
