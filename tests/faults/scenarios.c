#include "scenarios.h"

enum { COUNT = 64, BYTES = COUNT * sizeof(uint32_t), LARGE_BYTES = 300 << 10 };

static bool are_all(const uint32_t *values, uint32_t expected) {
  for (size_t i = 0; i < COUNT; i++) {
    if (values[i] != expected) return false;
  }
  return true;
}

// ---- Steps that several scenarios take

static void open_queue(const char *selector, anydev_device **device, anydev_queue **queue) {
  STEP(anydev_device_find(selector, device));
  STEP(anydev_queue_create(*device, ANYDEV_QUEUE_PROFILING, queue));
}

static void fill(anydev_queue *queue, void *memory, uint32_t value) {
  STEP(anydev_fill(queue, memory, &value, sizeof value, BYTES));
}

static void check(anydev_queue *queue, const void *memory, uint32_t expected) {
  uint32_t values[COUNT] = {0};
  STEP(anydev_copy(queue, values, memory, BYTES));
  EXPECT(are_all(values, expected));
}

static int add_one(const anydev_host_share *share) {
  for (size_t i = share->begin[0]; i < share->end[0]; i++) {
    ((uint32_t *)share->args[0])[i]++;
  }
  return 0;
}

static void create_add_one(anydev_device *device, anydev_program **program) {
  static const anydev_param params[] = {{ANYDEV_ARG_POINTER, 0, "uint*", 0},
                                        {ANYDEV_ARG_LOCAL, 0, "uint*", 0}};
  anydev_host_kernel table = {sizeof table, "step", add_one, params, COUNT_OF(params), NULL};
  STEP(anydev_program_create(device, ANYDEV_FORMAT_HOST, &table, sizeof table, NULL, program));
}

static void launch(anydev_queue *queue, anydev_program *program, void *memory) {
  anydev_kernel *kernel;
  STEP(anydev_kernel_get(program, "step", &kernel));
  anydev_range range = anydev_range_1d(COUNT);
  STEP(anydev_launch(queue, kernel, &range, (anydev_arg[]){ANYDEV_PTR(memory), ANYDEV_LOCAL(BYTES)},
                     2));
}

// ---- Scenarios

void use_memory(struct props *props) {
  anydev_device *device;
  TAKE(open_queue("subject:0", &device, &props->queues[0]));
  anydev_queue *queue = props->queues[0];
  uint64_t available;
  STEP(anydev_device_available_memory(device, &available));
  TAKE(create_add_one(device, &props->programs[0]));
  void **memory = props->memory;
  for (uint32_t kind = 0; kind <= ANYDEV_MEMORY_SHARED; kind++) {
    STEP(anydev_alloc(device, (anydev_memory_kind)kind, BYTES, &memory[kind]));
    TAKE(fill(queue, memory[kind], kind));
    TAKE(launch(queue, props->programs[0], memory[kind]));
  }
  STEP(anydev_queue_sync(queue));
  EXPECT(are_all(memory[ANYDEV_MEMORY_HOST], 2) && are_all(memory[ANYDEV_MEMORY_SHARED], 3));
  STEP(anydev_copy(queue, memory[ANYDEV_MEMORY_HOST], memory[ANYDEV_MEMORY_SHARED], BYTES));
  STEP(anydev_queue_alloc(queue, ANYDEV_MEMORY_DEVICE, LARGE_BYTES, &memory[3]));
  STEP(anydev_copy(queue, memory[3], memory[ANYDEV_MEMORY_DEVICE], BYTES));
  STEP(anydev_copy(queue, memory[ANYDEV_MEMORY_SHARED], memory[3], BYTES));
  EXPECT(anydev_queue_free(queue, memory[3]) == ANYDEV_OK);
  memory[3] = NULL;
  STEP(anydev_pool_trim(device));
  STEP(anydev_device_sync(device));
  EXPECT(are_all(memory[ANYDEV_MEMORY_HOST], 3) && are_all(memory[ANYDEV_MEMORY_SHARED], 1));
  TAKE(fill(queue, memory[ANYDEV_MEMORY_SHARED], 9));
}

void use_queues(struct props *props) {
  anydev_device *device;
  anydev_queue **queues = props->queues;
  anydev_event **events = props->events;
  TAKE(open_queue("subject:0", &device, &queues[0]));
  STEP(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &queues[1]));
  TAKE(create_add_one(device, &props->programs[0]));
  STEP(anydev_alloc(device, ANYDEV_MEMORY_SHARED, BYTES, &props->memory[0]));
  TAKE(fill(queues[0], props->memory[0], 5));
  STEP(anydev_event_record(queues[0], &events[0]));
  STEP(anydev_queue_wait_event(queues[1], events[0]));
  TAKE(launch(queues[1], props->programs[0], props->memory[0]));
  STEP(anydev_event_record(queues[1], &events[1]));
  STEP(anydev_event_wait(events[1], ANYDEV_FOREVER));
  EXPECT(are_all(props->memory[0], 6));
  uint64_t elapsed;
  STEP(anydev_event_elapsed(events[0], events[1], &elapsed));
  TAKE(launch(queues[0], props->programs[0], props->memory[0]));
  STEP(anydev_event_record(queues[0], &events[2]));
}

