// What both kinds of matrix product share. Each element of a result is the dot product of a row of
// the weights and a row of the inputs, and a bias may be added.

// Several matrices of inputs in a run may share one of weights.
INLINE uint3 weights_place(const layout *weights, const layout *result, uint3 place) {
  if (weights->size[2] * weights->size[3] == 1) return 0;
  return (uint3)(0, place.y / (result->size[2] / weights->size[2]),
                 place.z / (result->size[3] / weights->size[3]));
}
