// What the compiler refuses, and where it says that the fault is.
#include "support/harness.h"

static anydev_status compile(const char *source, const char *options, const char *target) {
  anydev_bundle *bundle = NULL;
  anydev_compile_options all = {sizeof all, scratch_path("mine.cl"), options, target};
  anydev_status status = anydev_compile(source, 0, &all, &bundle);
  if (status == ANYDEV_OK) ASSERT_OK(anydev_bundle_destroy(bundle));
  return status;
}

static void expect_refusal(const char *source, const char *target, const char *place,
                           const char *message) {
  ASSERT_ERROR(compile(source, NULL, target), BUILD, message);
  const char *log = anydev_last_error();
  const char *line = strstr(log, message);
  while (line > log && line[-1] != '\n') {
    line--;
  }
  ASSERT_CONTAINS(format("%.*s", (int)strcspn(line, "\n"), line), place);
}

// Each is a kernel's third line, after a first that has a helper or nothing.
static const struct {
  const char *before, *statement, *message;
} faults[] = {
    {"", "*x = absent;", "undeclared identifier 'absent'"},
    {"", "*x = ((int4)(1, 2, 3)).x;", "too few elements"},
    {"", "*x = ((int2)1).z;", "exceeds type"},
    {"", "local int *wrong = x;", "changes address space"},
    {"", "*x = work_group_reduce_add(1);", "work_group_reduce_add"},
    {"int missing(int);", "*x = missing(1);", "'missing' is not defined"},
    {"", "__asm__(\"nop\");", "inline assembly"},
    {"", "if (*x) test(x);", "'test' is recursive"},
    {"#define STEP(a, b) a", "STEP(1);", "too few arguments"},
    {"", "#error stop here", "stop here"},
    {"", "#include \"absent.h\"", "'absent.h' file not found"},
    {"", "printf(\"%d %d\", 1);", "printf's \"%d\" has no argument"},
    {"", "printf(\"%5d\", 1.5f);", "printf's \"%5d\" takes an integer"},
    {"", "printf(\"%f\", *x);", "printf's \"%f\" takes a floating-point number"},
    {"", "printf(\"%s\", *x);", "printf's \"%s\" takes a pointer"},
    {"", "printf(\"%d\", (int2)1);", "takes a scalar, not a vector"},
    {"", "printf(\"%v4hld\", (int2)1);", "takes a vector of 4"},
    {"", "printf(\"%v5hld\", (int2)1);", "printf's \"%v5hld\" is not a conversion"},
    {"", "printf(\"%n\", x);", "printf's \"%n\" is not a conversion"},
    {"", "printf(\"%*d\", 5, 1);", "printf's \"%*\" is not a conversion"},
    {"", "printf(\"100%\");", "printf's \"%\" is not a conversion"},
    {"struct pair { int a, b; };", "printf(\"%p\", (struct pair){1, 2});", "takes a pointer"},
    {"constant char texts[2][4] = {\"a\", \"b\"};", "printf(texts[*x], 1);",
     "format must be a string"},
};

TABLE_TEST(a_fault_is_named_with_its_file_and_line, faults) {
  const char *source = format("%s\nkernel void test(global int *x) {\n%s\n}\n", faults[_i].before,
                              faults[_i].statement);
  expect_refusal(source, _i % 2 ? "ptx" : "x86-64", "mine.cl:3:", faults[_i].message);
}

TEST(recursion_through_other_functions_is_found_in_a_header) {
  write_text("parity.h",
             "int is_odd(int n);\n"
             "int is_even(int n) { return n == 0 || is_odd(n - 1); }\n"
             "int is_odd(int n) { return n != 0 && is_even(n - 1); }\n");
  expect_refusal("#include \"parity.h\"\nkernel void test(global int *x) { *x = is_even(*x); }",
                 "ptx", "parity.h:3:", "'is_even' is recursive");
}

TEST(a_line_directive_holds_after_parsing_too) {
  expect_refusal("#line 70 \"made.cl\"\nkernel void test() { test(); }", "ptx",
                 "made.cl:70:", "recursive");
}

TEST(a_byte_order_mark_and_crlf_move_no_line) {
  expect_refusal("\xef\xbb\xbfkernel void test() {\r\n\r\n printf(\"%d\"); }\r\n", "ptx",
                 "mine.cl:3:", "has no argument");
}

TEST(depth_images_are_refused) {
  expect_refusal("\nkernel void test(image2d_depth_t picture) {}", "ptx", "mine.cl:2:", "depth");
}

TEST(printf_goes_with_halves_and_with_images) {
  ASSERT_OK(compile("kernel void test(global half *x) { printf(\"%f\", vload_half(0, x)); }", NULL,
                    "x86-64"));
  ASSERT_OK(
      compile("kernel void show(image1d_t x) { printf(\"%v4hlf\", read_imagef(x, 0)); }\n"
              "kernel void clear(write_only image1d_t x) { write_imagef(x, get_global_id(0), 0); }",
              NULL, "x86-64"));
}

TEST(an_empty_struct_is_no_parameter) {
  expect_refusal("struct nothing {};\nkernel void test(struct nothing x) {}", "ptx",
                 "mine.cl:2:", "empty struct");
}

TEST(a_warning_fails_a_build_only_on_request) {
  static const char source[] = "kernel void test(global int *x) { *x == 1; }";
  ASSERT_OK(compile(source, NULL, "ptx"));
  ASSERT_ERROR(compile(source, "-Werror", "ptx"), BUILD, "mine.cl:1:");
}
