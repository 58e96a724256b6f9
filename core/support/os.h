// All that the core asks of the operating system. A port rewrites os*.c and the types here.
#ifndef ANYDEV_SUPPORT_OS_H
#define ANYDEV_SUPPORT_OS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "anydev/anydev.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SLOW_PATH __attribute__((noinline))
#define HOT_PATH __attribute__((hot)) // such functions lie together, on few pages
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CACHE_LINE 64
#define OS_NS_PER_MS 1000000
#define OS_NS_PER_SECOND 1000000000

// One load from the thread pointer. A library that is opened with dlopen gets only about 1.6 KiB
// of such storage, shared with every other, so keep it to a few pointers.
#define OS_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// ---- Threads and time (os.c)

typedef pthread_mutex_t os_mutex;
#define OS_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER

static inline void os_mutex_init(os_mutex *mutex) {
  pthread_mutex_init(mutex, NULL);
}

static inline void os_lock(os_mutex *mutex) {
  pthread_mutex_lock(mutex);
}

static inline bool os_try_lock(os_mutex *mutex) {
  return pthread_mutex_trylock(mutex) == 0;
}

static inline void os_unlock(os_mutex *mutex) {
  pthread_mutex_unlock(mutex);
}

typedef pthread_t os_thread;

// Like all of our threads, it takes none of the application's signals, and has the default
// floating-point mode (os_thread.c).
bool os_thread_start(os_thread *thread, void *(*run)(void *context), void *context);
void os_thread_join(os_thread thread);

// That this thread may run on.
size_t os_processor_count(void);

// Between these two, the calling thread is not cancelled.
static inline int os_hold_cancellation(void) {
  int state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
  return state;
}

static inline void os_restore_cancellation(int state) {
  pthread_setcancelstate(state, &state);
}

// Has `finish(state)` called when this thread exits. All callers pass the same function.
bool os_at_thread_exit(void (*finish)(void *), void *state);

// Makes every thread of the process execute a full memory barrier. False if the system cannot.
bool os_barrier_all_threads(void);

uint64_t os_now_ns(void);
uint64_t os_date_ns(void);   // since 1970, as files are dated
uint64_t os_uptime_ns(void); // counts the time in which the machine sleeps
void os_sleep_ns(uint64_t nanoseconds);
void os_yield(void);

// ---- Memory and environment (os.c)

// Zeroed pages, or with `accessible` false a range that faults when touched. NULL on failure.
void *os_map(size_t size, size_t alignment, bool accessible);
void os_unmap(void *address, size_t size);

// NULL if the variable is unset or empty, or if the process runs with raised privileges.
const char *os_getenv(const char *name);

// From the user database; "" is the process's own user. Returns 0, ENOENT or another errno.
int os_find_home(const char *user, char *home, size_t size);

// Whether the program is setuid or setgid, or has capabilities from its file.
bool os_is_privileged(void);

// In such a program, an entry of the environment that still comes from whoever started it, or NULL.
const char *os_find_untrusted_variable(void);

// ---- Exit and fork (os_process.c)

// Has `function` called as the destructor of a C++ thread_local object would be: when this thread
// ends or, ahead of all exit handlers, when it calls exit. Does nothing if libc cannot.
void os_before_thread_ends(void (*function)(void *));

bool os_is_main_thread(void);
void os_at_exit(void (*function)(void));
void os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

// ---- Who is running (os_process.c)

enum { OS_MAX_THREAD_NAME = 16, OS_MAX_HOST_NAME = 65 };

unsigned os_process_id(void);
unsigned os_thread_id(void);
const char *os_program_name(void);
void os_get_thread_name(char name[OS_MAX_THREAD_NAME]);
void os_get_host_name(char name[OS_MAX_HOST_NAME]);

// Whether another process started with a variable at this value. False if that cannot be read.
bool os_process_started_with(unsigned process, const char *name, const char *value);

// ---- Files (os_file.c). Those that return int give 0 or an errno value.

enum os_file_type { OS_FILE_ABSENT, OS_FILE_FOLDER, OS_FILE_OTHER };
enum os_file_type os_file_type(const char *path);

struct os_file_id {
  uint64_t volume, number;
};

struct os_file_state {
  struct os_file_id id;
  bool is_regular, is_folder;
  uint64_t size;
  uint64_t modified_ns;
  uint64_t changed_ns; // unlike the time of modification, it cannot be set back
};

// Follows symbolic links.
int os_examine_file(const char *path, struct os_file_state *state);

// The whole file with a NUL after it, for the caller to free. EFBIG if it is above `limit`.
int os_read_file(const char *path, size_t limit, char **data, size_t *size);
int os_read_open_file(int file, size_t limit, char **data, size_t *size);

// The sorted paths in `folder` that end in `suffix` and are not hidden. The caller frees each of
// them. E2BIG if there are more than `capacity`.
int os_list_folder(const char *folder, const char *suffix, char **paths, size_t capacity,
                   size_t *count);

// The absolute path of the folder that `path` names a file in, for the caller to free, or NULL.
char *os_folder_of(const char *path);

// The path as from the working directory, for the caller to free, or NULL.
char *os_absolute_path(const char *path);

// ---- Shared libraries (os_library.c)

// The folder that holds libanydev.so, or NULL.
const char *os_library_folder(void);

// Loads a library for good and finds a function in it.
typedef void (*os_function)(void);
anydev_status os_library_load(const char *path, const char *symbol, os_function *function);

#endif
