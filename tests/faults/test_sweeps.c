// Every request for host memory, and every call to a plugin, fails in turn.
#include <unistd.h>

#include "scenarios.h"

#define SUBJECT(inner) "[plugin subject]\npath = " PROXY_PLUGIN "\ninner = " inner "\n"
#define CPU_PARTNER "[plugin partner]\npath = " CPU_PLUGIN "\nthreads = 1\n"
#define FAKE_SUBJECT CPU_PARTNER SUBJECT(FAKE_PLUGIN) "devices = 2\nnative = yes\n"

static const char buffers[] = FAKE_SUBJECT;
static const char pointers[] = FAKE_SUBJECT "memory = pointer\npeers = yes\n";
static const char synchronous[] = FAKE_SUBJECT "omit = queues, fill, call\nname0 = synchronous\n";
static const char images[] = FAKE_SUBJECT "images = yes\n";
static const char verbose[] = FAKE_SUBJECT "[anydev]\nverbose = yes\n";
static const char cpu[] =
    FAKE("partner") SUBJECT(CPU_PLUGIN) "threads = 1\n[anydev]\ncompiler = " COMPILE_ONCE "\n";

static const struct {
  const char *config;
  void (*play)(struct props *props);
} uses[] = {
    {buffers, use_memory},
    {buffers, use_queues},
    {buffers, use_graphs},
    {buffers, use_other_devices},
    {buffers, use_native_handles},
    {pointers, use_memory},
    {pointers, use_queues},
    {pointers, use_other_devices},
    {pointers, use_native_handles},
    {synchronous, use_memory},
    {synchronous, use_queues},
    {synchronous, use_graphs},
    {synchronous, use_other_devices},
    {synchronous, use_native_handles},
    {images, use_images},
    {verbose, use_queues},
    {cpu, use_memory},
    {cpu, use_queues},
    {cpu, use_graphs},
    {cpu, use_images},
    {cpu, use_other_devices},
    {cpu, use_compiler},
    {cpu, use_bundles},
};

static const struct fault faults[] = {
    {FAULT_HOST, ANYDEV_OK, false},
    {FAULT_HOST, ANYDEV_OK, true},
    {FAULT_PLUGIN, ANYDEV_ERROR_OUT_OF_MEMORY, false},
    {FAULT_PLUGIN, ANYDEV_ERROR_OUT_OF_MEMORY, true},
    {FAULT_PLUGIN, ANYDEV_ERROR_BACKEND, false},
    {FAULT_PLUGIN, ANYDEV_ERROR_DEVICE_LOST, true},
};

LOOP_TEST(a_failed_request_is_a_clean_error, COUNT_OF(uses) * COUNT_OF(faults)) {
  size_t use = (size_t)_i / COUNT_OF(faults);
  setenv("ANYDEV_PROBE", "inline", 1);
  setenv("ANYDEV_BACKEND", "subject, partner", 1);
  use_config(uses[use].config);
  write_text("factor.h", "#define FACTOR 3\n");
  ck_assert(chdir(scratch_path("")) == 0);
  if (uses[use].config == verbose) capture_stderr();
  struct scenario scenario = {.play = uses[use].play};
  ck_assert_int_gt(sweep(scenario, faults[(size_t)_i % COUNT_OF(faults)]), 10);
}
