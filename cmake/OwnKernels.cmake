# anydev's own kernels. They are bundles, so that they need no compiler where they run.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(processor_targets x86-64 x86-64-v2 x86-64-v3 x86-64-v4)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  set(processor_targets arm64)
else()
  set(processor_targets "")
endif()
set(amd_targets gfx90a gfx942 gfx950 gfx10-3-generic gfx11-generic gfx12-generic)
set(ANYDEV_OWN_TARGETS ${processor_targets} ptx vulkan ${amd_targets} CACHE STRING
    "What anydev's own kernels are compiled for. With none, or with no compiler, they stay source")

# Those in force.
function(anydev_own_targets result)
  anydev_find_compiler(compiler)
  set(${result} "" PARENT_SCOPE)
  if(compiler)
    set(${result} ${ANYDEV_OWN_TARGETS} PARENT_SCOPE)
  endif()
endfunction()

# Like anydev_embed_bundle, for a file that includes no other. The target gets macros that say which
# form it has.
function(anydev_embed_own_kernels target name file)
  anydev_own_targets(targets)
  if(targets)
    anydev_embed_bundle(${target} ${name} ${file} TARGETS ${targets} source)
    target_compile_definitions(${target} PRIVATE OWN_KERNELS_ARE_BUNDLES=1
                               OWN_KERNELS_FORMAT=ANYDEV_FORMAT_BUNDLE)
  else()
    anydev_declare_embedded(${target} ${name} source)
    anydev_write_embedded("${source}" ${name} ${file})
    target_compile_definitions(${target} PRIVATE OWN_KERNELS_ARE_BUNDLES=0
                               OWN_KERNELS_FORMAT=ANYDEV_FORMAT_OPENCL_C)
  endif()
endfunction()
