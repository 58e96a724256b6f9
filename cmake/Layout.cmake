# Where files are built. The library finds its plugins, its helper and share/anydev from its own
# folder, so the build tree has the layout of an install, whatever a parent project does with its own.

set(library_folder lib)
set(installed_libdir lib)
set(libdir_to_datadir ../share)
if(is_top_level OR ANYDEV_INSTALL)
  include(GNUInstallDirs)
  if(NOT IS_ABSOLUTE "${CMAKE_INSTALL_LIBDIR}")
    set(installed_libdir "${CMAKE_INSTALL_LIBDIR}")
  endif()
  file(RELATIVE_PATH libdir_to_datadir "${CMAKE_INSTALL_FULL_LIBDIR}"
       "${CMAKE_INSTALL_FULL_DATADIR}")
  # From a plain lib/, the way up from lib/x86_64-linux-gnu would lead out of the build tree.
  if(CMAKE_INSTALL_LIBDIR MATCHES "^lib/")
    set(library_folder "${CMAKE_INSTALL_LIBDIR}")
  endif()
endif()

set(root "${PROJECT_BINARY_DIR}")
if(is_multi_config)
  string(APPEND root "/$<CONFIG>")
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${root}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${root}/${library_folder}")

# anydev_place(TARGET FOLDER): builds a target there under its own name, in every configuration.
# A parent's CMAKE_DEBUG_POSTFIX or CMAKE_LIBRARY_OUTPUT_DIRECTORY_DEBUG would otherwise win.
function(anydev_place target folder)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${folder}"
                        LIBRARY_OUTPUT_DIRECTORY "${folder}")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${config}" config)
    foreach(property RUNTIME_OUTPUT_DIRECTORY_${config} LIBRARY_OUTPUT_DIRECTORY_${config}
                     ${config}_POSTFIX)
      set_property(TARGET ${target} PROPERTY ${property})
    endforeach()
  endforeach()
endfunction()

# anydev_glob(RESULT GLOB|GLOB_RECURSE PATTERN...): the files under the current folder, whatever
# characters its path has, less the hidden ones that editors leave.
function(anydev_glob result mode)
  string(REGEX REPLACE "[[*?]" "[\\0]" folder "${CMAKE_CURRENT_SOURCE_DIR}")
  list(TRANSFORM ARGN PREPEND "${folder}/")
  file(${mode} files CONFIGURE_DEPENDS ${ARGN})
  list(FILTER files EXCLUDE REGEX "/\\.[^/]*$")
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# anydev_install_helpers(FOLDER COMPONENT COMPILERS_COMPONENT): installs what goes in anydev/ beside
# the library.
function(anydev_install_helpers folder component compilers_component)
  get_target_property(plugins anydev ANYDEV_PLUGINS)
  install(TARGETS anydev_probe anydev_worker ${plugins} DESTINATION "${folder}"
          COMPONENT ${component})
  if(NOT TARGET anydev_compiler)
    return()
  endif()
  # The helper may be a prebuilt file, which CMake would not strip.
  get_target_property(files anydev_compiler ANYDEV_FILES)
  list(POP_FRONT files helper)
  install(PROGRAMS "${helper}" DESTINATION "${folder}" COMPONENT ${compilers_component})
  install(FILES ${files} DESTINATION "${folder}" COMPONENT ${compilers_component})
  install(CODE "
    if(CMAKE_INSTALL_DO_STRIP)
      cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${folder}]] anydev-compiler OUTPUT_VARIABLE helper)
      execute_process(COMMAND [[${CMAKE_STRIP}]] \"\$ENV{DESTDIR}\${helper}\")
    endif()" COMPONENT ${compilers_component})
endfunction()
