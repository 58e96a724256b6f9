/* The contract between the anydev core and a backend.
 *
 * A backend is a shared library that exports anydev_plugin_entry and does not link against the
 * core. The core validates what applications pass, pools memory, and makes up for what a backend
 * lacks, so a slot only has to translate its request for the driver.
 *
 * Versions. Both tables start with their size and only grow at the end. Each side uses the prefix
 * that it knows, so check host->struct_size before using a later service. A backend of another
 * major version is refused. Enums may gain values: fail with UNSUPPORTED for a format, or a kind of
 * memory or argument, that you do not know.
 *
 * Errors. A slot that fails returns host->fail(status, ...), on the thread that called it. The
 * core adds the device's id. DEVICE_LOST is permanent: after it the core starts no new work on the
 * device, and only waits for it and destroys its objects.
 *
 * Threads. Any slot may run on any thread, beside any other, except that the slots that submit to
 * one queue (those that take it, but for sync) never overlap each other, and neither do two syncs
 * of one queue or two slots of one graph. Unless the backend is DRIVERLESS, a slot runs in the
 * default floating-point mode, whatever the application's is.
 *
 * Processes. list_drivers and enumerate usually run in a helper process, and their answers are
 * cached. The application loads the backend when it first uses one of its devices, so `open` must
 * not count on anything that they left in memory. For an isolated device, a worker process loads it
 * instead. The contract is the same there.
 *
 * Lifetimes. The core frees memory and destroys a program, image, graph, event or queue only when
 * no graph or unfinished work refers to it, and destroys a queue only after its events. Pointers
 * passed to a slot are valid until it returns, unless it says otherwise. A backend is never
 * unloaded. */
#ifndef ANYDEV_PLUGIN_H
#define ANYDEV_PLUGIN_H

#include "anydev.h"
#include "image.h"

#define ANYDEV_PLUGIN_ABI_MAJOR 1
#define ANYDEV_PLUGIN_ABI_MINOR 1

/* The first three fields of a backend's table: by name, and by position for C++ before C++20. */
#define ANYDEV_PLUGIN_HEADER                                                  \
  .struct_size = sizeof(anydev_plugin), .abi_major = ANYDEV_PLUGIN_ABI_MAJOR, \
  .abi_minor = ANYDEV_PLUGIN_ABI_MINOR
#define ANYDEV_PLUGIN_HEADER_VALUES \
  sizeof(anydev_plugin), ANYDEV_PLUGIN_ABI_MAJOR, ANYDEV_PLUGIN_ABI_MINOR

#if defined(__GNUC__)
#define ANYDEV_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define ANYDEV_PRINTF(string, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A backend defines these structs as it likes. The core only passes pointers to them. */
typedef struct anydev_plugin_device anydev_plugin_device;
typedef struct anydev_plugin_queue anydev_plugin_queue;
typedef struct anydev_plugin_event anydev_plugin_event;
typedef struct anydev_plugin_program anydev_plugin_program;
typedef struct anydev_plugin_kernel anydev_plugin_kernel;
typedef struct anydev_plugin_graph anydev_plugin_graph;
typedef struct anydev_plugin_image anydev_plugin_image;

/* The core's services, valid for the life of the process. One library may be configured under
 * several names; each has its own host, and they differ only in `name` and their config keys. */
typedef struct anydev_plugin_host anydev_plugin_host;
struct anydev_plugin_host {
  size_t struct_size;
  uint32_t abi_major, abi_minor;
  const char *name; /* from the config file's [plugin NAME] */

  /* Records why the current slot fails, and returns `status`. */
  anydev_status (*fail)(anydev_status status, const char *format, ...) ANYDEV_PRINTF(2, 3);
  void (*log_message)(anydev_log_level level, const char *format, ...) ANYDEV_PRINTF(2, 3);

  /* The value of a lower-case key in this backend's section, or NULL. It is never freed. */
  const char *(*config)(const anydev_plugin_host *host, const char *key);

