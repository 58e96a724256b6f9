// Parameters of many sizes and alignments. The kernel stores the first and last element of each.
typedef struct { char tag; float4 v; short tail[3]; } mixed;

kernel void test(global long *out, char a, short3 b, uchar3 c, long d, local int *scratch, mixed e, char2 f,
                 float16 g, ushort h, long16 i, int which) {
  e.tail[which]++; // a struct is the work-item's own copy
  *scratch = h;
  long seen[] = {a, b.x, b.z, c.x, c.z, d, e.tag, e.v.w, e.tail[2], f.x, f.y, g.s0, g.sf, *scratch, i.s0, i.sf};
  for (int k = 0; k < 16; k++) out[16 * get_global_id(0) + k] = seen[k];
}
