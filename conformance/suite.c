#include "conformance/suite.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/thread.h"

enum { MAX_RESOURCES = 256, MAX_THREADS = 16 };
enum resource_kind { MEMORY, PLAIN_MEMORY, QUEUE, EVENT, GRAPH, PROGRAM, IMAGE };

const anydev_memory_kind all_kinds[3] = {ANYDEV_MEMORY_DEVICE, ANYDEV_MEMORY_HOST,
                                         ANYDEV_MEMORY_SHARED};

// Cases run one at a time.
static struct {
  jmp_buf exit;
  enum verdict verdict;
  char reason[MAX_REASON];
  size_t resource_count;
  struct resource {
    enum resource_kind kind;
    void *handle;
  } resources[MAX_RESOURCES];
} current;

static const char *partner_selector = "*";

// ---- Expectations

void end_case(enum verdict verdict, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(current.reason, sizeof current.reason, format, arguments);
  va_end(arguments);
  current.verdict = verdict;
  longjmp(current.exit, 1);
}

void expect_status(anydev_status actual, anydev_status expected, const char *mention,
                   const char *call, int line) {
  if (actual != expected) {
    end_case(FAILED, "line %d: %s gave %s, not %s: %s", line, call, anydev_status_name(actual),
             anydev_status_name(expected), actual == ANYDEV_OK ? "" : anydev_last_error());
  }
  if (mention && !strstr(anydev_last_error(), mention)) {
    end_case(FAILED, "line %d: the message lacks \"%s\": %s", line, mention, anydev_last_error());
  }
}

void expect_equal(uint64_t actual, uint64_t expected, const char *what, int line) {
  if (actual == expected) return;
  end_case(FAILED, "line %d: %s is %" PRIu64 ", not %" PRIu64, line, what, actual, expected);
}

void expect_sequence(anydev_queue *queue, const void *words, size_t count, uint32_t first) {
  uint32_t *seen = malloc(count * sizeof *seen);
  EXPECT(seen);
  anydev_status status = anydev_copy(queue, seen, words, count * sizeof *seen);
  size_t i = 0;
  while (status == ANYDEV_OK && i < count && seen[i] == first + i) {
    i++;
  }
  uint32_t wrong = status == ANYDEV_OK && i < count ? seen[i] : 0;
  free(seen);
  EXPECT_OK(status);
  if (i < count) end_case(FAILED, "word %zu is %u, not %zu", i, wrong, first + i);
}

struct thread {
  os_thread handle;
  bool (*run)(const void *context, int thread);
  const void *context;
  int number;
  char problem[256];
};

static void *run_thread(void *argument) {
  struct thread *thread = argument;
  if (!thread->run(thread->context, thread->number)) {
    snprintf(thread->problem, sizeof thread->problem, "a thread failed: %s",
             *anydev_last_error() ? anydev_last_error() : "wrong result");
  }
  return NULL;
}

void expect_on_threads(int count, bool (*run)(const void *context, int thread),
                       const void *context) {
  struct thread threads[MAX_THREADS];
  int started = 0;
  for (; started < count && started < MAX_THREADS; started++) {
    threads[started] = (struct thread){.run = run, .context = context, .number = started};
    if (os_thread_start(&threads[started].handle, 0, run_thread, &threads[started]) != 0) break;
  }
  for (int i = 0; i < started; i++) {
    os_thread_join(threads[i].handle);
  }
  EXPECT_EQUAL(started, count);
  for (int i = 0; i < started; i++) {
    if (threads[i].problem[0]) end_case(FAILED, "%s", threads[i].problem);
  }
}

// ---- Resources

static void *keep(enum resource_kind kind, void *handle) {
  if (current.resource_count == MAX_RESOURCES) abort();
  current.resources[current.resource_count++] = (struct resource){kind, handle};
  return handle;
}

void *new_memory(anydev_device *device, anydev_memory_kind kind, size_t size) {
  void *pointer;
  EXPECT_OK(anydev_alloc(device, kind, size, &pointer));
  return keep(MEMORY, pointer);
}

void *new_plain_memory(size_t size) {
  void *pointer = calloc(1, size);
  EXPECT(pointer);
  return keep(PLAIN_MEMORY, pointer);
}

unsigned char *new_noise(size_t size, uint32_t seed) {
  unsigned char *bytes = new_plain_memory(size);
  for (size_t i = 0; i < size; i++) {
    seed = seed * 1664525 + 1013904223;
    bytes[i] = (unsigned char)(seed >> 24);
  }
  return bytes;
}

anydev_queue *new_queue(anydev_device *device, unsigned flags) {
  anydev_queue *queue;
  EXPECT_OK(anydev_queue_create(device, flags, &queue));
  return keep(QUEUE, queue);
}

