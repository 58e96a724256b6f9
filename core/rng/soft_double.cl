// twister_ranged_f32 for a device that has no doubles: the same two roundings, in integers.
#if !HAS_FP64

// significand * 2^exponent, with the significand's top bit at bit 60 or 61.
struct soft {
  long significand;
  int exponent;
};

enum { EXPONENT_OF_ZERO = -4096 };

// The doubles come from floats, so none is subnormal.
static inline struct soft soft_of(ulong bits) {
  int biased = (int)(bits >> 52) & 0x7ff;
  long magnitude = (long)((bits & 0xfffffffffffffUL) | 1UL << 52) << 9;
  struct soft soft = {biased ? magnitude : 0, biased ? biased - 1084 : EXPONENT_OF_ZERO};
  if (bits >> 63) soft.significand = -soft.significand;
  return soft;
}

// To the nearest number of 53 bits, with ties to even.
static inline long rounded(long value) {
  int excess = 11 - (int)clz(abs(value));
  if (excess <= 0) return value;
  long step = 1L << excess;
  return (value + step / 2 - 1 + ((value >> excess) & 1)) & -step;
}

// What is shifted out leaves its trace in the last bit, so that a later rounding is right.
static inline long aligned(struct soft soft, int exponent) {
  int distance = min(exponent - soft.exponent, 62);
  return soft.significand >> distance | ((soft.significand & ((1L << distance) - 1)) != 0);
}

static inline struct soft times_unit(struct soft scale, uint word) {
  int zeros = (int)clz(word);
  ulong unit = (ulong)word << (32 + zeros);
  ulong factor = (ulong)scale.significand;
  struct soft product = {rounded((long)(mul_hi(unit, factor) | (unit * factor != 0))),
                         word ? scale.exponent - zeros : EXPONENT_OF_ZERO};
  return product;
}

static inline float twister_ranged_f32(uint word, const struct mapping *mapping) {
  struct soft product = times_unit(soft_of(mapping->scale), word);
  struct soft offset = soft_of(mapping->offset);
  int exponent = max(product.exponent, offset.exponent) + 1;
  long sum = rounded(aligned(product, exponent) + aligned(offset, exponent));
  return at_most_f32(ldexp((float)sum, exponent), mapping->most_f32);
}

#endif
