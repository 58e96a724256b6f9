// An isolated device against the same one used directly. The config gives its plugin a second name.
// Usage: isolation SOURCE_FOLDER ISOLATED [DIRECT]; without the last, it gets one result and exits.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "peer.h"

enum { COPIED_BYTES = 256 << 20, TRIAD_FLOATS = 1 << 24 };

static char source[4096];
static char **arguments;

struct side {
  anydev_device *device;
  anydev_queue *queue;
  anydev_program *program;
  anydev_kernel *empty, *triad;
  void *memory, *pinned, *arrays[3];
};

static void build(struct side *side) {
  MUST(
      anydev_program_create(side->device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &side->program));
  MUST(anydev_kernel_get(side->program, "empty", &side->empty));
  MUST(anydev_kernel_get(side->program, "triad", &side->triad));
}

static struct side open_side(const char *selector) {
  struct side side = {0};
  MUST(anydev_device_find(selector, &side.device));
  REQUIRE(side.queue = anydev_default_queue(side.device));
  return side;
}

static void *allocate_ones(const struct side *side, size_t size) {
  void *memory;
  MUST(anydev_alloc(side->device, ANYDEV_MEMORY_DEVICE, size, &memory));
  MUST(anydev_fill(side->queue, memory, &(float){1}, sizeof(float), size));
  return memory;
}

static void equip(struct side *side) {
  build(side);
  side->memory = allocate_ones(side, COPIED_BYTES);
  MUST(anydev_alloc(side->device, ANYDEV_MEMORY_HOST, COPIED_BYTES, &side->pinned));
  MUST(anydev_copy(side->queue, side->pinned, side->memory, COPIED_BYTES));
  MUST(anydev_queue_sync(side->queue));
}

// ---- The work

static void launch(void *context, size_t repeats) {
  const struct side *side = context;
  anydev_range range = {1, {1}, {1}};
  anydev_arg args[] = {ANYDEV_PTR(side->memory), ANYDEV_VALUE(0)};
  while (repeats--) {
    MUST(anydev_launch(side->queue, side->empty, &range, args, 2));
  }
  MUST(anydev_queue_sync(side->queue));
}

static void launch_and_sync(void *context, size_t repeats) {
  while (repeats--) {
    launch(context, 1);
  }
}

// The other side's threads may still be spinning, and this side's have fallen asleep.
static void take_turn(void *context) {
  let_workers_park(NULL);
  launch(context, 1);
}

static void upload(void *context, size_t repeats) {
  const struct side *side = context;
  while (repeats--) {
    MUST(anydev_copy(side->queue, side->memory, side->pinned, COPIED_BYTES));
  }
  MUST(anydev_queue_sync(side->queue));
}

static void triad(void *context, size_t repeats) {
  const struct side *side = context;
  anydev_range range = anydev_range_1d(TRIAD_FLOATS);
  anydev_arg args[] = {ANYDEV_PTR(side->arrays[0]), ANYDEV_PTR(side->arrays[1]),
                       ANYDEV_PTR(side->arrays[2]), ANYDEV_VALUE(3)};
  while (repeats--) {
    MUST(anydev_launch(side->queue, side->triad, &range, args, 4));
  }
  MUST(anydev_queue_sync(side->queue));
}

// The pages that a triad happens to get change its speed by a tenth, so no side keeps its own.
static void take_turn_with_arrays(void *context) {
  static struct side *holder;
  if (holder) {
    MUST(anydev_free(holder->arrays[0]) || anydev_free(holder->arrays[1]) ||
         anydev_free(holder->arrays[2]) || anydev_pool_trim(holder->device));
  }
  holder = context;
  for (int i = 0; i < 3; i++) {
    holder->arrays[i] = allocate_ones(holder, TRIAD_FLOATS * sizeof(float));
  }
  triad(holder, 1);
  take_turn(holder);
}

// ---- Starting again

static void get_first_result(struct side *side) {
  build(side);
  MUST(anydev_alloc(side->device, ANYDEV_MEMORY_DEVICE, sizeof(float), &side->memory));
  launch(side, 1);
  MUST(anydev_free(side->memory) || anydev_program_destroy(side->program));
}

static void reset(void *context, size_t repeats) {
  while (repeats--) {
    MUST(anydev_device_reset(((struct side *)context)->device));
    get_first_result(context);
  }
}

// It ends with _exit, so that the driver's tidying up is not counted.
static void start_afresh(void *unused, size_t repeats) {
  (void)unused;
  char *command[] = {arguments[0], arguments[1], arguments[3], NULL};
  while (repeats--) {
    pid_t child;
    int ending;
    MUST(posix_spawn(&child, command[0], NULL, NULL, command, environ));
    REQUIRE(waitpid(child, &ending, 0) == child && ending == 0);
  }
}

int main(int argc, char **argv) {
  require_that(argc == 3 || argc == 4, "usage: isolation SOURCE_FOLDER ISOLATED [DIRECT]");
  arguments = argv;
  snprintf(source, sizeof source, "#include \"%s/cli/bench/kernels.cl\"\n", argv[1]);
  struct side isolated = open_side(argv[2]);
  if (argc == 3) {
    get_first_result(&isolated);
    _exit(EXIT_SUCCESS);
  }
  REQUIRE(anydev_device_get_info(isolated.device)->is_isolated);
  // A driver may shut down a card that nobody holds, which would cost whichever side came next.
  struct side direct = open_side(argv[3]);
  equip(&direct);
  race_and_print(&(struct race){"isolated reset", argv[3],
                                .contenders = {{"anydev", reset, .context = &isolated},
                                               {"a fresh process", .run = start_afresh}}});
  equip(&isolated);
  static const struct work {
    const char *name;
    void (*run)(void *context, size_t repeats);
    void (*prepare)(void *context);
    bool is_thorough;
  } works[] = {{"isolated launch", launch, take_turn, false},
               {"isolated launch + sync", launch_and_sync, take_turn, false},
               {"isolated pinned copy", upload, take_turn, false},
               {"isolated triad", triad, take_turn_with_arrays, true}};
  for (const struct work *work = works; work < works + COUNT_OF(works); work++) {
    race_and_print(&(struct race){work->name, argv[3],
                                  .contenders = {{"anydev", work->run, &isolated, work->prepare},
                                                 {"direct", work->run, &direct, work->prepare}},
                                  .is_thorough = work->is_thorough});
  }
  return EXIT_SUCCESS;
}
