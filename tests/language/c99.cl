// What OpenCL C keeps of C99 and of its compilers' extensions, and where its types are easily mistaken.
#include "check.h"

typedef local int shelf;
typedef struct link { int first, second; } *link;
int total_of(link pair) { return pair->first + pair->second; }

TEST(names_are_looked_up_by_scope) {
  int shelf = OWN_ID + 20;
  SYNC;
  CHECK(shelf == OWN_ID + 20);
  struct link pair = {OWN_ID, 5 * one};
  CHECK(total_of(&pair) == OWN_ID + 5);
  int sum = 0;
  for (int i = 0; i < 3; i++) { int i = 10 * one; sum += i; }
  struct outer { struct inner { int value; } part; };
  struct inner alone = {7 * one};
  int declared_here(int);
  int class = 1, new = 2, this = 3, namespace = 4;
  CHECK(sum == 30 && alone.value == 7 && declared_here(one) == 3 && class + new + this + namespace == 10);
}

int declared_here(int x) { return x + 2; }

enum wide { TOP_BIT = 0x80000000u };

TEST(expressions_have_the_types_of_c) {
  uchar small = one, other = 9;
  enum wide top = TOP_BIT;
  bool flag = one - 1;
  flag++, flag++;
  CHECK(sizeof(small < other) == 4 && sizeof(!small) == 4 && sizeof(one ? small : other) == 4);
  CHECK(clz(one ? small : other) == 31 && (long)top * one == 0x80000000L && flag == 1);
  SAME((int4)(bool)one, (int4)(-1));
}

TEST(any_selection_can_be_assigned) {
  int4 v = (int4)(OWN_ID, one, 3, 4);
  ++v.xy; v.wz--;
  SAME(v, (int4)(OWN_ID + 1, 2, 2, 3));
  v.zyx.x = 9; v.wx.yx.lo = 8;
  SAME(v, (int4)(8, 2, 9, 3));
  volatile int4 shaky = v;
  shaky.yw = (int2)(one, 0);
  SAME(shaky, (int4)(8, 1, 9, 0));
}

typedef struct { int a, b, c; } trio;

TEST(initialisers_and_jumps) {
  trio backwards = {.c = 3, .a = one};
  int sparse[6] = {[4] = 4 * one, 5, [1] = 1};
  int *literal = (private int[]){10, 20 * one};
  volatile trio shaky = backwards;
  trio copy = shaky;
  CHECK(copy.a == 1 && copy.b == 0 && copy.c == 3 && sparse[0] == 0 && sparse[1] == 1 && sparse[5] == 5 && literal[one] == 20);
  int result = 0;
  if (one) goto past;
  int skipped = 1;
past:
  skipped = 2;
  switch (one) {
    case 0: result = 100; int late = 5;
    case 1: late = 6; result += late;
  }
  CHECK(result + skipped == 8);
}

#pragma pack(push, 1)
typedef struct { char tag; int value; } squeezed;
#pragma pack(pop)
typedef struct __attribute__((packed)) { char tag; float4 v; int count; } packed_vector;
typedef enum __attribute__((packed)) { ONLY } tiny;
typedef float four __attribute__((ext_vector_type(4)));
typedef struct { struct { int2 v; }; } anonymous;

TEST(attributes_set_the_layout) {
  CHECK(sizeof(squeezed) == 5 && sizeof(packed_vector) == 21 && sizeof(tiny) == 1);
  global packed_vector *own = (global packed_vector *)zeros + OWN_ID;
  own->v = (four)(1, 2, 3, 4 * one); own->count = 48;
  SYNC;
  own->count /= 3 * one; own->count >>= one;
  anonymous holder = {{(int2)(one, 2)}};
  CHECK(own->v.w == 4 && own->count == 8 && holder.v.y == 2);
}

int first_of(int *words) { return words[0]; }
int old_style(a, b) int a, b; { return a - b; }
int __attribute__((overloadable)) length(trio t) { return t.a + t.b + t.c; }

TEST(pointers_and_functions_as_in_gnu_c) {
  int words[] = {5, 6 * one};
  void *untyped = words;
  CHECK(first_of(untyped + sizeof(int)) == 6 && old_style(5, one) == 4);
  __typeof__(words[0]) twice = ({ int half_of_it = words[one]; 2 * half_of_it; });
  CHECK(twice == 12 && length((trio){one, 2, 3}) == 6);
}

TEST(separate_statements_are_not_fused) {
  float x = (1 + 0x1p-12f) * one, square = x * x;
  CHECK(square - (1 + 0x1p-11f) == 0);
}

enum { SIDE = 2 };
__attribute__((reqd_work_group_size(SIDE * sizeof(int), 1, 1))) TEST(a_required_size_is_any_constant) {
  CHECK(get_local_size(0) == 8 && get_local_size(one) == 1);
}

inline __attribute__((noinline)) int only_inline(int x) { return x + 2; }

TEST(a_function_that_is_only_inline_need_not_be_inlined) {
  CHECK(only_inline(one) == 3);
}

TEST(long_long_has_128_bits_and_long_double_works) {
  ulong x = ULONG_MAX - OWN_ID * one;
  CHECK(x * 16ULL / (x * one) == 16 && (x * 10ULL + 7) % (5 * one) == 2);
  CHECK(-3LL * x / (long)(4 * one) == -(3ULL * x >> 2) && (-5LL * x - 2) % (5 * one) == -2);
  CHECK((float)(x * 4ULL) == 0x1p66f && (double)(-0x4000000000000000LL * 8 * one) == -0x1p65);
  CHECK((long long)(-0x1p70f * one) >> 68 == -4 && (unsigned long long)(0x1p127 * one) >> 126 == 2);
  CHECK((OWN_ID + one) * 1.5L == 1.5 * OWN_ID + 1.5);
}
