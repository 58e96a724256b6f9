# libggml-anydev.so. It needs only ggml's headers, since the program that loads it has the rest.
set(headers "${ANYDEV_GGML_SOURCE}/ggml/src")
if(NOT EXISTS "${headers}")
  set(headers "${ANYDEV_GGML_SOURCE}/src")
endif()
if(NOT EXISTS "${headers}/ggml-backend-impl.h")
  message(FATAL_ERROR "ANYDEV_GGML_SOURCE must be the absolute path of the source of ggml or "
                      "llama.cpp, but there is no ggml-backend-impl.h under \"${ANYDEV_GGML_SOURCE}\"")
endif()
file(STRINGS "${headers}/../CMakeLists.txt" version REGEX "^set\\(GGML_VERSION_(MAJOR|MINOR) ")
string(REGEX REPLACE "[^0-9;]" "" version "${version}")
list(JOIN version . version)
if(NOT version MATCHES "^(0\\.1[12]|1\\.0)$")
  message(FATAL_ERROR "${ANYDEV_GGML_SOURCE} has ggml ${version}; anydev supports 0.11, 0.12 and 1.0")
endif()

anydev_glob(sources GLOB_RECURSE *.c)
add_library(anydev_ggml MODULE ${sources})
set_target_properties(anydev_ggml PROPERTIES OUTPUT_NAME ggml-anydev INSTALL_RPATH "$ORIGIN")
target_include_directories(anydev_ggml SYSTEM PRIVATE "${headers}" "${headers}/../include")
target_link_libraries(anydev_ggml PRIVATE anydev::anydev anydev_base m)

set(gpu_targets ${ANYDEV_OWN_TARGETS})
set(processor_targets ${ANYDEV_OWN_TARGETS})
list(FILTER gpu_targets INCLUDE REGEX "ptx|vulkan|gfx")
list(FILTER processor_targets EXCLUDE REGEX "ptx|vulkan|gfx")
anydev_embed_bundle(anydev_ggml gpu_kernels kernels/all.cl TARGETS ${gpu_targets} source
                    DEFINITIONS FOR_PROCESSORS=0)
anydev_embed_bundle(anydev_ggml processor_kernels kernels/all.cl TARGETS ${processor_targets} source
                    DEFINITIONS FOR_PROCESSORS=1)
list(FILTER gpu_targets INCLUDE REGEX ptx)
anydev_embed_bundle(anydev_ggml tensor_core_kernels kernels/tensor_cores.cl TARGETS ${gpu_targets} source)

if(ANYDEV_INSTALL)
  install(TARGETS anydev_ggml DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT anydev)
endif()
