#include "compiler/cpu/cpu.h"
#include "compiler/messages.h"
void generate_for_cpu(const Build &, struct buffer *) {
  refuse("the cpu targets are not written yet");
}
