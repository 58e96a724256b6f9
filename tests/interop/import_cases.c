// anydev on another client's memory and queues.
#include <stdlib.h>
#include <string.h>

#include "client.h"

enum { WORDS = 4096, BYTES = WORDS * sizeof(uint32_t) };

// ---- The client's own objects

// Device memory of the sort that the device's tier imports.
struct foreign {
  anydev_native_device native;
  anydev_foreign_memory memory;
  bool is_usm;
  int release_count;
};

static void find_function(const struct foreign *foreign, const char *name, void *function) {
  void *address = clGetExtensionFunctionAddressForPlatform(foreign->native.platform, name);
  EXPECT(address);
  memcpy(function, &address, sizeof address);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, void *contents) {
  cl_mem buffer = clCreateBuffer(context, flags, BYTES, contents, NULL);
  EXPECT(buffer);
  return buffer;
}

static void count_release(void *foreign) {
  ((struct foreign *)foreign)->release_count++;
}

// Never freed if its case fails, since the release callback may then still run.
static struct foreign *create_foreign(const struct fixture *fixture) {
  anydev_native_device native = native_of(fixture);
  struct foreign *foreign = calloc(1, sizeof *foreign);
  EXPECT(foreign);
  foreign->native = native;
  foreign->is_usm = uses_model(fixture, "usm");
  foreign->memory = (anydev_foreign_memory){.struct_size = sizeof foreign->memory,
                                            .size = BYTES,
                                            .release = count_release,
                                            .user_data = foreign};
  if (foreign->is_usm) {
    clDeviceMemAllocINTEL_fn allocate;
    find_function(foreign, "clDeviceMemAllocINTEL", &allocate);
    foreign->memory.address = allocate(native.context, native.device, NULL, BYTES, 0, NULL);
  } else if (uses_model(fixture, "svm")) {
    foreign->memory.address = clSVMAlloc(native.context, CL_MEM_READ_WRITE, BYTES, 0);
  } else {
    foreign->memory.buffer = create_buffer(native.context, CL_MEM_READ_WRITE, NULL);
  }
  return foreign;
}

static void destroy_foreign(struct foreign *foreign) {
  if (foreign->is_usm) {
    clMemFreeINTEL_fn free_usm;
    find_function(foreign, "clMemFreeINTEL", &free_usm);
    EXPECT_CL(free_usm(foreign->native.context, foreign->memory.address));
  } else if (foreign->memory.address) {
    clSVMFree(foreign->native.context, foreign->memory.address);
  } else {
    EXPECT_CL(clReleaseMemObject(foreign->memory.buffer));
  }
  free(foreign);
}

static cl_command_queue create_queue(const struct fixture *fixture, cl_context context,
                                     cl_command_queue_properties properties) {
  cl_command_queue queue =
      clCreateCommandQueue(context, native_of(fixture).device, properties, NULL);
  EXPECT(queue);
  return queue;
}

static cl_context create_other_context(const struct fixture *fixture) {
  cl_device_id device = native_of(fixture).device;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  EXPECT(context);
  return context;
}

// Expects `count` words that rise from `first`, as the client sees them.
static void expect_client_reads(const struct fixture *fixture, const anydev_foreign_memory *memory,
                                size_t start, size_t count, uint32_t first) {
  uint32_t words[WORDS];
  void *buffer = memory->buffer;
  size_t offset = 0;
  if (!buffer) EXPECT_OK(anydev_pointer_get_native(memory->address, &buffer, &offset));
  EXPECT_OK(anydev_queue_sync(fixture->queue));
  cl_command_queue queue = create_queue(fixture, native_of(fixture).context, 0);
  EXPECT_CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset + start * sizeof *words,
                                count * sizeof *words, words, 0, NULL, NULL));
  EXPECT_CL(clReleaseCommandQueue(queue));
  for (size_t i = 0; i < count; i++) {
    EXPECT_EQUAL(words[i], first + i);
  }
}

// ---- Memory

static void *import(const struct fixture *fixture, const anydev_foreign_memory *memory) {
  void *pointer;
  EXPECT_OK(anydev_memory_import(fixture->device, memory, &pointer));
  return pointer;
}

