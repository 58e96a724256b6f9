// What the cache's tests share.
#pragma once

#include <sys/types.h>

#include "cache/stub_compiler.h"
#include "support/harness.h"

extern struct stub_control *stub;

// Makes a copy of the stub, "stub.so" in the scratch folder, the default device, and moves to that
// folder. `config` continues its section. It may be called again until the library starts.
void use_stub(const char *config);

// Neither is 1, with which a child exits when a check fails.
enum outcome { LOADED = 10, COMPILED = 11 };

// Both fail the test unless the stub's build succeeds and leaves the last error alone.
enum outcome build_as(anydev_format kind, const char *source, const char *options);
enum outcome build(const char *source, const char *options);

// These make the call twice.
#define ASSERT_COMPILED_THEN(call, outcome) \
  do {                                      \
    ck_assert((call) == COMPILED);          \
    ck_assert((call) == (outcome));         \
  } while (0)
#define ASSERT_NEW_ENTRY(call) ASSERT_COMPILED_THEN(call, LOADED)
#define ASSERT_NOT_CACHED(call) ASSERT_COMPILED_THEN(call, COMPILED)

// Runs `function` in a child, which exits with its result. Finishing gives that, or minus the
// signal.
pid_t start_process(int (*function)(void));
int finish_process(pid_t process);
int in_new_process(int (*function)(void));

// Builds one fixed source with the stub, and gives the outcome.
int build_sample(void);

// Builds OpenCL C with `kernel void test(global int *out, int addend)` on the default device,
// checks that wrong arguments are refused, and gives what it stores for an addend of 0.
int build_and_run(const char *source, const char *options);

const char *kernels_folder(void); // the default one
int count_files(void);            // in it, hidden ones included
const char *only_file(void);
anydev_cache_info cache_info(void);

// All that the library has logged since the first call.
const char *log_text(void);
