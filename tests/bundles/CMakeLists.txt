# Bundles, and how the core runs the compiler that makes them.
function(anydev_add_bundle_test name)
  add_executable(test_bundles_${name} test_${name}.c)
  target_link_libraries(test_bundles_${name} PRIVATE cache_rig anydev_formats)
  anydev_add_test(bundles.${name} COMMAND test_bundles_${name} LABELS ${ARGN})
endfunction()

anydev_add_bundle_test(loading)
anydev_add_bundle_test(compiler)
anydev_add_bundle_test(limits driver)
anydev_add_bundle_test(parameters driver)
anydev_add_bundle_test(own_kernels)
target_compile_definitions(test_bundles_own_kernels PRIVATE FAKE_CUDA="$<TARGET_FILE:fake_cuda>")
add_dependencies(test_bundles_own_kernels fake_cuda)
