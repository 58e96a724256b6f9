// What makes two builds the same, and which builds are never cached.
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/rig.h"

TEST(source_options_and_format_each_count) {
  use_stub("");
  ASSERT_NEW_ENTRY(build("one", NULL));
  ASSERT_NEW_ENTRY(build("two", NULL));
  ASSERT_NEW_ENTRY(build("one", "-DN=1"));
  ASSERT_NEW_ENTRY(build("one", "-DN=2"));
  ASSERT_NEW_ENTRY(build_as(ANYDEV_FORMAT_CUDA_C, "one", NULL));
  ASSERT_NEW_ENTRY(build_as(ANYDEV_FORMAT_SPIRV, "one", NULL));
  ck_assert(build("one", "") == LOADED);
  ck_assert_int_eq(count_files(), 6);
}

static const char *const device_changes[] = {"name = other", "vendor = other", "driver = other",
                                             "driver_version = 2", "fp64 = yes"};

TABLE_TEST(the_device_and_its_driver_count, device_changes) {
  use_stub("");
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  use_stub(device_changes[_i]);
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  ck_assert_int_eq(count_files(), 2);
}

TEST(the_plugins_file_counts_as_it_was_when_loaded) {
  use_stub("");
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  ck_assert(anydev_default_queue(device_named("stub")));
  ck_assert(utimensat(AT_FDCWD, "stub.so", (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0);
  ck_assert(build_sample() == LOADED);
}

TEST(a_replaced_plugin_counts) {
  use_stub("");
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  ck_assert(utimensat(AT_FDCWD, "stub.so", (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0);
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
}

TEST(the_plugins_identity_counts_and_without_it_nothing_is_cached) {
  use_stub("");
  ASSERT_NEW_ENTRY(build_sample());
  stub->identity++;
  ASSERT_NEW_ENTRY(build_sample());
  stub->identity_result = ANYDEV_ERROR_BACKEND;
  ASSERT_NOT_CACHED(build_sample());
}

TEST(config_keys_count_only_for_a_plugin_that_has_no_identity) {
  use_stub("tiles = 1");
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  use_stub("tiles = 2");
  ck_assert(in_new_process(build_sample) == LOADED);
  use_stub("anonymous = yes\ntiles = 1");
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  use_stub("anonymous = yes\ntiles = 2");
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
}

static const char *const identities[] = {"", "anonymous = yes"};

TABLE_TEST(a_drivers_variables_count, identities) {
  use_stub(identities[_i]);
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  setenv("STUB_FLAGS", "-DN=1", 1);
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  setenv("STUB_FLAGS", "-DN=2", 1);
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  setenv("STUBBORN", "1", 1);
  ck_assert(in_new_process(build_sample) == LOADED);
}

TEST(a_variable_counts_as_it_is_and_as_it_was_when_the_driver_loaded) {
  use_stub("");
  ASSERT_NEW_ENTRY(in_new_process(build_sample));
  setenv("STUB_DEVICE", "1", 1);
  ck_assert(in_new_process(build_sample) == LOADED);
  setenv("STUB_FLAGS", "-DN=1", 1);
  ASSERT_NEW_ENTRY(build_sample());
  unsetenv("STUB_FLAGS");
  ASSERT_NEW_ENTRY(build_sample());
  setenv("STUB_FLAGS", "-DN=1 -I elsewhere", 1);
  ASSERT_NOT_CACHED(build_sample());
}

static const char *const comments[] = {
    "// #include is not supported here\nsource",
    "/* Built on __DATE__.\n#include HEADER */ source",
    "// Don't #include <it\r\nsource // or \\\n #include that",
    "char c = '\"'; // #include \"pipe\"",
    "#if 0\nit's prose\n#endif\n#error no\n/* #include it */",
};

TABLE_TEST(what_a_comment_says_does_not_stop_caching, comments) {
  use_stub("");
  ck_assert(mkfifo("pipe", 0600) == 0);
  ASSERT_NEW_ENTRY(build(comments[_i], NULL));
}

static const struct {
  const char *source, *options, *file;
} inclusions[] = {
    {"#include \"a.h\"", "", "a.h"},
    {"#include <a.h>", "-Iinc", "inc/a.h"},
    {"#include<sub/a.h>", "-DX=\"1 \\\" 2\" -I other -I inc", "inc/sub/a.h"},
    {"#include \"a b.h\"", "-I \"my headers\"", "my headers/a b.h"},
    {"#include <a.h>", "--include-path=inc", "inc/a.h"},
    {"#include <a.h>", "--include-path inc", "inc/a.h"},
    {"#include <a.h>", "", "from-cpath/a.h"},
    {"int x;\r\n \t# /* why\n not */ include /**/ \"a.h\"", "", "a.h"},
    {"#inc\\\nlude \\ \r\n\"a.h\"", "", "a.h"},
    {"%:include \"a.h\"", "", "a.h"},
    {"#include_next <a.h>", "", "a.h"},
    {"char *s = \"/*\";\n#include \"a.h\"\n// */", "", "a.h"},
    {"char c = '\"', *s = \"\\\"/*\";\n#include \"a.h\"\n// */", "", "a.h"},
    {"// /*\n#include \"a.h\"\n// */", "", "a.h"},
    {"#if 0\nit's /*\n#endif\n#include \"a.h\"\n// */", "", "a.h"},
    {"#warning /*\n#include \"a.h\"\n// */", "", "a.h"},
    {"auto s = R\"(\"\n/*)\";\n#include \"a.h\"\n// */", "", "a.h"},
    {"int n = 1'0, c = '/*';\n#include \"a.h\"\n// */", "", "a.h"},
    {"#import \"a.h\"", "", "a.h"},
    {"#include \"outer/outer.h\"", "", "outer/inner.h"},
};

TABLE_TEST(an_included_files_contents_count, inclusions) {
  use_stub("");
  setenv("CPATH", "nowhere::from-cpath", 1);
  write_text("outer/outer.h", "#include \"inner.h\"\n");
  const char *source = inclusions[_i].source;
  const char *options = inclusions[_i].options;
  write_text(inclusions[_i].file, "1");
  ASSERT_NEW_ENTRY(build(source, options));
  write_text(inclusions[_i].file, "2");
  ASSERT_NEW_ENTRY(build(source, options));
  write_text(inclusions[_i].file, "1");
  ck_assert(build(source, options) == LOADED);
}

TEST(an_absolute_include_counts) {
  use_stub("");
  const char *source = format("#include \"%s\"", write_text("far/a.h", "1"));
  ASSERT_NEW_ENTRY(build(source, NULL));
  write_text("far/a.h", "2");
  ASSERT_NEW_ENTRY(build(source, NULL));
}

TEST(a_new_file_that_hides_an_included_one_counts) {
  use_stub("");
  write_text("second/a.h", "2");
  ASSERT_NEW_ENTRY(build("#include <a.h>", "-Ifirst -Isecond"));
  write_text("first/a.h", "1");
  ASSERT_NEW_ENTRY(build("#include <a.h>", "-Ifirst -Isecond"));
}

TEST(the_working_directory_counts_only_by_what_it_holds) {
  use_stub("");
  write_text("a.h", "1");
  write_text("same/a.h", "1");
  write_text("other/a.h", "2");
  ASSERT_NEW_ENTRY(build("#include \"a.h\"", NULL));
  ck_assert(chdir("same") == 0 && build("#include \"a.h\"", NULL) == LOADED);
  ck_assert(chdir("../other") == 0 && build("#include \"a.h\"", NULL) == COMPILED);
}

TEST(headers_may_include_each_other) {
  use_stub("");
  write_text("a/a.h", "#include \"../b/b.h\"");
  write_text("b/b.h", "#include \"../a/a.h\"");
  ASSERT_NEW_ENTRY(build("#include \"a/a.h\"", NULL));
}

TEST(a_linked_headers_includes_are_looked_for_beside_each_link) {
  use_stub("");
  write_text("a/outer.h", "#include \"inner.h\"");
  write_text("b/inner.h", "1");
  ck_assert(symlink("../a/outer.h", "b/outer.h") == 0);
  const char *source = "#include \"a/outer.h\"\n#include \"b/outer.h\"";
  ASSERT_NEW_ENTRY(build(source, NULL));
  write_text("b/inner.h", "2");
  ASSERT_NEW_ENTRY(build(source, NULL));
}

static const struct {
  const char *source, *options, *reason;
} doubts[] = {
    {"#include HEADER", "-DHEADER=<a.h>", "a computed include: include HEADER"},
    {"#if __has_include(<a.h>)", "", "__has_include"},
    {"__DATE__", "", "__DATE__"},
    {"#include \"time.h\"", "", "__TIME__"},
    {"WHEN", "-DWHEN=__TIMESTAMP__", "__TIMESTAMP__"},
    {"?\?=include \"a.h\"", "", "?\?="},
    {"#include \"a\\b.h\"", "", "may read differently"},
    {"#include <a  b.h>", "", "may read differently"},
    {"#include <a/**/b.h>", "", "may read differently"},
    {"#include \"pipe\"", "", "./pipe is not a regular file"},
    {"#include \"nul.h\"", "", "has a NUL byte"},
    {"source", "-include a.h", "may read files: -include"},
    {"source", "--pre-include=a.h", "may read files"},
    {"source", "-isystem inc", "may read files"},
    {"source", "@more-options", "may read files"},
    {"source", "-I 'my headers'", "may read differently"},
    {"#include \"many.h\"", "", "more than 4096 paths"},
};

TABLE_TEST(a_build_whose_inputs_are_in_doubt_is_not_cached, doubts) {
  use_stub("");
  write_text("time.h", "__TIME__");
  write_bytes("nul.h", "\0#include <a.h>", 15);
  ck_assert(mkfifo("pipe", 0600) == 0);
  FILE *many = fopen("many.h", "w");
  for (int i = 0; i < 5000; i++) {
    fprintf(many, "#include <%d.h>\n", i);
  }
  fclose(many);
  log_text();
  ASSERT_NOT_CACHED(build(doubts[_i].source, doubts[_i].options));
  ck_assert_int_eq(count_files(), 0);
  ASSERT_CONTAINS(log_text(), doubts[_i].reason);
}

static void change_header(void) {
  write_text("a.h", "2");
}

static void change_header_and_put_it_back(void) {
  struct stat before;
  struct stat after;
  ck_assert(stat("a.h", &before) == 0);
  do {
    change_header();
    ck_assert(stat(write_text("a.h", "1"), &after) == 0);
  } while (after.st_ctim.tv_nsec == before.st_ctim.tv_nsec && after.st_ctime == before.st_ctime);
}

static void change_compiler(void) {
  stub->identity++;
}

static void (*const disturbances[])(void) = {change_header, change_header_and_put_it_back,
                                             change_compiler};

TABLE_TEST(an_input_that_changes_during_the_build_leaves_no_entry, disturbances) {
  use_stub("");
  write_text("a.h", "1");
  stub->during_build = disturbances[_i];
  ck_assert(build("#include \"a.h\"", NULL) == COMPILED);
  ck_assert_int_eq(count_files(), 0);
}

TEST(a_failed_build_is_not_cached) {
  use_stub("");
  stub->build_result = ANYDEV_ERROR_BUILD;
  anydev_program *program;
  ASSERT_ERROR(
      anydev_program_create(device_named("stub"), ANYDEV_FORMAT_OPENCL_C, "bad", 0, "", &program),
      BUILD, "stub:0: the stub refuses");
  ck_assert(!program && count_files() == 0);
}

TEST(a_warm_program_still_has_its_arguments_checked) {
  use_stub("");
  ck_assert(build_sample() == COMPILED);
  anydev_device *device = device_named("stub");
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, "sample", 0, "", &program));
  ck_assert(stub->builds == 1 && stub->loads == 1);
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_queue *queue = anydev_default_queue(device);
  anydev_range range = anydev_range_1d(1);
  double too_wide = 0;
  ASSERT_ERROR(anydev_launch(queue, kernel, &range, (anydev_arg[]){ANYDEV_VALUE(too_wide)}, 1),
               INVALID_ARGUMENT, "takes 4 (float)");
  ASSERT_ERROR(anydev_launch(queue, kernel, &range, (anydev_arg[]){ANYDEV_PTR(NULL)}, 1),
               INVALID_ARGUMENT, "argument 0");
  ASSERT_OK(anydev_program_destroy(program));
}
