# The HIP backend, with no card: a fake runtime, AMD's headers and library, and LLVM's tools.
include_directories("${PROJECT_SOURCE_DIR}/include")

anydev_glob(cuda_driver GLOB ../cuda/driver/*.c)
add_library(fake_hip MODULE runtime.c ${cuda_driver})
target_link_libraries(fake_hip PRIVATE anydev_base)
target_link_options(fake_hip PRIVATE LINKER:-Bsymbolic)
target_compile_options(fake_hip PRIVATE -fno-strict-aliasing)
set(fake_runtime "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libfake_hip.so")
add_dependencies(test_behaviour fake_hip)

add_executable(test_hip_plugin test_plugin.c)
target_link_libraries(test_hip_plugin PRIVATE cuda_support)
target_compile_definitions(test_hip_plugin PRIVATE FAKE_RUNTIME="${fake_runtime}"
                           COMMAND="$<TARGET_FILE:anydev_command>")
add_dependencies(test_hip_plugin fake_hip)
anydev_add_test(hip.plugin COMMAND test_hip_plugin)

foreach(shared managed pinned)
  anydev_add_behaviour_test(hip-fake-${shared} hip:0 BACKEND hip MODEL ${shared} CONFIG
    "[plugin hip]\nloader = ${fake_runtime}\nshared = ${shared}"
    ENVIRONMENT ANYDEV_COMPILER=none RUNS_NO_KERNELS=1)
  set_tests_properties(behaviour.hip-fake-${shared} PROPERTIES LABELS "")
endforeach()

# ---- AMD's own files

function(anydev_add_hip_test name class)
  anydev_add_test(hip.${name} COMMAND Python3::Interpreter -B -m unittest test_hip.${class} LABELS driver
                  ENVIRONMENT "ANYDEV_BUILD=${PROJECT_BINARY_DIR}" "ANYDEV_LLVM_PREFIX=${llvm_prefix}" ${ARGN}
                  "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/programs")
endfunction()

find_path(llvm_prefix bin/llvm-readelf PATHS "${ANYDEV_LLVM_PREFIX}" /usr/lib/llvm-22 NO_DEFAULT_PATH)
if(llvm_prefix)
  anydev_add_hip_test(code_objects CodeObjects)
else()
  anydev_add_skipped_test(hip.code_objects "LLVM 22's tools are not installed")
endif()

find_path(ANYDEV_HIP_INCLUDE_DIR hip/hip_runtime_api.h PATHS /opt/rocm/include)
if(NOT ANYDEV_HIP_INCLUDE_DIR)
  message(FATAL_ERROR "The tests need HIP's runtime and its headers (Debian's libamdhip64-dev)")
endif()
anydev_add_hip_test(runtime RealRuntime HIP_KEYS=)

set(ANYDEV_NEW_HIP "" CACHE PATH "A conda prefix that has hip-runtime-amd 6, to test with as well")
if(ANYDEV_NEW_HIP)
  anydev_add_hip_test(new-runtime RealRuntime "HIP_KEYS=loader=${ANYDEV_NEW_HIP}/lib/libamdhip64.so")
else()
  anydev_add_skipped_test(hip.new-runtime "ANYDEV_NEW_HIP names no ROCm 6")
endif()

set(ANYDEV_OTHER_HIP_HEADERS "" CACHE STRING "The include folders of more versions of ROCm")
set(count 0)
foreach(folder IN LISTS ANYDEV_HIP_INCLUDE_DIR ANYDEV_OTHER_HIP_HEADERS)
  math(EXPR count "${count} + 1")
  add_executable(test_hip_declarations_${count} test_declarations.c)
  target_include_directories(test_hip_declarations_${count} SYSTEM PRIVATE "${folder}")
  target_compile_definitions(test_hip_declarations_${count} PRIVATE __HIP_PLATFORM_AMD__)
  anydev_add_test(hip.declarations.${count} COMMAND test_hip_declarations_${count})
endforeach()
