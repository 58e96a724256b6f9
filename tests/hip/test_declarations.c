// Compares the plugin's declarations with one version of AMD's headers.
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

// From ROCm 6 on, the header gives these names to later forms.
#if HIP_VERSION_MAJOR >= 6
#undef hipDeviceProp_t
#undef hipGetDeviceProperties
#include <hip/hip_deprecated.h>
typedef hipDeviceProp_tR0000 hipDeviceProp_t;
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device);
#endif

#define HIP_STRUCTS_ARE_DECLARED
typedef hipDeviceProp_t hip_properties;
typedef hipPointerAttribute_t hip_pointer_info;
#include "plugins/hip/declarations.h"

struct our_properties HIP_PROPERTIES;
struct our_pointer_info HIP_POINTER_INFO;

#define SIZE(kind) {"hip_" #kind, sizeof(struct our_##kind) == sizeof(hip_##kind)},
#define FIELD(kind, type, name, theirs)                                          \
  {#theirs, offsetof(struct our_##kind, name) == offsetof(hip_##kind, theirs) && \
                sizeof(((hip_##kind *)0)->theirs) % sizeof(type) == 0},
#define PROPERTY(type, name, length, theirs) FIELD(properties, type, name, theirs)
#define POINTER_FIELD(type, name, length, theirs) FIELD(pointer_info, type, name, theirs)

// An enum with no negative value is compatible with unsigned, which is how ours are declared.
// NOLINTBEGIN(bugprone-macro-parentheses): a declarator
#define FUNCTION(result, name, parameters) \
  {#name, __builtin_types_compatible_p(__typeof__(name), result parameters)},
// NOLINTEND(bugprone-macro-parentheses)
#define CONSTANT(name, value) {#name, (size_t)(name) == (value)},
#define ERROR(name, value, status) CONSTANT(name, value)

int main(void) {
  const struct {
    const char *name;
    int matches;
  } entries[] = {SIZE(properties) HIP_PROPERTY_FIELDS(PROPERTY) SIZE(pointer_info)
                     HIP_POINTER_FIELDS(POINTER_FIELD) HIP_FUNCTIONS(FUNCTION)
                         HIP_CONSTANTS(CONSTANT) HIP_ERRORS(ERROR)};
  size_t count = sizeof entries / sizeof entries[0];
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++) {
    if (entries[i].matches) continue;
    printf("%s differs from the header's\n", entries[i].name);
    wrong++;
  }
  printf("%zu of %zu declarations match HIP %d.%d\n", count - wrong, count, HIP_VERSION_MAJOR,
         HIP_VERSION_MINOR);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
