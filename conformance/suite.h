// The behaviour that every backend shares, written once for `anydev conform` and for the tests. The
// cases use the public API alone and no test framework. A failed expectation ends its case, and the
// fixture releases what it handed out.
#pragma once

#include <anydev/anydev.h>
#include <anydev/image.h>
#include <stdbool.h>

#include "base/macros.h"

// ---- Running cases

enum verdict { PASSED, FAILED, SKIPPED, VERDICT_COUNT };
enum { MAX_REASON = 2048, MAX_PARTNERS = 4 };

struct fixture {
  anydev_device *device;
  const anydev_device_info *info;
  anydev_queue *queue; // new for each case
};

struct behaviour {
  const char *name;
  void (*run)(struct fixture *fixture);
};

// Limits the devices that cases may use beside their own. The selector is not copied.
void behaviour_set_partners(const char *selector);

// `reason` says why it failed or was skipped, until the next run.
enum verdict behaviour_run(const struct behaviour *behaviour, anydev_device *device,
                           const char **reason);

// The two halves of behaviour_run. Cleaning up may turn the verdict to FAILED, and the reason too.
enum verdict behaviour_attempt(const struct behaviour *behaviour, anydev_device *device,
                               const char **reason);
enum verdict behaviour_clean_up(void);

// ---- Writing cases

#define BEHAVIOUR(function) \
  { #function, function }

_Noreturn void end_case(enum verdict verdict, const char *format, ...) PRINTF_LIKE(2, 3);

void expect_status(anydev_status actual, anydev_status expected, const char *mention,
                   const char *call, int line);
void expect_equal(uint64_t actual, uint64_t expected, const char *what, int line);

#define EXPECT(condition) \
  ((condition) ? (void)0 : end_case(FAILED, "line %d: not true: %s", __LINE__, #condition))
#define EXPECT_EQUAL(actual, expected) \
  expect_equal((uint64_t)(actual), (uint64_t)(expected), #actual, __LINE__)
#define EXPECT_OK(call) expect_status(call, ANYDEV_OK, NULL, #call, __LINE__)

// The message must contain `mention`.
#define EXPECT_ERROR(call, status, mention) \
  expect_status(call, ANYDEV_ERROR_##status, mention, #call, __LINE__)

extern const anydev_memory_kind all_kinds[3];

// All of these last until the end of the case.
void *new_memory(anydev_device *device, anydev_memory_kind kind, size_t size);
void *new_plain_memory(size_t size);                  // zeroed
unsigned char *new_noise(size_t size, uint32_t seed); // in plain memory
anydev_queue *new_queue(anydev_device *device, unsigned flags);
anydev_event *new_event(anydev_queue *queue);
anydev_graph *new_graph(anydev_queue *queue); // of what it has been recording
anydev_image *new_image(anydev_device *device, const anydev_image_desc *desc);
anydev_program *new_program(anydev_device *device, anydev_format format, const void *data,
                            size_t size, const char *options);

// Skips the case unless the device takes the format.
void require_format(const struct fixture *fixture, anydev_format format);

// Returns any other status.
anydev_status skip_if_unsupported(anydev_status status);

// Returns how many other devices it found. Skips the case if there is none.
int find_partners(const struct fixture *fixture, anydev_device *partners[MAX_PARTNERS]);

// Builds OpenCL C that has a kernel named "test".
anydev_kernel *build_kernel(const struct fixture *fixture, const char *source, const char *options);

// Loads a saved program or a bundle cut short, and with single bits changed, which it puts back.
void expect_damage_to_be_refused(const struct fixture *fixture, anydev_format format, char *bytes,
                                 size_t size);

// Runs `run` on several threads at once. It must not use the EXPECT macros, and returns whether all
// went well.
void expect_on_threads(int count, bool (*run)(const void *context, int thread),
                       const void *context);

// ---- Functions for anydev_queue_call (call_cases.c)

int double_word(void *word);
int return_seven(void *unused);

// ---- Kernels for devices that take either OpenCL C or host functions (kernels.c)

// iota(uint *out, uint first), add(uint *out, const uint *in, uint amount), and churn(uint *out,
// uint rounds), which takes its time to store churned(out[i], rounds).
anydev_kernel *basic_kernel(const struct fixture *fixture, const char *name);
uint32_t churned(uint32_t value, uint32_t rounds);

// Another program with those kernels, for the case to destroy.
anydev_program *create_basic_program(const struct fixture *fixture);

// Enough rounds of churn for one work-item to keep the device busy for some milliseconds.
uint32_t slow_rounds(struct fixture *fixture);

#define ARGS(...) (anydev_arg[]){__VA_ARGS__}, COUNT_OF(((anydev_arg[]){__VA_ARGS__}))
#define UINT(value) \
  anydev_arg_make(ANYDEV_ARG_VALUE, sizeof(uint32_t), &(uint32_t){(uint32_t)(value)})
#define LAUNCH(queue, kernel, count, ...) \
  anydev_launch(queue, kernel, &(anydev_range){1, {count}, {0}}, ARGS(__VA_ARGS__))

// Reads `count` words back through the queue, and expects first, first + 1 and so on.
void expect_sequence(anydev_queue *queue, const void *words, size_t count, uint32_t first);
