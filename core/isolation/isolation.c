#include "core/isolation/isolation.h"

#include <stdlib.h>

#include "base/os/clock.h"
#include "base/os/thread.h"
#include "core/common/locks.h"
#include "core/isolation/commands.h"
#include "core/isolation/copies.h"
#include "core/isolation/memory.h"
#include "core/isolation/objects.h"
#include "core/probe/request.h"

enum {
  MAX_STARTS = 8,

  // How long either side waits for the other before it sleeps. A wake-up takes tens of
  // microseconds, but on the host's own processors the spinning slows the kernels.
  SPIN_NS = 2 * OS_NS_PER_MS,
  SPIN_ON_HOST_NS = 30000,
};

// ---- Starting a worker

static bool read_list(struct wire_reader *portrait, struct buffer *list) {
  for (const char *item; *(item = wire_get_string(portrait));) {
    buffer_append(list, &item, sizeof item);
  }
  buffer_append(list, &(const char *){NULL}, sizeof(const char *));
  return !list->failed;
}

static void forget_portrait(anydev_plugin_device *proxy) {
  buffer_free(&proxy->portrait);
  buffer_free(&proxy->targets);
  buffer_free(&proxy->variables);
}

static anydev_status keep_portrait(anydev_plugin_device *proxy, struct wire_reader *reply) {
  buffer_append(&proxy->portrait, reply->rest.start, reply->rest.length);
  struct wire_reader portrait = {buffer_slice(&proxy->portrait), false};
  wire_get_number(&portrait);
  proxy->plugin.file.size = wire_get_number(&portrait);
  proxy->plugin.file.modified_ns = wire_get_number(&portrait);
  if (proxy->portrait.failed || !read_list(&portrait, &proxy->targets) ||
      !read_list(&portrait, &proxy->variables)) {
    return fail_slot_no_memory();
  }
  reply->failed |= portrait.failed;
  return ANYDEV_OK;
}

static uint64_t traits_of(const anydev_plugin_device *proxy) {
  return wire_get_number(&(struct wire_reader){buffer_slice(&proxy->portrait), false});
}

// The core has built on what the first worker said.
static anydev_status read_portrait(void *context, struct wire_reader *reply) {
  anydev_plugin_device *proxy = context;
  if (!proxy->portrait.size) return keep_portrait(proxy, reply);
  if (reply->rest.length == proxy->portrait.size &&
      memcmp(reply->rest.start, proxy->portrait.data, reply->rest.length) == 0) {
    return ANYDEV_OK;
  }
  return error_from_plugin(ANYDEV_ERROR_BACKEND,
                           "its plugin has been replaced since this process first used it");
}

static anydev_status open_in_worker(anydev_plugin_device *proxy, struct link *link) {
  const struct listed_device *listed = proxy->listed;
  struct channel *channel;
  TRY(question_begin(link, DO_OPEN, &channel));
  struct buffer *request = &channel->request;
  struct buffer settings = {0};
  request_put(&settings, &(struct request){.section = proxy->plugin.section});
  wire_put_bytes(request, settings.data, settings.size);
  request->failed |= settings.failed;
  buffer_free(&settings);
  wire_put_string(request, listed->info.id);
  answer_put(request,
             &(struct record){RECORD_DEVICE, .device = {listed->key, .info = listed->info}});
  TRY(question_end(channel, ANYDEV_OK, read_portrait, proxy));
  link->traits = traits_of(proxy);
  return ANYDEV_OK;
}

static const char reset_fate[] = "was ended by anydev_device_reset";

static void stop(struct link *link) {
  link_cut(link, reset_fate);
  link_await_end(link);
}

static void install(anydev_plugin_device *proxy, struct link *link) {
  os_lock(&proxy->lock);
  struct link *earlier = proxy->link;
  proxy->link = link;
  os_unlock(&proxy->lock);
  if (earlier) link_release(earlier);
}

// The system puts each new process's own libraries somewhere else.
static anydev_status start_locked(anydev_plugin_device *proxy) {
  TRY(memory_require_file(proxy));
  for (int i = 0; i < MAX_STARTS; i++) {
    struct link *link;
    bool fits = false;
    TRY(link_start(&proxy->settings, &link));
    anydev_status status = open_in_worker(proxy, link);
    if (status == ANYDEV_OK) status = memory_restore(proxy, link, &fits);
    if (status == ANYDEV_OK && fits) {
      install(proxy, link);
      return ANYDEV_OK;
    }
    stop(link);
    link_release(link);
    TRY(status);
  }
  return error_from_plugin(ANYDEV_ERROR_BACKEND,
                           "no new worker had room for its host and shared memory");
}

anydev_status isolation_restart(anydev_plugin_device *proxy) {
  os_lock(&proxy->memory_lock);
  anydev_status status = start_locked(proxy);
  os_unlock(&proxy->memory_lock);
  return status;
}

// ---- Losing one

void isolation_cut(anydev_plugin_device *proxy) {
  struct link *link = proxy_link(proxy);
  link_cut(link, reset_fate);
  link_release(link);
}

void isolation_stop(anydev_plugin_device *proxy) {
  struct link *link = proxy_link(proxy);
  stop(link);
  link_release(link);
}

static void note_loss(void *owner, const char *reason) {
  anydev_plugin_device *proxy = owner;
  os_lock(&proxy->lock);
  stpcpy(proxy->last_loss, reason);
  os_unlock(&proxy->lock);
  proxy->on_loss(proxy->device);
}

// It takes the link's lock, so that it cannot come between on_loss and the loss itself.
bool isolation_is_lost(anydev_plugin_device *proxy) {
  struct link *link = proxy_link(proxy);
  os_lock(&link->lock);
  bool is_lost = link_is_lost(link);
  os_unlock(&link->lock);
  link_release(link);
  return is_lost;
}