static int negate_first(void *values) {
  *(uint32_t *)values = 0 - *(uint32_t *)values;
  return 0;
}

static void record_round(struct props *props, uint32_t value) {
  anydev_queue *queue = props->queues[0];
  void **memory = props->memory;
  STEP(anydev_graph_begin(queue));
  TAKE(fill(queue, memory[0], value));
  // Enough to make the recording grow.
  for (int i = 0; i < 12; i++) {
    TAKE(launch(queue, props->programs[0], memory[0]));
  }
  STEP(anydev_copy_2d(queue, memory[1], 4, memory[0], 8, 4, 2));
  STEP(anydev_queue_call(queue, negate_first, memory[1]));
}

void use_graphs(struct props *props) {
  anydev_device *device;
  TAKE(open_queue("subject:0", &device, &props->queues[0]));
  anydev_queue *queue = props->queues[0];
  TAKE(create_add_one(device, &props->programs[0]));
  STEP(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, BYTES, &props->memory[0]));
  STEP(anydev_alloc(device, ANYDEV_MEMORY_SHARED, BYTES, &props->memory[1]));
  const uint32_t *values = props->memory[1];
  for (uint32_t round = 0; round < 2; round++) {
    TAKE(record_round(props, round));
    STEP(round ? anydev_graph_update(queue, props->graph) : anydev_graph_end(queue, &props->graph));
    STEP(anydev_graph_launch(queue, props->graph));
    STEP(anydev_queue_sync(queue));
    EXPECT(values[0] == 0 - (round + 12) && values[1] == round + 12);
  }
  STEP(anydev_graph_launch(queue, props->graph));
}

void use_images(struct props *props) {
  anydev_device *device;
  TAKE(open_queue("subject:0", &device, &props->queues[0]));
  anydev_queue *queue = props->queues[0];
  anydev_image_desc desc = {
      sizeof desc, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_UINT8, COUNT / 2, 2, 1};
  anydev_image_support support = {.struct_size = sizeof support};
  STEP(anydev_image_get_support(device, &desc, &support));
  STEP(anydev_image_create(device, &desc, &props->image));
  STEP(anydev_alloc(device, ANYDEV_MEMORY_SHARED, BYTES, &props->memory[0]));
  TAKE(fill(queue, props->memory[0], 5));
  STEP(anydev_image_write(queue, props->image, NULL, props->memory[0], 0, 0));
  TAKE(fill(queue, props->memory[0], 6));
  STEP(anydev_graph_begin(queue));
  anydev_image_box column = {.x = 1, .width = 1, .height = 2};
  STEP(anydev_image_write(queue, props->image, &column, props->memory[0], 8, 0));
  STEP(anydev_graph_end(queue, &props->graph));
  STEP(anydev_graph_launch(queue, props->graph));
  uint32_t values[COUNT] = {0};
  STEP(anydev_image_read(queue, props->image, NULL, values, 0, 0));
  EXPECT(values[0] == 5 && values[1] == 6 && values[COUNT / 2 + 1] == 6 && values[COUNT - 1] == 5);
}

// From the subject to another device and back, as each kind of memory there.
static void visit(struct props *props, const char *selector, void **away) {
  anydev_device *other;
  anydev_queue *queue = props->queues[0];
  STEP(anydev_device_find(selector, &other));
  STEP(anydev_alloc(other, ANYDEV_MEMORY_DEVICE, BYTES, &away[0]));
  STEP(anydev_alloc(other, ANYDEV_MEMORY_SHARED, BYTES, &away[1]));
  TAKE(fill(queue, props->memory[0], 7));
  STEP(anydev_copy(queue, away[0], props->memory[0], BYTES));
  TAKE(fill(queue, props->memory[0], 8));
  STEP(anydev_copy(queue, away[1], away[0], BYTES));
  STEP(anydev_copy(queue, props->memory[0], away[1], BYTES));
  TAKE(check(queue, props->memory[0], 7));
}

