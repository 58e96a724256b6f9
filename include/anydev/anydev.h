/* anydev: one list of a machine's compute devices, and one way to use any of them.
 *
 * Rules that hold for every function:
 *  - It may be called from any thread. The first call that needs a device starts the library.
 *  - On failure it leaves a message in anydev_last_error(), and a handle that it was to return is
 *    NULL. A NULL handle is an error, never "the default"; destroying NULL does nothing. If the
 *    library could not start or has no device, that is the error, so a chain of calls needs
 *    only one check.
 *  - Handles may be destroyed in any order, with work pending.
 *  - It never exits, aborts or prints unasked.
 *
 * What later versions may add:
 *  - Fields at the end of a struct that starts with `struct_size`; the others never change. Zero
 *    one that you pass, and set `struct_size` to its size. The library fills fields that it does
 *    not know with zeros, and refuses a request that sets them with UNSUPPORTED. In a struct that
 *    you are given, read a field added after 0.1 only if `struct_size` covers it.
 *  - Values of any enum, and bits of any flags. Take an unknown status for a failure, and ignore
 *    unknown bits. A *_MAX_ENUM entry only makes its enum 32 bits wide. */
#ifndef ANYDEV_ANYDEV_H
#define ANYDEV_ANYDEV_H

#include <stddef.h>
#include <stdint.h>

#define ANYDEV_VERSION_MAJOR 0
#define ANYDEV_VERSION_MINOR 1
#define ANYDEV_VERSION_PATCH 0
#define ANYDEV_VERSION_STRING "0.1.0"

#if defined(__GNUC__)
#define ANYDEV_API __attribute__((visibility("default")))
#else
#define ANYDEV_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct anydev_device anydev_device;
typedef struct anydev_queue anydev_queue;
typedef struct anydev_event anydev_event;
typedef struct anydev_program anydev_program;
typedef struct anydev_kernel anydev_kernel;
typedef struct anydev_graph anydev_graph;

/* ---- Errors --------------------------------------------------------------------------------- */

typedef enum {
  ANYDEV_OK = 0,
  ANYDEV_ERROR_INVALID_ARGUMENT = 1,
  ANYDEV_ERROR_CONFIG = 2,        /* a config file, variable or selector is not understood */
  ANYDEV_ERROR_NO_DEVICE = 3,     /* no listed device is the one asked for */
  ANYDEV_ERROR_UNSUPPORTED = 4,   /* a valid request that this device cannot serve */
  ANYDEV_ERROR_OUT_OF_MEMORY = 5, /* it might fit once something else is freed */
  ANYDEV_ERROR_TOO_LARGE = 6,     /* it can never fit */
  ANYDEV_ERROR_BUILD = 7,         /* the message holds the compiler's log */
  ANYDEV_ERROR_TIMEOUT = 8,
  ANYDEV_ERROR_DEVICE_LOST = 9, /* until a reset, if any; free and destroy still work */
  ANYDEV_ERROR_FORKED = 10,     /* the driver was open in the parent of this process */
  ANYDEV_ERROR_SHUTDOWN = 11,   /* the process is exiting */
  ANYDEV_ERROR_ALREADY_INITIALIZED = 12,
  ANYDEV_ERROR_BACKEND = 13, /* any other failure in a plugin, a driver or a kernel */
  ANYDEV_STATUS_MAX_ENUM = 0x7fffffff
} anydev_status;

/* The enumerator's name, such as "ANYDEV_ERROR_BUILD". Never NULL. */
ANYDEV_API const char *anydev_status_name(anydev_status status);

/* This OS thread's last failure, or "". A successful call keeps it. The text is valid until the
 * thread's next failure, which may be a TIMEOUT, or its end. */
ANYDEV_API const char *anydev_last_error(void);

/* ---- Start-up and logging ------------------------------------------------------------------- */

/* The version of the library that is loaded, as "major.minor.patch". */
ANYDEV_API const char *anydev_version(void);

/* Each field overrides a variable. Zero, NULL and "" leave the variable in force. */
typedef struct {
  size_t struct_size;
  int verbose;                 /* ANYDEV_VERBOSE: 1 for on, -1 for off */
  const char *backend;         /* ANYDEV_BACKEND; "*" for all */
  const char *device_selector; /* ANYDEV_DEVICE_SELECTOR; "*" for all */
  const char *config;          /* ANYDEV_CONFIG */
  const char *cache_dir;       /* ANYDEV_CACHE_DIR */
  const char *probe;           /* ANYDEV_PROBE */
  int probe_timeout_ms;        /* ANYDEV_PROBE_TIMEOUT_MS */
  const char *trace;           /* ANYDEV_TRACE */
  const char *isolate;         /* ANYDEV_ISOLATE; "!*" for none */
  int64_t hang_timeout_ms;     /* ANYDEV_HANG_TIMEOUT_MS */
} anydev_init_options;

