// A large library for drivers to share, as real ones share LLVM. Each load adds a byte to the file
// that BULKY_TALLY names, and the first does what BULKY_DEED says.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((visibility("default"))) const char bulk[8 << 20] = {1};

static void *hang(void *unused) {
  for (;;) {
    pause();
  }
  return unused;
}

__attribute__((constructor)) static void count_and_misbehave(void) {
  const char *path = getenv("BULKY_TALLY");
  const char *deed = getenv("BULKY_DEED");
  FILE *tally = path ? fopen(path, "a") : NULL;
  if (!tally || !deed) abort();
  if (ftell(tally) > 0) deed = "";
  fputc('x', tally);
  fclose(tally);
  if (strcmp(deed, "abort") == 0) abort();
  if (strcmp(deed, "hang") == 0) hang(NULL);
  if (strcmp(deed, "thread") == 0) pthread_create(&(pthread_t){0}, NULL, hang, NULL);
  if (strcmp(deed, "spoil") == 0) setenv("OCL_FAULT", "half", 1);
}
