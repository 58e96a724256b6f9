// Recording commands, replaying them and updating them.
#include <anydev/rng.h>

#include "conformance/suite.h"

enum { COUNT = 96, BYTES = COUNT * sizeof(uint32_t) };

static uint32_t *new_zeros(struct fixture *f, anydev_memory_kind kind) {
  uint32_t *words = new_memory(f->device, kind, BYTES);
  EXPECT_OK(anydev_fill(f->queue, words, "", 1, BYTES));
  EXPECT_OK(anydev_queue_sync(f->queue));
  return words;
}

static void iota(struct fixture *f, void *out, size_t count, uint32_t first) {
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), count, ANYDEV_PTR(out), UINT(first)));
}

static void add(struct fixture *f, void *out, const void *in, uint32_t amount) {
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "add"), COUNT, ANYDEV_PTR(out), ANYDEV_PTR(in),
                   UINT(amount)));
}

// ---- Replaying

static void recorded_copies_and_fills_run_only_when_replayed(struct fixture *f) {
  uint32_t *words = new_zeros(f, ANYDEV_MEMORY_DEVICE);
  EXPECT_OK(anydev_graph_begin(f->queue));
  for (uint32_t i = 0; i < 8; i++) {
    EXPECT_OK(anydev_fill(f->queue, words + 20, &i, 4, 4));
    EXPECT_OK(anydev_copy(f->queue, words + 1 + i, words + 20, 4));
  }
  anydev_graph *graph = new_graph(f->queue);
  expect_sequence(f->queue, words + 8, 1, 0);
  EXPECT_OK(anydev_graph_launch(f->queue, graph));
  expect_sequence(f->queue, words + 1, 8, 0);
}

static void a_graph_keeps_its_place_in_any_queue_of_the_device(struct fixture *f) {
  uint32_t *left = new_zeros(f, ANYDEV_MEMORY_DEVICE);
  uint32_t *right = new_zeros(f, ANYDEV_MEMORY_DEVICE);
  EXPECT_OK(anydev_graph_begin(f->queue));
  for (uint32_t i = 1; i <= 20; i++) {
    add(f, right, left, i);
    add(f, left, right, 1);
  }
  anydev_graph *graph = new_graph(f->queue);
  anydev_queue *queues[] = {f->queue, new_queue(f->device, ANYDEV_QUEUE_PROFILING),
                            anydev_default_queue(f->device)};
  for (uint32_t i = 0; i < COUNT_OF(queues); i++) {
    EXPECT_OK(LAUNCH(queues[i], basic_kernel(f, "iota"), COUNT, ANYDEV_PTR(left), UINT(i)));
    for (int replay = 0; replay < 3; replay++) {
      EXPECT_OK(anydev_graph_launch(queues[i], graph));
    }
    expect_sequence(queues[i], left, COUNT, i + 3 * (210 + 20));
  }
}

static void every_command_replays_on_every_kind_of_memory(struct fixture *f) {
  static const uint32_t wide[4] = {1, 2, 3, 4};
  for (size_t kind = 0; kind < COUNT_OF(all_kinds); kind++) {
    uint32_t *input = new_zeros(f, ANYDEV_MEMORY_HOST);
    uint32_t *middle = new_zeros(f, all_kinds[kind]);
    uint32_t *output = new_zeros(f, ANYDEV_MEMORY_SHARED);
    EXPECT_OK(anydev_graph_begin(f->queue));
    EXPECT_OK(anydev_fill(f->queue, middle, wide, sizeof wide, BYTES));
    EXPECT_OK(anydev_copy(f->queue, middle + 4, input, 4));
    add(f, middle, middle, 10);
    EXPECT_OK(anydev_copy_2d(f->queue, output, 8, middle, 16, 8, 3));
    EXPECT_OK(anydev_queue_call(f->queue, double_word, output + 2));
    add(f, output, output, 100);
    anydev_graph *graph = new_graph(f->queue);
    for (*input = 50; *input < 53; ++*input) {
      EXPECT_OK(anydev_graph_launch(f->queue, graph));
      EXPECT_OK(anydev_queue_sync(f->queue));
      EXPECT(output[0] == 111 && output[1] == 112 && output[3] == 112 && output[4] == 111);
      EXPECT_EQUAL(output[2], (*input + 10) * 2 + 100);
    }
  }
}

