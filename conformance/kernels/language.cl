// What kernels in OpenCL C can count on. language_cases.c runs these.

uint place(uint d) {
  if (get_group_id(d) * get_local_size(d) + get_local_id(d) != get_global_id(d)) return 9999;
  if (get_num_groups(d) * get_local_size(d) != get_global_size(d)) return 9999;
  return get_global_id(d);
}

kernel void places(global uint *out, global uint *shape) {
  uint at = (place(2) * get_global_size(1) + place(1)) * get_global_size(0) + place(0);
  if (at < 720) out[at] = at + get_work_dim();
  if (at == 0) *shape = get_local_size(0) * 100 + get_local_size(1) * 10 + get_local_size(2);
}

typedef struct {
  char tag;
  long big;
  float scale[4];
} record;

kernel void values(global long *out, char a, short b, long c, float d, record e,
                   global int *absent) {
  out[0] = a;
  out[1] = b;
  out[2] = c;
  out[3] = d * 4;
  out[4] = e.tag + e.big + (long)e.scale[2];
  out[5] = absent == 0;
}

kernel void locals(global uint *out, local uint *first, local volatile uint *second) {
  first[get_local_id(0)] = get_global_id(0);
  second[get_local_id(0)] = 10;
  out[get_global_id(0)] = first[get_local_id(0)] + second[get_local_id(0)];
}

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void in_eights(global uint *out) {
  out[get_global_id(0)] = get_global_id(0) + get_local_size(0);
}

kernel void follow(global ulong *link) {
  *(global uint *)*link = 42;
}

kernel void atomics(global uint *out) {
  atomic_inc(out);
  atomic_max(out + 1, (uint)get_global_id(0) + 2);
}

// ---- Each expression is true. `one` is 1, but the compiler cannot know that.

#define CHECK(expression) \
  if (!(expression)) *failed_line = __LINE__

__constant int table[] = {2, 3, 5};

struct pair {
  int new, class;
};

int twice(int);

static inline int sum(const struct pair *this) {
  return this->new + twice(this->class);
}

int twice(int x) {
  return 2 * x;
}

uint lane(void) {
  return get_global_id(0);
}

__kernel void scalars(__global uint *restrict failed_line, const int one) {
  struct pair pair = {one, table[one]};
  CHECK(sum(&pair) == 7 && lane() == 0);
  CHECK(one << (32 + one) == 2 && (long)one << (64 + one) == 2 && -8 >> (32 + one) == -4);
  uint bits = 3;
  bits <<= 33 * one;
  bits >>= one + 32;
  CHECK(bits == 3);
  CHECK((char)(200 * one) < 0 && sizeof(long) == 8);
  CHECK(min(one, 4) == 1 && max(2u, (uint)one) == 2 && clamp(9 * one, 0, 4) == 4);
  CHECK(abs(-5 * one) == 5u && abs_diff(one, -3) == 4);
  CHECK(rotate(0x80000001u, (uint)one) == 3 && clz(one) == 31 && clz((uchar)one) == 7);
  CHECK(popcount(-one) == 32 && mul_hi(0x80000000u, 4u * one) == 2 && mad24(one, 2, 3) == 5);
  CHECK(fabs(sqrt(16.0f * one) - 4) < 1e-5f && fabs(exp(log(3.0f * one)) - 3) < 1e-4f);
  CHECK(fabs(sin(M_PI_2_F * one) - 1) < 1e-5f && fabs(pow(2.0f, 3.0f * one) - 8) < 1e-4f);
  CHECK(fmin(NAN, (float)one) == 1 && fmax((float)one, NAN) == 1 && isnan(NAN * one));
  CHECK(floor(-1.5f * one) == -2 && mix(2.0f, 4.0f, 0.5f * one) == 3 && select(5, 6, one) == 6);
  CHECK(as_uint((float)one) == 0x3f800000 && convert_int(2.9f * one) == 2);
}
