// PoCL, with its dispatch table patched to abort on two things that OpenCL leaves undefined: queues
// that use related memory objects in no set order while one writes, and SVM that is freed while a
// launch lists it. It goes by what has been waited for, so timing cannot hide either. It also
// aborts where NVIDIA's driver crashes: on the release of a sub-buffer that a newer one overlaps.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "opencl/strict_icd.h"

enum { MAX_QUEUES = 256, MAX_ARGS = 16 };

// How many commands of each queue are known to come before something.
struct clock {
  unsigned ticks[MAX_QUEUES];
};

// What is known of a queue, an event or a kernel.
struct object {
  const void *handle;
  struct object *next;
  struct clock clock;
  size_t index;
  cl_mem args[MAX_ARGS];
  bool writes[MAX_ARGS];
  void **listed;
  size_t listed_count;
};

// Of a memory object, or of an SVM allocation by a launch that lists it.
struct access {
  const void *root;
  size_t start, end;
  bool writes;
  size_t queue;
  unsigned tick;
  struct access *next;
};

struct sub_buffer {
  cl_mem handle;
  struct access range;
  struct sub_buffer *older;
};

__attribute__((visibility("default"))) struct strict_control strict;
static cl_icd_dispatch real;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct object *objects, *queues;
static struct access *accesses;
static struct sub_buffer *newest_sub_buffer;
static struct clock host;

static void require(bool condition, const char *complaint) {
  if (condition) return;
  fprintf(stderr, "undefined in OpenCL: %s\n", complaint);
  abort();
}

static void *new_zeroed(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) abort();
  return memory;
}

static struct object *find(struct object **list, const void *handle) {
  for (struct object *object = *list; object; object = object->next) {
    if (object->handle == handle) return object;
  }
  struct object *object = new_zeroed(sizeof *object);
  *object =
      (struct object){.handle = handle, .next = *list, .index = *list ? (*list)->index + 1 : 0};
  return *list = object;
}

// ---- Order

static void merge(struct clock *into, const struct clock *from) {
  for (size_t i = 0; i < MAX_QUEUES; i++) {
    if (into->ticks[i] < from->ticks[i]) into->ticks[i] = from->ticks[i];
  }
}

// Takes the lock, which `end` drops.
static struct object *begin(cl_command_queue handle) {
  pthread_mutex_lock(&lock);
  struct object *queue = find(&queues, handle);
  require(queue->index < MAX_QUEUES, "nothing, but this layer needs room for more queues");
  merge(&queue->clock, &host);
  queue->clock.ticks[queue->index]++;
  return queue;
}

static cl_int end(cl_int result) {
  pthread_mutex_unlock(&lock);
  return result;
}

static void note_ended(const struct clock *clock) {
  merge(&host, clock);
  for (struct access **link = &accesses, *access; (access = *link);) {
    if (access->tick > host.ticks[access->queue]) {
      link = &access->next;
    } else {
      *link = access->next;
      free(access);
    }
  }
}

static cl_int finish(cl_command_queue queue) {
  struct clock clock = begin(queue)->clock;
  end(CL_SUCCESS);
  cl_int result = real.clFinish(queue);
  pthread_mutex_lock(&lock);
  note_ended(&clock);
  return end(result);
}

static cl_int get_event_info(cl_event event, cl_event_info key, size_t size, void *value,
                             size_t *needed) {
  cl_int result = real.clGetEventInfo(event, key, size, value, needed);
  if (key != CL_EVENT_COMMAND_EXECUTION_STATUS || *(cl_int *)value > CL_COMPLETE) return result;
  pthread_mutex_lock(&lock);
  note_ended(&find(&objects, event)->clock);
  return end(result);
}

static cl_int marker(cl_command_queue handle, cl_uint count, const cl_event *waits,
                     cl_event *event) {
  struct object *queue = begin(handle);
  cl_int result = real.clEnqueueMarkerWithWaitList(handle, count, waits, event);
  if (event && result == CL_SUCCESS) find(&objects, *event)->clock = queue->clock;
  return end(result);
}

static cl_int barrier(cl_command_queue handle, cl_uint count, const cl_event *waits,
                      cl_event *event) {
  struct object *queue = begin(handle);
  for (cl_uint i = 0; i < count; i++) {
    merge(&queue->clock, &find(&objects, waits[i])->clock);
  }
  return end(real.clEnqueueBarrierWithWaitList(handle, count, waits, event));
}

// ---- Memory objects

static struct access access_to(cl_mem buffer, bool writes) {
  cl_mem parent;
  size_t start;
  size_t size;
  real.clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
  real.clGetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof start, &start, NULL);
  real.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
  return (struct access){
      .root = parent ? parent : buffer, .start = start, .end = start + size, .writes = writes};
}

