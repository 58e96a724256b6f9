// The ChaCha20 block function, a row of the state to a vector.
#define STEP(sum, addend, mixed, bits)          \
  do {                                          \
    sum += addend;                              \
    mixed = rotate(mixed ^ sum, (uint4)(bits)); \
  } while (0)

void quarter_rounds(uint4 *a, uint4 *b, uint4 *c, uint4 *d) {
  STEP(*a, *b, *d, 16);
  STEP(*c, *d, *b, 12);
  STEP(*a, *b, *d, 8);
  STEP(*c, *d, *b, 7);
}

__kernel void chacha(__constant uint *key, __global uint16 *blocks) {
  uint16 start = vload16(0, key);
  start.sc = get_global_id(0);
  uint4 a = start.s0123, b = start.s4567, c = start.hi.lo, d = start.hi.hi;
  for (int round = 0; round < 10; round++) {
    quarter_rounds(&a, &b, &c, &d);
    b = b.yzwx, c = c.zwxy, d = shuffle(d, (uint4)(3, 0, 1, 2));
    quarter_rounds(&a, &b, &c, &d);
    b.yzwx = b, c.zwxy = c, d.wxyz = d;
  }
  blocks[get_global_id(0)] = start + (uint16)(a, b, c, d);
}