static void end_import(const struct fixture *fixture, void *pointer) {
  EXPECT_OK(anydev_free(pointer));
  EXPECT_OK(anydev_device_sync(fixture->device));
}

static anydev_status try_import(const struct fixture *fixture, anydev_foreign_memory memory) {
  memory.struct_size = sizeof memory;
  return anydev_memory_import(fixture->device, &memory, &(void *){NULL});
}

static void require_model(const struct fixture *fixture, const char *model) {
  if (!uses_model(fixture, model)) end_case(SKIPPED, "it is about the %s tier", model);
}

static void imported_memory_works_like_an_allocation(struct fixture *fixture) {
  struct foreign *foreign = create_foreign(fixture);
  uint32_t *words = import(fixture, &foreign->memory);
  anydev_kernel *iota = basic_kernel(fixture, "iota");
  EXPECT_OK(LAUNCH(fixture->queue, iota, WORDS / 2, ANYDEV_PTR(words), UINT(5)));
  EXPECT_OK(
      LAUNCH(fixture->queue, iota, WORDS / 2, ANYDEV_PTR(words + WORDS / 2), UINT(5 + WORDS / 2)));
  expect_sequence(fixture->queue, words, WORDS, 5);
  expect_client_reads(fixture, &foreign->memory, 0, WORDS, 5);
  float *floats = (float *)words;
  expect_sgemm(fixture, fixture->queue, floats, floats + 1024, floats + 2048);
  end_import(fixture, words);
  EXPECT_EQUAL(foreign->release_count, 1);
  destroy_foreign(foreign);
}

static int wait_for_gate(void *queue, void *gate) {
  return clEnqueueBarrierWithWaitList(queue, 1, (cl_event[]){gate}, NULL);
}

static void release_waits_for_the_work_that_names_the_memory(struct fixture *fixture) {
  struct foreign *foreign = create_foreign(fixture);
  void *words = import(fixture, &foreign->memory);
  void *copy = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, BYTES);
  anydev_kernel *iota = basic_kernel(fixture, "iota");
  cl_event gate = clCreateUserEvent(foreign->native.context, NULL);
  EXPECT_OK(anydev_queue_run_native(fixture->queue, wait_for_gate, gate, NULL, 0));
  // No expectation until the gate is open, or a failure would leave the queue waiting for ever.
  bool is_submitted = !LAUNCH(fixture->queue, iota, WORDS, ANYDEV_PTR(words), UINT(9)) &&
                      !anydev_copy(fixture->queue, copy, words, BYTES) && !anydev_free(words) &&
                      !anydev_pool_trim(fixture->device);
  int early_releases = foreign->release_count;
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT(is_submitted);
  EXPECT_EQUAL(early_releases, 0);
  EXPECT_OK(anydev_device_sync(fixture->device));
  EXPECT_EQUAL(foreign->release_count, 1);
  expect_sequence(fixture->queue, copy, WORDS, 9);
  EXPECT_CL(clReleaseEvent(gate));
  destroy_foreign(foreign);
}

static void part_of_an_allocation_can_be_imported_by_address(struct fixture *fixture) {
  if (uses_model(fixture, "buffer")) end_case(SKIPPED, "buffers have no addresses");
  struct foreign *foreign = create_foreign(fixture);
  anydev_foreign_memory part = foreign->memory;
  part.address = (uint32_t *)part.address + 3;
  part.size = 100 * sizeof(uint32_t);
  void *words = import(fixture, &part);
  EXPECT(words == part.address);
  EXPECT_OK(LAUNCH(fixture->queue, basic_kernel(fixture, "iota"), 100, ANYDEV_PTR(words), UINT(1)));
  expect_sequence(fixture->queue, words, 100, 1);
  // OpenCL promises a buffer only over the start of an SVM allocation.
  anydev_status status = anydev_pointer_get_native(words, &(void *){NULL}, &(size_t){0});
  if (status == ANYDEV_OK || foreign->is_usm) {
    expect_client_reads(fixture, &part, 0, 100, 1);
  } else {
    EXPECT_ERROR(status, UNSUPPORTED, "memory = buffer");
  }
  end_import(fixture, words);
  destroy_foreign(foreign);
}