static bool conflict(const struct access *left, const struct access *right) {
  return left->root == right->root && left->start < right->end && right->start < left->end &&
         (left->writes || right->writes);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *region, cl_int *error) {
  cl_mem handle = real.clCreateSubBuffer(parent, flags, type, region, error);
  if (!handle) return NULL;
  struct sub_buffer *created = new_zeroed(sizeof *created);
  pthread_mutex_lock(&lock);
  *created = (struct sub_buffer){handle, access_to(handle, true), newest_sub_buffer};
  newest_sub_buffer = created;
  strict.sub_buffers++;
  end(CL_SUCCESS);
  return handle;
}

static cl_int release_memory(cl_mem handle) {
  pthread_mutex_lock(&lock);
  struct sub_buffer **link = &newest_sub_buffer;
  while (*link && (*link)->handle != handle) {
    link = &(*link)->older;
  }
  struct sub_buffer *released = *link;
  if (released) {
    for (const struct sub_buffer *it = newest_sub_buffer; it != released; it = it->older) {
      require(!conflict(&it->range, &released->range),
              "nothing, but a sub-buffer is released before a newer one that overlaps it");
    }
    *link = released->older;
    free(released);
    strict.sub_buffers--;
  }
  end(CL_SUCCESS);
  return real.clReleaseMemObject(handle);
}

static void note(const struct object *queue, struct access access) {
  for (const struct access *other = accesses; other; other = other->next) {
    require(other->tick <= queue->clock.ticks[other->queue] || !conflict(&access, other),
            "two queues use overlapping memory objects at once");
  }
  access.queue = queue->index;
  access.tick = queue->clock.ticks[queue->index];
  access.next = accesses;
  accesses = memcpy(new_zeroed(sizeof access), &access, sizeof access);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *to, cl_uint count, const cl_event *waits,
                          cl_event *event) {
  note(begin(queue), access_to(buffer, false));
  return end(
      real.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, to, count, waits, event));
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, const void *from, cl_uint count, const cl_event *waits,
                           cl_event *event) {
  note(begin(queue), access_to(buffer, true));
  return end(
      real.clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, from, count, waits, event));
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                          size_t pattern_size, size_t offset, size_t size, cl_uint count,
                          const cl_event *waits, cl_event *event) {
  note(begin(queue), access_to(buffer, true));
  return end(real.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, count,
                                      waits, event));
}

static void begin_copy(cl_command_queue handle, cl_mem from, cl_mem to) {
  struct access source = access_to(from, false);
  struct access target = access_to(to, true);
  require(from == to || !conflict(&source, &target), "a copy between overlapping memory objects");
  struct object *queue = begin(handle);
  note(queue, source);
  note(queue, target);
}

static cl_int copy_buffer(cl_command_queue handle, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                          cl_event *event) {
  begin_copy(handle, from, to);
  return end(real.clEnqueueCopyBuffer(handle, from, to, from_offset, to_offset, size, count, waits,
                                      event));
}

static cl_int read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t *origin,
                        const size_t *host_origin, const size_t *region, size_t pitch,
                        size_t slice_pitch, size_t host_pitch, size_t host_slice_pitch, void *to,
                        cl_uint count, const cl_event *waits, cl_event *event) {
  note(begin(queue), access_to(buffer, false));
  strict.rectangles++;
  return end(real.clEnqueueReadBufferRect(queue, buffer, blocks, origin, host_origin, region, pitch,
                                          slice_pitch, host_pitch, host_slice_pitch, to, count,
                                          waits, event));
}

static cl_int write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                         const size_t *origin, const size_t *host_origin, const size_t *region,
                         size_t pitch, size_t slice_pitch, size_t host_pitch,
                         size_t host_slice_pitch, const void *from, cl_uint count,
                         const cl_event *waits, cl_event *event) {
  note(begin(queue), access_to(buffer, true));
  strict.rectangles++;
  return end(real.clEnqueueWriteBufferRect(queue, buffer, blocks, origin, host_origin, region,
                                           pitch, slice_pitch, host_pitch, host_slice_pitch, from,
                                           count, waits, event));
}

static cl_int copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                        const size_t *to_origin, const size_t *region, size_t from_pitch,
                        size_t from_slice_pitch, size_t to_pitch, size_t to_slice_pitch,
                        cl_uint count, const cl_event *waits, cl_event *event) {
  begin_copy(queue, from, to);
  strict.rectangles++;
  return end(real.clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin, region,
                                          from_pitch, from_slice_pitch, to_pitch, to_slice_pitch,
                                          count, waits, event));
}

// ---- Kernels and SVM

