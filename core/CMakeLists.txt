add_library(anydev SHARED
  cache/cache.c
  cache/comments.c
  cache/directives.c
  cache/entry.c
  cache/includes.c
  cache/key.c
  cache/manage.c
  cache/settings.c
  common/app_state.c
  common/error.c
  common/log.c
  common/thread_exit.c
  discovery/config.c
  discovery/config_layers.c
  discovery/config_parse.c
  discovery/config_path.c
  discovery/device.c
  discovery/diagnose.c
  discovery/duplicates.c
  discovery/listing.c
  discovery/plugin.c
  discovery/rank.c
  discovery/registry.c
  discovery/select.c
  discovery/selector.c
  discovery/selector_parse.c
  discovery/startup.c
  memory/address_map.c
  memory/import.c
  memory/import_table.c
  memory/memory.c
  memory/mirror.c
  memory/pool.c
  memory/region.c
  memory/slab.c
  memory/stash.c
  memory/thread_cache.c
  probe/answer.c
  probe/cache.c
  probe/inquiry.c
  probe/probe.c
  probe/request.c
  process/exit.c
  process/fork.c
  process/loading.c
  program/binary.c
  program/launch.c
  program/program.c
  queue/copy.c
  queue/dependency.c
  queue/event.c
  queue/failures.c
  queue/fill.c
  queue/native.c
  queue/queue.c
  queue/relay.c
  queue/staging.c
  queue/submit.c
  queue/timeline.c
  queue/timing.c
  trace/file.c
  trace/json.c
  trace/trace.c)
add_library(anydev::anydev ALIAS anydev)
anydev_place(anydev "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
add_executable(anydev_probe probe/helper/main.c probe/helper/supervisor.c probe/helper/worker.c
  discovery/config.c discovery/plugin.c discovery/selector_parse.c probe/answer.c probe/inquiry.c
  probe/request.c common/error.c common/log.c common/thread_exit.c discovery/config_path.c)
target_link_libraries(anydev_probe PRIVATE anydev_base anydev::plugin)
set_target_properties(anydev_probe PROPERTIES OUTPUT_NAME anydev-probe)
anydev_place(anydev_probe "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/anydev")
add_dependencies(anydev anydev_probe)
add_subdirectory(rng)
anydev_embed(anydev builtin_config ../conf/anydev.conf)

target_compile_definitions(anydev PRIVATE _GNU_SOURCE
                           ANYDEV_LIBDIR_TO_DATADIR="${libdir_to_datadir}")
target_include_directories(anydev PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(anydev PRIVATE $<BUILD_INTERFACE:anydev_base>)
# Threads keep pointers into the library for as long as they live, so it is never unmapped.
target_link_options(anydev PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set(symbol_versions "${CMAKE_CURRENT_SOURCE_DIR}/anydev.map")
target_link_options(anydev PRIVATE "LINKER:--version-script=${symbol_versions}")
set_target_properties(anydev PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LINK_DEPENDS "${symbol_versions}")
# The hot paths cross several small files, and gain up to a tenth by being inlined across them.
# The tests link these objects again, which with clang's bitcode would need the same setting.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT ANYDEV_SANITIZE
   AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT is_supported)
  set_target_properties(anydev PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${is_supported}
                        INTERPROCEDURAL_OPTIMIZATION_DEBUG OFF)
endif()