static void a_recorded_call_fails_the_queue_that_replays_it(struct fixture *f) {
  anydev_queue *other = new_queue(f->device, 0);
  EXPECT_OK(anydev_graph_begin(f->queue));
  EXPECT_OK(anydev_queue_call(f->queue, return_seven, NULL));
  anydev_graph *graph = new_graph(f->queue);
  for (int i = 0; i < 2; i++) {
    EXPECT_OK(anydev_graph_launch(other, graph));
    EXPECT_OK(anydev_queue_sync(f->queue));
    EXPECT_ERROR(anydev_queue_sync(other), BACKEND, "returned 7");
  }
}

static void a_graph_copies_to_and_from_every_other_device(struct fixture *f) {
  anydev_device *others[MAX_PARTNERS];
  for (int other = find_partners(f, others); other-- > 0;) {
    uint32_t *ours = new_zeros(f, ANYDEV_MEMORY_DEVICE);
    void *theirs;
    EXPECT_OK(anydev_alloc(others[other], ANYDEV_MEMORY_DEVICE, 4, &theirs));
    EXPECT_OK(anydev_graph_begin(f->queue));
    EXPECT_OK(anydev_copy(f->queue, theirs, ours, 4));
    EXPECT_OK(anydev_copy(f->queue, ours + 1, theirs, 4));
    EXPECT_OK(anydev_free(theirs));
    anydev_graph *graph = new_graph(f->queue);
    EXPECT_OK(anydev_fill(f->queue, ours, &(uint32_t){33}, 4, 4));
    EXPECT_OK(anydev_graph_launch(f->queue, graph));
    expect_sequence(f->queue, ours + 1, 1, 33);
    EXPECT_ERROR(anydev_graph_launch(new_queue(others[other], 0), graph), INVALID_ARGUMENT,
                 "was recorded on");
  }
}

// ---- Updating

static void record_step(struct fixture *f, uint32_t *scratch, uint32_t *out, uint32_t step) {
  EXPECT_OK(anydev_graph_begin(f->queue));
  EXPECT_OK(anydev_fill(f->queue, out, &step, 4, BYTES));
  iota(f, scratch, COUNT, 1000);
  iota(f, scratch, 1 + 9 * step, step);
  EXPECT_OK(anydev_copy(f->queue, out + 1, scratch, (2 + 9 * (size_t)step) * 4));
}

// Nothing waits in between, and a slow kernel holds the replays back while their graph changes.
static void an_update_changes_later_replays_and_no_earlier_one(struct fixture *f) {
  enum { STEPS = 6 };
  uint32_t rounds = slow_rounds(f);
  uint32_t *scratch = new_zeros(f, ANYDEV_MEMORY_DEVICE);
  uint32_t *outs[STEPS];
  for (uint32_t step = 0; step < STEPS; step++) {
    outs[step] = new_zeros(f, ANYDEV_MEMORY_DEVICE);
  }
  record_step(f, scratch, outs[0], 0);
  anydev_graph *graph = new_graph(f->queue);
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(scratch), UINT(rounds)));
  EXPECT_OK(anydev_graph_launch(f->queue, graph));
  for (uint32_t step = 1; step < STEPS; step++) {
    record_step(f, scratch, outs[step], step);
    EXPECT_OK(anydev_graph_update(f->queue, graph));
    EXPECT_OK(anydev_graph_launch(f->queue, graph));
  }
  for (uint32_t step = 0; step < STEPS; step++) {
    size_t count = 1 + 9 * step;
    expect_sequence(f->queue, outs[step] + 1, count, step);
    expect_sequence(f->queue, outs[step] + 1 + count, 1, 1000 + (uint32_t)count);
    expect_sequence(f->queue, outs[step] + 2 + count, 1, step);
  }
}

static void an_update_may_change_the_commands_themselves(struct fixture *f) {
  uint32_t *words = new_zeros(f, ANYDEV_MEMORY_DEVICE);
  uint32_t *shared = new_zeros(f, ANYDEV_MEMORY_SHARED);
  EXPECT_OK(anydev_graph_begin(f->queue));
  anydev_graph *graph = new_graph(f->queue);
  static const uint32_t firsts[] = {0, 7, 10, 16, 16, 16};
  for (uint32_t round = 0; round < COUNT_OF(firsts); round++) {
    EXPECT_OK(anydev_graph_launch(f->queue, graph));
    EXPECT_OK(anydev_graph_begin(f->queue));
    if (round == 0) iota(f, words, COUNT, 7);
    if (round == 1 || round == 2) add(f, words, words, 3);
    if (round == 2) add(f, words, words, 3);
    if (round == 3) add(f, shared, words, 5);
    EXPECT_OK(anydev_graph_update(f->queue, graph));
    expect_sequence(f->queue, words, round ? COUNT : 1, firsts[round]);
  }
  expect_sequence(f->queue, shared, COUNT, 21);
}

