# The Level Zero plugin on two stand-ins for an Intel GPU, under Debian's loader and a newer one.
set(ANYDEV_NEW_LEVEL_ZERO "" CACHE PATH "A conda prefix that has level-zero, to test under as well")
find_program(LLVM_SPIRV llvm-spirv-15 REQUIRED)
find_library(LEVEL_ZERO_LOADER ze_loader REQUIRED)
include_directories(SYSTEM "${ANYDEV_LEVEL_ZERO_INCLUDE_DIR}" "${ANYDEV_OPENCL_INCLUDE_DIR}")
set(plugin_source "${PROJECT_SOURCE_DIR}/plugins/level_zero")

add_library(test_ze_driver MODULE driver/devices.c driver/images.c driver/lists.c driver/memory.c
            driver/modules.c driver/tables.c "${PROJECT_SOURCE_DIR}/plugins/opencl/api.c"
            "${PROJECT_SOURCE_DIR}/plugins/opencl/drivers.c")
target_link_libraries(test_ze_driver PRIVATE anydev_plugin_common)
target_compile_definitions(test_ze_driver PRIVATE LLVM_SPIRV="${LLVM_SPIRV}")
# The loader unloads a driver at exit, while PoCL's threads are still running.
target_link_options(test_ze_driver PRIVATE LINKER:-z,nodelete)
set(test_driver "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtest_ze_driver.so")

# The helper that loads it has no sanitizers.
add_library(crashing_ocloc MODULE crashing_ocloc.c)
target_compile_options(crashing_ocloc PRIVATE -fno-sanitize=all)
target_link_options(crashing_ocloc PRIVATE -fno-sanitize=all)

file(GLOB sources CONFIGURE_DEPENDS on_test_driver/*.c)
add_executable(test_on_test_driver ${sources})
add_executable(test_on_intel_driver test_on_intel_driver.c)
add_executable(test_teardown test_teardown.c)
foreach(name on_test_driver on_intel_driver teardown)
  target_link_libraries(test_${name} PRIVATE harness)
  target_compile_definitions(test_${name} PRIVATE TEST_DRIVER="${test_driver}"
                             LEVEL_ZERO_PLUGIN="$<TARGET_FILE:anydev_level_zero>")
  add_dependencies(test_${name} test_ze_driver)
endforeach()
target_link_libraries(test_on_test_driver PRIVATE "${LEVEL_ZERO_LOADER}")
target_compile_definitions(test_on_test_driver PRIVATE
                           CRASHING_OCLOC="$<TARGET_FILE:crashing_ocloc>")
add_dependencies(test_on_test_driver crashing_ocloc)

set(checks ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 ZE_ENABLE_HANDLE_LIFETIME=1
    "OCL_ICD_VENDORS=${icd_folder}/pocl")
set(on_test_driver "ZE_ENABLE_ALT_DRIVERS=${test_driver}")
# The receiver must stay 1: other values connect to a simulator over the network.
set(on_intel_driver ZE_ENABLE_ALT_DRIVERS=libze_intel_gpu.so.1 NEOReadDebugKeys=1
    SetCommandStreamReceiver=1 ProductFamilyOverride=tgllp)

function(anydev_add_level_zero_suite name selector)
  anydev_add_behaviour_test(${name} ${selector} BACKEND level_zero MODEL usm
                            ENVIRONMENT ${checks} ${on_test_driver} ZE_TEST_DEVICES=2 ${ARGN})
  set_tests_properties(behaviour.${name} PROPERTIES FAIL_REGULAR_EXPRESSION "violation")
endfunction()

function(anydev_add_level_zero_tests loader)
  anydev_add_level_zero_suite(${loader}.old-api level_zero:0 ZE_TEST_API=3 ${ARGN})
  anydev_add_level_zero_suite(${loader}.new-api level_zero:1 ZE_TEST_API=15 ${ARGN})
  foreach(rig test_driver intel_driver)
    anydev_add_test(${loader}.${rig} COMMAND test_on_${rig} LABELS driver
                    ENVIRONMENT ${checks} ${on_${rig}} ${ARGN})
    anydev_add_test(${loader}.${rig}.teardown COMMAND test_teardown LABELS driver
                    ENVIRONMENT ${checks} ${on_${rig}} ZEL_ENABLE_BASIC_LEAK_CHECKER=1 ${ARGN})
  endforeach()
endfunction()

anydev_add_level_zero_tests(level-zero)
# This loader's parameter check refuses in-order lists, so only without it are they used.
anydev_add_level_zero_suite(level-zero.in-order level_zero:0 ZE_TEST_API=15
                            ZE_ENABLE_PARAMETER_VALIDATION=0)

if(ANYDEV_NEW_LEVEL_ZERO)
  anydev_add_level_zero_tests(level-zero-new-loader "LD_LIBRARY_PATH=${ANYDEV_NEW_LEVEL_ZERO}/lib")
  # Its leak check prints a table of calls, and leaves the exit status alone.
  set_tests_properties(
    level-zero-new-loader.test_driver.teardown level-zero-new-loader.intel_driver.teardown
    PROPERTIES PASS_REGULAR_EXPRESSION "zeContextDestroy = 1"
               FAIL_REGULAR_EXPRESSION "LEAK|(Failures|Errors): [1-9]")
else()
  anydev_add_skipped_test(level-zero-new-loader "ANYDEV_NEW_LEVEL_ZERO names no newer loader")
endif()

# The test driver must notice a plugin that does not order its commands. This builds one, and passes
# only if the suite then finds a wrong value.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${plugin_source}/queue.c")
file(READ "${plugin_source}/queue.c" queue_source)
string(REPLACE "&& !queue->is_in_order)" "&& false)" queue_source "${queue_source}")
file(GENERATE OUTPUT unordered_queue.c CONTENT "${queue_source}")
file(GLOB other_sources CONFIGURE_DEPENDS "${plugin_source}/*.c")
list(FILTER other_sources EXCLUDE REGEX "/queue\\.c$")
add_library(unordered_plugin MODULE "${CMAKE_CURRENT_BINARY_DIR}/unordered_queue.c" ${other_sources})
target_link_libraries(unordered_plugin PRIVATE anydev_plugin_common)
anydev_add_behaviour_test(level-zero.unordered-must-fail level_zero:0 BACKEND level_zero
  CONFIG "[plugin level_zero]\npath = ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libunordered_plugin.so"
  ENVIRONMENT ${checks} ${on_test_driver} CK_RUN_CASE=copies_and_fills_run_in_order)
set_tests_properties(behaviour.level-zero.unordered-must-fail PROPERTIES
                     PASS_REGULAR_EXPRESSION "word 0 is [0-9]+, not 0")
