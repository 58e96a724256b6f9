# A program is run with ANYDEV_TRACE, and its trace is read back.
add_executable(traced traced.c)
target_link_libraries(traced PRIVATE anydev::anydev Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(traced PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(traced fake_plugin)

# By default TSan kills a child that starts a thread, and sleeps for a second at each exit.
set(tsan TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0)

function(anydev_add_trace_test name cases)
  anydev_add_test(trace.${name} COMMAND Python3::Interpreter -B -m unittest ${cases} LABELS ${ARGN}
    ENVIRONMENT "ANYDEV_BUILD=${PROJECT_BINARY_DIR}" ${tsan}
                "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/programs")
endfunction()

anydev_add_trace_test(content "test_content.Cpu;test_content.Fake;test_content.WithoutQueues")
anydev_add_trace_test(file test_file)
anydev_add_trace_test(pocl test_content.Pocl driver)
if(RUSTICL_ICD)
  anydev_add_trace_test(rusticl test_content.Rusticl driver)
else()
  anydev_add_skipped_test(trace.rusticl "mesa-opencl-icd is not installed")
endif()
