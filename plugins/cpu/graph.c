// Graphs. A replay is one command in its queue, which runs a plan: a list of finished records.
//
// Sharing a launch among the threads takes longer than running a small one, and only running it
// tells which it is. So each launch is timed, and those that were brief stay on one thread.
#include <stdlib.h>

#include "base/os/clock.h"
#include "plugins/cpu/cpu.h"
#include "plugins/cpu/ring.h"

enum {
  BRIEF_NS = 3000,  // on one thread, it is not worth sharing
  TRIAL_NS = 50000, // when shared, it may have been brief but for the sharing
  // After a trial that was too long, the next is put off until the loss for each replay is this.
  LOSS_NS = 256,
  MAX_PATIENCE = 1024,
};

struct step {
  size_t plans; // that have it; only the graph's slots touch this
  bool is_launch, is_timed;
  os_locale locale;
  size_t items;

  // It is shared until it has been under TRIAL_NS this many more times. Only a hint, for which
  // replays may race, so it orders nothing.
  atomic_uint patience;

  _Alignas(RING_ALIGNMENT) char record[];
};

// One that a replay has is never changed. An update leaves it behind, and changes a copy.
struct plan {
  struct plan *older;
  atomic_size_t replays; // unfinished; each one's end releases its reads to is_in_use
  size_t count;
  struct step *steps[];
};

struct anydev_plugin_graph {
  struct plan *plan;
  size_t copies_until_search;
  bool has_several_threads;
};

struct replay {
  struct command command;
  struct plan *plan;
  size_t next; // step
};

static struct command *record_of(struct step *step) {
  return (struct command *)(void *)step->record;
}

// ---- Running

// The state of a thread in a replay, which it keeps from one step to the next.
struct runner {
  anydev_plugin_queue *queue;
  os_locale own_locale, locale; // the second is NULL while it has its own
  uint64_t now_ns;              // 0 unless the last step was timed
};

static void use_locale(struct runner *runner, os_locale locale) {
  if (locale == runner->locale) return;
  os_locale before = os_use_locale(locale ? locale : runner->own_locale);
  if (!runner->locale) runner->own_locale = before;
  runner->locale = locale;
}

static unsigned next_patience(unsigned patience, uint64_t took_ns) {
  if (patience) return took_ns < TRIAL_NS ? patience - 1 : patience;
  return took_ns < BRIEF_NS ? 0 : (unsigned)MIN(took_ns / LOSS_NS, MAX_PATIENCE);
}

static void run_timed(struct runner *runner, struct step *step) {
  struct command *command = record_of(step);
  uint64_t start_ns = runner->now_ns ? runner->now_ns : os_now_ns();
  unsigned patience = atomic_load_explicit(&step->patience, memory_order_relaxed);
  if (patience) {
    command->run(runner->queue, command);
  } else {
    launch_run_alone(runner->queue, command);
  }
  runner->now_ns = os_now_ns();
  unsigned next = next_patience(patience, runner->now_ns - start_ns);
  if (next != patience) atomic_store_explicit(&step->patience, next, memory_order_relaxed);
}

static void run_step(struct runner *runner, struct step *step) {
  struct command *command = record_of(step);
  if (step->is_launch) use_locale(runner, step->locale);
  if (step->is_timed) {
    run_timed(runner, step);
    return;
  }
  if (step->is_launch) {
    launch_run_alone(runner->queue, command);
  } else {
    command->run(runner->queue, command);
  }
  runner->now_ns = 0;
}

// A fork comes between two steps, as it would between the commands that they stand for.
static bool run(anydev_plugin_queue *queue, struct command *command) {
  struct replay *replay = (struct replay *)command;
  struct plan *plan = replay->plan;
  struct runner runner = {.queue = queue};
  while (replay->next < plan->count && !queue_is_paused(queue)) {
    run_step(&runner, plan->steps[replay->next++]);
  }
  use_locale(&runner, NULL);
  if (replay->next < plan->count) return false;
  atomic_fetch_sub_explicit(&plan->replays, 1, memory_order_release);
  return true;
}

anydev_status cpu_graph_launch(anydev_plugin_queue *queue, anydev_plugin_graph *graph) {
  struct replay *replay = queue_reserve(queue, sizeof *replay);
  if (!replay) return fail_no_memory();
  atomic_fetch_add_explicit(&graph->plan->replays, 1, memory_order_relaxed);
  *replay = (struct replay){{run}, graph->plan, 0};
  queue_submit(queue);
  return ANYDEV_OK;
}

// ---- Steps

