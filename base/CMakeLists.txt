find_path(ANYDEV_XXHASH_INCLUDE_DIR xxhash.h)
if(NOT ANYDEV_XXHASH_INCLUDE_DIR)
  message(FATAL_ERROR "anydev needs xxhash.h (Debian's libxxhash-dev); tools/quickstart installs it")
endif()

# Each library and program gets its own copy of the files that it uses.
function(anydev_add_base target)
  anydev_glob(sources GLOB *.c os/*.c)
  add_library(${target} STATIC ${sources})
  target_compile_definitions(${target} PUBLIC _GNU_SOURCE)
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_include_directories(${target} SYSTEM PRIVATE "${ANYDEV_XXHASH_INCLUDE_DIR}")
  target_link_libraries(${target} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|aarch64" OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    target_link_libraries(${target} PUBLIC m) # see os/float_mode.h
  endif()
endfunction()

anydev_add_base(anydev_base)

# The <sys/platform/x86.h> of glibc 2.36 shifts a signed 1 by 31.
if(ANYDEV_SANITIZE)
  set_source_files_properties(os/machine.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=shift-base)
endif()

# For a program that cannot run under the sanitizers. Linking it turns them off.
if(ANYDEV_SANITIZE)
  anydev_add_base(anydev_base_unsanitized)
  target_compile_options(anydev_base_unsanitized PUBLIC -fno-sanitize=all)
  target_link_options(anydev_base_unsanitized PUBLIC -fno-sanitize=all)
else()
  add_library(anydev_base_unsanitized ALIAS anydev_base)
endif()
