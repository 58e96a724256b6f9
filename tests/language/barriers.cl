// Kernels that are awkward to split at their barriers. Each work-item leaves a number in OUT.
#define KERNEL(name) kernel void name(global uint *out, local uint *tile, uint three)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define SIZE ((uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define ID \
  ((uint)(get_local_id(0) + \
          get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2))))
#define PLACE \
  ((uint)(get_global_id(0) + \
          get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2))))
#define OUT out[PLACE]

// Mixes in a neighbour's value, which comes out right only if both barriers hold.
#define PASS(x) { tile[ID] = x; SYNC; x = x * 31 + tile[(ID + 1) % SIZE]; SYNC; }

typedef uint word;
typedef uint pair[2];
typedef struct { uint a, list[3]; } record;
void bump(uint *p) { *p += ID; }

KERNEL(loops) {
  uint x = PLACE, n = three, k;
  for (uint i = 0, j = 9; i < j; i++, j -= 2) for (k = i; k < three; k++) PASS(x)
  while (n--) PASS(x)
  do { PASS(x) n += 2; } while (n < 4);
  if (three == 2) PASS(x) else if (get_group_id(0) & 1) { x++; PASS(x) } else x += 7;
  OUT = x + n + k;
}

KERNEL(conditions_from_memory) {
  local uint turns;
  uint x = PLACE, count = 0, i;
  if (ID == 0) turns = three + get_group_id(0);
  SYNC;
  for (i = 0; i < turns; i++) { PASS(x) count++; }
  while (x++, turns) { SYNC; if (ID == 0) turns--; SYNC; }
  if (turns) PASS(x) else { x += 5; PASS(x) }
  OUT = x + count * 100 + i;
}

// The conditions differ between work-items, which is allowed while no barrier is reached.
KERNEL(barriers_not_reached) {
  uint x = PLACE, a = 0, b = 0, c = 0;
  if (ID & 1) { a = 5; if (three == 4) SYNC; } else { if (three == 4) SYNC; b += 2; }
  for (uint i = 0; i < 9; i++) {
    if (i == ID) break;
    if ((i + ID) % 3 == 0) continue;
    if (three == 4) SYNC;
    c++;
  }
  PASS(x)
  OUT = x + a + 10 * b + 100 * c;
}

KERNEL(jumps) {
  uint x = PLACE, i = 0;
  for (;; i++) {
    if (i == 1) continue;
    for (uint j = 0; j < 5; j++) { if (j == ID) break; if (j & 1) continue; x += j; }
    switch (i) { case 1 ? 0 : 1: x++; break; case 2: continue; default: x += 2; }
    do { PASS(x) if (i == 3) continue; x ^= 9; } while (0);
    if (i > three) break;
  }
  OUT = x + i;
}

KERNEL(returns) {
  uint x = OUT = PLACE;
  if (get_group_id(0) == 1) return;
  for (uint i = 0;; i++) {
    PASS(x)
    OUT = x;
    if (i == three && get_group_id(0) == 0) return;
    if (i == 5) break;
  }
  if (ID & 1) return;
  uint late = three;
  late += 2;
  OUT += late;
}

KERNEL(shadows) {
  uint x = PLACE, u = three, id = ID, twice = id * 2;
  {
    x += u + id;
    uint u = 40, id = x & 7, y = x + twice;
    uint x = y + u;
    PASS(x)
    { uint three = x; PASS(three) y += three; }
    OUT = x + y + id + twice + three;
  }
  for (uint x = 0; x < 2; x++) { uint twice = x + 1; SYNC; OUT += twice; }
  record r = {x};
  uint a = 4;
  SYNC;
  OUT += x + u + id + r.a + a;
}

KERNEL(addresses) {
  uint list[4] = {ID, 2}, x = 1, y = 2, z = 3, *p = &x, *q = (uint *)&(y), grid[2][3];
  uint *from_list = list;
  record r = {1, {2, 3, 4}};
  uint *from_record = r.list;
  pair two = {5, 6};
  uint *from_pair = two, (*row)[3] = grid;
  bump(&z);
  SYNC;
  *p += ID, *q += PLACE, from_list[1] += ID, from_record[2] += ID, from_pair[1] *= ID;
  row[1][2] = PLACE;
  SYNC;
  OUT = *p + 3 * *q + 5 * z + 7 * from_list[1] + from_list[0] + from_list[3] + 11 * from_record[2] +
        13 * from_pair[1] + row[1][2];
}

KERNEL(writes) {
  word a = 1, b = 1, c = 1, d = 1;
  uint4 v = (uint4)(1), w = (uint4)(2);
  volatile uint e = 1;
  uint step = 1;
  const uint early = ID * step;
  local uint *cursor = tile;
  if (ID & 1) (a)++, --b, (c) <<= 2, v.y = 7, w.hi.x += 3, e = 4, cursor++;
  d = ID > 2 ? d : 9;
  step *= 5;
  SYNC;
  OUT = a + 3 * b + 9 * c + 27 * d + 81 * v.y + 243 * w.z + e + early + step + (cursor - tile);
}

KERNEL(parameters) {
  out += PLACE;
  three += ID;
  tile += 1;
  tile[(int)ID - 1] = three;
  SYNC;
  *out = three + tile[(int)((ID + 1) % SIZE) - 1];
}

KERNEL(local_variables) {
  local uint *front, first[64], second[64], *back = second;
  const int length = 2;
  uint kept[length];
  front = first;
  front[ID] = kept[1] = PLACE;
  for (uint reach = 1; reach < SIZE; reach *= 2) {
    SYNC;
    back[ID] = front[ID] + (ID >= reach ? front[ID - reach] : 0);
    local uint *swapped = front;
    front = back;
    back = swapped;
  }
  OUT = front[ID] + kept[1];
}

