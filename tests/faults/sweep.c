#include "sweep.h"

#include <dirent.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/memory/address_map.h"

// On so small a stack the CPU plugin leaves kernels to its own threads, so that the same thread
// holds their stacks in every run. glibc may reuse a stack of up to four times the size.
enum { STACK_BYTES = 1 << 20, DEADLINE_SECONDS = 60 };

enum holding { ALLOCATIONS, MAPPED_BYTES, DESCRIPTORS, TEMPORARY_FILES, FAKE_BYTES, FAKE_OBJECTS };
static const char *const holding_names[] = {"allocations",     "mapped bytes", "descriptors",
                                            "temporary files", "fake's bytes", "fake's objects"};

// A child's, in memory that it shares with the sweep.
struct report {
  bool was_struck;
  long holdings[COUNT_OF(holding_names)];
  char culprit[32];
  char complaint[1024];
};

static struct report *report;
bool step_has_failed;

// ---- Steps

void sweep_fail(const char *what, int line) {
  snprintf(report->culprit, sizeof report->culprit, "%s", injector.culprit ? injector.culprit : "");
  snprintf(report->complaint, sizeof report->complaint, "line %d: %s; the last error is \"%s\"",
           line, what, anydev_last_error());
  _exit(EXIT_FAILURE);
}

// Leaves a known message, by which a call that fails without one is caught.
void step_begin(void) {
  bool was_armed = atomic_exchange(&injector.is_armed, false);
  anydev_device_count(NULL);
  injector.is_armed = was_armed;
}

static bool names_the_cause(anydev_status status, const char *message) {
  if (injector.fault.source == FAULT_PLUGIN) {
    bool is_anothers_loss = injector.fault.status == ANYDEV_ERROR_DEVICE_LOST &&
                            status == ANYDEV_ERROR_BACKEND && strstr(message, "it waited for");
    return (status == injector.fault.status || is_anothers_loss) &&
           (strstr(message, "as the test asked") || strstr(message, "was lost"));
  }
  if (!message[0] || strstr(message, "is NULL")) return false;
  // A thread may be refused for other reasons than memory, with the same EAGAIN.
  return status == ANYDEV_ERROR_OUT_OF_MEMORY ||
         (status == ANYDEV_ERROR_BACKEND && strcmp(injector.culprit, "pthread_create") == 0);
}

void step_end(anydev_status status, const char *call, int line) {
  if (status == ANYDEV_OK) return;
  step_has_failed = true;
  if (injector.is_armed && injector.culprit && names_the_cause(status, anydev_last_error())) return;
  sweep_fail(format("%s gave %s", call, anydev_status_name(status)), line);
}

// ---- A child

// Queues go before their events, and memory and programs while work may be pending.
static void destroy(struct props *props) {
  for (size_t i = 0; i < COUNT_OF(props->memory); i++) {
    EXPECT(anydev_free(props->memory[i]) == ANYDEV_OK);
  }
  for (size_t i = 0; i < COUNT_OF(props->programs); i++) {
    EXPECT(anydev_program_destroy(props->programs[i]) == ANYDEV_OK);
  }
  EXPECT(anydev_image_destroy(props->image) == ANYDEV_OK);
  EXPECT(anydev_bundle_destroy(props->bundle) == ANYDEV_OK);
  for (size_t i = 0; i < COUNT_OF(props->queues); i++) {
    step_begin();
    step_end(anydev_queue_destroy(props->queues[i]), "anydev_queue_destroy", __LINE__);
  }
  EXPECT(anydev_graph_destroy(props->graph) == ANYDEV_OK);
  for (size_t i = 0; i < COUNT_OF(props->events); i++) {
    EXPECT(anydev_event_destroy(props->events[i]) == ANYDEV_OK);
  }
}

static void *perform(void *scenario) {
  struct props props = {0};
  step_has_failed = false;
  ((struct scenario *)scenario)->play(&props);
  destroy(&props);
  return NULL;
}

// On a thread, whose caches and messages end with it.
static void run(struct scenario scenario) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  EXPECT(pthread_create(&thread, &attributes, perform, &scenario) == 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
}

