// Images on the host, read and written as OpenCL's specification says, one step at a time.
#pragma once

#include <anydev/image.h>
#include <stdbool.h>
#include <stdint.h>

enum family { REALS, SIGNED, UNSIGNED }; // which of read_imagef, i and ui suits an image

struct picture {
  anydev_image_desc desc;
  unsigned char *bytes; // with no gaps
};

struct colour {
  double rgba[4];
};

enum family family_of(anydev_channel_type type);
size_t channel_count(anydev_channel_order order);
size_t channel_bytes(anydev_channel_type type);

// The dimensions that a sampler applies to. An array's layer is the coordinate after them.
int axes_of(anydev_image_type type);
int size_along(const struct picture *picture, int dimension);
size_t pixel_count(const struct picture *picture);

// Channels are counted through the whole picture. Each value is the number that is stored, before
// any scaling.
double stored_channel(const struct picture *picture, size_t index);
void store_channel(struct picture *picture, size_t index, double value);

// What write_image makes of a colour for one of a pixel's channels, before it rounds.
double written_channel(const struct picture *picture, struct colour colour, size_t channel);

// With ANYDEV_SAMPLER_ flags. If they have no address mode, the border lies outside the image.
struct colour sample(const struct picture *picture, unsigned sampler, const float point[4]);
