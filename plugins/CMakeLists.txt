# All that a backend needs of anydev: the headers, and not the library.
add_library(anydev_plugin INTERFACE)
add_library(anydev::plugin ALIAS anydev_plugin)
set_target_properties(anydev_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(anydev_plugin INTERFACE
                           "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")

add_library(anydev_plugin_common STATIC
  common/clc/clc.c
  common/clc/cuda.c
  common/clc/expression.c
  common/clc/lexer.c
  common/clc/macro.c
  common/clc/options.c
  common/clc/outline.c
  common/clc/preprocess.c
  common/clc/print.c
  common/clc/rewrite_storage.c
  common/clc/rewrite_vectors.c
  common/clc/rewrite_words.c
  common/clc/split.c
  common/clc/split_calls.c
  common/clc/split_statements.c
  common/clc/split_uniformity.c
  common/clc/split_variables.c
  common/elf.c
  common/host.c
  common/library.c
  common/options.c
  common/process.c
  common/spirv.c
  common/variables.c
  common/workspace.c)
anydev_embed(anydev_plugin_common clc_predefined common/clc/predefined.cl)
anydev_embed(anydev_plugin_common clc_prelude common/clc/prelude/types.hpp
             common/clc/prelude/maths.hpp common/clc/prelude/integers.hpp
             common/clc/prelude/conversions.hpp common/clc/prelude/work_items.hpp)
target_link_libraries(anydev_plugin_common PUBLIC anydev::plugin anydev_base)

function(anydev_add_plugin name)
  list(TRANSFORM ARGN PREPEND "${name}/")
  add_library(anydev_${name} MODULE ${ARGN})
  target_link_libraries(anydev_${name} PRIVATE anydev_plugin_common)
  anydev_place(anydev_${name} "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/anydev")
  add_dependencies(anydev anydev_${name})
  set_property(TARGET anydev APPEND PROPERTY ANYDEV_PLUGINS anydev_${name})
endfunction()

anydev_add_plugin(cpu compiler.c launch.c local_memory.c machine.c module.c plugin.c program.c
                  queue.c ring.c stacks.c transfer.c workers.c)
anydev_embed(anydev_cpu cpu_runtime cpu/runtime.hpp)

find_path(ANYDEV_OPENCL_INCLUDE_DIR CL/cl_ext.h)
set(has_opencl_headers FALSE)
if(ANYDEV_OPENCL_INCLUDE_DIR AND EXISTS "${ANYDEV_OPENCL_INCLUDE_DIR}/CL/cl_ext.h")
  file(STRINGS "${ANYDEV_OPENCL_INCLUDE_DIR}/CL/cl_ext.h" has_opencl_headers
       REGEX "clEnqueueMemFillINTEL_fn")
endif()
if(has_opencl_headers)
  anydev_add_plugin(opencl addresses.c api.c busy.c discovery.c drivers.c folders.c limits.c notes.c
                    order.c pci.c plugin.c pocl.c pocl_launch.c program.c queue.c tier_buffer.c
                    tier_svm.c tier_usm.c views.c witness.c)
  target_include_directories(anydev_opencl SYSTEM PRIVATE "${ANYDEV_OPENCL_INCLUDE_DIR}")
else()
  message(STATUS "anydev: leaving out the OpenCL plugin: it needs the OpenCL headers of 2022 or "
                 "later (Debian's opencl-c-headers)")
endif()

find_path(ANYDEV_LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h)
if(ANYDEV_LEVEL_ZERO_INCLUDE_DIR AND EXISTS "${ANYDEV_LEVEL_ZERO_INCLUDE_DIR}/level_zero/ze_api.h")
  anydev_add_plugin(level_zero api.c discovery.c event.c launch.c memory.c ocloc.c plugin.c
                    program.c queue.c timer.c work_dim.c)
  target_include_directories(anydev_level_zero SYSTEM PRIVATE "${ANYDEV_LEVEL_ZERO_INCLUDE_DIR}")

  add_executable(anydev_ocloc level_zero/ocloc_helper/main.c)
  target_compile_definitions(anydev_ocloc PRIVATE _GNU_SOURCE)
  target_link_libraries(anydev_ocloc PRIVATE ${CMAKE_DL_LIBS})
  if(ANYDEV_SANITIZE)
    # libocloc opens its parts with RTLD_DEEPBIND, which sanitizers refuse.
    target_compile_options(anydev_ocloc PRIVATE -fno-sanitize=all)
    target_link_options(anydev_ocloc PRIVATE -fno-sanitize=all)
  endif()
  set_target_properties(anydev_ocloc PROPERTIES OUTPUT_NAME anydev-ocloc)
  anydev_place(anydev_ocloc "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/anydev")
  add_dependencies(anydev_level_zero anydev_ocloc)
  # It is installed with the plugins.
  set_property(TARGET anydev APPEND PROPERTY ANYDEV_PLUGINS anydev_ocloc)
else()
  message(STATUS "anydev: leaving out the Level Zero plugin: it needs the Level Zero headers "
                 "(Debian's libze-dev)")
endif()

# It declares what it needs of CUDA itself, so it is built everywhere.
anydev_add_plugin(cuda api.c bundle.c cubin.c discovery.c event.c launch.c memory.c nvrtc.c
                  nvrtc_search.c plugin.c program.c ptx.c queue.c symbol.c)
