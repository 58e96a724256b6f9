// The cache with the CPU plugin and a real compiler.
#include <sys/stat.h>
#include <unistd.h>

#include "cache/rig.h"

static int build_answer(void) {
  return build_and_run(
      "#include \"answer.h\"\n"
      "kernel void test(global int *out, int addend) { *out = ANSWER + addend; }",
      "-Iinc");
}

static void use_logging_compiler(const char *comment) {
  ck_assert(chdir(scratch_path("")) == 0);
  const char *script = format("#!/bin/sh\necho run >> %s\nexec '" COMPILER "' # %s\n",
                              write_text("runs", ""), comment);
  ck_assert(chmod(write_text("bin/compiler", script), 0700) == 0);
  use_config("[anydev]\ncompiler = bin/compiler\n");
}

static bool compiler_ran(void) {
  bool ran = *read_file("runs", NULL);
  write_text("runs", "");
  return ran;
}

TEST(a_warm_build_starts_no_compiler_until_a_header_changes) {
  use_logging_compiler("");
  write_text("inc/answer.h", "#define ANSWER 42");
  ck_assert(in_new_process(build_answer) == 42 && compiler_ran());
  ck_assert(in_new_process(build_answer) == 42 && !compiler_ran());
  write_text("inc/answer.h", "#define ANSWER 43");
  ck_assert(in_new_process(build_answer) == 43 && compiler_ran());
}

LOOP_TEST(a_replaced_compiler_or_library_of_built_ins_builds_afresh, 2) {
  write_text("inc/answer.h", "#define ANSWER 42");
  write_text("bin/anydev-builtins-cpu.a", "older");
  use_logging_compiler("older");
  ck_assert(in_new_process(build_answer) == 42 && compiler_ran());
  if (_i == 0) use_logging_compiler("a newer one");
  if (_i == 1) write_text("bin/anydev-builtins-cpu.a", "a newer one");
  ck_assert(in_new_process(build_answer) == 42 && compiler_ran());
}

TEST(sixteen_processes_building_one_program_leave_one_sound_entry) {
  use_logging_compiler("");
  write_text("inc/answer.h", "#define ANSWER 42");
  pid_t racers[16];
  for (size_t i = 0; i < COUNT_OF(racers); i++) {
    racers[i] = start_process(build_answer);
  }
  for (size_t i = 0; i < COUNT_OF(racers); i++) {
    ck_assert_int_eq(finish_process(racers[i]), 42);
  }
  ck_assert(count_files() == 1 && compiler_ran());
  ck_assert(in_new_process(build_answer) == 42 && !compiler_ran());
}
