// Transfers of images where the host cannot reach device memory, with PoCL posing as a GPU.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <anydev/image.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/harness.h"

enum { WIDTH = 8, HEIGHT = 4, WORDS = WIDTH * HEIGHT, QUEUES = 2 };

static cl_icd_dispatch real;
static cl_mem targets[QUEUES]; // retained, so that no two share a handle by chance
static size_t target_count;

static cl_int get_device_info(cl_device_id device, cl_device_info key, size_t size, void *value,
                              size_t *needed) {
  cl_int result = real.clGetDeviceInfo(device, key, size, value, needed);
  if (key == CL_DEVICE_TYPE && value) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
  return result;
}

static cl_int copy_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                             const size_t *origin, const size_t *region, size_t offset,
                             cl_uint count, const cl_event *waits, cl_event *event) {
  ck_assert_uint_lt(target_count, QUEUES);
  real.clRetainMemObject(buffer);
  targets[target_count++] = buffer;
  return real.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset, count, waits,
                                         event);
}

static anydev_device *start(void) {
  setenv("OCL_ICD_VENDORS", ICD_FOLDER "/pocl", 1);
  use_config("[anydev]\nprobe = inline\n[plugin opencl]\nenabled = yes\nmemory = svm");
  __typeof__(clGetPlatformIDs) *list;
  void *symbol = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetPlatformIDs");
  memcpy(&list, &symbol, sizeof symbol);
  cl_platform_id platform;
  ck_assert_int_eq(list(1, &platform, NULL), CL_SUCCESS);
  cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
  size_t lead = (uintptr_t)table % (size_t)getpagesize();
  ck_assert(!mprotect((char *)table - lead, lead + sizeof *table, PROT_READ | PROT_WRITE));
  real = *table;
  table->clGetDeviceInfo = get_device_info;
  table->clEnqueueCopyImageToBuffer = copy_to_buffer;
  return device_named("opencl:gpu");
}

// Small allocations lie in one of the driver's, and OpenCL lets only one queue write a buffer.
TEST(two_queues_read_an_image_into_neighbouring_memory_through_buffers_of_their_own) {
  anydev_device *device = start();
  anydev_image_desc desc = {
      sizeof desc, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_UINT8, WIDTH, HEIGHT, 1};
  anydev_image *image;
  ASSERT_OK(anydev_image_create(device, &desc, &image));
  uint32_t words[WORDS];
  for (uint32_t i = 0; i < WORDS; i++) {
    words[i] = 100 + i;
  }
  anydev_queue *shared = anydev_default_queue(device);
  void *source = allocate(device, ANYDEV_MEMORY_DEVICE, sizeof words);
  ASSERT_OK(anydev_copy(shared, source, words, sizeof words));
  ASSERT_OK(anydev_image_write(shared, image, NULL, source, 0, 0));
  ASSERT_OK(anydev_queue_sync(shared));

  void *copies[QUEUES];
  for (size_t i = 0; i < QUEUES; i++) {
    copies[i] = allocate(device, ANYDEV_MEMORY_DEVICE, sizeof words);
    ASSERT_OK(anydev_image_read(create_queue(device), image, NULL, copies[i], 0, 0));
  }
  ASSERT_OK(anydev_device_sync(device));
  for (size_t i = 0; i < QUEUES; i++) {
    uint32_t seen[WORDS];
    ASSERT_OK(anydev_copy(shared, seen, copies[i], sizeof seen));
    ck_assert_mem_eq(seen, words, sizeof words);
  }
  ck_assert_uint_eq(target_count, QUEUES);
  ck_assert_ptr_ne(targets[0], targets[1]);
  ASSERT_OK(anydev_image_destroy(image));
}
