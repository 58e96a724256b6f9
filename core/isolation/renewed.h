// The one thing that the core tells an isolated device, and no plugin.
#pragma once

// Among the flags that alloc is given: each new worker allocates this device memory afresh.
enum { MEMORY_IS_RENEWED = 1 << 30 };
