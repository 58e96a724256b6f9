// What the core does for images, beyond the conformance suite: bad descriptions, lifetimes, and
// plugins that lack them.
#include <anydev/image.h>

#include "support/harness.h"

static const anydev_image_desc picture = {
    sizeof picture, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_FLOAT, 256, 256, 0};
enum { PICTURE_BYTES = 1 << 20 };

static anydev_device *start(const char *keys) {
  use_config(format(FAKE("acme") "devices = 2\n%s\n", keys));
  return device_named("acme:0");
}

static anydev_image *create(anydev_device *device, const anydev_image_desc *desc) {
  anydev_image *image;
  ASSERT_OK(anydev_image_create(device, desc, &image));
  return image;
}

static int do_nothing(const anydev_host_share *share) {
  (void)share;
  return 0;
}

static anydev_status launch_with(anydev_queue *queue, anydev_arg arg) {
  anydev_kernel *kernel = host_kernel(anydev_queue_device(queue), do_nothing, NULL);
  anydev_range range = anydev_range_1d(1);
  return anydev_launch(queue, kernel, &range, &arg, 1);
}

// ---- Bad input

#define DESC(type, order, channel, ...) \
  { sizeof(anydev_image_desc), type, order, channel, __VA_ARGS__ }
#define BYTES(type, ...) \
  DESC(ANYDEV_IMAGE_##type, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_UNORM8, __VA_ARGS__)

static const struct {
  anydev_image_desc desc;
  anydev_status status;
  const char *mention;
} bad_descs[] = {
    {{.width = 1}, ANYDEV_ERROR_INVALID_ARGUMENT, "desc->struct_size is not set"},
    {DESC(6, 0, 0, 1, 1, 1), ANYDEV_ERROR_INVALID_ARGUMENT, "6 is not a type of image"},
    {DESC(0, 8, 0, 1, 1, 1), ANYDEV_ERROR_INVALID_ARGUMENT, "8 is not a channel order"},
    {DESC(0, 0, 12, 1, 1, 1), ANYDEV_ERROR_INVALID_ARGUMENT, "12 is not a channel type"},
    {DESC(0, ANYDEV_CHANNELS_BGRA, ANYDEV_CHANNEL_HALF, 1, 1, 1), ANYDEV_ERROR_UNSUPPORTED,
     "BGRA HALF: that order needs channels of 8 bits"},
    {DESC(0, ANYDEV_CHANNELS_LUMINANCE, ANYDEV_CHANNEL_INT8, 1, 1, 1), ANYDEV_ERROR_UNSUPPORTED,
     "not integers"},
    {DESC(0, ANYDEV_CHANNELS_RG, ANYDEV_CHANNEL_INT8, 1, 1, 1), ANYDEV_ERROR_UNSUPPORTED,
     "acme:0: this device has no image1d_t of RG INT8"},
    {BYTES(1D, 0, 1, 1), ANYDEV_ERROR_INVALID_ARGUMENT, "image1d_t cannot have a width of 0"},
    {BYTES(1D, 4, 2, 1), ANYDEV_ERROR_INVALID_ARGUMENT, "image1d_t cannot have a height of 2"},
    {BYTES(2D, 4, 0, 0), ANYDEV_ERROR_INVALID_ARGUMENT, "image2d_t cannot have a height of 0"},
    {BYTES(1D_ARRAY, 4, 1, 3), ANYDEV_ERROR_INVALID_ARGUMENT, "cannot have a depth of 3"},
    {BYTES(3D, 4, 4, 4097), ANYDEV_ERROR_TOO_LARGE, "a depth of 4097; the device allows 4096"},
    {BYTES(3D, 4096, 4096, 4096), ANYDEV_ERROR_TOO_LARGE, "for one allocation"},
};

TABLE_TEST(a_bad_description_is_refused_by_name, bad_descs) {
  anydev_image *image = (anydev_image *)&image;
  check_status(anydev_image_create(start("images = yes"), &bad_descs[_i].desc, &image),
               bad_descs[_i].status, bad_descs[_i].mention, "anydev_image_create", __LINE__);
  ck_assert(!image && fake()->live_images == 0);
}

TEST(null_is_an_error_but_can_be_destroyed) {
  anydev_device *device = start("images = yes");
  anydev_queue *queue = anydev_default_queue(device);
  anydev_image *image;
  ASSERT_ERROR(anydev_image_create(NULL, &picture, &image), INVALID_ARGUMENT, "device");
  ASSERT_ERROR(anydev_image_create(device, NULL, &image), INVALID_ARGUMENT, "desc is NULL");
  ASSERT_ERROR(anydev_image_create(device, &picture, NULL), INVALID_ARGUMENT, "image is NULL");
  ASSERT_ERROR(anydev_image_get_support(device, &picture, NULL), INVALID_ARGUMENT, "support");
  ASSERT_ERROR(anydev_image_get_info(NULL, &(anydev_image_info){0}), INVALID_ARGUMENT, "image");
  ASSERT_ERROR(anydev_image_write(queue, NULL, NULL, "", 0, 0), INVALID_ARGUMENT, "image");
  image = create(device, &picture);
  ASSERT_ERROR(anydev_image_read(NULL, image, NULL, &image, 0, 0), INVALID_ARGUMENT, "queue");
  ASSERT_OK(anydev_image_destroy(image));
  ASSERT_OK(anydev_image_destroy(NULL));
}

TEST(a_field_from_a_later_version_is_refused_if_it_is_set) {
  struct {
    anydev_image_desc desc;
    size_t more;
  } later = {picture, 0};
  later.desc.struct_size = sizeof later;
  anydev_device *device = start("images = yes");
  ASSERT_OK(anydev_image_destroy(create(device, &later.desc)));
  later.more = 1;
  ASSERT_ERROR(anydev_image_create(device, &later.desc, &(anydev_image *){NULL}), UNSUPPORTED,
               "anydev_image_desc sets a field");
}

TEST(an_image_serves_only_its_own_device) {
  anydev_image *image = create(start("images = yes"), &picture);
  anydev_queue *other = anydev_default_queue(device_named("acme:1"));
  ASSERT_ERROR(launch_with(other, ANYDEV_IMAGE(image)), INVALID_ARGUMENT,
               "argument 0 is an image of acme:0");
  ASSERT_ERROR(anydev_image_read(other, image, NULL, &other, 0, 0), INVALID_ARGUMENT,
               "anydev_image_read needs a queue of the image's device, acme:0");
  ASSERT_OK(anydev_image_destroy(image));
}

// The second has the feature's bit, but a table from before there were images.
static const char *const without_images[] = {"", "images = yes\nomit = images"};

TABLE_TEST(a_plugin_without_images_is_never_given_one_or_a_sampler, without_images) {
  use_config(format(FAKE("acme") "%s\n" FAKE("other") "images = yes\n", without_images[_i]));
  anydev_image *image = create(device_named("other:0"), &picture);
  anydev_queue *queue = anydev_default_queue(device_named("acme:0"));
  ASSERT_ERROR(launch_with(queue, ANYDEV_IMAGE(image)), UNSUPPORTED, "device has no images");
  ASSERT_ERROR(launch_with(queue, ANYDEV_SAMPLER(0)), UNSUPPORTED, "device has no images");
  ASSERT_OK(anydev_image_destroy(image));
  ASSERT_ERROR(anydev_image_create(device_named("acme:0"), &picture, &image), UNSUPPORTED,
               "acme:0: this device has no images");
}

TEST(a_host_function_takes_no_sampler) {
  use_config("");
  ASSERT_ERROR(launch_with(anydev_default_queue(device_named("cpu:0")), ANYDEV_SAMPLER(0)),
               INVALID_ARGUMENT, "only a kernel in OpenCL C");
}

// ---- Lifetimes

TEST(a_destroyed_image_lasts_until_its_work_has_finished) {
  anydev_device *device = start("images = yes");
  anydev_queue *queue = create_queue(device);
  anydev_image *image = create(device, &picture);
  fake()->is_held = true;
  ASSERT_OK(launch_with(queue, ANYDEV_IMAGE(image)));
  ASSERT_OK(anydev_image_destroy(image));
  ck_assert_int_eq(fake()->live_images, 1);
  fake()->is_held = false;
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_int_eq(fake()->live_images, 0);
}

TEST(a_graph_holds_the_images_of_its_launches_and_transfers) {
  anydev_device *device = start("images = yes");
  anydev_queue *queue = create_queue(device);
  anydev_image *images[] = {create(device, &picture), create(device, &picture)};
  void *pixels = allocate(device, ANYDEV_MEMORY_DEVICE, PICTURE_BYTES);
  anydev_graph *graph;
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(launch_with(queue, ANYDEV_IMAGE(images[0])));
  ASSERT_OK(anydev_image_read(queue, images[1], NULL, pixels, 0, 0));
  ASSERT_OK(anydev_graph_end(queue, &graph));
  ck_assert(!anydev_image_destroy(images[0]) && !anydev_image_destroy(images[1]));
  ASSERT_OK(anydev_graph_launch(queue, graph));
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(fake()->live_images, 2);
  ASSERT_OK(anydev_graph_destroy(graph));
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(fake()->live_images, 0);
}

TEST(a_full_device_first_gives_up_destroyed_images_and_idle_memory) {
  anydev_device *device = start("images = yes\ndelay_ms = 20");
  fake()->driver_limit = PICTURE_BYTES;
  ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, 1000)));
  anydev_image *image = create(device, &picture);
  ASSERT_ERROR(anydev_image_create(device, &picture, &(anydev_image *){NULL}), OUT_OF_MEMORY,
               "no room for the image");
  ASSERT_OK(launch_with(anydev_default_queue(device), ANYDEV_IMAGE(image)));
  ASSERT_OK(anydev_image_destroy(image));
  ASSERT_OK(anydev_image_destroy(create(device, &picture)));
}

