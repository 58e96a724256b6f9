# What `cpack` makes: a Debian package of each of the components `anydev` and `anydev_compiler`.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL anydev)
if(TARGET anydev_compiler)
  list(APPEND CPACK_COMPONENTS_ALL anydev_compiler)
endif()
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/CompressManPages.cmake")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_PACKAGE_VERSION "${PROJECT_VERSION}")
set(CPACK_PACKAGE_CONTACT "The anydev maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "one C API for a machine's compute devices")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# ---- anydev

set(CPACK_DEBIAN_ANYDEV_PACKAGE_NAME anydev)
set(CPACK_DEBIAN_ANYDEV_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_ANYDEV_DESCRIPTION
"anydev loads backends for CUDA, HIP, Level Zero, OpenCL, Vulkan and the CPU
at run time, merges their devices into one list, and offers memory, queues and
kernels on any of them.

This package has the library, its plugins and headers, and the anydev command.
It runs precompiled kernels.")
set(CPACK_DEBIAN_ANYDEV_PACKAGE_RECOMMENDS anydev-compiler)
# Which drivers help depends on the hardware.
set(CPACK_DEBIAN_ANYDEV_PACKAGE_SUGGESTS
    "opencl-icd, libvulkan1, vulkan-icd, libamdhip64-6 | libamdhip64-5, libze1, intel-opencl-icd, libcuda1, libnvrtc13 | libnvrtc12 | libnvrtc11.2")

set(control "${PROJECT_BINARY_DIR}/debian")
file(WRITE "${control}/shlibs" "libanydev 0 anydev (>= ${PROJECT_VERSION})\n")
file(WRITE "${control}/triggers" "activate-noawait ldconfig\n")
file(CHMOD "${control}/shlibs" "${control}/triggers"
     PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
# The trigger is enough. Naming the last two, which do not exist, keeps CPack from writing its own.
set(CPACK_DEBIAN_ANYDEV_PACKAGE_CONTROL_EXTRA
    "${control}/shlibs" "${control}/triggers" "${control}/postinst" "${control}/postrm")

# ---- anydev-compiler

set(CPACK_DEBIAN_ANYDEV_COMPILER_PACKAGE_NAME anydev-compiler)
set(CPACK_DEBIAN_ANYDEV_COMPILER_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_ANYDEV_COMPILER_PACKAGE_DEPENDS "anydev (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_ANYDEV_COMPILER_DESCRIPTION
"This package has anydev's compiler, which builds OpenCL C for the CPU and CUDA
backends, at run time or into bundles. It has its own copy of clang and LLVM.")

include(CPack)
