# The host's arithmetic, which the tests also link. It is optimised in every kind of build, and must
# round as the devices do.
add_library(anydev_rng_arithmetic STATIC stream.c twister.c)
target_link_libraries(anydev_rng_arithmetic PUBLIC anydev_base)
set(arithmetic_options -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_compile_options(anydev_rng_arithmetic PRIVATE ${arithmetic_options})

function(anydev_add_rng_loops name)
  add_library(anydev_rng_${name} OBJECT loops.c)
  target_link_libraries(anydev_rng_${name} PRIVATE anydev_base)
  target_compile_definitions(anydev_rng_${name} PRIVATE FILL=fill_${name})
  target_compile_options(anydev_rng_${name} PRIVATE ${arithmetic_options} ${ARGN})
  target_sources(anydev_rng_arithmetic PRIVATE $<TARGET_OBJECTS:anydev_rng_${name}>)
endfunction()

anydev_add_rng_loops(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  anydev_add_rng_loops(avx2 -mavx2 -mfma)
  anydev_add_rng_loops(avx512 -mfma -mavx512f -mavx512dq -mavx512vl -mprefer-vector-width=512)
endif()

add_library(anydev_rng OBJECT distributions.c generate.c host.c per_device.c resident.c rng.c)
anydev_embed(anydev_rng rng_source formulas.h soft_double.cl kernels.cl)

# Adds one bundle, with the options of per_device.c, and its lines in the table of bundles.h.
function(anydev_add_rng_bundle engine output type)
  set(name rng_${engine}_${output})
  set(shape IS_TWISTER=0 WIDTH=WIDEST_GROUP)
  if(engine STREQUAL MT19937)
    set(shape IS_TWISTER=1 WIDTH=TWISTER_LAG)
  endif()
  anydev_embed_bundle(anydev_rng ${name} program.cl TARGETS ptx OPTIONS -w DEFINITIONS ${shape}
                      ENGINE=${engine} OUTPUT=${output} VALUE=${type} QUAD=${type}4 HAS_FP64=1 IS_PTX=1)
  set(includes "${includes}#include \"${name}.h\"\n" PARENT_SCOPE)
  set(entries "${entries}  [${engine}][${output}] = {${name}, &${name}_size},\n" PARENT_SCOPE)
endfunction()

set(includes "")
set(entries "{{0}}")
anydev_own_targets(targets)
if(ptx IN_LIST targets)
  set(entries "")
  foreach(engine MT19937 MCG59 PHILOX)
    anydev_add_rng_bundle(${engine} BITS uint)
    foreach(output UNIT_F32 UNIFORM_F32 NORMAL_F32)
      anydev_add_rng_bundle(${engine} ${output} float)
    endforeach()
    foreach(output UNIFORM_F64 NORMAL_F64)
      anydev_add_rng_bundle(${engine} ${output} double)
    endforeach()
  endforeach()
endif()
file(CONFIGURE OUTPUT bundles.c @ONLY CONTENT [[
#include "core/rng/bundles.h"
@includes@
const struct rng_bundle rng_bundles[ENGINE_COUNT][OUTPUT_COUNT] = {
@entries@};
]])
target_sources(anydev_rng PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/bundles.c")

target_link_libraries(anydev_rng PRIVATE anydev_core_process)
target_link_libraries(anydev PRIVATE $<BUILD_INTERFACE:anydev_rng>
                      $<BUILD_INTERFACE:anydev_rng_arithmetic>)
