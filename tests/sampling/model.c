#include "model.h"

#include <math.h>
#include <string.h>

static const struct {
  enum family family;
  size_t bytes;
  double lowest, highest;
  bool is_scaled; // by the highest
} types[] = {
    [ANYDEV_CHANNEL_UNORM8] = {REALS, 1, 0, UINT8_MAX, true},
    [ANYDEV_CHANNEL_UNORM16] = {REALS, 2, 0, UINT16_MAX, true},
    [ANYDEV_CHANNEL_SNORM8] = {REALS, 1, INT8_MIN, INT8_MAX, true},
    [ANYDEV_CHANNEL_SNORM16] = {REALS, 2, INT16_MIN, INT16_MAX, true},
    [ANYDEV_CHANNEL_UINT8] = {UNSIGNED, 1, 0, UINT8_MAX, false},
    [ANYDEV_CHANNEL_UINT16] = {UNSIGNED, 2, 0, UINT16_MAX, false},
    [ANYDEV_CHANNEL_UINT32] = {UNSIGNED, 4, 0, UINT32_MAX, false},
    [ANYDEV_CHANNEL_INT8] = {SIGNED, 1, INT8_MIN, INT8_MAX, false},
    [ANYDEV_CHANNEL_INT16] = {SIGNED, 2, INT16_MIN, INT16_MAX, false},
    [ANYDEV_CHANNEL_INT32] = {SIGNED, 4, INT32_MIN, INT32_MAX, false},
    [ANYDEV_CHANNEL_HALF] = {REALS, 2, 0, 0, false},
    [ANYDEV_CHANNEL_FLOAT] = {REALS, 4, 0, 0, false},
};

// The letters of the channels in memory, and those that a kernel sees.
static const struct {
  const char *stored, *seen;
} orders[] = {
    [ANYDEV_CHANNELS_R] = {"r", "r001"},         [ANYDEV_CHANNELS_A] = {"a", "000a"},
    [ANYDEV_CHANNELS_RG] = {"rg", "rg01"},       [ANYDEV_CHANNELS_RGBA] = {"rgba", "rgba"},
    [ANYDEV_CHANNELS_BGRA] = {"bgra", "rgba"},   [ANYDEV_CHANNELS_ARGB] = {"argb", "rgba"},
    [ANYDEV_CHANNELS_INTENSITY] = {"i", "iiii"}, [ANYDEV_CHANNELS_LUMINANCE] = {"l", "lll1"},
};

enum family family_of(anydev_channel_type type) {
  return types[type].family;
}

size_t channel_count(anydev_channel_order order) {
  return strlen(orders[order].stored);
}

size_t channel_bytes(anydev_channel_type type) {
  return types[type].bytes;
}

int axes_of(anydev_image_type type) {
  if (type == ANYDEV_IMAGE_3D) return 3;
  return type == ANYDEV_IMAGE_2D || type == ANYDEV_IMAGE_2D_ARRAY ? 2 : 1;
}

int size_along(const struct picture *picture, int dimension) {
  const anydev_image_desc *desc = &picture->desc;
  return (int)(size_t[]){desc->width, desc->height, desc->depth}[dimension];
}

size_t pixel_count(const struct picture *picture) {
  return picture->desc.width * picture->desc.height * picture->desc.depth;
}

// ---- Channels

static double from_half(uint32_t bits) {
  int exponent = (int)(bits >> 10 & 31);
  int digits = (int)(bits & 1023);
  double size = exponent ? ldexp(1024 + digits, exponent - 25) : ldexp(digits, -24);
  if (exponent == 31) size = digits ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
}

// For a value that a half can hold.
static uint32_t to_half(double value) {
  int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
  uint32_t size = (uint32_t)(exponent + 14) * 1024 + (uint32_t)ldexp(fabs(value), 10 - exponent);
  return value < 0 ? size | 0x8000 : size;
}

union word {
  uint32_t bits;
  float real;
};

double stored_channel(const struct picture *picture, size_t index) {
  anydev_channel_type type = picture->desc.channel_type;
  union word word = {0};
  memcpy(&word, picture->bytes + index * types[type].bytes, types[type].bytes);
  if (type == ANYDEV_CHANNEL_FLOAT) return word.real;
  if (type == ANYDEV_CHANNEL_HALF) return from_half(word.bits);
  return word.bits > types[type].highest ? word.bits + 2 * types[type].lowest : word.bits;
}

