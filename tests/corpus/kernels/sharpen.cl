// Sharpens three frames' median against their neighbours' mean, in saturating bytes.
__kernel void sharpen(__global const uchar16 *frames, __global uchar16 *out, uchar floor_level) {
  const size_t i = get_global_id(0), n = get_global_size(0);
  const uchar16 a = frames[i], b = frames[n + i], c = frames[2 * n + i];
  const uchar16 median = max(min(a, b), min(max(a, b), c));
  const uchar16 mean = rhadd(a, c);
  const uchar16 sharp = sub_sat(add_sat(median, sub_sat(median, mean)), sub_sat(mean, median));
  out[i] = select(sharp, ~sharp, sharp < floor_level);
}
