// What the kernels and the code that launches them agree on. This is both C and OpenCL C.
#ifndef GGML_ANYDEV_SHARED_H
#define GGML_ANYDEV_SHARED_H

#ifdef __OPENCL_C_VERSION__
typedef ulong byte_count;
#else
#include <stdint.h>
typedef uint64_t byte_count;
#endif

// Each has a ggml type of the same name.
#define EACH_FLOAT_FORMAT(X) X(F32) X(F16) X(BF16)
#define EACH_SIMPLE_QUANT(X) X(Q4_0) X(Q4_1) X(Q5_0) X(Q5_1) X(Q8_0)
#define EACH_K_QUANT(X) X(Q2_K) X(Q3_K) X(Q4_K) X(Q5_K) X(Q6_K)
#define EACH_UNSIGNED_QUANT(X) X(Q4_0) X(Q4_1) X(Q5_0) X(Q5_1) EACH_K_QUANT(X)
#define EACH_WEIGHT_FORMAT(X) EACH_FLOAT_FORMAT(X) EACH_SIMPLE_QUANT(X) EACH_K_QUANT(X)
#define EACH_MATRIX_FORMAT(X) X(F16) EACH_SIMPLE_QUANT(X) EACH_K_QUANT(X) // halves can hold them

#define AS_FORMAT(name) name,
enum format { EACH_WEIGHT_FORMAT(AS_FORMAT) I32, I64, NO_FORMAT };

// How many weights of a row a GPU's lane takes at once, if they meet floats or rounded inputs.
#define RUN_LENGTH 16
#define PORTION_LENGTH(format) ((format) >= Q2_K && (format) <= Q5_K ? 64 : 32)

// Where a tensor lies in its buffer. Dimension 0 runs along a row, and strides are in bytes.
typedef struct {
  byte_count offset;
  byte_count stride[4];
  unsigned size[4];
  int format;
  int unused;
} layout;

// What `map` makes of one element of each operand, and of two constants.
enum formula {
  COPY,
  FILL,
  ADD,
  SUBTRACT,
  MULTIPLY,
  DIVIDE,
  SCALE,
  CLAMP,
  SQUARE,
  ROOT,
  LOGARITHM,
  SINE,
  COSINE,
  EXPONENTIAL,
  ABSOLUTE,
  SIGN,
  NEGATE,
  STEP,
  TANH,
  SIGMOID,
  SOFTPLUS,
  RELU,
  SILU,
  GELU,
  GELU_ERF,
  GELU_QUICK,
  SWIGLU_OAI,
  NO_FORMULA
};

// One of up to three products of the same inputs, which has `team_count` teams. Their tensors
// differ only in where they lie, and in the number of rows of the weights.
typedef struct {
  byte_count result, result_stride, weights, bias;
  unsigned rows, team_count;
} sibling;

typedef struct {
  sibling each[3];
} siblings;

enum norm { STANDARD_NORM, RMS_NORM, L2_NORM };

// Attention with linear biases gives each head a slope. With `most` at 0, all are 1.
typedef struct {
  float scale;
  float most_bias;
  float cap; // of the scores, or 0
} scoring;

enum sectioning { ONE_POSITION, SECTIONS_IN_TURN, SECTIONS_INTERLEAVED, SECTIONS_RESTARTING };

typedef struct {
  unsigned first, pairs;  // of the elements that turn
  unsigned step, partner; // from one pair to the next, and within a pair
  float decay;            // of the frequency, from one pair to the next
  float frequency_scale, extrapolation, ramp_start, ramp_length, magnitude;
  int sectioning;
  unsigned sections[4];
} rotation;

// Across a row of an image, and then down.
typedef struct {
  int size[2], step[2], padding[2], dilation[2];
} window;

enum {
  MAP_CHUNK = 1024,            // elements of a row for one group
  MOVE_CHUNK = 4096,           // likewise
  MATVEC_ROWS = 4,             // of the weights, for one group
  SPAN_LENGTH = 256,           // inputs are rounded for quantised weights in whole spans
  ROUNDED_BYTES = 512,         // for each of those
  TILE_ROWS = 64,              // of the weights, for one group of a matrix product
  PROCESSOR_TILE_HEIGHT = 264, // the most rows of inputs for such a group
  GPU_TILE_HEIGHT = 64,
  GPU_KEY_BATCH = 32,
  GPU_COLUMNS = 128,  // of the values, for one launch
  STRIP_QUERIES = 16, // for one group of a processor, which has a piece of them
  MAX_HEAD_SIZE = 576,
  MAX_STATE_SIZE = 128 // of a recurrent head
};

// On tensor cores.
enum {
  MATRIX_TILE_HEIGHT = 128,
  MATRIX_DEPTH = 64, // a row of the inputs is filled up with zeros to a whole number of these
  WIDE_TILE_ROWS = 128,
  MATRIX_QUERIES = 64,  // for one group
  MATRIX_COLUMNS = 128, // of the values, likewise
  MATRIX_KEYS = 32,     // in a batch, of which there is a whole number
  MAX_MATRIX_HEAD_SIZE = 256
};

#define MATRIX_STAGE_BYTES(width) ((MATRIX_TILE_HEIGHT + (size_t)(width)) * (MATRIX_DEPTH + 8) * 2)

#endif