/* Starts the library. Optional, and meant for applications: a library should leave the choice to
 * its host. `options` may be NULL. Once the library has started, this changes nothing and returns
 * ALREADY_INITIALIZED, so call it first. If start-up fails, for any reason but OUT_OF_MEMORY, this
 * and every call that needs a device return that failure from then on. No string is kept. */
ANYDEV_API anydev_status anydev_init(const anydev_init_options *options);

typedef enum {
  ANYDEV_LOG_WARNING = 0, /* something was skipped or ignored */
  ANYDEV_LOG_INFO = 1,    /* what was loaded and chosen; in verbose mode, each command's time */
  ANYDEV_LOG_DEBUG = 2,
  ANYDEV_LOG_LEVEL_MAX_ENUM = 0x7fffffff
} anydev_log_level;

/* Runs on any thread, one call at a time, and must not call anydev. */
typedef void (*anydev_log_callback)(anydev_log_level level, const char *message, void *user_data);

/* Sends messages up to `level` to `callback`. Neither call starts the library. Once remove has
 * returned, that pair of callback and user data is not running and is not called again. */
ANYDEV_API anydev_status anydev_log_add(anydev_log_level level, anydev_log_callback callback,
                                        void *user_data);
ANYDEV_API anydev_status anydev_log_remove(anydev_log_callback callback, void *user_data);

/* ---- Devices -------------------------------------------------------------------------------- */

typedef enum {
  ANYDEV_DEVICE_CPU = 0,
  ANYDEV_DEVICE_GPU = 1,
  ANYDEV_DEVICE_ACCELERATOR = 2,
  ANYDEV_DEVICE_CUSTOM = 3,
  ANYDEV_DEVICE_TYPE_MAX_ENUM = 0x7fffffff
} anydev_device_type;

/* "cpu", "gpu", "accelerator" or "custom". */
ANYDEV_API const char *anydev_device_type_name(anydev_device_type type);

/* What OpenCL C may use on a device beyond version 1.2. `half` and `double` have fields of their
 * own. docs/language.md has the functions that each stands for. */
enum {
  ANYDEV_FEATURE_OPENCL_C_3 = 1, /* the option -cl-std=CL3.0 */
  ANYDEV_FEATURE_GENERIC_ADDRESS_SPACE = 2,
  ANYDEV_FEATURE_C11_ATOMICS = 4, /* in every memory order, up to the scope of the device */
  ANYDEV_FEATURE_INT64_ATOMICS = 8,
  ANYDEV_FEATURE_FLOAT_ATOMICS = 16,
  ANYDEV_FEATURE_SUB_GROUPS = 32, /* with their reductions and scans */
  ANYDEV_FEATURE_SUB_GROUP_SHUFFLE = 64,
  ANYDEV_FEATURE_SUB_GROUP_BALLOT = 128,
  ANYDEV_FEATURE_WORK_GROUP_COLLECTIVES = 256,
  ANYDEV_FEATURE_INTEGER_DOT_PRODUCT = 512,
  ANYDEV_FEATURE_PRINTF = 1024,
  ANYDEV_FEATURE_IMAGES = 2048,      /* and samplers; see image.h */
  ANYDEV_FEATURE_MATRIX = 4096,      /* cl_anydev_matrix */
  ANYDEV_FEATURE_TENSOR_CORES = 8192 /* which that uses, and so is quicker than plain loops */
};

/* The name of one feature, such as "sub_groups", or NULL for any other value. */
ANYDEV_API const char *anydev_feature_name(uint64_t feature);

/* Owned by the library and valid for the life of the process. No string is NULL. */
typedef struct {
  size_t struct_size;
  const char *id; /* "opencl:1": a selector for this device, whatever the settings hide */
  const char *backend;
  const char *name;
  const char *vendor;
  const char *driver_version;
  anydev_device_type type;
  uint64_t memory_bytes; /* 0 if unknown */
  uint64_t max_alloc_bytes;
  uint64_t arg_alignment; /* a kernel pointer's offset into its allocation is a multiple of this */
  int has_fp64;
  int duplicate_of; /* index of the preferred listed route to the same hardware, or -1 */
  int has_fp16;
  int has_native_host;   /* 0: kernels reach host memory through whole-allocation transfers */
  int has_native_shared; /* 0: shared memory is emulated by whole-allocation transfers */
  int has_uuid;
  uint8_t uuid[16];
  uint32_t formats; /* ANYDEV_FORMAT_BIT of each format that anydev_program_create takes */
  uint32_t compute_units;
  const char *pci_address;     /* "0000:01:00.0", or "" */
  const char *driver;          /* the driver's name, or "" */
  const char *memory_model;    /* the backend's word for how it allocates, such as "svm", or "" */
  uint64_t local_memory_bytes; /* for one work-group */
  uint64_t max_group_size;     /* work-items in one work-group */
  uint64_t max_group_dims[3];
  uint64_t features;     /* ANYDEV_FEATURE_ bits */
  int is_host_processor; /* it runs kernels on the processors that run the application */
  int is_isolated;       /* its driver runs in a worker process; see anydev_device_reset */
} anydev_device_info;

