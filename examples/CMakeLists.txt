add_executable(first first.c)
add_executable(blur blur.c pgm.c)
foreach(example first blur)
  target_link_libraries(${example} PRIVATE anydev::anydev)
  set_target_properties(${example} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