static void a_sub_buffer_can_be_imported(struct fixture *fixture) {
  enum { QUARTER = WORDS / 4 };
  require_model(fixture, "buffer");
  struct foreign *foreign = create_foreign(fixture);
  anydev_foreign_memory part = foreign->memory;
  part.size = BYTES / 2;
  part.buffer = clCreateSubBuffer(part.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &(cl_buffer_region){BYTES / 4, part.size}, NULL);
  uint32_t *words = import(fixture, &part);
  EXPECT_CL(clReleaseMemObject(part.buffer)); // anydev has a reference of its own
  EXPECT_OK(LAUNCH(fixture->queue, basic_kernel(fixture, "iota"), QUARTER,
                   ANYDEV_PTR(words + QUARTER), UINT(7)));
  expect_sequence(fixture->queue, words + QUARTER, QUARTER, 7);
  expect_client_reads(fixture, &foreign->memory, 2 * QUARTER, QUARTER, 7);
  end_import(fixture, words);
  destroy_foreign(foreign);
}

static void a_kernel_can_read_a_read_only_buffer(struct fixture *fixture) {
  require_model(fixture, "buffer");
  uint32_t *contents = new_plain_memory(BYTES);
  for (uint32_t i = 0; i < WORDS; i++) {
    contents[i] = i;
  }
  anydev_foreign_memory memory = {.struct_size = sizeof memory, .size = BYTES};
  memory.buffer =
      create_buffer(native_of(fixture).context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, contents);
  void *in = import(fixture, &memory);
  void *out = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, BYTES);
  EXPECT_OK(LAUNCH(fixture->queue, basic_kernel(fixture, "add"), WORDS, ANYDEV_PTR(out),
                   ANYDEV_PTR(in), UINT(4)));
  expect_sequence(fixture->queue, out, WORDS, 4);
  end_import(fixture, in);
  EXPECT_CL(clReleaseMemObject(memory.buffer));
}

static void memory_of_another_tier_is_refused(struct fixture *fixture) {
  anydev_foreign_memory memory = {.size = BYTES};
  if (uses_model(fixture, "buffer")) {
    memory.address = new_plain_memory(BYTES);
    EXPECT_ERROR(try_import(fixture, memory), UNSUPPORTED, "imports a cl_mem");
    return;
  }
  memory.buffer = create_buffer(native_of(fixture).context, CL_MEM_READ_WRITE, NULL);
  EXPECT_ERROR(try_import(fixture, memory), UNSUPPORTED, "memory = buffer");
  EXPECT_CL(clReleaseMemObject(memory.buffer));
}

static void an_unfit_buffer_is_refused(struct fixture *fixture) {
  require_model(fixture, "buffer");
  struct foreign *foreign = create_foreign(fixture);
  anydev_foreign_memory memory = foreign->memory;
  memory.size++;
  EXPECT_ERROR(try_import(fixture, memory), INVALID_ARGUMENT, "only 16384 bytes");
  memory.size = 1;
  cl_context other = create_other_context(fixture);
  memory.buffer = create_buffer(other, CL_MEM_READ_WRITE, NULL);
  EXPECT_ERROR(try_import(fixture, memory), INVALID_ARGUMENT, "another context");
  EXPECT_CL(clReleaseMemObject(memory.buffer));
  EXPECT_CL(clReleaseContext(other));
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
  memory.buffer = clCreateImage(foreign->native.context, CL_MEM_READ_WRITE,
                                &(cl_image_format){CL_RGBA, CL_FLOAT}, &shape, NULL, NULL);
  EXPECT_ERROR(try_import(fixture, memory), INVALID_ARGUMENT, "image");
  EXPECT_CL(clReleaseMemObject(memory.buffer));
  EXPECT_EQUAL(foreign->release_count, 0);
  destroy_foreign(foreign);
}

