// Checks a scope's reductions and scans against a loop. Its work-items are numbered by `own`, below
// `count`.
#define VALUE(T, i) \
  ((T)(((i)*7 + 3) % 11 * one + ((T)-1 < 0 ? -5 : 0)) * (T)(sizeof(T) == 8 ? 1L << 33 : 1))
#define SUM(a, b) ((a) + (b))

#define CHECK_OPERATION(scope, T, name, combine, identity)                                    \
  {                                                                                           \
    T before = identity, whole = identity, value = VALUE(T, own);                             \
    for (int i = 0; i < count; i++) {                                                         \
      if (i == own) before = whole;                                                           \
      whole = combine(whole, (T)VALUE(T, i));                                                 \
    }                                                                                         \
    T reduced = scope##_reduce_##name(value);                                                 \
    T inclusive = scope##_scan_inclusive_##name(value);                                       \
    T exclusive = scope##_scan_exclusive_##name(value);                                       \
    CHECK(reduced == whole && inclusive == (T)combine(before, value) && exclusive == before); \
  }

#define CHECK_TYPE(scope, T, lowest, highest)  \
  CHECK_OPERATION(scope, T, add, SUM, 0)       \
  CHECK_OPERATION(scope, T, min, min, highest) \
  CHECK_OPERATION(scope, T, max, max, lowest)
