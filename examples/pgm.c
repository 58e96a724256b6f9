#include "pgm.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIDE = 1 << 20, MAX_PIXELS = 1 << 30, MAX_VALUE = 65535 };

static int read_outside_comments(FILE *file) {
  int character = getc(file);
  if (character != '#') return character;
  while (character != '\n' && character != '\r' && character != EOF) {
    character = getc(file);
  }
  return character;
}

// Also takes the one blank after the number. -1 if there is no number, or it is far too large.
static int read_number(FILE *file) {
  int character = read_outside_comments(file);
  while (isspace(character)) {
    character = read_outside_comments(file);
  }
  if (!isdigit(character)) return -1;
  int number = 0;
  for (; isdigit(character); character = read_outside_comments(file)) {
    number = number * 10 + character - '0';
    if (number > MAX_SIDE) return -1;
  }
  return isspace(character) || character == EOF ? number : -1;
}

static int read_binary_pixel(FILE *file, int max_value) {
  int high = max_value > 255 ? getc(file) : 0;
  int low = getc(file);
  return low == EOF ? -1 : high * 256 + low;
}

static const char *read_image(FILE *file, struct image *image) {
  int form = getc(file) == 'P' ? getc(file) : EOF;
  if (form != '5' && form != '2') return "it is not a PGM image, which starts with P5 or P2";
  image->width = read_number(file);
  image->height = read_number(file);
  image->max_value = read_number(file);
  if (image->width < 1 || image->height < 1) return "its width and height must be 1 to 1048576";
  if (image->max_value < 1 || image->max_value > MAX_VALUE) {
    return "its greatest value must be 1 to 65535";
  }
  size_t count = (size_t)image->width * (size_t)image->height;
  if (count > MAX_PIXELS) return "it has more than 2^30 pixels";
  image->pixels = malloc(count * sizeof *image->pixels);
  if (!image->pixels) return "out of memory";
  for (size_t i = 0; i < count; i++) {
    int pixel = form == '5' ? read_binary_pixel(file, image->max_value) : read_number(file);
    if (pixel < 0) return "it is truncated or damaged: a pixel is missing";
    if (pixel > image->max_value) return "a pixel is above the greatest value in the header";
    image->pixels[i] = (uint16_t)pixel;
  }
  return NULL;
}

const char *pgm_read(const char *path, struct image *image) {
  FILE *file = fopen(path, "rb");
  if (!file) return strerror(errno);
  const char *problem = read_image(file, image);
  fclose(file);
  return problem;
}

const char *pgm_write(const char *path, const struct image *image) {
  FILE *file = fopen(path, "wb");
  if (!file) return strerror(errno);
  fprintf(file, "P5\n%d %d\n%d\n", image->width, image->height, image->max_value);
  for (size_t i = 0; i < (size_t)image->width * (size_t)image->height; i++) {
    if (image->max_value > 255) putc(image->pixels[i] >> 8, file);
    putc(image->pixels[i] & 0xff, file);
  }
  bool failed = ferror(file);
  return fclose(file) != 0 || failed ? strerror(errno) : NULL;
}
