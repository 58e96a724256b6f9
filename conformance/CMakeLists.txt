# The cases of `anydev conform`. The tests link them too.
anydev_glob(sources GLOB *.c)
add_library(anydev_conformance STATIC ${sources})
target_link_libraries(anydev_conformance PUBLIC anydev::anydev anydev_base)
