# A program whose kernels are compiled as it is built, so that it needs no compiler where it runs.
cmake_minimum_required(VERSION 3.20)
project(polynomial C)

if(NOT TARGET anydev::anydev)
  find_package(anydev 0.1 REQUIRED)
endif()

add_executable(polynomial polynomial.c)
target_link_libraries(polynomial PRIVATE anydev::anydev)
anydev_embed_bundle(polynomial kernels kernels.cl DEFINITIONS CONSTANT_TERM=1)