/* The list is fixed for the life of the process, and indexed from 0. Listing opens no device: that
 * happens when one is first asked for memory, a queue, a program or a native handle. */
ANYDEV_API anydev_status anydev_device_count(int *count);
ANYDEV_API anydev_status anydev_device_from_index(int index, anydev_device **device);
ANYDEV_API int anydev_device_to_index(const anydev_device *device); /* -1 on failure */
ANYDEV_API const anydev_device_info *anydev_device_get_info(const anydev_device *device);

/* The best listed device that matches a selector such as "gpu" or "opencl:1;cpu:*": a GPU, then a
 * CPU, then the rest. Ties go to the lower index, or to the device that it is a duplicate of.
 * NO_DEVICE if none matches, and here and below if the selector has a number that the failure of a
 * driver may have shifted. */
ANYDEV_API anydev_status anydev_device_find(const char *selector, anydev_device **device);

enum { ANYDEV_SELECT_DISTINCT = 1 /* the best matching route to each piece of hardware */ };

/* Stores the first `capacity` matches in index order, and the number of all matches in `count`.
 * That number may be 0, or above `capacity`. `devices` may be NULL if `capacity` is 0. */
ANYDEV_API anydev_status anydev_device_select(const char *selector, unsigned flags,
                                              anydev_device **devices, int capacity, int *count);

#define ANYDEV_RANK_FROM_LAUNCHER (-1)

/* The device for one of a job's processes on this machine. Ranks go round the distinct hardware
 * that matches `selector` ("*" for any) and is of the best type that does. `local_rank` counts from
 * 0, or is ANYDEV_RANK_FROM_LAUNCHER to read it from the variables of mpirun, srun or torchrun; a
 * process that none of them started has rank 0. CONFIG if that variable is no rank, and NO_DEVICE
 * if nothing matches. It opens no device and sets no current one. docs/mpi.md has the variables. */
ANYDEV_API anydev_status anydev_device_for_rank(const char *selector, int local_rank,
                                                anydev_device **device);

/* The best of all listed devices, or NULL. */
ANYDEV_API anydev_device *anydev_default_device(void);

/* This thread's current device, which starts as the default. A failed set leaves it unchanged. */
ANYDEV_API anydev_device *anydev_get_device(void);
ANYDEV_API anydev_status anydev_set_device(anydev_device *device);

/* Waits for all of the device's queues. Reports a failure in their work without clearing it. */
ANYDEV_API anydev_status anydev_device_sync(anydev_device *device);

/* Gives an isolated device a new worker, whether or not it was lost, and abandons its work. The
 * device and its default queue then work again, and host and shared memory keep their bytes. Older
 * device memory, images, programs, graphs and other queues give DEVICE_LOST, and can be freed. It
 * also gives the child of a fork a worker of its own. UNSUPPORTED if the device is not isolated. */
ANYDEV_API anydev_status anydev_device_reset(anydev_device *device);

#define ANYDEV_UNKNOWN_BYTES UINT64_MAX

/* The driver's count of free device memory, or ANYDEV_UNKNOWN_BYTES. It opens the device. */
ANYDEV_API anydev_status anydev_device_available_memory(anydev_device *device, uint64_t *bytes);

typedef enum {
  ANYDEV_SKIP_FAILED = 0,   /* a plugin or driver did not load, or has no device */
  ANYDEV_SKIP_DISABLED = 1, /* a config file turns the plugin off */
  ANYDEV_SKIP_HIDDEN = 2,   /* the choice of backend or the device selector leaves it out */
  ANYDEV_SKIP_CAUSE_MAX_ENUM = 0x7fffffff
} anydev_skip_cause;

/* Something that is not in the device list. Valid for the life of the process. */
typedef struct {
  size_t struct_size;
  anydev_skip_cause cause;
  const char *name; /* a backend's name or a device's id */
  const char *reason;
} anydev_skipped;

ANYDEV_API anydev_status anydev_skipped_count(int *count);
ANYDEV_API const anydev_skipped *anydev_skipped_get(int index);

/* One thing that start-up saw. No string is NULL, and docs/discovery.md lists the words. */
typedef struct {
  size_t struct_size;
  const char *topic;   /* such as "setting" or "probe"; later versions may add more */
  const char *backend; /* or "" */
  const char *subject;
  const char *state;
  const char *detail;
  const char *origin;   /* where it was set, or how it was learnt */
  const char *advice;   /* what the user can do about it, or "" */
  uint64_t nanoseconds; /* that a probe took */
} anydev_finding;

typedef void (*anydev_finding_callback)(const anydev_finding *finding, void *user_data);

/* Tells how the device list came to be, as `anydev doctor` does. If this call starts the library,
 * the probe cache is not read. If the library could not start, it reports what was seen until then,
 * and returns that failure. A finding is valid during its call.
 */
ANYDEV_API anydev_status anydev_diagnose(anydev_finding_callback callback, void *user_data);

