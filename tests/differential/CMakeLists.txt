# Random programs, whose results must be the same on cpu as on other implementations.
add_executable(run_launches run_launches.c)
target_link_libraries(run_launches PRIVATE anydev::anydev anydev_base)

function(anydev_add_differential_test name)
  anydev_add_test(differential.${name} COMMAND Python3::Interpreter -B -m unittest ${ARGN} LABELS driver
                  ENVIRONMENT "ANYDEV_BUILD=${PROJECT_BINARY_DIR}" "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

anydev_add_differential_test(agreement test_differential.Agreement)
anydev_add_differential_test(detection test_differential.Detection)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  anydev_add_differential_test(levels test_levels)
else()
  anydev_add_skipped_test(differential.levels "only x86-64 has several levels")
endif()
