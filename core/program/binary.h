// The saved form of a program: the driver's binary, wrapped with a checksum and with the kernels'
// parameters, which many drivers cannot recover from a binary. docs/api.md has the layout.
#ifndef ANYDEV_CORE_PROGRAM_BINARY_H
#define ANYDEV_CORE_PROGRAM_BINARY_H

#include "base/text.h"
#include "core/program/program.h"

// Views into the bytes that were opened.
struct saved_program {
  struct slice payload;
  struct slice kernels;
};

// The caller frees `data`. A failure leaves both results alone.
anydev_status binary_save(const anydev_program *program, char **data, size_t *size);

// Whether the bytes claim to be a saved program, as against a driver's own binary.
bool binary_is_saved(const void *data, size_t size);

anydev_status binary_open(const anydev_device *device, const void *data, size_t size,
                          struct saved_program *saved);
anydev_status binary_restore_params(const struct saved_program *saved, anydev_program *program);

#endif
