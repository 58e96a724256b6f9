add_executable(first first.c)
add_executable(blur blur.c pgm.c)
foreach(example first blur)
  target_link_libraries(${example} PRIVATE anydev::anydev)
  set_target_properties(${example} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()

# The example backend is a project of its own. It is built here too, to be checked with the rest.
add_library(acme MODULE plugin/acme.c)
target_include_directories(acme PRIVATE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(acme PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
