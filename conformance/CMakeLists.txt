# The cases of `anydev conform`. The tests link them too.
anydev_glob(sources GLOB *.c)
add_library(anydev_conformance STATIC ${sources})
target_link_libraries(anydev_conformance PUBLIC anydev::anydev anydev_base)
foreach(name basic doubles images language ranges)
  anydev_embed_own_kernels(anydev_conformance ${name}_kernels kernels/${name}.cl)
endforeach()