// ---- Waiting

static const anydev_memory_kind kinds[] = {ANYDEV_MEMORY_DEVICE, ANYDEV_MEMORY_HOST,
                                           ANYDEV_MEMORY_SHARED};

TABLE_TEST(a_transfer_with_the_devices_memory_does_not_wait_even_if_it_has_gaps, kinds) {
  anydev_device *device = start("images = yes");
  anydev_queue *queue = create_queue(device);
  anydev_image *image = create(device, &picture);
  void *pixels = allocate(device, kinds[_i], 4096);
  anydev_image_box box = {.width = 2, .height = 2};
  fake()->is_held = true;
  ASSERT_OK(anydev_image_write(queue, image, &box, pixels, 100, 0));
  ASSERT_OK(anydev_image_read(queue, image, &box, pixels, 0, 0));
  ck_assert_int_eq(fake()->syncs, 0);
  fake()->is_held = false;
  ASSERT_OK(anydev_image_destroy(image));
  ASSERT_OK(anydev_queue_sync(queue));
}

LOOP_TEST(a_transfer_with_plain_memory_reports_a_failure_and_keeps_it, 2) {
  anydev_device *device = start("images = yes");
  anydev_queue *queue = create_queue(device);
  anydev_image *image = create(device, &picture);
  fake()->next_result = ANYDEV_ERROR_BACKEND;
  ASSERT_OK(launch_with(queue, ANYDEV_IMAGE(image)));
  float pixels[4][4];
  ASSERT_ERROR(anydev_image_read(queue, image, &(anydev_image_box){.width = 1, .height = 2}, pixels,
                                 _i ? 32 : 0, 0),
               BACKEND, "as the test asked");
  ASSERT_ERROR(anydev_queue_sync(queue), BACKEND, "as the test asked");
  ASSERT_OK(anydev_image_destroy(image));
}
