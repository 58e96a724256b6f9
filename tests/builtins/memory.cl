// Statements that are true of the built-ins that take pointers or move elements. One work-item
// runs them, and stores the line of one that is not. E is an element type, and N a width.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define WIDE(name) JOIN(name, N)
#define CHECK(...) if (!(__VA_ARGS__)) *failed_line = __LINE__
#define EACH(count) for (int i = 0; i < (count); i++)
#define LANE(Type, vector) ((private Type *)&(vector))[i]

constant E constants[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
constant ushort half_constants[16] __attribute__((aligned(32))) = {0x3c00, 0xc100};

enum { ROOM = 64, ALIGNED_N = N == 3 ? 4 : N };

// The vector is one element past an aligned place, and its neighbours must stay.
#define MOVES(p) \
  EACH(ROOM) p[i] = i * one; \
  v = WIDE(vload)(2, p + one); \
  EACH(N) CHECK(LANE(E, v) == 2 * N + 1 + i); \
  WIDE(vstore)(v, 1, p + one); \
  EACH(ROOM) CHECK(p[i] == (i > N && i <= 2 * N ? i + N : i))

// 0x6400 is 1024, where halves are whole numbers.
#define STORES_HALF(space, p, store, mode, stride, skipped, fraction, added) \
  EACH(ROOM) ((space ushort *)p)[i] = 0x6400 + i * one; \
  JOIN(WIDE(store), mode)((WIDE(E))(1100 + fraction), 1, (space half *)p + skipped); \
  EACH(ROOM) CHECK(((space ushort *)p)[i] - 0x6400 == \
                   (i >= stride + skipped && i < stride + skipped + N ? 76 + added : i))

#define MOVES_HALVES(space, p) \
  STORES_HALF(space, p, vstore_half, , N, one, 0.75f, 1); \
  STORES_HALF(space, p, vstorea_half, _rtp, ALIGNED_N, 0, 0.25f, 1); \
  halves = WIDE(vload_half)(2, (space half *)p + one); \
  EACH(N) CHECK(LANE(float, halves) == 1024 + 2 * N + 1 + i); \
  halves = WIDE(vloada_half)(2, (space half *)p); \
  EACH(N) CHECK(LANE(float, halves) == 1024 + 2 * ALIGNED_N + i); \
  vstore_half_rtn((E)-1024.25f * one, 3, (space half *)p); \
  CHECK(vload_half(3, (space half *)p) == -1025)

// A vector of three has room for a fourth result, which may be anything.
#define OUTPUTS(space, p) \
  v = fract((WIDE(E))(2.25f * one), (space WIDE(E) *)p); \
  EACH(N) CHECK(LANE(E, v) == 0.25f && p[i] == 2); \
  v = frexp((WIDE(E))(12 * one), (space WIDE(int) *)p); \
  EACH(N) CHECK(LANE(E, v) == 0.75f && ((space int *)p)[i] == 4)

#if IS_FLOATING && SIZE > 2
#define IN_SPACE(space, p) MOVES(p); OUTPUTS(space, p); MOVES_HALVES(space, p)
#elif IS_FLOATING
#define IN_SPACE(space, p) MOVES(p); OUTPUTS(space, p)
#else
#define IN_SPACE(space, p) MOVES(p)
#endif

kernel void test(global uint *failed_line, global E *in_global, int one) {
  local E in_local[ROOM] __attribute__((aligned(128)));
  E in_private[ROOM] __attribute__((aligned(128)));
  WIDE(E) v;
  WIDE(float) halves;
#if __OPENCL_C_VERSION__ >= 200
  E *anywhere = one == 1 ? (E *)in_local : (E *)in_global;
  IN_SPACE(generic, anywhere);
#else
  IN_SPACE(global, in_global);
  IN_SPACE(local, in_local);
  IN_SPACE(private, in_private);
#endif

  v = WIDE(vload)(0, constants + one);
  EACH(N) CHECK(LANE(E, v) == 1 + i);
  CHECK(vload_half(one, (constant half *)half_constants) == -2.5f);
  CHECK(WIDE(vloada_half)(one - 1, (constant half *)half_constants).y == -2.5f);

#if IS_FLOATING && SIZE > 2
  STORES_HALF(global, in_global, vstore_half, _rte, N, one, 0.5f, 0);
  STORES_HALF(global, in_global, vstore_half, _rtz, N, one, 0.75f, 0);
  STORES_HALF(global, in_global, vstorea_half, _rtn, ALIGNED_N, 0, 0.75f, 0);
#endif

#if N != 3
  // Only the low bits of a mask count.
  JOIN(MASK, 4) mask = (JOIN(MASK, 4))(N - 1, N, 2 * N + 1, -1) * (MASK)one;
  CHECK(all(shuffle(v, mask) == (JOIN(E, 4))(N, 1, 2, N)));
  CHECK(all(shuffle2(v, v + v, mask) == (JOIN(E, 4))(N, 2, 2, 2 * N)));
  CHECK(all(shuffle(v.s10, (WIDE(MASK))one) == (E)1));
#endif

  CHECK(any(v == (E)N) == 1 && any(v == (E)0) == 0 && all(v > (E)0) == 1 && all(v < (E)N) == 0);
  CHECK(any(-one) == 1 && all(one) == 0 && any((WIDE(int))one) == 0);
}
