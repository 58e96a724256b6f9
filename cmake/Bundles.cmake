# anydev_embed_bundle(<target> <name> <file.cl> [TARGETS <name>...] [OPTIONS <option>...]
#                     [DEFINITIONS <NAME=value>...] [INCLUDE_DIRECTORIES <folder>...])
#
# Compiles OpenCL C into a bundle, and that into the target, whose sources can then include
# "<name>.h" for `const char <name>[]` and `const size_t <name>_size`. Call it in the folder that
# creates the target. docs/compiling.md has the rest.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# The compiler's path, and then what else a bundle depends on.
function(anydev_find_compiler result)
  set(found "")
  if(ANYDEV_HOST_COMPILER)
    set(found "${ANYDEV_HOST_COMPILER}")
  elseif(TARGET anydev_compiler AND NOT CMAKE_CROSSCOMPILING)
    get_target_property(found anydev_compiler ANYDEV_FILES)
    list(APPEND found anydev_compiler)
  elseif(NOT CMAKE_CROSSCOMPILING)
    # Installed, this file is in cmake/anydev/ of the library's folder.
    get_filename_component(path "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../anydev/anydev-compiler" ABSOLUTE)
    if(EXISTS "${path}" AND CMAKE_CURRENT_FUNCTION_LIST_DIR MATCHES "/cmake/anydev$")
      set(found "${path}")
    endif()
  endif()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# Writes the header, and gives the path for the source that is to define what it declares.
function(anydev_declare_embedded target name result)
  if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "anydev_embed_bundle: \"${name}\" cannot be the name of a C variable")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/anydev_bundles/${target}")
  file(CONFIGURE OUTPUT "${folder}/${name}.h" @ONLY CONTENT [[
#pragma once
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const char @name@[];
extern const size_t @name@_size;
#ifdef __cplusplus
}
#endif
]])
  set(source "${folder}/${name}.c")
  if(NOT CMAKE_C_COMPILER_LOADED)
    set(source "${folder}/${name}.cpp")
  endif()
  target_include_directories(${target} PRIVATE "${folder}")
  target_sources(${target} PRIVATE "${source}")
  set(${result} "${source}" PARENT_SCOPE)
endfunction()

function(anydev_embed_bundle target name file)
  cmake_parse_arguments(PARSE_ARGV 3 given "" "" "TARGETS;OPTIONS;DEFINITIONS;INCLUDE_DIRECTORIES")
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "anydev_embed_bundle: unexpected argument \"${given_UNPARSED_ARGUMENTS}\"")
  endif()
  anydev_find_compiler(found)
  if(NOT found)
    message(FATAL_ERROR "anydev_embed_bundle needs anydev's compiler. Install the package "
                        "anydev-compiler, or name one that runs here in ANYDEV_HOST_COMPILER.")
  endif()
  list(GET found 0 compiler)

  # A bundle's source names its files. Paths that stay relative keep the build's place out of it.
  get_filename_component(absolute "${file}" ABSOLUTE)
  list(TRANSFORM given_DEFINITIONS PREPEND -D)
  list(TRANSFORM given_INCLUDE_DIRECTORIES PREPEND -I)
  list(JOIN given_TARGETS "," targets) # its leading comma below keeps an empty list an argument
  anydev_declare_embedded(${target} ${name} source)
  add_custom_command(
    OUTPUT "${source}" DEPFILE "${source}.d" DEPENDS "${absolute}" ${found}
    COMMAND "${compiler}" --embed "${file}" "${source}" "${source}.d" ${name} ",${targets}"
            ${given_OPTIONS} ${given_DEFINITIONS} ${given_INCLUDE_DIRECTORIES}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMENT "Compiling ${file} into ${name}"
    VERBATIM COMMAND_EXPAND_LISTS)
endfunction()

cmake_policy(POP)
