// Parallel primitives and graphs: barriers, local memory and atomics.
#include <limits.h>
#include <stdlib.h>

#include "corpus.h"

enum { GROUP = 64, GROUP_COUNT = 3, ITEMS = GROUP * GROUP_COUNT };

static void check_reduce(struct fixture *fixture) {
  enum { COUNT = 1000 };
  uint32_t *in = random_words(fixture, COUNT, 1 << 20);
  uint32_t *sums = new_zeros(fixture, GROUP_COUNT * sizeof *sums);
  RUN(fixture, load_kernel(fixture, "reduce", "-D T=uint"), GROUPS(ITEMS, GROUP), PTR(in),
      PTR(sums), ANYDEV_LOCAL(GROUP * sizeof *sums), UINT(COUNT));
  uint32_t expected[GROUP_COUNT] = {0};
  for (int i = 0; i < COUNT; i++) {
    expected[i % ITEMS / GROUP] += in[i];
  }
  for (int i = 0; i < GROUP_COUNT; i++) {
    EXPECT_AT(sums, i, expected[i]);
  }
}

static void check_scan(struct fixture *fixture) {
  uint32_t *in = random_words(fixture, ITEMS, 1000);
  uint32_t *data = new_copy(fixture, in, ITEMS * sizeof *in);
  uint32_t *totals = new_zeros(fixture, GROUP_COUNT * sizeof *totals);
  anydev_program *program = load_program(fixture, "scan", "-cl-std=CL1.2");
  RUN(fixture, kernel_of(program, "scan"), GROUPS(ITEMS, GROUP), PTR(data), PTR(totals));
  RUN(fixture, kernel_of(program, "add_earlier_groups"), GROUPS(ITEMS, GROUP), PTR(data),
      PTR(totals));
  for (uint32_t i = 0, sum = 0; i < ITEMS; sum += in[i++]) {
    EXPECT_AT(data, i, sum);
  }
}

static void check_histogram(struct fixture *fixture) {
  uint32_t expected[256] = {0};
  uint8_t *bytes = random_bytes(fixture, 4 * ITEMS);
  uint32_t *bins = new_zeros(fixture, sizeof expected);
  RUN(fixture, load_kernel(fixture, "histogram", ""), GROUPS(ITEMS, GROUP), PTR(bytes), PTR(bins));
  for (int i = 0; i < 4 * ITEMS; i++) {
    expected[bytes[i]]++;
  }
  for (int i = 0; i < 256; i++) {
    EXPECT_AT(bins, i, expected[i]);
  }
}

static int by_first_word(const void *a, const void *b) {
  uint32_t left = *(const uint32_t *)a;
  uint32_t right = *(const uint32_t *)b;
  return (left > right) - (left < right);
}

static void check_radix_sort(struct fixture *fixture) {
  uint32_t *expected = random_words(fixture, ITEMS, 1 << 10);
  uint32_t *keys = new_copy(fixture, expected, ITEMS * sizeof *keys);
  RUN(fixture, load_kernel(fixture, "radix_sort", "-DKEY_BITS=10"), GROUPS(ITEMS, GROUP),
      PTR(keys));
  for (int i = 0; i < ITEMS; i++) {
    if (i % GROUP == 0) qsort(expected + i, GROUP, sizeof *keys, by_first_word);
    EXPECT_AT(keys, i, expected[i]);
  }
}

static void check_bitonic_sort(struct fixture *fixture) {
  enum { RECORD = 2 * sizeof(uint32_t) };
  uint32_t *expected = random_bytes(fixture, ITEMS * RECORD);
  uint32_t *records = new_copy(fixture, expected, ITEMS * RECORD);
  RUN(fixture, load_kernel(fixture, "bitonic_sort", ""), GROUPS(ITEMS / 2, GROUP / 2), PTR(records),
      ANYDEV_LOCAL(GROUP * RECORD));
  for (int i = 0; i < 2 * ITEMS; i++) {
    if (i % (2 * GROUP) == 0) qsort(expected + i, GROUP, RECORD, by_first_word);
    EXPECT_AT(records, i, expected[i]);
  }
}

static void check_statistics(struct fixture *fixture) {
  enum { LOWEST, HIGHEST, ALL_BITS, ANY_BITS, PARITY, NEGATED_SUM, COUNTDOWN, FIELD_COUNT };
  int expected[FIELD_COUNT] = {INT_MAX, INT_MIN, -1, [COUNTDOWN] = 1000};
  int *out = new_copy(fixture, expected, sizeof expected);
  int *in = new_zeros(fixture, ITEMS * sizeof *in);
  float *sum = new_zeros(fixture, sizeof *sum);
  for (int i = 0; i < ITEMS; i++) {
    in[i] = (int)(random_word() % 20000) - 9000;
    expected[LOWEST] = -larger(-expected[LOWEST], -in[i]);
    expected[HIGHEST] = larger(expected[HIGHEST], in[i]);
    expected[ALL_BITS] &= in[i] | 0x50;
    expected[ANY_BITS] |= in[i] & 0x0ff0;
    expected[PARITY] ^= in[i];
    expected[NEGATED_SUM] -= in[i];
    expected[COUNTDOWN]--;
  }
  RUN(fixture, load_kernel(fixture, "statistics", ""), GROUPS(ITEMS, GROUP), PTR(in), PTR(out),
      PTR(sum));
  for (int i = 0; i < FIELD_COUNT; i++) {
    EXPECT_AT(out, i, expected[i]);
  }
  EXPECT_NEAR(sum, 0, -0.5 * expected[NEGATED_SUM], 0);
}