void use_other_devices(struct props *props) {
  anydev_device *device;
  anydev_device *partner;
  TAKE(open_queue("subject:0", &device, &props->queues[0]));
  STEP(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, BYTES, &props->memory[0]));
  int sibling_count;
  STEP(anydev_device_select("subject:1", 0, NULL, 0, &sibling_count));
  if (sibling_count) TAKE(visit(props, "subject:1", &props->memory[1]));
  TAKE(visit(props, "partner:0", &props->memory[3]));

  TAKE(open_queue("partner:0", &partner, &props->queues[1]));
  TAKE(fill(props->queues[0], props->memory[0], 4));
  STEP(anydev_event_record(props->queues[0], &props->events[0]));
  STEP(anydev_queue_wait_event(props->queues[1], props->events[0]));
  STEP(anydev_event_wait(props->events[0], ANYDEV_FOREVER));
  TAKE(check(props->queues[1], props->memory[0], 4));
}

static int double_first(void *native_queue, void *values) {
  (void)native_queue;
  *(uint32_t *)values *= 2;
  return 0;
}

void use_native_handles(struct props *props) {
  anydev_device *device;
  TAKE(open_queue("subject:0", &device, &props->queues[0]));
  anydev_native_device native = {.struct_size = sizeof native};
  STEP(anydev_device_get_native(device, &native));
  if (!strstr(anydev_device_get_info(device)->name, "synchronous")) {
    STEP(anydev_queue_import(device, &native, 0, &props->queues[1]));
  }
  anydev_queue *queue = props->queues[props->queues[1] != NULL];
  static _Alignas(512) uint32_t storage[COUNT];
  anydev_foreign_memory foreign = {.struct_size = sizeof foreign, .size = BYTES};
  *(anydev_device_get_info(device)->has_native_host ? &foreign.address : &foreign.buffer) = storage;
  STEP(anydev_memory_import(device, &foreign, &props->memory[0]));
  TAKE(fill(queue, props->memory[0], 21));

  STEP(anydev_alloc(device, ANYDEV_MEMORY_HOST, BYTES, &props->memory[1]));
  void *handle;
  size_t offset;
  STEP(anydev_pointer_get_native(props->memory[1], &handle, &offset));
  STEP(anydev_copy(queue, props->memory[1], props->memory[0], BYTES));
  STEP(anydev_queue_run_native(queue, double_first, (char *)handle + offset,
                               (const void *[]){props->memory[1]}, 1));
  STEP(anydev_queue_sync(queue));
  EXPECT(*(uint32_t *)props->memory[1] == 42);
}

static const char source[] =
    "#include \"factor.h\"\n"
    "kernel void step(global uint *values, local uint *others) {\n"
    "  others[get_local_id(0)] = values[get_global_id(0)];\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  values[get_global_id(0)] = FACTOR * others[0] + TERM;\n"
    "}\n";

// The first build misses the cache, unless a run that failed has left an entry, and the second
// hits.
void use_compiler(struct props *props) {
  anydev_device *device;
  anydev_program **programs = props->programs;
  TAKE(open_queue("subject:0", &device, &props->queues[0]));
  for (int i = 0; i < 2; i++) {
    STEP(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, "-I. -DTERM=1",
                               &programs[i]));
  }
  const void *binary;
  size_t size;
  STEP(anydev_program_get_binary(programs[1], &binary, &size));
  STEP(anydev_program_create(device, ANYDEV_FORMAT_NATIVE, binary, size, NULL, &programs[2]));
  STEP(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, BYTES, &props->memory[0]));
  TAKE(fill(props->queues[0], props->memory[0], 1));
  for (int i = 0; i < 3; i++) {
    TAKE(launch(props->queues[0], programs[i], props->memory[0]));
  }
  TAKE(check(props->queues[0], props->memory[0], 40));
  anydev_cache_info info = {.struct_size = sizeof info};
  STEP(anydev_cache_get_info(&info));
  STEP(anydev_cache_clear());
}

void use_bundles(struct props *props) {
  anydev_device *device;
  TAKE(open_queue("subject:0", &device, &props->queues[0]));
  anydev_compile_options options = {sizeof options, "main.cl", "-DTERM=1", "x86-64,arm64"};
  STEP(anydev_compile(source, 0, &options, &props->bundle));
  EXPECT(props->bundle->include_count == 1);
  for (int i = 0; i < 2; i++) {
    STEP(anydev_program_create(device, ANYDEV_FORMAT_BUNDLE, props->bundle->data,
                               props->bundle->size, NULL, &props->programs[i]));
  }
  STEP(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, BYTES, &props->memory[0]));
  TAKE(fill(props->queues[0], props->memory[0], 1));
  for (int i = 0; i < 2; i++) {
    TAKE(launch(props->queues[0], props->programs[i], props->memory[0]));
  }
  TAKE(check(props->queues[0], props->memory[0], 13));
}
