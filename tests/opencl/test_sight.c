// What a kernel could see of its launch being split, as the OpenCL plugin reads it from the source.
#include "plugins/opencl/sight.h"
#include "support/harness.h"

#define K(body) "kernel void k(global int *x) { " body " }\n"
#define PLAIN K("x[get_global_id(0)] = 1;")
#define OTHER "kernel void other(local int *x) { *x = get_local_id(0); }\n"

static const struct {
  unsigned sight;
  const char *source, *words;
} cases[] = {
    {0, PLAIN, ""},
    {0, PLAIN OTHER, ""},
    {0, OTHER "#if A\n" PLAIN "#else\n" PLAIN "#endif\n", ""},
    {0, "// get_local_id, don't\n/* barrier */" K("printf(\"local \\\" {\"); *x = '}';") OTHER, ""},
    {0,
     "#ifndef __GUARD_H\n#error it's local\n#endif\n#define TWICE(x) { x; \\\r\n x; }\n" PLAIN
         OTHER,
     ""},
    {0, "__attribute__((reqd_work_group_size(8, 1, 1))) " OTHER PLAIN, "-cl-std=CL3.0 -DN=4 -Ia"},
    {SEES_SIZE, K("*x = get_global_size(0);") OTHER, ""},
    {SEES_SIZE, "int size(void) { return get_global_size(0); }" PLAIN, ""},
    {SEES_SIZE, PLAIN, "-DN=get_global_size(0)"},

    {SEES_ANYTHING, K("*x = get_group_id(0);"), ""},
    {SEES_ANYTHING, K("*x = get_global_offset(0);"), ""},
    {SEES_ANYTHING, K("*x = get_work_dim();"), ""},
    {SEES_ANYTHING, K("*x = sub_group_reduce_add(1);"), ""},
    {SEES_ANYTHING, K("__local int y;"), ""},
    {SEES_ANYTHING, K("asm(\"mov.u32 %0, %tid.x;\" : \"=r\"(*x));"), ""},
    {SEES_ANYTHING, K("*x = __nvvm_read_ptx_sreg_tid_x();"), ""},
    {SEES_ANYTHING, "kernel void k(local int *x) {}", ""},
    {SEES_ANYTHING, K("other(0);") OTHER, ""},
    {SEES_ANYTHING, "#define CALL other\n" K("CALL(0);") OTHER, ""},
    {SEES_ANYTHING, K("CALL(0);") OTHER, "-DCALL=other"},
    {SEES_ANYTHING, "#define JOIN(a, b) a##b\n" K("*x = JOIN(get_loc, al_id)(0);"), ""},
    {SEES_ANYTHING, K("*x = get_loc\\\nal_id(0);"), ""},
    {SEES_ANYTHING, K("*x = get_loc\\ \nal_id(0);"), ""},
    {SEES_ANYTHING, K("*x = get_loc?\?/\nal_id(0);"), ""},
    {SEES_ANYTHING, K("// a comment\r*x = get_local_id(0);"), ""},
    {SEES_ANYTHING, K("printf(\"/*\"); *x = get_local_id(0); printf(\"*/\");"), ""},
    {SEES_ANYTHING, "#warning /*\n" K("*x = get_local_id(0);") "// */\n", ""},
    {SEES_ANYTHING, "# /**/ include \"more.h\"\n" PLAIN, ""},
    {SEES_ANYTHING, "%:include \"more.h\"\n" PLAIN, ""},
    {SEES_ANYTHING, PLAIN, "-include more.h"},
    {SEES_ANYTHING, PLAIN, "-cl-std=CLC++"},
    {SEES_ANYTHING, K("*x = ID(0);"), "-DID=get_local_id"},
    {SEES_ANYTHING, "void f(void) {\n#define ID get_local_id\n}" K("*x = ID(0);"), ""},
    {SEES_ANYTHING,
     "#define k renamed\n#define NAME k\n#undef k\nkernel void NAME(local int *x) {}", ""},
    // In these, `f` ends sooner than it seems to.
    {SEES_ANYTHING,
     "#define BREAK } int id(void) {\nvoid f(void) { BREAK return get_local_id(0); }" K(
         "*x = id();"),
     ""},
    {SEES_ANYTHING,
     "void f(void) {\n#if 0\n{\n#endif\n} int id(void) { return get_local_id(0); }\n#if "
     "0\n}\n#endif\n" K("*x = id();"),
     ""},
    {SEES_ANYTHING, "void *(id(void)) { return get_local_id(0); } kernel void k() { id(); }", ""},
    // The preamble would clash with these.
    {SEES_ANYTHING, "size_t get_global_size(uint);" PLAIN, ""},
    {SEES_ANYTHING, "#undef get_global_id\n" K("*x = get_global_size(0);"), ""},
    {SEES_ANYTHING, "#ifndef get_global_size\n#endif\n" PLAIN, ""},
    {SEES_ANYTHING, "#define get_global_size(d) 1\n" PLAIN, ""},
    {SEES_ANYTHING, "\xef\xbb\xbf" K("*x = get_global_size(0);"), ""},
};

static unsigned sight_of_k(const char *source, const char *words) {
  struct build_options options = {0};
  struct source_sight sight = {0};
  buffer_print(&options.words, "%s", words);
  sight_read(source, &options, &sight);
  unsigned result = sight_of_kernel(&sight, "k");
  ck_assert(result != SEES_SIZE || sight_needs_true_size(&sight));
  sight_free(&sight);
  buffer_free(&options.words);
  return result;
}

TEST(a_kernel_is_taken_to_see_all_that_it_might) {
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    unsigned sight = sight_of_k(cases[i].source, cases[i].words);
    ck_assert_msg(sight == cases[i].sight, "%u, not %u, for %s", sight, cases[i].sight,
                  cases[i].source);
  }
}

// Under the sanitizers, this shows that nothing reads past the end.
TEST(a_source_that_is_cut_short_is_read_within_bounds) {
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    for (int length = 0; cases[i].source[length]; length++) {
      char *text = text_format("%.*s", length, cases[i].source);
      ck_assert_uint_le(sight_of_k(text, ""), SEES_ANYTHING);
      free(text);
    }
  }
}

TEST(nesting_of_any_depth_is_read) {
  static char text[100000] = "kernel void k(local int *x) ";
  memset(text + strlen(text), '{', sizeof text - 100);
  ck_assert_uint_eq(sight_of_k(text, ""), SEES_ANYTHING);
}