/* ---- Memory --------------------------------------------------------------------------------- */

typedef enum {
  ANYDEV_MEMORY_DEVICE = 0, /* for kernels and copies; the host must not touch it */
  ANYDEV_MEMORY_HOST = 1,   /* host memory that the device copies quickly and kernels may use */
  ANYDEV_MEMORY_SHARED = 2, /* for both the host and kernels, taking turns */
  ANYDEV_MEMORY_KIND_MAX_ENUM = 0x7fffffff
} anydev_memory_kind;

enum {
  ANYDEV_POINTER_NATIVE = 1, /* the driver's own address, so a kernel can follow a stored copy */
  ANYDEV_POINTER_HOST_ACCESSIBLE = 2
};

typedef struct {
  anydev_device *device;
  anydev_memory_kind kind;
  unsigned flags;
  void *base;
  size_t size; /* as asked for */
} anydev_pointer_info;

/* The pointer is aligned to 256 bytes, or to arg_alignment if that is more. Size 0 gives NULL.
 * The host may touch host and shared memory once a sync or wait has seen the end of all work that
 * names the allocation. Device and shared memory together are limited to memory_bytes. This waits
 * for the device before it gives OUT_OF_MEMORY, and when pending frees exceed a quarter of that. */
ANYDEV_API anydev_status anydev_alloc(anydev_device *device, anydev_memory_kind kind, size_t size,
                                      void **pointer);

/* Never waits: the memory is reused only after the work submitted so far to its device, and any
 * other device's copy of it, has finished. */
ANYDEV_API anydev_status anydev_free(void *pointer);

/* Takes any address inside a live allocation. Any other is INVALID_ARGUMENT. */
ANYDEV_API anydev_status anydev_pointer_query(const void *pointer, anydev_pointer_info *info);

/* Allocation in queue order, for temporaries. Memory from anydev_queue_alloc may still be in use
 * by the queue's earlier work, so only work ordered after that may touch it. anydev_queue_free
 * states that all use of the memory is ordered before the queue's next command. Either kind of
 * free takes memory from either kind of alloc. */
ANYDEV_API anydev_status anydev_queue_alloc(anydev_queue *queue, anydev_memory_kind kind,
                                            size_t size, void **pointer);
ANYDEV_API anydev_status anydev_queue_free(anydev_queue *queue, void *pointer);

typedef struct {
  size_t struct_size; /* set by the caller */
  uint64_t live_count;
  uint64_t live_bytes;     /* as asked for */
  uint64_t pending_bytes;  /* freed, and waiting for work to finish */
  uint64_t reserved_bytes; /* held from the driver, the above included */
  uint64_t peak_reserved_bytes;
  uint64_t driver_allocs;
  uint64_t driver_frees;
} anydev_pool_stats;

/* Covers all three kinds of memory. Takes time in proportion to the number of allocations. */
ANYDEV_API anydev_status anydev_pool_get_stats(anydev_device *device, anydev_pool_stats *stats);

/* Returns unused memory to the driver. Sync the device first to include pending frees. */
ANYDEV_API anydev_status anydev_pool_trim(anydev_device *device);

/* ---- Queues and events ---------------------------------------------------------------------- */

enum { ANYDEV_QUEUE_PROFILING = 1 /* its events can be given to anydev_event_elapsed */ };

/* A queue runs its commands in order, and starts them without being asked. A device's default
 * queue is shared by all threads and cannot be destroyed. */
ANYDEV_API anydev_queue *anydev_default_queue(anydev_device *device);
ANYDEV_API anydev_device *anydev_queue_device(const anydev_queue *queue);
ANYDEV_API anydev_status anydev_queue_create(anydev_device *device, unsigned flags,
                                             anydev_queue **queue);

/* Both wait for the queue's work, then report its first failure and clear it. Calls that are
 * waiting for the queue at that moment report it too. Destroy destroys the queue whatever it
 * reports, and reports a lost device only if there was work that nobody had waited for. */
ANYDEV_API anydev_status anydev_queue_sync(anydev_queue *queue);
ANYDEV_API anydev_status anydev_queue_destroy(anydev_queue *queue);

/* Copies between any two ranges that do not overlap: on any devices, or in plain (malloc, stack)
 * memory. With plain memory it waits for the queue and for the copy, and reports a failure in the
 * queue's work without clearing it. It may do the same if neither end belongs to the queue's
 * device, if one is device memory that this device cannot reach, if it moves 32 MiB or more between
 * a GPU and another backend's host memory, if it reads another device's host or shared memory
 * after an anydev_queue_call, or if an isolated device names another's memory. A copy is ordered
 * only on `queue`, even if it names another device's memory. */
ANYDEV_API anydev_status anydev_copy(anydev_queue *queue, void *to, const void *from, size_t size);

/* The same for `rows` rows of `row_bytes`. A pitch is the distance in bytes from one row to the
 * next, and is at least `row_bytes`. The bytes between rows are not touched, so the two sides may
 * interleave as long as no row overlaps another. */
