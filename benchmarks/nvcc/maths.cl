// Rounds of the common functions, at full precision, on values that stay in a register.
kernel void maths(global float *out, global const float *a, global const float *b, int rounds) {
  int i = get_global_id(0);
  float x = a[i] + 1, y = b[i] + 1, sum = 0;
  for (int round = 0; round < rounds; round++) {
    sum += exp(-0.25f * x) * sin(y) + log(x + y) / sqrt(x) + cos(x) * pow(y, 0.03125f * x);
    x += 0.375f;
    y += 0.125f;
  }
  out[i] = sum;
}
