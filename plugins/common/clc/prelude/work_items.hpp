
// The prelude's work-item functions, atomics and printf.
#define WORK_ITEM_FUNCTION(name, otherwise, value) \
  INLINE size_t name(const __work_item &item, uint d) { return d < 3 ? (value) : (otherwise); }

#ifdef __CUDACC_RTC__

// struct clc_cuda_geometry.
struct __work_item {
  size_t global_size[3], first_group[3];
  uint dims, unused;
};

// An index that is not a constant would move the array out of registers.
#define OF(triple) (d == 0 ? triple[0] : d == 1 ? triple[1] : triple[2])
#define AXIS(triple) (d == 0 ? triple.x : d == 1 ? triple.y : triple.z)
WORK_ITEM_FUNCTION(get_local_id, 0, AXIS(::threadIdx))
WORK_ITEM_FUNCTION(get_local_size, 1, AXIS(::blockDim))
WORK_ITEM_FUNCTION(get_group_id, 0, OF(item.first_group) + AXIS(::blockIdx))
WORK_ITEM_FUNCTION(get_global_size, 1, OF(item.global_size))
WORK_ITEM_FUNCTION(get_global_id, 0, get_group_id(item, d) * get_local_size(item, d) + get_local_id(item, d))
#undef OF
#undef AXIS

extern __shared__ __align__(128) char __local_arguments[];
INLINE void barrier(const __work_item &, cl_mem_fence_flags) { __syncthreads(); }
INLINE void mem_fence(cl_mem_fence_flags flags) { flags & 2 ? __threadfence() : __threadfence_block(); }

template <class T> using __word = __if<sizeof(T) == 4, uint, unsigned long long>;
template <class T> using __ordered = __if<__has_sign<T>, __if<sizeof(T) == 4, int, long long>, __word<T>>;
#define ATOMIC(name, on_gpu, Type, on_cpu) \
  template <class T> INLINE T __atomic_op_##name(T *p, T x) { return __as<T>(on_gpu((Type<T> *)p, __as<Type<T>>(x))); }
ATOMIC(min, atomicMin, __ordered, ) ATOMIC(max, atomicMax, __ordered, )
template <class T> INLINE T __atomic_swap_if(T *p, T old, T x) { return atomicCAS((__word<T> *)p, old, x); }
template <class... Args> INLINE void __print(const char *format, Args... args) { ::printf(format, args...); }

#else

struct __work_item {
  uint dims;
  size_t global_id[3], global_size[3], local_id[3], local_size[3], group_id[3];
  struct __fiber *fiber; // if the kernel has a barrier and is not split
  char *storage;         // of the whole group, if it is split
};

WORK_ITEM_FUNCTION(get_local_id, 0, item.local_id[d])
WORK_ITEM_FUNCTION(get_local_size, 1, item.local_size[d])
WORK_ITEM_FUNCTION(get_group_id, 0, item.group_id[d])
WORK_ITEM_FUNCTION(get_global_size, 1, item.global_size[d])
WORK_ITEM_FUNCTION(get_global_id, 0, item.global_id[d])

// barrier is in the CPU plugin's runtime.
INLINE void mem_fence(cl_mem_fence_flags flags) {
  flags & 2 ? __atomic_thread_fence(__ATOMIC_SEQ_CST) : __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

#define ATOMIC(name, on_gpu, Type, on_cpu)                                                     \
  template <class T> INLINE T __atomic_op_##name(T *p, T x) {                                  \
    return __as<T>(on_cpu((__unsigned_of<T> *)p, __as<__unsigned_of<T>>(x), __ATOMIC_SEQ_CST)); \
  }
template <class T> INLINE T __atomic_swap_if(T *p, T old, T x) { return __sync_val_compare_and_swap(p, old, x); }
template <bool is_max, class T> INLINE T __atomic_bound(T *p, T x) {
  for (T old = *(volatile T *)p;; old = *(volatile T *)p) {
    if ((is_max ? old >= x : old <= x) || __atomic_swap_if(p, old, x) == old) return old;
  }
}
template <class T> INLINE T __atomic_op_min(T *p, T x) { return __atomic_bound<false>(p, x); }
template <class T> INLINE T __atomic_op_max(T *p, T x) { return __atomic_bound<true>(p, x); }

