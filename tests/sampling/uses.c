// The kernels of uses.cl.
#include "sampling.h"

static anydev_kernel *load_use(const struct fixture *fixture, const char *name) {
  if (!is_ours(fixture)) end_case(SKIPPED, "it is about anydev's own compiler");
  return kernel_of(load_program(fixture, "uses", "-cl-std=CL3.0"), name);
}

static void expect_no_faults(const struct fixture *fixture, const char *name) {
  enum { WIDTH = 48, HEIGHT = 3, GROUP_WIDTH = 16 };
  anydev_kernel *kernel = load_use(fixture, name);
  anydev_image_desc desc = {
      sizeof desc, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_FLOAT, WIDTH, HEIGHT, 1};
  struct subject subjects[2];
  for (size_t i = 0; i < COUNT_OF(subjects); i++) {
    EXPECT(open_subject(&subjects[i], fixture, desc, ANYDEV_IMAGE_READ_WRITE));
  }
  unsigned mirror =
      ANYDEV_SAMPLER_NORMALIZED | ANYDEV_SAMPLER_MIRRORED_REPEAT | ANYDEV_SAMPLER_LINEAR;
  int *faults = new_zeros(fixture, sizeof *faults);
  RUN(fixture, kernel, GROUPS_2D(WIDTH, HEIGHT, GROUP_WIDTH, 1), ANYDEV_IMAGE(subjects[0].image),
      ANYDEV_IMAGE(subjects[1].image), ANYDEV_SAMPLER(mirror), PTR(faults));
  EXPECT_EQUAL(*faults, 0);
  close_subject(&subjects[0]);
  close_subject(&subjects[1]);
}

#define USE(name)                             \
  static void name(struct fixture *fixture) { \
    expect_no_faults(fixture, #name);         \
  }
USE(a_constant_sampler_is_like_a_parameter)
USE(a_function_takes_images_and_samplers)
USE(only_those_in_a_branch_write)
USE(a_colour_lasts_past_a_barrier_and_a_loop)
USE(a_channel_is_chosen_at_run_time)

static void each_query_describes_the_image(struct fixture *fixture) {
#define COMMON 19, true, true
  static const int expected[] = {COMMON, COMMON, COMMON, 5,      COMMON, 5, 19, 5, COMMON, 5,
                                 3,      19,     5,      COMMON, 5,      3, 19, 5, 3,      0};
  static const anydev_image_type types[] = {ANYDEV_IMAGE_1D,       ANYDEV_IMAGE_1D_BUFFER,
                                            ANYDEV_IMAGE_1D_ARRAY, ANYDEV_IMAGE_2D,
                                            ANYDEV_IMAGE_2D_ARRAY, ANYDEV_IMAGE_3D};
  anydev_kernel *kernel = load_use(fixture, "ask");
  struct subject subjects[IMAGE_TYPE_COUNT];
  anydev_arg args[IMAGE_TYPE_COUNT + 1];
  for (size_t i = 0; i < IMAGE_TYPE_COUNT; i++) {
    anydev_image_desc desc = small_image(types[i], ANYDEV_CHANNELS_RG, ANYDEV_CHANNEL_UNORM16);
    EXPECT(open_subject(&subjects[i], fixture, desc, ANYDEV_IMAGE_READ_WRITE));
    args[i] = ANYDEV_IMAGE(subjects[i].image);
  }
  int *answers = new_zeros(fixture, sizeof expected);
  args[IMAGE_TYPE_COUNT] = PTR(answers);
  run_kernel(fixture, kernel, GROUPS(1, 1), args, COUNT_OF(args));
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    EXPECT_AT(answers, i, expected[i]);
  }
  for (size_t i = 0; i < IMAGE_TYPE_COUNT; i++) {
    close_subject(&subjects[i]);
  }
}

const struct behaviour use_cases[] = {
    BEHAVIOUR(a_constant_sampler_is_like_a_parameter),
    BEHAVIOUR(a_function_takes_images_and_samplers),
    BEHAVIOUR(only_those_in_a_branch_write),
    BEHAVIOUR(a_colour_lasts_past_a_barrier_and_a_loop),
    BEHAVIOUR(a_channel_is_chosen_at_run_time),
    BEHAVIOUR(each_query_describes_the_image),
    {0},
};