struct contest {
  anydev_device *device;
  anydev_graph *graph;
  uint32_t *words;
};

// The two halves of a graph write one number, so that they cancel unless a replay mixes versions.
static anydev_status record_halves(anydev_queue *queue, const struct contest *contest,
                                   uint32_t number) {
  TRY(anydev_graph_begin(queue));
  TRY(anydev_fill(queue, contest->words, &number, 4, 4));
  TRY(anydev_queue_call(queue, double_word, contest->words));
  return anydev_fill(queue, contest->words + 1, &number, 4, 4);
}

static bool replay_or_update(const void *context, int thread) {
  const struct contest *contest = context;
  anydev_queue *queue;
  bool is_right = anydev_queue_create(contest->device, 0, &queue) == ANYDEV_OK;
  for (uint32_t i = 1; is_right && i <= 40; i++) {
    is_right = thread ? record_halves(queue, contest, i) == ANYDEV_OK &&
                            anydev_graph_update(queue, contest->graph) == ANYDEV_OK
                      : anydev_graph_launch(queue, contest->graph) == ANYDEV_OK &&
                            anydev_queue_sync(queue) == ANYDEV_OK &&
                            contest->words[0] == 2 * contest->words[1];
  }
  return anydev_queue_destroy(queue) == ANYDEV_OK && is_right;
}

static void a_replay_has_one_version_while_other_threads_update(struct fixture *f) {
  struct contest contest = {f->device, NULL, new_zeros(f, ANYDEV_MEMORY_SHARED)};
  EXPECT_OK(record_halves(f->queue, &contest, 99));
  contest.graph = new_graph(f->queue);
  expect_on_threads(3, replay_or_update, &contest);
}

// ---- Lifetimes

static void a_graph_keeps_the_memory_and_programs_that_were_freed(struct fixture *f) {
  for (size_t kind = 0; kind < COUNT_OF(all_kinds); kind++) {
    uint32_t *out = new_zeros(f, ANYDEV_MEMORY_DEVICE);
    anydev_program *program = create_basic_program(f);
    anydev_kernel *kernel;
    void *state;
    EXPECT_OK(anydev_kernel_get(program, "add", &kernel));
    EXPECT_OK(anydev_alloc(f->device, all_kinds[kind], BYTES, &state));
    iota(f, state, COUNT, 0);
    EXPECT_OK(anydev_graph_begin(f->queue));
    EXPECT_OK(LAUNCH(f->queue, kernel, COUNT, ANYDEV_PTR(state), ANYDEV_PTR(state), UINT(4)));
    EXPECT_OK(anydev_copy(f->queue, out, state, BYTES));
    anydev_graph *graph = new_graph(f->queue);
    EXPECT_OK(anydev_program_destroy(program));
    EXPECT_OK(anydev_free(state));
    for (uint32_t replay = 1; replay <= 3; replay++) {
      EXPECT_OK(anydev_queue_sync(f->queue));
      EXPECT_OK(anydev_pool_trim(f->device));
      EXPECT(new_zeros(f, all_kinds[kind]) != state);
      EXPECT_OK(anydev_graph_launch(f->queue, graph));
      expect_sequence(f->queue, out, COUNT, 4 * replay);
    }
  }
}

static void replays_outlive_their_graph_and_its_temporaries(struct fixture *f) {
  uint32_t rounds = slow_rounds(f);
  uint32_t *out = new_zeros(f, ANYDEV_MEMORY_DEVICE);
  void *temporary;
  anydev_graph *graph;
  EXPECT_OK(anydev_graph_begin(f->queue));
  EXPECT_OK(anydev_queue_alloc(f->queue, ANYDEV_MEMORY_DEVICE, BYTES, &temporary));
  iota(f, temporary, COUNT, 9);
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(out), UINT(rounds)));
  add(f, out, temporary, 1);
  EXPECT_OK(anydev_queue_free(f->queue, temporary));
  EXPECT_OK(anydev_graph_end(f->queue, &graph));
  EXPECT_OK(anydev_graph_launch(f->queue, graph));
  EXPECT_OK(anydev_graph_destroy(graph));
  void *next = new_memory(f->device, ANYDEV_MEMORY_DEVICE, BYTES);
  anydev_queue *other = new_queue(f->device, 0);
  EXPECT_OK(anydev_fill(other, next, "\xff", 1, BYTES));
  EXPECT_OK(anydev_queue_sync(other));
  expect_sequence(f->queue, out, COUNT, 10);
}

