# The CUDA plugin on a fake driver. The programs for a real GPU are built too: see tools/test-gpu.
include_directories("${PROJECT_SOURCE_DIR}/plugins")

add_library(cuda_support STATIC support.c)
target_link_libraries(cuda_support PUBLIC harness)

add_executable(test_cuda_on_gpu test_on_gpu.c)
target_link_libraries(test_cuda_on_gpu PRIVATE cuda_support)
add_executable(measure_cuda_launch measure_launch.c)
target_link_libraries(measure_cuda_launch PRIVATE anydev::anydev anydev_plugin_common)
