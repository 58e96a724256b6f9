// Folds the input with every kind of atomic, first within the group and then across groups.
enum { LOWEST, HIGHEST, ALL_BITS, ANY_BITS, PARITY, NEGATED_SUM, COUNTDOWN, FIELD_COUNT };

#define FOLD(into, field, operation, value) atomic_##operation(&(into)[field], value)

void add_float(volatile __global float *target, float amount) {
  union {
    unsigned int bits;
    float value;
  } seen, sum;
  seen.value = 0.0f;
  for (;;) {
    sum.value = seen.value + amount;
    const uint found = atomic_cmpxchg((volatile __global uint *)target, seen.bits, sum.bits);
    if (found == seen.bits) break;
    seen.bits = found;
  }
}

__kernel void statistics(__global const int *in, volatile __global int *out, __global float *sum) {
  volatile __local int group[FIELD_COUNT];
  const int id = get_local_id(0);
  if (id < FIELD_COUNT) {
    atomic_xchg(&group[id], id == LOWEST ? INT_MAX : id == HIGHEST ? INT_MIN : -(id == ALL_BITS));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const int value = in[get_global_id(0)];
  FOLD(group, LOWEST, min, value);
  FOLD(group, HIGHEST, max, value);
  FOLD(group, ALL_BITS, and, value | 0x50);
  FOLD(group, ANY_BITS, or, value & 0x0ff0);
  FOLD(group, PARITY, xor, value);
  FOLD(group, NEGATED_SUM, sub, value);
  atomic_dec(&out[COUNTDOWN]);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (id != 0) return;
  FOLD(out, LOWEST, min, group[LOWEST]);
  FOLD(out, HIGHEST, max, group[HIGHEST]);
  FOLD(out, ALL_BITS, and, group[ALL_BITS]);
  FOLD(out, ANY_BITS, or, group[ANY_BITS]);
  FOLD(out, PARITY, xor, group[PARITY]);
  FOLD(out, NEGATED_SUM, add, group[NEGATED_SUM]);
  add_float(sum, -0.5f * group[NEGATED_SUM]);
}
