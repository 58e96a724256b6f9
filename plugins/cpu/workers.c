#include "plugins/cpu/workers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "base/os/thread.h"
#include "plugins/common/locks.h"

enum {
  SPIN_NS = 50000,
  // A spinning worker looks for tasks only this often. A thread that submits and syncs at once
  // therefore runs its own commands, and their cache lines stay with it.
  PAUSES_PER_LOOK = 128,
  PARTS_PER_THREAD = 8,
  STACK_BYTES = 8 << 20,
};

struct job {
  struct list link;
  job_function run;
  void *context;
  size_t parts;
  atomic_size_t next_part; // orders nothing
  unsigned vacancies;      // under the lock
  atomic_uint helpers;     // changed under the lock; a helper's leaving releases its results
};

struct workers {
  // Hints for spinners, who then take the lock. They order nothing.
  _Alignas(64) atomic_uint jobs_posted;
  _Alignas(64) atomic_bool has_unseen_task; // the spinner that clears it goes to look

  _Alignas(64) os_mutex lock;
  os_condition wake;     // for sleeping workers
  os_condition departed; // a thread has left a job or a task
  struct list tasks, jobs;
  unsigned spinning, sleeping;
  unsigned wake_ups; // granted to sleepers, who are no longer counted in `sleeping`
  bool is_stopping;
  unsigned wanted_count; // at work at any one time; it never changes
  unsigned absent;       // threads that have stepped aside
  struct buffer threads; // of os_thread; those that once stood in for others stay
};

static OS_THREAD_LOCAL bool is_worker;

bool thread_has_stack_for_kernels(void) {
  static OS_THREAD_LOCAL struct {
    bool is_known;
    void *lowest;
    size_t size;
  } stack;
  if (!stack.is_known) os_find_stack(&stack.lowest, &stack.size);
  stack.is_known = true;
  // A coroutine's stack lies outside the thread's, and is of unknown size.
  size_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.lowest;
  return room >= STACK_BYTES / 2 && room <= stack.size;
}

bool spin_briefly(bool (*is_over)(void *), void *context) {
  for (uint64_t deadline = os_now_ns() + SPIN_NS / 4; !is_over(context); os_relax()) {
    if (os_now_ns() > deadline) return false;
  }
  return true;
}

static unsigned jobs_posted(const struct workers *workers) {
  return atomic_load_explicit(&workers->jobs_posted, memory_order_relaxed);
}

// ---- Under the lock

static unsigned count_present(const struct workers *workers) {
  return (unsigned)BUFFER_COUNT(&workers->threads, os_thread) - workers->absent;
}

static void ensure_awake(struct workers *workers, unsigned wanted) {
  assert(os_holds_lock(&workers->lock));
  assert(workers->spinning + workers->sleeping + workers->wake_ups <= count_present(workers));
  while (workers->sleeping && workers->spinning + workers->wake_ups < wanted &&
         count_present(workers) - workers->sleeping < workers->wanted_count) {
    workers->sleeping--;
    workers->wake_ups++;
    os_condition_signal(&workers->wake);
  }
}

static void announce_tasks(struct workers *workers) {
  if (list_is_empty(&workers->tasks)) return;
  atomic_store_explicit(&workers->has_unseen_task, true, memory_order_relaxed);
  ensure_awake(workers, 1);
}

static void run_parts(struct job *job) {
  for (size_t part;
       (part = atomic_fetch_add_explicit(&job->next_part, 1, memory_order_relaxed)) < job->parts;) {
    job->run(job->context, part);
  }
}

static struct job *find_open_job(struct workers *workers) {
  LIST_FOR_EACH (node, &workers->jobs) {
    struct job *job = CONTAINER_OF(node, struct job, link);
    size_t next_part = atomic_load_explicit(&job->next_part, memory_order_relaxed);
    if (job->vacancies && next_part < job->parts) return job;
  }
  return NULL;
}

static bool help_with_a_job(struct workers *workers) {
  struct job *job = find_open_job(workers);
  if (!job) return false;
  job->vacancies--;
  atomic_fetch_add_explicit(&job->helpers, 1, memory_order_relaxed);
  announce_tasks(workers);
  os_unlock(&workers->lock);
  run_parts(job);
  os_lock(&workers->lock);
  if (atomic_fetch_sub_explicit(&job->helpers, 1, memory_order_release) == 1) {
    os_condition_broadcast(&workers->departed);
  }
  return true;
}

static bool run_a_task(struct workers *workers) {
  struct list *node = list_pop(&workers->tasks);
  if (!node) return false;
  struct task *task = CONTAINER_OF(node, struct task, link);
  atomic_store(&task->is_listed, false);
  task->runners++;
  announce_tasks(workers);
  os_unlock(&workers->lock);
  task->run(task);
  os_lock(&workers->lock);
  if (--task->runners == 0) os_condition_broadcast(&workers->departed);
  return true;
}

// ---- Workers

// Returns whether there is reason to look for work.
static bool spin(struct workers *workers, unsigned jobs_seen) {
  for (uint64_t deadline = os_now_ns() + SPIN_NS; os_now_ns() < deadline;) {
    for (int i = 0; i < PAUSES_PER_LOOK; i++) {
      if (jobs_posted(workers) != jobs_seen) return true;
      os_relax();
    }
    if (atomic_load_explicit(&workers->has_unseen_task, memory_order_relaxed) &&
        atomic_exchange_explicit(&workers->has_unseen_task, false, memory_order_relaxed)) {
      return true;
    }
  }
  return false;
}

