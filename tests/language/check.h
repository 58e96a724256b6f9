// A kernel stores the line of a statement that is not true. `one` is 1, but the compiler cannot
// know that, and `zeros` is a kilobyte that all groups share.
#define TEST(name) kernel void name(global uint *failed_line, int one, global void *zeros)
#define CHECK(...)                               \
  do {                                           \
    if (!(__VA_ARGS__)) *failed_line = __LINE__; \
  } while (0)
#define SAME(a, ...) CHECK(all((a) == (__VA_ARGS__)))
#define NEAR(a, b) CHECK(fabs((a) - (b)) <= 1e-4f * fmax(1.0f, fabs((float)(b))))

#define OWN_ID                                                                         \
  ((int)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + \
         get_local_id(0)))
#define GROUP_SIZE ((int)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define RANGE_SIZE ((int)(get_global_size(0) * get_global_size(1) * get_global_size(2)))
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
