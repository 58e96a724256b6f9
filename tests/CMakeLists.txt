find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(compiler "$<TARGET_FILE_DIR:anydev>/anydev/anydev-compiler")
set(only_cpu_config "${CMAKE_CURRENT_SOURCE_DIR}/support/only-cpu.conf")
add_compile_definitions(_GNU_SOURCE)
include_directories(. ..)

# ---- Drivers. Each gets an ICD file, so that a test sees the one that it names and no other.

set(icd_folder "${CMAKE_CURRENT_BINARY_DIR}/icd")
set(ANYDEV_INTEL_OPENCL "" CACHE PATH "A conda prefix that has intel-opencl-rt, to test on as well")
set(ANYDEV_NEW_POCL "" CACHE PATH "A conda prefix that has pocl-cpu 7 or later, to test on as well")
find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind REQUIRED)
find_library(RUSTICL_ICD libRusticlOpenCL.so.1)
file(MAKE_DIRECTORY "${icd_folder}/none")
file(WRITE "${icd_folder}/pocl/driver.icd" "libpocl.so.2\n")
file(WRITE "${icd_folder}/oclgrind/driver.icd" "${OCLGRIND_ICD}\n")
file(WRITE "${icd_folder}/rusticl/driver.icd" "${RUSTICL_ICD}\n")
file(WRITE "${icd_folder}/pocl+oclgrind/pocl.icd" "libpocl.so.2\n")
file(WRITE "${icd_folder}/pocl+oclgrind/oclgrind.icd" "${OCLGRIND_ICD}\n")

file(GLOB lavapipe "/usr/share/vulkan/icd.d/lvp_icd*.json")
set(ANYDEV_LAVAPIPE "${lavapipe}" CACHE FILEPATH "The manifest of Mesa's software driver for Vulkan")
if(NOT ANYDEV_LAVAPIPE)
  message(FATAL_ERROR "The tests need lavapipe (Debian's mesa-vulkan-drivers), or ANYDEV_LAVAPIPE")
endif()

# ---- Helpers

add_library(fake_plugin MODULE fake/devices.c fake/graphs.c fake/images.c fake/native.c fake/work.c)
target_link_libraries(fake_plugin PRIVATE anydev_plugin_common)
set(fake_plugin "${CMAKE_CURRENT_BINARY_DIR}/libfake_plugin.so")

add_library(harness STATIC support/harness.c)
target_link_libraries(harness PUBLIC anydev::anydev anydev_base PkgConfig::CHECK m)
target_compile_definitions(harness PUBLIC
  FAKE_PLUGIN="${fake_plugin}" ONLY_CPU_CONFIG="${only_cpu_config}" ICD_FOLDER="${icd_folder}"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" CORE_LIBRARY="$<TARGET_FILE:anydev>"
  COMPILER="${compiler}")
add_dependencies(harness fake_plugin)

