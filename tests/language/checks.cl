// OpenCL C 1.2 and its built-in functions, in one group of 8.
#include "check.h"

#define JOIN(a, b) a##b
#define JOINED(a, b) JOIN(a, b)
#define QUOTE(x) #x
#define WIDTH 4
#define TWICE(x) (2 * (x))
#define APPLY(f, ...) f(__VA_ARGS__)
#define CHOOSER TWICE
#define LONG_ONE(a, \
                 b) (a /* ) */ - \
                     b)
#if defined(WIDTH) && !defined ABSENT && WIDTH * 2 == 8 && -1 < 0 && -1 > 0u && (1 || 1 / 0)
#define BRANCH 1
#elif 1 / 0
#else
#error it's not this
#endif

TEST(preprocessor) {
  int self = one;
#define self (self + 1)
  JOINED(int, WIDTH) JOIN(v, ) = one;
  CHECK(self == 2 && TWICE(self) == 4 && TWICE(TWICE(one)) == 4 && v.w == 1 && BRANCH == 1);
  CHECK(APPLY(max, one, 3) == 3 && CHOOSER(4) == 8 && LONG_ONE(5, one) == 4 && JOIN(1, 2) == 12);
  CHECK(sizeof QUOTE( a  "b" ) == 6 && __LINE__ == 27 && -LONG_ONE(-1, -one) == 0 && sizeof 'a' == 4);
}

typedef float4 quad;
typedef struct { int lo, hi; float2 xy; union { int even; float odd; } inner; } bounds;
typedef struct __attribute__((packed)) { char tag; int value; } tight;
typedef struct { char tag; } __attribute__((aligned(16))) roomy;
constant quad corners[] = {(quad)(1, 2, 3, 4), (quad)(5)};

TEST(literals_and_components) {
  float2 pair = (float2)(one, 2);
  quad q = (quad)(pair, 3, 4 * one), zero = 0, braces = {1, 2, 3, 4};
  float8 wide = (float8)(q.wzyx, pair.yx, pair);
  int16 all16 = (int16)((int8)(0, 1, 2, 3, 4, 5, 6, 7), (int8)(8, 9, 10, 11, 12, 13, 14, 15)) * one;
  SAME(q, braces + zero); SAME(corners[one - 1], q); SAME(corners[one].xyz, (float3)(5));
  SAME(wide.hi, (float4)(2, 1, 1, 2)); SAME(wide.even.lo, (float2)(4, 2)); SAME(all16.sFa0B, (int4)(15, 10, 0, 11));
  CHECK(all16.sc == 12 && all16.odd.hi.s1 == 11 && pair.hi == 2 && (int2)(7, 8).y == 8);
  CHECK(sizeof(float3) == 16 && sizeof(char2) == 2 && vec_step(float3) == 4 && vec_step(all16) == 16);
  q.xy = q.yx; q.wz += (float2)(10, 20); SAME(q, (quad)(2, 1, 23, 14));
  q.odd = 0, q.zyx *= 2.0f, q.even /= 2.0f; SAME(q, (quad)(2, 0, 23, 0));
  wide.hi.lo.y = 9; (wide.lo).x = 8; all16.sE++; all16.hi.odd <<= 1;
  CHECK(wide.s5 == 9 && wide.s0 == 8 && all16.se == 15 && all16.sf == 30);
  private quad *pointer = &q;
  (*pointer).zw = pair; SAME(pointer[0].hi, pair);
  bounds b = (bounds){1, 2, pair, {3}};
  b.lo += b.hi; b.xy.yx = pair; (&b)->inner.even++;
  CHECK(b.lo == 3 && b.xy.x == 2 && b.inner.even == 4 && sizeof(tight) == 5 && sizeof(roomy) == 16);
}

typedef struct { char tag; short3 v; char last; } padded;
constant uchar3 triples[][2] = {{(uchar3)(1, 2, 3), (uchar3)(0)}, {(uchar3)(4), (uchar3)(7, 8, 9)}};
constant padded records[] = {{1, (short3)(2, 3, 4), 5}, {6, (short3)(7), 8}};

TEST(constant_vectors_of_three_keep_their_padding) {
  SAME(triples[one][one], (uchar3)(7, 8, 9));
  CHECK(records[one - 1].last == 5 && records[one].v.z == 7 && records[one].last == 8);
}