// Neighbours mostly agree on a test of the local id, but not always.
KERNEL(guards) {
  const uint x = get_local_id(0);
  const int signed_x = get_local_id(0), minus = -(int)three;
  const uint shifted = get_local_id(0) - 2;
  OUT = 0;
  SYNC; if (x < three) OUT += 1;
  SYNC; if (x <= three) OUT += 2;
  SYNC; if (get_local_id(0) == three && ID != 3) OUT += 4;
  SYNC; if (x < minus) OUT += 8;
  SYNC; if (signed_x < minus) OUT += 16;
  SYNC; if (x < 2.5f) OUT += 32;
  SYNC; if (x < 1 || x == 3) OUT += 64;
  SYNC; if (x < 1 && three || x == 2) OUT += 128;
  SYNC; if (x < 2 == 0) OUT += 256;
  SYNC; if (x < 2) OUT += 512; else OUT += 1024;
  SYNC; if (shifted < 2) OUT += 2048;
  SYNC; if (x < 1 ? 0 : 1) OUT += 4096;
  SYNC; if (x < ID) OUT += 8192;
  SYNC; if (x < get_local_id(1)) OUT += 1 << 14;
  SYNC; if (signed_x <= minus) OUT += 1 << 15;
  SYNC; if (get_local_id(0) <= (size_t)minus + 2) OUT += 1 << 16;
  SYNC; if ((char)x < minus + 20) OUT += 1 << 17;
  SYNC; if (three * 4 > x && ID & 1) OUT += 1 << 18;
  SYNC; if (x == three * 3) OUT += 1 << 19;
  SYNC;
}

KERNEL(large_private_data) {
  uint many[4096];
  for (uint i = 0; i < 4096; i++) many[i] = i * PLACE;
  tile[ID] = PLACE * 37;
  SYNC;
  OUT = many[tile[(ID + 1) % SIZE] % 4096];
}

uint passed(uint x, local uint *tile) {
  PASS(x)
  return x;
}

static inline void exchange(uint *x, uint y, local uint *tile) {
  for (uint i = 0; i < y; i++) *x += passed(passed(*x, tile) + i, tile);
}

void meet(void) { SYNC; }
uchar narrow(uchar x, uchar y) { meet(); return x * 3 + y; }

KERNEL(helpers) {
  uint x = passed(PLACE, tile) + 1;
  uint y = ID;
  for (uint i = 0; i < 2; i++) if (i) exchange(&y, three, tile); else meet();
  uint z = narrow(y, x) - narrow(44, 1);
  OUT = x + y + z;
}

constant uint bias = 1000;
uint biased(uint x) { SYNC; return x + bias; }
uint returns_early(uint x) { SYNC; if (x & 1) return 0; return x; }
uint points_back(uint *x) { *x = 4; SYNC; return *x + 1; }

KERNEL(hidden_from_helper) {
  uint bias = 1;
  OUT = biased(ID) + bias;
}

KERNEL(helper_returns_early) {
  OUT = returns_early(ID);
}

KERNEL(helper_not_always_called) {
  uint x = 1;
  OUT = three == 4 && points_back(&x);
  OUT += x;
}

KERNEL(helper_given_its_result) {
  uint x = 1;
  { uint x = points_back(&x); OUT = x; }
  OUT += x;
}

KERNEL(loop_of_a_goto) {
  uint x = PLACE;
again:
  PASS(x)
  if (three--) goto again;
  OUT = x;
}

KERNEL(falling_through) {
  uint x = PLACE;
  switch (three) { case 3: PASS(x) default: x++; }
  OUT = x;
}

KERNEL(barrier_in_expression) {
  tile[ID] = PLACE, SYNC;
  OUT = tile[(ID + 1) % SIZE];
}

KERNEL(own_address) {
  void *self = &self;
  SYNC;
  OUT = self == &self;
}

KERNEL(size_from_a_variable) {
  uint x = PLACE;
  { char x = ID; x++; uint list[sizeof x]; SYNC; OUT = sizeof list; }
}

KERNEL(loop_with_two_ways_in) {
  uint x = PLACE, i = 0;
  if (get_group_id(0) & 1) goto second;
first:
  PASS(x)
second:
  x += i;
  PASS(x)
  if (i++ < three) goto first;
  OUT = x;
}

// ---- Not all work-items reach each barrier. OpenCL leaves that undefined, so the reference is told
// the result, but GPUs allow it and kernels rely on it.

KERNEL(early_return) {
  OUT = 1;
  if (ID >= three) return;
#ifdef REFERENCE
  OUT = 7 * ((ID + 1) % min(three, SIZE));
#else
  tile[ID] = 7 * ID;
  SYNC;
  OUT = tile[(ID + 1) % min(three, SIZE)];
#endif
}

// In each round, those who are left add the number that the last of them wrote.
KERNEL(leaving_a_loop_in_turn) {
  uint sum = 0, round;
  for (round = 0; round <= ID / 2; round++) {
#ifdef REFERENCE
    sum += (round + 1) * SIZE;
#else
    if (ID == SIZE - 1) tile[0] = (round + 1) * SIZE;
    SYNC;
    sum += tile[0];
    SYNC;
#endif
  }
  OUT = sum * 100 + round;
}

// Those who skip a round's barriers must not run ahead into the next.
KERNEL(skipping_rounds) {
  uint sum = 0;
  for (uint round = 0; round < three * 2; round++) {
    if ((ID + round) % 3 == 0) continue;
#ifndef REFERENCE
    SYNC;
#endif
    sum = sum * 7 + round;
  }
  OUT = sum;
}
