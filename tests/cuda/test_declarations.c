// Compares the plugin's declarations with NVIDIA's headers. Without those, it reports a skip.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/cuda/declarations.h"

#ifdef HAS_CUDA_HEADERS
#include <cuda.h>
#include <cudaTypedefs.h>
#include <nvrtc.h>

// Drivers before CUDA 12 have only the first versions of these, which the header no longer names.
#undef cuGraphAddKernelNode
#undef cuGraphExecKernelNodeSetParams
__typeof__(*(PFN_cuGraphAddKernelNode_v10000)0) cuGraphAddKernelNode;
__typeof__(*(PFN_cuGraphExecKernelNodeSetParams_v10010)0) cuGraphExecKernelNodeSetParams;

#define OUR_STRUCT(name, FIELDS) \
  struct name {                  \
    FIELDS(CUDA_DEFINE_FIELD)    \
  };
OUR_STRUCT(our_grid, CUDA_GRID_FIELDS)
OUR_STRUCT(our_copy, CUDA_COPY_FIELDS)
OUR_STRUCT(our_fill, CUDA_FILL_FIELDS)
OUR_STRUCT(our_edge, CUDA_EDGE_FIELDS)

#define SIZE(kind) {"cu_" #kind, "cu_" #kind, sizeof(struct our_##kind) == sizeof(cu_##kind)},
#define FIELD(kind, type, name, theirs)                                \
  {#theirs, #theirs,                                                   \
   offsetof(struct our_##kind, name) == offsetof(cu_##kind, theirs) && \
       sizeof(type) == sizeof(__typeof__(((cu_##kind *)0)->theirs))},
#define GRID_FIELD(type, name, length, theirs) FIELD(grid, type, name, theirs)
#define COPY_FIELD(type, name, length, theirs) FIELD(copy, type, name, theirs)
#define FILL_FIELD(type, name, length, theirs) FIELD(fill, type, name, theirs)
#define EDGE_FIELD(type, name, length, theirs) FIELD(edge, type, name, theirs)
#define STRUCTS                \
  SIZE(grid)                   \
  CUDA_GRID_FIELDS(GRID_FIELD) \
  SIZE(copy)                   \
  CUDA_COPY_FIELDS(COPY_FIELD) \
  SIZE(fill) CUDA_FILL_FIELDS(FILL_FIELD) SIZE(edge) CUDA_EDGE_FIELDS(EDGE_FIELD)

#define EXPANDED(name) #name

// An enum with no negative value is compatible with unsigned, which is how ours are declared.
// NOLINTBEGIN(bugprone-macro-parentheses): a declarator
#define HAS_TYPE(name, parameters) \
  __builtin_types_compatible_p(__typeof__(name), cu_result parameters)
// NOLINTEND(bugprone-macro-parentheses)

// A name that the header redirects belongs to an older version of the function.
#define FUNCTION(name, parameters) {#name, EXPANDED(name), HAS_TYPE(name, parameters)},
#define CONSTANT(name, value) {#name, #name, (size_t)(name) == (value)},
#define ERROR(name, value, status) {#name, #name, (name) == (value)},

int main(void) {
  const struct {
    const char *name, *in_header;
    int matches;
  } entries[] = {{"CUuuid", "CUuuid", sizeof(cu_uuid) == 16},
                 STRUCTS CUDA_FUNCTIONS(FUNCTION) CUDA_OPTIONAL_FUNCTIONS(FUNCTION)
                     NVRTC_FUNCTIONS(FUNCTION) CUDA_CONSTANTS(CONSTANT) CUDA_ERRORS(ERROR)};
  size_t count = sizeof entries / sizeof entries[0];
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++) {
    // Its second version has the same type, and only drivers since CUDA 12.8 have that one.
    int is_current = strcmp(entries[i].name, entries[i].in_header) == 0 ||
                     strcmp(entries[i].name, "cuEventElapsedTime") == 0;
    if (entries[i].matches && is_current) continue;
    printf("%s differs from the header's %s\n", entries[i].name, entries[i].in_header);
    wrong++;
  }
  printf("%zu of %zu declarations match CUDA %d\n", count - wrong, count, CUDA_VERSION);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
#else
int main(void) {
  puts("skipped: cuda.h and nvrtc.h of CUDA 13 or later are not installed");
  return EXIT_SUCCESS;
}
#endif