extern "C" int __system_flush(void *) __asm__("fflush");
extern "C" void *__system_stdout __asm__("stdout") __attribute__((visibility("default")));
template <class... Args> inline void __print(const char *format, Args... args) {
  __builtin_printf(format, args..., 0);
  __system_flush(__system_stdout);
}

#endif

WORK_ITEM_FUNCTION(get_global_offset, 0, 0)
WORK_ITEM_FUNCTION(get_num_groups, 1, get_global_size(item, d) / get_local_size(item, d))
INLINE uint get_work_dim(const __work_item &item) { return item.dims; }
INLINE void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
INLINE void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

// ---- Copies by a whole work-group: each work-item does its share, and the wait is a barrier

template <class T>
INLINE event_t async_work_group_copy(const __work_item &item, T *to, const T *from, size_t count, event_t) {
  size_t first = 0, items = 1;
  EACH_LANE(d, 3) first += items * get_local_id(item, d), items *= get_local_size(item, d);
  for (size_t i = first; i < count; i += items) to[i] = from[i];
  return 1;
}
template <class Item> INLINE void wait_group_events(const Item &item, int, event_t *) { barrier(item, 3); }
template <class T> INLINE void prefetch(const T *, size_t) {}

// ---- Atomics

ATOMIC(add, atomicAdd, __word, __atomic_fetch_add) ATOMIC(and, atomicAnd, __word, __atomic_fetch_and)
ATOMIC(or, atomicOr, __word, __atomic_fetch_or) ATOMIC(xor, atomicXor, __word, __atomic_fetch_xor)
ATOMIC(xchg, atomicExch, __word, __atomic_exchange_n)

#define BOTH_SPELLINGS(name, parameters, ...)                                                   \
  template <class T, class V = typename __as_given<T>::type> INLINE T atomic_##name parameters { \
    static_assert(!__is_real<T> || #name[0] == 'x', "only atomic_xchg takes a float");          \
    return __VA_ARGS__;                                                                         \
  }                                                                                             \
  template <class T, class V = typename __as_given<T>::type> INLINE T atom_##name parameters { return __VA_ARGS__; }
#define PLAIN_ATOMIC(name) BOTH_SPELLINGS(name, (volatile T *p, V x), __atomic_op_##name((T *)p, (T)x))
PLAIN_ATOMIC(add) PLAIN_ATOMIC(and) PLAIN_ATOMIC(or) PLAIN_ATOMIC(xor) PLAIN_ATOMIC(xchg)
PLAIN_ATOMIC(min) PLAIN_ATOMIC(max)
BOTH_SPELLINGS(sub, (volatile T *p, V x), __atomic_op_add((T *)p, (T)(0 - (ulong)(T)x)))
BOTH_SPELLINGS(inc, (volatile T *p), __atomic_op_add((T *)p, (T)1))
BOTH_SPELLINGS(dec, (volatile T *p), __atomic_op_add((T *)p, (T)-1))
BOTH_SPELLINGS(cmpxchg, (volatile T *p, V old, typename __as_given<T>::type x), __atomic_swap_if((T *)p, (T)old, x))

// ---- printf, which is given a vector lane by lane

template <class Call, class V, int... i, class... Rest>
INLINE void __call_with_lanes(Call call, V value, __lanes<i...>, Rest... rest) { call(__lane(value, i)..., rest...); }
template <class Call> INLINE void __spread(Call call) { call(); }
template <class Call, class V, class... Rest> INLINE void __spread(Call call, V value, Rest... rest) {
  __spread([=](auto... later) { __call_with_lanes(call, value, typename __count_to<__width<V>>::type(), later...); }, rest...);
}
template <class... Args> INLINE int printf(const char *format, Args... args) {
  __spread([=](auto... lanes) { __print(format, lanes...); }, args...);
  return 0;
}

// ---- For the entry points

template <size_t n, class... Params>
typename __nth<n, Params...>::type __nth_param(void (*)(const __work_item &, Params...));
template <size_t n, auto function> using __param_type = decltype(__nth_param<n>(function));

} // namespace clc

#undef WORK_ITEM_FUNCTION
#undef ATOMIC
#undef BOTH_SPELLINGS
#undef PLAIN_ATOMIC
#undef SYSTEM
#undef EACH_LANE
#undef INLINE
