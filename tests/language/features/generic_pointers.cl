// The generic address space.
#include "check.h"

__attribute__((noinline)) int bump(int *word) { return ++*word; }

TEST(a_pointer_reaches_any_memory) {
  local int cells[8];
  int mine = 30, me = get_local_id(0);
  global int *words = zeros;
  cells[me] = 20, words[me] = 10;
  int *places[] = {words + me, cells + me, &mine};
  int kind = me * one % 3;
  CHECK(bump(places[kind]) == 10 * kind + 11 && words[me] + cells[me] + mine == 61);
  vstore2((int2)(7), me, places[0] - me + 16);
  CHECK(words[17 + 2 * me] == 7);
}

TEST(a_pointer_knows_its_memory) {
  local int cells[8];
  int mine, kind = get_local_id(0) * one % 3;
  int *places[] = {(global int *)zeros + 1, cells + 1, &mine}, *place = places[kind];
  CHECK(to_global(place) == (kind == 0 ? (global int *)zeros + 1 : NULL));
  CHECK(to_local(place) == (kind == 1 ? cells + 1 : NULL));
  CHECK(to_private(place) == (kind == 2 ? &mine : NULL));
  CHECK(get_fence(places[0]) & CLK_GLOBAL_MEM_FENCE && get_fence((const int *)places[one]) & CLK_LOCAL_MEM_FENCE);
}

TEST(null_stays_null_in_another_address_space) {
  local int cells[8];
  local int *volatile named = get_local_id(0) % 2 ? cells : NULL;
  int *volatile any = named;
  CHECK(!any == !named && (local int *)any == named);
}

// This needs no feature, but PoCL 3.1, which skips this file, gets it wrong.
TEST(a_switch_picks_a_local_array) {
  local int a[64], b[64], c[64], d[64], *picked;
  switch (OWN_ID % 4) {
    case 0: picked = a; break;
    case 1: picked = b; break;
    case 2: picked = c; break;
    default: picked = d;
  }
  a[OWN_ID] = 0, b[OWN_ID] = one, c[OWN_ID] = 2, d[OWN_ID] = 3;
  SYNC;
  CHECK(picked[GROUP_SIZE - 1] == OWN_ID % 4);
}

#ifdef __opencl_c_program_scope_global_variables
global int tally = 5, *tally_place = &tally;

TEST(variables_at_program_scope) {
  static global int calls;
  atomic_inc(tally_place), atomic_add(&calls, 2);
  SYNC;
  CHECK(tally == 13 && calls == 16);
}
#endif
