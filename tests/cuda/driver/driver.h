// What the parts of the fake libcuda share. One lock covers all of it.
#pragma once

#include "cli/bench/cuda_calls.h"
#include "control.h"
#include "plugins/cuda/api.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define DECLARE_EXPORT(name, parameters) ANYDEV_API cu_result name parameters;
CUDA_FUNCTIONS(DECLARE_EXPORT)
CUDA_OPTIONAL_FUNCTIONS(DECLARE_EXPORT) // it lacks cuFuncGetParamInfo
CUDA_BENCH_FUNCTIONS(DECLARE_EXPORT)
NVRTC_FUNCTIONS(DECLARE_EXPORT) // only for comparing with the next
NVRTC_BENCH_FUNCTIONS(DECLARE_EXPORT)

enum { CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115 }; // the plugin does not use it
#define COMPARE_CONSTANT(name, value) _Static_assert((name) == (value), #name);
CUDA_BENCH_CONSTANTS(COMPARE_CONSTANT)

extern ANYDEV_API struct fake_cuda_control fake_cuda_control;
#define control fake_cuda_control

struct CUctx_st {
  int ordinal;
  int retains;
  cu_result fault; // sticky
  size_t used_bytes;
};

// The start of everything that has a handle. None is ever freed, so that a stale
// handle is recognised.
enum object_kind { STREAM, EVENT, MODULE, FUNCTION, ALLOCATION, GRAPH, EXECUTABLE, NODE };
struct object {
  struct object *next;
  enum object_kind kind;
  bool is_live;
  cu_context context;
};

extern struct object *objects; // the newest first

// ---- core.c

_Noreturn void violation(const char *problem);
#define REQUIRE(condition) ((condition) ? (void)0 : violation("it requires " #condition))

// Starts each call. It holds the lock to the end of the function, and returns an injected failure
// or the current context's fault.
enum needs { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT };
cu_result enter(const char *call, enum needs needs);
void leave(const cu_result *entered);
#define ENTER(needs)                                                          \
  __attribute__((cleanup(leave))) cu_result entered = enter(__func__, needs); \
  if (entered != CUDA_SUCCESS) return entered

cu_context current(void); // or NULL
void *object_create(enum object_kind kind, size_t size);
void require_live(const void *handle, enum object_kind kind);
void require_current(const void *handle, enum object_kind kind); // live, and of this context

// ---- memory.c

enum place { PAGEABLE, PINNED, MANAGED, ON_CARD };

// Where the bytes of a range really are.
char *resolve(cu_address address, size_t size, enum place *place);

// ---- modules.c

// Checks the grid, shows it to the test, and returns its kernel's module.
cu_module accept_grid(const cu_grid *grid, cu_context context);
bool waits(cu_function function); // for the kernel before it

// ---- streams.c

// Each check returns the places of the memory, as one number.
unsigned check_copy(const cu_copy *copy);
unsigned check_fill(const cu_fill *fill);
void submit_copy(cu_stream stream, const cu_copy *copy);
void submit_fill(cu_stream stream, const cu_fill *fill);

// Queues a kernel that does nothing but perhaps fault, and keeps its module in use until then.
void submit_kernel(cu_stream stream, cu_module module);
cu_context context_of(cu_stream stream);
void require_unused(const void *module, cu_address start, size_t size);
