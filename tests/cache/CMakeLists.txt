# The kernel cache: on a plugin whose compiler is a stub, and on the real ones.
add_library(stub_compiler MODULE stub_compiler.c)
target_link_libraries(stub_compiler PRIVATE anydev_plugin_common)

add_library(cache_rig STATIC rig.c)
target_link_libraries(cache_rig PUBLIC harness)
target_compile_definitions(cache_rig PUBLIC STUB_PLUGIN="$<TARGET_FILE:stub_compiler>")
add_dependencies(cache_rig stub_compiler)

function(anydev_add_cache_test name)
  add_executable(test_cache_${name} test_${name}.c)
  target_link_libraries(test_cache_${name} PRIVATE cache_rig)
  anydev_add_test(cache.${name} COMMAND test_cache_${name} LABELS ${ARGN})
endfunction()

anydev_add_cache_test(key)
anydev_add_cache_test(folder)
anydev_add_cache_test(cpu)
anydev_add_cache_test(opencl driver)
