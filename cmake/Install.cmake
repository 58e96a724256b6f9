# The components `anydev` and `anydev_compiler`. No installed file names the prefix, so the whole
# can be moved.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME anydev)

install(TARGETS anydev anydev_plugin EXPORT anydev
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
anydev_install_helpers("${CMAKE_INSTALL_LIBDIR}/anydev" anydev anydev_compiler)
install(DIRECTORY include/anydev TYPE INCLUDE)

file(RELATIVE_PATH bindir_to_libdir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(anydev_command PROPERTIES INSTALL_RPATH "$ORIGIN/${bindir_to_libdir}")
install(TARGETS anydev_command)

install(FILES man/anydev.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES man/anydev.conf.5 DESTINATION "${CMAKE_INSTALL_MANDIR}/man5")
install(DIRECTORY conf docs man DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/anydev")
install(FILES CHANGELOG.md CONTRIBUTING.md DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/anydev")
if(TARGET anydev_compiler)
  install(FILES "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/anydev/anydev-compiler.copyright" RENAME copyright
          DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/anydev-compiler" COMPONENT anydev_compiler)
endif()

# ---- find_package

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/anydev")
write_basic_package_version_file(anydevConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT anydev NAMESPACE anydev:: FILE anydevTargets.cmake DESTINATION "${package_folder}")
install(FILES cmake/Bundles.cmake cmake/Ship.cmake cmake/anydevConfig.cmake
              "${PROJECT_BINARY_DIR}/anydevConfigVersion.cmake"
        DESTINATION "${package_folder}")

# ---- pkg-config

file(RELATIVE_PATH libdir_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" libdir_to_prefix "${libdir_to_prefix}")
file(RELATIVE_PATH libdir_to_includedir "${CMAKE_INSTALL_FULL_LIBDIR}"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/anydev.pc.in anydev.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/anydev.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
