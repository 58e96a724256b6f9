# What the cpu, opencl and level_zero plugins promise of commands, beyond the conformance suite.
foreach(name calls_and_rows sizes)
  add_executable(test_${name} test_${name}.c rig.c)
  target_link_libraries(test_${name} PRIVATE harness)
endforeach()

function(anydev_add_commands_tests name backend programs)
  if(NOT backend STREQUAL cpu)
    set(labels driver)
  endif()
  foreach(program IN LISTS programs)
    anydev_add_test(${program}.${name} COMMAND test_${program} LABELS ${labels}
                    ENVIRONMENT BACKEND=${backend} ${ARGN})
    set_tests_properties(${program}.${name} PROPERTIES FAIL_REGULAR_EXPRESSION violation)
  endforeach()
endfunction()

anydev_add_commands_tests(cpu cpu "calls_and_rows;sizes" "KEYS=threads = 3")

# PoCL compiles for each shape of launch, so its sizes have shorter tests in ../opencl.
foreach(tier svm buffer)
  anydev_add_commands_tests(pocl-${tier} opencl calls_and_rows "KEYS=memory = ${tier}"
                            "OCL_ICD_VENDORS=${icd_folder}/pocl")
endforeach()
anydev_add_commands_tests(level-zero level_zero calls_and_rows "OCL_ICD_VENDORS=${icd_folder}/pocl"
                          "ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:test_ze_driver>")
add_dependencies(test_calls_and_rows test_ze_driver)

if(RUSTICL_ICD)
  anydev_add_commands_tests(rusticl opencl "calls_and_rows;sizes" RUSTICL_ENABLE=llvmpipe
                            "OCL_ICD_VENDORS=${icd_folder}/rusticl")
else()
  anydev_add_skipped_test(commands.rusticl "mesa-opencl-icd is not installed")
endif()

if(ANYDEV_INTEL_OPENCL)
  anydev_add_commands_tests(intel opencl "calls_and_rows;sizes"
                            "OCL_ICD_VENDORS=${ANYDEV_INTEL_OPENCL}/etc/OpenCL/vendors")
else()
  anydev_add_skipped_test(commands.intel "ANYDEV_INTEL_OPENCL names no Intel runtime")
endif()

if(ANYDEV_NEW_POCL)
  anydev_add_commands_tests(new-pocl opencl calls_and_rows
                            "OCL_ICD_VENDORS=${ANYDEV_NEW_POCL}/etc/OpenCL/vendors")
else()
  anydev_add_skipped_test(commands.new-pocl "ANYDEV_NEW_POCL names no PoCL 7")
endif()
