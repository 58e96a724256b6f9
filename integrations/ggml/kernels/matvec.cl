// Products with few rows of inputs, as in generating a token. Reading the weights takes the time.

// The lanes that share four rows of the weights. On a GPU, they are 8 or a multiple of 32.
typedef struct {
  uint lane, size;
  uint number, count; // among those of its product
} crew;

INLINE crew own_crew(uint size, uint team, uint team_count) {
  if (FOR_PROCESSORS) return (crew){0, 1, team, team_count};
  uint bits = popcount(size - 1);
  return (crew){LANE & (size - 1), size, (team * LANES + LANE) >> bits, team_count * LANES >> bits};
}

// Leaves the crew's sums in eight parts, at its start in `room`.
INLINE void gather_sums(crew own, float4 sums, local float4 *room) {
  room[LANE] = sums;
  MEET();
  if (own.lane < 8 && own.size > 8) {
    sums = 0;
    ROLLED for (uint i = LANE; i < LANE + own.size; i += 32) {
      sums += room[i] + room[i + 8] + (room[i + 16] + room[i + 24]);
    }
    room[LANE] = sums;
  }
  MEET();
}

INLINE float crew_sum(crew own, float4 sums, local const float4 *room, uint r) {
  if (FOR_PROCESSORS) return r == 0 ? sums.x : r == 1 ? sums.y : r == 2 ? sums.z : sums.w;
  local const float *parts = (local const float *)(room + LANE - own.lane) + r;
  return (parts[0] + parts[4] + (parts[8] + parts[12])) +
         (parts[16] + parts[20] + (parts[24] + parts[28]));
}

// The rest of each row, from `first` on, an element at a time.
INLINE float4 dot_singly(int format, global const uchar **rows, uint first, uint length,
                         global const float *input, crew own) {
  float sums[MATVEC_ROWS] = {0};
  ROLLED for (uint i = first + own.lane; i < length; i += own.size) {
    UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
      sums[r] += read_one(format, rows[r] + i * element_bytes(format)) * input[i];
    }
  }
  return (float4)(sums[0], sums[1], sums[2], sums[3]);
}

// Each has dot_floats and dot_codes, and the kernel round_inputs, whose layout dot_codes knows.
#if FOR_PROCESSORS
#include "processor_dots.h"
#else
#include "gpu_dots.h"
#endif

// A crew's rows are far apart, and those of the next crew follow each. So the weights are read in a
// few long streams, which a processor can fetch ahead.
INLINE uint own_row(crew own, uint number) {
  return own.number + number * own.count;
}

// With gates, a crew has two rows of the weights and then the same two of the gates.
INLINE void find_rows(global const uchar **rows, const layout *weights, global const uchar *matrix,
                      global const uchar *gates, crew own) {
  UNROLL for (uint r = 0; r < MATVEC_ROWS; r++) {
    bool is_gate = gates && r >= MATVEC_ROWS / 2;
    uint row = min(own_row(own, is_gate ? r - MATVEC_ROWS / 2 : r), weights->size[1] - 1);
    rows[r] = (is_gate ? gates : matrix) + row * weights->stride[1];
  }
}

// With `experts`, each row of the result names its matrix of weights, and is 0 if there is none.
// Only a GPU takes `gates`, which are laid out as the weights are, and go through `formula`.
#define MATVEC_PARAMETERS                                                                   \
  OUTPUT(result), INPUT(weights), INPUT(inputs), INPUT(bias), INPUT(experts), INPUT(gates), \
      int formula

INLINE void multiply_vector(int format, MATVEC_PARAMETERS, crew own, local float4 *room) {
  bool is_gated = !FOR_PROCESSORS && gates_data;
  uint3 place = own_place(&result);
  uint3 matrix = experts_data
                     ? (uint3)(0, ((global const uint *)ROW(experts, place.yzz))[place.x], 0)
                     : weights_place(&weights, &result, place);
  float4 sums = 0;
  if (matrix.y < weights.size[2]) {
    global const uchar *rows[MATVEC_ROWS];
    find_rows(rows, &weights, ROW(weights, matrix), is_gated ? ROW(gates, matrix) : 0, own);
    global const uchar *input = ROW(inputs, place);
    sums = is_quantised(format)
               ? dot_codes(format, rows, weights.size[0], input, inputs.format != F32, own)
               : dot_floats(format, rows, &weights, &inputs, input, own);
  }
  if (!FOR_PROCESSORS) gather_sums(own, sums, room);
  ROLLED for (uint r = own.lane; r < (is_gated ? MATVEC_ROWS / 2 : MATVEC_ROWS); r += own.size) {
    uint row = own_row(own, r);
    if (row >= result.size[0]) return;
    float sum = crew_sum(own, sums, room, r);
    if (is_gated) sum *= gate_factor(formula, crew_sum(own, sums, room, r + MATVEC_ROWS / 2));
    if (bias_data) sum += ((global const float *)ROW(bias, place))[row];
    ((global float *)ROW(result, place))[row] = sum;
  }
}

#define MATVEC(format)                                                                       \
  TEAM_KERNEL matvec_##format(MATVEC_PARAMETERS, uint crew_size) {                           \
    local float4 room[LANES];                                                                \
    multiply_vector(format, result_data, result, weights_data, weights, inputs_data, inputs, \
                    bias_data, bias, experts_data, experts, gates_data, gates, formula,      \
                    own_crew(crew_size, get_group_id(0), get_num_groups(0)), room);          \
  }
EACH_WEIGHT_FORMAT(MATVEC)

#if !FOR_PROCESSORS
#define SIBLINGS_PARAMETERS \
  OUTPUT(result), INPUT(weights), INPUT(inputs), INPUT(bias), const siblings all, uint crew_size

INLINE void multiply_siblings(int format, SIBLINGS_PARAMETERS, local float4 *room) {
  uint team = get_group_id(0);
  layout own_result = result, own_weights = weights, own_bias = bias, none = {0};
  uint team_count = turn_to_sibling(&all, &team, &own_result, &own_weights, &own_bias);
  multiply_vector(format, result_data, own_result, weights_data, own_weights, inputs_data, inputs,
                  bias_data, own_bias, 0, none, 0, none, NO_FORMULA,
                  own_crew(crew_size, team, team_count), room);
}

#define SIBLINGS(format)                                                                       \
  TEAM_KERNEL siblings_##format(SIBLINGS_PARAMETERS) {                                         \
    local float4 room[LANES];                                                                  \
    multiply_siblings(format, result_data, result, weights_data, weights, inputs_data, inputs, \
                      bias_data, bias, all, crew_size, room);                                  \
  }
EACH_WEIGHT_FORMAT(SIBLINGS)
#endif
