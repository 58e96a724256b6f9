add_executable(first first.c)
add_executable(blur blur.c pgm.c)
add_executable(enlarge enlarge.c)
add_executable(replay replay.c)
add_executable(server server.c)
set(examples first blur enlarge replay server)

if(ANYDEV_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING)
  find_package(MPI REQUIRED COMPONENTS C)
else()
  find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  add_executable(monte_carlo monte_carlo.c)
  target_link_libraries(monte_carlo PRIVATE MPI::MPI_C)
  list(APPEND examples monte_carlo)
endif()

# The library itself needs no C++ compiler.
if(ANYDEV_BUILD_TESTS OR CMAKE_CXX_COMPILER)
  enable_language(CXX)
  add_executable(heat heat.cpp)
  set_target_properties(heat PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
  list(APPEND examples heat)
endif()

# A project of its own, like the backend below.
anydev_find_compiler(compiler)
if(compiler)
  add_subdirectory(bundle)
  list(APPEND examples polynomial)
endif()

foreach(example ${examples})
  target_link_libraries(${example} PRIVATE anydev::anydev)
  set_target_properties(${example} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()

# The example backend is a project of its own. It is built here too, to be checked with the rest.
add_library(acme MODULE plugin/acme.c)
target_include_directories(acme PRIVATE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(acme PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