static cl_int set_arg(cl_kernel handle, cl_uint index, size_t size, const void *value) {
  cl_kernel_arg_address_qualifier space = 0;
  cl_kernel_arg_type_qualifier type = 0;
  real.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                          NULL);
  real.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof type, &type, NULL);
  pthread_mutex_lock(&lock);
  struct object *kernel = find(&objects, handle);
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL && index < MAX_ARGS) {
    kernel->args[index] = *(const cl_mem *)value;
    kernel->writes[index] = !(type & CL_KERNEL_ARG_TYPE_CONST);
  }
  return end(real.clSetKernelArg(handle, index, size, value));
}

// OpenCL promises this only for a program that was built from source.
static cl_int get_arg_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info key, size_t size,
                           void *value, size_t *needed) {
  cl_program program;
  size_t source_size = 0;
  real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
  real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_size);
  if (source_size <= 1) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  return real.clGetKernelArgInfo(kernel, index, key, size, value, needed);
}

static cl_int set_exec_info(cl_kernel handle, cl_kernel_exec_info key, size_t size,
                            const void *value) {
  pthread_mutex_lock(&lock);
  struct object *kernel = find(&objects, handle);
  free(kernel->listed);
  kernel->listed = memcpy(new_zeroed(size), value, size);
  kernel->listed_count = size / sizeof(void *);
  return end(real.clSetKernelExecInfo(handle, key, size, value));
}

static cl_int release_kernel(cl_kernel handle) {
  pthread_mutex_lock(&lock);
  struct object *kernel = find(&objects, handle);
  kernel->listed_count = 0;
  memset(kernel->args, 0, sizeof kernel->args);
  return end(real.clReleaseKernel(handle));
}

static cl_int launch(cl_command_queue queue_handle, cl_kernel handle, cl_uint dims,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *waits, cl_event *event) {
  struct object *queue = begin(queue_handle);
  const struct object *kernel = find(&objects, handle);
  for (size_t i = 0; i < MAX_ARGS; i++) {
    if (kernel->args[i]) note(queue, access_to(kernel->args[i], kernel->writes[i]));
  }
  for (size_t i = 0; i < kernel->listed_count; i++) {
    require(kernel->listed[i], "a launch lists SVM that has been freed");
    note(queue, (struct access){.root = kernel->listed[i]});
  }
  end(CL_SUCCESS);
  if (strict.on_launch) strict.on_launch();
  return real.clEnqueueNDRangeKernel(queue_handle, handle, dims, offset, global, local, count,
                                     waits, event);
}

static void svm_free(cl_context context, void *pointer) {
  pthread_mutex_lock(&lock);
  for (const struct access *access = accesses; access; access = access->next) {
    require(access->root != pointer, "SVM is freed while a launch lists it");
  }
  for (struct object *kernel = objects; kernel; kernel = kernel->next) {
    for (size_t i = 0; i < kernel->listed_count; i++) {
      if (kernel->listed[i] == pointer) kernel->listed[i] = NULL;
    }
  }
  end(CL_SUCCESS);
  real.clSVMFree(context, pointer);
  strict.svm_frees++;
}

static void patch(cl_icd_dispatch *table) {
  size_t lead = (uintptr_t)table % (size_t)getpagesize();
  if (mprotect((char *)table - lead, lead + sizeof *table, PROT_READ | PROT_WRITE) != 0) abort();
  real = *table;
  table->clFinish = finish;
  table->clGetEventInfo = get_event_info;
  table->clEnqueueMarkerWithWaitList = marker;
  table->clEnqueueBarrierWithWaitList = barrier;
  table->clCreateSubBuffer = create_sub_buffer;
  table->clReleaseMemObject = release_memory;
  table->clEnqueueReadBuffer = read_buffer;
  table->clEnqueueWriteBuffer = write_buffer;
  table->clEnqueueFillBuffer = fill_buffer;
  table->clEnqueueCopyBuffer = copy_buffer;
  table->clEnqueueReadBufferRect = read_rect;
  table->clEnqueueWriteBufferRect = write_rect;
  table->clEnqueueCopyBufferRect = copy_rect;
  table->clGetKernelArgInfo = get_arg_info;
  table->clSetKernelArg = set_arg;
  table->clSetKernelExecInfo = set_exec_info;
  table->clReleaseKernel = release_kernel;
  table->clEnqueueNDRangeKernel = launch;
  table->clSVMFree = svm_free;
}

__attribute__((visibility("default"))) cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries,
                                                                     cl_platform_id *platforms,
                                                                     cl_uint *num_platforms) {
  void *(*find_function)(const char *);
  void *symbol = dlsym(dlopen("libpocl.so.2", RTLD_NOW), "clGetExtensionFunctionAddress");
  memcpy(&find_function, &symbol, sizeof symbol);
  __typeof__(clGetPlatformIDs) *list;
  symbol = find_function("clIcdGetPlatformIDsKHR");
  memcpy(&list, &symbol, sizeof symbol);
  cl_int result = list(num_entries, platforms, num_platforms);
  if (platforms && !real.clFinish) patch(*(cl_icd_dispatch **)platforms[0]);
  return result;
}