static anydev_status create_step(const anydev_plugin_graph *graph,
                                 const anydev_plugin_command *command, struct step **created) {
  bool is_launch = command->kind == ANYDEV_PLUGIN_LAUNCH;
  if (is_launch) TRY(launch_check(&command->as.launch));
  size_t size = is_launch ? launch_record_size(&command->as.launch)
                          : transfer_record_size(command->kind == ANYDEV_PLUGIN_FILL);
  struct step *step = *created = malloc(sizeof *step + size);
  if (!step) return fail_no_memory();
  *step = (struct step){.plans = 1, .is_launch = is_launch, .patience = 1};
  if (command->kind == ANYDEV_PLUGIN_COPY) transfer_write_copy(step->record, &command->as.copy);
  if (command->kind == ANYDEV_PLUGIN_FILL) transfer_write_fill(step->record, &command->as.fill);
  if (!is_launch) return ANYDEV_OK;
  launch_write(step->record, &command->as.launch);
  const size_t *global = command->as.launch.range.global;
  step->items = global[0] * global[1] * global[2];
  step->locale = command->as.launch.kernel->locale;
  step->is_timed = graph->has_several_threads && launch_has_several_groups(record_of(step));
  return ANYDEV_OK;
}

// What was learnt of a launch holds for one that is not much larger.
static void inherit_patience(struct step *step, struct step *old) {
  if (!old->is_timed || step->items / 2 > old->items) return;
  atomic_init(&step->patience, atomic_load_explicit(&old->patience, memory_order_relaxed));
}

static void release_step(struct step *step) {
  if (--step->plans == 0) free(step);
}

// ---- Plans

// It has room for `count` steps, and none yet.
static struct plan *create_plan(size_t count, struct plan *older) {
  struct plan *plan = malloc(sizeof *plan + count * sizeof(struct step *));
  if (plan) *plan = (struct plan){.older = older};
  return plan;
}

static bool is_in_use(const struct plan *plan) {
  return atomic_load_explicit(&plan->replays, memory_order_acquire) != 0;
}

static void remove_plan(struct plan **link) {
  struct plan *plan = *link;
  *link = plan->older;
  for (size_t i = 0; i < plan->count; i++) {
    release_step(plan->steps[i]);
  }
  free(plan);
}

static anydev_status copy_plan(anydev_plugin_graph *graph) {
  const struct plan *old = graph->plan;
  struct plan *copy = create_plan(old->count, graph->plan);
  if (!copy) return fail_no_memory();
  for (; copy->count < old->count; copy->count++) {
    copy->steps[copy->count] = old->steps[copy->count];
    copy->steps[copy->count]->plans++;
  }
  graph->plan = copy;
  return ANYDEV_OK;
}

// Searching only as often as the list has doubled keeps a long backlog of replays cheap.
static void remove_finished_plans(anydev_plugin_graph *graph) {
  if (graph->copies_until_search--) return;
  graph->copies_until_search = 0;
  for (struct plan **link = &graph->plan->older; *link;) {
    if (is_in_use(*link)) {
      graph->copies_until_search++;
      link = &(*link)->older;
    } else {
      remove_plan(link);
    }
  }
}

// ---- Graphs

void cpu_graph_destroy(anydev_plugin_graph *graph) {
  while (graph->plan) {
    remove_plan(&graph->plan);
  }
  free(graph);
}

static anydev_status add_steps(anydev_plugin_graph *graph,
                               const anydev_plugin_command *const *commands, size_t count) {
  struct plan *plan = graph->plan = create_plan(count, NULL);
  if (!plan) return fail_no_memory();
  for (; plan->count < count; plan->count++) {
    TRY(create_step(graph, commands[plan->count], &plan->steps[plan->count]));
  }
  return ANYDEV_OK;
}

anydev_status cpu_graph_create(anydev_plugin_device *device,
                               const anydev_plugin_command *const *commands, size_t count,
                               size_t *taken, anydev_plugin_graph **graph) {
  *taken = count_known_commands(commands, count);
  if (*taken == 0) return ANYDEV_OK;
  anydev_plugin_graph *created = *graph = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  created->has_several_threads = workers_ideal_parts(device->workers) > 1;
  anydev_status status = add_steps(created, commands, *taken);
  if (status != ANYDEV_OK) cpu_graph_destroy(created);
  return status;
}

anydev_status cpu_graph_update(anydev_plugin_graph *graph, size_t index,
                               const anydev_plugin_command *command) {
  if (is_in_use(graph->plan)) {
    remove_finished_plans(graph);
    TRY(copy_plan(graph));
  }
  struct step *step;
  TRY(create_step(graph, command, &step));
  struct step **place = &graph->plan->steps[index];
  inherit_patience(step, *place);
  release_step(*place);
  *place = step;
  return ANYDEV_OK;
}