static void empty_the_pools(struct props *props) {
  (void)props;
  anydev_device *devices[8];
  int count;
  STEP(anydev_device_select("*", 0, devices, COUNT_OF(devices), &count));
  for (int i = 0; i < count; i++) {
    anydev_device_sync(devices[i]);
  }
  for (int i = 0; i < count; i++) {
    anydev_pool_stats stats = {.struct_size = sizeof stats};
    STEP(anydev_pool_trim(devices[i]));
    STEP(anydev_pool_get_stats(devices[i], &stats));
    EXPECT(stats.live_count == 0 && stats.pending_bytes == 0 && stats.reserved_bytes == 0);
    EXPECT(stats.driver_allocs == stats.driver_frees);
  }
}

static long count_files(const char *path) {
  long count = 0;
  DIR *folder = opendir(path);
  EXPECT(folder);
  while (readdir(folder)) {
    count++;
  }
  closedir(folder);
  return count;
}

static void take_stock(long *holdings) {
  struct fake_control *control = fake();
  holdings[ALLOCATIONS] = injector.allocations;
  holdings[MAPPED_BYTES] = injector.mapped_bytes;
  holdings[DESCRIPTORS] = count_files("/proc/self/fd");
  holdings[TEMPORARY_FILES] = count_files(scratch_path("temporary"));
  holdings[FAKE_BYTES] = control->live_bytes;
  holdings[FAKE_OBJECTS] =
      control->live_queues + control->live_events + control->live_programs + control->live_imports;
}

static bool is_permanent(struct fault fault) {
  return fault.status == ANYDEV_ERROR_DEVICE_LOST;
}

// With `request` -1, nothing fails.
static _Noreturn void be_child(struct scenario scenario, struct fault fault, long request) {
  signal(SIGALRM, SIG_DFL);
  alarm(DEADLINE_SECONDS);
  if (!scenario.includes_startup) EXPECT(anydev_init(NULL) == ANYDEV_OK);
  injector.fault = fault;
  injector.requests_left = request;
  injector.is_armed = request >= 0;
  run(scenario);
  injector.is_armed = false;
  report->was_struck = injector.culprit != NULL;
  if (report->was_struck) snprintf(report->culprit, sizeof report->culprit, "%s", injector.culprit);
  if (!is_permanent(fault)) run(scenario);
  run((struct scenario){.play = empty_the_pools});
  take_stock(report->holdings);
  _exit(EXIT_SUCCESS);
}

// ---- The sweep

static struct report try_request(struct scenario scenario, struct fault fault, long request) {
  *report = (struct report){0};
  pid_t child = fork();
  if (child == 0) be_child(scenario, fault, request);
  int ending = -1;
  if (child < 0 || waitpid(child, &ending, 0) != child || ending != 0) {
    ck_abort_msg("request %ld (%s) ended with 0x%x: %s", request, report->culprit, (unsigned)ending,
                 report->complaint);
  }
  return *report;
}

// A lost device never makes the objects that are made on first use, so it may hold less.
static void compare(const struct report *struck, const struct report *spared, struct fault fault,
                    long request) {
  for (size_t i = 0; i < COUNT_OF(holding_names); i++) {
    long excess = struck->holdings[i] - spared->holdings[i];
    // The address map keeps its leaves, and how many it needs depends on where memory lands.
    if (i == MAPPED_BYTES) excess %= (long)(MAP_NODE_SIZE * sizeof(struct map_entry));
    if (excess == 0 || (excess < 0 && is_permanent(fault))) continue;
    ck_abort_msg("request %ld (%s) left %+ld %s", request, struck->culprit, excess,
                 holding_names[i]);
  }
}

long sweep(struct scenario scenario, struct fault fault) {
  report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ck_assert(report != MAP_FAILED);
  // Children inherit this. Each would otherwise spend 20 ms on it in its first trim.
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
  write_text("temporary/.keep", "");
  setenv("TMPDIR", scratch_path("temporary"), 1);
  struct report spared = try_request(scenario, fault, -1);
  long request = 0;
  for (;; request++) {
    struct report struck = try_request(scenario, fault, request);
    if (!struck.was_struck) break;
    compare(&struck, &spared, fault, request);
  }
  printf("failed each of %ld requests\n", request);
  fflush(stdout);
  return request;
}
