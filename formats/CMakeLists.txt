anydev_glob(sources GLOB *.c)
add_library(anydev_formats STATIC ${sources})
target_include_directories(anydev_formats PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(anydev_formats PUBLIC anydev_base)
