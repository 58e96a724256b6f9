# The CUDA plugin on a fake driver. The programs for a real GPU are built too: see tools/test-gpu.
include_directories("${PROJECT_SOURCE_DIR}/include")

add_library(fake_cuda MODULE driver/core.c driver/graphs.c driver/memory.c driver/modules.c
            driver/streams.c)
target_link_libraries(fake_cuda PRIVATE anydev_base)
# Under this name, NVRTC finds it as it would the real one.
target_link_options(fake_cuda PRIVATE LINKER:-soname,libcuda.so.1)
set(fake_driver "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libfake_cuda.so")
add_dependencies(test_behaviour fake_cuda)

add_library(cuda_support STATIC on_fake.c support.c)
target_link_libraries(cuda_support PUBLIC harness)
target_compile_definitions(cuda_support PUBLIC FAKE_DRIVER="${fake_driver}"
                           CUDA_PLUGIN="$<TARGET_FILE:anydev_cuda>")
add_dependencies(cuda_support fake_cuda)

foreach(name plugin graphs nvrtc opencl_c search on_gpu fork_on_gpu)
  add_executable(test_cuda_${name} test_${name}.c)
  target_link_libraries(test_cuda_${name} PRIVATE cuda_support)
endforeach()

anydev_add_test(cuda.plugin COMMAND test_cuda_plugin)
anydev_add_test(cuda.graphs COMMAND test_cuda_graphs)

foreach(shared managed pinned)
  anydev_add_behaviour_test(cuda-fake-${shared} cuda:0 BACKEND cuda MODEL ${shared} CONFIG
    "[plugin cuda]\nloader = ${fake_driver}\ncompiler = none\nshared = ${shared}"
    ENVIRONMENT ANYDEV_COMPILER=none RUNS_NO_KERNELS=1)
  # No vendor's library is loaded, so they can run under the sanitizers.
  set_tests_properties(behaviour.cuda-fake-${shared} PROPERTIES LABELS "")
endforeach()

find_program(PTXAS ptxas PATHS /usr/local/cuda/bin)
if(PTXAS)
  set(assembler "TEST_PTXAS=${PTXAS}")
else()
  anydev_add_skipped_test(cuda.ptxas "ptxas is not installed")
endif()
anydev_add_test(cuda.opencl_c COMMAND test_cuda_opencl_c LABELS driver ENVIRONMENT ${assembler})

find_library(NVRTC_LIBRARY NAMES libnvrtc.so.13 libnvrtc.so.12 libnvrtc.so.11.2
             PATHS /usr/local/cuda/lib64)
if(NVRTC_LIBRARY)
  anydev_add_test(cuda.nvrtc COMMAND test_cuda_nvrtc LABELS driver)
else()
  anydev_add_skipped_test(cuda.nvrtc "NVRTC is not installed")
endif()

set(ANYDEV_OLD_NVRTC "" CACHE FILEPATH "The libnvrtc.so.11.2 of a CUDA 11, to test with as well")
if(ANYDEV_OLD_NVRTC)
  foreach(name nvrtc search)
    anydev_add_test(cuda.old-nvrtc.${name} COMMAND test_cuda_${name} LABELS driver
                    ENVIRONMENT "TEST_NVRTC=${ANYDEV_OLD_NVRTC}")
  endforeach()
else()
  anydev_add_skipped_test(cuda.old-nvrtc "ANYDEV_OLD_NVRTC names no old NVRTC")
endif()

# Always built, so that the compile database has it. Older headers lack some of the errors.
add_executable(test_cuda_declarations test_declarations.c)
find_path(CUDA_INCLUDE_DIR nvrtc.h PATHS /usr/local/cuda/include)
if(CUDA_INCLUDE_DIR AND EXISTS "${CUDA_INCLUDE_DIR}/cuda.h")
  file(STRINGS "${CUDA_INCLUDE_DIR}/cuda.h" is_recent REGEX "define CUDA_VERSION (1[3-9]|[2-9].)...$")
endif()
if(is_recent)
  target_include_directories(test_cuda_declarations SYSTEM PRIVATE "${CUDA_INCLUDE_DIR}")
  target_compile_definitions(test_cuda_declarations PRIVATE HAS_CUDA_HEADERS)
endif()
anydev_add_test(cuda.declarations COMMAND test_cuda_declarations)
set_tests_properties(cuda.declarations PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
