// What the libcheck programs share. Each test runs in its own process, so it starts the library
// afresh, with its own scratch folder as HOME and none of the machine's settings.
#pragma once

#include <anydev/anydev.h>
#include <check.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#ifndef __cplusplus
#include "fake/fake.h"
#endif

// Each of these defines a test and adds it. The last two run once for each value of `_i`.
#define TEST(name) LOOP_TEST(name, 1)
#define TABLE_TEST(name, table) LOOP_TEST(name, COUNT_OF(table))
#define LOOP_TEST(name, count)                                   \
  static void name(int _i);                                      \
  __attribute__((constructor)) static void add_##name(void) {    \
    static const TTest test = {#name, name, __FILE__, __LINE__}; \
    tcase_add_loop_test(all_tests(), &test, 0, (int)(count));    \
  }                                                              \
  static void name(int _i CK_ATTRIBUTE_UNUSED)

TCase *all_tests(void);

// A program may define this to set itself up, or to add tests from START_TEST on a condition.
__attribute__((weak)) void add_tests(TCase *tests);

#define ADD_TABLE_TEST(tests, test, table) tcase_add_loop_test(tests, test, 0, COUNT_OF(table))

void check_status(anydev_status actual, anydev_status expected, const char *mention,
                  const char *call, int line);
#define ASSERT_OK(call) check_status(call, ANYDEV_OK, "", #call, __LINE__)
#define ASSERT_ERROR(call, status, mention) \
  check_status(call, ANYDEV_ERROR_##status, mention, #call, __LINE__)

void check_contains(const char *text, const char *part, int line);
#define ASSERT_CONTAINS(text, part) check_contains(text, part, __LINE__)

// These return strings that last for the rest of the test.
const char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
const char *scratch_path(const char *name);
const char *write_bytes(const char *name, const void *data, size_t size); // makes folders too
const char *write_text(const char *name, const char *text);
const char *read_file(const char *path, size_t *size);

// The first lines of a section for the fake plugin.
#define FAKE(name) "[plugin " name "]\npath = " FAKE_PLUGIN "\n"

// Points ANYDEV_CONFIG at this text, after lines that turn off all real backends but the CPU's.
void use_config(const char *text);

struct fake_control *fake(void);

// The ids of all listed devices, and of those that match, joined by spaces.
const char *listed_ids(void);
const char *selected_ids(const char *selector, unsigned flags);

anydev_device *device_named(const char *selector);
const anydev_skipped *skipped_named(const char *name); // or NULL
anydev_pool_stats stats_of(anydev_device *device);
void *allocate(anydev_device *device, anydev_memory_kind kind, size_t size);
anydev_queue *create_queue(anydev_device *device);
anydev_event *record(anydev_queue *queue);
anydev_kernel *host_kernel(anydev_device *device, anydev_host_function function, void *user_data);

// Copies this many bytes, which depend on the size, from an odd place in one device's memory to
// another's, and checks them and their neighbours.
void assert_copy_crosses(anydev_device *from, anydev_device *to, size_t size);

// Sends stderr to a file, and returns its path.
const char *capture_stderr(void);
