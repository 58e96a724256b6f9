// The kernels that need cl_anydev_matrix. They are a program of their own, since not every device
// has that, and they only have the form for GPUs.
#define FOR_PROCESSORS 0
#include "team.h"

#include "formats.h"
#include "products.h"
#include "scores.h"
#include "sigmoids.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// A team's first four sub-groups multiply. With 32 lanes in each, those are all that it has.
#define CREW get_sub_group_id()
#define MULTIPLIES (4 * get_max_sub_group_size() == LANES || CREW < 4)

// Rows in local memory are 16 bytes longer than their data, so that they start in different banks.
#define HALF_PITCH(length) ((length) + 8)
#define FLOAT_PITCH(length) ((length) + 4)
#define FOR_MATRICES __attribute__((aligned(32)))

#include "matrix_attention.cl"
#include "matrix_matmul.cl"
