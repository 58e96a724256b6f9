// Stands for a libocloc that crashes on every source.
#include <signal.h>

__attribute__((visibility("default"))) int oclocInvoke(void);

int oclocInvoke(void) {
  return raise(SIGKILL); // leaves no core file
}