static void idle(struct workers *workers) {
  unsigned jobs_seen = jobs_posted(workers);
  workers->spinning++;
  os_unlock(&workers->lock);
  bool has_news = spin(workers, jobs_seen);
  os_lock(&workers->lock);
  workers->spinning--;
  if (has_news || !list_is_empty(&workers->tasks) || jobs_posted(workers) != jobs_seen) return;
  workers->sleeping++;
  while (!workers->wake_ups && !workers->is_stopping) {
    os_condition_wait(&workers->wake, &workers->lock);
  }
  if (workers->wake_ups) workers->wake_ups--;
}

static void *work(void *context) {
  struct workers *workers = context;
  os_set_thread_name("anydev-cpu");
  is_worker = true;
  os_lock(&workers->lock);
  while (!workers->is_stopping) {
    if (!help_with_a_job(workers) && !run_a_task(workers)) idle(workers);
  }
  os_unlock(&workers->lock);
  return NULL;
}

// Settles for fewer threads if the system refuses some, and returns its reason.
static int start_threads(struct workers *workers) {
  assert(os_holds_lock(&workers->lock));
  while (count_present(workers) < workers->wanted_count) {
    os_thread thread;
    if (!buffer_reserve(&workers->threads, sizeof thread)) return ENOMEM;
    int error = os_thread_start(&thread, STACK_BYTES, work, workers);
    if (error) return error;
    buffer_append(&workers->threads, &thread, sizeof thread);
  }
  return 0;
}

static void init(struct workers *workers, unsigned count) {
  *workers = (struct workers){
      .lock = OS_SPINNING_MUTEX_INIT(RANK_LEAF),
      .wake = OS_CONDITION_INIT,
      .departed = OS_CONDITION_INIT,
      .wanted_count = count,
  };
  list_init(&workers->tasks);
  list_init(&workers->jobs);
}

anydev_status workers_start(unsigned count, struct workers **workers) {
  struct workers *created = aligned_alloc(_Alignof(struct workers), sizeof *created);
  if (!created) return fail_no_memory();
  init(created, count);
  os_lock(&created->lock);
  int error = start_threads(created);
  os_unlock(&created->lock);
  if (created->threads.size == 0) {
    workers_stop(created);
    if (error == ENOMEM) return fail_no_memory();
    return fail(ANYDEV_ERROR_BACKEND, "cannot start a thread: %s", strerror(error));
  }
  *workers = created;
  return ANYDEV_OK;
}

void workers_enter_child(struct workers *workers) {
  // A thread that has stepped aside may have been moving the list.
  if (!workers->absent) buffer_free(&workers->threads);
  is_worker = false;
  init(workers, workers->wanted_count);
}

bool workers_restart(struct workers *workers) {
  os_lock(&workers->lock);
  if (workers->threads.size == 0) start_threads(workers);
  bool has_threads = workers->threads.size != 0;
  os_unlock(&workers->lock);
  return has_threads;
}

void workers_stop(struct workers *workers) {
  os_lock(&workers->lock);
  assert(list_is_empty(&workers->tasks) && list_is_empty(&workers->jobs));
  workers->is_stopping = true;
  os_condition_broadcast(&workers->wake);
  os_unlock(&workers->lock);
  BUFFER_FOR_EACH (os_thread, thread, &workers->threads) {
    os_thread_join(*thread);
  }
  buffer_free(&workers->threads);
  free(workers);
}

// ---- Tasks

void workers_reset_task(struct task *task) {
  task->runners = 0;
  atomic_store(&task->is_listed, false);
}

void workers_list_task(struct workers *workers, struct task *task) {
  os_lock(&workers->lock);
  if (!atomic_exchange(&task->is_listed, true)) {
    list_append(&workers->tasks, &task->link);
    announce_tasks(workers);
  }
  os_unlock(&workers->lock);
}

void workers_forget(struct workers *workers, struct task *task) {
  os_lock(&workers->lock);
  while (task->runners) {
    os_condition_wait(&workers->departed, &workers->lock);
  }
  if (atomic_exchange(&task->is_listed, false)) list_remove(&task->link);
  os_unlock(&workers->lock);
}

void workers_step_aside(struct workers *workers) {
  if (!is_worker) return;
  os_lock(&workers->lock);
  workers->absent++;
  start_threads(workers);
  announce_tasks(workers);
  os_unlock(&workers->lock);
}

void workers_step_back_in(struct workers *workers) {
  if (!is_worker) return;
  os_lock(&workers->lock);
  workers->absent--;
  os_unlock(&workers->lock);
}

// ---- Jobs

size_t workers_ideal_parts(const struct workers *workers) {
  return workers->wanted_count > 1 ? (size_t)workers->wanted_count * PARTS_PER_THREAD : 1;
}

static bool has_no_helpers(void *job) {
  return atomic_load_explicit(&((struct job *)job)->helpers, memory_order_acquire) == 0;
}

static void close_job(struct workers *workers, struct job *job) {
  spin_briefly(has_no_helpers, job);
  os_lock(&workers->lock);
  list_remove(&job->link);
  while (!has_no_helpers(job)) {
    os_condition_wait(&workers->departed, &workers->lock);
  }
  os_unlock(&workers->lock);
}

void workers_share(struct workers *workers, size_t parts, job_function run, void *context) {
  if (parts == 1) {
    run(context, 0);
    return;
  }
  // This thread is one of those that a job may occupy, whether or not it is a worker.
  unsigned vacancies = (unsigned)MIN(parts, workers->wanted_count) - 1;
  struct job job = {.run = run, .context = context, .parts = parts, .vacancies = vacancies};
  os_lock(&workers->lock);
  list_prepend(&workers->jobs, &job.link);
  atomic_store_explicit(&workers->jobs_posted, jobs_posted(workers) + 1, memory_order_relaxed);
  ensure_awake(workers, vacancies);
  os_unlock(&workers->lock);
  run_parts(&job);
  close_job(workers, &job);
}
