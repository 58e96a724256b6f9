// A plugin that passes every call to the one that its key `inner` names, unless the injector says
// that it fails. A process can have only one.
#include <dlfcn.h>
#include <string.h>

#include "injector.h"
#include "plugins/common/host.h"

static const anydev_plugin *inner;

static anydev_status obey(const char *slot) {
  if (!fault_strikes(FAULT_PLUGIN, slot)) return ANYDEV_OK;
  return fail(injector.fault.status, "%s failed, as the test asked", slot);
}

typedef anydev_plugin_device *device;
typedef anydev_plugin_queue *queue;
typedef anydev_plugin_event *event;
typedef anydev_plugin_graph *graph;
typedef void (*callback)(void *context);
typedef const anydev_plugin_host *host;
typedef const anydev_plugin_span *span;

// Each slot that can fail without doing anything, and the types of its parameters.
#define SLOTS(X)                                                                                  \
  X(4, enumerate, host, const char *, anydev_plugin_report_device, void *)                        \
  X(4, open, host, const char *, const anydev_device_info *, device *)                            \
  X(3, alloc, device, size_t, anydev_plugin_memory *)                                             \
  X(4, copy, device, queue, span, span)                                                           \
  X(5, fill, device, queue, span, const void *, size_t)                                           \
  X(2, available_memory, device, uint64_t *)                                                      \
  X(3, queue_create, device, unsigned, queue *)                                                   \
  X(2, queue_wait_event, queue, event)                                                            \
  X(2, event_record, queue, event *)                                                              \
  X(3, event_elapsed, event, event, int64_t *)                                                    \
  X(5, program_create, device, const anydev_plugin_source *, anydev_plugin_report_kernel, void *, \
    anydev_plugin_program **)                                                                     \
  X(3, program_binary, anydev_plugin_program *, anydev_plugin_report_binary, void *)              \
  X(6, launch, device, queue, anydev_plugin_kernel *, const anydev_range *,                       \
    const anydev_plugin_arg *, size_t)                                                            \
  X(3, launch_offset, device, queue, const anydev_plugin_launch *)                                \
  X(3, copy_2d, device, queue, const anydev_plugin_copy *)                                        \
  X(4, call, device, queue, callback, void *)                                                     \
  X(5, graph_create, device, const anydev_plugin_command *const *, size_t, size_t *, graph *)     \
  X(3, graph_update, graph, size_t, const anydev_plugin_command *)                                \
  X(2, graph_launch, queue, graph)                                                                \
  X(3, image_support, device, const anydev_image_desc *, anydev_image_support *)                  \
  X(3, image_create, device, const anydev_image_info *, anydev_plugin_image **)                   \
  X(3, image_copy, device, queue, const anydev_plugin_image_copy *)                               \
  X(2, pin, device, anydev_plugin_memory *)                                                       \
  X(2, native_device, device, anydev_native_device *)                                             \
  X(4, native_memory, device, span, void **, size_t *)                                            \
  X(5, native_run, device, queue, anydev_native_function, void *, int *)                          \
  X(2, import_memory, device, anydev_plugin_memory *)                                             \
  X(4, import_queue, device, void *, unsigned, queue *)                                           \
  X(4, build_identity, device, anydev_format, anydev_plugin_report_binary, void *)

#define PARAMETERS_2(A, B) A a, B b
#define PARAMETERS_3(A, B, C) A a, B b, C c
#define PARAMETERS_4(A, B, C, D) A a, B b, C c, D d
#define PARAMETERS_5(A, B, C, D, E) A a, B b, C c, D d, E e
#define PARAMETERS_6(A, B, C, D, E, F) A a, B b, C c, D d, E e, F f
#define ARGUMENTS_2 a, b
#define ARGUMENTS_3 a, b, c
#define ARGUMENTS_4 a, b, c, d
#define ARGUMENTS_5 a, b, c, d, e
#define ARGUMENTS_6 a, b, c, d, e, f

#define DEFINE_SLOT(count, slot, ...)                                  \
  static anydev_status proxy_##slot(PARAMETERS_##count(__VA_ARGS__)) { \
    TRY(obey(#slot));                                                  \
    return inner->slot(ARGUMENTS_##count);                             \
  }
SLOTS(DEFINE_SLOT)

// These two promise that the work has finished even when they fail.
static anydev_status proxy_sync(device owner, queue awaited) {
  TRY(inner->sync(owner, awaited));
  return obey("sync");
}

static anydev_status proxy_event_wait(event awaited, uint64_t timeout_ns) {
  TRY(inner->event_wait(awaited, timeout_ns));
  return obey("event_wait");
}

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *given) {
  static anydev_plugin table;
  static const char *const no_variables[] = {NULL};
  core = given;
  void *library = dlopen(given->config_path(given, "inner"), RTLD_NOW);
  void *address = library ? dlsym(library, "anydev_plugin_entry") : NULL;
  if (!address) return NULL;
  const anydev_plugin *(*entry)(host);
  memcpy(&entry, &address, sizeof entry);
  inner = entry(given);
  table = *inner;
  table.config_keys = NULL;
  table.variables = no_variables; // which lets its devices be cached
#define DIVERT_SLOT(count, slot, ...) \
  if (table.slot) table.slot = proxy_##slot;
  SLOTS(DIVERT_SLOT)
  table.sync = proxy_sync;
  if (table.event_wait) table.event_wait = proxy_event_wait;
  return &table;
}
