#include "core/rng/generate.h"

#include "base/numbers.h"
#include "core/common/error.h"
#include "core/memory/memory.h"
#include "core/rng/host.h"
#include "core/rng/loops.h"
#include "core/rng/per_device.h"
#include "core/rng/resident.h"

enum {
  MOST_TURNS = 32,
  GROUPS_PER_UNIT = 16, // work-items take more turns only once the device is this full
  COPIED_BYTES = 1 << 20,
};

struct launch {
  anydev_queue *queue;
  struct rng_kernel *built; // NULL on a device that gets copies
  void *pointer;            // at or before the order's first element, where a kernel may point
  struct job job;
};

static anydev_range groups_of(size_t width, size_t count) {
  anydev_range range = anydev_range_1d(width * count);
  range.local[0] = width;
  return range;
}

// ---- MCG59 and Philox, whose place is an argument

static anydev_range plan_quads(const anydev_rng *rng, const struct order *order, size_t width,
                               struct job *job) {
  // MCG59's quads can start anywhere, so they start where stores are aligned. Going back is going
  // round the whole period of 2^57.
  if (rng->stream.engine == MCG59) {
    job->discard = (uintptr_t)order->out / output_size(order->output) % 4;
    if (job->discard) job->counter.low *= mcg_power((1ULL << 57) - job->discard);
  }
  size_t groups = divide_up(job->discard + order->count, 4 * width);
  size_t turns =
      groups / GROUPS_PER_UNIT / (anydev_device_get_info(rng->device)->compute_units + 1);
  job->turns = turns < MOST_TURNS ? (uint32_t)turns + 1 : MOST_TURNS;
  return groups_of(width, divide_up(groups, job->turns));
}

static anydev_status launch_counter(struct launch *launch, anydev_rng *rng,
                                    const struct order *order) {
  rng_catch_up(rng);
  launch->job.count = order->count;
  launch->job.counter = rng->stream.counter;
  launch->job.discard = rng->stream.phase;
  anydev_range range =
      rng->route == BY_OPENCL_C
          ? plan_quads(rng, order, launch->built->width, &launch->job)
          : groups_of(1, host_part_count(rng->device, rng->stream.engine, order->count));
  anydev_arg args[] = {ANYDEV_PTR(launch->pointer), ANYDEV_VALUE(launch->job)};
  return anydev_launch(launch->queue, launch->built->kernel, &range, args, COUNT_OF(args));
}

// ---- MT19937, whose place is on the device

static anydev_status launch_segments(struct launch *launch, anydev_rng *rng) {
  struct resident_twister *twister = &rng->twister;
  struct job *job = &launch->job;
  size_t segments = rng->route == BY_OPENCL_C ? divide_up(job->count, TWISTER_SEGMENT) : 0;
  TRY(resident_prepare(launch->queue, rng, segments));
  job->discard = twister->discard;
  job->turns = twister->current;
  anydev_range range = segments ? groups_of(launch->built->width, segments)
                                : groups_of(1, host_part_count(rng->device, MT19937, job->count));
  anydev_arg args[] = {ANYDEV_PTR(launch->pointer), ANYDEV_VALUE(*job), ANYDEV_PTR(twister->states),
                       ANYDEV_PTR(twister->jumps)};
  TRY(anydev_launch(launch->queue, launch->built->kernel, &range, args, COUNT_OF(args)));
  twister->current ^= 1;
  twister->discard = 0;
  return ANYDEV_OK;
}

static anydev_status launch_twister(struct launch *launch, anydev_rng *rng, size_t count) {
  size_t most = rng->route == BY_OPENCL_C ? (size_t)MAX_SEGMENTS * TWISTER_SEGMENT : count;
  anydev_status status = ANYDEV_OK;
  for (struct job *job = &launch->job; count && status == ANYDEV_OK; count -= job->count) {
    job->count = count < most ? count : most;
    status = launch_segments(launch, rng);
    job->first += job->count;
  }
  if (status == ANYDEV_OK) status = resident_mark(launch->queue, &rng->twister);
  // Nobody knows what still uses the state, or where it stands. The host's copy makes a new one.
  if (status != ANYDEV_OK) resident_free(&rng->twister);
  return status;
}

