# What a vendor's plugin meets: the checks of its table, and `anydev conform`.
foreach(name broken reshaped)
  add_library(${name}_plugin MODULE ${name}.c wrapped.c)
  target_include_directories(${name}_plugin PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(${name}_plugin PRIVATE FAKE_PLUGIN="${fake_plugin}")
  target_link_libraries(${name}_plugin PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(${name}_plugin fake_plugin)
endforeach()

add_executable(test_tables test_tables.c)
target_link_libraries(test_tables PRIVATE harness)
target_compile_definitions(test_tables PRIVATE RESHAPED_PLUGIN="$<TARGET_FILE:reshaped_plugin>")
add_dependencies(test_tables reshaped_plugin)
anydev_add_test(tables COMMAND test_tables)