static void check_hash_table(struct fixture *fixture) {
  enum { SLOTS = 256, KEYS = 200, COUNT = 499 };
  uint32_t *keys = random_words(fixture, COUNT, KEYS);
  struct {
    uint32_t key, count;
  } *table = new_zeros(fixture, SLOTS * sizeof *table);
  RUN(fixture, load_kernel(fixture, "hash_table", ""), anydev_range_1d(COUNT), PTR(keys),
      PTR(table));
  uint32_t expected[KEYS + 1] = {0};
  for (int i = 0; i < COUNT; i++) {
    expected[keys[i] + 1]++;
  }
  uint32_t total = 0;
  for (int i = 0; i < SLOTS; i++) {
    EXPECT(table[i].key <= KEYS);
    EXPECT_EQUAL(table[i].count, expected[table[i].key]);
    total += table[i].count;
  }
  EXPECT_EQUAL(total, COUNT);
}

enum { DEGREE = 3 };

static void search_from_first_node(const uint32_t *edges, int levels[ITEMS]) {
  uint32_t queue[ITEMS] = {0};
  for (int head = 0, tail = 1; head < tail; head++) {
    for (uint32_t i = 0; i < DEGREE; i++) {
      uint32_t to = edges[DEGREE * queue[head] + i];
      if (levels[to] >= 0) continue;
      levels[to] = levels[queue[head]] + 1;
      queue[tail++] = to;
    }
  }
}

static void check_bfs(struct fixture *fixture) {
  uint32_t *edges = random_words(fixture, ITEMS * DEGREE, ITEMS);
  int(*nodes)[2] = new_zeros(fixture, ITEMS * sizeof *nodes);
  int expected[ITEMS];
  for (int i = 0; i < ITEMS; i++) {
    nodes[i][0] = DEGREE * i;
    nodes[i][1] = DEGREE;
    expected[i] = i ? -1 : 0;
  }
  int *levels = new_copy(fixture, expected, sizeof expected);
  int *frontiers[2] = {new_zeros(fixture, sizeof expected), new_zeros(fixture, sizeof expected)};
  int *next_size = new_zeros(fixture, sizeof *next_size);
  anydev_kernel *kernel = load_kernel(fixture, "bfs", "");
  for (int level = 1, size = 1; size > 0 && level <= ITEMS; level++, size = *next_size) {
    *next_size = 0;
    RUN(fixture, kernel, GROUPS(ITEMS, GROUP), PTR(nodes), PTR(edges), PTR(levels),
        PTR(frontiers[level % 2]), PTR(frontiers[1 - level % 2]), PTR(next_size), INT(size),
        INT(level));
  }
  search_from_first_node(edges, expected);
  for (int i = 0; i < ITEMS; i++) {
    EXPECT_AT(levels, i, expected[i]);
  }
}

enum { LENGTH = 16, GAP = 2 };

static int alignment_score(const char *a, const char *b) {
  int table[LENGTH + 1][LENGTH + 1];
  for (int i = 0; i <= LENGTH; i++) {
    table[i][0] = table[0][i] = -GAP * i;
  }
  for (int i = 0; i < LENGTH; i++) {
    for (int j = 0; j < LENGTH; j++) {
      table[i + 1][j + 1] = larger(table[i][j] + (a[i] == b[j] ? 2 : -1),
                                   larger(table[i][j + 1], table[i + 1][j]) - GAP);
    }
  }
  return table[LENGTH][LENGTH];
}

static void check_align(struct fixture *fixture) {
  enum { PAIRS = 6 };
  char(*pairs)[2 * LENGTH] = new_zeros(fixture, PAIRS * sizeof *pairs);
  for (int i = 0; i < PAIRS * 2 * LENGTH; i++) {
    pairs[i % PAIRS][i / PAIRS] = "ACGT"[random_word() % 4];
  }
  int *scores = new_zeros(fixture, PAIRS * sizeof *scores);
  RUN(fixture, load_kernel(fixture, "align", ""), GROUPS(PAIRS * LENGTH, LENGTH), PTR(pairs),
      PTR(scores), ANYDEV_LOCAL(sizeof(int[LENGTH + 1][LENGTH + 1])), ANYDEV_LOCAL(sizeof *pairs),
      INT(GAP));
  for (int i = 0; i < PAIRS; i++) {
    EXPECT_AT(scores, i, alignment_score(pairs[i], pairs[i] + LENGTH));
  }
}

const struct behaviour primitive_cases[] = {
    CASE(reduce),     CASE(scan),       CASE(histogram), CASE(radix_sort), CASE(bitonic_sort),
    CASE(statistics), CASE(hash_table), CASE(bfs),       CASE(align),      {NULL, NULL}};
