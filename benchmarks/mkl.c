// Random floats on one thread, against Intel's MKL. Every uniform value is also compared.
#include <mkl.h>

#include "random.h"

struct their_floats {
  VSLStreamStatePtr stream;
  const struct our_floats *like;
  float *out;
};

static void draw_their_floats(void *context, size_t repeats) {
  const struct their_floats *theirs = context;
  int count = (int)theirs->like->count;
  while (repeats--) {
    MUST(theirs->like->is_normal
             ? vsRngGaussian(VSL_RNG_METHOD_GAUSSIAN_ICDF, theirs->stream, count, theirs->out, 0, 1)
             : vsRngUniform(VSL_RNG_METHOD_UNIFORM_STD, theirs->stream, count, theirs->out, 0, 1));
  }
}

static void verify(struct our_floats *ours, struct their_floats *theirs) {
  draw_our_floats(ours, 1);
  draw_their_floats(theirs, 1);
  for (size_t i = 0; i < ours->count && !ours->is_normal; i++) {
    REQUIRE(ours->out[i] == (theirs->out[i] < 1 ? theirs->out[i] : 0x1.fffffep-1F));
  }
}

static void race_engine(anydev_device *device, anydev_rng_engine engine, bool is_normal,
                        int power) {
  static const struct {
    const char *name;
    int number;
  } engines[] = {
      {"mt19937", VSL_BRNG_MT19937}, {"mcg59", VSL_BRNG_MCG59}, {"philox", VSL_BRNG_PHILOX4X32X10}};
  size_t count = (size_t)1 << power;
  struct our_floats ours = {anydev_default_queue(device), .count = count, .is_normal = is_normal};
  struct their_floats theirs = {.like = &ours};
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, count * sizeof(float), (void **)&ours.out));
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, count * sizeof(float), (void **)&theirs.out));
  MUST(anydev_rng_create(device, engine, &(uint32_t){1}, 1, &ours.rng));
  MUST(vslNewStream(&theirs.stream, engines[engine].number, 1));
  verify(&ours, &theirs);

  char work[64];
  char name[256];
  MKLVersion version;
  mkl_get_version(&version);
  snprintf(work, sizeof work, "%s: 2^%d %s floats, one thread", engines[engine].name, power,
           is_normal ? "normal" : "uniform");
  snprintf(name, sizeof name, "MKL %d.%d, code for %.200s", version.MajorVersion,
           version.UpdateVersion, version.Processor);
  race_and_print(&(struct race){work, "cpu:0", (double)count, "values",
                                .contenders = {{"anydev", draw_our_floats, .context = &ours},
                                               {name, draw_their_floats, .context = &theirs}}});
  MUST(vslDeleteStream(&theirs.stream) || anydev_rng_destroy(ours.rng));
  MUST(anydev_free(ours.out) || anydev_free(theirs.out));
}

int main(void) {
  anydev_device *device;
  MUST(anydev_device_find("cpu:0", &device));
  REQUIRE(anydev_device_get_info(device)->compute_units == 1);
  for (anydev_rng_engine engine = 0; engine <= ANYDEV_RNG_PHILOX4X32_10; engine++) {
    race_engine(device, engine, false, 16);
    race_engine(device, engine, false, 26);
  }
  race_engine(device, ANYDEV_RNG_MT19937, true, 16);
  return 0;
}
