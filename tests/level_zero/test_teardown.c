// The core keeps a device open until exit, so a leak check would see its context and pools. This
// test takes the core's place, uses every kind of object, and closes the device.
#include <anydev/plugin.h>
#include <dlfcn.h>
#include <unistd.h>

#include "conformance/spirv_iota.h"
#include "level_zero/driver/control.h"
#include "support/harness.h"

static const anydev_plugin *plugin;
static anydev_plugin_device *device;

static anydev_status pass_status_on(anydev_status status, const char *format, ...) {
  (void)format;
  return status;
}

static const char *no_config(const anydev_plugin_host *host, const char *key) {
  (void)host;
  (void)key;
  return NULL;
}

static void no_watch(const char *path) {
  (void)path;
}

static void no_remark(const char *subject, const char *text, const char *advice) {
  (void)subject, (void)text, (void)advice;
}

static const anydev_plugin_host host = {
    .fail = pass_status_on, .config = no_config, .watch = no_watch, .remark = no_remark};

static anydev_status open_first(void *unused, const char *key, const anydev_device_info *info) {
  (void)unused;
  return device ? ANYDEV_OK : plugin->open(&host, key, info, &device);
}

static anydev_status note_kernel(void *kernel, const anydev_plugin_kernel_info *info) {
  *(anydev_plugin_kernel **)kernel = info->kernel;
  return ANYDEV_OK;
}

static void do_nothing(void *context) {
  (void)context;
}

static void use_a_graph(anydev_plugin_queue *queue, const anydev_plugin_launch *launch) {
  const anydev_plugin_command *command = &(anydev_plugin_command){ANYDEV_PLUGIN_LAUNCH, {*launch}};
  anydev_plugin_graph *graph;
  size_t taken;
  ASSERT_OK(plugin->graph_create(device, &command, 1, &taken, &graph));
  if (!taken) return;
  ASSERT_OK(plugin->graph_launch(queue, graph));
  ASSERT_OK(plugin->graph_update(graph, 0, command));
  ASSERT_OK(plugin->graph_launch(queue, graph));
  ASSERT_OK(plugin->sync(device, queue));
  plugin->graph_destroy(graph);
}

static void use_everything(anydev_memory_kind kind) {
  anydev_plugin_memory memory = {.struct_size = sizeof memory, .size = 1 << 20, .kind = kind};
  anydev_plugin_source source = {sizeof source, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota,
                                 ""};
  anydev_plugin_program *program;
  anydev_plugin_kernel *kernel = NULL;
  anydev_plugin_queue *queue;
  anydev_plugin_event *event;
  ASSERT_OK(plugin->alloc(device, 256, &memory));
  ASSERT_OK(plugin->program_create(device, &source, note_kernel, &kernel, &program));
  ASSERT_OK(plugin->queue_create(device, kind ? ANYDEV_QUEUE_PROFILING : 0, &queue));
  anydev_plugin_arg args[] = {{.kind = ANYDEV_ARG_POINTER, .memory.address = memory.address},
                              {.kind = ANYDEV_ARG_VALUE, .size = 4, .value = "one"}};
  anydev_range range = anydev_range_1d(64);
  ASSERT_OK(plugin->launch(device, queue, kernel, &range, args, COUNT_OF(args)));
  use_a_graph(queue, &(anydev_plugin_launch){kernel, range, {0}, args, COUNT_OF(args)});
  ASSERT_OK(plugin->call(device, queue, do_nothing, NULL));
  ASSERT_OK(plugin->event_record(queue, &event));
  ASSERT_OK(plugin->sync(device, queue));
  plugin->event_destroy(event);
  plugin->queue_destroy(queue);
  plugin->program_destroy(program);
  plugin->free(device, &memory);
}

TEST(closing_a_device_leaves_nothing_in_its_driver) {
  setenv("ZE_TEST_API", "15", 1);
  ck_assert(chdir(scratch_path("")) == 0);
  const anydev_plugin *(*entry)(const anydev_plugin_host *);
  *(void **)&entry = dlsym(dlopen(LEVEL_ZERO_PLUGIN, RTLD_NOW), "anydev_plugin_entry");
  plugin = entry(&host);
  ASSERT_OK(plugin->enumerate(&host, NULL, open_first, NULL));
  for (anydev_memory_kind kind = ANYDEV_MEMORY_DEVICE; kind <= ANYDEV_MEMORY_SHARED; kind++) {
    use_everything(kind);
  }
  void *test_driver = dlopen(TEST_DRIVER, RTLD_NOW | RTLD_NOLOAD);
  const struct driver_control *driver = test_driver ? dlsym(test_driver, "driver_control") : NULL;
  ck_assert(!driver || driver->live_objects > 0);
  plugin->close(device);
  ck_assert(!driver || (driver->live_objects == 0 && driver->violations == 0));
}
