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
target_link_libraries(anydev_rng PRIVATE anydev_core_process)
target_link_libraries(anydev PRIVATE $<BUILD_INTERFACE:anydev_rng>
                      $<BUILD_INTERFACE:anydev_rng_arithmetic>)