# Tests with the label "driver" load a vendor's library, which is not built for sanitizers.
function(anydev_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT;LABELS")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set(environment ANYDEV_BACKEND= ANYDEV_DEVICE_SELECTOR= ONEAPI_DEVICE_SELECTOR= ANYDEV_VERBOSE=
      ANYDEV_CACHE_DIR= ANYDEV_COMPILER= ANYDEV_TRACE= ANYDEV_ISOLATE= ANYDEV_HANG_TIMEOUT_MS=
      "VK_DRIVER_FILES=${icd_folder}/none"
      "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache"
      "POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache/pocl" ${test_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS "${test_LABELS}"
                       TIMEOUT 600)
endfunction()

function(anydev_add_skipped_test name reason)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: " LABELS driver)
  message(STATUS "anydev: ${name} will be skipped: ${reason}")
endfunction()

# ---- The core and each plugin's own tests

function(anydev_add_check_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LABELS")
  list(TRANSFORM test_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/")
  add_executable(test_${name} test_${name}.c ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE harness)
  anydev_add_test(${name} COMMAND test_${name} LABELS ${test_LABELS})
endfunction()

anydev_add_check_test(config)
target_compile_definitions(test_config PRIVATE CPU_PLUGIN="$<TARGET_FILE:anydev_cpu>")
anydev_add_check_test(selector)
anydev_add_check_test(devices)
anydev_add_check_test(pool)
anydev_add_check_test(images)
anydev_add_check_test(imports)
anydev_add_check_test(queue)
anydev_add_check_test(graphs)
set_property(TEST graphs APPEND PROPERTY ENVIRONMENT
             TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0)
anydev_add_check_test(failures)
anydev_add_check_test(relay)
anydev_add_check_test(bridge)
anydev_add_check_test(internals SOURCES core/memory/address_map.c)
anydev_add_check_test(cpu_threads)
anydev_add_check_test(cpu_programs)
anydev_add_check_test(cpu_graphs)
anydev_add_check_test(opencl SOURCES plugins/opencl/pci.c LABELS driver)
target_include_directories(test_opencl SYSTEM PRIVATE "${ANYDEV_OPENCL_INCLUDE_DIR}")
anydev_add_check_test(opencl_images LABELS driver)
target_include_directories(test_opencl_images SYSTEM PRIVATE "${ANYDEV_OPENCL_INCLUDE_DIR}")

# ---- Whole programs

function(anydev_add_program_test name)
  anydev_add_test(${name} COMMAND Python3::Interpreter -B -m unittest test_${name} LABELS ${ARGN}
                  ENVIRONMENT "ANYDEV_BUILD=${PROJECT_BINARY_DIR}"
                              "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/programs")
endfunction()

anydev_add_program_test(bench driver)
anydev_add_program_test(command)
anydev_add_program_test(conform)
anydev_add_program_test(examples driver)
anydev_add_program_test(layers)
anydev_add_program_test(man_pages)
if(NOT ANYDEV_SANITIZE)
  anydev_add_program_test(compile packaging)
  anydev_add_program_test(debian packaging)
  anydev_add_program_test(install packaging)
  anydev_add_program_test(shipping packaging)
  anydev_add_program_test(subproject packaging)
  anydev_add_program_test(tutorial packaging)
  if(CMAKE_SIZEOF_VOID_P EQUAL 8)
    anydev_add_program_test(abi packaging)
  else()
    anydev_add_skipped_test(abi "the ABI is recorded for 64-bit machines only")
  endif()
endif()

# ---- The behaviour suite, on every backend and tier

add_library(suite_fixture STATIC support/printed.c support/runner.c)
target_link_libraries(suite_fixture PUBLIC anydev_conformance PkgConfig::CHECK m)
add_executable(test_behaviour test_behaviour.c)
target_link_libraries(test_behaviour PRIVATE suite_fixture)
add_dependencies(test_behaviour fake_plugin)

# The CPU plugin and a fake with only buffers are listed too, for the cases that need two devices.
function(anydev_add_behaviour_test name selector)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "BACKEND;MODEL;CONFIG" "ENVIRONMENT")
  set(config "${CMAKE_CURRENT_BINARY_DIR}/behaviour-${name}.conf")
  file(WRITE "${config}" "[anydev]\nbackend = cpu, fake, ${test_BACKEND}\n"
                         "[plugin fake]\npath = ${fake_plugin}\n${test_CONFIG}\n")
  if(test_BACKEND)
    set(labels driver)
  endif()
  anydev_add_test(behaviour.${name} COMMAND test_behaviour ${selector} ${test_MODEL}
                  ENVIRONMENT "ANYDEV_CONFIG=${config}" ${test_ENVIRONMENT} LABELS ${labels})
endfunction()

function(anydev_add_opencl_test name vendors model config)
  anydev_add_behaviour_test(${name} opencl:0 BACKEND opencl MODEL ${model}
                            CONFIG "[plugin opencl]\n${config}"
                            ENVIRONMENT "OCL_ICD_VENDORS=${vendors}" ${ARGN})
endfunction()

anydev_add_behaviour_test(cpu cpu:0)
anydev_add_behaviour_test(cpu-one-thread cpu:0 CONFIG "[plugin cpu]\nthreads = 1"
                          ENVIRONMENT ANYDEV_COMPILER=none)
anydev_add_behaviour_test(cpu-five-threads cpu:0 CONFIG "[plugin cpu]\nthreads = 5"
                          ENVIRONMENT ANYDEV_COMPILER=none)
anydev_add_behaviour_test(cpu-verbose cpu:0 ENVIRONMENT ANYDEV_COMPILER=none ANYDEV_VERBOSE=1)
anydev_add_behaviour_test(fake-buffers fake:0 CONFIG "devices = 2\nimages = yes\nomit = call, rows")
anydev_add_behaviour_test(fake-peers fake:0
                          CONFIG "devices = 2\nimages = host\nmemory = pointer\npeers = yes")
anydev_add_behaviour_test(fake-synchronous fake:0
                          CONFIG "devices = 2\nimages = yes\nomit = queues, fill, call, rows")
anydev_add_behaviour_test(fake-verbose fake:0 ENVIRONMENT ANYDEV_VERBOSE=1)

anydev_add_opencl_test(pocl-svm "${icd_folder}/pocl" svm "")
anydev_add_opencl_test(pocl-buffer "${icd_folder}/pocl" buffer "memory = buffer")
anydev_add_opencl_test(oclgrind "${icd_folder}/pocl+oclgrind" buffer "" OCLGRIND_CHECK_API=1)
# Oclgrind reports a bad access or a misused call on stderr, and carries on.
set_tests_properties(behaviour.oclgrind PROPERTIES
                     FAIL_REGULAR_EXPRESSION "Invalid (read|write)|Unaligned|Function: clEnqueue")

if(RUSTICL_ICD)
  anydev_add_opencl_test(rusticl "${icd_folder}/rusticl" buffer "" RUSTICL_ENABLE=llvmpipe)
else()
  anydev_add_skipped_test(behaviour.rusticl "mesa-opencl-icd is not installed")
endif()

foreach(model usm svm buffer)
  if(ANYDEV_INTEL_OPENCL)
    string(REPLACE "memory = usm" "" config "memory = ${model}")
    anydev_add_opencl_test(intel-${model} "${ANYDEV_INTEL_OPENCL}/etc/OpenCL/vendors" ${model}
                           "${config}")
  else()
    anydev_add_skipped_test(behaviour.intel-${model} "ANYDEV_INTEL_OPENCL names no Intel runtime")
  endif()
endforeach()

if(ANYDEV_NEW_POCL)
  anydev_add_opencl_test(new-pocl "${ANYDEV_NEW_POCL}/etc/OpenCL/vendors" usm "")
else()
  anydev_add_skipped_test(behaviour.new-pocl "ANYDEV_NEW_POCL names no PoCL 7")
endif()

add_subdirectory(level_zero)
add_subdirectory(builtins)
add_subdirectory(cache)
add_subdirectory(bundles)
add_subdirectory(commands)
add_subdirectory(conform)
add_subdirectory(corpus)
add_subdirectory(cpp)
add_subdirectory(cuda)
add_subdirectory(differential)
add_subdirectory(faults)
add_subdirectory(features)
add_subdirectory(frozen)
if(ANYDEV_LLAMA AND TARGET anydev_ggml)
  add_subdirectory(ggml)
endif()
add_subdirectory(guest)
add_subdirectory(hip)
add_subdirectory(interop)
add_subdirectory(isolation)
add_subdirectory(language)
add_subdirectory(opencl)
add_subdirectory(probe)
add_subdirectory(ranks)
add_subdirectory(rng)
add_subdirectory(sampling)
add_subdirectory(trace)
add_subdirectory(vulkan)