  /* The same value as an absolute path: expanded, and relative to the config file that gave it. */
  const char *(*config_path)(const anydev_plugin_host *host, const char *key);

  /* Like fail(ANYDEV_ERROR_CONFIG), with the file, line and value of a key that is set.
   * `expected` completes the words "expected ...". Returned from enumerate, it stops start-up. */
  anydev_status (*bad_config)(const anydev_plugin_host *host, const char *key,
                              const char *expected);

  /* The next two serve list_drivers and enumerate, and do nothing elsewhere. */

  /* Says that the answer depends on a file, folder or device node, or on its absence. Call it
   * before looking. A final '*' stands for the rest of a name, as in "/dev/acme*". The core itself
   * watches the libraries that get loaded, and the folders that they are sought in. */
  void (*watch)(const char *path);

  /* Gives `anydev doctor` a fact, such as ("compiler", "acmecc 2.1", NULL). With `advice`, which
   * says what to do about it, it is a problem. */
  void (*remark)(const char *subject, const char *text, const char *advice);
};

/* Receives one driver from list_drivers, and copies its name. */
typedef anydev_status (*anydev_plugin_report_driver)(void *context, const char *driver);

/* Receives one device from enumerate, and copies it. `key` is any text by which `open` can find
 * the device again, perhaps in another process. In `info`, set struct_size, name and type, and
 * leave what you do not know zero; id, backend and duplicate_of are the core's. */
typedef anydev_status (*anydev_plugin_report_device)(void *context, const char *key,
                                                     const anydev_device_info *info);

/* One allocation from the driver. The core sets the first three fields; leave them as they are. */
typedef struct {
  size_t struct_size;
  size_t size;
  anydev_memory_kind kind;
  unsigned flags; /* ANYDEV_POINTER_HOST_ACCESSIBLE, for device memory that the host can touch */
  void *address;  /* NULL for a buffer object, for which the core reserves a stand-in range */
  void *handle;   /* the backend's own */
} anydev_plugin_memory;

/* A range of memory that a command reads or writes. The memory stays valid until the command
 * finishes; this struct, only until the slot returns. */
typedef struct {
  anydev_plugin_device *owner; /* NULL for host memory that the backend did not allocate */
  void *address;               /* of the first byte; for a buffer object, a stand-in not to touch */
  void *handle;                /* of the allocation that holds it */
  size_t offset;               /* from that allocation's start */
  size_t size;
  anydev_memory_kind kind; /* as the backend allocated it, or HOST if it has no owner */
  unsigned flags;          /* 0 in this version; ignore bits that you do not know */
} anydev_plugin_span;

/* Only a backend with the image slots gets an image, whose anydev_plugin_image is `memory.handle`,
 * or a sampler, whose checked ANYDEV_SAMPLER_ flags are `size`. */
typedef struct {
  anydev_arg_kind kind;
  unsigned flags;            /* 0 in this version; ignore bits that you do not know */
  size_t size;               /* of a value or of local memory */
  const void *value;         /* for ANYDEV_ARG_VALUE */
  anydev_plugin_span memory; /* for ANYDEV_ARG_POINTER: up to the end of what the application
                                allocated, or all zero for a null pointer. For an image that is
                                passed as a value: its pixels */
} anydev_plugin_arg;

/* What the slot `launch` takes, and the first global id. No id is above PTRDIFF_MAX. */
typedef struct {
  anydev_plugin_kernel *kernel;
  anydev_range range;
  size_t offset[3]; /* 0 in unused dimensions */
  const anydev_plugin_arg *args;
  size_t arg_count;
} anydev_plugin_launch;

/* Each span runs from the start of its first row to the end of its last. With several rows, one of
 * the pitches is above `row_bytes`, and the spans may overlap though the rows do not. */
typedef struct {
  anydev_plugin_span to, from;
  size_t to_pitch, from_pitch;
  size_t row_bytes, rows;
} anydev_plugin_copy;

typedef struct {
  anydev_plugin_span to;
  const void *pattern;
  size_t pattern_size;
} anydev_plugin_fill;

