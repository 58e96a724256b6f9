// What a compiled module needs beyond the OpenCL C prelude: its side of module.h, and the loops
// that run work-items.
namespace clc {

// ---- The layouts of anydev_param, anydev_host_share and struct module_kernel

struct __param {
  enum { POINTER, VALUE, LOCAL };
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

template <size_t n, class First, class... Rest> struct __nth : __nth<n - 1, Rest...> {};
template <class First, class... Rest> struct __nth<0, First, Rest...> { typedef First type; };

template <size_t n, class... Params>
typename __nth<n, Params...>::type __nth_param(void (*)(const __work_item &, Params...));
template <size_t n, auto function> using __param_type = decltype(__nth_param<n>(function));

template <class T> struct __arg {
  static constexpr int kind = __param::VALUE;
  static T load(void *arg) { return *(const T *)arg; }
};
template <class T> struct __arg<T *> {
  static constexpr int kind = __param::POINTER;
  static T *load(void *arg) { return (T *)arg; }
};

template <class T> constexpr __param __describe(bool is_local, const char *type_name) {
  return {is_local ? __param::LOCAL : __arg<T>::kind, sizeof(T), type_name};
}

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

// A kernel that cannot tell its work-groups apart runs each row of the share as one loop.
template <bool sees_groups, class Kernel>
static void __for_each_item(const __share &share, const Kernel &kernel) {
  __work_item item = {share.dims};
  for (int d = 0; d < 3; d++) {
    item.global_size[d] = share.global[d];
    item.local_size[d] = share.local[d];
  }
  size_t step = sees_groups ? share.local[0] : share.end[0] - share.begin[0];
  size_t *id = item.global_id;
  for (id[2] = share.begin[2]; id[2] < share.end[2]; id[2]++) {
    for (id[1] = share.begin[1]; id[1] < share.end[1]; id[1]++) {
      for (int d = 1; sees_groups && d < 3; d++) {
        item.group_id[d] = id[d] / share.local[d];
        item.local_id[d] = id[d] % share.local[d];
      }
      if (sees_groups) item.group_id[0] = share.begin[0] / step;
      for (size_t x = share.begin[0]; x < share.end[0]; x += step, item.group_id[0]++) {
        if (__builtin_expect(x + step <= __NARROW, 1)) {
          __run_narrow_row(item, x, x + step, kernel);
        } else {
          __run_row(item, x, x + step, kernel);
        }
      }
    }
  }
}

} // namespace clc
