// `anydev ls` against another program that lists devices, both as whole processes. It is in C since
// a child's peak memory starts from its parent's, which would be an interpreter's.
//
//   listing warm|cold ANYDEV [NAME PROGRAM [ARGUMENT]]
//
// A cold run keeps emptying the cache, so give it an ANYDEV_CACHE_DIR of its own.
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peer.h"

struct lister {
  char **command;
  long peak_kib; // of its last run
};

static void list(void *context, size_t repeats) {
  struct lister *lister = context;
  posix_spawn_file_actions_t quiet;
  MUST(posix_spawn_file_actions_init(&quiet));
  MUST(posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0));
  while (repeats--) {
    pid_t child;
    int status;
    struct rusage usage;
    MUST(posix_spawn(&child, lister->command[0], &quiet, NULL, lister->command, environ));
    REQUIRE(wait4(child, &status, 0, &usage) == child && status == 0);
    lister->peak_kib = usage.ru_maxrss;
  }
  posix_spawn_file_actions_destroy(&quiet);
}

// The clearing is counted too, and is small beside a probe.
static void list_cold(void *lister, size_t repeats) {
  while (repeats--) {
    MUST(anydev_cache_clear());
    list(lister, 1);
  }
}

int main(int argc, char **argv) {
  REQUIRE(argc == 3 || argc >= 5);
  bool is_cold = strcmp(argv[1], "cold") == 0;
  REQUIRE(!is_cold || getenv("ANYDEV_CACHE_DIR"));
  struct lister ours = {(char *[]){argv[2], "ls", NULL}, 0};
  struct lister theirs = {argc > 3 ? argv + 4 : NULL, 0};
  race_and_print(
      &(struct race){is_cold ? "ls-cold" : "ls-warm", "",
                     .contenders = {{"anydev", is_cold ? list_cold : list, .context = &ours},
                                    {argv[3], list, .context = &theirs}}});
  if (!is_cold) printf("{\"work\": \"ls-memory\", \"peak_bytes\": %ld}\n", ours.peak_kib << 10);
  return 0;
}
