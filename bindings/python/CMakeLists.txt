# The Python package. pip builds it through pyproject.toml, and installs only the component "python".
set(oldest_python 3.11)
find_package(Python ${oldest_python} REQUIRED COMPONENTS Interpreter Development.Module)

# It uses only the stable ABI, so one build serves every later Python.
anydev_glob(sources GLOB native/*.c)
add_library(anydev_python MODULE ${sources})
target_compile_definitions(anydev_python PRIVATE Py_LIMITED_API=0x030b0000 PY_SSIZE_T_CLEAN)
target_include_directories(anydev_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(anydev_python PRIVATE anydev::anydev anydev_base)
anydev_embed_own_kernels(anydev_python strided_kernels native/strided.cl)

# With PYTHONPATH=BUILD/python, the package can be imported from the build tree.
set(package "${PROJECT_BINARY_DIR}/python/anydev")
set_target_properties(anydev_python PROPERTIES
                      PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/lib")
file(MAKE_DIRECTORY "${package}")
anydev_glob(sources GLOB anydev/*.py)
foreach(target IN LISTS sources ITEMS "${PROJECT_BINARY_DIR}/bin")
  get_filename_component(name "${target}" NAME)
  file(CREATE_LINK "${target}" "${package}/${name}" SYMBOLIC)
endforeach()

if(NOT SKBUILD)
  return()
endif()

# A wheel holds no links, so the library is installed once, under its SONAME.
get_target_property(soversion anydev SOVERSION)
set_target_properties(anydev PROPERTIES VERSION ${soversion})
install(TARGETS anydev_python LIBRARY DESTINATION . COMPONENT python)
install(TARGETS anydev LIBRARY DESTINATION lib COMPONENT python NAMELINK_SKIP)
install(TARGETS anydev_command RUNTIME DESTINATION bin COMPONENT python)
anydev_install_helpers(lib/anydev python python)
