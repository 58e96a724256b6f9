#include "cli/bench/session.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os/worker.h"
#include "cli/bench/works.h"

// malloc takes one more place in the race for alloc + free.
enum { MAX_SIDES = MAX_CONTENDERS - 1 };

struct session session;

// ---- Ending early

// A driver's exit handlers may wait for work that will never finish.
static _Noreturn void send_last_row(enum outcome outcome, const char *reason) {
  struct row row = {.outcome = outcome, .is_last = true};
  snprintf(row.reason, sizeof row.reason, "%s", reason);
  channel_send(session.channel, &row, sizeof row);
  _exit(EXIT_FAILURE);
}

void give_up(const char *format, ...) {
  char reason[sizeof session.row.reason];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  send_last_row(FAILED, reason);
}

// A lack of memory or of a feature is a skip.
void give_up_on(anydev_status status) {
  bool is_lack = status == ANYDEV_ERROR_UNSUPPORTED || status == ANYDEV_ERROR_OUT_OF_MEMORY ||
                 status == ANYDEV_ERROR_TOO_LARGE;
  send_last_row(is_lack ? SKIPPED : FAILED, anydev_last_error());
}

void *must_malloc(size_t size) {
  void *memory = malloc(size);
  if (!memory) send_last_row(SKIPPED, "the host is out of memory");
  return memory;
}

// ---- For the works

bool needs(bool condition, const char *reason) {
  if (condition) return true;
  session.row.outcome = SKIPPED;
  snprintf(session.row.reason, sizeof session.row.reason, "%s", reason);
  return false;
}

bool needs_opencl_c(void) {
  return needs(session.info->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C),
               "it has no compiler for OpenCL C");
}

void session_race(struct race *race) {
  race->is_quick = session.is_quick;
  race_run(race);
  struct row *row = &session.row;
  row->amount = race->amount;
  row->unit = race->unit;
  for (const struct contender *each = race->contenders; each->name; each++) {
    struct timing *timing = &row->timings[row->timing_count++];
    *timing = (struct timing){"", each->median_ns, each->low_ns, each->high_ns};
    snprintf(timing->name, sizeof timing->name, "%s", each->name);
  }
}

void check_and_free(char *base, size_t size) {
  anydev_pointer_info info;
  must(anydev_pointer_query(base + size - 1, &info));
  if (info.base != base || info.size != size || info.device != session.device) {
    give_up("wrong result from anydev: the %zu bytes at %p are said to be %zu at %p", size,
            (void *)base, info.size, info.base);
  }
  must(anydev_free(base));
}

// Each side may hold four arrays.
size_t session_array_size(void) {
  const anydev_device_info *info = session.info;
  if (session.is_quick) return 64 << 10;
  size_t size = info->type == ANYDEV_DEVICE_CPU || !info->memory_bytes ? 128 << 20 : 1 << 30;
  uint64_t room = info->memory_bytes ? info->memory_bytes / 8 / session.side_count : size;
  while (size > 1 << 20 && (size > room || size > info->max_alloc_bytes)) {
    size /= 2;
  }
  return size;
}

struct side *raw_side_of(anydev_device *device) {
  anydev_native_device native = {.struct_size = sizeof native};
  anydev_status status = anydev_device_get_native(device, &native);
  if (status == ANYDEV_ERROR_UNSUPPORTED) return NULL;
  must(status);
  struct side *side = NULL;
  if (strcmp(native.api, "cuda") == 0) side = side_of_cuda(&native);
  if (strcmp(native.api, "opencl") == 0) side = side_of_opencl(&native);
  if (side) snprintf(side->name, sizeof side->name, "raw %s", anydev_device_get_info(device)->id);
  return side;
}

// ---- Serving

anydev_status plan_start_library(const struct plan *plan) {
  anydev_init_options settings = {.struct_size = sizeof settings, .cache_dir = plan->cache_folder};
  if (plan->request->all) settings.backend = settings.device_selector = "*";
  return anydev_init(&settings);
}

static void add_sides_beside(const char *selector) {
  anydev_device *devices[MAX_SIDES];
  int count;
  must(anydev_device_select(selector, 0, devices, MAX_SIDES, &count));
  for (int i = 0; i < count; i++) {
    if (i == MAX_SIDES || (session.side_count == MAX_SIDES && devices[i] != session.device)) {
      give_up("--beside matches too many devices: a race takes %d drivers", MAX_SIDES - 1);
    }
    if (devices[i] == session.device) continue;
    struct side *side = raw_side_of(devices[i]);
    if (!side) give_up("%s has no raw driver to race", anydev_device_get_info(devices[i])->id);
    session.sides[session.side_count++] = side;
  }
}

static void open_device(const struct plan *plan) {
  must(plan_start_library(plan));
  must(anydev_device_find(plan->device_id, &session.device));
  session.info = anydev_device_get_info(session.device);
  session.queue = anydev_default_queue(session.device);
  if (!session.queue) give_up("%s", anydev_last_error());
  session.sides[0] = side_of_anydev(session.device);
  session.sides[1] = session.driver = raw_side_of(session.device);
  session.side_count = session.driver ? 2 : 1;
  if (plan->request->beside) add_sides_beside(plan->request->beside);
}

void session_serve(int channel, const void *context) {
  const struct plan *plan = context;
  session.channel = channel;
  session.is_quick = plan->request->quick;
  size_t index;
  while (channel_receive(channel, &index, sizeof index)) {
    if (!session.device) open_device(plan);
    session.row = (struct row){0};
    works[index].measure();
    // The next work starts with an idle device and an empty pool.
    must(anydev_device_sync(session.device));
    must(anydev_pool_trim(session.device));
    channel_send(channel, &session.row, sizeof session.row);
  }
}
