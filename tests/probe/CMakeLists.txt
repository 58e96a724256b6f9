# Discovery in the helper process, its cache, and the diagnosis.
add_library(unruly MODULE unruly.c)
target_include_directories(unruly PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(unruly PRIVATE ${CMAKE_DL_LIBS})

add_library(faulty_icd MODULE faulty_icd.c)
target_include_directories(faulty_icd SYSTEM PRIVATE "${ANYDEV_OPENCL_INCLUDE_DIR}")

add_library(probe_rig STATIC rig.c)
target_link_libraries(probe_rig PUBLIC harness)
target_compile_definitions(probe_rig PUBLIC UNRULY_PLUGIN="$<TARGET_FILE:unruly>"
                           FAULTY_ICD="$<TARGET_FILE:faulty_icd>")
add_dependencies(probe_rig unruly faulty_icd)

function(anydev_add_probe_test name)
  add_executable(test_probe_${name} test_${name}.c)
  target_link_libraries(test_probe_${name} PRIVATE probe_rig)
  anydev_add_test(probe.${name} COMMAND test_probe_${name} LABELS ${ARGN})
endfunction()

anydev_add_probe_test(helper)
anydev_add_probe_test(cache)
anydev_add_probe_test(opencl_drivers driver)

# Drivers that need a large library. They name it by its path, since a cohort takes none that has
# a search path of its own.
add_library(bulky SHARED bulky.c)
target_link_libraries(bulky PRIVATE Threads::Threads)
set_target_properties(bulky PROPERTIES NO_SONAME ON)
target_link_options(bulky PRIVATE "LINKER:-soname,$<TARGET_FILE:bulky>")
anydev_add_probe_test(cohorts driver) # TSan starts a thread after a fork, which rules a cohort out
target_compile_definitions(test_probe_cohorts PRIVATE BULKY="$<TARGET_FILE:bulky>")

function(anydev_add_bulky_driver name source)
  add_library(${name} MODULE ${source})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_include_directories(${name} SYSTEM PRIVATE "${ANYDEV_OPENCL_INCLUDE_DIR}")
  target_link_libraries(${name} PRIVATE bulky ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:--no-as-needed ${ARGN})
  set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON)
  string(TOUPPER ${name} macro)
  target_compile_definitions(test_probe_cohorts PRIVATE ${macro}="$<TARGET_FILE:${name}>")
  add_dependencies(test_probe_cohorts ${name})
endfunction()

anydev_add_bulky_driver(bulky_icd faulty_icd.c)
anydev_add_bulky_driver(bulky_icd_with_path faulty_icd.c LINKER:-rpath,/nowhere)
anydev_add_bulky_driver(bulky_unruly unruly.c)

anydev_add_test(probe.doctor COMMAND Python3::Interpreter -B -m unittest test_doctor
                ENVIRONMENT "ANYDEV_BUILD=${PROJECT_BINARY_DIR}"
                            "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${CMAKE_CURRENT_SOURCE_DIR}/../programs")
