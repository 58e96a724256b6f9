cmake_minimum_required(VERSION 3.20)

file(STRINGS include/anydev/anydev.h version_line REGEX "define ANYDEV_VERSION_STRING")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(anydev VERSION ${version} LANGUAGES C
        DESCRIPTION "One list of a machine's compute devices, and one way to use any of them")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(ANYDEV_BUILD_EXAMPLES "Build the examples" ${is_top_level})
option(ANYDEV_BUILD_TESTS "Build the tests, which need what tools/test installs" OFF)
option(ANYDEV_WERROR "Treat warnings as errors" OFF)
set(ANYDEV_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(cmake/Embed.cmake)
find_package(Threads REQUIRED)

# The build tree has the layout of an install, so the library finds its plugins in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -Wformat=2 -Wno-format-nonliteral)
if(ANYDEV_WERROR)
  add_compile_options(-Werror)
endif()
if(ANYDEV_SANITIZE)
  add_compile_options(-fsanitize=${ANYDEV_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ANYDEV_SANITIZE})
endif()

add_subdirectory(core)
add_subdirectory(plugins)
add_subdirectory(tools/anydev)
if(ANYDEV_BUILD_EXAMPLES OR ANYDEV_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(ANYDEV_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/anydev")
write_basic_package_version_file(anydevConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH ANYDEV_PKGCONFIG_TO_PREFIX "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_PREFIX}")
configure_file(cmake/anydev.pc.in anydev.pc @ONLY)
install(DIRECTORY include/anydev TYPE INCLUDE)
install(EXPORT anydev NAMESPACE anydev:: FILE anydevConfig.cmake DESTINATION "${package_folder}")
install(FILES "${PROJECT_BINARY_DIR}/anydevConfigVersion.cmake" DESTINATION "${package_folder}")
install(FILES "${PROJECT_BINARY_DIR}/anydev.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(DIRECTORY conf docs TYPE DOC)
