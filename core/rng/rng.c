// Creating, seeding and moving engines.
#include <stdlib.h>

#include "base/os/process.h"
#include "core/common/error.h"
#include "core/common/locks.h"
#include "core/device/current.h"
#include "core/rng/per_device.h"
#include "core/rng/resident.h"

_Static_assert(MT19937 == (int)ANYDEV_RNG_MT19937 && MCG59 == (int)ANYDEV_RNG_MCG59 &&
                   PHILOX == (int)ANYDEV_RNG_PHILOX4X32_10,
               "the engines are numbered alike");

// ---- Forks

static os_mutex list_lock = OS_MUTEX_INIT(RANK_RNG_LIST);
static struct list engines = {&engines, &engines};

// Only a device without a driver works in the child. An engine of any other may be held by a thread
// that is waiting for its driver, which may be what is forking.
static void visit_engines(anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_BEFORE_FORK) fork_hold(&list_lock, stage);
  LIST_FOR_EACH (node, &engines) {
    anydev_rng *rng = CONTAINER_OF(node, anydev_rng, link);
    (rng->route == BY_HOST_FUNCTIONS ? fork_hold : fork_reset)(&rng->lock, stage);
  }
  if (stage != ANYDEV_PLUGIN_BEFORE_FORK) fork_hold(&list_lock, stage);
}

static void before_fork(void) {
  visit_engines(ANYDEV_PLUGIN_BEFORE_FORK);
}

static void in_parent(void) {
  visit_engines(ANYDEV_PLUGIN_AFTER_FORK_IN_PARENT);
}

static void in_child(void) {
  visit_engines(ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD);
}

// After the core's own handlers, so that these locks are taken before the core's.
__attribute__((constructor)) static void watch_forks(void) {
  os_at_fork(before_fork, in_parent, in_child);
}

// ---- Lifetime

static anydev_status check_seed(const char *function, const uint32_t *seed, size_t seed_words) {
  if (seed || seed_words == 0) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: seed is NULL, and seed_words is %zu", function,
              seed_words);
}

static anydev_status check_engine(anydev_rng_engine engine) {
  if ((unsigned)engine < ENGINE_COUNT) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%d is not a random-number engine", (int)engine);
}

anydev_status anydev_rng_create(anydev_device *device, anydev_rng_engine engine,
                                const uint32_t *seed, size_t seed_words, anydev_rng **rng) {
  if (!rng) return fail_null("rng");
  *rng = NULL;
  REQUIRE_HANDLE(device);
  TRY(check_engine(engine));
  TRY(check_seed(__func__, seed, seed_words));
  anydev_rng *created = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  created->device = device;
  created->stream.engine = (enum engine)engine;
  created->route = route_for(device);
  stream_seed(&created->stream, seed, seed_words);
  os_mutex_init(&created->lock, RANK_RNG);
  os_lock(&list_lock);
  list_append(&engines, &created->link);
  os_unlock(&list_lock);
  *rng = created;
  return ANYDEV_OK;
}

static void destroy(anydev_rng *rng) {
  os_lock(&list_lock);
  list_remove(&rng->link);
  os_unlock(&list_lock);
  resident_free(&rng->twister);
  free(rng);
}

anydev_status anydev_rng_destroy(anydev_rng *rng) {
  if (rng && rng->is_default) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: a default engine cannot be destroyed",
                anydev_device_get_info(rng->device)->id);
  }
  if (rng) destroy(rng);
  return ANYDEV_OK;
}

// ---- Position

anydev_status anydev_rng_seed(anydev_rng *rng, const uint32_t *seed, size_t seed_words) {
  REQUIRE_HANDLE(rng);
  TRY(check_seed(__func__, seed, seed_words));
  os_lock(&rng->lock);
  stream_seed(&rng->stream, seed, seed_words);
  rng->lead = 0;
  rng->twister.is_in_step = false;
  os_unlock(&rng->lock);
  return ANYDEV_OK;
}

anydev_status anydev_rng_skip(anydev_rng *rng, uint64_t words) {
  REQUIRE_HANDLE(rng);
  os_lock(&rng->lock);
  rng_advance(rng, words);
  resident_skip(&rng->twister, words);
  os_unlock(&rng->lock);
  return ANYDEV_OK;
}

// ---- Default engines

static anydev_status get_default(anydev_device *device, anydev_rng_engine engine,
                                 anydev_rng **rng) {
  TRY(check_engine(engine));
  struct rng_device *kept = rng_device_of(device);
  *rng = atomic_load_explicit(&kept->defaults[engine], memory_order_acquire);
  if (*rng) return ANYDEV_OK;
  anydev_rng *created;
  TRY(anydev_rng_create(device, engine, &(uint32_t){1}, 1, &created));
  created->is_default = true;
  if (atomic_compare_exchange_strong(&kept->defaults[engine], rng, created)) {
    *rng = created;
  } else {
    destroy(created);
  }
  return ANYDEV_OK;
}

anydev_rng *anydev_default_rng(anydev_device *device, anydev_rng_engine engine) {
  anydev_rng *rng = NULL;
  if (device) {
    get_default(device, engine, &rng);
  } else {
    fail_null_handle(__func__, "device");
  }
  return rng;
}

anydev_status anydev_seed_default_rngs(anydev_device *device, const uint32_t *seed,
                                       size_t seed_words) {
  REQUIRE_HANDLE(device);
  TRY(check_seed(__func__, seed, seed_words));
  // All exist before any is seeded, so that a failure changes none.
  anydev_rng *defaults[ENGINE_COUNT];
  for (int engine = 0; engine < ENGINE_COUNT; engine++) {
    TRY(get_default(device, (anydev_rng_engine)engine, &defaults[engine]));
  }
  for (int engine = 0; engine < ENGINE_COUNT; engine++) {
    anydev_rng_seed(defaults[engine], seed, seed_words);
  }
  return ANYDEV_OK;
}