ANYDEV_API anydev_status anydev_copy_2d(anydev_queue *queue, void *to, size_t to_pitch,
                                        const void *from, size_t from_pitch, size_t row_bytes,
                                        size_t rows);

/* `pattern_size` is a power of two up to 128 that divides both the address and `size`. The
 * pattern is read before the call returns. */
ANYDEV_API anydev_status anydev_fill(anydev_queue *queue, void *to, const void *pattern,
                                     size_t pattern_size, size_t size);

/* Runs `function` after the queue's earlier work and before its later work, on any thread. It may
 * touch the plain, host and shared memory of that work, and must not call anydev. Any result but 0
 * is a failure of the queue. It may never run if the device is lost. If the driver cannot call
 * back, this waits for the queue and calls `function` itself. */
ANYDEV_API anydev_status anydev_queue_call(anydev_queue *queue, int (*function)(void *user_data),
                                           void *user_data);

#define ANYDEV_FOREVER UINT64_MAX

/* An event marks the end of the work that its queue holds when it is recorded. */
ANYDEV_API anydev_status anydev_event_record(anydev_queue *queue, anydev_event **event);
ANYDEV_API anydev_status anydev_event_destroy(anydev_event *event);

/* Returns TIMEOUT if the work is still running after `timeout_ns`; 0 polls. If that work
 * failed, or waited for work that did, every wait reports the failure, even once a sync has cleared
 * it from the queue. */
ANYDEV_API anydev_status anydev_event_wait(anydev_event *event, uint64_t timeout_ns);

/* Orders the queue's later work after an event of any device. It blocks if the driver cannot.
 * If the event fails, so does the queue, at this point in its work and with the first cause in its
 * message. The loss of another device arrives as BACKEND. */
ANYDEV_API anydev_status anydev_queue_wait_event(anydev_queue *queue, anydev_event *event);

/* Waits for two events from profiling queues of one device, and gives the device time between.
 * UNSUPPORTED if the driver has no timer. */
ANYDEV_API anydev_status anydev_event_elapsed(anydev_event *start, anydev_event *end,
                                              uint64_t *nanoseconds);

/* ---- Programs and kernels ------------------------------------------------------------------- */

typedef enum {
  ANYDEV_FORMAT_OPENCL_C = 0,
  ANYDEV_FORMAT_SPIRV = 1,
  ANYDEV_FORMAT_CUDA_C = 2,
  ANYDEV_FORMAT_NATIVE = 3, /* from anydev_program_get_binary, or the driver's own binary */
  ANYDEV_FORMAT_HOST = 4,   /* an array of anydev_host_kernel */
  ANYDEV_FORMAT_BUNDLE = 5, /* from `anydev compile` or anydev_compile; it needs no compiler */
  ANYDEV_FORMAT_MAX_ENUM = 0x7fffffff
} anydev_format;

#define ANYDEV_FORMAT_BIT(format) (UINT32_C(1) << (format))

/* `global` counts work-items and is never rounded up; a zero in it launches nothing. `local` is
 * all zero, to have it chosen, or divides `global`. Entries from `dims` on are ignored. */
typedef struct {
  unsigned dims;
  size_t global[3], local[3];
} anydev_range;

typedef enum {
  ANYDEV_ARG_POINTER = 0, /* `data` is NULL or points into an allocation of the queue's device */
  ANYDEV_ARG_VALUE = 1,   /* `size` bytes (64 KiB at most) at `data`, copied at the launch */
  ANYDEV_ARG_LOCAL = 2,   /* `size` bytes of local memory for each work-group */
  ANYDEV_ARG_IMAGE = 3,   /* `data` is an anydev_image of the queue's device; see image.h */
  ANYDEV_ARG_SAMPLER = 4, /* `size` holds ANYDEV_SAMPLER_ flags */
  ANYDEV_ARG_KIND_MAX_ENUM = 0x7fffffff
} anydev_arg_kind;

typedef struct {
  anydev_arg_kind kind;
  size_t size;
  const void *data;
} anydev_arg;

#define ANYDEV_MAX_ARGS 256

static inline anydev_range anydev_range_1d(size_t global) {
  anydev_range range = {1, {global, 1, 1}, {0, 0, 0}};
  return range;
}

static inline anydev_range anydev_range_2d(size_t x, size_t y) {
  anydev_range range = {2, {x, y, 1}, {0, 0, 0}};
  return range;
}

static inline anydev_range anydev_range_3d(size_t x, size_t y, size_t z) {
  anydev_range range = {3, {x, y, z}, {0, 0, 0}};
  return range;
}

static inline anydev_arg anydev_arg_make(anydev_arg_kind kind, size_t size, const void *data) {
  anydev_arg arg = {kind, size, data};
  return arg;
}

/* ANYDEV_VALUE points at a variable, or any other lvalue, which each launch reads anew. With gcc or
 * clang it also takes a constant number, such as 2.0f, and that argument stays valid for ever. */
