# The OpenCL plugin on PoCL, behind a layer that aborts on what OpenCL leaves undefined.
add_library(strict_icd MODULE strict_icd.c)
target_include_directories(strict_icd SYSTEM PRIVATE "${ANYDEV_OPENCL_INCLUDE_DIR}")
target_link_libraries(strict_icd PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set(strict_icd "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libstrict_icd.so")

add_executable(test_opencl_strict test_strict.c)
target_include_directories(test_opencl_strict SYSTEM PRIVATE "${ANYDEV_OPENCL_INCLUDE_DIR}")
target_compile_definitions(test_opencl_strict PRIVATE STRICT_ICD="${strict_icd}")
target_link_libraries(test_opencl_strict PRIVATE harness)
add_dependencies(test_opencl_strict strict_icd)
anydev_add_test(opencl.strict COMMAND test_opencl_strict LABELS driver)

anydev_add_opencl_test(strict-buffer "${strict_icd}" buffer "memory = buffer")
anydev_add_opencl_test(strict-svm "${strict_icd}" svm "")

anydev_add_check_test(sight SOURCES plugins/opencl/sight.c plugins/opencl/tokens.c)
