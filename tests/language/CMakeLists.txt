# What OpenCL C means. Other drivers run the same checks, which shows that those are right.
add_executable(test_language test_language.c)
target_link_libraries(test_language PRIVATE suite_fixture)
target_compile_definitions(test_language PRIVATE CHECKS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

function(anydev_add_language_test name backend)
  anydev_add_test(language.${name} COMMAND test_language ${backend}:0 LABELS driver
                  ENVIRONMENT ANYDEV_CONFIG=/dev/null ANYDEV_BACKEND=${backend} ${ARGN})
endfunction()

anydev_add_language_test(cpu cpu)
anydev_add_language_test(pocl opencl "OCL_ICD_VENDORS=${icd_folder}/pocl")
if(ANYDEV_INTEL_OPENCL)
  anydev_add_language_test(intel opencl "OCL_ICD_VENDORS=${ANYDEV_INTEL_OPENCL}/etc/OpenCL/vendors")
else()
  anydev_add_skipped_test(language.intel "ANYDEV_INTEL_OPENCL names no Intel runtime")
endif()

add_executable(test_language_errors test_errors.c)
target_link_libraries(test_language_errors PRIVATE harness)
anydev_add_test(language.errors COMMAND test_language_errors LABELS driver)

add_executable(test_barriers test_barriers.c)
target_link_libraries(test_barriers PRIVATE harness)
target_compile_definitions(test_barriers PRIVATE
                           BARRIERS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/barriers.cl")
anydev_add_test(barriers COMMAND test_barriers LABELS driver
                ENVIRONMENT "OCL_ICD_VENDORS=${icd_folder}/oclgrind")
