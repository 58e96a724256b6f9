// Another client on anydev's device, memory and queues.
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "client.h"

static void the_handles_of_a_device_belong_together(struct fixture *fixture) {
  anydev_native_device native = native_of(fixture);
  EXPECT(strcmp(native.api, "opencl") == 0);
  cl_device_id devices[64];
  EXPECT_CL(clGetDeviceIDs(native.platform, CL_DEVICE_TYPE_ALL, COUNT_OF(devices), devices, NULL));
  EXPECT(devices[native.ordinal] == native.device);
  cl_device_id device;
  EXPECT_CL(
      clGetContextInfo(native.context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL));
  EXPECT(device == native.device);
}

static float *new_matrix(const struct fixture *fixture, anydev_memory_kind kind) {
  return new_memory(fixture->device, kind, MATRIX_BYTES);
}

static void sgemm_runs_between_commands_on_every_kind_of_memory(struct fixture *fixture) {
  for (size_t i = 0; i < COUNT_OF(all_kinds); i++) {
    expect_sgemm(fixture, fixture->queue, new_matrix(fixture, all_kinds[i]),
                 new_matrix(fixture, all_kinds[i]), new_matrix(fixture, all_kinds[i]));
  }
}

static void sgemm_takes_an_interior_pointer(struct fixture *fixture) {
  float *c = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, 2 * MATRIX_BYTES);
  expect_sgemm(fixture, fixture->queue, new_matrix(fixture, ANYDEV_MEMORY_SHARED),
               new_matrix(fixture, ANYDEV_MEMORY_DEVICE), c + 3);
}

struct place {
  void *buffer;
  size_t offset;
};

static struct place place_of(const void *pointer) {
  struct place place;
  EXPECT_OK(anydev_pointer_get_native(pointer, &place.buffer, &place.offset));
  return place;
}

static int copy_first_word_to_second(void *queue, void *user_data) {
  const struct place *place = user_data;
  return clEnqueueCopyBuffer(queue, place->buffer, place->buffer, place->offset,
                             place->offset + sizeof(uint32_t), sizeof(uint32_t), 0, NULL, NULL);
}

static void the_host_and_a_client_take_turns_on_shared_memory(struct fixture *fixture) {
  uint32_t *words = new_memory(fixture->device, ANYDEV_MEMORY_SHARED, 2 * sizeof *words);
  struct place place = place_of(words);
  for (uint32_t turn = 1; turn <= 3; turn++) {
    words[0] = turn;
    EXPECT_OK(anydev_queue_run_native(fixture->queue, copy_first_word_to_second, &place,
                                      (const void *[]){words}, 1));
    EXPECT_OK(anydev_queue_sync(fixture->queue));
    EXPECT_EQUAL(words[1], turn);
  }
}

static bool gets_the_buffer(const void *pointer, int thread) {
  const char *inside = (const char *)pointer + thread;
  struct place first;
  struct place second;
  return !anydev_pointer_get_native(inside, &first.buffer, &first.offset) &&
         !anydev_pointer_get_native(pointer, &second.buffer, &second.offset) &&
         first.buffer == second.buffer && first.offset == second.offset + (size_t)thread;
}

static void an_allocation_has_one_buffer_that_covers_it(struct fixture *fixture) {
  enum { SIZE = 24 << 20 }; // so that no other case has asked for its buffer
  char *memory = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, SIZE);
  expect_on_threads(8, gets_the_buffer, memory);
  struct place last = place_of(memory + SIZE - 1);
  size_t size;
  EXPECT_CL(clGetMemObjectInfo(last.buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
  EXPECT(last.offset < size);
}

static void the_buffer_covers_a_block_that_is_used_again_for_more(struct fixture *fixture) {
  for (size_t size = 1000; size <= 1024; size += 8) {
    char *memory;
    EXPECT_OK(anydev_alloc(fixture->device, ANYDEV_MEMORY_DEVICE, size, (void **)&memory));
    struct place last = place_of(memory + size - 1);
    size_t covered;
    EXPECT_CL(clGetMemObjectInfo(last.buffer, CL_MEM_SIZE, sizeof covered, &covered, NULL));
    EXPECT_OK(anydev_free(memory));
    EXPECT(last.offset < covered);
  }
}

static void CL_CALLBACK note_destruction(cl_mem buffer, void *is_destroyed) {
  (void)buffer;
  *(_Atomic bool *)is_destroyed = true;
}

static void the_buffer_goes_when_the_pool_gives_its_memory_back(struct fixture *fixture) {
  static _Atomic bool is_destroyed;
  void *memory;
  EXPECT_OK(anydev_alloc(fixture->device, ANYDEV_MEMORY_DEVICE, 40 << 20, &memory));
  EXPECT_CL(clSetMemObjectDestructorCallback(place_of(memory).buffer, note_destruction,
                                             (void *)&is_destroyed));
  EXPECT(!is_destroyed);
  EXPECT_OK(anydev_free(memory));
  EXPECT_OK(anydev_device_sync(fixture->device));
  EXPECT_OK(anydev_pool_trim(fixture->device));
  // PoCL 7 runs callbacks on a thread of its own.
  for (int tries = 0; !is_destroyed && tries < 10000; tries++) {
    usleep(1000);
  }
  EXPECT(is_destroyed);
}

static int submit_empty_sgemm(void *native_queue, void *buffer) {
  cl_command_queue queue = native_queue;
  return CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 0, 0, 0, 1,
                      buffer, 0, 1, buffer, 0, 1, 1, buffer, 0, 1, &queue, NULL);
}

