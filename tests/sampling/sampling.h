// What the cases of images share.
#pragma once

#include "corpus/corpus.h"
#include "model.h"
#include "probes.h"

enum { IMAGE_TYPE_COUNT = 6, ORDER_COUNT = 8, CHANNEL_TYPE_COUNT = 12 };

// An image on the device, and its twin on the host.
struct subject {
  const struct fixture *fixture;
  struct picture picture;
  anydev_image *image;
  char name[80];
};

// A colour or a coordinate, as the kernels have it.
union quad {
  float reals[4];
  int32_t integers[4];
  uint32_t naturals[4];
};

// Whether anydev's own built-ins run there. They are held to what the docs promise, and a driver
// only to what OpenCL does.
bool is_ours(const struct fixture *fixture);

// Faults of PoCL 3.1 in the read of a channel, or in a write, which has no sampler. Intel's runtime
// has none of them.
bool is_known_fault(const struct subject *subject, unsigned sampler, int channel);

// The image has random pixels. Returns false if the device cannot give it that access.
bool open_subject(struct subject *subject, const struct fixture *fixture, anydev_image_desc desc,
                  unsigned access);
void close_subject(struct subject *subject);

// Its sizes are small, and differ from each other and from those of a vector.
anydev_image_desc small_image(anydev_image_type type, anydev_channel_order order,
                              anydev_channel_type channel_type);

// Checks a small image of each format that the device has, and prints how many that was.
void for_each_format(const struct fixture *fixture, anydev_image_type type, unsigned access,
                     void (*check)(struct subject *subject, void *context), void *context);

// The kernel of probes.cl that has this prefix.
anydev_kernel *probe_for(const struct fixture *fixture, const char *prefix, anydev_image_type type);

// A range of `count` work-items along x, or else along y.
anydev_range line_of(size_t count, bool is_along_y);

double number_in(const union quad *colour, enum family family, int channel);
float random_between(float low, float high);

void check_reads(struct fixture *fixture, anydev_image_type type);
void check_writes(struct fixture *fixture, anydev_image_type type);
extern const struct behaviour use_cases[]; // ends with a NULL name
