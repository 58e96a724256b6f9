# The cases of `anydev conform`. The tests link them too.
add_library(anydev_conformance STATIC
  capabilities.c
  device_cases.c
  host_function_cases.c
  kernels.c
  launch_cases.c
  memory_cases.c
  program_cases.c
  queue_cases.c
  suite.c
  transfer_cases.c)
target_link_libraries(anydev_conformance PUBLIC anydev::anydev anydev_base)