void store_channel(struct picture *picture, size_t index, double value) {
  anydev_channel_type type = picture->desc.channel_type;
  union word word = {(uint32_t)(int64_t)value};
  if (type == ANYDEV_CHANNEL_FLOAT) word.real = (float)value;
  if (type == ANYDEV_CHANNEL_HALF) word.bits = to_half(value);
  memcpy(picture->bytes + index * types[type].bytes, &word, types[type].bytes);
}

double written_channel(const struct picture *picture, struct colour colour, size_t channel) {
  const char *seen = orders[picture->desc.channel_order].seen;
  double value =
      colour.rgba[strchr(seen, orders[picture->desc.channel_order].stored[channel]) - seen];
  anydev_channel_type type = picture->desc.channel_type;
  if (type == ANYDEV_CHANNEL_FLOAT || type == ANYDEV_CHANNEL_HALF) return value;
  if (types[type].is_scaled) value = isnan(value) ? 0 : (float)(value * types[type].highest);
  return fmin(fmax(value, types[type].lowest), types[type].highest);
}

// ---- Sampling

static struct colour pixel_at(const struct picture *picture, const int at[3]) {
  bool is_border = false;
  size_t pixel = 0;
  for (int i = 2; i >= 0; i--) {
    is_border |= at[i] < 0 || at[i] >= size_along(picture, i);
    pixel = pixel * (size_t)size_along(picture, i) + (size_t)at[i];
  }
  const char *stored = orders[picture->desc.channel_order].stored;
  const char *seen = orders[picture->desc.channel_order].seen;
  anydev_channel_type type = picture->desc.channel_type;
  struct colour colour = {{0, 0, 0, seen[3] == '1'}};
  for (int i = 0; i < 4 && !is_border; i++) {
    const char *letter = strchr(stored, seen[i]);
    if (!letter) continue;
    double value = stored_channel(picture, pixel * strlen(stored) + (size_t)(letter - stored));
    colour.rgba[i] = types[type].is_scaled ? fmax(-1, value / types[type].highest) : value;
  }
  return colour;
}

static int clamped(float value, int lowest, int highest) {
  return (int)fminf(fmaxf(value, (float)lowest), (float)highest);
}

// The two pixels along one axis, and the share of the second.
struct pair {
  int at[2];
  float share;
};

static struct pair find_pair(unsigned sampler, float s, int size) {
  if (sampler & ANYDEV_SAMPLER_REPEAT) s -= floorf(s);
  if (sampler & ANYDEV_SAMPLER_MIRRORED_REPEAT) s = fabsf(s - 2 * rintf(s / 2));
  volatile float scaled = sampler & ANYDEV_SAMPLER_NORMALIZED ? s * (float)size : s; // not fused
  float u = sampler & ANYDEV_SAMPLER_LINEAR ? scaled - 0.5F : scaled;
  struct pair pair = {.share = sampler & ANYDEV_SAMPLER_LINEAR ? u - floorf(u) : 0};
  bool keeps_inside = sampler & (ANYDEV_SAMPLER_CLAMP_TO_EDGE | ANYDEV_SAMPLER_MIRRORED_REPEAT);
  for (int i = 0; i < 2; i++) {
    float whole = floorf(u) + (float)i;
    pair.at[i] = keeps_inside ? clamped(whole, 0, size - 1) : clamped(whole, -1, size);
    if (sampler & ANYDEV_SAMPLER_REPEAT) pair.at[i] = (pair.at[i] + size) % size;
  }
  return pair;
}

struct colour sample(const struct picture *picture, unsigned sampler, const float point[4]) {
  int axes = axes_of(picture->desc.type);
  struct pair pairs[3];
  int at[3] = {0};
  for (int i = 0; i < axes; i++) {
    pairs[i] = find_pair(sampler, point[i], size_along(picture, i));
  }
  if (axes < 3) at[axes] = clamped(rintf(point[axes]), 0, size_along(picture, axes) - 1);
  struct colour sum = {{0}};
  for (int corner = 0; corner < (sampler & ANYDEV_SAMPLER_LINEAR ? 1 << axes : 1); corner++) {
    double weight = 1;
    for (int i = 0; i < axes; i++) {
      at[i] = pairs[i].at[corner >> i & 1];
      weight *= corner >> i & 1 ? pairs[i].share : 1 - (double)pairs[i].share;
    }
    struct colour part = pixel_at(picture, at);
    for (int i = 0; i < 4; i++) {
      sum.rgba[i] += weight * part.rgba[i];
    }
  }
  return sum;
}