TEST(operators) {
  int4 a = (int4)(-7, 0, 5, 9) * one;
  float4 f = convert_float4(a);
  SAME(a / 2, (int4)(-3, 0, 2, 4)); SAME(20 % (a + 8), (int4)(0, 4, 7, 3)); SAME(~a & 3 | 8, (int4)(10, 11, 10, 10));
  SAME(a > 0, (int4)(0, 0, -1, -1)); SAME(!a, (int4)(0, -1, 0, 0)); SAME(a && f < 6, (int4)(-1, 0, -1, 0));
  SAME(a >> 33 * one, (int4)(-4, 0, 2, 4)); SAME((uchar2)(3, 200) << (uchar2)(9 * one, 1), (uchar2)(6, 144));
  SAME(f > 0 ? f : -f, (float4)(7, 0, 5, 9)); SAME(a < 0 ? (int4)(1) : a == 0 ? (int4)(2) : (int4)(3), (int4)(1, 2, 3, 3));
  SAME(one ? f : 0.0f, f); SAME((char2)(1, 2) == (char2)(one), (char2)(-1, 0)); SAME(1 / (f + 8), 1.0f / (8 + f));
  int calls = 0, chosen = a.lo.x < 0 ? ++calls : (calls += 10);
  CHECK(chosen == 1 && calls == 1 && signbit((-f).y) && sizeof((long2)(1) < (long2)(2)) == 16);
  int4 before = a++; a *= 2; a -= before; a %= 5; --a; SAME(a, (int4)(-1, 1, 1, 0));
  volatile int4 shaky = a;
  shaky += a; shaky = shaky * 2; SAME(shaky.zw, (int2)(4, 0)); SAME(max(shaky, 0), (int4)(0, 4, 4, 0));
  volatile int2 unspecified = (int2)(1, INT_MIN) / (int2)(one - 1, -one);
}

typedef enum { RED, GREEN } colour;
enum size { SMALL = 1 << 2 };

TEST(conversions) {
  colour shade = one - 1;
  enum size size = SMALL | one;
  CHECK(++shade == GREEN && size == 5);
  float4 f = (float4)(-2.5f, 0.5f, 1.5f, 300.7f) * one;
  SAME(convert_int4(f), (int4)(-2, 0, 1, 300)); SAME(convert_int4_rte(f), (int4)(-2, 0, 2, 301));
  SAME(convert_int4_rtn(f), (int4)(-3, 0, 1, 300)); SAME(convert_uchar4_sat_rtp(f), (uchar4)(0, 1, 2, 255));
  CHECK(convert_int_sat(3e9f * one) == INT_MAX && convert_char_sat(-200 * one) == -128);
  CHECK(convert_uint_sat(-one) == 0 && convert_long_sat(ULONG_MAX * one) == LONG_MAX && convert_uchar(258 * one) == 2);
  CHECK(convert_float_rtp(16777217 * one) == 16777218 && convert_float_rtz(UINT_MAX * one) == 0x1.fffffep31f);
  CHECK(convert_float_rtn(-16777217 * one) == -16777218);
  SAME(as_uchar4(0x04030201 * one), (uchar4)(1, 2, 3, 4)); CHECK(as_ulong((uint2)(one, 2)) == 0x200000001UL);
  int row[9] = {0, one, 2, 3, 4, 5, 6, 7, 8};
  SAME(vload3(1, row + 1), (int3)(4, 5, 6));
  void *untyped = row + 1;
  uint *const as_words = untyped, *none = 0;
  CHECK(as_words[1] == 2 && !none);
  vstore3((int3)(9), 1, row); CHECK(row[2] == 2 && row[3] == 9 && row[5] == 9 && row[6] == 6);
  ushort4 halves;
  vstore_half4((float4)(one, -0x1p-24f, 65520, 1.0004883f), 0, (private half *)&halves);
  SAME(halves, (ushort4)(0x3c00, 0x8001, 0x7c00, 0x3c00));
  SAME(vload_half2(0, (private half *)&halves), (float2)(1, -0x1p-24f));
  vstore_half_rtz(1e9f * one, 0, (private half *)&halves); vstore_half_rtn(-1.0001f * one, 1, (private half *)&halves);
  SAME(halves.xy, (ushort2)(0x7bff, 0xbc01));
}

TEST(an_index_wraps_between_two_accesses) {
  global volatile int *words = zeros;
  uint last = INT_MAX * one;
  int before = last, after = last + 2;
  words[1] = 5;
  CHECK(words[before - 0x7fffffffL] == 0 && words[after + 0x80000000L] == 5);
}

// NVIDIA's assembler gets these three wrong, unless the compiler steps in.
TEST(a_narrow_store_takes_the_low_bits_of_a_real) {
  global uchar *bytes = (global uchar *)zeros + 16 * get_local_id(0);
  float real = 100.001f * one;
  bytes[0] = as_uint(real), ((global ushort *)bytes)[2] = as_uint(real + 1);
#ifdef cl_khr_fp64
  ((global uint *)bytes)[2] = as_ulong(0.1 * one);
  SYNC;
  CHECK(((global uint *)bytes)[2] == 0x9999999a);
#endif
  SYNC;
  CHECK(bytes[0] == 0x83 && ((global ushort *)bytes)[2] == 0x0083);
}