// ---- Copies

static anydev_status copy_chunk(anydev_queue *queue, struct stream *stream, struct order chunk) {
  void *to = chunk.out;
  size_t size = chunk.count * output_size(chunk.output);
  TRY(anydev_alloc(anydev_queue_device(queue), ANYDEV_MEMORY_HOST, size, &chunk.out));
  best_fill()(stream, &chunk, false);
  anydev_status status = anydev_copy(queue, to, chunk.out, size);
  anydev_free(chunk.out);
  return status;
}

static anydev_status copy_from_host(anydev_queue *queue, anydev_rng *rng,
                                    const struct order *order) {
  rng_catch_up(rng);
  struct stream stream = rng->stream;
  size_t size = output_size(order->output);
  struct order chunk = *order;
  for (size_t done = 0; done < order->count; done += chunk.count) {
    chunk.out = (char *)order->out + done * size;
    chunk.count = order->count - done;
    if (chunk.count > COPIED_BYTES / size) chunk.count = COPIED_BYTES / size;
    TRY(copy_chunk(queue, &stream, chunk));
  }
  rng->stream = stream;
  rng->twister.is_in_step = false;
  return ANYDEV_OK;
}

// ---- Checking

#define reject(device, function, format, ...)                                                \
  fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s: " format, anydev_device_get_info(device)->id, \
       function, __VA_ARGS__)

static anydev_status locate(const char *function, const anydev_device *device,
                            const struct order *order, struct launch *launch) {
  anydev_pointer_info memory;
  size_t size = output_size(order->output);
  if (memory_query(device, order->out, &memory) != ANYDEV_OK) {
    return reject(device, function, "out (%p) is not inside a live allocation from anydev_alloc",
                  order->out);
  }
  if (memory.device != device) {
    return reject(device, function, "out is memory of %s",
                  anydev_device_get_info(memory.device)->id);
  }
  if ((uintptr_t)order->out % size) {
    return reject(device, function, "out (%p) is not aligned to %zu bytes", order->out, size);
  }
  size_t offset = (size_t)((char *)order->out - (char *)memory.base);
  if (order->count > (memory.size - offset) / size) {
    return reject(device, function, "out has room for %zu values, not %zu",
                  (memory.size - offset) / size, order->count);
  }
  size_t excess = offset & (anydev_device_get_info(device)->arg_alignment - 1);
  launch->pointer = (char *)order->out - excess;
  launch->job.first = excess / size;
  return ANYDEV_OK;
}

static anydev_status submit(struct launch *launch, anydev_rng *rng, const struct order *order) {
  if (!launch->built || !launch->built->kernel) return copy_from_host(launch->queue, rng, order);
  TRY(rng->stream.engine == MT19937 ? launch_twister(launch, rng, order->count)
                                    : launch_counter(launch, rng, order));
  rng_advance(rng, order->count);
  return ANYDEV_OK;
}

anydev_status rng_generate(const char *function, anydev_queue *queue, anydev_rng *rng,
                           const struct order *order) {
  const anydev_device *device = anydev_queue_device(queue);
  const anydev_device_info *info = anydev_device_get_info(device);
  if (rng->device != device) {
    return reject(device, function, "the engine belongs to %s",
                  anydev_device_get_info(rng->device)->id);
  }
  if (output_size(order->output) == sizeof(double) && !info->has_fp64) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: %s: this device has no doubles", info->id, function);
  }
  if (order->count == 0) return ANYDEV_OK;
  struct launch launch = {.queue = queue, .job.mapping = order->mapping};
  TRY(locate(function, device, order, &launch));
  bool has_kernel = rng->route != BY_COPIES;
  anydev_status status = has_kernel ? rng_kernel_get(rng, order->output, &launch.built) : ANYDEV_OK;
  if (status == ANYDEV_OK) {
    os_lock(&rng->lock);
    status = submit(&launch, rng, order);
    os_unlock(&rng->lock);
  }
  if (has_kernel) rng_kernel_put(rng, launch.built);
  return status;
}
