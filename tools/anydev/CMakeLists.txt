add_executable(anydev_command cache.c demo.c json.c ls.c main.c text.c)
target_compile_definitions(anydev_command PRIVATE _GNU_SOURCE)
target_link_libraries(anydev_command PRIVATE anydev::anydev)
file(RELATIVE_PATH bindir_to_libdir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(anydev_command PROPERTIES
                      OUTPUT_NAME anydev INSTALL_RPATH "$ORIGIN/${bindir_to_libdir}")
install(TARGETS anydev_command)