// ---- Mistakes

#define EXPECT_UNRECORDABLE(function, ...) \
  EXPECT_ERROR(function(__VA_ARGS__), INVALID_ARGUMENT, #function " cannot be recorded")

static int submit_nothing(void *native_queue, void *user_data) {
  return native_queue == user_data;
}

static void what_cannot_be_recorded_is_named_and_the_rest_is_kept(struct fixture *f) {
  uint32_t *words = new_zeros(f, ANYDEV_MEMORY_DEVICE);
  uint32_t plain[4] = {0};
  anydev_rng *rng = anydev_default_rng(f->device, ANYDEV_RNG_PHILOX4X32_10);
  anydev_event *event = new_event(f->queue);
  EXPECT_OK(anydev_graph_begin(f->queue));
  anydev_graph *graph = new_graph(f->queue);
  EXPECT_OK(anydev_graph_begin(f->queue));
  EXPECT_OK(anydev_fill(f->queue, words, &(uint32_t){5}, 4, 4));
  EXPECT_UNRECORDABLE(anydev_queue_sync, f->queue);
  EXPECT_UNRECORDABLE(anydev_queue_wait_event, f->queue, event);
  EXPECT_UNRECORDABLE(anydev_event_record, f->queue, &event);
  EXPECT_UNRECORDABLE(anydev_graph_launch, f->queue, graph);
  EXPECT_UNRECORDABLE(anydev_queue_run_native, f->queue, submit_nothing, plain, NULL, 0);
  EXPECT_UNRECORDABLE(anydev_rng_bits, f->queue, rng, words, 4);
  EXPECT_UNRECORDABLE(anydev_copy, f->queue, words, plain, 4);
  EXPECT_UNRECORDABLE(anydev_copy_2d, f->queue, plain, 8, words, 4, 4, 2);
  EXPECT_UNRECORDABLE(anydev_fill, f->queue, plain, "", 1, 4);
  EXPECT_ERROR(anydev_fill(f->queue, words, "", 1, BYTES + 1), INVALID_ARGUMENT, "out of bounds");
  EXPECT_ERROR(anydev_graph_begin(f->queue), INVALID_ARGUMENT, "already recording");
  EXPECT_OK(anydev_device_sync(f->device));
  EXPECT_OK(anydev_fill(f->queue, words + 1, &(uint32_t){6}, 4, 4));
  EXPECT_OK(anydev_graph_update(f->queue, graph));
  EXPECT_ERROR(anydev_graph_update(f->queue, graph), INVALID_ARGUMENT, "not recording");
  EXPECT_OK(anydev_graph_launch(f->queue, graph));
  expect_sequence(f->queue, words, 2, 5);
  EXPECT_ERROR(anydev_graph_begin(anydev_default_queue(f->device)), INVALID_ARGUMENT,
               "the default queue");
}

const struct behaviour graph_behaviours[] = {
    BEHAVIOUR(recorded_copies_and_fills_run_only_when_replayed),
    BEHAVIOUR(a_graph_keeps_its_place_in_any_queue_of_the_device),
    BEHAVIOUR(every_command_replays_on_every_kind_of_memory),
    BEHAVIOUR(a_recorded_call_fails_the_queue_that_replays_it),
    BEHAVIOUR(a_graph_copies_to_and_from_every_other_device),
    BEHAVIOUR(an_update_changes_later_replays_and_no_earlier_one),
    BEHAVIOUR(an_update_may_change_the_commands_themselves),
    BEHAVIOUR(a_replay_has_one_version_while_other_threads_update),
    BEHAVIOUR(a_graph_keeps_the_memory_and_programs_that_were_freed),
    BEHAVIOUR(replays_outlive_their_graph_and_its_temporaries),
    BEHAVIOUR(what_cannot_be_recorded_is_named_and_the_rest_is_kept),
    {NULL, NULL},
};