static void an_unfit_usm_address_is_refused(struct fixture *fixture) {
  require_model(fixture, "usm");
  struct foreign *foreign = create_foreign(fixture);
  anydev_foreign_memory memory = foreign->memory;
  memory.address = (char *)memory.address + 4;
  EXPECT_ERROR(try_import(fixture, memory), INVALID_ARGUMENT, "only 16380 bytes");
  memory.size = 4;
  memory.kind = ANYDEV_MEMORY_SHARED;
  EXPECT_ERROR(try_import(fixture, memory), INVALID_ARGUMENT, "is device memory");
  memory.address = new_plain_memory(4);
  EXPECT_ERROR(try_import(fixture, memory), INVALID_ARGUMENT, "not USM");
  EXPECT_EQUAL(foreign->release_count, 0);
  destroy_foreign(foreign);
}

// ---- Queues

static int is_not_this_queue(void *queue, void *expected) {
  return queue != expected;
}

static void an_imported_queue_works_and_outlives_its_wrapper(struct fixture *fixture) {
  cl_command_queue handle = create_queue(fixture, native_of(fixture).context, 0);
  anydev_queue *queue;
  EXPECT_OK(anydev_queue_import(fixture->device, handle, 0, &queue));
  EXPECT_OK(anydev_queue_run_native(queue, is_not_this_queue, handle, NULL, 0));
  float *floats = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, BYTES);
  expect_sgemm(fixture, queue, floats, floats + 1024, floats + 2048);
  EXPECT_OK(anydev_queue_destroy(queue));
  EXPECT_CL(clEnqueueMarkerWithWaitList(handle, 0, NULL, NULL));
  EXPECT_CL(clFinish(handle));
  EXPECT_CL(clReleaseCommandQueue(handle));
}

static void an_imported_queue_keeps_time_only_if_it_was_made_to(struct fixture *fixture) {
  for (int profiles = 0; profiles < 2; profiles++) {
    cl_command_queue handle =
        create_queue(fixture, native_of(fixture).context, profiles ? CL_QUEUE_PROFILING_ENABLE : 0);
    anydev_queue *queue;
    EXPECT_OK(anydev_queue_import(fixture->device, handle, ANYDEV_QUEUE_PROFILING, &queue));
    EXPECT_CL(clReleaseCommandQueue(handle)); // anydev has a reference of its own
    anydev_event *start = new_event(queue);
    anydev_status status = anydev_event_elapsed(start, new_event(queue), &(uint64_t){0});
    EXPECT_OK(anydev_queue_destroy(queue));
    EXPECT_EQUAL(status, profiles ? ANYDEV_OK : ANYDEV_ERROR_UNSUPPORTED);
  }
}

static void expect_queue_refused(const struct fixture *fixture, cl_command_queue handle,
                                 const char *mention) {
  anydev_queue *queue;
  EXPECT_ERROR(anydev_queue_import(fixture->device, handle, 0, &queue), INVALID_ARGUMENT, mention);
  if (handle) EXPECT_CL(clReleaseCommandQueue(handle));
}

static void an_unfit_queue_is_refused(struct fixture *fixture) {
  expect_queue_refused(fixture, NULL, "not a cl_command_queue");
  cl_context other = create_other_context(fixture);
  expect_queue_refused(fixture, create_queue(fixture, other, 0), "another context");
  EXPECT_CL(clReleaseContext(other));
  cl_context ours = native_of(fixture).context;
  expect_queue_refused(fixture, create_queue(fixture, ours, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                       "out-of-order");
}

const struct behaviour import_cases[] = {
    BEHAVIOUR(imported_memory_works_like_an_allocation),
    BEHAVIOUR(release_waits_for_the_work_that_names_the_memory),
    BEHAVIOUR(part_of_an_allocation_can_be_imported_by_address),
    BEHAVIOUR(a_sub_buffer_can_be_imported),
    BEHAVIOUR(a_kernel_can_read_a_read_only_buffer),
    BEHAVIOUR(memory_of_another_tier_is_refused),
    BEHAVIOUR(an_unfit_buffer_is_refused),
    BEHAVIOUR(an_unfit_usm_address_is_refused),
    BEHAVIOUR(an_imported_queue_works_and_outlives_its_wrapper),
    BEHAVIOUR(an_imported_queue_keeps_time_only_if_it_was_made_to),
    BEHAVIOUR(an_unfit_queue_is_refused),
    {NULL, NULL},
};