#define ANYDEV_PTR(pointer) anydev_arg_make(ANYDEV_ARG_POINTER, 0, (pointer))
/* NOLINTNEXTLINE(bugprone-sizeof-expression): the size of a constant is meant */
#define ANYDEV_VALUE(value) anydev_arg_make(ANYDEV_ARG_VALUE, sizeof(value), &ANYDEV_LVALUE_(value))
#define ANYDEV_LOCAL(bytes) anydev_arg_make(ANYDEV_ARG_LOCAL, (bytes), NULL)

/* Builds or loads a program for one device. `size` may be 0 for source in a C string. `options`
 * are compiler options such as "-DN=4", or NULL. Nothing that was passed is kept, except the
 * `function` and `user_data` of host kernels. Destroy does not wait, and submitted launches run. */
ANYDEV_API anydev_status anydev_program_create(anydev_device *device, anydev_format format,
                                               const void *data, size_t size, const char *options,
                                               anydev_program **program);
ANYDEV_API anydev_status anydev_program_destroy(anydev_program *program);

/* The program in a form to save and load as ANYDEV_FORMAT_NATIVE on the same kind of device and
 * driver. Damaged bytes, or another driver's, give BUILD. The bytes belong to the program. */
ANYDEV_API anydev_status anydev_program_get_binary(anydev_program *program, const void **data,
                                                   size_t *size);

/* The kernel is destroyed with its program. It holds no arguments, so threads can share it. */
ANYDEV_API anydev_status anydev_kernel_get(anydev_program *program, const char *name,
                                           anydev_kernel **kernel);

/* Stores the program's first `capacity` kernels, and the number of all of them in `count`.
 * `kernels` may be NULL if `capacity` is 0. */
ANYDEV_API anydev_status anydev_program_get_kernels(anydev_program *program,
                                                    anydev_kernel **kernels, size_t capacity,
                                                    size_t *count);

/* What a kernel takes in one position. Launches are checked against it, and messages number the
 * positions from 0. */
typedef struct {
  anydev_arg_kind kind;
  size_t size;           /* of a value; 0 if it is not known */
  const char *type_name; /* for messages; may be NULL */
  unsigned flags;        /* 0 in this version; a host kernel that sets any is refused */
} anydev_param;

/* Its pointers belong to the kernel's program. */
typedef struct {
  size_t struct_size; /* set by the caller */
  const char *name;
  size_t param_count;         /* ANYDEV_UNKNOWN_COUNT if the backend cannot tell */
  const anydev_param *params; /* NULL if it cannot tell their kinds */
  size_t max_group_size;      /* may be below the device's; 0 if there is no limit */
  size_t required_group[3];   /* all zero if any size will do */
  size_t local_memory_bytes;  /* used by the kernel's own variables */
} anydev_kernel_info;

#define ANYDEV_UNKNOWN_COUNT SIZE_MAX

ANYDEV_API anydev_status anydev_kernel_get_info(const anydev_kernel *kernel,
                                                anydev_kernel_info *info);

/* What the compiler knows of a parameter. A string that is not known is "", and a number 0. The
 * strings belong to the kernel's program. */
typedef struct {
  size_t struct_size; /* set by the caller */
  const char *name;
  const char *resolved_type; /* without typedefs or qualifiers: "float4*", "struct point"; but
                                an image's starts with its access: "read_only image2d_t" */
  size_t element_size;       /* of a value, or else of what it points to */
  size_t alignment;          /* likewise */
} anydev_param_info;

ANYDEV_API anydev_status anydev_kernel_get_param_info(const anydev_kernel *kernel, size_t index,
                                                      anydev_param_info *info);

ANYDEV_API anydev_status anydev_launch(anydev_queue *queue, anydev_kernel *kernel,
                                       const anydev_range *range, const anydev_arg *args,
                                       size_t arg_count);

/* A launch whose global ids start at `offset`, which has `range->dims` entries or is NULL. Group
 * ids still start at 0. Unless the offset is 0, UNSUPPORTED for a backend or a kind of kernel that
 * has none, such as CUDA C. */
ANYDEV_API anydev_status anydev_launch_offset(anydev_queue *queue, anydev_kernel *kernel,
                                              const anydev_range *range, const size_t *offset,
                                              const anydev_arg *args, size_t arg_count);

/* ---- Graphs: commands that are recorded once and replayed ----------------------------------- */

/* From begin until end, the queue records its launches, copies, fills and calls, and runs none.
 * Values and patterns are copied as they are recorded. What waits, or involves an event, cannot be
 * recorded, and neither can a copy with plain memory. Such a call is INVALID_ARGUMENT, and the
 * recording goes on without it. A default queue is shared by all threads, so it cannot record.
 *
 * A graph keeps the programs, memory and images that it names, even once you have freed them. */
ANYDEV_API anydev_status anydev_graph_begin(anydev_queue *queue);
ANYDEV_API anydev_status anydev_graph_end(anydev_queue *queue, anydev_graph **graph);