TEST(the_upper_half_of_a_product_is_multiplied_again) {
  global ulong *keys = (global ulong *)zeros + 2 * get_local_id(0);
  keys[0] = keys[1] = 0x500000007UL * one;
  uint sum = 0;
  for (int i = 0; i < 2 * one; i++) {
    SYNC;
    sum += (uint)(keys[i] * 0x100000001b3UL >> 32) * 3;
  }
  CHECK(sum == 6 * (7 * 0x100 + 5 * 0x1b3));
}

TEST(work_items_enter_a_loop_at_different_places) {
  global volatile int *own = (global int *)zeros + get_local_id(0);
  int turns = 0, steps = 0;
  if (get_local_id(0) % 3 == one) goto middle;
top:
  *own += 1;
middle:
  for (int i = 0; i < get_local_id(0); i++) steps = steps * 3 + one;
  if (++turns < 2) goto top;
  CHECK(*own == (get_local_id(0) % 3 == 1 ? 1 : 2) && (get_local_id(0) != 2 || steps == 40));
}

TEST(integer_functions) {
  char2 c = (char2)(100 * one, -100);
  SAME(add_sat(c, c), (char2)(127, -128)); SAME(sub_sat(c, -c), (char2)(127, -128)); SAME(abs(c), (uchar2)(100));
  SAME(mad_sat(c, (char2)(2, 1), c.yx), (char2)(100, 0)); SAME(clamp(c, (char)-5, (char)7), (char2)(7, -5));
  CHECK(add_sat(UINT_MAX, (uint)one) == UINT_MAX && sub_sat(0u, (uint)one) == 0 && hadd(INT_MAX, INT_MAX * one) == INT_MAX);
  CHECK(rhadd(one, 2) == 2 && mul_hi(-(long)one, 5L) == -1 && mul_hi(ULONG_MAX, 4UL * one) == 3);
  CHECK(mad_sat(LONG_MAX, 2L * one, -5L) == LONG_MAX && mad_sat(-3L, 2L * one, -5L) == -11 && mad_hi(1u << 31, 4u, (uint)one) == 3);
  CHECK(upsample((short)-one, (ushort)2) == -65534 && upsample((uint)one, 2u) == 0x100000002UL);
  SAME(rotate((ushort2)(0x8001), (ushort2)(one, 16)), (ushort2)(3, 0x8001)); SAME(clz((short2)(0, one)), (short2)(16, 15));
  int4 v = (int4)(10, 11, 12, 13) * one;
  SAME(shuffle(v, (uint2)(7, 0)), (int2)(13, 10)); SAME(shuffle2(v, -v, (uint2)(1, 6)), (int2)(11, -12));
  SAME(select(v, -v, (uint4)(1, 1u << 31, 0, ~0u)), (int4)(10, -11, 12, -13)); SAME(max(v, 12), (int4)(12, 12, 12, 13));
  CHECK(any(v == 11) && !all(v == 11) && !any(v) && bitselect(0xf0, 0x0f, 0x3c * one) == 0xcc);
}

TEST(maths_functions) {
  float x = 0.75f * one, other;
  int exponent;
  NEAR(sinpi(x), M_SQRT1_2_F); NEAR(cospi(x), -M_SQRT1_2_F); NEAR(tanpi(x), -1); NEAR(atan2pi(x, x), 0.25f);
  NEAR(rootn(-8 * x / x, 3), -2); NEAR(pown(x, 2), 0.5625f); NEAR(exp10(x / x * 2), 100); NEAR(rsqrt(x * 3), 2 / 3.0f);
  NEAR(sincos(x, &other), 0.6816388f); NEAR(other, 0.7316889f); NEAR(native_log2(x / 3), -2); NEAR(hypot(4 * x, 4.0f), 5);
  CHECK(fract(-x, &other) == 0.25f && other == -1 && modf(-3 * x, &other) == -0.25f && other == -2);
  CHECK(frexp(8 * x, &exponent) == x && exponent == 3 && ilogb(x) == -1 && maxmag(x, -2.0f) == -2);
  CHECK(remquo(10 * x, 2.0f, &exponent) == -0.5f && exponent == 4 && isnan(nan((uint)one)));
  float4 v = (float4)(3, 0, -4, 0) * one;
  SAME(ldexp(v, 1), 2 * v); SAME(step(0.0f, v), (float4)(1, 1, 0, 1)); SAME(mix(v, -v, 0.5f), (float4)(0));
  SAME(sign(v), (float4)(1, 0, -1, 0)); SAME(isless(v, 0.0f * v), (int4)(0, 0, -1, 0)); SAME(fmin(v, 1.0f), (float4)(1, 0, -4, 0));
  NEAR(length(v), 5); NEAR(distance(v.xz, -v.xz), 10); NEAR(normalize(v).z, -0.8f); NEAR(smoothstep(0.0f, 1.5f, x), 0.5f);
  NEAR(length(v * 1e30f) / 1e30f, 5); CHECK(dot(v.xyz, v.zyx) == -24 && isinf(INFINITY * x) == 1 && isless(x, 1.0f) == 1);
  SAME(cross(v.xyz, (float3)(0, 1, 0)), (float3)(4, 0, 3));
}

