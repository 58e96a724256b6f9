# All that a backend needs of anydev: the headers, and not the library.
add_library(anydev_plugin INTERFACE)
add_library(anydev::plugin ALIAS anydev_plugin)
set_target_properties(anydev_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(anydev_plugin INTERFACE
                           "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")

anydev_glob(common_sources GLOB common/*.c)
add_library(anydev_plugin_common STATIC ${common_sources})
target_link_libraries(anydev_plugin_common PUBLIC anydev::plugin anydev_formats)

# The sources are those of the folder of that name.
function(anydev_add_plugin name)
  anydev_glob(sources GLOB ${name}/*.c)
  add_library(anydev_${name} MODULE ${sources})
  target_link_libraries(anydev_${name} PRIVATE anydev_plugin_common)
  anydev_place(anydev_${name} "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/anydev")
  add_dependencies(anydev anydev_${name})
  set_property(TARGET anydev APPEND PROPERTY ANYDEV_PLUGINS anydev_${name})
endfunction()

anydev_add_plugin(cpu)

find_path(ANYDEV_OPENCL_INCLUDE_DIR CL/cl_ext.h)
set(has_opencl_headers FALSE)
if(ANYDEV_OPENCL_INCLUDE_DIR AND EXISTS "${ANYDEV_OPENCL_INCLUDE_DIR}/CL/cl_ext.h")
  file(STRINGS "${ANYDEV_OPENCL_INCLUDE_DIR}/CL/cl_ext.h" has_opencl_headers
       REGEX "clEnqueueMemFillINTEL_fn")
endif()
if(has_opencl_headers)
  anydev_add_plugin(opencl)
  target_include_directories(anydev_opencl SYSTEM PRIVATE "${ANYDEV_OPENCL_INCLUDE_DIR}")
else()
  message(STATUS "anydev: leaving out the OpenCL plugin: it needs the OpenCL headers of 2022 or "
                 "later (Debian's opencl-c-headers)")
endif()

find_path(ANYDEV_LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h)
if(ANYDEV_LEVEL_ZERO_INCLUDE_DIR AND EXISTS "${ANYDEV_LEVEL_ZERO_INCLUDE_DIR}/level_zero/ze_api.h")
  anydev_add_plugin(level_zero)
  target_include_directories(anydev_level_zero SYSTEM PRIVATE "${ANYDEV_LEVEL_ZERO_INCLUDE_DIR}")

  add_executable(anydev_ocloc level_zero/ocloc_helper/main.c)
  # libocloc opens its parts with RTLD_DEEPBIND, which sanitizers refuse.
  target_link_libraries(anydev_ocloc PRIVATE anydev_base_unsanitized)
  set_target_properties(anydev_ocloc PROPERTIES OUTPUT_NAME anydev-ocloc)
  anydev_place(anydev_ocloc "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/anydev")
  add_dependencies(anydev_level_zero anydev_ocloc)
  # It is installed with the plugins.
  set_property(TARGET anydev APPEND PROPERTY ANYDEV_PLUGINS anydev_ocloc)
else()
  message(STATUS "anydev: leaving out the Level Zero plugin: it needs the Level Zero headers "
                 "(Debian's libze-dev)")
endif()

find_path(ANYDEV_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h)
if(ANYDEV_VULKAN_INCLUDE_DIR AND EXISTS "${ANYDEV_VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h"
   AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  anydev_add_plugin(vulkan)
  target_include_directories(anydev_vulkan SYSTEM PRIVATE "${ANYDEV_VULKAN_INCLUDE_DIR}")
else()
  message(STATUS "anydev: leaving out the Vulkan plugin: it needs a 64-bit machine and the headers "
                 "of Vulkan 1.3 (Debian's libvulkan-dev)")
endif()

# These declare what they need of their drivers themselves, so they are built everywhere.
anydev_add_plugin(cuda)
anydev_add_plugin(hip)
