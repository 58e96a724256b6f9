// What ANYDEV_VALUE takes, and what it points at. test_values.py builds this as C and as C++.
#include <anydev/anydev.h>
#include <stdio.h>
#include <string.h>

static int failures;

static void check(int holds, int line) {
  if (!holds) fprintf(stderr, "values.c:%d failed\n", line);
  failures += !holds;
}

static int points_at(anydev_arg arg, const void *address, size_t size) {
  return arg.kind == ANYDEV_ARG_VALUE && arg.data == address && arg.size == size;
}

static int has(anydev_arg arg, const void *bytes, size_t size) {
  return arg.kind == ANYDEV_ARG_VALUE && arg.size == size && memcmp(arg.data, bytes, size) == 0;
}

#define CHECK_LVALUE(x) check(points_at(ANYDEV_VALUE(x), &(x), sizeof(x)), __LINE__)
#define CHECK_HAS(arg, type, value)                        \
  do {                                                     \
    const type expected = value;                           \
    check(has(arg, &expected, sizeof expected), __LINE__); \
  } while (0)

struct point {
  float x, y;
};

struct __attribute__((packed)) header {
  char tag;
  int count;
};

enum colour { RED, GREEN };

static const int limit = 7;
static const struct point origin = {1, 2};
static const int table[] = {3, 4};
static const int *const start = table;

static void an_lvalue_is_itself(int parameter, const struct point *pointer) {
  const float constant = 2;
  struct point point = {1, 2};
  struct header header = {1, 2};
  float vector[4] = {0};
  enum colour colour = GREEN;
  CHECK_LVALUE(parameter);
  CHECK_LVALUE(constant);
  CHECK_LVALUE(limit);
  CHECK_LVALUE(origin);
  CHECK_LVALUE(origin.y);
  CHECK_LVALUE(table);
  CHECK_LVALUE(table[1]);
  CHECK_LVALUE(start);
  CHECK_LVALUE(point);
  CHECK_LVALUE(*pointer);
  CHECK_LVALUE(pointer->y);
  CHECK_LVALUE(header.count);
  CHECK_LVALUE(vector);
  CHECK_LVALUE(vector[parameter]);
  CHECK_LVALUE(colour);
  check(has(ANYDEV_VALUE("abc"), "abc", 4), __LINE__);
}

// Any macro that takes their size and their address draws these warnings.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wvla"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wvla-extension"
#pragma clang diagnostic ignored "-Wunevaluated-expression"
#pragma clang diagnostic ignored "-Wincompatible-pointer-types-discards-qualifiers"
#elif !defined __cplusplus
#pragma GCC diagnostic ignored "-Wdiscarded-qualifiers"
#endif
static void so_is_an_unusual_one(int length) {
  int values[length];
  int next = 0;
  memset(values, 0, sizeof values);
  CHECK_LVALUE(values);
  anydev_arg first = ANYDEV_VALUE(values[next++]);
  check(first.data == values && next == 1, __LINE__);
#ifndef __cplusplus
  volatile int changing = 1;
  CHECK_LVALUE(changing);
  CHECK_HAS(ANYDEV_VALUE((int){length + 1}), int, 4);
  check(has(ANYDEV_VALUE(((struct point){1, 2})), &origin, sizeof origin), __LINE__);
#endif
}
#pragma GCC diagnostic pop

static void a_variable_is_read_when_the_argument_is_used(void) {
  int step = 1;
  anydev_arg args[] = {ANYDEV_VALUE(step), ANYDEV_VALUE(1)};
  step = 2;
  CHECK_HAS(args[0], int, step);
  CHECK_HAS(args[1], int, 1);
}

static void a_constant_has_its_type(void) {
  CHECK_HAS(ANYDEV_VALUE(2.0f), float, 2);
  CHECK_HAS(ANYDEV_VALUE(2.5f), float, 2.5f);
  CHECK_HAS(ANYDEV_VALUE(0.0), double, 0.0);
  CHECK_HAS(ANYDEV_VALUE(-0.0), double, -0.0);
  CHECK_HAS(ANYDEV_VALUE(1.0 / 4), double, 0.25);
  CHECK_HAS(ANYDEV_VALUE(-3), int, -3);
  CHECK_HAS(ANYDEV_VALUE(UINT64_MAX), uint64_t, UINT64_MAX);
  CHECK_HAS(ANYDEV_VALUE((uint8_t)9), uint8_t, 9);
  CHECK_HAS(ANYDEV_VALUE(sizeof(struct point)), size_t, 8);
  CHECK_HAS(ANYDEV_VALUE(GREEN), int, 1);
}

static anydev_arg chosen(int is_large) {
  if (is_large) return ANYDEV_VALUE(100.0f);
  return ANYDEV_VALUE(1.0f);
}

static void a_constant_outlives_its_function(void) {
  anydev_arg args[] = {chosen(1), chosen(0)};
  a_constant_has_its_type();
  CHECK_HAS(args[0], float, 100);
  CHECK_HAS(args[1], float, 1);
}

#ifdef __cplusplus
static float global = 1;
static anydev_arg at_namespace_scope[] = {ANYDEV_VALUE(global), ANYDEV_VALUE(3.0f)};

template <int N, typename T>
struct holder {
  T member;
  holder() : member() {}
  holder(const holder &) = delete;

  void check_all(T &reference) {
    const int &to_constant = limit;
    CHECK_LVALUE(member);
    CHECK_LVALUE(*this);
    CHECK_LVALUE(reference);
    CHECK_LVALUE(to_constant);
    CHECK_HAS(ANYDEV_VALUE(N), int, N);
    CHECK_HAS(ANYDEV_VALUE(T(N) / 2), T, T(N) / 2);
    [&] { CHECK_LVALUE(reference); }();
  }
};

static void templates_members_and_references_work(void) {
  holder<1, float>().check_all(global);
  holder<2, float>().check_all(global);
  check(at_namespace_scope[0].data == &global, __LINE__);
  CHECK_HAS(at_namespace_scope[1], float, 3);
}
#endif

int main(void) {
  an_lvalue_is_itself(1, &origin);
  so_is_an_unusual_one(3);
  a_variable_is_read_when_the_argument_is_used();
  a_constant_outlives_its_function();
#ifdef __cplusplus
  templates_members_and_references_work();
#endif
#ifdef MISTAKE
  (void)ANYDEV_VALUE(failures + 1);
#endif
  return failures;
}
