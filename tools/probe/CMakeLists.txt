# The helper is the part of the core that loads and asks a plugin, in a program of its own.
set(core_parts discovery/config.c discovery/plugin.c discovery/selector_parse.c probe/answer.c
    probe/inquiry.c probe/request.c support/error.c support/hash.c support/log.c support/os.c
    support/os_file.c support/os_library.c support/os_surroundings.c support/text.c
    support/thread.c support/wire.c discovery/config_path.c)
list(TRANSFORM core_parts PREPEND "${PROJECT_SOURCE_DIR}/core/")
add_executable(anydev_probe main.c supervisor.c worker.c ${core_parts})
target_compile_definitions(anydev_probe PRIVATE _GNU_SOURCE)
target_include_directories(anydev_probe PRIVATE ../../core ../../include)
target_include_directories(anydev_probe SYSTEM PRIVATE "${ANYDEV_XXHASH_INCLUDE_DIR}")
target_link_libraries(anydev_probe PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(anydev_probe PROPERTIES OUTPUT_NAME anydev-probe)
anydev_place(anydev_probe "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/anydev")
add_dependencies(anydev anydev_probe)
