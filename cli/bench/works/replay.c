// A chain of small launches, replayed from a graph.
#include <stdio.h>

#include "cli/bench/give_up.h"
#include "cli/bench/inputs.h"
#include "cli/bench/tested_device.h"

enum { ITEMS = 256, MEMORY_SIZE = ITEMS * sizeof(float) };

static const struct source stir = {
    "stir",
    .cuda_c =
        "extern \"C\" __global__ void stir(float *x, unsigned value) {\n"
        "  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "  x[i] = ((int)x[i] * 5 + value + i) & 0xffff;\n"
        "}\n",
};

enum way { DIRECT, UNCHANGED, UPDATED };

// One contender.
struct player {
  char name[96];
  struct api *api;
  enum way way;
  bool syncs; // after each chain, as a program does that needs the result for the next
  struct resource kernel;
  struct chain chain;
  void *graph;
};

static void play_once(struct player *player) {
  struct api *api = player->api;
  struct chain *chain = &player->chain;
  if (player->way == UPDATED) {
    for (size_t i = 0; i < CHAIN_LENGTH; i += UPDATE_STRIDE) {
      chain->values[i]++;
    }
    api->calls->update(api, player->graph, chain);
  }
  if (player->way != DIRECT) {
    api->calls->replay(api, player->graph);
    return;
  }
  for (size_t i = 0; i < CHAIN_LENGTH; i++) {
    anydev_arg args[] = {ANYDEV_PTR(chain->memory), ANYDEV_VALUE(chain->values[i])};
    api->calls->launch(api, chain->kernel, &chain->range, args, COUNT_OF(args));
  }
}

static void play(void *context, size_t repeats) {
  struct player *player = context;
  api_enter(player->api);
  while (repeats--) {
    play_once(player);
    if (player->syncs || !repeats) player->api->calls->sync(player->api);
  }
  api_leave(player->api);
}

static void start(struct player *player) {
  struct api *api = player->api;
  struct chain *chain = &player->chain;
  api_enter(api);
  player->kernel = api->calls->build(api, &stir);
  *chain = (struct chain){player->kernel.handle, anydev_range_1d(ITEMS),
                          .memory = api->calls->alloc(api, MEMORY_SIZE)};
  for (size_t i = 0; i < CHAIN_LENGTH; i++) {
    chain->values[i] = scramble(i) >> 16;
  }
  api->calls->fill(api, chain->memory, 0, MEMORY_SIZE);
  if (player->way != DIRECT) player->graph = api->calls->record(api, chain);
  api_leave(api);
}

// Two more chains, with no sync between them. The result depends on each value, and on their order.
static void check(struct player *player) {
  struct api *api = player->api;
  uint32_t expected[ITEMS] = {0};
  api->calls->fill(api, player->chain.memory, 0, MEMORY_SIZE);
  for (int round = 0; round < 2; round++) {
    play_once(player);
    for (uint32_t i = 0; i < ITEMS * CHAIN_LENGTH; i++) {
      uint32_t *x = &expected[i % ITEMS];
      *x = (*x * 5 + player->chain.values[i / ITEMS] + i % ITEMS) & 0xffff;
    }
  }
  float found[ITEMS];
  api->calls->sync(api);
  api->calls->read(api, found, player->chain.memory, MEMORY_SIZE);
  for (size_t i = 0; i < ITEMS; i++) {
    if (found[i] == (float)expected[i]) continue;
    give_up("wrong result from %s: element %zu is %g", player->name, i, (double)found[i]);
  }
}

static void check_and_end(struct player *player) {
  struct api *api = player->api;
  api_enter(api);
  check(player);
  if (player->graph) api->calls->forget(api, player->graph);
  api->calls->discard(api, player->kernel);
  api->calls->free(api, player->chain.memory);
  api_leave(api);
}

static bool has_graphs(const struct api *api) {
  return api && api->calls->record && (!api->calls->can_build || api->calls->can_build(&stir));
}

// Each API plays in `way`, and in the next simpler one. The driver's direct launches have their own
// work.
static void race_chains(enum way way, bool syncs) {
  static const char *const suffixes[] = {[DIRECT] = ", direct", [UNCHANGED] = ", unchanged"};
  if (!needs_kernels()) return;
  struct player players[] = {{.api = tested.apis[0], .way = way},
                             {.api = tested.apis[0], .way = way - 1},
                             {.api = tested.driver, .way = way},
                             {.api = way == UPDATED ? tested.driver : NULL, .way = way - 1}};
  struct race race = {0};
  size_t count = 0;
  for (; count < COUNT_OF(players) && has_graphs(players[count].api); count++) {
    struct player *player = &players[count];
    snprintf(player->name, sizeof player->name, "%s%s", player->api->name,
             player->way == way ? "" : suffixes[player->way]);
    player->syncs = syncs;
    start(player);
    race.contenders[count] = (struct contender){player->name, play, .context = player};
  }
  record_race(&race);
  for (size_t i = 0; i < count; i++) {
    check_and_end(&players[i]);
  }
}

static void measure_replay(void) {
  race_chains(UNCHANGED, false);
}

static void measure_replay_and_sync(void) {
  race_chains(UNCHANGED, true);
}

static void measure_update(void) {
  race_chains(UPDATED, false);
}

static void measure_update_and_sync(void) {
  race_chains(UPDATED, true);
}

const struct work replay_works[] = {
    {"replay-only", "replay 300 small launches", measure_replay},
    {"replay-sync", "replay 300 small launches, and sync", measure_replay_and_sync},
    {"update-only", "update a fifth of them, and replay", measure_update},
    {"update-sync", "update a fifth of them, replay and sync", measure_update_and_sync},
    {0},
};
