// Edge strength of eight grey pixels a work-item, from unaligned loads. The input has a border.
#define ROW(dy, dx) convert_short8(vload8(0, corner + (dy)*pitch + (dx)))

__kernel void sobel(__global const uchar *in, __global uchar *out, int pitch) {
  __global const uchar *corner = in + get_global_id(1) * pitch + 8 * get_global_id(0);
  const short8 gx =
      ROW(0, 2) - ROW(0, 0) + (short)2 * (ROW(1, 2) - ROW(1, 0)) + ROW(2, 2) - ROW(2, 0);
  const short8 below = ROW(2, 0) + (ROW(2, 1) << 1) + ROW(2, 2);
  const short8 above = ROW(0, 0) + (ROW(0, 1) << 1) + ROW(0, 2);
  const ushort8 strength = hadd(abs(gx), abs_diff(below, above));
  vstore8(convert_uchar8_sat(strength), get_global_id(1) * get_global_size(0) + get_global_id(0),
          out);
}