/* Ends the recording, and puts it in place of what `graph` held. That is quickest if only arguments
 * and ranges differ. Replays that were submitted earlier are not affected. */
ANYDEV_API anydev_status anydev_graph_update(anydev_queue *queue, anydev_graph *graph);

/* Submits the commands to any queue of their device. A driver may run the replays of one graph in
 * turn, even on different queues. Destroy does not wait, and submitted replays run. */
ANYDEV_API anydev_status anydev_graph_launch(anydev_queue *queue, anydev_graph *graph);
ANYDEV_API anydev_status anydev_graph_destroy(anydev_graph *graph);

/* ---- Bundles -------------------------------------------------------------------------------- */

/* A field that is NULL has its default. */
typedef struct {
  size_t struct_size;
  const char *path;    /* of the source, for messages and for includes beside it; it is not read */
  const char *options; /* as for anydev_program_create */
  const char *targets; /* such as "ptx,x86-64-v3,source"; by default, all */
} anydev_compile_options;

typedef struct {
  size_t struct_size;
  const void *data; /* to save, or to load as ANYDEV_FORMAT_BUNDLE, which takes no options */
  size_t size;
  const char *log;             /* the compiler's warnings, or "" */
  const char *const *includes; /* the paths of the files that the source included */
  size_t include_count;
} anydev_bundle;

/* Compiles OpenCL C ahead of time, for devices that need not be here. `size` may be 0 for a C
 * string, and `options` may be NULL. BUILD for bad source, and UNSUPPORTED if anydev's compiler is
 * not installed. It does not start the library, and so loads no driver. */
ANYDEV_API anydev_status anydev_compile(const char *source, size_t size,
                                        const anydev_compile_options *options,
                                        anydev_bundle **bundle);
ANYDEV_API anydev_status anydev_bundle_destroy(anydev_bundle *bundle);

/* ---- The kernel cache ----------------------------------------------------------------------- */

/* Programs built from source or SPIR-V are kept on disk, for any later process of the same user.
 * Neither call starts the library: before it has started, they go by the config files and variables
 * as they stand. */

#define ANYDEV_MAX_PATH 4096

typedef struct {
  size_t struct_size;  /* set by the caller */
  int is_enabled;      /* by the settings */
  const char *problem; /* why programs cannot be kept in the folder, or NULL; never freed */
  uint64_t entry_count;
  uint64_t bytes;
  uint64_t max_bytes;
  char folder[ANYDEV_MAX_PATH]; /* absolute, and perhaps not made yet; "" if there is none */
} anydev_cache_info;

ANYDEV_API anydev_status anydev_cache_get_info(anydev_cache_info *info);

/* Removes the cached programs and device lists, and no other file. Live programs are not affected.
 * CONFIG if the folder is not trusted or cannot be changed. */
ANYDEV_API anydev_status anydev_cache_clear(void);

/* ---- Kernels that are C functions (ANYDEV_FORMAT_HOST) -------------------------------------- */

/* One call's part of a launch: the work-items whose global ids go from `begin` up to `end` in each
 * dimension, which make whole work-groups. An unused dimension runs from 0 to 1. */
typedef struct {
  size_t struct_size;
  anydev_range range; /* the whole launch, with 1 in place of unused and unchosen sizes */
  size_t begin[3], end[3];
  void *const *args; /* a pointer itself, the address of a value, or this call's local memory */
  size_t arg_count;
  void *user_data;
  size_t offset[3]; /* the launch's first global id, which `begin` and `end` include */
} anydev_host_share;

/* Runs on several threads at once, which may include one that is waiting for the queue. It must
 * not call anydev. Any result but 0 becomes a failure of the queue. */
typedef int (*anydev_host_function)(const anydev_host_share *share);

/* A program's `data` is an array of these, all with one `struct_size`, and its `size` is in bytes.
 * `function` and `user_data` must stay valid until the last launch has finished, even at exit. */
typedef struct {
  size_t struct_size;
  const char *name;
  anydev_host_function function;
  const anydev_param *params; /* NULL leaves the count, kinds and sizes of arguments unchecked */
  size_t param_count;
  void *user_data;
} anydev_host_kernel;

/* ---- Native handles: working beside the driver's other clients ------------------------------ */

/* Each of these gives UNSUPPORTED on a backend that has no such handle. Handles that come out still
 * belong to anydev. docs/interop.md lists their types for each backend. */

typedef struct {
  size_t struct_size; /* set by the caller */
  const char *api;    /* such as "opencl", "cuda" or "host", whatever the backend is named */
  void *platform;
  void *context;
  void *device;
  int64_t ordinal; /* the driver's own number for the device */
} anydev_native_device;

ANYDEV_API anydev_status anydev_device_get_native(anydev_device *device,
                                                  anydev_native_device *native);

/* The driver's object that holds the pointer, and the pointer's offset in it in bytes. The object
 * may hold other allocations too, and is valid until this one is freed. */
ANYDEV_API anydev_status anydev_pointer_get_native(const void *pointer, void **handle,
                                                   size_t *offset);

