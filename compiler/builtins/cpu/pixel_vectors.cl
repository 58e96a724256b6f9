// The functions of pixels.h for 8 work-items at once, which cpu/pixels.cpp calls in their place.
#define LANES 8
#include "compiler/builtins/pixel_formats.h"

#define UNALIGNED(Type) typedef Type __attribute__((aligned(1))) Unaligned_##Type;
UNALIGNED(uchar8) UNALIGNED(ushort8) UNALIGNED(uint8) UNALIGNED(ulong8)
#define RUN(Type, place) (*(global Unaligned_##Type *)(place))

#define FOR_LANES(F, ...)                                                     \
  F(0, __VA_ARGS__), F(1, __VA_ARGS__), F(2, __VA_ARGS__), F(3, __VA_ARGS__), \
  F(4, __VA_ARGS__), F(5, __VA_ARGS__), F(6, __VA_ARGS__), F(7, __VA_ARGS__)

// Whether the pixels follow each other in a row of the image.
HELPER bool is_run(View view, uint8 x, uint8 y, uint8 z) {
  uint8 strays = (x - (uint8)(0, 1, 2, 3, 4, 5, 6, 7) ^ x.s0) | (y ^ y.s0) | (z ^ z.s0);
  return !__builtin_reduce_or(strays) && is_inside(view, x.s0, y.s0, z.s0) &&
         x.s0 + LANES <= view->width;
}

// Transposes each half of the planes, in shuffles that are one instruction each. Planes that have
// pixels (0, 4), (1, 5), (2, 6) and (3, 7) become those of each word, and the other way round.
HELPER Planes transpose(Planes all) {
#define SHUFFLE(one, other, a, b, c, d)                                       \
  __builtin_shufflevector(one, other, a, b, c, d, a + 4, b + 4, c + 4, d + 4)
  Plane low_01 = SHUFFLE(all.FIRST, all.SECOND, 0, 8, 1, 9);
  Plane high_01 = SHUFFLE(all.FIRST, all.SECOND, 2, 10, 3, 11);
  Plane low_23 = SHUFFLE(all.THIRD, all.FOURTH, 0, 8, 1, 9);
  Plane high_23 = SHUFFLE(all.THIRD, all.FOURTH, 2, 10, 3, 11);
  return (Planes)(SHUFFLE(low_01, low_23, 0, 1, 8, 9), SHUFFLE(low_01, low_23, 2, 3, 10, 11),
                  SHUFFLE(high_01, high_23, 0, 1, 8, 9), SHUFFLE(high_01, high_23, 2, 3, 10, 11));
}

// ---- Reading

// These take a macro that gives a lane's address.
#define LOAD(lane, Type, PLACE) *(const global Type *)PLACE(lane)
#define LOAD_PAIR(lane, PLACE) LOAD(lane, uint4, PLACE), LOAD(lane + 4, uint4, PLACE)
#define LOAD_WIDEST(PLACE)                                                          \
  transpose((Planes)(LOAD_PAIR(0, PLACE), LOAD_PAIR(1, PLACE), LOAD_PAIR(2, PLACE), \
                     LOAD_PAIR(3, PLACE)))

HELPER Planes planes_of(uint8 words) {
  return (Planes)(words, (uint8)0, (uint16)0);
}

HELPER Planes planes_of(ulong8 pairs) {
  return (Planes)(AS(uint16, pairs).even, AS(uint16, pairs).odd, (uint16)0);
}

HELPER Planes load_run(const global uchar *start, uint pixel_bytes) {
#define IN_RUN(lane) (start + 16 * (lane))
  if (pixel_bytes == 16) return LOAD_WIDEST(IN_RUN);
  if (pixel_bytes == 4) return planes_of(RUN(uint8, start));
  if (pixel_bytes == 8) return planes_of(RUN(ulong8, start));
  if (pixel_bytes == 2) return planes_of(CONVERT(uint8, RUN(ushort8, start)));
  return planes_of(CONVERT(uint8, RUN(uchar8, start)));
}

// A lane that is outside the image loads the first pixel, and is then cleared.
HELPER Planes load_each(View view, uint8 x, uint8 y, uint8 z) {
  uint pixel_bytes = view->pixel_bytes;
  uint8 inside = AS(uint8, (x < view->width) & (y < view->height) & (z < view->depth));
  ulong8 places = view->address + CONVERT(ulong8, z & inside) * view->slice_pitch +
                  CONVERT(ulong8, y & inside) * view->row_pitch +
                  CONVERT(ulong8, x & inside) * pixel_bytes;
#define OWN(lane) places[lane]
  Planes bytes;
  switch (pixel_bytes) {
    case 16: bytes = LOAD_WIDEST(OWN); break;
    case 8: bytes = planes_of((ulong8)(FOR_LANES(LOAD, ulong, OWN))); break;
    case 4: bytes = planes_of((uint8)(FOR_LANES(LOAD, uint, OWN))); break;
    case 2: bytes = planes_of((uint8)(FOR_LANES(LOAD, ushort, OWN))); break;
    default: bytes = planes_of((uint8)(FOR_LANES(LOAD, uchar, OWN)));
  }
  return bytes & (Planes)(inside, inside, inside, inside);
}

__attribute__((noinline)) Planes __anydev_read_pixels(View view, uint8 x, uint8 y, uint8 z) {
  uint size = view->pixel_bytes;
  Planes bytes = is_run(view, x, y, z) ? load_run(place_of(view, x.s0, y.s0, z.s0, size), size)
                                       : load_each(view, x, y, z);
  return decode(bytes, view->order, view->type);
}

// ---- Writing

HELPER void store_run(global uchar *start, uint pixel_bytes, Planes bytes) {
  switch (pixel_bytes) {
    case 16: {
      Planes pairs = transpose(bytes);
      RUN(uint8, start) = (uint8)(pairs.FIRST.lo, pairs.SECOND.lo);
      RUN(uint8, start + 32) = (uint8)(pairs.THIRD.lo, pairs.FOURTH.lo);
      RUN(uint8, start + 64) = (uint8)(pairs.FIRST.hi, pairs.SECOND.hi);
      RUN(uint8, start + 96) = (uint8)(pairs.THIRD.hi, pairs.FOURTH.hi);
      break;
    }
    case 8:
      RUN(ulong8, start) = CONVERT(ulong8, bytes.FIRST) | CONVERT(ulong8, bytes.SECOND) << 32;
      break;
    case 4: RUN(uint8, start) = bytes.FIRST; break;
    case 2: RUN(ushort8, start) = CONVERT(ushort8, bytes.FIRST); break;
    default: RUN(uchar8, start) = CONVERT(uchar8, bytes.FIRST);
  }
}

__attribute__((noinline)) void __anydev_write_pixels(View view, uint8 x, uint8 y, uint8 z, uint8 r,
                                                     uint8 g, uint8 b, uint8 a) {
  uint size = view->pixel_bytes;
  Planes bytes = encode((Planes)(r, g, b, a), view->order, view->type);
  if (is_run(view, x, y, z)) {
    store_run(place_of(view, x.s0, y.s0, z.s0, size), size, bytes);
    return;
  }
#pragma nounroll
  for (int i = 0; i < LANES; i++) {
    if (!is_inside(view, x[i], y[i], z[i])) continue;
    uint4 own = (uint4)(bytes.FIRST[i], bytes.SECOND[i], bytes.THIRD[i], bytes.FOURTH[i]);
    store_bytes(place_of(view, x[i], y[i], z[i], size), size, own);
  }
}