typedef local int *local_pointer;
int sum_of_group(local_pointer cells, int value) {
  cells[get_local_id(0)] = value;
  for (uint reach = get_local_size(0) / 2; reach; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < reach) cells[get_local_id(0)] += cells[get_local_id(0) + reach];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  int total = cells[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return total;
}

int falls_off_its_end(int x) { if (x > 100) return x; }

#ifndef LARGE
#define LARGE 5000
#endif

TEST(local_memory_and_barriers) {
  local int *pointer, cells[8], count;
  __local volatile float grid[2][4];
  local int *local common_pointer;
  local bounds record;
  constant int weights[] = {2, 3};
  local int (*rows)[4] = (local int (*)[4])cells;
  int me = get_local_id(0), large[LARGE];
  for (int i = 0; i < LARGE; i++) large[i] = i * one + me;
  pointer = &cells[me];
  if (me == 0) count = 0, common_pointer = cells + 1, record.xy.yx = (float2)(1, 2);
  CHECK(sum_of_group(cells, me) == 28);
  *pointer = me * weights[one];
  grid[me / 4][me % 4] = me;
  atomic_add(&count, me); atomic_sub(&count, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  CHECK(count == 20 && *common_pointer == 3 && rows[1][1] == 15 && grid[1][3] == 7 && record.xy.x == 2);
  CHECK(large[LARGE - one] == LARGE - 1 + me);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_min(&count, -me); atomic_or(&cells[0], 1 << me); atomic_cmpxchg(&cells[1], 3, 4);
  atomic_xchg(&grid[0][0], 2.5f);
  falls_off_its_end(me);
  barrier(CLK_LOCAL_MEM_FENCE);
  CHECK(count == -7 && cells[0] == 255 && cells[1] == 4 && grid[0][0] == 2.5f);
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t copied = async_work_group_copy((local uint *)cells, (global uint *)zeros, 8, 0);
  wait_group_events(1, &copied);
  CHECK(cells[7 - me] == 0);
}

typedef float real;
typedef local uint __attribute__((aligned(4))) local_word;
typedef struct { global uint *seed; } generator;
int next(int *state) { return ++*state; }
__attribute__((const, noinline)) int position(void) { return get_local_id(0); }

TEST(unusual_spellings) {
  int state = 0, v = one, slot = 0, *place = &slot;
  SAME((int4)(next(&state), next(&state), next(&state), next(&state)), (int4)(1, 2, 3, 4));
  CHECK(((__private int4)(1, 2, 3, 4)).x == 1 && ((int2 const)(one, 2)).x == 1);
  SAME((float2)(real)(one), (float2)(float)-one + 2); CHECK(dot(2.0f, (float4)(1, 2, 3, 4)) == 20);
  CHECK((v > 0 ? failed_line : 0) == failed_line && !(v > 0 ? 0 : failed_line));
  float4 early = {1, 2, 3, 4}, late = {4, 3, 2, 1};
  SAME(late > 2.0f ? late : early, (float4)(4, 3, 3, 4));
  volatile uint bits = 0x3f800000;
  float cosine, whole;
  CHECK(as_float(bits) == 1 && sincos(0.0 * one, &cosine) == 0 && cosine == 1 && modf(1.5, &whole) == 0.5f);
  if (*failed_line == 0) state = 1, *place = 2.0f;
  const generator g = {(global uint *)zeros + get_local_id(0)};
  g.seed[0] = 0;
  uint mine;
  mine = position();
  barrier(CLK_LOCAL_MEM_FENCE);
  CHECK(mine == get_local_id(0) && slot == 2);
}

TEST(a_load_is_not_made_unless_its_guard_holds) {
  global int *nowhere = (global int *)zeros + ((size_t)one << 50);
  int sum = 0;
  for (int i = 0; i < 3 * one; i++) if (((volatile global int *)zeros)[i]) sum += nowhere[i];
  CHECK(sum == 0);
}
