// The smallest of programs, for timing builds and loads.
#ifndef NUMBER
#define NUMBER 7
#endif

kernel void put(global uint *out) {
  *out = NUMBER;
}
