# What OpenCL C means. Other drivers run the same checks, which shows that those are right.
add_executable(test_language test_language.c)
target_link_libraries(test_language PRIVATE suite_fixture)
target_compile_definitions(test_language PRIVATE CHECKS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

function(anydev_add_language_test name backend vendors)
  anydev_add_test(language.${name} COMMAND test_language ${backend}:0 ${ARGN} LABELS driver
    ENVIRONMENT ANYDEV_CONFIG=/dev/null ANYDEV_BACKEND=${backend} "OCL_ICD_VENDORS=${vendors}")
endfunction()

anydev_add_language_test(cpu cpu "${icd_folder}/none")
anydev_add_language_test(pocl opencl "${icd_folder}/pocl")

# These two have features that Debian's PoCL lacks, but get some of the other files wrong.
if(ANYDEV_NEW_POCL)
  anydev_add_language_test(new-pocl opencl "${ANYDEV_NEW_POCL}/etc/OpenCL/vendors" features/work_groups)
else()
  anydev_add_skipped_test(language.new-pocl "ANYDEV_NEW_POCL names no PoCL 7")
endif()
if(ANYDEV_INTEL_OPENCL)
  anydev_add_language_test(intel opencl "${ANYDEV_INTEL_OPENCL}/etc/OpenCL/vendors" features/half
                           features/float_atomics features/shuffles features/dot_products)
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

anydev_add_test(vectorising COMMAND Python3::Interpreter -B -m unittest test_vectorising LABELS driver
                ENVIRONMENT "COMPILER=${compiler}" "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