/* A copy between a box of an image and memory, which is the device's own or has no owner. The box
 * is inside the image and has no size of 0. The span runs from the first pixel to the end of the
 * last, and neither pitch is 0. */
typedef struct {
  anydev_plugin_image *image;
  anydev_image_box box;
  anydev_plugin_span memory;
  size_t row_pitch, slice_pitch;
  int has_gaps; /* the span is larger than the pixels */
  int writes_image;
} anydev_plugin_image_copy;

typedef enum {
  ANYDEV_PLUGIN_LAUNCH = 0,
  ANYDEV_PLUGIN_COPY = 1, /* of one row, or of several */
  ANYDEV_PLUGIN_FILL = 2,
  ANYDEV_PLUGIN_COMMAND_KIND_MAX_ENUM = 0x7fffffff
} anydev_plugin_command_kind;

/* One command of a graph. All of its memory is the device's own. */
typedef struct {
  anydev_plugin_command_kind kind;
  union {
    anydev_plugin_launch launch;
    anydev_plugin_copy copy;
    anydev_plugin_fill fill;
  } as; /* later versions may add members, for new kinds */
} anydev_plugin_command;

/* The core has checked an array of anydev_host_kernel, and cut or padded its entries to a size that
 * the backend's version has. A backend newer than the core finds that size in their struct_size. */
typedef struct {
  size_t struct_size;
  anydev_format format;
  const void *data;    /* source text is followed by a NUL, which `size` does not count */
  size_t size;         /* never 0 */
  const char *options; /* never NULL */
} anydev_plugin_source;

typedef struct {
  size_t struct_size;
  const char *name;
  anydev_plugin_kernel *kernel;   /* passed to launch; belongs to the program */
  size_t param_count;             /* ANYDEV_UNKNOWN_COUNT if it is not known */
  const anydev_param *params;     /* NULL if their kinds are not known */
  size_t max_group_size;          /* 0 for the device's limit */
  size_t required_group[3];       /* all zero if any size will do */
  size_t local_memory_bytes;      /* used by the kernel's own variables */
  const char *const *param_names; /* one for each of `params`, or NULL */
} anydev_plugin_kernel_info;

/* Receive one kernel of a program, and a program's binary. Both copy what they are given. */
typedef anydev_status (*anydev_plugin_report_kernel)(void *context,
                                                     const anydev_plugin_kernel_info *info);
typedef anydev_status (*anydev_plugin_report_binary)(void *context, const void *data, size_t size);

enum {
  /* The backend wraps no driver: it has no state that a fork breaks or that exit destroys, so its
   * devices keep working in a child and in exit handlers. Without this flag, no slot is called for
   * a driver that the parent had loaded, nor once exit has waited for the queued work. */
  ANYDEV_PLUGIN_DRIVERLESS = 1,

  /* alloc and free take HOST memory even for a device without has_native_host. To kernels and spans
   * it is then plain memory, but copy moves it faster. If alloc fails, the core maps its own. */
  ANYDEV_PLUGIN_PINS_HOST_MEMORY = 2,

  /* An allocation's address is only the host's view of it. Kernels have another, which the backend
   * works out from a span's handle and offset, so they cannot follow a pointer that is stored. */
  ANYDEV_PLUGIN_MAPS_MEMORY = 4,

  /* import_memory takes any pages of the process as HOST memory, which kernels then use in place.
   * Without this flag, the host and shared memory of an isolated device are emulated. */
  ANYDEV_PLUGIN_IMPORTS_HOST_MEMORY = 8
};

typedef enum {
  ANYDEV_PLUGIN_BEFORE_FORK = 0,
  ANYDEV_PLUGIN_AFTER_FORK_IN_PARENT = 1,
  ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD = 2,
  ANYDEV_PLUGIN_FORK_STAGE_MAX_ENUM = 0x7fffffff
} anydev_plugin_fork_stage;