anydev_status isolation_fail(anydev_plugin_device *proxy) {
  os_lock(&proxy->lock);
  anydev_status status = error_from_plugin(ANYDEV_ERROR_DEVICE_LOST, "%s", proxy->last_loss);
  os_unlock(&proxy->lock);
  return status;
}

// ---- The slots that are about the whole device

static anydev_status proxy_available_memory(anydev_plugin_device *proxy, uint64_t *bytes) {
  return proxy_ask(proxy, DO_AVAILABLE_MEMORY, slice_of(""), read_number, bytes);
}

static const char *const *proxy_targets(anydev_plugin_device *proxy) {
  return BUFFER_ITEMS(&proxy->targets, const char *const);
}

static void proxy_at_fork(anydev_plugin_device *proxy, anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_BEFORE_FORK) memory_at_fork(proxy, stage);
  fork_hold(&proxy->lock, stage);
  if (stage != ANYDEV_PLUGIN_BEFORE_FORK) memory_at_fork(proxy, stage);
  if (stage != ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) return;
  link_disown(proxy->link);
  queues_disown(proxy);
  stpcpy(proxy->last_loss, proxy->link->reason);
}

// The core goes by these slots. For any other that the plugin lacks, the worker stands in or
// declines.
static void complete_table(anydev_plugin *table, uint64_t traits) {
  if (traits & HAS_KERNELS) {
    table->program_create = proxy_program_create;
    table->program_destroy = proxy_program_destroy;
    table->program_binary = proxy_program_binary;
    table->launch = proxy_launch;
  }
  if (traits & HAS_GRAPHS) {
    table->graph_create = proxy_graph_create;
    table->graph_destroy = proxy_graph_destroy;
    table->graph_update = proxy_graph_update;
    table->graph_launch = proxy_graph_launch;
  }
  if (traits & HAS_IMAGES) {
    table->image_support = proxy_image_support;
    table->image_create = proxy_image_create;
    table->image_destroy = proxy_image_destroy;
    table->image_copy = proxy_image_copy;
  }
  table->launch_offset = traits & HAS_OFFSET ? proxy_launch_offset : NULL;
  table->targets = traits & HAS_TARGETS ? proxy_targets : NULL;
  table->build_identity = traits & HAS_IDENTITY ? proxy_build_identity : NULL;
}

static anydev_status proxy_open(const anydev_plugin_host *host, const char *key,
                                const anydev_device_info *listed, anydev_plugin_device **device) {
  (void)key;
  (void)listed;
  anydev_plugin_device *proxy = CONTAINER_OF(host, anydev_plugin_device, plugin.host);
  forget_portrait(proxy);
  anydev_status status = isolation_restart(proxy);
  if (status != ANYDEV_OK) memory_close_file(proxy);
  TRY(status);
  complete_table(&proxy->plugin.table, traits_of(proxy));
  proxy->plugin.table.variables = BUFFER_ITEMS(&proxy->variables, const char *const);
  *device = proxy;
  return ANYDEV_OK;
}

static void proxy_close(anydev_plugin_device *proxy) {
  isolation_stop(proxy);
  memory_close_file(proxy);
}

static const anydev_plugin first_slots = {
    ANYDEV_PLUGIN_HEADER,
    .flags = ANYDEV_PLUGIN_PINS_HOST_MEMORY,
    .open = proxy_open,
    .close = proxy_close,
    .at_fork = proxy_at_fork,
    .available_memory = proxy_available_memory,
    .alloc = proxy_alloc,
    .free = proxy_free,
    .copy = proxy_copy,
    .copy_2d = proxy_copy_2d,
    .fill = proxy_fill,
    .call = proxy_call,
    .sync = proxy_sync,
    .queue_create = proxy_queue_create,
    .queue_destroy = proxy_queue_destroy,
    .queue_wait_event = proxy_queue_wait_event,
    .event_record = proxy_event_record,
    .event_destroy = proxy_event_destroy,
    .event_wait = proxy_event_wait,
    .event_elapsed = proxy_event_elapsed,
};

// ---- Before it is opened

// Each side needs a processor to spin on, and so does a thread that waits to run kernels. One that
// yields to such a thread may not run again for 50 µs, whereas one that sleeps is let in at once.
static uint64_t choose_spin_ns(const anydev_device_info *info) {
  if (info->is_host_processor) return os_processor_count() >= 3 ? SPIN_ON_HOST_NS : 0;
  return os_processor_count() >= 2 ? SPIN_NS : 0;
}

struct plugin *isolation_create(const struct listed_device *listed, uint64_t hang_timeout_ms,
                                void (*on_loss)(void *device), void *device) {
  anydev_plugin_device *proxy = calloc(1, sizeof *proxy);
  if (!proxy) return NULL;
  plugin_init(&proxy->plugin, listed->probe->plugin->section);
  proxy->plugin.table = first_slots;
  proxy->plugin.is_loaded = true;
  proxy->listed = listed;
  proxy->settings =
      (struct link_settings){-1, choose_spin_ns(&listed->info), hang_timeout_ms, note_loss, proxy};
  proxy->on_loss = on_loss;
  proxy->device = device;
  os_mutex_init(&proxy->memory_lock, RANK_PROXY_MEMORY);
  os_mutex_init(&proxy->lock, RANK_PROXY);
  list_init(&proxy->lasting);
  list_init(&proxy->segments);
  list_init(&proxy->queues);
  return &proxy->plugin;
}

// A driver's own host and shared memory would end with its worker.
void isolation_describe(const struct listed_device *listed, anydev_device_info *info) {
  info->is_isolated = 1;
  info->formats &= ~ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_HOST);
  info->has_native_host = info->has_native_shared = listed->imports_host_memory;
}
