// Reading and writing grey-scale Netpbm images. Both return what went wrong, or NULL.
#ifndef PGM_H
#define PGM_H

#include <stdint.h>

struct image {
  int width, height;
  int max_value;
  uint16_t *pixels; // row by row; the caller frees them, even after a failure
};

// Takes the binary (P5) and the plain (P2) form, with 8 or 16 bits.
const char *pgm_read(const char *path, struct image *image);
const char *pgm_write(const char *path, const struct image *image);

#endif