/* Submits work to `native_queue`. It must not call anydev. Any result but 0 is a failure. */
typedef int (*anydev_native_function)(void *native_queue, void *user_data);

/* Calls `function` before it returns, and orders what that submits like a launch. `pointers` names
 * the allocations that the work uses, so that emulated memory is on the device for it. */
ANYDEV_API anydev_status anydev_queue_run_native(anydev_queue *queue,
                                                 anydev_native_function function, void *user_data,
                                                 const void *const *pointers, size_t pointer_count);

typedef struct {
  size_t struct_size;
  anydev_memory_kind kind;
  void *address; /* the driver's pointer, or NULL if the memory is `buffer` */
  void *buffer;  /* the driver's buffer object */
  size_t size;
  /* May be NULL. Runs once the pointer has been freed and the work that names it has finished: in
   * anydev_free or a later call, on any thread. It must not call anydev. It is not called for an
   * import that failed, nor once the device gives FORKED or SHUTDOWN. */
  void (*release)(void *user_data);
  void *user_data;
} anydev_foreign_memory;

/* Makes memory of the device's native context usable like an allocation, until anydev_free. Imports
 * may overlap, also on several devices, and each needs a free of its own. One must not be freed
 * while another thread passes an address inside it.
 *
 * A free has only the address, and ends the smallest import that starts there. If those differ in
 * their device or `release`, one of each kind lasts until the last free. anydev_queue_free
 * considers only those of its queue's device. A query about the address prefers the current
 * device's import. */
ANYDEV_API anydev_status anydev_memory_import(anydev_device *device,
                                              const anydev_foreign_memory *memory, void **pointer);

/* Wraps a queue of the device's native context. It must outlive the wrapper and the wrapper's
 * events, and anydev does not destroy it. anydev sees only the work that goes through the wrapper,
 * so wait for any other work on its memory before you free that. */
ANYDEV_API anydev_status anydev_queue_import(anydev_device *device, void *native_queue,
                                             unsigned flags, anydev_queue **queue);

#ifdef __cplusplus
}
#endif

/* ---- Private: how ANYDEV_VALUE gives a constant an address ---------------------------------- */

/* ANYDEV_LVALUE_ is its operand if that is an lvalue, and for a constant a static copy. A temporary
 * would not do, since an argument may outlive the statement or the block that makes it. */

#if defined(__cplusplus) && __cplusplus >= 201103L && defined(__has_builtin)
#if __has_builtin(__builtin_bit_cast)
extern "C++" {
namespace anydev_private {

uint8_t bits_of(char (*)[1]);
uint16_t bits_of(char (*)[2]);
uint32_t bits_of(char (*)[4]);
uint64_t bits_of(char (*)[8]);

/* Tells the constants of one type apart. An lvalue needs no key. */
template <typename T>
constexpr uint64_t key(const T &&value) {
  return __builtin_bit_cast(decltype(bits_of(static_cast<char(*)[sizeof(T)]>(nullptr))), value);
}
template <typename T>
constexpr uint64_t key(const T &) {
  return 0;
}
constexpr uint64_t key(const volatile void *) { /* for an array of variable length */
  return 0;
}

/* This comma takes only rvalues, so an lvalue gets the built-in one, which leaves it as it is. */
template <bool is_constant, uint64_t>
struct keeper {};
template <bool is_constant, uint64_t its_key, typename T>
const T &operator,(keeper<is_constant, its_key>, const T &&value) {
  static_assert(is_constant, "ANYDEV_VALUE takes a variable or a constant number");
  static const T kept = value;
  return kept;
}

} /* namespace anydev_private */
}
#define ANYDEV_LVALUE_(x)                                                                \
  (::anydev_private::keeper<(__builtin_constant_p(x) ? true : false),                    \
                            (__builtin_constant_p(x) ? ::anydev_private::key(x) : 0)>(), \
   (x))
#endif

#elif !defined(__cplusplus) && defined(__GNUC__)
/* An rvalue is never const. The class of type 5 has pointers and arrays, such as strings. */
#define ANYDEV_IS_CONSTANT_(x)                                   \
  (__builtin_constant_p(x) && __builtin_classify_type(x) != 5 && \
   !__builtin_types_compatible_p(__typeof__(x) *, const __typeof__(x) *))
#define ANYDEV_CONSTANT_(x) __builtin_choose_expr(ANYDEV_IS_CONSTANT_(x), (x), 0)
#define ANYDEV_KEPT_(x)                          \
  (*__extension__({                              \
    static const __typeof__(x) anydev_kept_ = x; \
    &anydev_kept_;                               \
  }))
#define ANYDEV_LVALUE_(x) \
  __builtin_choose_expr(ANYDEV_IS_CONSTANT_(x), ANYDEV_KEPT_(ANYDEV_CONSTANT_(x)), (x))
#endif

#ifndef ANYDEV_LVALUE_
#define ANYDEV_LVALUE_(x) (x)
#endif

#endif /* ANYDEV_ANYDEV_H */
