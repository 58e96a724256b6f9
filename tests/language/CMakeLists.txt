# The OpenCL C front end.
add_executable(test_language test_language.c)
target_link_libraries(test_language PRIVATE harness)

function(anydev_add_language_test name device config)
  set(file "${CMAKE_CURRENT_BINARY_DIR}/${name}.conf")
  file(WRITE "${file}" "${config}\n")
  anydev_add_test(language.${name} COMMAND test_language LABELS ${ARGN}
                  ENVIRONMENT "LANGUAGE_CONFIG=${only_cpu_config}:${file}" LANGUAGE_DEVICE=${device}
                              "LANGUAGE_CHECKS=${CMAKE_CURRENT_SOURCE_DIR}/checks.cl"
                              "OCL_ICD_VENDORS=${icd_folder}/pocl")
endfunction()

anydev_add_language_test(gcc cpu:0 "[plugin cpu]\ncompiler = g++")
anydev_add_language_test(clang cpu:0 "[plugin cpu]\ncompiler = clang++")
anydev_add_language_test(pocl opencl:0 "[plugin opencl]\nenabled = yes" driver)

add_executable(test_barriers test_barriers.c)
target_link_libraries(test_barriers PRIVATE harness)
target_compile_definitions(test_barriers PRIVATE
                           BARRIERS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/barriers.cl")
anydev_add_test(barriers.clang COMMAND test_barriers ENVIRONMENT BARRIERS_COMPILER=clang++)
anydev_add_test(barriers.gcc COMMAND test_barriers LABELS driver
                ENVIRONMENT BARRIERS_COMPILER=g++ BARRIERS_REFERENCE=opencl:0
                            "OCL_ICD_VENDORS=${icd_folder}/oclgrind")

find_library(LANGUAGE_NVRTC nvrtc PATHS /usr/local/cuda/lib64 NO_DEFAULT_PATH)
find_library(LANGUAGE_NVRTC nvrtc)
add_executable(test_nvrtc test_nvrtc.c)
target_link_libraries(test_nvrtc PRIVATE harness anydev_plugin_common)
target_compile_definitions(test_nvrtc PRIVATE LANGUAGE_NVRTC="${LANGUAGE_NVRTC}")
if(LANGUAGE_NVRTC)
  anydev_add_test(language.nvrtc COMMAND test_nvrtc LABELS driver)
else()
  anydev_add_skipped_test(language.nvrtc "NVRTC is not installed")
endif()
