# Fuzz targets. tools/fuzz builds them with libFuzzer; any other build replays their seeds as tests.

# The library hides its parsers, so the targets take them from its objects.
add_library(fuzz_support STATIC fuzz.c)
target_link_libraries(fuzz_support PUBLIC anydev_plugin_common)
add_custom_target(fuzzers)

function(anydev_add_fuzzer name)
  add_executable(fuzz_${name} ${name}.c ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support anydev_core_objects)
  add_dependencies(fuzzers fuzz_${name})
  if(ANYDEV_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
  endif()
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  anydev_add_test(fuzz.${name} COMMAND fuzz_${name} ${seeds})
endfunction()

anydev_add_fuzzer(bundle)
anydev_add_fuzzer(config)
anydev_add_fuzzer(selector)
anydev_add_fuzzer(probe)

anydev_add_fuzzer(cache_entry)
target_compile_definitions(fuzz_cache_entry PRIVATE STUB_PLUGIN="$<TARGET_FILE:stub_compiler>")
add_dependencies(fuzz_cache_entry stub_compiler)

set(cuda "${PROJECT_SOURCE_DIR}/plugins/cuda")
anydev_add_fuzzer(image ${cuda}/cubin.c ${cuda}/entries.c ${cuda}/ptx.c)
