// Tones RGBA pixels. The weights are exact in binary, so the rounding is too.
constant float4 tones[3] = {{0.390625f, 0.765625f, 0.1875f, 0.0f},
                            {0.34375f, 0.6875f, 0.171875f, 0.0f},
                            {0.265625f, 0.53125f, 0.125f, 0.0f}};

kernel void sepia(global const uchar4 *in, global uchar4 *out) {
  const size_t i = get_global_id(0);
  const float4 colour = convert_float4(in[i]);
  const float3 toned =
      (float3)(dot(colour, tones[0]), dot(colour, tones[1]), dot(colour, tones[2]));
  out[i] = in[i];
  out[i].xyz = convert_uchar3_sat_rte(toned);
}
