# From the bottom up. Each folder is a library that uses base/, formats/ and those before it.
set(layers common config trace plugin probe isolation device memory queue image program graph registry process)

# The hot paths cross several small files, and gain up to a tenth by being inlined across them.
# The tests link these objects again, which with clang's bitcode would need the same setting.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT ANYDEV_SANITIZE
   AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_DEBUG OFF)
endif()

add_library(anydev_core_objects INTERFACE)
target_link_libraries(anydev_core_objects INTERFACE anydev_formats)
set(below anydev_formats)
foreach(layer IN LISTS layers)
  anydev_glob(sources GLOB_RECURSE ${layer}/*.c)
  list(FILTER sources EXCLUDE REGEX "/(probe|isolation)/helper/[^/]*$")
  add_library(anydev_core_${layer} STATIC ${sources})
  target_link_libraries(anydev_core_${layer} PUBLIC ${below})
  target_sources(anydev_core_objects INTERFACE $<TARGET_OBJECTS:anydev_core_${layer}>)
  set(below anydev_core_${layer})
endforeach()
target_include_directories(anydev_core_common PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(anydev_core_config PRIVATE ANYDEV_LIBDIR_TO_DATADIR="${libdir_to_datadir}")
anydev_embed(anydev_core_config builtin_config ../conf/anydev.conf)

function(anydev_add_helper name layer)
  anydev_glob(sources GLOB ${layer}/helper/*.c)
  add_executable(anydev_${name} ${sources})
  target_link_libraries(anydev_${name} PRIVATE anydev_core_${layer})
  set_target_properties(anydev_${name} PROPERTIES OUTPUT_NAME anydev-${name})
  anydev_place(anydev_${name} "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/anydev")
endfunction()

anydev_add_helper(probe probe)
anydev_add_helper(worker isolation)

add_library(anydev SHARED)
add_library(anydev::anydev ALIAS anydev)
anydev_place(anydev "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
add_dependencies(anydev anydev_probe anydev_worker)
target_include_directories(anydev PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(anydev PRIVATE $<BUILD_INTERFACE:anydev_core_objects>)
# Threads keep pointers into the library for as long as they live, so it is never unmapped.
target_link_options(anydev PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set(symbol_versions "${CMAKE_CURRENT_SOURCE_DIR}/anydev.map")
target_link_options(anydev PRIVATE "LINKER:--version-script=${symbol_versions}")
set_target_properties(anydev PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LINK_DEPENDS "${symbol_versions}")

# For anydev_install_runtime.
set_target_properties(anydev PROPERTIES ANYDEV_LIBDIR "${installed_libdir}"
                      ANYDEV_LIBDIR_TO_DATADIR "${libdir_to_datadir}"
                      EXPORT_PROPERTIES "ANYDEV_LIBDIR;ANYDEV_LIBDIR_TO_DATADIR")

# The top layer has options of its own, which inlining across files would mix up.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_subdirectory(rng)
