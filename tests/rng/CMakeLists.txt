# The random-number engines, against MKL's output and a plain model.
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
add_library(rng_model STATIC model.c)
target_include_directories(rng_model SYSTEM PRIVATE "${RANDOM123_INCLUDE_DIR}")
target_compile_options(rng_model PRIVATE -ffp-contract=off)
target_link_libraries(rng_model PUBLIC anydev::anydev m)

foreach(name engines loops)
  add_executable(test_rng_${name} test_${name}.c)
  target_link_libraries(test_rng_${name} PRIVATE harness rng_model anydev_rng_arithmetic)
  anydev_add_test(rng.${name} COMMAND test_rng_${name})
endforeach()

add_executable(test_rng_streams test_streams.c)
target_link_libraries(test_rng_streams PRIVATE suite_fixture rng_model)
target_compile_definitions(test_rng_streams PRIVATE
                           MKL_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/mkl-vectors.tsv"
                           RNG_FOLDER="${PROJECT_SOURCE_DIR}/core/rng")
target_compile_options(test_rng_streams PRIVATE -ffp-contract=off)
add_dependencies(test_rng_streams fake_plugin test_ze_driver)

function(anydev_add_rng_test name backend)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "CONFIG;SCALE" "ENVIRONMENT")
  set(config "${CMAKE_CURRENT_BINARY_DIR}/${name}.conf")
  file(WRITE "${config}" "[anydev]\nbackend = ${backend}\n[plugin ${backend}]\n${test_CONFIG}\n")
  if(NOT backend MATCHES "cpu|fake")
    set(labels driver)
  endif()
  anydev_add_test(rng.${name} COMMAND test_rng_streams ${backend}:0 ${test_SCALE} LABELS ${labels}
                  ENVIRONMENT "ANYDEV_CONFIG=${config}" ${test_ENVIRONMENT})
endfunction()

anydev_add_rng_test(cpu-one-thread cpu CONFIG "threads = 1")
anydev_add_rng_test(cpu-three-threads cpu CONFIG "threads = 3")
anydev_add_rng_test(fake-late fake CONFIG "path = ${fake_plugin}" SCALE small)
anydev_add_rng_test(fake-no-kernels fake CONFIG "path = ${fake_plugin}\nomit = kernels")
anydev_add_rng_test(pocl opencl ENVIRONMENT "OCL_ICD_VENDORS=${icd_folder}/pocl")
anydev_add_rng_test(oclgrind opencl SCALE small
                    ENVIRONMENT "OCL_ICD_VENDORS=${icd_folder}/oclgrind" OCLGRIND_DATA_RACES=1)
set_tests_properties(rng.oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION
                     "data race|divergence|Invalid (read|write)|Unaligned|FATAL ERROR")
anydev_add_rng_test(level-zero level_zero SCALE small ENVIRONMENT
  "ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:test_ze_driver>" "OCL_ICD_VENDORS=${icd_folder}/pocl")

# A real driver that has no doubles.
if(RUSTICL_ICD)
  anydev_add_rng_test(rusticl opencl
                      ENVIRONMENT "OCL_ICD_VENDORS=${icd_folder}/rusticl" RUSTICL_ENABLE=llvmpipe)
else()
  anydev_add_skipped_test(rng.rusticl "mesa-opencl-icd is not installed")
endif()
if(ANYDEV_INTEL_OPENCL)
  anydev_add_rng_test(intel opencl
                      ENVIRONMENT "OCL_ICD_VENDORS=${ANYDEV_INTEL_OPENCL}/etc/OpenCL/vendors")
else()
  anydev_add_skipped_test(rng.intel "ANYDEV_INTEL_OPENCL names no Intel runtime")
endif()
