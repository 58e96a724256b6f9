// What a compiled module needs beyond the OpenCL C prelude: its side of module.h, and the loops
// that run work-items.
namespace clc {

// ---- The layouts of anydev_param, anydev_host_share, module_stacks and module_kernel

struct __param {
  int kind;
  size_t size;
  const char *type_name;
  uint flags;
};

struct __share {
  size_t struct_size;
  uint dims;
  size_t global[3], local[3], begin[3], end[3];
  void *const *args;
  size_t arg_count;
  const struct __stacks *stacks;
};

struct __stacks {
  size_t stride;
  char *(*obtain)(size_t size);
};

struct __module_kernel {
  const char *name;
  int (*function)(const __share *);
  const __param *params;
  size_t param_count;
  size_t required_group[3];
  size_t sees_groups;
};

// ---- Arguments

template <class T> struct __arg {
  static T load(void *arg) { return *(const T *)arg; }
};
template <class T> struct __arg<T *> {
  static T *load(void *arg) { return (T *)arg; }
};

// ---- Loops

template <class Kernel>
static inline void __run_row(__work_item item, size_t begin, size_t end, Kernel kernel) {
  for (size_t x = begin; x < end; x++) {
    item.global_id[0] = x;
    item.local_id[0] = x - begin;
    kernel(item);
  }
}

// Kernels narrow their index, as in `int i = get_global_id(0)`. The compiler vectorises that only
// if it can see that nothing is lost, which these masks show it.
constexpr size_t __NARROW = 0x7fffffff;
template <class Kernel>
__attribute__((flatten, noinline)) static void __run_narrow_row(const __work_item &item,
                                                                size_t begin, size_t end,
                                                                const Kernel &kernel) {
  __run_row(item, begin & __NARROW, end & __NARROW, kernel);
}

// Runs the work-items of a box, a row at a time.
template <class Kernel>
static inline void __run_box(__work_item &item, const size_t begin[3], const size_t end[3],
                             const Kernel &kernel) {
  for (item.global_id[2] = begin[2]; item.global_id[2] < end[2]; item.global_id[2]++) {
    for (item.global_id[1] = begin[1]; item.global_id[1] < end[1]; item.global_id[1]++) {
      for (int d = 1; d < 3; d++) item.local_id[d] = item.global_id[d] - begin[d];
      if (__builtin_expect(end[0] <= __NARROW, 1)) {
        __run_narrow_row(item, begin[0], end[0], kernel);
      } else {
        __run_row(item, begin[0], end[0], kernel);
      }
    }
  }
}

// ---- Barriers in a kernel that is split at them
//
// A variable that lives across a barrier is an array, with an element for each work-item. Its type
// is known only in its own scope, so each claims its room when the module is loaded.

template <class Tag> size_t __bytes_per_item = sizeof(uint); // __work_group::wake_at comes first

static size_t __claim(size_t &total, size_t size, size_t alignment) {
  total = (total + alignment - 1) / alignment * alignment + size;
  return total - size;
}
template <class Tag, int variable, size_t size, size_t alignment>
size_t __offset_per_item = __claim(__bytes_per_item<Tag>, size, alignment);

// Rounded up, so that each array starts a cache line.
static inline size_t __array_length(const size_t local[3]) { return (local[0] * local[1] * local[2] + 63) & ~63UL; }

// Tells the compiler that no other pointer reaches this array.
__attribute__((malloc, noinline)) static void *__unaliased(void *array) {
  __asm__ volatile("" : "+r"(array) : : "memory");
  return array;
}

template <class T, class U> static inline void __store(T &to, U &from) {
  __builtin_memcpy((void *)&to, (const void *)&from, sizeof to);
}

// No id from here on is below `bound`. A negative one may be compared as unsigned.
constexpr size_t __NO_LIMIT = 1 << 20;
template <class T> static inline size_t __limit(T bound) {
  if constexpr (__is_real<T>) return __NO_LIMIT;
  else return (size_t)bound < __NO_LIMIT ? (size_t)bound : __NO_LIMIT;
}

// Wakes the work-items that wait for `place`, and returns how many then sleep.
__attribute__((noinline)) static uint __change_shift(uint *wake_at, size_t size, uint place, uint for_the_awake) {
  uint sleepers = 0;
  for (size_t i = 0; i < size; i++) {
    wake_at[i] = wake_at[i] == place ? 0 : wake_at[i] ? wake_at[i] : for_the_awake;
    sleepers += wake_at[i] != 0;
  }
  return sleepers;
}

template <class Tag, bool has_sleepers> struct __work_group {
  const __work_item first;
  const size_t size = first.local_size[0] * first.local_size[1] * first.local_size[2];
  uint *wake_at; // for each work-item, the place that it waits for, or 0
  size_t sleepers = 0;

  __work_group(const __work_item &item) : first(item) {
    if (!has_sleepers) return;
    wake_at = (uint *)__unaliased(first.storage);
    __builtin_memset(wake_at, 0, size * sizeof *wake_at);
  }

  template <int variable, size_t bytes, size_t alignment> void *storage() const {
    return __unaliased(first.storage +
                       __offset_per_item<Tag, variable, bytes, alignment> * __array_length(first.local_size));
  }

  // Runs a region for the work-items that are awake, and whose local x is below `limit`.
  template <bool uses_global_id, class Region> void each(const Region &region, size_t limit = __NO_LIMIT) {
    size_t width = (limit < first.local_size[0] ? limit : first.local_size[0]) & (__NO_LIMIT - 1);
    size_t begin = first.global_id[0];
    bool is_simple = (!has_sleepers || sleepers == 0) && (!uses_global_id || begin <= __NARROW / 2);
    __work_item item = first;
    size_t row = 0, y = 0, z = 0;
    do {
      item.local_id[1] = y, item.global_id[1] = first.global_id[1] + y;
      item.local_id[2] = z, item.global_id[2] = first.global_id[2] + z;
      if (__builtin_expect(is_simple, 1)) {
        for (size_t x = 0; x < width; x++) {
          item.local_id[0] = x, item.global_id[0] = (uses_global_id ? begin & __NARROW / 2 : begin) + x;
          region(item, row + x);
        }
      } else {
        for (size_t x = 0; x < width; x++) {
          __asm__ volatile(""); // vectorising this copy too would only slow the build
          item.local_id[0] = x, item.global_id[0] = begin + x;
          if (!has_sleepers || !wake_at[row + x]) region(item, row + x);
        }
      }
      if (++y == first.local_size[1]) y = 0, z++;
    } while ((row += first.local_size[0]) < size);
  }

  bool is_asleep() const { return has_sleepers && sleepers == size; }
  void sleep(size_t index, uint place) { wake_at[index] = place, sleepers++; }

  void wake(uint place) {
    if (has_sleepers && sleepers) sleepers = __change_shift(wake_at, size, place, 0);
  }

  // Those that wait for `place` wake, and those that are awake wait for it.
  void swap(uint place) { sleepers = __change_shift(wake_at, size, place, place); }
};

// ---- Barriers in any other kernel
//
// Each work-item of a group is a fiber with its own stack, and the fibers form a ring. A barrier
// passes the thread to the next one, so it comes back only once all the others have arrived.

struct __fiber {
  void *stack_pointer, *frame_pointer, *resume_at;
  __fiber *next, *previous;
  __fiber *scheduler;
  const void *kernel;
  __work_item item;
};

#ifdef __x86_64__
// Inline, with every register given up, so that the compiler saves only what is live. A fiber that
// has not started takes the two operands as its arguments.
static inline __attribute__((always_inline)) void __switch(__fiber *from, __fiber *to) {
  __asm__ volatile("leaq 1f(%%rip), %%rax\n"
                   "movq %%rsp, (%0)\n movq %%rbp, 8(%0)\n movq %%rax, 16(%0)\n"
                   "movq (%1), %%rsp\n movq 8(%1), %%rbp\n jmpq *16(%1)\n1:"
                   : "+D"(from), "+S"(to)
                   :
                   : "memory", "cc", "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13",
                     "r14", "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                     "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#ifdef __AVX512F__
                     , "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24",
                     "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3",
                     "k4", "k5", "k6", "k7"
#endif
  );
}
#else
template <class Fiber> static void __switch(Fiber *, Fiber *) {
  static_assert(sizeof(Fiber) == 0, "this backend supports barriers only on x86-64");
}
#endif

template <class Item> static inline __attribute__((always_inline)) void barrier(const Item &item, uint) {
  __switch(item.fiber, item.fiber->next);
}

// A work-item that returns leaves the ring, so the rest can still pass their barriers.
template <class Kernel> __attribute__((flatten)) static void __start_fiber(__fiber *, __fiber *self) {
  (*(const Kernel *)self->kernel)(self->item);
  self->previous->next = self->next;
  self->next->previous = self->previous;
  __switch(self, self->next == self ? self->scheduler : self->next);
}

template <class Kernel>
static void __run_fibers(const __work_item &group, const size_t begin[3], char *stacks, size_t stride,
                         bool is_first, const Kernel &kernel) {
  __fiber scheduler;
  __fiber *first = (__fiber *)(stacks + stride) - 1, *last = first;
  __fiber *fiber = first;
  for (size_t z = 0; z < group.local_size[2]; z++) {
    for (size_t y = 0; y < group.local_size[1]; y++) {
      for (size_t x = 0; x < group.local_size[0]; x++, fiber = (__fiber *)((char *)fiber + stride)) {
        __work_item &item = fiber->item;
        if (is_first) {
          item = group;
          item.local_id[0] = x, item.local_id[1] = y, item.local_id[2] = z;
          item.fiber = fiber;
          fiber->kernel = &kernel;
        }
        for (int d = 0; d < 3; d++) {
          item.group_id[d] = group.group_id[d];
          item.global_id[d] = begin[d] + item.local_id[d];
        }
        // As after a call: a return address below a boundary of 16 bytes.
        fiber->stack_pointer = (void *)(((size_t)fiber & ~15UL) - 8);
        fiber->resume_at = (void *)&__start_fiber<Kernel>;
        fiber->scheduler = &scheduler;
        fiber->previous = last;
        last = last->next = fiber;
      }
    }
  }
  last->next = first;
  first->previous = last;
  __switch((__if<sizeof(Kernel) != 0, __fiber *, void>)&scheduler, first);
}

// ---- A share of a launch

// A kernel that cannot tell its work-groups apart runs the whole share as one box. One that is split
// has a tag.
template <bool sees_groups, bool has_fibers, class Tag, class Kernel>
static int __for_each_item(const __share &share, const Kernel &kernel) {
  __work_item item = {share.dims};
  for (int d = 0; d < 3; d++) {
    item.global_size[d] = share.global[d];
    item.local_size[d] = share.local[d];
  }
  if constexpr (!sees_groups) {
    __run_box(item, share.begin, share.end, kernel);
  } else {
    const size_t *local = share.local;
    size_t stride = share.stacks->stride;
    constexpr bool is_split = !__same<Tag, void>;
    if constexpr (has_fibers) item.storage = share.stacks->obtain(local[0] * local[1] * local[2] * stride);
    if constexpr (is_split) item.storage = share.stacks->obtain(__array_length(local) * __bytes_per_item<Tag>);
    if ((has_fibers || is_split) && !item.storage) return 1;
    size_t *group = item.group_id, first[3], last[3];
    for (int d = 0; d < 3; d++) first[d] = share.begin[d] / local[d], last[d] = share.end[d] / local[d];
    bool is_first = true;
    for (group[2] = first[2]; group[2] < last[2]; group[2]++) {
      for (group[1] = first[1]; group[1] < last[1]; group[1]++) {
        for (group[0] = first[0]; group[0] < last[0]; group[0]++, is_first = false) {
          size_t begin[3], end[3];
          for (int d = 0; d < 3; d++) begin[d] = group[d] * local[d], end[d] = begin[d] + local[d];
          for (int d = 0; d < 3; d++) item.global_id[d] = begin[d];
          if constexpr (is_split) kernel(item);
          else if constexpr (has_fibers) __run_fibers(item, begin, item.storage, stride, is_first, kernel);
          else __run_box(item, begin, end, kernel);
        }
      }
    }
  }
  return 0;
}

} // namespace clc
