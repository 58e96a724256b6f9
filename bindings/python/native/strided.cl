// Copies and conversions between arrays of one shape and any strides. _strided.py plans them.

#define MAX_DIMS 8

// The dimensions start with the innermost. Places and strides are in bytes.
typedef struct {
  long to, from;
  ulong count; // of all the elements
  ulong run;   // of consecutive elements, for each work-item
  ulong dims;
  struct {
    ulong length;
    long to, from;
  } axes[MAX_DIMS];
} plan;

// Where an element is, and how many its row has from there on.
typedef struct {
  long to, from;
  ulong left;
} place;

// A division of 64 bits takes a GPU several times as long.
static ulong divide(ulong a, ulong b) { return (a | b) >> 32 ? a / b : (uint)a / (uint)b; }

static place locate(const plan *p, ulong index) {
  place at = {p->to, p->from, 0};
#pragma unroll
  for (uint d = 0; d < MAX_DIMS; d++) {
    if (d >= p->dims) break;
    ulong outer = d + 1 < p->dims ? divide(index, p->axes[d].length) : 0;
    long step = index - outer * p->axes[d].length;
    if (d == 0) at.left = p->axes[0].length - step;
    at.to += step * p->axes[d].to;
    at.from += step * p->axes[d].from;
    index = outer;
  }
  return at;
}

// Runs a statement with `at` on each of the work-item's elements.
#define FOR_EACH_PLACE(statement)                                     \
  ulong index = get_global_id(0) * p.run;                             \
  for (ulong end = min(index + p.run, p.count); index < end;) {       \
    place at = locate(&p, index);                                     \
    for (ulong stop = min(index + at.left, end); index < stop; index++) { \
      statement;                                                      \
      at.to += p.axes[0].to;                                          \
      at.from += p.axes[0].from;                                      \
    }                                                                 \
  }

#define AS(type, address) (*(global type *)(address))

#define COPY(bytes, type)                                                    \
  kernel void copy_##bytes(global char *to, global char *from, plan p) {     \
    FOR_EACH_PLACE(AS(type, to + at.to) = AS(type, from + at.from))          \
  }

COPY(1, uchar)
COPY(2, ushort)
COPY(4, uint)
COPY(8, ulong)
COPY(16, uint4)

// ---- Conversions

// In the order of NUMBERS in _strided.py.
enum { BOOL, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64, C64, C128 };

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double wide;
#else
typedef float wide; // F64 and C128 never come here
#endif

static long load_integer(global char *from, int type) {
  switch (type) {
    case BOOL: return AS(uchar, from) != 0;
    case I8: return AS(char, from);
    case I16: return AS(short, from);
    case I32: return AS(int, from);
    case U8: return AS(uchar, from);
    case U16: return AS(ushort, from);
    case U32: return AS(uint, from);
    default: return AS(long, from);
  }
}

static void store_integer(global char *to, int type, long value) {
  switch (type) {
    case BOOL: AS(uchar, to) = value != 0; break;
    case I8: case U8: AS(uchar, to) = value; break;
    case I16: case U16: AS(ushort, to) = value; break;
    case I32: case U32: AS(uint, to) = value; break;
    default: AS(long, to) = value;
  }
}

// `part` is 1 for the imaginary one.
static wide load_real(global char *from, int type, int part) {
  if (part && type < C64) return 0;
  if (type == F16) return vload_half(0, (global half *)from);
  return type == F32 || type == C64 ? ((global float *)from)[part] : ((global wide *)from)[part];
}

static void store_real(global char *to, int type, int part, wide value) {
  if (part && type < C64) return;
  if (type == F16) {
    vstore_half_rte(value, 0, (global half *)to);
  } else if (type == F32 || type == C64) {
    ((global float *)to)[part] = value;
  } else {
    ((global wide *)to)[part] = value;
  }
}

// Through a double, 64 bits would be rounded twice on their way to a float.
static wide to_real(long value, bool is_unsigned, int type) {
  if (type == F32 || type == C64) return is_unsigned ? (float)(ulong)value : (float)value;
  return is_unsigned ? (wide)(ulong)value : (wide)value;
}

static void convert_one(global char *to, int to_type, global char *from, int from_type) {
  wide real;
  wide imaginary = 0;
  if (from_type >= F16) {
    real = load_real(from, from_type, 0);
    imaginary = load_real(from, from_type, 1);
  } else if (to_type >= F16) {
    real = to_real(load_integer(from, from_type), from_type == U64, to_type);
  } else {
    store_integer(to, to_type, load_integer(from, from_type));
    return;
  }
  if (to_type >= F16) {
    store_real(to, to_type, 0, real);
    store_real(to, to_type, 1, imaginary);
  } else if (to_type == BOOL) {
    store_integer(to, to_type, real != 0 || imaginary != 0);
  } else {
    store_integer(to, to_type, real > 0 ? convert_ulong_sat(real) : convert_long_sat(real));
  }
}

kernel void convert(global char *to, global char *from, plan p, int to_type, int from_type) {
  FOR_EACH_PLACE(convert_one(to + at.to, to_type, from + at.from, from_type))
}
