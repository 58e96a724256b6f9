# Failing every allocation and plugin call, stress tests, and fuzzers.

# ---- Copies of the core and the CPU plugin, whose requests to libc can be refused

add_library(shortage SHARED shortage.c)
target_link_libraries(shortage PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(shortage PUBLIC "${PROJECT_SOURCE_DIR}/include")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shortage.c)
file(STRINGS shortage.c wraps REGEX "^WRAP")
list(TRANSFORM wraps REPLACE "WRAP.([a-z_0-9]+).*" "LINKER:--wrap=\\1")

# It lies beside the original, to find what that finds.
add_library(starved_core SHARED)
target_link_libraries(starved_core PRIVATE anydev_core_objects)
set_target_properties(starved_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:anydev>")
add_library(starved_cpu MODULE $<TARGET_OBJECTS:anydev_cpu>)
target_link_libraries(starved_cpu PRIVATE anydev_plugin_common)
foreach(copy starved_core starved_cpu)
  target_link_libraries(${copy} PRIVATE anydev_base shortage)
  target_link_options(${copy} PRIVATE ${wraps})
endforeach()

add_library(proxy_plugin MODULE proxy.c)
target_link_libraries(proxy_plugin PRIVATE shortage anydev_plugin_common)

add_executable(compile_once compile_once.c)
target_link_libraries(compile_once PRIVATE anydev_base_unsanitized)
target_compile_definitions(compile_once PRIVATE COMPILER="${compiler}")

# The copy comes before the harness's original, and so takes its place.
function(anydev_add_starved_test name)
  add_executable(test_${name} test_${name}.c ${ARGN})
  target_link_libraries(test_${name} PRIVATE starved_core shortage harness)
  target_compile_definitions(test_${name} PRIVATE PROXY_PLUGIN="$<TARGET_FILE:proxy_plugin>"
                             CPU_PLUGIN="$<TARGET_FILE:starved_cpu>"
                             COMPILE_ONCE="$<TARGET_FILE:compile_once>")
  add_dependencies(test_${name} compile_once proxy_plugin starved_cpu)
  if(ANYDEV_SANITIZE MATCHES thread)
    anydev_add_skipped_test(faults.${name} "one thread calls the library, so TSan only slows it")
  else()
    anydev_add_test(faults.${name} COMMAND test_${name})
  endif()
endfunction()

anydev_add_starved_test(sweeps scenarios.c sweep.c)
anydev_add_starved_test(startup sweep.c)
anydev_add_starved_test(million)

add_executable(test_model test_model.c claims.c)
target_link_libraries(test_model PRIVATE harness)
anydev_add_test(faults.model COMMAND test_model)

add_subdirectory(fuzz)
