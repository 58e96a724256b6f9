// A card hides the wait for memory by running other work-items.
#include "compiler/builtins/primitives.h"

void __anydev_prefetch(const global void *start, size_t bytes) {}
