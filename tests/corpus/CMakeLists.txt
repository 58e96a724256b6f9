# Whole kernels, checked against plain C.
add_executable(test_corpus test_corpus.c bit_cases.c corpus.c image_cases.c matrix_cases.c
               primitive_cases.c science_cases.c)
target_link_libraries(test_corpus PRIVATE suite_fixture)
target_compile_definitions(test_corpus PRIVATE KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/kernels")

function(anydev_add_corpus_test name backend)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "ENVIRONMENT")
  set(config "${CMAKE_CURRENT_BINARY_DIR}/${name}.conf")
  file(WRITE "${config}" "[anydev]\nbackend = ${backend}\n")
  if(NOT backend STREQUAL cpu)
    set(labels driver)
  endif()
  anydev_add_test(corpus.${name} COMMAND test_corpus ${backend}:0 LABELS ${labels}
                  ENVIRONMENT "ANYDEV_CONFIG=${config}" ${test_ENVIRONMENT})
endfunction()

anydev_add_corpus_test(cpu cpu)
anydev_add_corpus_test(pocl opencl ENVIRONMENT "OCL_ICD_VENDORS=${icd_folder}/pocl")

# This run vouches for the kernels. Oclgrind reports a fault in one on stderr, and carries on.
anydev_add_corpus_test(oclgrind opencl ENVIRONMENT "OCL_ICD_VENDORS=${icd_folder}/oclgrind"
                       OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1)
set_tests_properties(corpus.oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION
                     "data race|divergence|Invalid (read|write)|Unaligned|FATAL ERROR|Kernel: ")

if(ANYDEV_INTEL_OPENCL)
  anydev_add_corpus_test(intel opencl
                         ENVIRONMENT "OCL_ICD_VENDORS=${ANYDEV_INTEL_OPENCL}/etc/OpenCL/vendors")
else()
  anydev_add_skipped_test(corpus.intel "ANYDEV_INTEL_OPENCL names no Intel runtime")
endif()

add_dependencies(test_corpus test_ze_driver)
anydev_add_corpus_test(level-zero level_zero ENVIRONMENT
  "ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:test_ze_driver>" "OCL_ICD_VENDORS=${icd_folder}/pocl"
  ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 ZE_ENABLE_HANDLE_LIFETIME=1)
set_tests_properties(corpus.level-zero PROPERTIES FAIL_REGULAR_EXPRESSION "violation")