anydev_event *new_event(anydev_queue *queue) {
  anydev_event *event;
  EXPECT_OK(anydev_event_record(queue, &event));
  return keep(EVENT, event);
}

anydev_graph *new_graph(anydev_queue *queue) {
  anydev_graph *graph;
  EXPECT_OK(anydev_graph_end(queue, &graph));
  return keep(GRAPH, graph);
}

anydev_image *new_image(anydev_device *device, const anydev_image_desc *desc) {
  anydev_image *image;
  EXPECT_OK(anydev_image_create(device, desc, &image));
  return keep(IMAGE, image);
}

anydev_program *new_program(anydev_device *device, anydev_format format, const void *data,
                            size_t size, const char *options) {
  anydev_program *program;
  EXPECT_OK(anydev_program_create(device, format, data, size, options, &program));
  return keep(PROGRAM, program);
}

static anydev_status release(struct resource resource) {
  if (resource.kind == MEMORY) return anydev_free(resource.handle);
  if (resource.kind == QUEUE) return anydev_queue_destroy(resource.handle);
  if (resource.kind == EVENT) return anydev_event_destroy(resource.handle);
  if (resource.kind == GRAPH) return anydev_graph_destroy(resource.handle);
  if (resource.kind == IMAGE) return anydev_image_destroy(resource.handle);
  if (resource.kind == PROGRAM) return anydev_program_destroy(resource.handle);
  free(resource.handle);
  return ANYDEV_OK;
}

void require_format(const struct fixture *fixture, anydev_format format) {
  static const char *const names[] = {"OpenCL C", "SPIR-V",         "CUDA C",
                                      "binaries", "host functions", "bundles"};
  if (fixture->info->formats & ANYDEV_FORMAT_BIT(format)) return;
  end_case(SKIPPED, "the device does not take %s", names[format]);
}

anydev_status skip_if_unsupported(anydev_status status) {
  if (status == ANYDEV_ERROR_UNSUPPORTED) end_case(SKIPPED, "%s", anydev_last_error());
  return status;
}

int find_partners(const struct fixture *fixture, anydev_device *partners[MAX_PARTNERS]) {
  anydev_device *matches[MAX_PARTNERS + 1];
  int match_count;
  EXPECT_OK(anydev_device_select(partner_selector, 0, matches, COUNT_OF(matches), &match_count));
  int count = 0;
  for (int i = 0; i < match_count && count < MAX_PARTNERS; i++) {
    if (matches[i] != fixture->device) partners[count++] = matches[i];
  }
  if (count == 0) end_case(SKIPPED, "there is no other device to pair it with");
  return count;
}

anydev_kernel *build_kernel(const struct fixture *fixture, const char *source,
                            const char *options) {
  require_format(fixture, ANYDEV_FORMAT_OPENCL_C);
  anydev_program *program =
      new_program(fixture->device, ANYDEV_FORMAT_OPENCL_C, source, 0, options);
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(program, "test", &kernel));
  return kernel;
}

void expect_damage_to_be_refused(const struct fixture *fixture, anydev_format format, char *bytes,
                                 size_t size) {
  anydev_program *program;
  const size_t places[] = {1, 3, 9, size / 2, size - 1};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    EXPECT_ERROR(anydev_program_create(fixture->device, format, bytes, places[i], NULL, &program),
                 BUILD, "truncated");
    bytes[places[i]] ^= 1;
    EXPECT_ERROR(anydev_program_create(fixture->device, format, bytes, size, NULL, &program), BUILD,
                 "damaged");
    bytes[places[i]] ^= 1;
  }
}

// ---- Running

void behaviour_set_partners(const char *selector) {
  partner_selector = selector;
}

enum verdict behaviour_attempt(const struct behaviour *behaviour, anydev_device *device,
                               const char **reason) {
  current.verdict = PASSED;
  current.reason[0] = '\0';
  *reason = current.reason;
  if (setjmp(current.exit) == 0) {
    struct fixture fixture = {device, anydev_device_get_info(device), new_queue(device, 0)};
    behaviour->run(&fixture);
  }
  return current.verdict;
}

enum verdict behaviour_clean_up(void) {
  while (current.resource_count) {
    if (release(current.resources[--current.resource_count]) != ANYDEV_OK &&
        current.verdict != FAILED) {
      current.verdict = FAILED;
      snprintf(current.reason, sizeof current.reason, "in cleaning up: %s", anydev_last_error());
    }
  }
  return current.verdict;
}

enum verdict behaviour_run(const struct behaviour *behaviour, anydev_device *device,
                           const char **reason) {
  behaviour_attempt(behaviour, device, reason);
  return behaviour_clean_up();
}