typedef struct {
  size_t struct_size;
  uint32_t abi_major, abi_minor;
  uint64_t flags;

  /* The config keys that the backend reads, ending with NULL, so that the core can catch
   * misspellings. May be NULL. */
  const char *const *config_keys;

  /* The environment variables that can change what it lists, ending with NULL. A final '*' stands
   * for the rest of a name. If this itself is NULL, its devices are never cached. */
  const char *const *variables;

  /* ---- Required ---- */

  /* Reports each device, in the same order every time, and stops if `report` fails. With no
   * device to report, fail with NO_DEVICE and say why. `driver` is NULL without list_drivers. */
  anydev_status (*enumerate)(const anydev_plugin_host *host, const char *driver,
                             anydev_plugin_report_device report, void *context);

  /* Runs when the application first uses a device. `listed` is what enumerate reported: fail if
   * `key` now leads to a different device. */
  anydev_status (*open)(const anydev_plugin_host *host, const char *key,
                        const anydev_device_info *listed, anydev_plugin_device **device);

  /* Undoes an open that the core could not complete. A device in use stays open until exit. */
  void (*close)(anydev_plugin_device *device);

  /* Fills in `memory` for its size and kind. The address must be a multiple of `alignment`, and the
   * range must overlap nothing else in the process: a device with an address space of its own
   * leaves it NULL, and keeps its address in `handle`. The pool asks for 256 KiB or more, whatever
   * max_alloc_bytes says, and for host or shared memory only if the device's info has
   * has_native_host or has_native_shared, or the table's flags say so. */
  anydev_status (*alloc)(anydev_plugin_device *device, size_t alignment,
                         anydev_plugin_memory *memory);
  void (*free)(anydev_plugin_device *device, const anydev_plugin_memory *memory);

  /* Submits a copy. The spans have the same size, above 0, and do not overlap; at least one has an
   * owner. Like every command, it must start without a sync. */
  anydev_status (*copy)(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const anydev_plugin_span *from);

  /* Waits for all the work submitted before the call, even if some fails. Returns the first
   * failure that no earlier sync has returned. */
  anydev_status (*sync)(anydev_plugin_device *device, anydev_plugin_queue *queue);

  /* ---- Optional, each on its own ---- */

  /* Names the backend's drivers without loading any. Each is then enumerated in a process of its
   * own, so that one that crashes costs only its own devices. Devices are numbered in this order.
   */
  anydev_status (*list_drivers)(const anydev_plugin_host *host, anydev_plugin_report_driver report,
                                void *context);

  /* Submits a fill. May return UNSUPPORTED for any pattern; the core then fills with copies. */
  anydev_status (*fill)(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const void *pattern, size_t pattern_size);

  /* Leaves `bytes` alone if the driver does not say. */
  anydev_status (*available_memory)(anydev_plugin_device *device, uint64_t *bytes);

  /* Nonzero if `device`'s copy takes `peer`'s device memory and its queue_wait_event takes
   * `peer`'s events. Otherwise the core goes through the host. */
  int (*can_reach)(anydev_plugin_device *device, anydev_plugin_device *peer);

  /* ---- Queues and events: all or none ----
   * Without them `queue` is always NULL, and the core runs one command at a time on a device and
   * follows each with a sync. */

  /* An in-order queue. `flags` is 0 or ANYDEV_QUEUE_PROFILING. */
  anydev_status (*queue_create)(anydev_plugin_device *device, unsigned flags,
                                anydev_plugin_queue **queue);
  void (*queue_destroy)(anydev_plugin_queue *queue);

  /* May return UNSUPPORTED; the core then waits on the host. */
  anydev_status (*queue_wait_event)(anydev_plugin_queue *queue, anydev_plugin_event *event);

  anydev_status (*event_record)(anydev_plugin_queue *queue, anydev_plugin_event **event);
  void (*event_destroy)(anydev_plugin_event *event);

  /* Blocks if `timeout_ns` is ANYDEV_FOREVER. With any other timeout it may return TIMEOUT early,
   * with no message, and the core asks again: a poll is enough. Any other result means that the
   * work has finished. A failure before the event, which no sync had returned when the event was
   * recorded, is returned here, before or after the next sync returns it. */
  anydev_status (*event_wait)(anydev_plugin_event *event, uint64_t timeout_ns);

  /* Both events have finished, on profiling queues of one device. The result may be negative. */
  anydev_status (*event_elapsed)(anydev_plugin_event *start, anydev_plugin_event *end,
                                 int64_t *nanoseconds);

  /* ---- Kernels: all or none ---- */

  /* Builds a program and reports each of its kernels. Fails with UNSUPPORTED for a format that the
   * device does not take, and with BUILD and the log for bad source or a binary that does not fit.
   */
  anydev_status (*program_create)(anydev_plugin_device *device, const anydev_plugin_source *source,
                                  anydev_plugin_report_kernel report, void *context,
                                  anydev_plugin_program **program);
  void (*program_destroy)(anydev_plugin_program *program);

  /* Reports bytes that program_create takes as ANYDEV_FORMAT_NATIVE, or fails with UNSUPPORTED. */
  anydev_status (*program_binary)(anydev_plugin_program *program,
                                  anydev_plugin_report_binary report, void *context);

  /* Submits a kernel. The arguments match what was reported for it. `range` has 1 for its unused
   * global sizes and no zero among them; never round them up. Its local sizes are all 0, for you to
   * choose, or all divide the global ones within the reported limits. Several threads may launch
   * one kernel at once. */
  anydev_status (*launch)(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          anydev_plugin_kernel *kernel, const anydev_range *range,
                          const anydev_plugin_arg *args, size_t arg_count);

  /* ---- Native handles: all or none ----
   * Each does what its namesake in anydev.h says, and may fail with UNSUPPORTED. */

  /* `native` has its struct_size set, and is otherwise zero. */
  anydev_status (*native_device)(anydev_plugin_device *device, anydev_native_device *native);
  anydev_status (*native_memory)(anydev_plugin_device *device, const anydev_plugin_span *span,
                                 void **handle, size_t *offset);

  /* Submits, like launch. Stores what `function` returns in `result`. */
  anydev_status (*native_run)(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              anydev_native_function function, void *user_data, int *result);

  /* `memory` has the application's address, or its buffer as the handle. Check it, and complete it
   * as alloc would. import_release later takes the place of free. */
  anydev_status (*import_memory)(anydev_plugin_device *device, anydev_plugin_memory *memory);
  void (*import_release)(anydev_plugin_device *device, const anydev_plugin_memory *memory);

  /* queue_destroy must then leave `native_queue` alone. */
  anydev_status (*import_queue)(anydev_plugin_device *device, void *native_queue, unsigned flags,
                                anydev_plugin_queue **queue);

  /* ---- Optional ---- */

  /* For the kernel cache. Reports, in any number of calls, bytes that change whenever the same
   * input would build differently: the compiler, its built-in headers and the variables that
   * it reads, the processor's features. The core adds the device's info and the backend's own file,
   * and without this slot its config keys and `variables`. It must not start a compiler. If it
   * fails, the program is built without the cache. */
  anydev_status (*build_identity)(anydev_plugin_device *device, anydev_format format,
                                  anydev_plugin_report_binary report, void *context);

  /* For a driverless backend that has threads or locks. Called for each open device, on the thread
   * that forks. From before the fork until after it, no slot submits to the device. */
  void (*at_fork)(anydev_plugin_device *device, anydev_plugin_fork_stage stage);

  /* For a backend whose binaries anydev's compiler makes. Returns the names of the targets that the
   * device runs, such as "ptx", best first and ending with NULL; they last while it is open. The
   * core then builds ANYDEV_FORMAT_OPENCL_C itself, and gives program_create a target's code as
   * ANYDEV_FORMAT_NATIVE, as it does from a bundle. The core sets the bits for source and
   * bundles in the device's info, by what it can serve. */
  const char *const *(*targets)(anydev_plugin_device *device);

  /* Submits a launch whose offset is not 0. May fail with UNSUPPORTED, as the core does without
   * this slot. */
  anydev_status (*launch_offset)(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                 const anydev_plugin_launch *launch);

  /* Submits a copy of two rows or more. May return UNSUPPORTED; the core then copies each row. */
  anydev_status (*copy_2d)(anydev_plugin_device *device, anydev_plugin_queue *queue,
                           const anydev_plugin_copy *copy);

  /* Submits a call of `function` on any thread, without waiting for the queue. It sees what earlier
   * commands wrote to host and shared memory, and later ones see what it writes. Once a sync or a
   * wait has said that it ended, even by a failure, it must be neither running nor still to come.
   * May return UNSUPPORTED; the core then waits for the queue and makes the call. */
  anydev_status (*call)(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        void (*function)(void *context), void *context);

  /* ---- Graphs: all or none ----
   * They need queues. Without them, the core submits a graph's commands one by one. */

  /* Makes a graph of as many of the first `count` commands as it can, in order, and stores their
   * number in `taken`. With 0 there is no graph. The core submits the command that you stopped at
   * by itself, and offers you the rest. */
  anydev_status (*graph_create)(anydev_plugin_device *device,
                                const anydev_plugin_command *const *commands, size_t count,
                                size_t *taken, anydev_plugin_graph **graph);
  void (*graph_destroy)(anydev_plugin_graph *graph);

  /* Replaces a command with one of the same kind, and the same kernel, for later launches only.
   * After any failure, such as UNSUPPORTED, the core makes a new graph and never launches this. */
  anydev_status (*graph_update)(anydev_plugin_graph *graph, size_t index,
                                const anydev_plugin_command *command);

  /* Submits the graph, which may still be running on this queue or another. */
  anydev_status (*graph_launch)(anydev_plugin_queue *queue, anydev_plugin_graph *graph);

  /* ---- Images: all or none ----
   * For a driver that has its own. Give the device ANYDEV_FEATURE_IMAGES, and report a parameter
   * as ANYDEV_ARG_IMAGE with a type name such as "read_only image2d_t". A backend with `targets`
   * needs none of this: the core keeps its images in memory, and passes them as values. */

  /* `support` has its struct_size set, and is otherwise zero. Leave it so if you lack the image.
   * The limits of dimensions that its type lacks are ignored. */
  anydev_status (*image_support)(anydev_plugin_device *device, const anydev_image_desc *desc,
                                 anydev_image_support *support);

  /* `info` is within what image_support gave. */
  anydev_status (*image_create)(anydev_plugin_device *device, const anydev_image_info *info,
                                anydev_plugin_image **image);
  void (*image_destroy)(anydev_plugin_image *image);

  /* Submits a copy. May return UNSUPPORTED unless the memory has no owner and no gaps. The core
   * then packs the pixels in device memory and asks again, and failing that in host memory. */
  anydev_status (*image_copy)(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              const anydev_plugin_image_copy *copy);

  /* ---- Optional, with events ---- */

  /* Stands in for sync when event_wait has returned OK for all that the core gave the queue. It
   * does whatever else a sync would, such as printing, and spares the driver if there is nothing.
   */
  anydev_status (*sync_finished)(anydev_plugin_device *device, anydev_plugin_queue *queue);

  /* ---- Pinning: both or neither ----
   * For copies between two backends, which then share one buffer on the host. */

  /* `memory` is whole pages that the core has mapped, and that another driver may pin too. Have
   * copy move them at full speed; its spans still have no owner. You may set the handle. After a
   * failure the core copies through each backend's own host memory. */
  anydev_status (*pin)(anydev_plugin_device *device, anydev_plugin_memory *memory);
  void (*unpin)(anydev_plugin_device *device, const anydev_plugin_memory *memory);
} anydev_plugin;

/* Returns the backend's table, which must never change. Do not touch the driver here. It is called
 * once for each name that the library is configured under. */
ANYDEV_API const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host);

#ifdef __cplusplus
}
#endif

#endif /* ANYDEV_PLUGIN_H */
