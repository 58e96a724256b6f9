# The C++ header, and what ANYDEV_VALUE takes in both languages.
enable_language(CXX)

add_executable(test_cpp test_cpp.cpp)
set_target_properties(test_cpp PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_link_libraries(test_cpp PRIVATE harness Threads::Threads)
anydev_embed_own_kernels(test_cpp cpp_kernels kernels.cl)
anydev_add_test(cpp COMMAND test_cpp)

add_executable(test_values values.c)
target_link_libraries(test_values PRIVATE anydev::anydev)
anydev_add_test(values COMMAND test_values)

if(NOT ANYDEV_SANITIZE)
  anydev_add_test(values.compilers COMMAND Python3::Interpreter -B -m unittest test_values
                  ENVIRONMENT "ANYDEV_BUILD=${PROJECT_BINARY_DIR}"
                  "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/programs")
endif()
