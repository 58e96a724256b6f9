// The cost of a launch, by a kernel that does nothing until its last one.
#include "cli/bench/job.h"
#include "cli/bench/tested_device.h"

enum { MARK = 7 };

static const struct source empty = {
    "empty",
    .ptx =
        ".version 7.0\n.target sm_52\n.address_size 64\n"
        ".visible .entry empty(.param .u64 out, .param .u32 mark) {\n"
        "  .reg .pred %is_marked;\n  .reg .u32 %word;\n  .reg .f32 %real;\n  .reg .u64 %to;\n"
        "  ld.param.u32 %word, [mark];\n"
        "  ld.param.u64 %to, [out];\n"
        "  setp.ne.u32 %is_marked, %word, 0;\n"
        "  cvt.rn.f32.u32 %real, %word;\n"
        "  @%is_marked st.f32 [%to], %real;\n"
        "  ret;\n"
        "}\n",
};

static void launch_and_sync(struct job *job) {
  job->api->calls->launch(job->api, job->kernel.handle, &job->recipe->range, job->args,
                          job->arg_count);
  job->api->calls->sync(job->api);
}

static void leave_mark(struct job *job) {
  job->value = MARK;
  launch_and_sync(job);
}

static float mark_at(size_t index) {
  (void)index;
  return MARK;
}

static void race_empty_kernel(void (*step)(struct job *)) {
  if (!takes_ptx(tested.device) && !needs_kernels()) return;
  race_recipe((struct recipe){.output_count = 1,
                              .source = &empty,
                              .range = {1, {1, 1, 1}, {1, 1, 1}},
                              .step = step,
                              .after_race = leave_mark,
                              .expected = mark_at});
}

static void measure_launch(void) {
  race_empty_kernel(job_launch);
}

static void measure_launch_and_sync(void) {
  race_empty_kernel(launch_and_sync);
}

const struct work launch_works[] = {
    {"launch-only", "launch an empty kernel", measure_launch},
    {"launch-sync", "launch an empty kernel, and sync", measure_launch_and_sync},
    {0},
};
