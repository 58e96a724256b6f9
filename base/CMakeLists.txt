find_path(ANYDEV_XXHASH_INCLUDE_DIR xxhash.h)
if(NOT ANYDEV_XXHASH_INCLUDE_DIR)
  message(FATAL_ERROR "anydev needs xxhash.h (Debian's libxxhash-dev); tools/quickstart installs it")
endif()

# Each library and program gets its own copy of the files that it uses.
file(GLOB sources CONFIGURE_DEPENDS *.c os/*.c)
add_library(anydev_base STATIC ${sources})
target_compile_definitions(anydev_base PUBLIC _GNU_SOURCE)
target_include_directories(anydev_base PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(anydev_base SYSTEM PRIVATE "${ANYDEV_XXHASH_INCLUDE_DIR}")
target_link_libraries(anydev_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|aarch64" OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  target_link_libraries(anydev_base PUBLIC m) # see os/float_mode.h
endif()
