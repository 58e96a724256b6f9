// The other user of the OpenCL driver, whom the cases share memory and queues with.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <clblast_c.h>

#include "conformance/suite.h"

// Each ends with a NULL name.
extern const struct behaviour export_cases[], import_cases[];

#define EXPECT_CL(call) EXPECT_EQUAL(-(call), CL_SUCCESS)

anydev_native_device native_of(const struct fixture *fixture);
bool uses_model(const struct fixture *fixture, const char *model);

enum { SIDE = 24, CELLS = SIDE * SIDE, MATRIX_BYTES = CELLS * sizeof(float) };

// Has CLBlast multiply matrices that anydev's commands write before it and read after it, with no
// wait in between, and checks the product.
void expect_sgemm(const struct fixture *fixture, anydev_queue *queue, float *a, float *b, float *c);
