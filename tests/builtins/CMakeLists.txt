# The results of the built-in functions that depend on nothing but their arguments.
add_executable(test_builtins test_builtins.c checks.c exact_cases.c inputs.c maths_cases.c
               memory_cases.c numbers.c)
target_link_libraries(test_builtins PRIVATE suite_fixture)
target_compile_definitions(test_builtins PRIVATE BUILTINS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# Sanitizers see nothing of a kernel's code, hence the label.
set(environment "ANYDEV_CONFIG=${only_cpu_config}")
anydev_add_test(builtins.cpu COMMAND test_builtins cpu:0 ENVIRONMENT "${environment}" LABELS driver)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # It has no fma and no instructions for rounding or for half, so the maths takes other paths.
  anydev_add_test(builtins.x86-64 COMMAND test_builtins cpu:0 x86-64 LABELS driver
                  ENVIRONMENT "${environment}" CK_INCLUDE_TAGS=maths)
endif()

find_file(OPENCL_C_HEADER opencl-c.h PATHS "${ANYDEV_LLVM_PREFIX}" /usr/lib/llvm-22
          PATH_SUFFIXES lib/clang/22/include NO_DEFAULT_PATH)
if(OPENCL_C_HEADER)
  anydev_add_test(builtins.library COMMAND Python3::Interpreter -B -m unittest test_library
                  ENVIRONMENT "ANYDEV_BUILD=${PROJECT_BINARY_DIR}" "OPENCL_C_HEADER=${OPENCL_C_HEADER}"
                  "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/programs"
                  LABELS driver)
else()
  anydev_add_skipped_test(builtins.library "clang 22's opencl-c.h is not installed")
endif()
