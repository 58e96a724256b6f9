// What the built-in functions are written with.
//
// The build compiles the files of any/, integer/, floating/ and maths/ once for each of their
// element types, which it names T. Most functions are defined for scalars only, since the compiler
// makes a missing vector overload from the scalar one. Those that are a few vector instructions, or
// that treat vectors differently, are defined for each width.
//
// Declaring one overload hides all that clang knows under that name, for the rest of the file.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define OVERLOAD __attribute__((overloadable))
#define HELPER static inline __attribute__((always_inline, overloadable))

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

// Each of these applies a macro to every item of a list. A scalar's width is empty.
#define FOR_VECTOR_WIDTHS(F, ...) \
  F(2, ##__VA_ARGS__)             \
  F(3, ##__VA_ARGS__) F(4, ##__VA_ARGS__) F(8, ##__VA_ARGS__) F(16, ##__VA_ARGS__)
#define FOR_WIDTHS(F, ...) F(, ##__VA_ARGS__) FOR_VECTOR_WIDTHS(F, ##__VA_ARGS__)
#define FOR_INTEGER_TYPES(F) F(char) F(uchar) F(short) F(ushort) F(int) F(uint) F(long) F(ulong)
#define FOR_FLOATING_TYPES(F) F(half) F(float) F(double)
#define FOR_WRITABLE_SPACES(F, ...) \
  F(private, ##__VA_ARGS__)         \
  F(generic, ##__VA_ARGS__) F(global, ##__VA_ARGS__) F(local, ##__VA_ARGS__)
#define FOR_SPACES(F, ...) FOR_WRITABLE_SPACES(F, ##__VA_ARGS__) F(constant, ##__VA_ARGS__)

// For each type: its bits, whether it is floating, the integers of its size, and its range.
#define FACTS_char 8, 0, char, uchar, CHAR_MIN, CHAR_MAX
#define FACTS_uchar 8, 0, char, uchar, 0, UCHAR_MAX
#define FACTS_short 16, 0, short, ushort, SHRT_MIN, SHRT_MAX
#define FACTS_ushort 16, 0, short, ushort, 0, USHRT_MAX
#define FACTS_int 32, 0, int, uint, INT_MIN, INT_MAX
#define FACTS_uint 32, 0, int, uint, 0, UINT_MAX
#define FACTS_long 64, 0, long, ulong, LONG_MIN, LONG_MAX
#define FACTS_ulong 64, 0, long, ulong, 0, ULONG_MAX
#define FACTS_half 16, 1, short, ushort, -HALF_MAX, HALF_MAX
#define FACTS_float 32, 1, int, uint, -FLT_MAX, FLT_MAX
#define FACTS_double 64, 1, long, ulong, -DBL_MAX, DBL_MAX

#define FACT(pick, type) PICK_FROM(pick, JOIN(FACTS_, type))
#define PICK_FROM(pick, ...) pick(__VA_ARGS__)
#define PICK_BITS(bits, ...) bits
#define PICK_IS_FLOATING(bits, is_floating, ...) is_floating
#define PICK_SIGNED(bits, is_floating, Signed, ...) Signed
#define PICK_UNSIGNED(bits, is_floating, Signed, Unsigned, ...) Unsigned
#define PICK_LOWEST(bits, is_floating, Signed, Unsigned, lowest, highest) (lowest)
#define PICK_HIGHEST(bits, is_floating, Signed, Unsigned, lowest, highest) (highest)

#define BITS FACT(PICK_BITS, T)
#define IS_FLOATING FACT(PICK_IS_FLOATING, T)
#define LOWEST FACT(PICK_LOWEST, T)
#define HIGHEST FACT(PICK_HIGHEST, T)

// T, and the integers of its size, with n elements.
#define VECTOR(n) JOIN(T, n)
#define SIGNED(n) JOIN(FACT(PICK_SIGNED, T), n)
#define UNSIGNED(n) JOIN(FACT(PICK_UNSIGNED, T), n)

#define AS(Type, value) __builtin_astype(value, Type)