static void a_failure_of_the_client_is_reported_and_spares_the_queue(struct fixture *fixture) {
  float *a = new_matrix(fixture, ANYDEV_MEMORY_DEVICE);
  EXPECT_ERROR(
      anydev_queue_run_native(fixture->queue, submit_empty_sgemm, place_of(a).buffer, NULL, 0),
      BACKEND, "returned -1017");
  expect_sgemm(fixture, fixture->queue, a, new_matrix(fixture, ANYDEV_MEMORY_DEVICE),
               new_matrix(fixture, ANYDEV_MEMORY_DEVICE));
}

static int wait_for_event(void *queue, void *event) {
  return clEnqueueBarrierWithWaitList(queue, 1, (cl_event *)&event, NULL);
}

static void require_dropping(const struct fixture *fixture) {
  if (strncmp(fixture->info->driver_version, "7.", 2) == 0) return;
  end_case(SKIPPED, "only PoCL 7 drops work behind a failed event; 3.1 aborts, and others run it");
}

static void work_that_the_driver_drops_does_not_pass_for_done(struct fixture *fixture) {
  require_dropping(fixture);
  anydev_queue *waiter = new_queue(fixture->device, 0);
  void *word = new_memory(fixture->device, ANYDEV_MEMORY_DEVICE, 4);
  anydev_event *before = new_event(fixture->queue);
  EXPECT_OK(anydev_queue_sync(fixture->queue));
  cl_event gate = clCreateUserEvent(native_of(fixture).context, NULL);
  EXPECT_OK(anydev_queue_run_native(fixture->queue, wait_for_event, gate, NULL, 0));
  EXPECT_OK(anydev_fill(fixture->queue, word, "", 1, 4));
  EXPECT_CL(clSetUserEventStatus(gate, -1));
  anydev_event *after = new_event(fixture->queue);
  EXPECT_OK(anydev_queue_wait_event(waiter, after));
  new_event(fixture->queue);
  EXPECT_ERROR(anydev_queue_sync(fixture->queue), BACKEND, "queued work");
  EXPECT_ERROR(anydev_queue_sync(waiter), BACKEND, "waited for work that failed");
  EXPECT_ERROR(anydev_event_wait(after, 0), BACKEND, "queued work");
  EXPECT_OK(anydev_event_wait(before, 0));
  EXPECT_OK(anydev_queue_sync(fixture->queue));
  EXPECT_CL(clReleaseEvent(gate));
}

struct held_calls {
  sem_t may_end;
  int ended_count;
};

static int end_when_allowed(void *context) {
  struct held_calls *calls = context;
  sem_wait(&calls->may_end);
  calls->ended_count++;
  return 0;
}

static void calls_behind_dropped_work_end_before_the_queue_does(struct fixture *fixture) {
  require_dropping(fixture);
  static struct held_calls calls;
  sem_init(&calls.may_end, 0, 0);
  cl_event gate = clCreateUserEvent(native_of(fixture).context, NULL);
  EXPECT_OK(anydev_queue_run_native(fixture->queue, wait_for_event, gate, NULL, 0));
  EXPECT_OK(anydev_queue_call(fixture->queue, end_when_allowed, &calls));
  EXPECT_OK(anydev_queue_call(fixture->queue, end_when_allowed, &calls));
  anydev_event *after = new_event(fixture->queue);
  EXPECT_CL(clSetUserEventStatus(gate, -1));
  anydev_status polled = anydev_event_wait(after, 0);
  sem_post(&calls.may_end);
  sem_post(&calls.may_end);
  EXPECT_EQUAL(polled, ANYDEV_ERROR_TIMEOUT);
  EXPECT_ERROR(anydev_queue_sync(fixture->queue), BACKEND, "queued work");
  EXPECT_EQUAL(calls.ended_count, 2);
  EXPECT_ERROR(anydev_event_wait(after, 0), BACKEND, "queued work");
  EXPECT_CL(clReleaseEvent(gate));
}

const struct behaviour export_cases[] = {
    BEHAVIOUR(the_handles_of_a_device_belong_together),
    BEHAVIOUR(sgemm_runs_between_commands_on_every_kind_of_memory),
    BEHAVIOUR(sgemm_takes_an_interior_pointer),
    BEHAVIOUR(the_host_and_a_client_take_turns_on_shared_memory),
    BEHAVIOUR(an_allocation_has_one_buffer_that_covers_it),
    BEHAVIOUR(the_buffer_covers_a_block_that_is_used_again_for_more),
    BEHAVIOUR(the_buffer_goes_when_the_pool_gives_its_memory_back),
    BEHAVIOUR(a_failure_of_the_client_is_reported_and_spares_the_queue),
    BEHAVIOUR(work_that_the_driver_drops_does_not_pass_for_done),
    BEHAVIOUR(calls_behind_dropped_work_end_before_the_queue_does),
    {NULL, NULL},
};
