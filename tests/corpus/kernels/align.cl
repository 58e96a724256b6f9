// The Needleman-Wunsch score of a pair of sequences a group, one anti-diagonal at a time.
#define LENGTH 16
#define SCORE(row, column) table[(column) + (row) * (LENGTH + 1)]

int maximum(int a, int b, int c) {
  return max(a, max(b, c));
}

__kernel void align(__global const char *pairs, __global int *scores, __local int *table,
                    __local char *letters, int gap) {
  const int id = get_local_id(0), row = id + 1;
  event_t loaded =
      async_work_group_copy(letters, pairs + 2 * LENGTH * get_group_id(0), 2 * LENGTH, 0);
  wait_group_events(1, &loaded);
  if (id == 0) SCORE(0, 0) = 0;
  SCORE(row, 0) = SCORE(0, row) = -gap * row;
  int column = 1 - id;
  do {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (column >= 1 && column <= LENGTH) {
      const int match = letters[id] == letters[LENGTH + column - 1] ? 2 : -1;
      SCORE(row, column) = maximum(SCORE(row - 1, column - 1) + match,
                                   SCORE(row - 1, column) - gap, SCORE(row, column - 1) - gap);
    }
  } while (++column + id < 2 * LENGTH);
  if (row == LENGTH) scores[get_group_id(0)] = SCORE(LENGTH, LENGTH);
}
